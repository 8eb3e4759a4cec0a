"""Projected Gauss-Seidel: each constraint in turn gets the impulse that it needs while the others keep theirs.

A sweep costs the same for each contact however large the island is. It converges slowly where masses differ or bodies
stand on one another, so it serves only where Newton's method would cost too much, or needs a better start.
"""

from typing import Any

from bandstand.physics.mujoco.solver.records import column_at, constraint_at
from bandstand.physics.mujoco.solver.response import relax
from bandstand.physics.mujoco.solver.rows import added, inner, keep, load, moved, push, times
from bandstand.physics.native import doubles
from bandstand.support.jit import inlined

_SETTLED = 1e-5
"""Sweeps end when none changes a constraint's velocity by this many m/s."""


@inlined
def sweep(worker: Any, most: int) -> None:
    """Improve the island's impulses by up to so many sweeps, and leave the change of velocity that they cause."""
    for index in range(worker.size):
        doubles(worker.change)[index] = column_at(worker.columns, index).free
    for index in range(worker.count):
        constraint = constraint_at(worker.constraints, index)
        push(constraint, load(constraint.impulse), worker.change)
    for _ in range(most):
        largest = 0.0
        for index in range(worker.count):
            constraint = constraint_at(worker.constraints, index)
            impulse = relax(constraint, added(constraint.bias, moved(constraint, worker.change), 1.0))[0]
            more = added(impulse, load(constraint.impulse), -1.0)
            faster = times(more, load(constraint.mobility))
            square = inner(faster, faster)
            if square > 0:
                push(constraint, more, worker.change)
                largest = max(largest, square)
            keep(constraint.impulse, impulse)
        if largest < _SETTLED**2:
            break
