"""Finds the table in a file of text, and holds its cells by column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from bandstand.reality.logs.headers import TableHeader, find_header
from bandstand.reality.logs.numbers import decimal_marks, is_missing
from bandstand.reality.logs.text import SAMPLE, Row, find_separator, is_value, read_text, rows
from bandstand.support.errors import Findings, InputError, Source

MOST_COLUMNS = 4096
_BLOCK = 5000
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|mean|average|avg|min|max|std|stdev)\b", re.IGNORECASE)
_IRREGULAR = re.compile(r"[^-+0-9eE.,;|:\t\n ]|\n(?!-?[0-9])")
_DIGITS = frozenset("0123456789")


@dataclass(frozen=True, slots=True)
class LogTable:
    """The cells of a table, still as text, with the line of each row."""

    file: str
    heads: list[str]
    """Each column's name as it is written. Without a header, the columns are numbered from 1."""
    units: list[str]
    """From a row of units, if there is one."""
    header_line: int
    separator: str
    lines: np.ndarray
    """The line on which each row begins."""
    marks: frozenset[str]
    """The decimal marks that its first rows show."""
    packed: list[str]
    """Each column's cells, joined by NUL: a string for each cell would take ten times the memory."""

    def cells(self, column: int) -> list[str]:
        """Return a column's cells, one for each row of data."""
        return self.packed[column].split("\0")

    def where(self, row: int) -> Source:
        """Return the file and line of a row of data, counted from 0."""
        return Source(self.file, int(self.lines[row]))


def read_table(path: Path, separator: str | None, findings: Findings) -> LogTable:
    """Read a file's table, leaving out its titles, notes and comments. The separator is found unless it is given."""
    text, file = read_text(path), str(path)
    separator = find_separator(text, separator, file)
    remaining = rows(text, separator, file)
    sample = list(islice(remaining, SAMPLE))
    if not sample:
        raise InputError("this file is empty.", Source(file))
    if max(len(row.cells) for row in sample) > MOST_COLUMNS:
        raise InputError(f"this has more than {MOST_COLUMNS} columns. A log has a row for each moment.", Source(file))
    if (header := find_header(sample, exact=separator == " ")) is None:
        raise InputError("this holds no rows of numbers.", Source(file))
    data = sample[header.first :]
    lines, packed = _split_plain(text, data[0].line, len(header.names), separator) or _split_rows(
        _data(chain(data, remaining), header, separator, file, findings), len(header.names)
    )
    if not len(lines):
        raise InputError("this holds no whole row of numbers.", Source(file))
    marks = frozenset(decimal_marks(cell for row in data if not row.comment for cell in row.cells))
    return LogTable(
        file, header.names, header.units, header.row.line if header.row else 0, separator, lines, marks, packed
    )


def _split_plain(text: str, first: int, width: int, separator: str) -> tuple[np.ndarray, list[str]] | None:
    """Split a table whose every row is whole and all numbers, several times as fast as `_split_rows` does."""
    body = text.replace("\r\n", "\n").split("\n", first - 1)[-1].rstrip("\n")
    if separator == " " or _IRREGULAR.search(f"\n{body}") or text.count("\r") != text.count("\r\n"):
        return None
    columns, at, count = [list[str]() for _ in range(width)], 0, 0
    while at < len(body):
        end = body.find("\n", at + _BLOCK * 100) % (len(body) + 1)
        lines, at = body[at:end].split("\n"), end + 1
        if any(line.count(separator) != width - 1 for line in lines):
            return None
        cells, count = separator.join(lines).split(separator), count + len(lines)
        for index, column in enumerate(columns):
            column.append("\0".join(cells[index::width]))
    return np.arange(first, first + count), ["\0".join(column) for column in columns]


def _split_rows(kept: Iterator[Row], width: int) -> tuple[np.ndarray, list[str]]:
    lines, columns = list[int](), [list[str]() for _ in range(width)]
    while block := list(islice(kept, _BLOCK)):
        lines += [row.line for row in block]
        for column, cells in zip(columns, zip(*(row.cells for row in block), strict=True), strict=True):
            column.append("\0".join(cells))
    return np.array(lines), ["\0".join(column) for column in columns]


def _data(found: Iterator[Row], header: TableHeader, separator: str, file: str, findings: Findings) -> Iterator[Row]:
    """Yield the rows of data, each as wide as the header."""
    width = len(header.names)
    short: list[Row] = []
    notes: list[Row] = []
    padded: list[int] = []
    for row in found:
        cells = row.cells
        if row.comment or (header.row and cells == header.row.cells):
            continue
        if cells[0][:1] not in _DIGITS and _is_note(cells, 0 in header.numeric):
            notes.append(row)
            continue
        while short:
            if separator == " ":
                raise _wrong_width(short[0], width, separator, file)
            padded.append(short[0].line)
            yield short[0]._replace(cells=(short.pop().cells + [""] * width)[:width])
        if len(cells) == width:
            yield row
        elif len(cells) < width:
            short.append(row)
        elif "".join(cells[width:]).strip():
            raise _wrong_width(row, width, separator, file)
        else:
            yield row._replace(cells=cells[:width])
    if short and padded:
        yield short[0]._replace(cells=(short[0].cells + [""] * width)[:width])
    elif short:
        findings.ignored(Source(file, short[0].line), "the last row is cut short, and is left out.")
    if padded:
        findings.repaired(
            Source(file, padded[0]), f"this row has too few cells{and_more(len(padded))}. The last count as empty."
        )
    if notes:
        findings.ignored(
            Source(file, notes[0].line), f"this row is a note or a summary, and is left out{and_more(len(notes))}."
        )


def and_more(count: int) -> str:
    """Return the words that tell of all but the first of `count` cases, or nothing if there is only one."""
    return f" (and {count - 1:,} more)" if count > 1 else ""


def _is_note(cells: list[str], starts_with_number: bool) -> bool:
    summary = starts_with_number and _SUMMARY.match(cells[0])
    return bool(summary) or not (any(map(is_value, cells)) or all(map(is_missing, cells)))


def _wrong_width(row: Row, width: int, separator: str, file: str) -> InputError:
    advice = ""
    if separator == "," and len(row.cells) > width:
        advice = " If commas are decimal marks too, the format is ambiguous: save it with semicolons between the cells."
    return InputError(
        f"this row has {len(row.cells)} cells, and the table {width} columns.{advice}", Source(file, row.line)
    )
