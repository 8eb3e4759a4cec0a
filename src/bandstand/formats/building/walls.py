"""Makes a building's walls from a list of segments, with doors and windows in them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import atan2, cos, dist, pi, sin, tan
from typing import Any

from bandstand.formats.building import arguments as given
from bandstand.formats.building.arguments import ColorLike
from bandstand.formats.building.models import model
from bandstand.formats.building.parts import box
from bandstand.geometry.pose import IDENTITY, PoseLike
from bandstand.scene.model import ModelDescription
from bandstand.support import arguments as check
from bandstand.support.errors import InputError

HEIGHT = 2.5
COLOR = (0.85, 0.83, 0.78)
_NOTHING = 1e-6
"""Lengths that differ by less, in metres, are the same."""

_Point = tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Opening:
    """A hole in a wall. `door` and `window` make it."""

    kind: str
    start: float
    end: float
    bottom: float
    top: float


def door(at: float, *, width: float = 0.9, height: float = 2.1) -> Opening:
    """An open doorway for a segment of `walls`. In a wall no higher, it is a gap.

    Args:
        at: The distance of its middle from the start of its segment, in metres.
        width: In metres.
        height: In metres from the floor.
    """
    return _opening("door", at, width, height, 0.0)


def window(at: float, *, width: float = 1.2, height: float = 1.2, sill: float = 0.9) -> Opening:
    """An open window for a segment of `walls`.

    Args:
        at: The distance of its middle from the start of its segment, in metres.
        width: In metres.
        height: In metres from its sill.
        sill: The height of its lower edge, in metres.
    """
    return _opening("window", at, width, height, sill)


def walls(
    name: str,
    segments: Iterable[Sequence[Any]],
    *,
    height: float = HEIGHT,
    thickness: float = 0.15,
    color: ColorLike = COLOR,
    pose: PoseLike = IDENTITY,
) -> ModelDescription:
    """A static model of walls that stand on z = 0.

    A wall is centred on its segment. Where the ends of two meet, both go on far enough to close the corner.

    Args:
        name: The model's name.
        segments: For each wall, two (x, y) points in metres in the model's frame, and then its doors and windows.
        height: In metres.
        thickness: In metres.
        color: A CSS colour, or red, green, blue and perhaps opacity from 0 to 1.
        pose: Of the model in the world, in metres and radians.
    """
    who = f"walls {given.name(name, 'model')!r}"
    height = check.bounded(height, f"the height of {who}", above=0)
    thickness = check.bounded(thickness, f"the thickness of {who}", above=0)
    if not isinstance(segments, Iterable) or isinstance(segments, str):
        raise InputError(f"{who} needs a list of segments such as ((0, 0), (4, 0)), not {check.brief(segments)}.")
    checked = [_segment(each, f"segment {number} of {who}", height) for number, each in enumerate(segments, 1)]
    if not checked:
        raise InputError(f"{who} has no segments. Give it some, such as ((0, 0), (4, 0)).")
    headings: dict[_Point, list[float]] = {}
    for start, end, _ in checked:
        for here, there in ((start, end), (end, start)):
            headings.setdefault(_rounded(here), []).append(_heading(here, there))
    parts = []
    for number, (start, end, openings) in enumerate(checked, 1):
        yaw = _heading(start, end)
        before = _overhang(yaw, headings[_rounded(start)], thickness)
        after = _overhang(_heading(end, start), headings[_rounded(end)], thickness)
        solids = _solids(-before, dist(start, end) + after, height, openings)
        for piece, (left, right, bottom, top) in enumerate(solids, 1):
            along = (left + right) / 2
            place = (start[0] + along * cos(yaw), start[1] + along * sin(yaw), (bottom + top) / 2, 0, 0, yaw)
            label = f"wall_{number}_{piece}" if openings else f"wall_{number}"
            parts.append(box(right - left, thickness, top - bottom, name=label, pose=place, color=color))
    return model(name, parts, pose=pose, static=True)


def _opening(kind: str, at: float, width: float, height: float, sill: float) -> Opening:
    middle, half = check.number(at, f"the place of a {kind}"), check.bounded(width, f"a {kind}'s width", above=0) / 2
    bottom = check.bounded(sill, f"a {kind}'s sill", at_least=0)
    return Opening(
        kind, middle - half, middle + half, bottom, bottom + check.bounded(height, f"a {kind}'s height", above=0)
    )


def _segment(segment: Any, who: str, height: float) -> tuple[_Point, _Point, tuple[Opening, ...]]:
    if not hasattr(segment, "__len__") or isinstance(segment, str | dict | set) or len(segment) < 2:
        raise InputError(f"{who} must be two points and then any doors and windows, not {check.brief(segment)}.")
    start, end = (tuple(check.numbers(point, 2, f"each end of {who}")) for point in segment[:2])
    openings = given.BuildItems(segment[2:], who, {Opening: "doors and windows"}).of(Opening)
    if (length := dist(start, end)) < _NOTHING:
        raise InputError(f"{who} starts and ends at the same point.")
    for each in openings:
        if each.start < -_NOTHING or each.end > length + _NOTHING:
            reach = f"reaches from {each.start:g} to {each.end:g} m"
            raise InputError(f"a {each.kind} in {who} {reach}, and the wall is {length:g} m long. Give its middle.")
        if each.bottom >= height:
            raise InputError(f"a {each.kind} in {who} has its sill at {each.bottom:g} m, above the wall. Lower it.")
    return start, end, openings


def _rounded(point: _Point) -> _Point:
    return tuple(round(each, 4) for each in point)


def _heading(start: _Point, end: _Point) -> float:
    return atan2(end[1] - start[1], end[0] - start[0])


def _overhang(heading: float, headings: list[float], thickness: float) -> float:
    """Return how far a wall goes past its end to meet the outer face of another: at most half its thickness."""
    bends = [abs((heading - other) % (2 * pi) - pi) for other in headings if other != heading]
    return thickness / 2 * tan(min(*bends, pi / 2) / 2) if bends else 0.0


def _solids(start: float, end: float, height: float, openings: Sequence[Opening]) -> Iterator[tuple[float, ...]]:
    """Cut a wall into upright strips at the sides of its openings, and yield what is left of each."""
    for left, right in pairwise(sorted({start, end, *(side for each in openings for side in (each.start, each.end))})):
        holes = sorted((each.bottom, each.top) for each in openings if each.start <= left and right <= each.end)
        level = 0.0
        for bottom, top in (*holes, (height, height)):
            if right - left > _NOTHING and bottom - level > _NOTHING:
                yield left, right, level, bottom
            level = max(level, top)
