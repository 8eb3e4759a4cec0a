"""The messages of a Doppler velocity log, with the fields of Gazebo's types of the same names."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.geometry_msgs import Vector3
from bandstand.messages.std_msgs import Header


@message
class DVLKinematicEstimate(Message):
    """A vector, and its 3×3 covariance row by row. `reference` is 2 for the ship's axes, and 0 with no estimate."""

    reference: int = 0
    mean: Vector3 = field(default_factory=Vector3)
    covariance: NDArray[np.float64] = array(np.float64)


@message
class DVLRangeEstimate(Message):
    """A distance in metres, and its variance."""

    mean: float = 0.0
    variance: float = 0.0


@message
class DVLTrackingTarget(Message):
    """What the beams are locked on. `type` is 1 for the bottom, 2 for the water, and 0 for nothing."""

    type: int = 0
    range: DVLRangeEstimate = field(default_factory=DVLRangeEstimate)


@message
class DVLBeamState(Message):
    """One beam's range, and the part of the velocity that lies along it. They count only if it is `locked`."""

    id: int = 0
    velocity: DVLKinematicEstimate = field(default_factory=DVLKinematicEstimate)
    range: DVLRangeEstimate = field(default_factory=DVLRangeEstimate)
    locked: bool = False


@message
class DVLVelocityTracking(Message):
    """A velocity over its target, in m/s. `type` is 1 for piston transducers, and 2 for a phased array."""

    header: Header = field(default_factory=Header)
    type: int = 0
    target: DVLTrackingTarget = field(default_factory=DVLTrackingTarget)
    velocity: DVLKinematicEstimate = field(default_factory=DVLKinematicEstimate)
    beams: list[DVLBeamState] = field(default_factory=list)
    status: int = 0
