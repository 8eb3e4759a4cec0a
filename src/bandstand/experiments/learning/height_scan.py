"""`HeightScan`: the lie of the ground around a robot, as an observation."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bandstand.support.arguments import bounded, brief, number
from bandstand.support.errors import InputError


class HeightScan:
    """How high a frame is over the ground at each point of a level grid, which turns with the frame's yaw alone.

    It sees the collisions of everything but the frame's own model, as the physics has them. The numbers come for each
    `x` in turn, with `y` changing fastest.

    Args:
        frame: The name of a link, model, sensor or frame.
        x: The grid's distances ahead of the frame, in metres.
        y: Its distances to the left.
        above: How far over the frame the rays start, in metres. A roof that is higher is not seen, and a wall that is
            higher reads minus this.
        below: The greatest height, in metres, which is also that over nothing.
    """

    def __init__(
        self, frame: str, x: Iterable[float], y: Iterable[float], *, above: float = 0.5, below: float = 2.0
    ) -> None:
        if not isinstance(frame, str):
            raise InputError(f"a height scan needs the name of a link, such as 'trunk', not {brief(frame)}.")
        self.frame, self.x, self.y = frame, _distances(x, "x"), _distances(y, "y")
        self.above = bounded(above, "how far above its frame a height scan starts", at_least=0)
        self.below = bounded(below, "how far below its frame a height scan reaches", above=0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HeightScan) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"<HeightScan of {len(self.x)} × {len(self.y)} points around {self.frame!r}>"


def _distances(given: Any, axis: str) -> tuple[float, ...]:
    listed = list(given) if np.iterable(given) and not isinstance(given, str) else []
    if not listed:
        raise InputError(f"a height scan's {axis} is a list of distances, such as [-0.2, 0, 0.2], not {brief(given)}.")
    return tuple(number(each, f"each {axis} of a height scan") for each in listed)
