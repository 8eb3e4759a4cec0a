"""Builds an island's constraints from MuJoCo's rows and from the contacts, and hands their impulses back."""

from math import inf
from typing import Any

import mujoco

from bandstand.physics.mujoco.c_api import contact_at, spatial_at
from bandstand.physics.mujoco.solver.contact_law import shape_contact, shape_friction
from bandstand.physics.mujoco.solver.islands import carve
from bandstand.physics.mujoco.solver.records import (
    CIRCLE,
    CONSTRAINT,
    ENTRY,
    column_at,
    constraint_at,
    entry_at,
    impulse_at,
    joint_impulses_at,
    tree_at,
)
from bandstand.physics.mujoco.solver.rows import NONE, Rows, added, keep, load, times
from bandstand.physics.native import doubles, ints, longs
from bandstand.physics.vectors import cross, dot, plus, store, vector_at
from bandstand.support.jit import inlined

_MOTOR = int(mujoco.mjtConstraint.mjCNSTR_FRICTION_TENDON)
_SPEED_LIMIT = int(mujoco.mjtConstraint.mjCNSTR_LIMIT_TENDON)
_CONSTRAINT_SIZE, _ENTRY_SIZE = CONSTRAINT.itemsize, ENTRY.itemsize


@inlined
def gather(context: Any, model: Any, data: Any, worker: Any, root: int) -> bool:
    """Make the constraints of an island whose dofs are numbered. Return False if there is no room for them."""
    joint_rows, item, worker.count = data.ne + data.nf + data.nl, tree_at(context.trees, root).first_item, 0
    while item >= 0:
        worker.count, item = worker.count + 1, longs(context.next_items)[item]
    worker.constraints, item = carve(worker, _CONSTRAINT_SIZE * worker.count), tree_at(context.trees, root).first_item
    for index in range(worker.count):
        if worker.free + _ENTRY_SIZE * worker.size > worker.end:
            return False
        constraint, row, rows = constraint_at(worker.constraints, index), item, 1
        constraint.shape = CIRCLE
        constraint.source, constraint.entries, constraint.count = -1 - item, worker.free, 0
        if item >= joint_rows:
            contact = contact_at(data.contact, item - joint_rows)
            constraint.source, row, rows = item - joint_rows, contact.efc_address, min(contact.dim, 4)
        if row >= 0:
            _copy_jacobian(context, model, data, constraint, row, rows)
        else:
            _work_out_jacobian(context, model, data, constraint, contact_at(data.contact, constraint.source))
        worker.free += _ENTRY_SIZE * constraint.count
        velocity = _whiten(context, model, data, worker, constraint)
        if item < joint_rows:
            _shape_joint_row(context, data, constraint, row)
            worker.rigid_only = False
        else:
            contact = contact_at(data.contact, constraint.source)
            keep(constraint.impulse, _in_own_axes(contact, impulse_at(context.impulses, constraint.source)))
            shape_contact(context, model, data, constraint, contact, velocity, worker.heaviest)
            shape_friction(context, model, data, constraint, contact)
        item = longs(context.next_items)[item]
    return True


@inlined
def _reach(context: Any, model: Any, constraint: Any, dof: int) -> None:
    """Give a constraint an entry for a dof and for each of its ancestors, in the order of their columns."""
    while dof >= 0:
        place = longs(context.dof_entries)[dof]
        if place < constraint.count and entry_at(constraint.entries, place).dof == dof:
            return
        place, column = constraint.count, longs(context.dof_columns)[dof]
        while place and entry_at(constraint.entries, place - 1).column > column:
            before, after = entry_at(constraint.entries, place - 1), entry_at(constraint.entries, place)
            after.dof, after.column, longs(context.dof_entries)[before.dof] = before.dof, before.column, place
            place -= 1
        entry = entry_at(constraint.entries, place)
        entry.dof, entry.column, longs(context.dof_entries)[dof] = dof, column, place
        keep(entry_at(constraint.entries, constraint.count).rows, NONE)
        constraint.count, dof = constraint.count + 1, ints(model.dof_parentid)[dof]


@inlined
def _entry_of(context: Any, constraint: Any, dof: int) -> Any:
    return entry_at(constraint.entries, longs(context.dof_entries)[dof])


@inlined
def _copy_jacobian(context: Any, model: Any, data: Any, constraint: Any, first: int, rows: int) -> None:
    """The rows of one contact all reach the same dofs."""
    count, dofs = ints(data.efc_J_rownnz)[first], ints(data.efc_J_colind + 4 * ints(data.efc_J_rowadr)[first])
    for index in range(count - 1, -1, -1):
        _reach(context, model, constraint, dofs[index])
    for row in range(rows):
        values = doubles(data.efc_J + 8 * ints(data.efc_J_rowadr)[first + row])
        for index in range(count):
            _entry_of(context, constraint, dofs[index]).rows[row] += values[index]


@inlined
def _last_dof(model: Any, geom: int) -> int:
    body = ints(model.body_weldid)[ints(model.geom_bodyid)[geom]]
    count = ints(model.body_dofnum)[body]
    return ints(model.body_dofadr)[body] + count - 1 if count else -1


@inlined
def _work_out_jacobian(context: Any, model: Any, data: Any, constraint: Any, contact: Any) -> None:
    """Each dof's motion at the point of contact, along the contact's axes. The first geom's counts against it."""
    ends = _last_dof(model, contact.geom[0]), _last_dof(model, contact.geom[1])
    later = min(ends) >= 0 and longs(context.dof_columns)[ends[0]] > longs(context.dof_columns)[ends[1]]
    for side in range(2):
        _reach(context, model, constraint, ends[side ^ later])
    normal, along, across = vector_at(contact.frame, 0), vector_at(contact.frame, 3), vector_at(contact.frame, 6)
    used = (1.0, 1.0 * (contact.dim > 1), 1.0 * (contact.dim > 1), 1.0 * (contact.dim > 3))
    for side in range(2):
        root, dof = ints(model.body_rootid)[ints(model.geom_bodyid)[contact.geom[side]]], ends[side]
        arm = plus(vector_at(contact.pos, 0), vector_at(doubles(data.subtree_com), 3 * root), -1.0)
        while dof >= 0:
            spin, velocity = spatial_at(data.cdof, dof)
            velocity, entry = plus(velocity, cross(spin, arm), 1.0), _entry_of(context, constraint, dof)
            rows = (dot(normal, velocity), dot(along, velocity), dot(across, velocity), dot(normal, spin))
            keep(entry.rows, added(load(entry.rows), times(rows, used), 2.0 * side - 1))
            dof = ints(model.dof_parentid)[dof]


@inlined
def _whiten(context: Any, model: Any, data: Any, worker: Any, constraint: Any) -> Rows:
    """Turn J into Y, by substituting from the leaves to the root. Return the rows' velocities before the step."""
    # Addresses are read once, since the compiler cannot know that the loops leave them alone.
    entries, places, columns = constraint.entries, longs(context.dof_entries), worker.columns
    starts, lengths, ancestors = ints(model.M_rowadr), ints(model.M_rownnz), ints(model.M_colind)
    factors, speeds, first = doubles(data.qLD), doubles(data.qvel), entry_at(entries, 0).column
    velocity = mobility = load(NONE)
    for index in range(constraint.count):
        velocity = added(velocity, load(entry_at(entries, index).rows), speeds[entry_at(entries, index).dof])
    for index in range(constraint.count):
        entry = entry_at(entries, index)
        rows, start, column = load(entry.rows), starts[entry.dof], column_at(columns, entry.column)
        for element in range(start + lengths[entry.dof] - 2, start - 1, -1):  # the parent first, which is needed next
            ancestor = entry_at(entries, places[ancestors[element]])
            keep(ancestor.rows, added(load(ancestor.rows), rows, -factors[element]))
        rows = times(rows, column.scale)
        keep(entry.rows, rows)
        mobility, column.first = added(mobility, times(rows, rows), 1.0), min(column.first, first)
    # The same for both tangents keeps a round cone round. More for the turn keeps the sweeps from overshooting.
    tangent = max(mobility[1], mobility[2])
    keep(constraint.mobility, (mobility[0], tangent, tangent, 2 * mobility[3]))
    return velocity


@inlined
def _shape_joint_row(context: Any, data: Any, constraint: Any, row: int) -> None:
    """A row applies D (aref - a), where a is its acceleration. Dry friction and motors are bounded, and limits push."""
    impulse, least, most = 0.0, -inf, inf
    if row >= data.ne:
        kept = joint_impulses_at(context.joint_impulses, entry_at(constraint.entries, 0).dof)
        if row >= data.ne + data.nf:
            impulse, least = kept.speed_limit if ints(data.efc_type)[row] == _SPEED_LIMIT else kept.limit, 0.0
        else:
            impulse = kept.motor if ints(data.efc_type)[row] == _MOTOR else kept.friction
            most = context.step * doubles(data.efc_frictionloss)[row]
            least = -most
    constraint.rubs, constraint.least, constraint.most, constraint.lift = False, least, most, 0.0
    keep(constraint.impulse, (impulse, 0.0, 0.0, 0.0))
    keep(constraint.bias, (-context.step * doubles(data.efc_aref)[row], 0.0, 0.0, 0.0))
    keep(constraint.compliance, (doubles(data.efc_R)[row], 1.0, 1.0, 1.0))


@inlined
def _in_own_axes(contact: Any, kept: Any) -> Rows:
    impulse = plus((0.0, 0.0, 0.0), vector_at(kept.impulse, 0), 1.0 if contact.geom[1] > contact.geom[0] else -1.0)
    normal = max(dot(vector_at(contact.frame, 0), impulse), 0.0)
    if contact.dim == 1:
        return normal, 0.0, 0.0, 0.0
    twist = kept.twist if contact.dim > 3 else 0.0
    return normal, dot(vector_at(contact.frame, 3), impulse), dot(vector_at(contact.frame, 6), impulse), twist


@inlined
def write_impulses(context: Any, data: Any, worker: Any) -> None:
    """Give MuJoCo's rows their forces, and keep each impulse for readers and for the next step."""
    for index in range(worker.count):
        constraint = constraint_at(worker.constraints, index)
        impulse, row, rows = load(constraint.impulse), -1 - constraint.source, 1
        if constraint.source >= 0:
            contact, kept = contact_at(data.contact, constraint.source), impulse_at(context.impulses, constraint.source)
            total, sign = (0.0, 0.0, 0.0), 1.0 if contact.geom[1] > contact.geom[0] else -1.0
            for axis in range(3):
                total = plus(total, vector_at(contact.frame, 3 * axis), sign * impulse[axis])
            store(kept.impulse, 0, total)
            kept.twist, row, rows = impulse[3], contact.efc_address, min(contact.dim, 4)
        elif row >= data.ne and abs(impulse[0]) < inf:
            joint = joint_impulses_at(context.joint_impulses, entry_at(constraint.entries, 0).dof)
            if ints(data.efc_type)[row] == _SPEED_LIMIT:
                joint.speed_limit = impulse[0]
            elif row >= data.ne + data.nf:
                joint.limit = impulse[0]
            elif ints(data.efc_type)[row] == _MOTOR:
                joint.motor = impulse[0]
            else:
                joint.friction = impulse[0]
        for part in range(rows if row >= 0 else 0):
            doubles(data.efc_force)[row + part] = impulse[part] / context.step
