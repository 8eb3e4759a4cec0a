"""The joint trajectory controller. The engine follows the splines; Python only watches, a few times a second."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import tau
from typing import Any, ClassVar, Literal, Self

import numpy as np

from bandstand.core.actions import Ending
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import Array
from bandstand.messages import Duration, JointTrajectory, JointTrajectoryPoint
from bandstand.messages.control_msgs import (
    FollowJointTrajectory,
    JointTolerance,
    JointTrajectoryControllerState,
    QueryTrajectoryState,
)
from bandstand.physics.commands import Profile
from bandstand.plugins.control.splines import Waypoints, integrate, sample, spline, stairs, waypoints
from bandstand.plugins.ros2_control.controller import ChainedServo, Controller, ControllerSettings
from bandstand.plugins.ros2_control.gains import read_gains
from bandstand.plugins.ros2_control.pid import pid_output
from bandstand.support.errors import InputError, suggest

Result = FollowJointTrajectory.Result
Tolerances = tuple[tuple[float, ...], ...]
"""For each joint, in position, velocity and acceleration. Zero is no check."""

_QUANTITIES = ("position", "velocity", "acceleration")
_AT_REST = 1e-6
_NO_SCALING = NoEffect("A simulated arm runs at full speed.")


@dataclass(frozen=True, kw_only=True)
class TrajectorySettings(ControllerSettings):
    joints: tuple[str, ...] = setting(doc="The joints that it moves.")
    command_joints: tuple[str, ...] = setting((), doc="What it commands for each, as in a chain. By default, the same.")
    command_interfaces: tuple[Literal["position", "velocity", "acceleration", "effort"], ...] = setting(
        ("position",), tag=("interface_name", "command_interfaces"), doc="An effort interface needs `gains`."
    )
    topic: str = setting("joint_trajectory", doc="Beneath its name, for trajectories that want no answer.")
    allow_partial_joints_goal: bool = setting(False, doc="Whether a trajectory may leave out joints, which hold.")
    allow_integration_in_goal_trajectories: bool = setting(False, doc="Whether points may lack positions.")
    allow_nonzero_velocity_at_trajectory_end: bool = setting(False, doc="Whether the last point may be in motion.")
    interpolate_from_desired_state: bool = setting(
        False, tag=("open_loop_control", "interpolate_from_desired_state"), doc="Not from the measured one."
    )
    interpolation_method: Literal["splines", "none"] = setting("splines", doc="With none, it aims at the next point.")
    action_monitor_rate: float = setting(20.0, unit="Hz", above=0, doc="Of tolerance checks and feedback.")
    state_publish_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Zero is the manager's rate.")
    cmd_timeout: float = setting(0.0, unit="s", at_least=0, doc="So long after the end, it holds where it is.")
    stopped_velocity_tolerance: float = setting(0.01, tag="constraints.stopped_velocity_tolerance", at_least=0)
    goal_time: float = setting(0.0, tag="constraints.goal_time", unit="s", at_least=0, doc="Zero waits for ever.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        "state_interfaces": NoEffect("Every simulated joint has them."),
        "set_last_command_interface_value_as_state_on_activation": NoEffect("A held joint is where it was told to be."),
        "speed_scaling_interface_name": _NO_SCALING,
        "speed_scaling.state_interface": _NO_SCALING,
        "speed_scaling.initial_scaling_factor": replace(_NO_SCALING, only=("1", "1.0")),
        "stop_trajectory_duration": NoEffect("It stops as fast as it can.", only=("0", "0.0")),
    }


@dataclass(frozen=True, kw_only=True)
class Constraints:
    """One joint's tolerances under ``constraints``, in radians or metres."""

    trajectory: float = setting(0.0, at_least=0, doc="How far the joint may stray on the way. Zero is any distance.")
    goal: float = setting(0.0, at_least=0, doc="How near to the last point it must end.")


@dataclass(slots=True, eq=False)
class _Feedback(FollowJointTrajectory.Feedback):
    """With what Kilted adds: the `index` of the goal's point that the joints are on their way to."""

    index: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class ActiveTrajectory:
    """What the joints follow. It never changes, so snapshots share it."""

    paths: tuple[Profile, ...]
    efforts: tuple[Profile, ...] = ()
    times: tuple[float, ...] = ()
    """When each of its points is due."""
    start: float = 0.0
    end: float = 0.0
    watched: bool = False
    goal: int | None = None
    path_tolerances: Tolerances = ()
    goal_tolerances: Tolerances = ()
    goal_time: float = 0.0

    def __deepcopy__(self, memo: object) -> Self:
        return self


class TrajectoryController(Controller):
    """Serves `~/follow_joint_trajectory`, `~/joint_trajectory`, `~/controller_state` and `~/query_state`."""

    Settings = TrajectorySettings
    read_only = (
        *("joints", "command_joints", "command_interfaces", "state_interfaces", "speed_scaling.*"),
        *("open_loop_control", "interpolate_from_desired_state", "action_monitor_rate", "interpolation_method"),
    )
    live = ("allow_*", "cmd_timeout", "constraints.*", "gains.*")
    settings: TrajectorySettings

    def configure(self) -> None:
        take, findings = self.parameters.take, self.findings
        names = self.parameters.texts("joints")
        constraints = [take(f"constraints.{name}").read(Constraints, findings) for name in names]
        self._loops = [read_gains(take(f"gains.{name}"), self.manager.release, findings) for name in names]
        super().configure()
        interfaces = self.settings.command_interfaces
        self._interface = next((each for each in ("position", "velocity") if each in interfaces), interfaces[0])
        self._take_joints()
        self._path_tolerances = tuple((each.trajectory, 0.0, 0.0) for each in constraints)
        self._goal_tolerances = tuple(
            (each.goal, self.settings.stopped_velocity_tolerance, 0.0) for each in constraints
        )
        if self._interface == "velocity" and self.claims:
            findings.approximated(self.source, f"{self.name!r} follows with an ideal motor, whatever its 'gains'.")
        if self._interface == "effort" and not any(each.p or each.i or each.d for each in self._loops):
            raise InputError(
                f"{self.name!r} commands efforts, so it needs gains such as 'gains.{names[0]}.p'.", self.source
            )
        if self._interface == "effort" and any(each.ff_velocity_scale for each in self._loops):
            findings.approximated(self.source, f"{self.name!r} renews its feed-forward only at 'action_monitor_rate'.")

    def _take_joints(self) -> None:
        settings, hardware = self.settings, self.manager.hardware
        commanded = settings.command_joints or settings.joints
        if len(commanded) != len(settings.joints):
            raise InputError(f"'command_joints' of {self.name!r} needs one name for each of 'joints'.", self.source)
        self._servos = [self.take(name, self._interface) for name in commanded]
        self._joints = [hardware.joint_behind(name, self.parameters.source_of(name)) for name in settings.joints]
        for servo in self._servos:
            for interface in dict.fromkeys(settings.command_interfaces):
                if interface != self._interface and (isinstance(servo, ChainedServo) or interface in servo.commands):
                    self.take_interface(f"{servo.name}/{interface}")

    def connect(self) -> None:
        settings = self.settings
        self._server = self.serve_action("follow_joint_trajectory", FollowJointTrajectory, self._accept, self._cancel)
        self.subscribe(settings.topic, JointTrajectory, self._on_trajectory)
        topic = self.topic("state" if self.manager.ros_1 else "controller_state")
        self.provide(topic, JointTrajectoryControllerState, self._measure, settings.state_publish_rate)
        self.manager.serve(self.topic("query_state"), QueryTrajectoryState, self._query)
        self.every(settings.action_monitor_rate, self._monitor)

    def activate(self) -> None:
        self._hold()

    def deactivate(self) -> None:
        self._finish("aborted", Result.INVALID_GOAL, "The controller was deactivated.")

    def retune(self) -> None:
        self._follow(self.state)

    @property
    def is_sampled(self) -> bool:
        return any(isinstance(servo, ChainedServo) for servo in self._servos)

    def update(self, period: float) -> None:
        """Write the trajectory to the following controllers. Unless it commands positions, it closes the loop."""
        now, motion = self.sim.time, self.state
        for index, (servo, joint, loop) in enumerate(zip(self._servos, self._joints, self._loops, strict=True)):
            if not isinstance(servo, ChainedServo):
                continue
            position, velocity, acceleration = sample(motion.paths[index], now)
            effort = motion.efforts[index].at(now) if motion.efforts else 0.0
            outputs = {"position": position, "velocity": velocity, "acceleration": acceleration, "effort": effort}
            if self._interface != "position":
                memory = self.manager.loop_state(f"{servo.name}/{self._interface}")
                correction = pid_output(loop, memory, position - joint.position, velocity - joint.velocity, period)
                outputs[self._interface] = loop.ff_velocity_scale * velocity + correction + effort
            for interface in self.settings.command_interfaces:
                servo.command(interface, outputs[interface])

    def _accept(self, number: int, goal: FollowJointTrajectory.Goal) -> None:
        if goal.multi_dof_trajectory.points:
            raise InputError("it follows no multi_dof_trajectory. Give joints of one axis, in trajectory.")
        leeway = goal.goal_time_tolerance.seconds
        motion = replace(
            self._plan(goal.trajectory),
            goal=number,
            path_tolerances=self._tolerances(self._path_tolerances, goal.path_tolerance),
            goal_tolerances=self._tolerances(self._goal_tolerances, goal.goal_tolerance),
            goal_time=max(leeway or self.settings.goal_time, 0.0),
        )
        self._finish("aborted", Result.INVALID_GOAL, "A newer goal has replaced it.")
        self._follow(motion)

    def _on_trajectory(self, trajectory: JointTrajectory) -> None:
        motion = self._plan(trajectory) if trajectory.points else self._standstill()
        self._finish("aborted", Result.INVALID_GOAL, "A trajectory on the topic has replaced it.")
        self._follow(motion)

    def _cancel(self, _: int) -> None:
        self._finish("canceled", Result.SUCCESSFUL, "")
        self._hold()

    def _plan(self, trajectory: JointTrajectory) -> ActiveTrajectory:
        settings, now = self.settings, self.sim.time
        points, start = waypoints(trajectory, settings.joints), trajectory.header.stamp.seconds or now
        self._check(trajectory.joint_names, points, start)
        columns = [settings.joints.index(name) for name in trajectory.joint_names]
        present = self._desired(now) if settings.interpolate_from_desired_state else self._actual() * [[1], [1], [0]]
        times, given = points.times + start, np.array((points.positions, points.velocities, points.accelerations))
        # The spline starts from the present state, unless the first point is already due.
        if times[0] > now + 1e-9:
            times, given = np.append(now, times), np.concatenate((present[:, None, columns], given), axis=1)
        elif np.isnan(given[0, 0, 0]):
            given[:2, 0] = present[0, columns], np.where(np.isnan(given[1, 0]), present[1, columns], given[1, 0])
        integrate(times, *given)
        # A joint that the trajectory leaves out holds its target.
        paths = [stairs([now], [position]) for position in self._desired(now)[0]]
        efforts = [stairs([now], [0.0])] * len(paths)
        first = len(times) - len(points.times)
        for index, column in enumerate(columns):
            positions, velocities, accelerations = given[:, :, index]
            if self._interface != "position" and self._joints[column].type == "continuous":
                # Whole turns are added so that it takes the short way to the first point.
                positions[first:] += tau * round((present[0, column] - positions[first]) / tau)
            if settings.interpolation_method == "none" and len(times) > 1:
                paths[column] = stairs(times[:-1].tolist(), positions[1:].tolist())
            else:
                paths[column] = spline(times, positions, velocities, accelerations)
            if self._interface == "effort":
                pushes, unknown = np.nan_to_num(points.effort[:, index]), np.full(len(points.times), np.nan)
                efforts[column] = spline(times[first:], pushes, unknown, unknown)
        return ActiveTrajectory(
            paths=tuple(paths),
            efforts=tuple(efforts) if self._interface == "effort" else (),
            times=tuple(times[first:].tolist()),
            start=start,
            end=float(times[-1]),
            watched=True,
            path_tolerances=self._path_tolerances,
            goal_tolerances=self._goal_tolerances,
            goal_time=settings.goal_time,
        )

    def _check(self, names: Sequence[str], points: Waypoints, start: float) -> None:
        settings = self.settings
        if (
            missing := [name for name in settings.joints if name not in names]
        ) and not settings.allow_partial_joints_goal:
            raise InputError(f"the trajectory leaves out {', '.join(missing)}, and allow_partial_joints_goal is false.")
        unplaced = np.isnan(points.positions[:, 0])
        if settings.allow_integration_in_goal_trajectories:
            unplaced &= np.isnan(points.velocities[:, 0]) & np.isnan(points.accelerations[:, 0])
        if unplaced.any():
            raise InputError(f"points[{unplaced.argmax()}] has no positions.")
        if (np.abs(points.velocities[-1]) > _AT_REST).any() and not settings.allow_nonzero_velocity_at_trajectory_end:
            raise InputError("its last point is in motion, and allow_nonzero_velocity_at_trajectory_end is false.")
        if (end := start + points.times[-1]) < self.sim.time:
            raise InputError(f"by its stamp it ended at {end:g} s, and it is {self.sim.time:g} s. A zero stamp is now.")

    def _tolerances(self, own: Tolerances, asked: Sequence[JointTolerance]) -> Tolerances:
        names, tolerances = self.settings.joints, list(own)
        for each in asked:
            if each.name not in names:
                raise InputError(f"a tolerance names the joint {each.name!r}. {suggest(each.name, names)}")
            index = names.index(each.name)
            pairs = zip((each.position, each.velocity, each.acceleration), own[index], strict=True)
            tolerances[index] = tuple(max(wish or default, 0.0) for wish, default in pairs)
        return tuple(tolerances)

    def _standstill(self) -> ActiveTrajectory:
        return ActiveTrajectory(paths=tuple(stairs([self.sim.time], [joint.position]) for joint in self._joints))

    def _hold(self) -> None:
        self._follow(self._standstill())

    def _follow(self, motion: ActiveTrajectory) -> None:
        self.state, now = motion, self.sim.time
        for index, (servo, path, loop) in enumerate(zip(self._servos, motion.paths, self._loops, strict=True)):
            if isinstance(servo, ChainedServo):
                continue
            gains = loop.gains() if self._interface == "effort" else None
            if gains and motion.efforts:
                gains = replace(
                    gains, offset=motion.efforts[index].at(now) + loop.ff_velocity_scale * sample(path, now)[1]
                )
            servo.command("position", path, gains)

    def _monitor(self) -> None:
        motion: ActiveTrajectory = self.state
        if not motion.watched:
            return
        now = self.sim.time
        if motion.efforts:
            self._follow(motion)
        desired, actual = self._desired(now), self._actual()
        late = now - motion.end
        errors = (desired - actual).T.tolist()
        fault = self._violation(errors, motion.goal_tolerances if late >= 0 else motion.path_tolerances)
        patience = min(filter(None, (motion.goal_time, self.settings.cmd_timeout)), default=0.0)
        if late >= 0 and not fault:
            self._finish("succeeded", Result.SUCCESSFUL, "")
        elif fault and motion.start <= now and (late < 0 or 0 < patience < late):
            self._finish(
                "aborted", Result.PATH_TOLERANCE_VIOLATED if late < 0 else Result.GOAL_TOLERANCE_VIOLATED, fault
            )
            self._hold()
        elif motion.goal is not None:
            header, names = self.manager.header(), list(self.settings.joints)
            feedback = _Feedback(header, names, *self._points(desired, actual))
            feedback.index = min(bisect_right(motion.times, now), len(motion.times) - 1)
            self._server.feedback(motion.goal, feedback)

    def _violation(self, errors: list[list[float]], tolerances: Tolerances) -> str:
        for name, of_joint, allowed in zip(self.settings.joints, errors, tolerances, strict=True):
            for quantity, error, most in zip(_QUANTITIES, of_joint, allowed, strict=True):
                if most and abs(error) > most:
                    return f"The {quantity} of {name!r} is off by {error:.4g}, and its tolerance is {most:g}."
        return ""

    def _finish(self, status: Ending, code: int, reason: str) -> None:
        motion = self.state
        self.state = replace(motion, goal=None, watched=False)
        if motion.goal is not None:
            self._server.finish(motion.goal, status, Result(code, reason))

    def _desired(self, time: float) -> Array:
        """Return rows of positions, velocities and accelerations."""
        return np.array([sample(path, time) for path in self.state.paths]).T

    def _actual(self) -> Array:
        return np.array([(joint.position, joint.velocity, joint.acceleration) for joint in self._joints]).T

    def _points(self, desired: Array, actual: Array) -> list[Any]:
        elapsed = Duration.from_seconds(self.sim.time - self.state.start if self.state.watched else 0.0)
        return [
            JointTrajectoryPoint(p, v, a, time_from_start=elapsed) for p, v, a in (desired, actual, desired - actual)
        ]

    def _measure(self) -> JointTrajectoryControllerState:
        desired, output = self._desired(self.sim.time), JointTrajectoryPoint()
        if self._interface == "effort":
            output.effort = np.array([joint.effort for joint in self._joints])
        else:
            output.positions, output.velocities = desired[:2].copy()
        reference, feedback, error = self._points(desired, self._actual())
        header, names = self.manager.header(), list(self.settings.joints)
        return JointTrajectoryControllerState(
            header, names, reference, feedback, error, output, speed_scaling_factor=1.0
        )

    def _query(self, request: QueryTrajectoryState.Request) -> QueryTrajectoryState.Response:
        if not self.active:
            return QueryTrajectoryState.Response(False, f"{self.name} is not active.")
        return QueryTrajectoryState.Response(True, "", list(self.settings.joints), *self._desired(request.time.seconds))
