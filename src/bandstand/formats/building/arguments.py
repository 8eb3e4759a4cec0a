"""Checks of what a user passes in. Each is told what it checks, so that its error names the argument."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import hypot, inf, isnan
from numbers import Real
from pathlib import Path
from reprlib import repr as brief
from typing import TypeVar

import numpy as np

from bandstand.geometry.material import Color
from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.scene.model import noun_for
from bandstand.support.errors import InputError, suggest

Numbers = Sequence[float] | Array
PoseLike = Pose | Numbers
"""A `Pose`, x y z, or x y z roll pitch yaw."""
ColorLike = str | Numbers
"""A CSS colour such as ``"red"`` or ``"#ff8800"``, or red, green, blue and perhaps opacity, from 0 to 1."""
PathLike = str | os.PathLike[str]

_Item = TypeVar("_Item")


def number(
    value: object,
    what: str,
    *,
    above: float | None = None,
    least: float = -inf,
    most: float = inf,
    infinite: bool = False,
) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or isnan(value):
        raise InputError(f"{what} must be a number, not {brief(value)}.")
    result = float(value)
    if abs(result) == inf and not infinite:
        raise InputError(f"{what} must be finite, not {result}.")
    if above is not None and result <= above:
        raise InputError(f"{what} must be more than {above:g}, not {result:g}.")
    if not least <= result <= most:
        bounds = f"at least {least:g}" if most == inf else f"from {least:g} to {most:g}"
        raise InputError(f"{what} must be {bounds}, not {result:g}.")
    return result


def numbers(values: object, what: str, *counts: int, infinite: bool = False) -> tuple[float, ...]:
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    if isinstance(listed, str | bytes) or not isinstance(listed, Sequence) or len(listed) not in counts:
        raise InputError(f"{what} must be {' or '.join(map(str, counts))} numbers, not {brief(values)}.")
    return tuple(number(value, f"each part of {what}", infinite=infinite) for value in listed)


def vector(values: object, what: str) -> Vector:
    x, y, z = numbers(values, what, 3)
    return (x, y, z)


def direction(values: object, what: str) -> Vector:
    x, y, z = vector(values, what)
    length = hypot(x, y, z)
    if length == 0:
        raise InputError(f"{what} is a direction, and cannot be zero. Up is (0, 0, 1).")
    return (x / length, y / length, z / length)


def pose(value: object, what: str) -> Pose:
    if isinstance(value, Pose):
        return value
    return Pose.from_xyz_rpy(*numbers(value, f"{what} (x, y, z and perhaps roll, pitch, yaw)", 3, 6))


def flag(value: object, what: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{what} must be True or False, not {brief(value)}.")
    return bool(value)


def text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise InputError(f"{what} must be a line of text, not {brief(value)}.")
    return value


def name(value: object, kind: str) -> str:
    """Check a name by SDFormat's rules, so that whatever is built can also be saved."""
    result = text(value, f"the first argument, the {kind}'s name,")
    if "::" in result:
        raise InputError(f"the {kind} name {result!r} cannot hold '::', which separates the parts of a scoped name.")
    reserved = result == "world" and kind != "world"
    if reserved or (result.startswith("__") and result.endswith("__")):
        raise InputError(f"the name {result!r} is reserved. Give the {kind} another.")
    return result


def choice(value: object, what: str, choices: Iterable[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{what} cannot be {brief(value)}. {suggest(str(value), choices)}")


def color(value: object, what: str) -> Color:
    if isinstance(value, str):
        from PIL import ImageColor

        try:
            channels = [channel / 255 for channel in ImageColor.getrgb(value)]
        except ValueError:
            raise InputError(f"{what} cannot be {value!r}. {suggest(value, ImageColor.colormap)}") from None
    else:
        channels = [number(part, f"each part of {what}", least=0, most=1) for part in numbers(value, what, 3, 4)]
    red, green, blue, opacity, *_ = (*channels, 1.0)
    return (red, green, blue, opacity)


def file(value: object, what: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{what} must be the path of a file, not {brief(value)}.")
    path = Path(os.path.abspath(os.path.expanduser(value)))  # noqa: PTH100, PTH111 (these never raise)
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"{what} {str(value)!r} is not a file. Looked for {path}.")
    return path


class BuildItems:
    """The things that go into a link, model or world, in any order, and in lists as deep as is convenient."""

    def __init__(self, items: Iterable[object], owner: str, kinds: Mapping[type, str]) -> None:
        self._items = list(_flatten(items))
        for item in self._items:
            if not isinstance(item, tuple(kinds)):
                known = hasattr(item, "__dataclass_fields__")
                given = f"a {noun_for(item)}" if known else brief(item)
                raise InputError(f"{owner} cannot hold {given}. It holds {', '.join(kinds.values())}.")

    def of(self, kind: type[_Item]) -> tuple[_Item, ...]:
        return tuple(item for item in self._items if isinstance(item, kind))


def require_distinct(names: Iterable[str], owner: str, kinds: str) -> None:
    seen = set()
    for one in names:
        if one in seen:
            raise InputError(f"{owner} has two {kinds} named {one!r}. Give each a name of its own.")
        seen.add(one)


def _flatten(items: Iterable[object]) -> Iterator[object]:
    for item in items:
        if isinstance(item, Iterable) and not isinstance(item, str | bytes | Mapping | np.ndarray):
            yield from _flatten(item)
        else:
            yield item
