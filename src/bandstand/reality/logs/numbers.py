"""Reads cells as numbers, whichever mark is the decimal one."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from math import nan

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.support.errors import InputError, Source

_MISSING = re.compile(r"|[-–—?]+|[+-]?(nan|inf|infinity|∞)|n/?a|n\.a\.|null|none|#[\w/ ]+[!?]?|err:\d+", re.IGNORECASE)
_TRUTHS = {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"([+-]?)(\d[\d.,]*\d|\d\.?|[.,]\d+|\d+\.)([eE][+-]?\d+)?")
_SPACED = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_OTHER = {".": ",", ",": "."}
_CALLED = {".": "point", ",": "comma"}


def is_missing(cell: str) -> bool:
    """Whether a cell says that there is no value: empty, ``NaN``, ``n/a``, a spreadsheet's error and the like."""
    return _MISSING.fullmatch(cell.strip()) is not None


def is_number(cell: str) -> bool:
    """Return whether a cell looks like a number, with either decimal mark."""
    return _NUMBER.fullmatch(_plain(cell)) is not None


def decimal_marks(cells: Iterable[str]) -> dict[str, int]:
    """Return each mark that must be the decimal one in some cell, with the index of the first such cell."""
    found: dict[str, int] = {}
    for index, cell in enumerate(cells):
        if (match := _NUMBER.fullmatch(_plain(cell))) and (marks := [each for each in match[2] if each in ".,"]):
            if marks.count(marks[-1]) > 1:
                if _GROUPED[marks[-1]].fullmatch(match[2]):
                    found.setdefault(_OTHER[marks[-1]], index)
            elif match[3] or not _GROUPED[marks[-1]].fullmatch(match[2]):
                found.setdefault(marks[-1], index)
    return found


def read_numbers(
    cells: Sequence[str], name: str, where: Callable[[int], Source], decimal: str | None, elsewhere: Iterable[str]
) -> Array:
    """Return a column's numbers, with NaN where there is none.

    Args:
        where: Gives the place of a cell from its index.
        decimal: The decimal mark, if the user gave one.
        elsewhere: The decimal marks that the rest of the file is seen to use.
    """
    elsewhere = set(elsewhere)
    if decimal == "." or (decimal is None and "," not in elsewhere):
        with suppress(ValueError):
            return _finite(np.array([cell or "nan" for cell in cells], float))
    mark = decimal or _decide(cells, name, where, elsewhere)
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        if (value := _number(cell, mark)) is None:
            how = f" with a decimal {_CALLED[mark]}" if is_number(cell) else ""
            raise InputError(f"{cell[:40]!r} in the column {name!r} is not a number{how}.", where(index))
        values[index] = value
    return _finite(values)


def ambiguity(cell: str, name: str, mark: str) -> str:
    """Return the message for a cell of the column `name` whose `mark` may be decimal or may part thousands."""
    return (
        f"{cell.strip()!r} in the column {name!r} is ambiguous: its {_CALLED[mark]} may be the decimal mark or may "
        "part thousands. Say which mark is the decimal one, as in --decimal ','."
    )


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, nan)


def _decide(cells: Sequence[str], name: str, where: Callable[[int], Source], elsewhere: set[str]) -> str:
    marks = decimal_marks(cells)
    if len(marks) == 2:
        first, second = sorted(marks.values())
        raise InputError(
            f"the number format of the column {name!r} is ambiguous: it mixes decimal points and decimal commas, as "
            f"in {cells[second]!r} here and {cells[first]!r} on line {where(first).line}. Write them all one way.",
            where(second),
        )
    if marks:
        return next(iter(marks))
    for mark in ",.":
        doubtful = next((index for index, cell in enumerate(cells) if mark in cell and is_number(cell)), None)
        if doubtful is not None:
            if elsewhere == {mark} or (mark == "." and not elsewhere):
                return mark
            raise InputError(ambiguity(cells[doubtful], name, mark), where(doubtful))
    return "."


def _plain(cell: str) -> str:
    """Undo typography, the guard against formulas, and the ways in which accountants write a minus."""
    cell = cell.strip() if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-").strip()
    cell = _SPACED.sub("", cell.removeprefix("'"))
    if cell[:1] == "(" and cell[-1:] == ")":
        return f"-{cell[1:-1]}"
    return f"-{cell[:-1]}" if len(cell) > 1 and cell[-1] == "-" else cell


def _number(cell: str, mark: str) -> float | None:
    plain = _plain(cell)
    if not (match := _NUMBER.fullmatch(plain)):
        return nan if is_missing(plain) or is_missing(cell) else _TRUTHS.get(plain.lower())
    whole, _, fraction = match[2].partition(mark)
    if _GROUPED[_OTHER[mark]].fullmatch(whole):
        whole = whole.replace(_OTHER[mark], "")
    return float(f"{match[1]}{whole}.{fraction}{match[3] or ''}") if (whole + fraction).isdecimal() else None
