"""Tells which trajectory of an actor's script is playing at a time, and how far along it the actor is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import dist

import numpy as np

from bandstand.geometry.pose import Pose
from bandstand.scene.actor import Cue

Stops = Sequence[tuple[float, Pose]]
"""Poses, each after its seconds from the start of a trajectory."""


@dataclass(frozen=True, slots=True)
class Leg:
    """One trajectory of a script."""

    animation: str
    duration: float
    waypoints: Stops = ()
    curve: Stops = ()
    """Close poses along the spline through the waypoints."""


class CueSheet:
    """The legs of a script, one after another.

    Args:
        legs: At least one.
        delay: The seconds before the first.
        loop: Whether they start again after the last.
        repeat_delay: Whether the delay comes again too.
        classic: Measure distance as Classic does, along the curve, and from one round of a lone trajectory into the
            next. gz-sim measures it on the level, straight between waypoints.
    """

    def __init__(self, legs: Sequence[Leg], delay: float, *, loop: bool, repeat_delay: bool, classic: bool) -> None:
        self._legs, self._delay, self._loop = legs, delay, loop
        self._ends = np.cumsum([leg.duration for leg in legs])
        self._period = float(self._ends[-1]) + delay * repeat_delay
        self._odometers = [_odometer(leg.curve, 3) if classic else _odometer(leg.waypoints, 2) for leg in legs]
        self._each_round = 0.0
        if classic and len(legs) == 1 and (curve := legs[0].curve):
            self._each_round = self._odometers[0][1][-1] + dist(curve[0][1].xyz, curve[-1][1].xyz)

    def at(self, elapsed: float) -> Cue:
        """Return the cue so many seconds after the script was started."""
        rounds, time, length = 0.0, max(elapsed - self._delay, 0.0), float(self._ends[-1])
        if length > 0:  # else it stands at one waypoint, while its animation plays on
            rounds, time = divmod(time, self._period) if self._loop else (0.0, min(time, length))
            if time > length:  # it waits where the next round starts
                rounds, time = rounds + 1, 0.0
        number = min(int(np.searchsorted(self._ends, time)), len(self._legs) - 1)
        leg, (times, distances) = self._legs[number], self._odometers[number]
        time -= float(self._ends[number]) - leg.duration
        if not leg.waypoints:
            return Cue(leg.animation, time)
        distance = float(np.interp(time, times, distances)) + rounds * self._each_round
        return Cue(leg.animation, time, distance)


def _odometer(stops: Stops, axes: int) -> tuple[list[float], list[float]]:
    """Return the time of each stop, and the metres up to it in the first `axes` of x, y and z."""
    distances = [0.0]
    for (_, here), (_, there) in pairwise(stops):
        distances.append(distances[-1] + dist(here.xyz[:axes], there.xyz[:axes]))
    return [time for time, _ in stops], distances
