"""A pool that works in this process for as long as that is sooner than starting others."""

from collections.abc import Callable, Generator, Iterable
from typing import Any

from bandstand.experiments.running.jobs import TrialOutcome
from bandstand.experiments.running.pool import Pool

_START = 1.0
"""The seconds in which a new interpreter imports what it needs."""
_WORTHWHILE = 4
"""Others take over when what is left would take this many times as long as their start."""


class HereFirst(Pool):
    """Hands numbered trials over to `others` once the rest would take long here. No result may depend on where it ran.

    Args:
        work: Does one trial, with what this process has already set up.
        others: The pool of processes. With fewer than two workers it is never used.
        count: The number of the last trial, plus one.
        setup: The seconds that this process took to set up.
    """

    def __init__(self, work: Callable[[Any], Any], others: Pool, count: int, setup: float) -> None:
        super().__init__(lambda _, item: work(item), workers=0)
        self._others, self._count, self._patience = others, count, _WORTHWHILE * (_START + setup)

    def stream(self, tasks: Iterable[tuple[int, Any]]) -> Generator[TrialOutcome, None, None]:
        left, spent = iter(tasks), 0.0
        for done, outcome in enumerate(super().stream(left)):
            yield outcome
            spent += outcome.wall if done else 0.0  # the first also loads kernels
            if self._others.workers > 1 and spent * (self._count - outcome.index - 1) > self._patience * done:
                break
        yield from self._others.stream(left)

    def close(self) -> None:
        self._others.close()
