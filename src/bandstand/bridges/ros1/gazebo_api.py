"""The services and topics that ``libgazebo_ros_api_plugin.so`` offers beneath ``/gazebo``."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import isclose
from types import SimpleNamespace
from typing import Any

from bandstand.bridges.ros1.with_rospy import Handler, Ros1Subscription, offer, rospy_node
from bandstand.bridges.ros2.entities import EntityServices
from bandstand.bridges.ros2.force_services import ForceServices
from bandstand.bridges.ros2.message_conversion import convert_message
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.node import Makers
from bandstand.bridges.ros2.publishers import now
from bandstand.bridges.ros2.routes import Route
from bandstand.bridges.ros2.session import BridgeSession, check_magnitudes
from bandstand.bridges.ros2.simulator import SimulatorServices
from bandstand.core import entities
from bandstand.core.entities import EntityMotion, find_joint, find_light, find_link, find_model
from bandstand.messages import Header, Vector3
from bandstand.messages.classes import message_class
from bandstand.support.arguments import bounded
from bandstand.support.errors import InputError

STATE, PROPERTIES = "gazebo_ros_state", "gazebo_ros_properties"
"""The names under which Classic's two world plugins must have been added. Their own services stay out of ROS 1."""

STATE_TOPICS = ("/model_states", "/link_states")

_AS_THEY_ARE = (
    *("get_model_properties", "get_joint_properties", "get_link_properties", "get_light_properties"),
    *("set_joint_properties", "set_link_properties"),
)
_FORCES = {
    "/apply_link_wrench": ("apply_body_wrench", "ApplyBodyWrench"),
    "/clear_link_wrenches": ("clear_body_wrenches", "BodyRequest"),
    "/apply_joint_effort": ("apply_joint_effort", "ApplyJointEffort"),
    "/clear_joint_efforts": ("clear_joint_forces", "JointRequest"),
}
"""The name and the type in ROS 1 of each of the force system's services."""


class GazeboApi:
    """Answers beneath the node's own name. `changed` is called when models have come or gone."""

    def __init__(self, session: BridgeSession, changed: Callable[[], None]) -> None:
        self._session, self._sim, self._changed = session, session.sim, changed
        self._name, self._entities = rospy_node(session).node_name, EntityServices(session, {})
        self._steering = SimulatorServices(replace(session, naming=Naming(self._name)), {}, changed, ("init",))

    def routes(self) -> Iterator[Route]:
        """Yield the topics that it publishes."""
        return (Route(bus=topic, ros=self._name + topic, direction="GZ_TO_ROS") for topic in STATE_TOPICS)

    def services(self) -> Makers:
        """Return what offers each service, and what hears each topic that sets a state, for a `Mirror`."""
        session, offered = self._session, self._steering.services()
        for topic, kind, act in (("model", "ModelState", self._move_model), ("link", "LinkState", self._move_link)):
            name = f"{self._name}/set_{topic}_state"
            offered[name, kind] = partial(Ros1Subscription, session, name, f"gazebo_msgs/{kind}", act)  # type: ignore[assignment]
        for service, kind, handler in self._handlers():
            offered |= offer(session, f"{self._name}/{service}", f"gazebo_msgs/{kind}", partial(_checked, handler))
        return offered

    def _handlers(self) -> Iterator[tuple[str, str, Handler]]:
        for name, kind, handler in ForceServices(self._sim).services():
            yield *_FORCES[name], partial(_push, handler, message_class(f"{kind}_Request"))
        named_for_types: dict[str, Handler] = {
            **{name: partial(self._pass_on, f"/{name}") for name in _AS_THEY_ARE},
            "set_light_properties": self._set_light,
            "get_model_state": self._get_model_state,
            "get_link_state": self._get_link_state,
            "set_model_state": lambda request: self._move_model(request.model_state),
            "set_link_state": lambda request: self._move_link(request.link_state),
            "set_model_configuration": self._configure,
            "get_world_properties": self._get_world,
            "get_physics_properties": self._get_physics,
            "set_physics_properties": self._set_physics,
            "delete_model": lambda request: self._delete(find_model(self._sim, request.model_name).name),
            "delete_light": lambda request: self._delete(find_light(self._sim, request.light_name).name),
        }
        for name, handler in named_for_types.items():
            yield name, name.title().replace("_", ""), handler
        for form in ("sdf", "urdf"):
            yield f"spawn_{form}_model", "SpawnModel", self._spawn

    def _pass_on(self, service: str, request: Any) -> Any:
        return self._sim.call(service, convert_message(self._sim.services[service].Request, request))

    def _spawn(self, request: Any) -> Any:
        asked = SimpleNamespace(name=request.model_name, xml=request.model_xml, **_fields(request))
        if not any(getattr(turn := request.initial_pose.orientation, axis) for axis in "wxyz"):
            turn.w = 1.0  # A Pose() of ROS 1 starts so.
        response = self._entities.spawn_classic(asked, ros_1=True)
        self._changed()
        return response

    def _delete(self, name: str) -> Any:
        response = self._entities.delete_classic(SimpleNamespace(name=name))
        self._changed()
        return response

    def _set_light(self, request: Any) -> Any:
        color, direction = request.diffuse, request.direction.xyz
        find_light(self._sim, request.light_name).set(
            color=(color.r, color.g, color.b, color.a),
            attenuation=(request.attenuation_constant, request.attenuation_linear, request.attenuation_quadratic),
            direction=direction if any(direction) else None,
            pose=entities.pose_of(request.pose),
            cast_shadows=request.cast_shadows,
        )
        return _done()

    def _get_model_state(self, request: Any) -> Any:
        name, frame = find_model(self._sim, request.model_name).name, request.relative_entity_name
        pose, twist = entities.motion_of(self._sim, name, frame).messages()
        return _done("GetModelState: got properties", header=Header(now(self._session), frame), pose=pose, twist=twist)

    def _get_link_state(self, request: Any) -> Any:
        motion = entities.motion_of(self._sim, find_link(self._sim, request.link_name).name, request.reference_frame)
        state = rospy_node(self._session).installed("gazebo_msgs/LinkState").make
        return _done(
            "GetLinkState: got state", link_state=state(request.link_name, *motion.messages(), request.reference_frame)
        )

    def _move_model(self, state: Any) -> Any:
        self._move(find_model(self._sim, state.model_name).name, state)
        return _done("SetModelState: set model state done")

    def _move_link(self, state: Any) -> Any:
        self._move(find_link(self._sim, state.link_name).name, state)
        return _done("SetLinkState: success")

    def _move(self, name: str, state: Any) -> None:
        check_magnitudes(state)
        entities.set_motion(self._sim, name, EntityMotion.of(state.pose, state.twist), state.reference_frame)

    def _configure(self, request: Any) -> Any:
        model, names = find_model(self._sim, request.model_name).name, request.joint_names
        if len(names) != len(request.joint_positions):
            raise InputError(f"there are {len(names)} joint_names and {len(request.joint_positions)} joint_positions.")
        joints = [find_joint(self._sim, f"{model}::{name.removeprefix(f'{model}::')}") for name in names]
        for joint, position in zip(joints, request.joint_positions.tolist(), strict=True):
            for axis in joint.description.axes[:1]:
                joint.set_position(min(max(position, axis.lower), axis.upper))
        return _done("SetModelConfiguration: success")

    def _get_world(self, _: Any) -> Any:
        sim = self._sim
        return _done(
            "GetWorldProperties: got properties", sim_time=sim.time, model_names=[*sim.models], rendering_enabled=True
        )

    def _get_physics(self, _: Any) -> Any:
        sim, control = self._sim, self._sim.runtime.control
        return _done(
            "GetPhysicsProperties: got properties",
            time_step=sim.step_size,
            pause=control.paused,
            max_update_rate=(control.rate or 0.0) / sim.step_size,
            gravity=Vector3(*sim.gravity.tolist()),
        )

    def _set_physics(self, request: Any) -> Any:
        sim, rate = self._sim, bounded(request.max_update_rate, "max_update_rate", at_least=0)
        if not isclose(request.time_step, sim.step_size, rel_tol=1e-6):
            raise InputError(
                f"the time_step stays {sim.step_size:g} s during a run. Nothing is set: change the world's."
            )
        sim.set_gravity(request.gravity.xyz)
        sim.runtime.control.rate = rate * sim.step_size or None
        unmet = any(_fields(request.ode_config).values())
        return _done("physics engine updated" + unmet * ". The ode_config is ignored: the solver is not ODE's.")


def _checked(handler: Handler, request: Any) -> Any:
    check_magnitudes(request)
    return handler(request)


def _push(handler: Handler, kind: Any, request: Any) -> Any:
    """ROS 1 calls a link a body."""
    return handler(
        convert_message(kind, SimpleNamespace(link_name=getattr(request, "body_name", ""), **_fields(request)))
    )


def _fields(message: Any) -> dict[str, Any]:
    return {name: getattr(message, name) for name in message.__slots__}


def _done(status: str = "", **fields: Any) -> Any:
    return SimpleNamespace(success=True, status_message=status, **fields)
