"""The writer of MJCF: the model that bandstand's own engine runs, with visuals, motors, sensors and lights added."""

from dataclasses import replace
from math import atan, degrees, isfinite, tan
from typing import Any

import mujoco
import numpy as np

from bandstand.formats.export.bundle import Bundle
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.mjcf.devices import CAMERA_FROM_SENSOR
from bandstand.formats.mjcf.document import remarks_as_findings
from bandstand.formats.mjcf.kept import KeptElements
from bandstand.formats.mjcf.losses import report_losses
from bandstand.formats.mjcf.visuals import Visuals
from bandstand.geometry.pose import IDENTITY, Pose, rotate
from bandstand.physics.dofs import dofs_of
from bandstand.physics.mujoco.translation import MujocoTranslation, principal_form
from bandstand.scene.layout import WORLD_INDEX, Layout, scoped
from bandstand.scene.mjcf_edits import as_its_file_has_it
from bandstand.scene.model import LightDescription, ModelDescription, SensorDescription
from bandstand.scene.values import parse_number
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError

_COLLISION_GROUP = 3
"""MuJoCo's viewer hides it at first."""
_NEAREST = 0.05
"""How near a camera sees, in metres. MuJoCo gives it as a share of the world's size."""
_SENSOR = mujoco.mjtSensor
_AT_SITE = {
    "imu": {"accelerometer": _SENSOR.mjSENS_ACCELEROMETER, "gyro": _SENSOR.mjSENS_GYRO},
    "magnetometer": {"magnetometer": _SENSOR.mjSENS_MAGNETOMETER},
    "force_torque": {"force": _SENSOR.mjSENS_FORCE, "torque": _SENSOR.mjSENS_TORQUE},
}
_CAMERAS = ("camera", "depth", "depth_camera", "rgbd", "rgbd_camera")
_LIGHTS = {
    "directional": mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
    "point": mujoco.mjtLightType.mjLIGHT_POINT,
    "spot": mujoco.mjtLightType.mjLIGHT_SPOT,
}


def mjcf_text(description: ModelDescription | World, bundle: Bundle, findings: Findings) -> str:
    """Return the document. The files that it names go into `bundle`, and what it cannot hold into `findings`."""
    world = description
    if isinstance(world, ModelDescription):
        # With no name of its own the model adds no scope, so its bodies and joints keep theirs as they are.
        unscoped = replace(world, name="")
        world = World(name=world.name, source=world.source, models=(unscoped,), gravity=(0.0, 0.0, -9.81))
        world = as_its_file_has_it(world)
    layout = Layout(world)
    translation = MujocoTranslation(layout, findings)
    report_losses(layout, translation.mjcf, findings)
    for hollow in filter(None, (placed.hollow for placed in translation.geoms)):
        findings.approximated(
            hollow.source,
            "in plain MuJoCo this mesh collides as its convex hull, which fills its hollows. To keep them, write "
            '<mesh optimization="convex_decomposition">.',
        )
    writer = _MjcfWriter(translation, bundle, findings)
    try:
        with remarks_as_findings(world.source, findings):
            return writer.text(is_world=isinstance(description, World))
    except (ValueError, mujoco.FatalError) as error:
        reason = " ".join(str(error).removeprefix("Error: ").split())
        raise InputError(f"MuJoCo cannot hold this: {reason}. See what 'bandstand check' says.", world.source) from None


class _MjcfWriter:
    """Completes the engine's spec for use in plain MuJoCo."""

    def __init__(self, translation: MujocoTranslation, bundle: Bundle, findings: Findings) -> None:
        self._translation, self._bundle, self._findings = translation, bundle, findings
        self._spec, self._layout = translation.spec, translation.layout
        self._bodies = {WORLD_INDEX: self._spec.worldbody, **translation.link_bodies}
        self._names = UniqueNames(each.name for each in (*self._spec.sites, *self._spec.cameras))
        self._kept = KeptElements(translation)

    def text(self, *, is_world: bool) -> str:
        """Return the document. Only a world gets surroundings."""
        spec, layout = self._spec, self._layout
        # Plain MuJoCo has no use for what bandstand's own step loop needs.
        spec.option.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)
        spec.option.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        for body in self._translation.bodies.values():
            body.sleep = mujoco.mjtSleepPolicy.mjSLEEP_AUTO
        for placed in self._translation.geoms:
            placed.geom.group = _COLLISION_GROUP
            if layout.links[placed.link].link.collisions[placed.collision].surface.collide_without_contact:
                placed.geom.contype = placed.geom.conaffinity = 0
        self._kept.complete(self._bundle, _COLLISION_GROUP, self._findings)
        self._add_links()
        self._add_motors()
        for name, frame in layout.frames.items():
            if not self._kept.has_site(name):
                self._site(self._bodies[frame.link], name, frame.pose)
        if is_world:
            self._add_surroundings()
        spec.assets = self._bundle.assets()
        model = spec.compile()
        spec.visual.map.znear = min(spec.visual.map.znear, _NEAREST / model.stat.extent)
        self._kept.add_keyframes(model)
        self._add_start(model)
        spec.compiler.savecompiled = False  # which would round every number to six digits
        return str(spec.to_xml())

    def _add_links(self) -> None:
        visuals = Visuals(self._spec, self._bundle, self._findings)
        for index, placed in enumerate(self._layout.links):
            body, link = self._bodies[index], placed.link
            if index in self._translation.tree.grounded and link.inertial.mass > 0:
                body.explicitinertial = True
                body.mass, body.ipos, body.iquat, body.inertia = principal_form(link.inertial, 1.0)
            for visual in link.visuals:
                visuals.add(body, placed.name, visual, static=index in self._translation.tree.grounded)
            for sensor in (each for each in link.sensors if not self._kept.has_sensor(each)):
                self._add_sensor(body, placed.name, sensor, IDENTITY)
            for light in link.lights:
                self._add_light(body, scoped(placed.name, light.name), light)
        for joint in self._layout.joints:
            for sensor in joint.joint.sensors:
                self._add_sensor(self._bodies[joint.child], joint.name, sensor, joint.joint.pose)

    def _add_motors(self) -> None:
        """Give each hinge and slide that follows no other a motor of its effort, unless it is from MJCF."""
        for (index, number), joint in self._translation.axis_joints.items():
            freedom = dofs_of(self._layout.joints[index])[number]
            if freedom.kind == "ball" or freedom.axis.mimic or index in self._translation.mjcf.joints:
                continue
            motor = self._spec.add_actuator(name=joint.name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            motor.set_to_motor()
            if isfinite(effort := freedom.axis.effort) and effort > 0:
                motor.ctrlrange = joint.actfrcrange = (-effort, effort)

    def _add_start(self, model: mujoco.MjModel) -> None:
        positions = model.qpos0.copy()
        for (index, number), joint in self._translation.axis_joints.items():
            freedom = dofs_of(self._layout.joints[index])[number]
            if freedom.kind != "ball":
                positions[model.jnt_qposadr[joint.id]] = freedom.axis.initial_position
        if (positions != model.qpos0).any():
            self._spec.add_key(
                name=UniqueNames(key.name for key in self._spec.keys).claim("start"), qpos=positions.tolist()
            )

    def _add_surroundings(self) -> None:
        world = self._layout.world
        self._spec.option.magnetic = world.magnetic_field
        self._spec.visual.headlight.ambient = world.ambience.ambient[:3]
        self._spec.add_texture(
            name="the_background",
            type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
            builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
            rgb1=world.ambience.background[:3],
            rgb2=world.ambience.background[:3],
            width=8,
            height=48,
        )
        for light in world.lights:
            self._add_light(self._spec.worldbody, light.name, light)

    def _site(self, body: Any, name: str, pose: Pose) -> str:
        name = self._names.claim(name)
        body.add_site(name=name, pos=pose.xyz, quat=pose.wxyz, group=_COLLISION_GROUP)
        return name

    def _add_sensor(self, body: Any, carrier: str, sensor: SensorDescription, body_from_carrier: Pose) -> None:
        name, pose = scoped(carrier, sensor.name), body_from_carrier @ sensor.pose
        if sensor.type in _CAMERAS:
            self._add_camera(body, self._names.claim(name), sensor, pose @ CAMERA_FROM_SENSOR.inverse())
        else:
            site = self._site(body, name, pose)
            for label, kind in _AT_SITE.get(sensor.type, {}).items():
                self._spec.add_sensor(
                    name=scoped(site, label), type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site
                )
        if sensor.type in (*_CAMERAS, *_AT_SITE):
            message = f"sensor {sensor.name!r} is written as MuJoCo's ideal one, with no rate, noise or topic."
            self._findings.approximated(sensor.source, message)
        else:
            message = f"MJCF has no {sensor.type} sensor, so only a site marks the place of {sensor.name!r}."
            self._findings.ignored(sensor.source, message)

    def _add_camera(self, body: Any, name: str, sensor: SensorDescription, pose: Pose) -> None:
        width, height, across = (
            parse_number(node.text, f"<{node.tag}>", node.source) if (node := sensor.parameters.find(path)) else default
            for path, default in (
                ("camera/image/width", 320),
                ("camera/image/height", 240),
                ("camera/horizontal_fov", 1.047),
            )
        )
        if not (1 <= width < 2**31 and 1 <= height < 2**31 and 0 < across < np.pi):
            self._findings.ignored(
                sensor.source, f"camera {sensor.name!r} is left out: no pinhole has its view or size."
            )
            return
        upright = degrees(2 * atan(tan(across / 2) * height / width))
        body.add_camera(name=name, pos=pose.xyz, quat=pose.wxyz, fovy=upright, resolution=(int(width), int(height)))

    def _add_light(self, body: Any, name: str, light: LightDescription) -> None:
        body.add_light(
            name=self._names.claim(name),
            type=_LIGHTS[light.type],
            pos=light.pose.xyz,
            dir=rotate(light.pose.wxyz, light.direction) if any(light.direction) else (0.0, 0.0, -1.0),
            diffuse=np.multiply(light.diffuse[:3], light.intensity),
            specular=light.specular[:3],
            active=light.on,
            castshadow=light.cast_shadows,
            attenuation=light.attenuation,
            range=light.range,
            **({"cutoff": degrees(light.spot[1] / 2)} if light.type == "spot" else {}),
        )
