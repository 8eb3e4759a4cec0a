"""Runs a simulation for a command, with a progress bar and a clean end at Ctrl-C."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter

from bandstand.cli import interrupts
from bandstand.core.simulation import Simulation
from bandstand.support.progress import Progress
from bandstand.support.stopwatch import Stopwatch


@dataclass(frozen=True, slots=True)
class RunOutcome:
    """How long a run took, in simulated and in wall seconds, and whether Ctrl-C ended it.

    The wall time leaves out the compiling and loading of kernels, unless a paced run has made up for that.
    """

    simulated: float
    wall: float
    interrupted: bool

    @property
    def real_time_factor(self) -> float:
        """Simulated seconds for each wall second."""
        return self.simulated / self.wall if self.wall else 0.0


class _RunMeter:
    """Counts a run's simulated and wall time between steps, and shows them."""

    def __init__(self, sim: Simulation, progress: Progress, stopwatch: Stopwatch) -> None:
        self._control, self._step_ns, self._progress = sim.runtime.control, sim.runtime.step_ns, progress
        self._first, self._stopwatch, self._began = self._control.steps_driven, stopwatch, perf_counter()

    def outcome(self) -> RunOutcome:
        simulated = (self._control.steps_driven - self._first) * self._step_ns / 1e9
        paced = min(simulated / self._control.rate, perf_counter() - self._began) if self._control.rate else 0.0
        return RunOutcome(simulated, max(self._stopwatch.seconds, paced), self._control.interrupted)

    def between_steps(self) -> None:
        so_far = self.outcome()
        self._progress.note = f"{so_far.simulated:.1f} s, {so_far.real_time_factor:.1f}× real time"
        self._progress.update(so_far.simulated)

    def close(self) -> None:
        """It holds nothing."""


def watch(sim: Simulation, seconds: float | None, rate: float | None) -> RunOutcome:
    """Run for a time, or with None until Ctrl-C. Without a rate, it keeps any that an attachment has set."""
    control = sim.runtime.control
    control.rate = control.rate if rate is None else rate
    label = "Running" if seconds else "Running until Ctrl-C"
    progress = Progress(label, seconds, unit=None, shown=sys.stderr.isatty())
    with catching_interrupt(sim), progress, Stopwatch() as stopwatch:
        control.attach(meter := _RunMeter(sim, progress, stopwatch))
        try:
            sim.step(sys.maxsize if seconds is None else round(seconds / sim.step_size))
        except interrupts.CompilingAbandoned:
            pass
        finally:
            control.detach(meter)
        return meter.outcome()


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
