"""A run that a person watches: a progress bar, and a clean end at Ctrl-C."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from bandstand.cli import interrupts
from bandstand.cli.output import remarks
from bandstand.core.simulation import Simulation


@dataclass(frozen=True, slots=True)
class RunOutcome:
    simulated: float
    wall: float
    interrupted: bool

    @property
    def real_time_factor(self) -> float:
        return self.simulated / self.wall if self.wall else 0.0


class _Watcher:
    """Keeps count of a run as its companion."""

    def __init__(self, sim: Simulation, show: Callable[[RunOutcome], None]) -> None:
        self._control, self._step_ns, self._show = sim.runtime.control, sim.runtime.step_ns, show
        self._first, self._began = self._control.steps_driven, time.monotonic()

    def outcome(self) -> RunOutcome:
        simulated = (self._control.steps_driven - self._first) * self._step_ns / 1e9
        return RunOutcome(simulated, time.monotonic() - self._began, self._control.interrupted)

    def between_steps(self) -> None:
        self._show(self.outcome())

    def close(self) -> None:
        """It holds nothing."""


def watch(sim: Simulation, seconds: float | None, rate: float | None) -> RunOutcome:
    """Run for a time, or with None until Ctrl-C. Without a rate, it keeps any that an attachment has set."""
    control = sim.runtime.control
    control.rate = control.rate if rate is None else rate
    with catching_interrupt(sim), _progress(seconds) as show:
        control.attach(watcher := _Watcher(sim, show))
        try:
            sim.step(sys.maxsize if seconds is None else round(seconds / sim.step_size))
        except interrupts.CompilingAbandoned:
            pass
        finally:
            control.detach(watcher)
        return watcher.outcome()


@contextmanager
def catching_interrupt(sim: Simulation) -> Iterator[None]:
    """Turn the first Ctrl-C into a request to stop between two steps. A second stops at once."""

    def request_stop() -> None:
        sim.runtime.control.interrupted = True

    with interrupts.asking(request_stop) as outermost:
        try:
            yield
        finally:
            sim.runtime.control.interrupted &= not outermost


@contextmanager
def _progress(seconds: float | None) -> Iterator[Callable[[RunOutcome], None]]:
    columns = (BarColumn(), TextColumn("{task.description}"), TimeRemainingColumn() if seconds else "Ctrl-C to stop")
    with Progress(
        *columns, console=remarks, transient=True, disable=not remarks.is_terminal, redirect_stdout=sys.stdout.isatty()
    ) as progress:
        task = progress.add_task("starting", total=seconds)

        def show(so_far: RunOutcome) -> None:
            text = f"{so_far.simulated:.1f} s, {so_far.real_time_factor:.1f}× real time"
            progress.update(task, completed=so_far.simulated, description=text)

        yield show
