"""Judges bandstand's poses against Gazebo's."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .cases import Poses


class Gap(NamedTuple):
    """A distance between poses, or the most that is allowed."""

    metres: float
    degrees: float

    def share_of(self, tolerance: "Gap") -> float:
        """Return the larger of its two parts, each as a share of the tolerance's."""
        return max(self.metres / tolerance.metres, self.degrees / tolerance.degrees)


AGREE, NEAR = Gap(0.02, 3.0), Gap(0.10, 10.0)
VERDICTS = ("agree", "near", "between", "differs", "fails")
"""From best to worst. `judge` defines the first four, and a case fails if bandstand cannot run it."""
SPINNING = ("wheel", "rotor_", "caster")
"""Parts of the names of links that count by their place alone, since their angle is a sum over the whole run."""


@dataclass(frozen=True)
class Outcome:
    """How a case came out."""

    verdict: str
    largest: Gap | None = None
    """The largest distance and the largest angle, of any body at any time."""
    worst: tuple[str, str, str] | None = None
    """The time, kind and name of the pose that is furthest off."""
    notes: tuple[str, ...] = ()

    def is_worse_than(self, expected: str) -> bool:
        """Return whether its verdict comes after the expected one in `VERDICTS`."""
        return VERDICTS.index(self.verdict) > VERDICTS.index(expected)


def judge(ours: Poses, theirs: Poses, other: Poses | None = None, spinning: Sequence[str] = ()) -> Outcome:
    """Give the best verdict that holds.

    - `agree`: every model and link is within `AGREE` of Gazebo's, at every time.
    - `near`: the same, within `NEAR`.
    - `between`: at every time, every model's x, y, z and unwrapped heading each lie between those of the two
      Gazebos, give or take `AGREE`.
    - `differs`: none of these, or bandstand lacks a model.

    Args:
        ours: The poses in bandstand.
        theirs: The poses in the Gazebo for which the case was written.
        other: The poses in the other Gazebo, for the same robot and manoeuvre.
        spinning: More names like those of `SPINNING`.
    """
    if ours.keys() != theirs.keys():
        return Outcome("fails", notes=("it was recorded at other times",))
    gaps, absent = {}, set()
    for time, kind, name in _entries(theirs):
        if name not in ours[time][kind]:
            absent.add((kind, name))
            continue
        spins = kind == "links" and any(part in name.rpartition("::")[2].lower() for part in (*SPINNING, *spinning))
        found = gap(ours[time][kind][name], theirs[time][kind][name])
        gaps[time, kind, name] = found._replace(degrees=0.0) if spins else found
    notes = (f"{len(absent)} bodies are not in bandstand, such as {min(absent)[1]}",) if absent else ()
    if not gaps or any(kind == "models" for kind, _ in absent):
        return Outcome("differs", notes=notes)
    largest = Gap(*map(max, zip(*gaps.values(), strict=True)))
    if largest.share_of(AGREE) <= 1:
        verdict = "agree"
    elif largest.share_of(NEAR) <= 1:
        verdict = "near"
    else:
        verdict = "between" if other and _lies_between(ours, theirs, other) else "differs"
    return Outcome(verdict, largest, max(gaps, key=lambda key: gaps[key].share_of(AGREE)), notes)


def gap(a: Sequence[float], b: Sequence[float]) -> Gap:
    """Return the distance and the angle between two poses, which are infinite if either is not a number."""
    if not all(map(math.isfinite, (*a, *b))):
        return Gap(math.inf, math.inf)
    cosine = abs(np.dot(a[3:], b[3:])) / (math.hypot(*a[3:]) * math.hypot(*b[3:]))
    return Gap(math.dist(a[:3], b[:3]), math.degrees(2 * math.acos(min(1.0, cosine))))


def _entries(poses: Poses) -> Iterator[tuple[str, str, str]]:
    return ((time, kind, name) for time, kinds in poses.items() for kind in ("models", "links") for name in kinds[kind])


def _lies_between(ours: Poses, theirs: Poses, other: Poses) -> bool:
    if other.keys() != theirs.keys():
        return False
    times = sorted(theirs, key=float)
    margin = np.array([AGREE.metres] * 3 + [AGREE.degrees])
    for name in theirs[times[0]]["models"]:
        base = _track(theirs, name, times)
        bound = _track(other, name, times) if name in other[times[0]]["models"] else base
        offset, span = _offsets(_track(ours, name, times), base), _offsets(bound, base)
        if not np.all((np.minimum(span, 0) - margin <= offset) & (offset <= np.maximum(span, 0) + margin)):
            return False
    return True


def _track(poses: Poses, model: str, times: Sequence[str]) -> np.ndarray:
    """Return a row of x, y, z and heading in degrees for each time."""
    east, north, up, w, x, y, z = np.transpose([poses[time]["models"][model] for time in times])
    heading = np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return np.column_stack([east, north, up, np.degrees(heading)])


def _offsets(track: np.ndarray, base: np.ndarray) -> np.ndarray:
    """Subtract two tracks that start alike.

    It is the difference in heading that is unwrapped: a robot may turn more than half a turn between two samples, but
    two simulations of it part more slowly.
    """
    offsets = track - base
    offsets[:, 3] = np.unwrap([0.0, *offsets[:, 3]], period=360)[1:]
    return offsets
