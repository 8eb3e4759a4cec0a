"""Commands that a node times by ``sleep``: how a lock-step notices one, and makes up for the time that it has lost.

The clock waits for a sleeping node, so the command in ``publish(forward); sleep(1); publish(stop)`` would never act.
"""

import time
from collections.abc import Iterable
from math import inf
from time import monotonic

from bandstand.bridges.idleness import WatchedThread
from bandstand.bridges.ros2.held_transport import HeldReader
from bandstand.core.simulation import Simulation

_LONGEST_DAWDLE = 0.25
"""The wall seconds for which a node may sleep after a command, before that is taken for the command's duration."""


class SleepWatch:
    """Follows the `readers` through one wait."""

    def __init__(self, readers: Iterable[HeldReader]) -> None:
        self._before = {each: each.count for each in readers}
        self.slept_on: dict[HeldReader, tuple[int, float]] = {}
        """The count and the wall time of each reader's new command that a sleep has followed."""

    def timed(self, sleeper: WatchedThread | None, *, at_once: bool) -> HeldReader | None:
        """Return a reader whose command is meant to act during a sleep.

        That shows when the sleep is long or another command follows it, or `at_once` where no node knows better.
        """
        for reader, (count, since) in self.slept_on.items():
            reader.pull()
            if reader.count > count or (sleeper and monotonic() > since + _LONGEST_DAWDLE):
                return reader
        for reader, count in self._before.items() if sleeper else ():
            reader.pull()
            if reader.count > count and reader not in self.slept_on and sleeper and sleeper.is_napping():
                self.slept_on[reader] = reader.count, monotonic()
                if at_once:
                    return reader
        return None


class CatchingUp:
    """Runs at full speed until the simulation has gone as far as the wall clock has since a command.

    Meanwhile the reader's later commands wait until the first has acted for as long as the node slept on it.
    """

    def __init__(self, sim: Simulation, reader: HeldReader, count: int, since: float) -> None:
        self._sim, self._reader, self._since, self._control = sim, reader, since, sim.runtime.control
        self._first_step, self._lost, self._rate = self._control.steps_driven, monotonic() - since, self._control.rate
        self._control.rate, reader.limit = None, count
        self.is_done = False

    def keep_pace(self) -> None:
        """Call it on each exchange. Steps come in slices, so it also holds back the rest of the one that catches up."""
        simulated = (self._control.steps_driven - self._first_step) * self._sim.step_size
        if simulated >= self._lost:
            self._reader.limit = inf
        if (ahead := self._since + simulated - monotonic()) > 0:
            self.is_done = True
            time.sleep(ahead)

    def close(self) -> None:
        """Go back to the usual pace, unless somebody has chosen another."""
        self._reader.limit, self._control.rate = inf, self._control.rate or self._rate
