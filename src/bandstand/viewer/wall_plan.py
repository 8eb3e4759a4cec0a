"""A building's plan as someone draws it with clicks: walls between points, with doors and windows in them."""

from dataclasses import dataclass, replace
from math import dist
from typing import Self

import numpy as np

from bandstand import build
from bandstand.formats.building.walls import HEIGHT, Opening
from bandstand.scene.model import ModelDescription
from bandstand.support.errors import InputError

Point = tuple[float, float]

GRID = 0.05
"""In metres. Points, and the middles of doors and windows, fall on it."""
_CORNER_PULL, _WALL_PULL = 0.25, 0.4
"""How near, in metres, a click must be to count as one on a corner, and as one on a wall."""
_SQUARING = 0.1
"""A wall whose slope against an axis is less than this is laid along the axis."""


@dataclass(frozen=True, slots=True)
class Wall:
    """A wall between two points on the floor, in metres."""

    start: Point
    end: Point
    openings: tuple[Opening, ...] = ()

    def locate(self, point: Point) -> tuple[float, float]:
        """Return how far a point is from the wall, and how far along the wall its nearest point is."""
        length = dist(self.start, self.end)
        direction = np.subtract(self.end, self.start) / length
        along = min(max(float(np.subtract(point, self.start) @ direction), 0.0), length)
        return dist(point, self.start + along * direction), along


@dataclass(frozen=True, slots=True)
class WallPlan:
    """Walls of one height and thickness, in metres. Each method that changes it returns a new plan."""

    walls: tuple[Wall, ...] = ()
    height: float = HEIGHT
    thickness: float = 0.15

    @property
    def corners(self) -> list[Point]:
        """The ends of the walls."""
        return [point for wall in self.walls for point in (wall.start, wall.end)]

    def model(self, name: str) -> ModelDescription:
        """Return the walls as a static model."""
        segments = [(wall.start, wall.end, *wall.openings) for wall in self.walls]
        return build.walls(name, segments, height=self.height, thickness=self.thickness)

    def snapped(self, point: Point, start: Point | None) -> Point:
        """Return the corner that a click is near, or else a point of the grid, squared up with the wall's `start`."""
        corner = min([*self.corners, *filter(None, [start])], key=lambda each: dist(each, point), default=None)
        if corner and dist(corner, point) < _CORNER_PULL:
            return corner
        x, y = map(_on_grid, point)
        if start:
            across, up = abs(x - start[0]), abs(y - start[1])
            return (start[0] if across < _SQUARING * up else x, start[1] if up < _SQUARING * across else y)
        return x, y

    def with_wall(self, start: Point, end: Point) -> Self:
        """Add a wall, unless there is one between those points already."""
        drawn = any({wall.start, wall.end} == {start, end} for wall in self.walls)
        return self if drawn else replace(self, walls=(*self.walls, Wall(start, end)))

    def with_opening(self, point: Point, kind: str, width: float) -> Self:
        """Put a ``door`` or ``window`` of some width in the wall nearest to a point, moved along to fit if need be."""
        wall, along = self._wall_at(point)
        if width > (length := dist(wall.start, wall.end)):
            raise InputError(f"this wall is {length:.2f} m long, and the {kind} is {width:g} m wide.")
        middle = min(max(_on_grid(along), width / 2), length - width / 2)
        opening = (build.door if kind == "door" else build.window)(middle, width=width)
        return self._replacing(wall, replace(wall, openings=(*wall.openings, opening)))

    def without(self, point: Point) -> Self:
        """Take out the door or window at a point, or where there is none, the wall."""
        wall, along = self._wall_at(point)
        kept = tuple(each for each in wall.openings if not each.start <= along <= each.end)
        return self._replacing(wall, None if kept == wall.openings else replace(wall, openings=kept))

    def _wall_at(self, point: Point) -> tuple[Wall, float]:
        wall = min(self.walls, key=lambda each: each.locate(point)[0], default=None)
        if wall is None or wall.locate(point)[0] > _WALL_PULL + self.thickness / 2:
            raise InputError("click on one of the walls that you have drawn.")
        return wall, wall.locate(point)[1]

    def _replacing(self, old: Wall, new: Wall | None) -> Self:
        return replace(self, walls=tuple(filter(None, (new if wall is old else wall for wall in self.walls))))


def _on_grid(length: float) -> float:
    return round(round(length / GRID) * GRID, 6)
