"""A numbered series of trials, with a journal and a progress bar."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from bandstand.experiments.running.jobs import TrialOutcome
from bandstand.experiments.running.journal import MOST_TRIALS, Journal
from bandstand.experiments.running.pool import Pool
from bandstand.support.errors import InputError

_LINE_EVERY = 10.0
"""Seconds between lines of progress where there is no terminal, as in a log of CI."""


def run_trials(
    pool: Pool,
    count: int,
    *,
    item_of: Callable[[int], Any] = int,
    journal: Journal | None = None,
    progress: str | None = None,
    on_outcome: Callable[[TrialOutcome], object] | None = None,
) -> list[TrialOutcome]:
    """Run those of trials 0 to `count` - 1 that the journal lacks, and show a bar labelled `progress` on stderr.

    With a journal the outcomes go there, and the list is empty. Without, they are returned in order.
    """
    if not 0 <= count <= MOST_TRIALS:
        raise InputError(f"the number of trials must be from 0 to {MOST_TRIALS:,}, not {count:,}.")
    outcomes: list[TrialOutcome] = []
    done = () if journal is None else journal
    keep = outcomes.append if journal is None else journal.add
    tasks = ((index, item_of(index)) for index in range(count) if index not in done)
    earlier = sum(index in done for index in range(count))
    with _showing(progress, earlier, count) as advance, closing(pool.stream(tasks)) as stream:
        for outcome in stream:
            keep(outcome)
            if on_outcome:
                on_outcome(outcome)
            advance()
    return sorted(outcomes, key=lambda outcome: outcome.index)


@contextmanager
def _showing(label: str | None, done: int, count: int) -> Iterator[Callable[[], None]]:
    if label is not None and done:
        print(f"Resuming: {done:,} of {count:,} trials are already done.", file=sys.stderr)
    if label is None or not sys.stderr.isatty():
        yield (lambda: None) if label is None else _lines(label, done, count)
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    title = progress.TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with progress.Progress(
        title, *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4
    ) as bar:
        task = bar.add_task(label, total=count, completed=done)
        yield lambda: bar.advance(task)


def _lines(label: str, done: int, count: int) -> Callable[[], None]:
    shown = time.monotonic()

    def advance() -> None:
        nonlocal done, shown
        done += 1
        if time.monotonic() - shown > _LINE_EVERY:
            shown = time.monotonic()
            print(f"{label}: {done:,} of {count:,}", file=sys.stderr, flush=True)

    return advance
