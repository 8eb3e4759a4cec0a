"""Reads a table as a log: finds its column of times, and converts each column to SI."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import filterfalse, islice
from pathlib import Path

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.logs.ambiguous_units import settled
from bandstand.reality.logs.headers import TIME_NAMES
from bandstand.reality.logs.log import Log
from bandstand.reality.logs.numbers import ambiguity, decimal_marks, is_missing, is_number, read_numbers
from bandstand.reality.logs.signals import Signal
from bandstand.reality.logs.stamps import is_date, is_stamp, read_stamps
from bandstand.reality.logs.tables import LogTable, and_more
from bandstand.reality.logs.units import Unit, find_unit, parse_unit, split_unit
from bandstand.support.errors import Findings, InputError, Source, suggest

_EPOCH = (9.4e8, 4.1e9)
"""Seconds from 1970 to about 2000 and 2100."""


class Columns:
    """The columns of a table by name, each parsed once for all the runs in it."""

    def __init__(self, table: LogTable, units: Mapping[str, str], decimal: str | None, findings: Findings) -> None:
        self.table, self.findings, self._decimal = table, findings, decimal
        self.source = Source(table.file, table.header_line)
        self._bare = [split_unit(head)[0] for head in table.heads]
        self._given = {
            (index := self.index(name)): parse_unit(
                settled(unit, self._bare[index], self.source, given=True), self.source
            )
            for name, unit in units.items()
        }
        self._numbers: dict[int, Array] = {}

    def index(self, name: str) -> int:
        """A column answers to its head, to that without its unit, and to either in another case."""
        heads = self.table.heads
        for spellings in (heads, self._bare):
            for fold in (str, str.casefold):
                found = [index for index, each in enumerate(spellings) if fold(each) == fold(name.strip())]
                if len(found) > 1:
                    places = " and ".join(str(index + 1) for index in found)
                    raise InputError(f"the columns {places} are each called {name!r}. Rename one.", self.source)
                if found:
                    return found[0]
        unnamed = "" if self.table.header_line else " No header was found, so the columns are numbered."
        raise InputError(f"there is no column {name!r}.{unnamed} {suggest(name, heads)}", self.source)

    def first_cells(self, index: int) -> list[str]:
        """Return the first few cells that hold something."""
        cells = (match[0] for match in re.finditer("[^\0]+", self.table.packed[index]))
        return list(islice(filterfalse(is_missing, cells), 9))

    def holds_numbers(self, index: int) -> bool:
        """Return whether at least half of a column's first values are numbers."""
        cells = self.first_cells(index)
        return bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells)

    def unit(self, index: int, measures: str = "") -> Unit | None:
        """Return a column's unit: the caller's, or else the one in its head or below it. None if none is known.

        `measures` stands in for the column's name in settling a unit that has several meanings.
        """
        if index in self._given:
            return self._given[index]
        head = self.table.heads[index]
        spellings = [each for each in (split_unit(head)[1], self.table.units[index]) if each]
        if len({unit for each in spellings if (unit := find_unit(each)) and unit.si}) > 1:
            raise InputError(f"the column {head!r} has the unit {spellings[1]!r} below it. Give one.", self.source)
        spelt = next((each for each in spellings if (unit := find_unit(each)) and unit.si), "".join(spellings[:1]))
        if not spelt and (bracketed := re.search(r"\s[(\[](\D[^()\[\]]*)[)\]]$", head)):
            spelt = bracketed[1]
        spelt = settled(spelt, measures or re.sub(r"\s*[(\[].*", "", self._bare[index]), self.source)
        if spelt and not find_unit(spelt):
            self.findings.ignored(self.source, f"{spelt!r} is no known unit, so {head!r} is read as it stands.")
        return find_unit(spelt) if spelt else None

    def numbers(self, index: int) -> Array:
        """Return a column's numbers in its own unit, with NaN where a cell has none."""
        if index not in self._numbers:
            table, cells = self.table, self.table.cells(index)
            values = read_numbers(cells, table.heads[index], table.where, self._decimal, table.marks)
            if lost := [int(row) for row in np.flatnonzero(np.isnan(values)) if cells[row].strip()]:
                what = f"{cells[lost[0]].strip()!r} in the column {table.heads[index]!r}"
                self.findings.ignored(
                    table.where(lost[0]), f"{what} is no value, and is left out{and_more(len(lost))}."
                )
            if not (self._decimal or table.marks or table.separator == ",") and "." in table.packed[index]:
                self._doubt_points(index, cells)
            self._numbers[index] = values
        return self._numbers[index]

    def _doubt_points(self, index: int, cells: list[str]) -> None:
        """Nothing may show that 1.500 is not fifteen hundred. Files with semicolons come from where it would be."""
        row = next((row for row, cell in enumerate(cells) if "." in cell and is_number(cell)), None)
        if row is None or decimal_marks(cells):
            return
        message = ambiguity(cells[row], self.table.heads[index], ".")
        if self.table.separator == ";":
            raise InputError(message, self.table.where(row))
        self.findings.approximated(self.table.where(row), f"{message} It is read with a decimal point.")

    def find_time(self) -> int:
        """Of names that suit equally, such as cycle_time and sim_time, take the first whose numbers rise."""
        for pattern in TIME_NAMES:
            if named := [index for index, name in enumerate(self._bare) if pattern.fullmatch(name)]:
                return next(filter(self._rises, named), named[0])
        for index in range(len(self._bare)):
            if any(map(is_stamp, self.first_cells(index))):
                return index
        raise InputError(
            f"no column is called time. Name the one that is (--time), or give the rate of the rows (--rate). "
            f"{suggest('time', self.table.heads)}",
            self.source,
        )

    def nanoseconds_beside(self, index: int) -> int | None:
        """Return the column that holds the rest of a stamp that ROS has split in two."""
        stem = re.fullmatch(r"(.*?)secs?", self.table.heads[index])
        wanted = [stem[1] + end for end in ("nanosec", "nsecs", "nsec")] if stem else []
        return next((other for other, head in enumerate(self.table.heads) if head in wanted), None)

    def seconds(self, index: int) -> Array:
        """Return a column as times, with NaN where a row has none."""
        table, head = self.table, self.table.heads[index]
        if any(map(is_stamp, self.first_cells(index))):
            cells = table.cells(index)
            dated = [other for other in range(len(table.heads)) if any(map(is_date, self.first_cells(other)))]
            if dated and re.match(r"\s*\d+:", self.first_cells(index)[0]):
                cells = [cell and f"{date} {cell}" for date, cell in zip(table.cells(dated[0]), cells, strict=True)]
            times = read_stamps(cells, head, table.where, self.findings)
        else:
            times = self.numbers(index) * self._seconds_in_one(index)
            if (rest := self.nanoseconds_beside(index)) is not None:
                times = times + self.numbers(rest) * 1e-9
        lost = np.flatnonzero(~np.isfinite(times))
        if len(lost) == len(times):
            raise InputError(f"the column {head!r} holds no times.", self.source)
        if len(lost):
            self.findings.ignored(table.where(lost[0]), f"this row has no time, and is left out{and_more(len(lost))}.")
        return times

    def _seconds_in_one(self, index: int) -> float:
        head, unit = self.table.heads[index], self.unit(index, "time")
        named = next(filter(None, (each.fullmatch(head) for each in TIME_NAMES)), None)
        if not (unit and unit.si) and named and named["unit"]:
            unit = find_unit(named["unit"].lower())
        if unit and unit.si:
            if unit.si != "s":
                raise InputError(f"the column {head!r} is in {unit.si}, and so cannot be the time.", self.source)
            return unit.factor
        if head == "time" and any(each.startswith("field") for each in self.table.heads[1:2]) and self._is_whole(index):
            return 1e-9  # rostopic echo -p
        last = np.nanmax(self.numbers(index), initial=0)
        for name, factor in (("milliseconds", 1e-3), ("microseconds", 1e-6), ("nanoseconds", 1e-9)):
            if _EPOCH[0] < last * factor < _EPOCH[1]:
                self.findings.repaired(
                    self.source, f"the column {head!r} has no unit. It is read as {name} since 1970."
                )
                return factor
        return 1.0

    def _rises(self, index: int) -> bool:
        try:
            return bool((np.diff(np.array(self.first_cells(index), float)) > 0).all())
        except ValueError:
            return True

    def _is_whole(self, index: int) -> bool:
        return all(cell.strip().isdigit() for cell in self.first_cells(index))


class TableLog(Log):
    """Some rows of a table."""

    def __init__(self, columns: Columns, rows: np.ndarray, times: Array, reserved: set[int | None]) -> None:
        """`reserved` has the columns that are no signals: the time, and what tells the runs apart."""
        super().__init__(Path(columns.table.file), columns.findings)
        self._columns, self._rows, self._times, self._reserved = columns, rows, times, reserved
        known = np.flatnonzero(np.isfinite(times))
        if len(back := np.flatnonzero(np.diff(times[known]) < 0)):
            before, after = known[back[0]], known[back[0] + 1]
            raise InputError(
                f"time runs backwards here, by {times[before] - times[after]:.6g} s, from {times[before]:.15g} to "
                f"{times[after]:.15g}. Sort the rows or, if the file holds several runs, part them.",
                columns.table.where(rows[after]),
            )

    @cached_property
    def _fields(self) -> dict[str, bool]:
        return {
            head: self._columns.holds_numbers(index)
            for index, head in enumerate(self._columns.table.heads)
            if index not in self._reserved and not re.search(r"\bheader[./](seq|stamp)", head)
        }

    @property
    def start(self) -> float:
        return float(np.nanmin(self._times, initial=np.inf))

    def _read(self, names: list[str]) -> list[Signal]:
        columns = self._columns
        return [
            self._signal(name, self._times, columns.numbers(index)[self._rows], columns.unit(index) or Unit(""))
            for name, index in zip(names, map(columns.index, names), strict=True)
        ]
