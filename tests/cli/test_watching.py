import numba
import pytest
from helpers.small_worlds import world
from numba.core.compiler_lock import global_compiler_lock

import bandstand
from bandstand.cli.watching import watch


def test_the_real_time_factor_leaves_out_the_compiling_and_loading_of_kernels(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("bandstand.support.stopwatch.perf_counter", lambda: clock[0])

    class Slow(bandstand.Plugin):
        def after_step(self):
            clock[0] += 0.0005
            if self.sim.steps == 3:
                with global_compiler_lock:
                    clock[0] += 20
                    numba.njit(lambda: 1)()
                    clock[0] += 10

    with bandstand.load(world()) as sim:
        sim.add_plugin(Slow())
        assert watch(sim, 0.1, None).real_time_factor == pytest.approx(2.0)
