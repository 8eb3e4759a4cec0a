"""Finds the header and the row of units of a table, among the titles and details above it."""

import re
from collections import Counter
from itertools import groupby
from typing import NamedTuple

from bandstand.reality.logs.numbers import is_missing
from bandstand.reality.logs.text import Row, is_value
from bandstand.reality.logs.units import find_unit, split_unit

_SUFFIX = r"([_ /]?(?P<unit>[mun]?s|[mun]?secs?|seconds))?"
TIME_NAMES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"_*(time|time[_ ]?stamp|stamp|date[_ /]?time|zeit|temps|tiempo)" + _SUFFIX,
        "t" + _SUFFIX,
        r"(?P<unit>secs?|seconds|millis|micros|[mun]s)",
        r"(.*[_ ./])?(time|time_?stamp|stamp|elapsed)([_ ./](?P<unit>s|secs?|seconds))?",
    )
)
"""What a column of times may be called, in order of preference."""
_SURELY_DATA = 10
"""So many rows of numbers are no details above a table."""


class TableHeader(NamedTuple):
    """The names and units of a table's columns. `row` is None if the table has no header."""

    row: Row | None
    names: list[str]
    units: list[str]
    first: int
    """The index of the first row of data."""
    numeric: set[int]
    """The columns that hold numbers or times."""


def find_header(sample: list[Row], *, exact: bool) -> TableHeader | None:
    """A header is a row of words that names the columns of numbers, and has such numbers below it.

    With `exact`, it has as many cells as they have. Returns None if no row has numbers.
    """
    valued = [{index for index, cell in enumerate(row.cells) if is_value(cell) and not row.comment} for row in sample]
    with_values = [index for index, each in enumerate(valued) if each]
    if not with_values:
        return None
    # The later half of the rows is surely data, so it tells the table's width and its columns of numbers.
    late = with_values[len(with_values) // 2 :]
    width = Counter(len(sample[index].cells) for index in late).most_common(1)[0][0]
    counts = Counter(column for index in late for column in valued[index])
    numeric = {column for column, count in counts.items() if 2 * count >= len(late)} or set(counts)

    def names_time(row: Row) -> bool:
        heads = (split_unit(cell.strip())[0] for index, cell in enumerate(row.cells) if index in numeric)
        return any(pattern.fullmatch(head) for head in heads for pattern in TIME_NAMES[:2])

    def names_them(row: Row) -> bool:
        named = {index for index, cell in enumerate(row.cells) if cell.strip()}
        if exact or row.comment:
            return len(row.cells) == width
        return len(named) >= min(2, width) and 2 * len(numeric & named) >= len(numeric)

    def is_data(index: int) -> bool:
        cells = sample[index].cells
        words = [each for each in numeric - valued[index] if each < len(cells) and not is_missing(cells[each])]
        return len(words) < len(numeric & valued[index]) and 2 * len(cells) > width

    for index in with_values:  # channels may be named by their numbers, as in time,0,1,2
        row = sample[index]
        if numeric - valued[index] and all(row.cells[each].isdigit() for each in valued[index]) and names_time(row):
            valued[index] = set()
    # Each block of rows without numbers offers a candidate: its header, its row of units and its first row of data.
    found: list[tuple[int, int | None, int]] = []
    for has_values, group in groupby(range(len(sample)), key=lambda index: bool(valued[index])):
        block = list(group)
        naming = [] if has_values or block[-1] == len(sample) - 1 else [i for i in block if names_them(sample[i])]
        if naming := [index for index in naming if not sample[index].comment] or naming:
            likely = [i for i in naming if names_time(sample[i])] or [i for i in naming if not _gives_units(sample[i])]
            at = likely[-1] if likely else naming[0]
            if all(sample[at].cells != sample[earlier].cells for earlier, _, _ in found):
                found.append((at, next((i for i in block if i > at and _gives_units(sample[i])), None), block[-1] + 1))
    if not found:
        first = next((index for index in with_values if is_data(index)), with_values[0])
        count = max(len(row.cells) for row in sample[first:] if not row.comment)
        return TableHeader(None, [str(number + 1) for number in range(count)], [""] * count, first, numeric)
    # The best candidate names a column of times, and then has the most data below it.
    ends = [*(at for at, _, _ in found[1:]), len(sample)]
    merits = [
        (names_time(sample[at]), min(sum(map(is_data, range(first, end))), _SURELY_DATA))
        for (at, _, first), end in zip(found, ends, strict=True)
    ]
    at, below, first = found[merits.index(max(merits))]
    names = _names(sample[at].cells, sample[at - 1].cells if at and not valued[at - 1] else [])
    units = [cell.strip().strip("()[]") for cell in ([] if below is None else sample[below].cells)]
    return TableHeader(sample[at], names, (units + [""] * len(names))[: len(names)], first, numeric)


def _gives_units(row: Row) -> bool:
    cells = [cell.strip() for cell in row.cells if cell.strip()]
    units = [cell for cell in cells if cell[0] + cell[-1] in ("()", "[]") or find_unit(cell)]
    return 2 * len(units) >= len(cells) or cells[0].lower().rstrip(":") in ("unit", "units")


def _names(cells: list[str], groups: list[str]) -> list[str]:
    """Names that repeat, as X, Y, Z do under Position and Velocity, take the name of their group before them."""
    heads = [" ".join(cell.split()).removeprefix("'") for cell in cells]
    counts, names, group = Counter(heads), [], ""
    for index, head in enumerate(heads):
        group = "".join(groups[index : index + 1]).strip() or group
        names.append(f"{group}.{head}" if head and group and counts[head] > 1 else head or str(index + 1))
    return names
