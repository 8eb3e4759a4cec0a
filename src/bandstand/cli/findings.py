"""Shows each of a simulation's findings once, for the commands that load one."""

from collections.abc import Iterator
from contextlib import contextmanager

from bandstand.cli import output
from bandstand.core.simulation import Simulation
from bandstand.support.errors import Impact


class _Reporter:
    """Prints the findings that are new, such as those of a spawn, or of a mesh at which a camera first looks."""

    def __init__(self, sim: Simulation, lead: Impact) -> None:
        self._findings, self._lead = sim.runtime.findings, lead

    def between_steps(self) -> None:
        if unshown := self._findings.take_unshown():
            output.summarize_findings(unshown, lead=self._lead)

    def close(self) -> None:
        """It holds nothing."""


@contextmanager
def showing_findings(sim: Simulation, *, live: bool, lead: Impact = "behaviour") -> Iterator[None]:
    """Show findings by the end of the block, even if it fails. Then refuse a strict simulation that has any.

    Args:
        sim: The simulation.
        live: Show them at the start and as they arise, and not all together at the end.
        lead: The impact that bears most on the command's result.
    """
    reporter, control = _Reporter(sim, lead), sim.runtime.control
    if live:
        reporter.between_steps()
        control.attach(reporter)
    try:
        yield
    finally:
        control.detach(reporter)
        reporter.between_steps()
    sim.runtime.refuse_if_strict(sim.runtime.findings)
