"""The plugin that gets and sets the properties of a world's models, joints, links and lights."""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from bandstand.core.entities import find_joint, find_light, find_link, find_model, pose_of
from bandstand.core.handles.joint import Joint
from bandstand.core.overrides import Key
from bandstand.core.spelling import Spelling
from bandstand.formats.inertia import repair_inertias
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import Pose
from bandstand.messages import Pose as PoseMessage
from bandstand.messages.gazebo_msgs import properties as types
from bandstand.messages.std_msgs import ColorRGBA
from bandstand.physics.editing import check_axis, check_inertial
from bandstand.plugins.classic.base import WorldServices
from bandstand.scene.layout import scoped
from bandstand.scene.model import ModelDescription
from bandstand.support.arguments import bounded
from bandstand.support.errors import Findings, InputError

_JOINT = types.GetJointProperties.Response
_JOINT_TYPES = {
    "prismatic": _JOINT.PRISMATIC,
    "fixed": _JOINT.FIXED,
    "ball": _JOINT.BALL,
    "universal": _JOINT.UNIVERSAL,
}
"""Classic reports every other joint as revolute, a continuous one too."""

_AXIS_FIELDS = {"damping": "damping", "lo_stop": "lower", "hi_stop": "upper"}
_SOLVER_FIELDS = ("erp", "cfm", "stop_erp", "stop_cfm", "fudge_factor")


class WorldProperties(WorldServices):
    """Serves `get_model_properties`, and gets and sets those of joints, links and lights."""

    spellings = (Spelling("ROS 2", "libgazebo_ros_properties.so", {}),)
    state: dict[tuple[str, int], tuple[float, float]]
    """The ``vel`` and ``fmax`` of ODE's motor, by joint and axis."""

    def setup(self) -> None:
        self.state = {}
        self.offer(
            {
                "get_model_properties": (types.GetModelProperties, self._get_model),
                "get_joint_properties": (types.GetJointProperties, self._get_joint),
                "get_link_properties": (types.GetLinkProperties, self._get_link),
                "get_light_properties": (types.GetLightProperties, self._get_light),
                "set_joint_properties": (types.SetJointProperties, self._set_joint),
                "set_link_properties": (types.SetLinkProperties, self._set_link),
                "set_light_properties": (types.SetLightProperties, self._set_light),
            }
        )

    def world_changed(self) -> None:
        joints = self.sim.runtime.layout.joint_index
        self.state = {key: motor for key, motor in self.state.items() if key[0] in joints}

    def _get_model(self, request: Any) -> Any:
        model, runtime = find_model(self.sim, request.model_name), self.sim.runtime
        described = model.description
        return types.GetModelProperties.Response(
            parent_model_name=model.name.rpartition("::")[0].rpartition("::")[2],
            canonical_body_name=runtime.layout.links[runtime.placement_of(model).link].name if model.links else "",
            body_names=[scoped(model.name, link.name) for link in described.links],
            geom_names=[collision.name for link in described.links for collision in link.collisions],
            joint_names=[joint.name for joint in described.joints],
            child_model_names=[inner.name for inner in described.models],
            is_static=model.static,
            success=True,
            status_message="GetModelProperties: got properties",
        )

    def _get_joint(self, request: Any) -> Any:
        joint = find_joint(self.sim, request.joint_name)
        axes = joint.description.axes
        states = [joint.state(axis) for axis in range(3 if joint.type == "ball" else len(axes))]
        dampings = [axes[min(axis, len(axes) - 1)].damping if axes else 0.0 for axis in range(len(states))]
        return _JOINT(
            type=_JOINT_TYPES.get(joint.type, _JOINT.REVOLUTE),
            damping=np.array(dampings, float),
            position=np.array([each.position for each in states], float),
            rate=np.array([each.velocity for each in states], float),
            success=True,
            status_message="GetJointProperties: got properties",
        )

    def _get_link(self, request: Any) -> Any:
        link = find_link(self.sim, request.link_name).description
        inertial = link.inertial
        return types.GetLinkProperties.Response(
            com=PoseMessage.from_pose(Pose(inertial.center)),
            gravity_mode=link.gravity,
            mass=inertial.mass,
            **dict(zip(("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), inertial.moments + inertial.products, strict=True)),
            success=True,
            status_message="GetLinkProperties: got properties",
        )

    def _get_light(self, request: Any) -> Any:
        light = find_light(self.sim, request.light_name)
        return types.GetLightProperties.Response(ColorRGBA(*light.color), *light.attenuation, success=True)

    def _set_joint(self, request: Any) -> Any:
        joint, config = find_joint(self.sim, request.joint_name), request.ode_joint_config
        axes = list(before := joint.description.axes)
        if unmet := [name for name in _SOLVER_FIELDS if len(getattr(config, name))]:
            raise InputError(f"only ODE's solver has {' and '.join(unmet)}. Nothing is set: leave that out.")
        for name in (*_AXIS_FIELDS, "vel", "fmax"):
            if len(values := getattr(config, name).tolist()) > len(axes):
                raise InputError(f"{name} has {len(values)} values, and joint {joint.name!r} has {len(axes)} axes.")
            for number, value in enumerate(values if name in _AXIS_FIELDS else ()):
                axes[number] = replace(axes[number], **{_AXIS_FIELDS[name]: value})
        for axis in axes:
            check_axis(axis, f"joint {joint.name!r}")
        self._set_motors(joint, config.vel.tolist(), config.fmax.tolist())
        if tuple(axes) != before:
            limited = joint.type == "continuous" and (axes[0].lower, axes[0].upper) != (-inf, inf)
            self._change("joint", joint.name, axes=tuple(axes), type="revolute" if limited else joint.type)
        return types.SetJointProperties.Response(True, "SetJointProperties: properties set")

    def _set_motors(self, joint: Joint, speeds: list[float], efforts: list[float]) -> None:
        """ODE's motor holds a speed with at most some effort. With no effort it is off, and with no speed a brake."""
        for effort in efforts:
            bounded(effort, "fmax", at_least=0)
        for axis in range(max(len(speeds), len(efforts))):
            speed, effort = self.state.get((joint.name, axis), (0.0, 0.0))
            speed, effort = (*speeds[axis:], speed)[0], (*efforts[axis:], effort)[0]
            if effort:
                joint.command(velocity=speed, max_effort=effort, axis=axis)
            elif axis < len(efforts):
                joint.release(axis=axis)
            self.state[joint.name, axis] = (speed, effort)

    def _set_link(self, request: Any) -> Any:
        link, note = find_link(self.sim, request.link_name), "SetLinkProperties: properties set"
        moments, products = (request.ixx, request.iyy, request.izz), (request.ixy, request.ixz, request.iyz)
        inertial = Inertial(mass=request.mass, moments=moments, products=products).transformed(pose_of(request.com))
        if request.mass > 0 and min(moments) == 0:  # moments that are left out are filled in, as those of a file are
            alone = ModelDescription(name="alone", links=(replace(link.description, inertial=inertial),))
            inertial = repair_inertias(alone, Findings()).links[0].inertial
            used = ", ".join(f"{moment:.4g}" for moment in inertial.moments)
            note += f". No body has a moment of zero, so ixx, iyy and izz are {used}."
        check_inertial(inertial, f"link {link.name!r}")
        self._change("link", link.name, inertial=inertial, gravity=request.gravity_mode)
        return types.SetLinkProperties.Response(True, note)

    def _set_light(self, request: Any) -> Any:
        color = request.diffuse
        find_light(self.sim, request.light_name).set(
            color=(color.r, color.g, color.b, color.a),
            attenuation=(request.attenuation_constant, request.attenuation_linear, request.attenuation_quadratic),
        )
        return types.SetLightProperties.Response(success=True)

    def _change(self, kind: Any, name: str, **fields: Any) -> None:
        overrides = self.sim.runtime.overrides
        with overrides.for_good():
            overrides.apply({Key(kind, name, field): value for field, value in fields.items()})
