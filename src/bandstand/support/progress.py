"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from functools import cache
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich import progress
    from rich.console import Console

_LINE_EVERY = 10.0
"""Seconds between lines where there is no terminal, as in a log of CI."""


@cache
def error_console() -> "Console":
    """Return the one console of standard error. What is printed through it appears above a bar, not across it."""
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


class Progress:
    """Shows how far a job has come, while its `with` block lasts.

    Args:
        label: What is being done.
        total: How much there is to do, or None if that is not known.
        done: How much was done before, by a run that is being resumed.
        unit: What is counted, such as "evaluations". With None, the count moves the bar and is not spelt out.
        shown: If False, nothing is ever shown.

    Attributes:
        note: A remark that follows the count, from the next update on.
    """

    def __init__(
        self, label: str, total: float | None = None, *, done: float = 0, unit: str | None = "", shown: bool = True
    ) -> None:
        self.note = ""
        self._label, self._total, self._done, self._unit, self._shown = label, total, done, unit, shown
        self._bar: progress.Progress | None = None
        self._printed = time.monotonic()

    def advance(self, count: float = 1) -> None:
        """Count more work as done."""
        self.update(self._done + count)

    def update(self, done: float | None = None, *, label: str | None = None) -> None:
        """Show how much is done in all, or what is being done now. What is not given stays."""
        self._done = self._done if done is None else done
        self._label = self._label if label is None else label
        if self._bar:
            self._bar.update(self._task, completed=self._done, description=self._line())
        elif time.monotonic() - self._printed > _LINE_EVERY:
            self._printed = time.monotonic()
            self.say(self._line())

    def say(self, line: str) -> None:
        """Print a line that stays after the bar has gone."""
        if self._shown:
            print(line, file=sys.stderr, flush=True)

    def _line(self) -> str:
        parts = [self.note] if self.note else []
        if self._unit is not None:
            whole = "" if self._total is None else f" of {self._total:,}"
            parts.insert(0, f"{self._done:,}{whole} {self._unit}".rstrip())
        return f"{self._label}: {', '.join(parts)}" if parts else self._label

    def __enter__(self) -> Self:
        if self._shown and sys.stderr.isatty():
            from rich import progress

            self._bar = progress.Progress(
                progress.BarColumn(20),
                progress.TextColumn("{task.description}", markup=False),
                *([progress.TimeRemainingColumn()] if self._total else []),
                console=error_console(),
                transient=True,
                refresh_per_second=4,
                # Rich would send what is printed to its own console, and so take it out of a pipe or a file.
                redirect_stdout=sys.stdout.isatty(),
            )
            self._task = self._bar.add_task(self._line(), total=self._total, completed=int(self._done))
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
