"""Steps with a second thread that solves some of the islands. No island depends on another, so no bit changes."""

from time import perf_counter, thread_time

import numpy as np

from bandstand.physics.mujoco.compiled_model import CompiledModel
from bandstand.physics.mujoco.solver.records import COUNTERS, NEXT, WANTED, WORKER
from bandstand.physics.mujoco.solver.solve import help_to_solve
from bandstand.physics.mujoco.step_loop import advance
from bandstand.physics.native import address_of, reserved
from bandstand.support.threads import share, thread_count

_FEWEST_TREES, _FEWEST_CONTACTS, _FEWEST_STEPS = 16, 200, 4
_STRETCH = 50
"""The steps after which it is decided anew whether help pays."""
_LEAST_SHARE_OF_A_CORE = 0.7
_STRETCHES_ALONE = 10
"""The helper waits by spinning. Without a core of its own it only holds things up, and is rested for so long."""
_LEAST_ROOM, _ROOM_PER_DOF = 2**25, 2**15
"""A worker's bytes for one island. The system hands over only the pages that are used."""


class SolverThreads:
    """Gives the solver its workers, and takes steps with a helper thread for as long as that pays.

    Attributes:
        workers: A `WORKER` for each thread.
        may_help: Whether the model is large enough, and the machine has the cores, for a helper ever to pay.
    """

    def __init__(self, compiled: CompiledModel) -> None:
        self._address, self._data, self._counters = compiled.address, compiled.data, np.zeros(COUNTERS, np.int64)
        self._counters[NEXT] = 2**62  # past every tree, so nothing is on offer
        self.may_help = (
            compiled.model.ntree >= _FEWEST_TREES and not compiled.record["pyramidal"] and thread_count(None) > 1
        )
        size = _LEAST_ROOM + _ROOM_PER_DOF * compiled.model.nv
        self._rooms = [reserved(size, np.uint8) for _ in range(1 + self.may_help)]
        self.workers = np.zeros(len(self._rooms), WORKER)
        self.workers["room"] = [address_of(room) for room in self._rooms]
        self.workers["end"] = self.workers["room"] + size
        compiled.record["counters"], compiled.record["workers"] = address_of(self._counters), address_of(self.workers)
        self._alone = 0

    def advance(self, steps: int) -> int:
        """Do as `step_loop.advance` does."""
        for done in range(0, steps, _STRETCH):
            count, self._alone = min(_STRETCH, steps - done), self._alone - 1
            busy = count >= _FEWEST_STEPS and self._data.ncon >= _FEWEST_CONTACTS
            pays = self.may_help and self._alone < 0 and busy
            if fault := (self._together if pays else advance)(self._address, count):
                return fault
        return 0

    def _together(self, address: int, count: int) -> int:
        fault, helped, began = 0, 0.0, perf_counter()

        def work(leads: bool) -> None:
            nonlocal fault, helped
            if not leads:
                before = thread_time()
                help_to_solve(address, address_of(self.workers[1:]))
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
