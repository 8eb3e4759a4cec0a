"""The kernels that solve all the islands of a step, on one thread or two."""

from math import inf
from typing import Any

from bandstand.physics import atomics
from bandstand.physics.mujoco.c_api import OPTIONS, data_at, model_at, option_at, versioned_kernel
from bandstand.physics.mujoco.kernel_records import context_at
from bandstand.physics.mujoco.solver.constraints import gather, write_impulses
from bandstand.physics.mujoco.solver.islands import carve, group, number_dofs, write_accelerations
from bandstand.physics.mujoco.solver.newton import iterate, take_best
from bandstand.physics.mujoco.solver.records import DONE, NEXT, WANTED, column_at, constraint_at, tree_at, worker_at
from bandstand.physics.mujoco.solver.rows import NONE, keep
from bandstand.physics.mujoco.solver.sweeps import sweep
from bandstand.physics.mujoco.solver.warm_start import recall, remember
from bandstand.physics.native import call_kernel, copy_doubles, doubles
from bandstand.support.jit import inlined, spliced

_LEAST_PILE, _MOST_MASS_RATIO = 4, 10.0
"""A pile is an island of at least so many loose rigid bodies, whose masses differ by no more than this factor."""
_CHEAP_FACTORING = 400
"""Products for each constraint. With more, a factoring costs more than several sweeps."""
_THOROUGH, _BRISK, _QUICK = (5, 20, 50), (1, 4, 20), (1, 3, 10)
"""Attempts, Newton's iterations in each, and the sweeps that follow one that fails."""
_LOOSER, _ROUGH = 100.0, 0.05
"""The error that will do after an iteration: so many times the tolerance, or among many bodies this share."""
_LIFTING_GIVE = 0.01
_FASTEST_DOF = 3.0
"""Of a lift, in m/s or rad/s."""


@versioned_kernel
def solve(address: int) -> None:
    """Set MuJoCo's accelerations, given those without constraints. ``context.full`` says if an island had no room."""
    context = context_at(address, 0)
    model, data = model_at(context.model, 0), data_at(context.data, 0)
    copy_doubles(data.qacc_smooth, data.qacc, model.nv)
    context.full = False
    recall(context, data)
    group(context, model, data)
    atomics.exchange(context.counters + 8 * DONE, 0)
    atomics.exchange(context.counters + 8 * NEXT, 0)
    while atomics.load(context.counters + 8 * DONE) < model.ntree:
        call_kernel(context.solve_on_offer, (address, context.workers))
    if not context.full:
        remember(context, data)


@versioned_kernel
def help_to_solve(address: int, worker: int) -> None:
    """Take a share of each step's islands, on another thread, for as long as that is wanted."""
    context = context_at(address, 0)
    while atomics.load(context.counters + 8 * WANTED):
        call_kernel(context.solve_on_offer, (address, worker))


@versioned_kernel
def solve_on_offer(address: int, worker_address: int) -> None:
    """Solve islands until every one has been taken by some thread."""
    context, worker = context_at(address, 0), worker_at(worker_address, 0)
    model, data = model_at(context.model, 0), data_at(context.data, 0)
    while atomics.load(context.counters + 8 * NEXT) < model.ntree:
        root = atomics.add(context.counters + 8 * NEXT, 1)
        if root >= model.ntree:
            return
        if tree_at(context.trees, root).first_item >= 0 and not tree_at(context.trees, root).in_scene:
            _solve_island(context, model, data, worker, root)
        atomics.add(context.counters + 8 * DONE, 1)


@spliced
def _solve_island(context: Any, model: Any, data: Any, worker: Any, root: int) -> None:
    number_dofs(context, model, data, worker, root)
    if not gather(context, model, data, worker, root):
        context.full = True
        return
    costly = _lay_out_matrix(worker) > _CHEAP_FACTORING * worker.count
    for lifting in range(2):
        _find_impulses(context, worker, costly)
        write_accelerations(context, model, data, worker, context.lift if lifting else data.qacc)
        if lifting:
            _bound_lift(context, worker)
            context.lifted = True
            return
        write_impulses(context, data, worker)
        if not _ask_for_lift(worker):
            return


@spliced
def _find_impulses(context: Any, worker: Any, costly: bool) -> None:
    """Run Newton's method, and where it does not converge, sweeps from the best that it met, and then both again.

    A pile of like bodies is never worth that. It gets a few iterations, which keep a stack standing, unless even those
    are `costly`. Anything else that is so large gets fewer attempts at a looser bound.
    """
    options = option_at(context.model + OPTIONS, 0)
    attempts, iterations, enough, sweeps = _THOROUGH[0], _THOROUGH[1], _LOOSER * options.tolerance, _THOROUGH[2]
    many = context.sweeps_piles and worker.tree_count >= _LEAST_PILE
    pile = many and worker.rigid_only and worker.heaviest <= _MOST_MASS_RATIO * worker.lightest
    if pile or (many and costly):
        attempts, iterations, sweeps = _QUICK if pile else _BRISK
        # An error that is small for the heaviest would throw the lightest.
        enough = _ROUGH if pile else _ROUGH * min(worker.lightest / max(worker.heaviest, 1e-9), 1.0)
    if (pile and costly) or worker.free > worker.end:
        attempts, iterations, sweeps = 1, 0, 2 * sweeps
    worker.least_error = inf
    for attempt in range(attempts):
        if iterations and iterate(worker, min(iterations, options.iterations), options.tolerance, enough):
            return
        if worker.least_error < inf:
            take_best(worker)
        if attempt < attempts - 1 or attempts == 1:
            sweep(worker, sweeps)


@inlined
def _ask_for_lift(worker: Any) -> bool:
    """If any overlap is deep, set the island up for a second solve and return True.

    That finds the least motion which lifts the overlaps apart, and moves the island by it without leaving a velocity.
    As in Gazebo Classic, what starts inside the ground is so out of it at once, and is not thrown.
    """
    deep = False
    for index in range(worker.count):
        deep |= constraint_at(worker.constraints, index).lift > 0
    for index in range(worker.count if deep else 0):
        constraint = constraint_at(worker.constraints, index)
        constraint.rubs = False
        keep(constraint.impulse, NONE)
        keep(constraint.bias, (-constraint.lift, 0.0, 0.0, 0.0))
        if constraint.source >= 0:
            constraint.compliance[0] = _LIFTING_GIVE * constraint.mobility[0] or constraint.compliance[0]
    for index in range(worker.size if deep else 0):
        column_at(worker.columns, index).free = doubles(worker.change)[index] = 0.0
    return deep


@inlined
def _bound_lift(context: Any, worker: Any) -> None:
    """Slow an island's lift down until no dof is too fast. A short lever would turn a joint without bound."""
    lift, fastest = doubles(context.lift), _FASTEST_DOF
    for index in range(worker.size):
        fastest = max(fastest, context.step * abs(lift[column_at(worker.columns, index).dof]))
    for index in range(worker.size):
        lift[column_at(worker.columns, index).dof] *= _FASTEST_DOF / fastest


@inlined
def _lay_out_matrix(worker: Any) -> int:
    """Make room for Newton's matrix, and return about how many products it takes to factor it."""
    effort = worker.elements = 0
    for index in range(worker.size):
        column = column_at(worker.columns, index)
        column.start, length = worker.elements - column.first, index + 1 - column.first
        effort, worker.elements = effort + length * length, worker.elements + length
    worker.lower, worker.upper = carve(worker, 8 * worker.elements), carve(worker, 8 * worker.elements)
    return effort
