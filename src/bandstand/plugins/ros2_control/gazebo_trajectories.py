"""Gazebo's own plugins that take joint trajectories. Neither interpolates."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from math import isnan

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, declared, same, setting
from bandstand.messages import Float32, JointTrajectory
from bandstand.physics.commands import Gains, Profile
from bandstand.plugins.control.splines import stairs, waypoints
from bandstand.plugins.joints.pid import PidSettings, command_sum
from bandstand.support.errors import InputError

_WATCHING_RATE = 100.0
_UNLIMITED = PidSettings(p_gain=0, i_gain=0, d_gain=0, i_min=0, i_max=-1, cmd_min=0, cmd_max=-1)


@dataclass(frozen=True, kw_only=True)
class JointTrajectorySettings:
    topic: str = setting("/model/{model}/joint_trajectory", doc="Where it takes a `JointTrajectory`.")
    use_header_start_time: bool = setting(False, doc="Whether a trajectory starts at its stamp, not on arrival.")
    joint_name: tuple[str, ...] = setting((), doc="It repeats, as do those below. By default, every joint of one axis.")
    initial_position: tuple[float, ...] = setting((), doc="The target until the first trajectory.")
    position_p_gain: tuple[float, ...] = setting((), doc="The position loop, as in `JointPositionController`.")
    position_i_gain: tuple[float, ...] = setting(())
    position_d_gain: tuple[float, ...] = setting(())
    position_i_min: tuple[float, ...] = setting(())
    position_i_max: tuple[float, ...] = setting(())
    position_cmd_min: tuple[float, ...] = setting(())
    position_cmd_max: tuple[float, ...] = setting(())
    position_cmd_offset: tuple[float, ...] = setting(())
    velocity_p_gain: tuple[float, ...] = setting((), doc="The velocity loop, likewise.")
    velocity_i_gain: tuple[float, ...] = setting(())
    velocity_d_gain: tuple[float, ...] = setting(())
    velocity_i_min: tuple[float, ...] = setting(())
    velocity_i_max: tuple[float, ...] = setting(())
    velocity_cmd_min: tuple[float, ...] = setting(())
    velocity_cmd_max: tuple[float, ...] = setting(())
    velocity_cmd_offset: tuple[float, ...] = setting(())

    def gains(self, loop: str, index: int) -> Gains:
        """Return the gains of the ``position`` or the ``velocity`` loop of the joint at `index`."""
        lists = {name: getattr(self, f"{loop}_{name}") for name in declared(PidSettings)}
        return replace(_UNLIMITED, **{name: each[index] for name, each in lists.items() if index < len(each)}).gains()


@dataclass(slots=True)
class _TrajectoryState:
    """The targets that the joints follow, and the time at which each point becomes the target."""

    targets: dict[str, list[Profile]]
    """Each joint's position, velocity and effort."""
    starts: list[float] = field(default_factory=list)
    begun: int = 0
    """How many of the points have become the target."""


class JointTrajectoryController(Plugin):
    """Aims at each point until its time, with effort = position PID + velocity PID + the point's effort."""

    Settings = JointTrajectorySettings
    spellings = (Spelling("gz-sim", "gz-sim-joint-trajectory-controller-system", name="JointTrajectoryController"),)
    settings: JointTrajectorySettings
    state: _TrajectoryState

    def setup(self) -> None:
        settings = self.settings
        movable = [
            name for name, joint in self.model.joints.items() if joint.type in ("revolute", "continuous", "prismatic")
        ]
        self._joints = {name: self.model.joint(name) for name in settings.joint_name or movable}
        self._loops = {}
        for index, name in enumerate(self._joints):
            position, velocity = self._loops[name] = (
                settings.gains("position", index),
                settings.gains("velocity", index),
            )
            if _closes(position) and (velocity.i or velocity.d):
                message = f"joint {name!r} has both loops, so its velocity loop is only proportional."
                self.findings.approximated(self.source, message)
        self.subscribe(settings.topic, JointTrajectory, self._on_trajectory)
        self._progress = self.advertise(f"{settings.topic}_progress", Float32)
        self.every(min(_WATCHING_RATE, 1 / self.sim.step_size), self._watch)

    def start(self) -> None:
        first = dict(zip(self._joints, self.settings.initial_position, strict=False))
        self.state = _TrajectoryState(
            {name: [stairs([0], [each]) for each in (first.get(name, 0), 0, 0)] for name in self._joints}
        )
        self._command()

    def _on_trajectory(self, trajectory: JointTrajectory) -> None:
        points, now = waypoints(trajectory, list(self._joints)), self.sim.time
        start = (self.settings.use_header_start_time and trajectory.header.stamp.seconds) or now
        starts = [start, *(start + points.times[:-1]).tolist()]
        for name, targets in self.state.targets.items():
            for kind, table in enumerate((points.positions, points.velocities, points.effort)):
                values = [targets[kind].at(now)]
                for value in table[:, trajectory.joint_names.index(name)] if name in trajectory.joint_names else ():
                    values.append(values[-1] if isnan(value) else value)
                targets[kind] = stairs([min(now, start), *starts][: len(values)], values)
        self.state.starts, self.state.begun = starts, 0
        self._command()
        self._watch()

    def _watch(self) -> None:
        state = self.state
        if (begun := bisect_right(state.starts, self.sim.time + 1e-9)) > state.begun:
            state.begun = begun
            self._command()
            self._progress.publish(Float32(begun / len(state.starts)))

    def _command(self) -> None:
        for name, joint in self._joints.items():
            *targets, efforts = self.state.targets[name]
            position, velocity = (
                (target, gains) if _closes(gains) else None
                for target, gains in zip(targets, self._loops[name], strict=True)
            )
            command_sum(joint, self.sim.time + 1e-9, position, velocity, efforts)


def _closes(gains: Gains) -> bool:
    return any((gains.p, gains.i, gains.d, gains.offset))


@dataclass(frozen=True, kw_only=True)
class JointPoseSettings:
    topic: str = setting("set_joint_trajectory", doc="Where it takes a `JointTrajectory`.")
    update_rate: float = setting(100.0, unit="Hz", at_least=0, doc="The most points a second. Zero is one a step.")


@dataclass(slots=True)
class _PoseTrajectoryState:
    """The trajectory, the index of its next point, and the time at which that is due."""

    trajectory: JointTrajectory = field(default_factory=JointTrajectory)
    index: int = 0
    due: float = 0.0


_POSE_ROS_1: dict[str, Meaning] = {
    "topicName": "topic",
    "updateRate": "update_rate",
    "serviceName": NoEffect("Gazebo no longer offers it."),
}


class JointPoseTrajectory(Plugin):
    """Puts joints at each point's positions at once, and waits for its ``time_from_start`` before the next.

    The link that the header's frame names stays where it is. Between points the joints move freely.
    """

    Settings = JointPoseSettings
    spellings = (
        Spelling("ROS 2", "libgazebo_ros_joint_pose_trajectory.so", same("update_rate")),
        Spelling("ROS 1", "libgazebo_ros_joint_pose_trajectory.so", _POSE_ROS_1),
    )
    settings: JointPoseSettings
    state: _PoseTrajectoryState

    def setup(self) -> None:
        self.state = _PoseTrajectoryState()
        self.subscribe(self.settings.topic, JointTrajectory, self._on_trajectory)
        self.every(self.settings.update_rate, self._pose)

    def _on_trajectory(self, trajectory: JointTrajectory) -> None:
        movable = [name for name, joint in self.model.joints.items() if joint.description.axes and joint.type != "ball"]
        if any(map(isnan, waypoints(trajectory, movable, ordered=False).positions[:, 0])):
            raise InputError(f"{self.name} needs positions in every point.")
        if trajectory.header.frame_id not in ("", "world", "map"):
            self.model.link(trajectory.header.frame_id)
        self.state = _PoseTrajectoryState(trajectory, 0, max(trajectory.header.stamp.seconds, self.sim.time))

    def _pose(self) -> None:
        state, trajectory = self.state, self.state.trajectory
        if state.index >= len(trajectory.points) or self.sim.time < state.due - 1e-9:
            return
        point, anchor = trajectory.points[state.index], self.model.links.get(trajectory.header.frame_id, self.model)
        world_from_anchor = anchor.pose
        for name, position in zip(trajectory.joint_names, point.positions.tolist(), strict=True):
            self.model.joint(name).set_position(position)
        if anchor is not self.model:
            self.model.set_pose(world_from_anchor @ anchor.pose.inverse() @ self.model.pose)
        state.index, state.due = state.index + 1, state.due + point.time_from_start.seconds
