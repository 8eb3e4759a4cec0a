"""The results of plans and skills, and the error that they fail with."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.messages import Duration, JointTrajectory, JointTrajectoryPoint
from bandstand.support.errors import Error
from bandstand.support.notebook import cell_output, short_table

Reason = Literal[
    "unreachable",
    "start_in_collision",
    "goal_in_collision",
    "path_in_collision",
    "no_path",
    "not_found",
    "too_narrow",
    "too_wide",
    "missed",
    "dropped",
    "not_followed",
]


class ManipulationError(Error):
    """A plan or a skill has failed. `reason` says how, and for a collision `pair` names the two links."""

    def __init__(self, reason: Reason, message: str, pair: tuple[str, str] | None = None) -> None:
        super().__init__(message)
        self.reason, self.pair = reason, pair

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.reason, self.message, self.pair)


@dataclass(frozen=True, slots=True)
class SeenObject:
    """An object as a sensor has seen it: the box round it."""

    pose: Pose
    """Of the box's centre, in the world. Those that `Arm.find` gives have z up, and x along their length."""
    size: Vector
    """The box's sides along its own axes, in metres."""


@dataclass(frozen=True, slots=True)
class Grip:
    """How a gripper has closed."""

    object: str | None
    """The model that it holds, if there is one."""
    width: float
    """The gap that is left between the fingers, in metres."""


@dataclass(frozen=True, slots=True)
class Drop:
    """The loss of a model that the gripper held."""

    object: str
    time: float
    """When the gripper lost it, in seconds on the robot's clock."""


@dataclass(frozen=True, slots=True, eq=False)
class Trajectory:
    """A motion of some joints, with a row for each time. Between two rows it is cubic, as a controller makes it."""

    joints: tuple[str, ...]
    times: Array
    positions: Array
    velocities: Array

    @property
    def duration(self) -> float:
        """The seconds that it takes."""
        return float(self.times[-1])

    def at(self, times: ArrayLike, derivative: int = 0) -> Array:
        """Return the positions at one time or at several, or with `derivative` the velocities or accelerations.

        Args:
            times: Seconds from its start. One beyond an end counts as that end.
            derivative: 0 for positions, 1 for velocities and 2 for accelerations.

        Returns:
            A value for each of `joints`, in radians or metres and seconds, with a row for each of several times.
        """
        from scipy.interpolate import CubicHermiteSpline

        curve = CubicHermiteSpline(self.times, self.positions, self.velocities)
        return np.asarray(curve(np.clip(np.asarray(times, float), 0.0, self.duration), derivative))

    def to_message(self) -> JointTrajectory:
        """Return it as a ``trajectory_msgs/JointTrajectory`` with an empty header."""
        rows = zip(self.times.tolist(), self.positions, self.velocities, strict=True)
        points = [
            JointTrajectoryPoint(positions, velocities, time_from_start=Duration.from_seconds(time))
            for time, positions, velocities in rows
        ]
        return JointTrajectory(joint_names=list(self.joints), points=points)

    def __repr__(self) -> str:
        return f"<Trajectory of {len(self.joints)} joints, {len(self.times)} points, {self.duration:.3g} s>"

    def _repr_html_(self) -> str:
        columns = np.round((self.positions[0], self.positions[-1], np.abs(self.velocities).max(axis=0)), 4)
        rows = zip(self.joints, *columns, strict=True)
        return cell_output(
            f"A trajectory of {self.duration:.3g} s", short_table(("Joint", "From", "To", "Top speed"), rows)
        )
