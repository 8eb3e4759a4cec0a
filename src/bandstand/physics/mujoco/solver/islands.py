"""Groups the kinematic trees that constraints tie together, and numbers the dofs of one such island.

An island's constraints are its items: MuJoCo's rows by their numbers, and after all of those the contacts. Their order,
and that of its dofs, depend on nothing outside the island, so neither does any bit of its result.
"""

from math import inf, sqrt
from typing import Any

from bandstand.physics.mujoco.c_api import contact_at
from bandstand.physics.mujoco.kernel_records import OWN_SOLVER
from bandstand.physics.mujoco.solver.records import COLUMN, column_at, tree_at
from bandstand.physics.native import doubles, ints, longs
from bandstand.support.jit import inlined

_HUB = 32
"""A tree that has more constraints with other trees than this, as a tray of things has, is numbered last."""
_COLUMN_SIZE = COLUMN.itemsize


@inlined
def group(context: Any, model: Any, data: Any) -> None:
    """Join trees by union and find, and list each island's trees and items under the first of its trees."""
    joint_rows = data.ne + data.nf + data.nl
    for index in range(model.ntree):
        tree = tree_at(context.trees, index)
        tree.group, tree.first_tree, tree.first_item, tree.neighbours = index, -1, -1, 0
    for item in range(joint_rows + data.ncon):
        row, one = item, -1
        if item >= joint_rows:
            contact = contact_at(data.contact, item - joint_rows)
            row = contact.efc_address
            if contact.exclude == OWN_SOLVER:
                for side in range(2):
                    one = _join(context, one, ints(model.body_treeid)[ints(model.geom_bodyid)[contact.geom[side]]])
        if row >= 0:
            for index in range(ints(data.efc_J_rownnz)[row]):
                dof = ints(data.efc_J_colind)[ints(data.efc_J_rowadr)[row] + index]
                one = _join(context, one, ints(model.dof_treeid)[dof])
        longs(context.next_items)[item] = one
    for item in range(joint_rows + data.ncon - 1, -1, -1):
        if longs(context.next_items)[item] >= 0:
            root = tree_at(context.trees, root_of(context, longs(context.next_items)[item]))
            longs(context.next_items)[item], root.first_item = root.first_item, item
    for index in range(model.ntree - 1, -1, -1):
        root = tree_at(context.trees, root_of(context, index))
        tree_at(context.trees, index).next, root.first_tree = root.first_tree, index


@inlined
def _join(context: Any, one: int, other: int) -> int:
    """Merge the islands of two trees, of which either may be -1 for none. Return one that is a tree, if either is."""
    if min(one, other) >= 0 and one != other:
        first, second = root_of(context, one), root_of(context, other)
        tree_at(context.trees, max(first, second)).group = min(first, second)
        tree_at(context.trees, one).neighbours += 1
        tree_at(context.trees, other).neighbours += 1
    return other if other >= 0 else one


@inlined
def root_of(context: Any, index: int) -> int:
    """Return the tree that stands for a tree's island."""
    tree = tree_at(context.trees, index)
    while tree_at(context.trees, tree.group).group != tree.group:
        tree.group = tree_at(context.trees, tree.group).group
    return tree.group  # type: ignore[no-any-return]


@inlined
def carve(worker: Any, size: int) -> int:
    """Return the address of so many bytes of a worker's memory. Whoever asks has checked that there is room."""
    worker.free += size
    return worker.free - size  # type: ignore[no-any-return]


@inlined
def number_dofs(context: Any, model: Any, data: Any, worker: Any, root: int) -> None:
    """Give an island's dofs their columns, and work out how each would move without constraints.

    Within a tree the leaves come first, so that each dof's row reaches back only over its own branch.
    """
    worker.free = worker.trees = worker.room
    worker.tree_count = worker.size = 0
    worker.lightest, worker.heaviest, worker.rigid_only = inf, 0.0, True
    index = tree_at(context.trees, root).first_tree
    while index >= 0:
        longs(carve(worker, 8))[0] = index
        body, dofs = ints(model.tree_bodyadr)[index], ints(model.tree_dofnum)[index]
        floats = ints(model.body_dofnum)[body] == 6
        if floats:
            mass = doubles(model.body_subtreemass)[body]
            worker.lightest, worker.heaviest = min(worker.lightest, mass), max(worker.heaviest, mass)
        worker.rigid_only &= floats and dofs == 6
        worker.tree_count, worker.size, index = (
            worker.tree_count + 1,
            worker.size + dofs,
            tree_at(context.trees, index).next,
        )
    if worker.tree_count > 2:
        _sort_along_length(context, model, data, worker)
    worker.columns = carve(worker, _COLUMN_SIZE * worker.size)
    worker.change, worker.step = carve(worker, 8 * worker.size), carve(worker, 8 * worker.size)
    number = 0
    for index in range(worker.tree_count):
        first = ints(model.tree_dofadr)[longs(worker.trees)[index]]
        for dof in range(first + ints(model.tree_dofnum)[longs(worker.trees)[index]] - 1, first - 1, -1):
            column, free = column_at(worker.columns, number), doubles(data.qacc_smooth)[dof]
            start = ints(model.M_rowadr)[dof]
            for element in range(start, start + ints(model.M_rownnz)[dof] - 1):
                free += doubles(data.qLD)[element] * doubles(data.qacc_smooth)[ints(model.M_colind)[element]]
            column.dof, column.first, column.scale = dof, number, sqrt(doubles(data.qLDiagInv)[dof])
            column.free = column.best = context.step * free / column.scale
            longs(context.dof_columns)[dof], doubles(worker.change)[number] = number, 0.0
            number += 1


@inlined
def _sort_along_length(context: Any, model: Any, data: Any, worker: Any) -> None:
    """Order the trees along the island's longest side, so that those which touch are close and the matrix is narrow."""
    trees, longest, side = longs(worker.trees), -1.0, 0
    for axis in range(3):
        lowest, highest = inf, -inf
        for index in range(worker.tree_count):
            place = doubles(data.subtree_com)[3 * ints(model.tree_bodyadr)[trees[index]] + axis]
            lowest, highest = min(lowest, place), max(highest, place)
        if highest - lowest > longest:
            longest, side = highest - lowest, axis
    for index in range(worker.tree_count):
        tree = tree_at(context.trees, trees[index])
        place = doubles(data.subtree_com)[3 * ints(model.tree_bodyadr)[trees[index]] + side]
        tree.rank = place + (2 * longest if tree.neighbours > _HUB else 0.0)
    gap = worker.tree_count
    while gap > 1:  # Shell's sort
        gap = max(gap * 3 // 8, 1)
        for index in range(gap, worker.tree_count):
            moving, hole = trees[index], index
            while hole >= gap and tree_at(context.trees, trees[hole - gap]).rank > tree_at(context.trees, moving).rank:
                trees[hole], hole = trees[hole - gap], hole - gap
            trees[hole] = moving


@inlined
def write_accelerations(context: Any, model: Any, data: Any, worker: Any, address: int) -> None:
    """Turn the island's x back into accelerations at an address, from each tree's root to its leaves."""
    accelerations = doubles(address)
    for number in range(worker.size - 1, -1, -1):
        column = column_at(worker.columns, number)
        value, start = doubles(worker.change)[number] * column.scale / context.step, ints(model.M_rowadr)[column.dof]
        for element in range(start, start + ints(model.M_rownnz)[column.dof] - 1):
            value -= doubles(data.qLD)[element] * accelerations[ints(model.M_colind)[element]]
        accelerations[column.dof] = value
