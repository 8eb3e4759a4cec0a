"""Kernels that adjust the contacts which MuJoCo finds in a scene, and hand to `solver` the islands that it shares."""

from math import inf
from typing import Any

import mujoco

from bandstand.physics.mujoco import c_api
from bandstand.physics.mujoco.broadphase import is_listed
from bandstand.physics.mujoco.forces import contact_wrench
from bandstand.physics.mujoco.kernel_records import OWN_SOLVER, geom_at, surface_at, twist_at
from bandstand.physics.mujoco.scenes.records import CONTACT, contact_at, data_at, model_at, rule_at, scenes_at
from bandstand.physics.mujoco.solver.islands import group, root_of
from bandstand.physics.mujoco.solver.records import tree_at
from bandstand.physics.mujoco.solver.warm_start import GEOMS
from bandstand.physics.native import copy_doubles, doubles, ints, longs
from bandstand.physics.vectors import dot, vector_at
from bandstand.support.jit import inlined

KEPT, FRICTIONS_SET, DROPPED = 0, 1, 2
"""The flags that tell what `adjust` did."""
_SIZE, _WORDS = CONTACT.itemsize, CONTACT.itemsize // 8
_FRICTIONLESS = 1e-4
"""Below this a contact has a normal alone. The edges of a narrower pyramid would be one and the same."""
_PYRAMID = int(mujoco.mjtConstraint.mjCNSTR_CONTACT_PYRAMIDAL)


@inlined
def adjust(context: Any, scene: int, data: Any) -> int:
    """Drop the contacts that are not a scene's to solve, and apply what Gazebo's surfaces and edits say of the rest."""
    rules, changes, count = scenes_at(context.scenes, 0).rules, KEPT, 0
    for index in range(data.ncon):
        contact = contact_at(data.contact, index)
        if not _belongs(context, scene, contact.geom[0], contact.geom[1]):
            changes |= DROPPED
            continue
        if surface_at(context.surfaces, contact.geom[0]).ghost or surface_at(context.surfaces, contact.geom[1]).ghost:
            contact.exclude, changes = 1, changes | DROPPED
        one, other = rule_at(rules, contact.geom[0]), rule_at(rules, contact.geom[1])
        wanted = min(one.friction if one.friction >= 0 else inf, other.friction if other.friction >= 0 else inf)
        if wanted < inf:
            contact.dim, contact.friction[0], contact.friction[1] = max(contact.dim, 3), wanted, wanted
        most = min(one.most_friction, other.most_friction)
        if wanted < inf or (contact.dim > 1 and most < max(contact.friction[0], contact.friction[1])):
            contact.friction[0], contact.friction[1] = min(contact.friction[0], most), min(contact.friction[1], most)
            changes |= FRICTIONS_SET
            if contact.friction[0] < _FRICTIONLESS:
                contact.dim, contact.friction[0], contact.friction[1] = 1, _FRICTIONLESS, _FRICTIONLESS
        if count < index:
            copy_doubles(data.contact + index * _SIZE, data.contact + count * _SIZE, _WORDS)
        count += 1
    data.ncon = count
    return changes


@inlined
def _belongs(context: Any, scene: int, one: int, other: int) -> bool:
    """Other scenes' pairs are found too. A weld, and Gazebo's bitmask and rule for one model, keep two geoms apart."""
    rules, first, second = (
        scenes_at(context.scenes, 0).rules,
        geom_at(context.geoms, one),
        geom_at(context.geoms, other),
    )
    if scene not in (first.scene, second.scene):
        return False
    if not (rule_at(rules, one).described and rule_at(rules, other).described) and (
        _tree_of(context, one) == _tree_of(context, other)
        or not surface_at(context.surfaces, one).mask & surface_at(context.surfaces, other).mask
    ):
        return False
    return not is_listed(context.welds, context.weld_count, first.link, second.link)


@inlined
def _tree_of(context: Any, geom: int) -> int:
    """Return the tree of a geom, or -1 if it cannot move or is a soft body."""
    model = model_at(context.model, 0)
    return ints(model.body_treeid)[ints(model.geom_bodyid)[geom]] if geom >= 0 else -1


@inlined
def keep_to_scenes(context: Any, own_step: bool) -> None:
    """Leave each scene's trees to it, but for those in which `broadphase` or a soft body has found a contact."""
    data, scenes = data_at(context.data, 0), scenes_at(context.scenes, 0)
    for tree in range(model_at(context.model, 0).ntree):
        tree_at(context.trees, tree).in_scene = longs(scenes.tree_scenes)[tree]
    for index in range(data.ncon if own_step else 0):
        if contact_at(data.contact, index).exclude in (0, OWN_SOLVER):
            _share(context, contact_at(data.contact, index))


@inlined
def _share(context: Any, contact: Any) -> None:
    for side in range(2):
        tree = _tree_of(context, contact.geom[side])
        if tree >= 0:
            tree_at(context.trees, tree).in_scene = 0


@inlined
def hand_over(context: Any, scene: int, address: int) -> bool:
    """Give `solver` each island of a scene that touches something else that moves. Return False if there is no room.

    `address` is that of the scene's mjData, in which the rows are made.
    """
    model, data, scenes = model_at(context.model, 0), data_at(address, 0), scenes_at(context.scenes, 0)
    marks = longs(scenes.marks)
    group(context, c_api.model_at(context.model, 0), c_api.data_at(address, 0))
    for tree in range(model.ntree):
        marks[tree] = 0
    for tree in range(model.ntree):
        marks[root_of(context, tree)] |= tree_at(context.trees, tree).in_scene != scene
    for index in range(data.ncon):
        contact = contact_at(data.contact, index)
        if contact.efc_address >= 0 and (_is_driven(context, contact.geom[0]) or _is_driven(context, contact.geom[1])):
            marks[root_of(context, _either_tree(context, contact))] = 1
    for tree in range(model.ntree):
        if marks[root_of(context, tree)] and tree_at(context.trees, tree).in_scene == scene:
            tree_at(context.trees, tree).in_scene = 0
    for index in range(data.ncon):
        contact = contact_at(data.contact, index)
        if contact.efc_address >= 0 and marks[root_of(context, _either_tree(context, contact))]:
            one, other = geom_at(context.geoms, contact.geom[0]), geom_at(context.geoms, contact.geom[1])
            _share(context, contact)
            given_before = 0 < min(one.scene, other.scene) < scene
            if not (given_before or _insert(context, data.contact + index * _SIZE)):
                return False
    return True


@inlined
def _either_tree(context: Any, contact: Any) -> int:
    return max(_tree_of(context, contact.geom[0]), _tree_of(context, contact.geom[1]))


@inlined
def _is_driven(context: Any, geom: int) -> bool:
    """Tell whether a geom's surface moves by no force, as a conveyor's or that of a scripted link does."""
    model = model_at(context.model, 0)
    mocap = ints(model.body_mocapid)[ints(model.body_rootid)[ints(model.geom_bodyid)[geom]]]
    if context.carried and mocap >= 0:
        linear, angular = (
            vector_at(twist_at(context.twists, mocap).linear, 0),
            vector_at(twist_at(context.twists, mocap).angular, 0),
        )
        if dot(linear, linear) + dot(angular, angular) > 0:
            return True
    return geom_at(context.geoms, geom).slides != 0  # type: ignore[no-any-return]


@inlined
def _pair_of(contact: Any) -> int:
    earlier, later = min(contact.geom[0], contact.geom[1]), max(contact.geom[0], contact.geom[1])
    return later * GEOMS + earlier if earlier >= 0 else -1


@inlined
def _insert(context: Any, source: int) -> bool:
    """Put a copy of the contact at an address among the model's own, which `warm_start` needs in order."""
    data = data_at(context.data, 0)
    if data.ncon >= context.contact_room:
        return False
    place, pair = data.ncon, _pair_of(contact_at(source, 0))
    while place and _pair_of(contact_at(data.contact, place - 1)) > pair:
        copy_doubles(data.contact + (place - 1) * _SIZE, data.contact + place * _SIZE, _WORDS)
        place -= 1
    copy_doubles(source, data.contact + place * _SIZE, _WORDS)
    contact = contact_at(data.contact, place)
    contact.dist -= contact.includemargin
    contact.includemargin, contact.adhesion, contact.mu = 0.0, 0.0, 1.0
    contact.dim, contact.efc_address = min(contact.dim, 4), -1
    contact.exclude = 0 if context.pyramidal else OWN_SOLVER
    data.ncon, data.parena = data.ncon + 1, (data.ncon + 1) * _SIZE
    return True


@inlined
def take_forces_back(context: Any, data: Any) -> None:
    """Give the rows of the islands that a scene handed over the forces that they got, for its sensors to read."""
    model, own = model_at(context.model, 0), data_at(context.data, 0)
    forces, match = doubles(data.efc_force), 0
    for row in range(data.ne + data.nf + data.nl):  # the rows of all else include these, in the same order
        while match < own.nefc and not _is_same_row(own, match, data, row):
            match += 1
        if match < own.nefc and ints(data.efc_J_rownnz)[row]:
            dof = ints(data.efc_J_colind)[ints(data.efc_J_rowadr)[row]]
            if not tree_at(context.trees, ints(model.dof_treeid)[dof]).in_scene:
                forces[row] = doubles(own.efc_force)[match]
        match += 1
    for index in range(data.ncon):
        contact = contact_at(data.contact, index)
        shared = contact.efc_address >= 0 and not tree_at(context.trees, _either_tree(context, contact)).in_scene
        for number in range(own.ncon if shared else 0):
            copy = contact_at(own.contact, number)
            if _pair_of(copy) == _pair_of(contact) and vector_at(copy.pos, 0) == vector_at(contact.pos, 0):
                force, torque, _ = contact_wrench(context, 0, number)
                _set_force(data, contact, force, torque)


@inlined
def _is_same_row(one: Any, row: int, other: Any, other_row: int) -> bool:
    same_type = ints(one.efc_type)[row] == ints(other.efc_type)[other_row]
    return same_type and ints(one.efc_id)[row] == ints(other.efc_id)[other_row]  # type: ignore[no-any-return]


@inlined
def _set_force(data: Any, contact: Any, force: Any, torque: Any) -> None:
    """A pyramid's normal force is the sum of its edges', and each friction is μ times the difference of two."""
    rows = doubles(data.efc_force + 8 * contact.efc_address)
    normal = dot(force, vector_at(contact.frame, 0))
    pyramid = ints(data.efc_type)[contact.efc_address] == _PYRAMID
    rows[0] = normal
    for axis in range(1, contact.dim):
        part = dot(force if axis < 3 else torque, vector_at(contact.frame, 3 * (axis % 3)))
        if pyramid:
            share, lean = normal / (contact.dim - 1), part / contact.friction[axis - 1]
            rows[2 * axis - 2], rows[2 * axis - 1] = (share + lean) / 2, (share - lean) / 2
        else:
            rows[axis] = part
