"""A semismooth Newton method for an island's velocities and impulses together.

Each iteration decides from both whether a contact is open, sticks or slides (see `response.relax`), and solves the
equations of that state exactly: (I + Yᵀ G Y) δ = x_free - x + Yᵀ γ. While no contact changes its state, one iteration
is enough, whatever the ratio of masses. A step that makes the error worse is halved.
"""

from math import inf
from typing import Any

from bandstand.physics.mujoco.solver.records import column_at, constraint_at, entry_at
from bandstand.physics.mujoco.solver.response import linearise, relax, resisted
from bandstand.physics.mujoco.solver.rows import added, keep, load, moved, push, times, totals
from bandstand.physics.mujoco.solver.skyline import factor, substitute
from bandstand.physics.native import doubles
from bandstand.support.jit import inlined, spliced

_MOST_HALVINGS = 8
_NOTHING = 1e-30
"""An energy, in joules, that is only rounding."""


@spliced
def iterate(worker: Any, most: int, exact: float, enough: float) -> bool:
    """Improve the island's velocities and impulses, and return whether they have converged.

    The bounds are on the error, as a share of the impulses. A start within `exact` is kept. After an iteration,
    `enough` will do. The best that is met on the way is kept for `take_best`.
    """
    iteration, halvings, share, last, first_scale = 0, 0, 1.0, inf, inf
    while True:
        error, scale = _measure(worker)
        first_scale = first_scale if iteration else scale
        # A wild iteration wedges bodies with huge impulses, beside which a large error would look small.
        if error <= (enough if iteration else exact) ** 2 * min(scale, first_scale) + _NOTHING:
            for index in range(worker.count):
                keep(constraint_at(worker.constraints, index).impulse, constraint_at(worker.constraints, index).relaxed)
            return True
        if error < worker.least_error:
            _keep_best(worker, error)
        if iteration > 1 and not error < last and halvings < _MOST_HALVINGS:
            halvings, share = halvings + 1, share / 2
            _move(worker, -share)
            continue
        if iteration >= most or not error < inf:
            return False
        iteration, halvings, share, last = iteration + 1, 0, 1.0, error
        _find_step(worker)
        _move(worker, 1.0)


@inlined
def take_best(worker: Any) -> None:
    """Go back to the velocities and impulses that had the least error."""
    for index in range(worker.size):
        doubles(worker.change)[index] = column_at(worker.columns, index).best
    for index in range(worker.count):
        keep(constraint_at(worker.constraints, index).impulse, constraint_at(worker.constraints, index).best)


@inlined
def _keep_best(worker: Any, error: float) -> None:
    worker.least_error = error
    for index in range(worker.size):
        column_at(worker.columns, index).best = doubles(worker.change)[index]
    for index in range(worker.count):
        keep(constraint_at(worker.constraints, index).best, constraint_at(worker.constraints, index).relaxed)


@inlined
def _measure(worker: Any) -> tuple[float, float]:
    """Relax every constraint, and leave the imbalance of momentum in `step`.

    Return the error and the size of the impulses, both as energies.
    """
    change, step = doubles(worker.change), doubles(worker.step)
    for index in range(worker.size):
        step[index] = column_at(worker.columns, index).free - change[index]
    errors = sizes = load(0.0)
    for index in range(worker.count):
        constraint = constraint_at(worker.constraints, index)
        relaxed, constraint.slip = relax(constraint, added(constraint.bias, moved(constraint, worker.change), 1.0))
        keep(constraint.relaxed, relaxed)
        more = added(relaxed, constraint.impulse, -1.0)
        errors = added(errors, times(times(more, constraint.mobility), more), 1.0)
        sizes = added(sizes, times(times(relaxed, constraint.mobility), relaxed), 1.0)
        push(constraint, load(constraint.impulse), worker.step)
    error, scale = totals(errors, sizes)
    for index in range(worker.size):
        error += step[index] ** 2
    return error, scale


@inlined
def _find_step(worker: Any) -> None:
    """Solve for the `step` of x, and for the `change` of each impulse that goes with it."""
    _assemble(worker)
    factor(worker)
    substitute(worker, worker.step)
    for index in range(worker.count):
        constraint = constraint_at(worker.constraints, index)
        keep(constraint.change, added(constraint.change, resisted(constraint, moved(constraint, worker.step))[0], -1.0))
    for index in range(worker.size):
        column_at(worker.columns, index).step = doubles(worker.step)[index]


@inlined
def _move(worker: Any, share: float) -> None:
    for index in range(worker.size):
        doubles(worker.change)[index] += share * column_at(worker.columns, index).step
    for index in range(worker.count):
        constraint = constraint_at(worker.constraints, index)
        keep(constraint.impulse, added(constraint.impulse, constraint.change, share))


@inlined
def _assemble(worker: Any) -> None:
    """Fill in the matrix I + Yᵀ G Y, and add to the imbalance of momentum what the linearised constraints ask for."""
    lower, upper, columns = doubles(worker.lower), doubles(worker.upper), worker.columns
    for index in range(worker.elements):
        lower[index] = upper[index] = 0.0
    for index in range(worker.size):
        upper[column_at(columns, index).start + index] = 1.0
    for index in range(worker.count):
        constraint = constraint_at(worker.constraints, index)
        linearise(constraint)
        # The relaxed impulse belongs to the velocity that it would itself bring about, not to the present one.
        more = added(constraint.relaxed, constraint.impulse, -1.0)
        more = added(more, resisted(constraint, times(more, constraint.mobility))[0], 1.0)
        keep(constraint.change, more)
        push(constraint, more, worker.step)
        entries = constraint.entries
        for later in range(constraint.count if constraint.stiffness[0] else 0):
            entry = entry_at(entries, later)
            start, (down, across) = column_at(columns, entry.column).start, resisted(constraint, load(entry.rows))
            for earlier in range(later + 1):
                other = entry_at(entries, earlier)
                above, left = totals(times(other.rows, down), times(other.rows, across))
                place = start + other.column
                upper[place] += above
                lower[place] += left
