"""Writes series as CSV, in which no text can become a spreadsheet's formula."""

import csv
from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import groupby
from typing import Any, TextIO

import numpy as np

from bandstand.tools.plot.fields import Series

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def write_csv(columns: Sequence[Series], file: TextIO) -> None:
    """Write a row for each moment. A column that has no value then is left empty."""
    writer = csv.writer(file, quoting=csv.QUOTE_MINIMAL)
    writer.writerow(["time", *(cell(each.name) for each in columns)])
    entries = merge(*(_entries(index, each) for index, each in enumerate(columns)))
    for (time, _), together in groupby(entries, key=lambda entry: entry[:2]):
        row = [""] * len(columns)
        for _, _, index, value in together:
            row[index] = cell(value)
        writer.writerow([repr(time), *row])


def cell(value: Any) -> str:
    """Return a value as the text of one cell.

    Text that a spreadsheet would run as a formula gets an apostrophe before it, also after a semicolon or a tab.
    """
    if isinstance(value, str):
        guarded, fresh = [], True
        for letter in value:
            guarded.append(f"'{letter}" if fresh and letter in _FORMULA_STARTS else letter)
            fresh = letter in ";\t\r\n" or (fresh and (letter.isspace() or letter == '"'))
        return "".join(guarded)
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    return "'-inf" if value == -np.inf else str(value)


def _entries(index: int, series: Series) -> Iterator[tuple[float, int, int, Any]]:
    """Several messages at one moment get a row each."""
    last, repeat = None, 0
    for time, value in zip(series.times, series.values, strict=True):
        last, repeat = time, repeat + 1 if time == last else 0
        yield time, repeat, index, value
