"""Options for reading a log, and for the files that are made from one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from bandstand.cli import output
from bandstand.cli.options import Repeated
from bandstand.support.errors import Finding, InputError
from bandstand.support.file_guard import check_outputs, note_inputs
from bandstand.support.storage import require_ending, reserve_outputs

if TYPE_CHECKING:
    from bandstand.reality.logs import Log


@dataclass(kw_only=True)
class LogOptions:
    time: str | None = None
    """The column of times. For a bag, header or received."""
    rate: float | None = None
    """Rows a second, in place of a column of times."""
    unit: Repeated = field(default_factory=list)
    """The unit of a signal or of the time, as NAME=UNIT, such as angle=deg. May repeat."""
    decimal: str | None = None
    """The decimal mark, '.' or ',', where the numbers leave it in doubt."""
    separator: str | None = None
    """What parts the cells, if it is an unusual character."""

    def read(self, path: str) -> "Log":
        """Open a log as these options say."""
        from bandstand.reality.logs import read_log

        units = {}
        for text in self.unit:
            name, _, unit = text.rpartition("=")
            if not name:
                raise InputError(f"a unit is given as NAME=UNIT, such as angle=deg, not {text!r}.")
            units[name] = unit
        return read_log(
            path, time=self.time, rate=self.rate, units=units, decimal=self.decimal, separator=self.separator
        )


def check_output(file: str | None, endings: Sequence[str], logs: Iterable[str], force: bool) -> None:
    """Refuse an output before the work is done."""
    if file is None:
        return
    path = Path(file)
    note_inputs(logs)
    check_outputs(path)
    require_ending(path, endings)
    reserve_outputs([path], force=force)


def show_remarks(findings: Iterable[Finding], warnings: Iterable[str]) -> None:
    """Print every finding and warning on standard error."""
    output.summarize_findings(findings, whole=True)
    for warning in warnings:
        output.warning(warning)


def number(value: float | None) -> str:
    """Return a table's cell: four significant digits, or a dash for None."""
    return "-" if value is None else f"{value + 0.0:.4g}"
