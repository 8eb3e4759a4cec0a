"""Opens a log: tells a table from each kind of bag, and hands it to the right reader."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from bandstand.reality.logs.columns import Columns, TableLog
from bandstand.reality.logs.log import Log
from bandstand.reality.logs.tables import read_table
from bandstand.support.arguments import number
from bandstand.support.errors import Findings, InputError, Source, suggest
from bandstand.support.storage import unreadable

_BAGS = {b"\x89MCAP": "mcap", b"#ROSBAG": "ros1", b"SQLite format 3": "ros2"}


def read_log(
    path: str | Path,
    *,
    time: str | None = None,
    rate: float | None = None,
    units: Mapping[str, str] | None = None,
    decimal: str | None = None,
    separator: str | None = None,
) -> Log:
    """Read a table of text, an MCAP file, a ROS 1 bag or a ROS 2 bag. Its contents decide which, not its name.

    Args:
        path: The file, or the folder of a ROS 2 bag. A table may be compressed with gzip.
        time: The column of times, if its name does not give it away. For a bag, ``header`` or ``received``.
        rate: Rows a second, in place of a column of times.
        units: The unit of any signal, or of the time, such as ``{"angle": "deg"}``. It overrides the file's.
        decimal: ``.`` or ``,``, where the numbers leave that in doubt.
        separator: What parts the cells, if it is not a comma, a semicolon, a tab, a bar or spaces.

    Returns:
        The log. Its signals have times in seconds, and values in SI where their unit is known.

    Raises:
        InputError: The file cannot be read, or leaves its times in doubt.
    """
    path = Path(path)
    if not (kind := _bag_kind(path)):
        return _read_table(path, None, time, rate, units, decimal, separator)[""]
    from bandstand.reality.logs.topics import CLOCKS, BagLog

    if rate is not None:
        raise InputError("a bag has times of its own. Leave out the rate.", Source(str(path)))
    if time not in (None, "time", *CLOCKS):
        raise InputError(f"a bag has no time called {time!r}. {suggest(time or '', CLOCKS)}", Source(str(path)))
    if kind == "mcap":
        from bandstand.recording.reading import Recording

        return BagLog(path, partial(Recording, path), time, units or {})
    from bandstand.reality.logs.ros_bags import RosBag

    return BagLog(path, partial(RosBag, path, ros1=kind == "ros1"), time, units or {})


def read_runs(
    path: str | Path,
    by: str,
    *,
    time: str | None = None,
    rate: float | None = None,
    units: Mapping[str, str] | None = None,
    decimal: str | None = None,
    separator: str | None = None,
) -> dict[str, Log]:
    """Read a table that holds several runs, told apart by the column `by`. The other arguments are `read_log`'s.

    Args:
        path: The table. A bag holds only one run, and is refused.
        by: The column that labels each row's run. An empty cell continues the run above it.
        time: The column of times, if its name does not give it away.
        rate: Rows a second, in place of a column of times.
        units: The unit of any signal, or of the time, such as ``{"angle": "deg"}``. It overrides the file's.
        decimal: ``.`` or ``,``, where the numbers leave that in doubt.
        separator: What parts the cells, if it is not a comma, a semicolon, a tab, a bar or spaces.

    Returns:
        A log for each label, in the order in which the labels first appear.
    """
    if _bag_kind(Path(path)):
        raise InputError(f"a bag holds one run, and cannot be parted by {by!r}.", Source(str(path)))
    return _read_table(Path(path), by, time, rate, units, decimal, separator)


def _bag_kind(path: Path) -> str:
    try:
        if path.is_dir():
            if not (path / "metadata.yaml").is_file():
                raise InputError("this is a folder, and no ROS 2 bag: it has no metadata.yaml.", Source(str(path)))
            return "ros2"
        if path.exists() and not path.is_file():
            raise InputError("this is a pipe or a device. Save the log as a file.", Source(str(path)))
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        raise unreadable(path, error) from None
    return next((kind for magic, kind in _BAGS.items() if start.startswith(magic)), "")


def _read_table(
    path: Path,
    by: str | None,
    time: str | None,
    rate: float | None,
    units: Mapping[str, str] | None,
    decimal: str | None,
    separator: str | None,
) -> dict[str, Log]:
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark is '.' or ',', not {decimal!r}.")
    if rate is not None and time is not None:
        raise InputError("give a column of times or a rate, not both.", Source(str(path)))
    if rate is not None and number(rate, "the rate") <= 1e-9:
        raise InputError(f"the rate must be a number above 0 Hz, not {rate}.")
    findings = Findings()
    table = read_table(path, separator, findings)
    columns = Columns(table, units or {}, decimal, findings)
    runs, reserved = {"": np.arange(len(table.lines))}, set[int | None]()
    if by is not None:
        reserved.add(label := columns.index(by))
        runs = _runs(table.cells(label))
        if "" in runs:
            raise InputError(f"the column {by!r} does not say which run this row is of.", table.where(0))
    if rate is not None:
        return {name: TableLog(columns, rows, np.arange(len(rows)) / rate, reserved) for name, rows in runs.items()}
    clock = columns.find_time() if time is None else columns.index(time)
    times, reserved = columns.seconds(clock), reserved | {clock, columns.nanoseconds_beside(clock)}
    return {name: TableLog(columns, rows, times[rows], reserved) for name, rows in runs.items()}


def _runs(labels: list[str]) -> dict[str, np.ndarray]:
    """An empty label continues the run above it, as merged cells are saved."""
    rows: dict[str, list[int]] = {}
    current = ""
    for row, label in enumerate(labels):
        current = label.strip() or current
        rows.setdefault(current, []).append(row)
    return {label: np.array(each) for label, each in rows.items()}
