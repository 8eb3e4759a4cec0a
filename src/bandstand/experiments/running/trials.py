"""Runs a numbered series of trials, with a journal and a progress bar."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from bandstand.experiments.running.jobs import TrialOutcome
from bandstand.experiments.running.journal import MOST_TRIALS, Journal
from bandstand.experiments.running.pool import Pool
from bandstand.support.errors import InputError
from bandstand.support.progress import Progress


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
    shown = Progress(progress or "", count, done=earlier, shown=progress is not None)
    if earlier:
        shown.say(f"Resuming: {earlier:,} of {count:,} trials are already done.")
    with shown, closing(pool.stream(tasks)) as stream:
        for outcome in stream:
            keep(outcome)
            if on_outcome:
                on_outcome(outcome)
            shown.advance()
    return sorted(outcomes, key=lambda outcome: outcome.index)
