"""Reads dates and clock readings as seconds."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from math import nan

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.logs.numbers import is_missing
from bandstand.support.errors import Findings, InputError, Source

_DAY = 86400.0
_STAMP = re.compile(
    r"(?:(?P<date>[\w,./ -]{6,32}?)(?:T|_|,? +))??"
    r"(?:(?P<hours>\d{1,4}):)?(?P<minutes>\d{1,4}):(?P<seconds>[0-5]\d|60)(?:[.,](?P<part>\d+)|:(?P<millis>\d{3}))?"
    r"\s*(?P<half>[AP]M)?\s*(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<east>\d\d):?(?P<more>\d\d)?)?",
    re.IGNORECASE,
)
_COMPACT = re.compile(r"(\d{8})[T_](\d\d)(\d\d)(\d\d.*)")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}")
_ORDERS = ("%Y-%m-%d", "%Y%m%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y")
_NAMED = ("%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%d-%b-%y", "%Y-%b-%d", "%a-%d-%b-%Y", "%a-%b-%d-%Y")


def is_stamp(cell: str) -> bool:
    """Return whether a cell is a clock reading, such as ``10:30:01.5``, with or without a date before it."""
    return _match(cell) is not None


def is_date(cell: str) -> bool:
    """Return whether a cell is a date in digits and no more, such as ``31.01.2024``."""
    return _DATE.fullmatch(cell.strip()) is not None


def read_stamps(cells: Sequence[str], name: str, where: Callable[[int], Source], findings: Findings) -> Array:
    """Return seconds since 1970 or, without dates, since midnight. A time without a zone counts as UTC."""
    seconds, dates = np.full(len(cells), nan), [""] * len(cells)
    for index, cell in enumerate(cells):
        if match := _match(cell):
            seconds[index], dates[index] = _clock(match), match["date"] or ""
        elif not is_missing(cell):
            raise InputError(f"{cell[:40]!r} in the column {name!r} is not a time.", where(index))
    known = np.flatnonzero(np.isfinite(seconds))
    if any(dates):
        seconds[known] += _days([dates[index] for index in known], lambda index: where(known[index]), findings)
    else:
        seconds[known[1:]] += _DAY * np.cumsum(np.diff(seconds[known]) < -0.9 * _DAY)  # past midnight
    return seconds


def _match(cell: str) -> re.Match[str] | None:
    cell = cell.strip()
    if compact := _COMPACT.fullmatch(cell):
        cell = "{}T{}:{}:{}".format(*compact.groups())
    return _STAMP.fullmatch(cell) if len(cell) < 80 else None


def _clock(match: re.Match[str]) -> float:
    hours, minutes, seconds = int(match["hours"] or 0), int(match["minutes"]), int(match["seconds"])
    if match["hours"] is None and (match["date"] or match["half"]):  # 10:30 after a date is hours and minutes
        hours, minutes, seconds = minutes, seconds, 0
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"].upper() == "PM")
    east = (3600 * int(match["east"] or 0) + 60 * int(match["more"] or 0)) * (-1 if match["sign"] == "-" else 1)
    return 3600 * hours + 60 * minutes + seconds - east + float(f"0.{match['part'] or match['millis'] or 0}")


def _days(dates: list[str], where: Callable[[int], Source], findings: Findings) -> Array:
    """Where day and month could be either way round, take the order that makes the log shortest."""
    distinct = list(dict.fromkeys(dates))
    readings: list[dict[str, float]] = []
    furthest = 0
    for order in (*_ORDERS, *_NAMED):
        reading = {}
        for date in distinct:
            if (midnight := _midnight(date, order)) is None:
                break
            reading[date] = midnight
        furthest = max(furthest, len(reading))
        if len(reading) == len(distinct) and reading not in readings:
            readings.append(reading)
    if not readings:
        wrong = distinct[furthest]
        raise InputError(f"cannot read the date {wrong!r}. Write it as in 2024-01-31.", where(dates.index(wrong)))
    best = min(readings, key=lambda each: max(each.values()) - min(each.values()))
    if len(readings) > 1 and "." not in dates[0]:  # dates with points always have the day first
        day = datetime.fromtimestamp(best[dates[0]], UTC)
        findings.approximated(
            where(0), f"the date {dates[0]} is ambiguous, and is read as {day.day} {day:%B %Y}. Write {day:%Y-%m-%d}."
        )
    return np.array([best[date] for date in dates])


@lru_cache(1024)
def _midnight(date: str, order: str) -> float | None:
    if elapsed := re.fullmatch(r"([0-9]+) days?", date):  # a duration, as Python writes one
        return _DAY * int(elapsed[1])
    try:
        return datetime.strptime(re.sub(r"[-/., ]+", "-", date).strip("-"), order).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None
