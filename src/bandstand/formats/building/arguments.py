"""Checks of the arguments that only `bandstand.build` takes: names, colours, files and lists of contents.

They build on `bandstand.support.arguments`, and like those are told `what` they check, for their errors.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from bandstand.geometry.material import Color
from bandstand.geometry.pose import Array
from bandstand.scene.model import noun_for
from bandstand.support.arguments import bounded, brief, numbers
from bandstand.support.errors import InputError, suggest

Numbers = Sequence[float] | Array
ColorLike = str | Numbers
"""A CSS colour such as ``"red"`` or ``"#ff8800"``, or red, green, blue and perhaps opacity, from 0 to 1."""
PathLike = str | os.PathLike[str]

_Item = TypeVar("_Item")


def text(value: object, what: str) -> str:
    """Return one line of printable text that is not blank."""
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


def color(value: object, what: str) -> Color:
    """Return red, green, blue and opacity from 0 to 1, from a CSS colour or from three or four such numbers."""
    if isinstance(value, str):
        from PIL import ImageColor

        try:
            channels = [channel / 255 for channel in ImageColor.getrgb(value)]
        except ValueError:
            raise InputError(f"{what} cannot be {value!r}. {suggest(value, ImageColor.colormap)}") from None
    else:
        channels = [
            bounded(part, f"each part of {what}", at_least=0, at_most=1) for part in numbers(value, (3, 4), what)
        ]
    red, green, blue, opacity, *_ = (*channels, 1.0)
    return (red, green, blue, opacity)


def file(value: object, what: str) -> Path:
    """Return the absolute path of a file that exists."""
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
        """Return those of one kind, in the order in which they were given."""
        return tuple(item for item in self._items if isinstance(item, kind))


def require_distinct(names: Iterable[str], owner: str, kinds: str) -> None:
    """Refuse a name that `owner` has twice. `kinds` is the plural for what is named."""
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
