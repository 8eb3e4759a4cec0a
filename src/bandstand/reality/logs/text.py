"""Reads a file of text as rows of cells, and finds the character that separates them."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bandstand.reality.logs.numbers import is_number
from bandstand.reality.logs.stamps import is_date, is_stamp
from bandstand.support.errors import InputError, Source
from bandstand.support.text import decode

LARGEST = 512 * 2**20
"""Bytes of text."""
SAMPLE = 400
"""The rows from which the layout of a table is judged."""

_MOST_LINES_A_ROW = 20
_BINARY = re.compile(r"[\x01-\x08]|\A\0|\ufffd{16}")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A)+|%+|//|```\w*)\s*")
_WORD = re.compile(r'"([^"]*)"|(\d+[-/.]\d+[-/.]\d+ \d+:\S+|\S+(?: ?[(\[][^\d)\]][^)\]]*[)\]])?)')
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Row(NamedTuple):
    """The cells of a row, the line on which it begins, and whether it was marked as a comment."""

    line: int
    cells: list[str]
    comment: bool


def is_value(cell: str) -> bool:
    """Return whether a cell is a number, a time or a date, rather than a word."""
    return is_number(cell) or is_stamp(cell) or is_date(cell)


def read_text(path: Path) -> str:
    """Return the text of a log, which may be compressed with gzip. A binary or oversized file is refused."""
    source = Source(str(path))
    try:
        with path.open("rb") as file:
            packed = file.peek(2)[:2] == b"\x1f\x8b"
            data = (
                b""
                if path.stat().st_size > LARGEST
                else (gzip.GzipFile(fileobj=file) if packed else file).read(LARGEST + 1)
            )
            if max(len(data), path.stat().st_size) > LARGEST:
                raise InputError(f"this holds over {LARGEST // 2**20} MiB of text. Split it, or use a bag.", source)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("this is a workbook or an archive. Save the sheet as CSV.", source)
    text = decode(data).rstrip("\0\x1a")  # what a logger that lost its power leaves
    if _BINARY.search(text, 0, 4096):
        raise InputError("this is neither a table of text, nor MCAP, nor a ROS bag.", source)
    return text.replace("\ufeff", "").replace("\0", "\ufffd")


def rows(text: str, separator: str, file: str) -> Iterator[Row]:
    """Yield the rows that hold anything. A comment comes without its mark, since it may be the header."""
    comment = ended = False

    def lines() -> Iterator[str]:
        nonlocal comment, ended
        for match in _LINE.finditer(text):
            line = match[0]
            mark = None if line[0].isdigit() else _COMMENT.match(line)
            comment = mark is not None
            yield line[mark.end() :].replace('"', "") if mark else line
        ended = True

    if separator == " ":
        for number, line in enumerate(lines(), 1):
            if cells := [quoted or bare for quoted, bare in _WORD.findall(line)]:
                yield Row(number, cells, comment)
        return
    reader, start = csv.reader(lines(), delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if reader.line_num - start > (0 if ended else _MOST_LINES_A_ROW):
                raise csv.Error("a quotation mark is not closed")
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield Row(start, cells, comment)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"cannot read this row: {error}.", Source(file, start)) from None


def find_separator(text: str, given: str | None, file: str) -> str:
    """A tab, a semicolon or a bar that parts most rows alike comes before a comma, which may be a decimal mark."""
    if given is None and (told := re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE)):
        given = told[1]
    if given is not None:
        separator = _SEPARATORS.get(given, given)
        if len(separator) != 1 or separator in '"\r\n.' or separator.isalnum():
            raise InputError(f"{given!r} cannot part cells. Give one character, such as ';', or tab or space.")
        return separator
    for separator, needed in (("\t", any), (";", any), ("|", any), (" ", all), (",", any), (" ", any)):
        try:
            sample = [row.cells for row in islice(rows(text, separator, file), SAMPLE) if not row.comment]
        except InputError:
            continue
        sample = [cells for cells in sample if any(letter.isdigit() for cell in cells for letter in cell)]
        sample = sample[len(sample) // 2 :][-40:]
        widths = Counter(
            len(cells)
            for cells in sample
            if len(cells) > 1 and needed(map(is_value, cells)) and not cells[0].endswith((",", ";"))
        )
        if 2 * widths.total() > len(sample):
            return separator
    return ","
