"""The admittance controller, under which an arm yields to a measured wrench as a mass on a damped spring would."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import atan2, cos, sin
from typing import ClassVar, Literal

import numpy as np

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.messages import (
    Float64MultiArray,
    JointState,
    JointTrajectoryPoint,
    Quaternion,
    String,
    Transform,
    TransformStamped,
    Twist,
    TwistStamped,
    Vector3,
    Wrench,
    WrenchStamped,
)
from bandstand.messages.control_msgs import AdmittanceControllerState
from bandstand.messages.std_msgs import Int8MultiArray
from bandstand.physics.commands import Profile
from bandstand.plugins.ros2_control.controller import Controller, ControllerSettings
from bandstand.sensors.force_torque import WRENCH_CHANNELS
from bandstand.support.errors import InputError, suggest

_FRAMES = ("ft_sensor", "control", "fixed_world_frame", "gravity_compensation")


@dataclass(frozen=True, kw_only=True)
class AdmittanceSettings(ControllerSettings):
    joints: tuple[str, ...] = setting(doc="The arm's joints.")
    command_joints: tuple[str, ...] = setting((), doc="What it commands for each. By default, the same.")
    command_interfaces: tuple[str, ...] = setting(doc="It commands positions if they are listed, and else velocities.")
    chainable_command_interfaces: tuple[Literal["position", "velocity"], ...] = setting(
        ("position", "velocity"), doc="Its reference interfaces."
    )
    base: str = setting(tag="kinematics.base", doc="The link in whose axes it works.")
    alpha: float = setting(0.01, tag="kinematics.alpha", at_least=0, doc="Damps the inverse of the Jacobian.")
    sensor: str = setting(tag="ft_sensor.name", doc="The force-torque sensor.")
    sensor_frame: str = setting(tag="ft_sensor.frame.id", doc="The link at which it measures, and which yields.")
    smoothing: float = setting(
        0.05, tag="ft_sensor.filter_coefficient", at_least=0, at_most=1, doc="The weight of each new reading."
    )
    control_frame: str = setting(tag="control.frame.id", doc="The link along whose axes the springs lie.")
    level_frame: str = setting(tag="fixed_world_frame.frame.id", doc="A link whose z points up.")
    tool_frame: str = setting(tag="gravity_compensation.frame.id", doc="The link that the tool's centre is given in.")
    tool_centre: tuple[float, ...] = setting((0.0,) * 3, tag="gravity_compensation.CoG.pos", unit="m")
    tool_weight: float = setting(0.0, tag="gravity_compensation.CoG.force", unit="N", doc="Taken off the reading.")
    selected_axes: tuple[bool, ...] = setting(tag="admittance.selected_axes", doc="Of x, y, z, rx, ry and rz.")
    mass: tuple[float, ...] = setting(tag="admittance.mass", above=0, doc="On each of those axes.")
    damping_ratio: tuple[float, ...] = setting(tag="admittance.damping_ratio", at_least=0, doc="1 is critical.")
    stiffness: tuple[float, ...] = setting(tag="admittance.stiffness", at_least=0, doc="Likewise.")
    joint_damping: float = setting(5.0, tag="admittance.joint_damping", unit="1/s", at_least=0, doc="Slows each joint.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        **dict.fromkeys(
            (
                *(f"kinematics.{each}" for each in ("plugin_name", "plugin_package", "tip", "group_name")),
                "robot_description",
            ),
            NoEffect("The kinematics are the model's own."),
        ),
        **dict.fromkeys((f"{each}.frame.external" for each in _FRAMES), NoEffect("Every frame is a link.")),
        "state_interfaces": NoEffect("It reads positions."),
        "enable_parameter_update_without_reactivation": NoEffect("Changes count at once.", only=("true",)),
    }


@dataclass(slots=True)
class AdmittanceState:
    """Its references, how far the joints have yielded from them, and what the last update found."""

    positions: Array
    velocities: Array
    commanded: Array
    yielded: Array
    """The joints' offsets, and their velocities and accelerations, as three rows."""
    bias: Array = field(default_factory=lambda: np.zeros(6))
    """The wrench on ``~/wrench_reference``."""
    smoothed: Array = field(default_factory=lambda: np.zeros((2, 3)))
    """The force and the torque, in the level frame's axes."""
    motion: Array = field(default_factory=lambda: np.zeros((2, 6)))
    """The velocity and the acceleration with which the sensor yields, in the base's axes."""
    reference: Pose = IDENTITY
    """Where the references put the sensor, in the base's frame."""


class AdmittanceController(Controller):
    """Takes `~/joint_references` or another controller's commands, and `~/wrench_reference`. Publishes `~/status`."""

    Settings = AdmittanceSettings
    chainable, read_only = True, ("*joints", "*_interfaces")
    live = ("admittance.*", "gravity_compensation.*", "control.*", "ft_sensor.filter_coefficient")
    settings: AdmittanceSettings

    def configure(self) -> None:
        super().configure()
        settings = self.settings
        counts = {"selected_axes": 6, "mass": 6, "damping_ratio": 6, "stiffness": 6, "tool_centre": 3}
        if any(len(getattr(settings, name)) != count for name, count in counts.items()):
            raise InputError(
                f"{self.name!r} needs six values in each list of 'admittance', and three in 'CoG.pos'.", self.source
            )
        self._interface = next((each for each in ("position", "velocity") if each in settings.command_interfaces), "")
        commanded = settings.command_joints or settings.joints
        if not self._interface or len(commanded) != len(settings.joints):
            message = f"{self.name!r} needs a position or velocity interface, and as many 'command_joints' as 'joints'."
            raise InputError(message, self.source)
        self._servos = [self.take(name, self._interface) for name in commanded]
        self._joints = [self.manager.hardware.joint_behind(name, self.source) for name in settings.joints]
        self._base, self._sensor, self._control, self._level, self._tool = map(
            self._link,
            (settings.base, settings.sensor_frame, settings.control_frame, settings.level_frame, settings.tool_frame),
        )
        self._chain = self._joints_to(self._sensor)
        self.references = [
            f"{name}/{each}" for each in settings.chainable_command_interfaces for name in settings.joints
        ]
        self._components = [f"{settings.sensor}/{each}" for each in WRENCH_CHANNELS]
        self.need_states(self._components)

    def connect(self) -> None:
        self.subscribe("joint_references", JointTrajectoryPoint, self._on_references)
        self.subscribe("wrench_reference", WrenchStamped, self._on_wrench, even_if_chained=True)
        self.provide(self.topic("status"), AdmittanceControllerState, self._measure)

    def activate(self) -> None:
        positions = np.array([joint.position for joint in self._joints])
        self.state = AdmittanceState(positions, 0 * positions, positions, np.zeros((3, len(positions))))

    def change_mode(self) -> None:
        """Go on yielding, from the references that it has."""

    @property
    def is_sampled(self) -> bool:
        return True

    def update(self, period: float) -> None:
        """Integrate M ẍ + D ẋ + K x = F along the control frame's axes. x is the sensor's offset from its reference."""
        settings, state, base_from_world = self.settings, self.state, self._base.pose.inverse()
        state.positions, state.velocities = (
            self._wanted("position", state.positions),
            self._wanted("velocity", state.velocities),
        )
        sensor = base_from_world @ self._sensor.pose
        jacobian, state.reference = self._kinematics(base_from_world, sensor)
        wrench = self._wrench(base_from_world)
        w, *axis = (sensor @ state.reference.inverse()).wxyz
        sine = max(float(np.linalg.norm(axis)), 1e-12)
        turn = np.array(axis) * 2 * atan2(sine, abs(w)) / np.copysign(sine, w)
        offset = np.concatenate([sensor.position - state.reference.position, turn])
        base_from_control = np.kron(np.eye(2), (base_from_world @ self._control.pose).rotation)
        force, speed, stretch = np.array([wrench.ravel(), state.motion[0], offset]) @ base_from_control
        net = force * settings.selected_axes - self._damping() * speed - stretch * settings.stiffness
        normal = jacobian.T @ jacobian + max(settings.alpha, 1e-12) * np.eye(len(self._joints))
        offsets, speeds, accelerations = state.yielded
        accelerations[:] = np.linalg.solve(normal, jacobian.T @ base_from_control @ (net / settings.mass))
        accelerations -= settings.joint_damping * speeds
        speeds += accelerations * period
        offsets += speeds * period
        state.motion = state.yielded[1:] @ jacobian.T
        self._command(period)

    def _command(self, period: float) -> None:
        """A position is reached by the next update, at an even speed, since a jump would shake the sensor."""
        state, now = self.state, self.sim.time
        goals, speeds = state.positions + state.yielded[0], state.velocities + state.yielded[1]
        for servo, last, goal, speed in zip(
            self._servos, state.commanded.tolist(), goals.tolist(), speeds.tolist(), strict=True
        ):
            ramp = Profile((now, now + period), ((last, (goal - last) / period), (goal, 0.0)))
            servo.command(self._interface, ramp if self._interface == "position" else speed)
        state.commanded = goals

    def _link(self, name: str) -> Link:
        links = self.manager.model.links
        if name not in links:
            message = f"{self.name!r} names the frame {name!r}, which is no link. {suggest(name, links)}"
            raise InputError(message, self.parameters.source_of(name))
        return links[name]

    def _joints_to(self, link: Link | None) -> list[Joint]:
        """Return those of its joints that carry a link, from that link inwards."""
        carriers, path = {joint.child: joint for joint in self.manager.model.joints.values()}, []
        while link is not self._base and (joint := carriers.pop(link, None)):
            path.append(joint)
            link = joint.parent
        return [joint for joint in path if joint in self._joints]

    def _wanted(self, quantity: str, last: Array) -> Array:
        written = np.array([self.reference(f"{name}/{quantity}") for name in self.settings.joints])
        return np.where(np.isnan(written), last, written)

    def _damping(self) -> Array:
        damping: Array = (
            2 * np.sqrt(np.multiply(self.settings.mass, self.settings.stiffness)) * self.settings.damping_ratio
        )
        return damping

    def _kinematics(self, base_from_world: Pose, sensor: Pose) -> tuple[Array, Pose]:
        """Return the sensor's Jacobian, and its pose at the references, by screwing it about each joint in turn."""
        jacobian, reference = np.zeros((6, len(self._joints))), sensor
        for joint in self._chain:
            column, frame = self._joints.index(joint), base_from_world @ joint.pose
            own, gap = np.array(joint.description.axes[0].direction), self.state.positions[column] - joint.position
            axis = frame.rotation @ own
            if joint.type == "prismatic":
                jacobian[:3, column], moved = axis, Pose(own * gap)
            else:
                jacobian[:, column] = *np.cross(axis, sensor.position - frame.position), *axis
                moved = Pose(quaternion=(cos(gap / 2), *own * sin(gap / 2)))
            reference = frame @ moved @ frame.inverse() @ reference
        return jacobian, reference

    def _wrench(self, base_from_world: Pose) -> Array:
        """Smooth the reading less the tool's weight, and return it as a force and a torque in the base's axes."""
        settings, state, level_from_world = self.settings, self.state, self._level.pose.inverse()
        reading = np.array([self.manager.read(name) for name in self._components])
        reading = state.bias + (0.0 if np.isnan(reading).any() else reading)
        wrench = reading.reshape(2, 3) @ (level_from_world @ self._sensor.pose).rotation.T
        weight, arm = (
            (0.0, 0.0, -settings.tool_weight),
            (level_from_world @ self._tool.pose).rotation @ settings.tool_centre,
        )
        state.smoothed += settings.smoothing * (wrench - (weight, np.cross(arm, weight)) - state.smoothed)
        return self._in_base(base_from_world)

    def _in_base(self, base_from_world: Pose) -> Array:
        wrench: Array = self.state.smoothed @ (base_from_world @ self._level.pose).rotation.T
        return wrench

    def _on_references(self, point: JointTrajectoryPoint) -> None:
        joints, given = self.settings.joints, {"position": point.positions, "velocity": point.velocities}
        if any(len(values) not in (0, len(joints)) for values in given.values()):
            raise InputError(f"it takes a position or a velocity for each of {', '.join(joints)}.")
        for quantity in self.settings.chainable_command_interfaces:
            for name, value in zip(joints, given[quantity].tolist(), strict=False):
                self.manager.write(f"{self.name}/{name}/{quantity}", value)

    def _on_wrench(self, message: WrenchStamped) -> None:
        if message.header.frame_id not in ("", self.settings.sensor_frame):
            raise InputError(f"the wrench must be in the sensor's frame, {self.settings.sensor_frame!r}.")
        self.state.bias = np.array([*message.wrench.force.xyz, *message.wrench.torque.xyz])

    def _measure(self) -> AdmittanceControllerState:
        settings, state, base_from_world = self.settings, self.state, self._base.pose.inverse()
        header, sensor = self.manager.header(settings.base), base_from_world @ self._sensor.pose
        offset = Pose(sensor.position - state.reference.position, (sensor @ state.reference.inverse()).wxyz)
        w, x, y, z = (base_from_world @ self._control.pose).wxyz
        velocity, acceleration = (
            TwistStamped(header, Twist(Vector3(*row[:3]), Vector3(*row[3:]))) for row in state.motion.tolist()
        )
        force, torque = (Vector3(*row) for row in self._in_base(base_from_world).tolist())
        return AdmittanceControllerState(
            mass=Float64MultiArray(data=np.array(settings.mass)),
            damping=Float64MultiArray(data=self._damping()),
            stiffness=Float64MultiArray(data=np.array(settings.stiffness)),
            rot_base_control=Quaternion(x, y, z, w),
            ref_trans_base_ft=TransformStamped(header, settings.sensor_frame, Transform.from_pose(state.reference)),
            selected_axes=Int8MultiArray(data=np.array(settings.selected_axes, np.int8)),
            ft_sensor_frame=String(settings.sensor_frame),
            admittance_position=TransformStamped(header, "admittance_offset", Transform.from_pose(offset)),
            admittance_acceleration=acceleration,
            admittance_velocity=velocity,
            wrench_base=WrenchStamped(header, Wrench(force, torque)),
            joint_state=JointState(self.manager.header(), list(settings.joints), *state.yielded.copy()),
        )
