"""Steps with a second thread that solves some of the piles. No pile depends on another, so no bit changes."""

from time import perf_counter, thread_time
from typing import Any

import numpy as np

from bandstand.physics.mujoco.pile_solver import COUNTERS_SIZE, NEXT, WANTED, help_with_piles
from bandstand.physics.mujoco.step_loop import advance
from bandstand.physics.native import address_of
from bandstand.support.threads import share, thread_count

_FEWEST_CONTACTS, _FEWEST_STEPS = 200, 4
_STRETCH = 50
"""The steps after which it is decided anew whether help pays."""
_LEAST_SHARE_OF_A_CORE = 0.7
_STRETCHES_ALONE = 10
"""The helper waits by spinning. Without a core of its own it only holds things up, and is rested for so long."""


class PileThreads:
    """Takes steps with a helper thread for as long as that pays, and otherwise alone."""

    def __init__(self, address: int, record: Any, data: Any) -> None:
        self._address, self._data, self._counters = address, data, np.zeros(COUNTERS_SIZE, np.int64)
        self._counters[NEXT] = 2**62  # past every body, so nothing is on offer
        record["counters"] = address_of(self._counters)
        self._has_cores, self._alone = thread_count(None) > 1, 0

    def advance(self, steps: int) -> int:
        """Do as `step_loop.advance` does."""
        for done in range(0, steps, _STRETCH):
            count, self._alone = min(_STRETCH, steps - done), self._alone - 1
            pays = self._alone < 0 and count >= _FEWEST_STEPS and self._data.ncon >= _FEWEST_CONTACTS
            if fault := (self._together if self._has_cores and pays else advance)(self._address, count):
                return fault
        return 0

    def _together(self, address: int, count: int) -> int:
        fault, helped, began = 0, 0.0, perf_counter()

        def work(leads: bool) -> None:
            nonlocal fault, helped
            if not leads:
                before = thread_time()
                help_with_piles(address)
                helped = thread_time() - before
                return
            try:
                fault = advance(address, count)
            finally:
                self._counters[WANTED] = 0

        try:
            self._counters[WANTED] = 1
            share(work, (True, False))
        finally:
            self._counters[WANTED] = 0
        if helped < _LEAST_SHARE_OF_A_CORE * (perf_counter() - began):
            self._alone = _STRETCHES_ALONE
        return fault
