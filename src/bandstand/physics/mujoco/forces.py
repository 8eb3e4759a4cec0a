"""The contacts and joint wrenches of the last step.

MuJoCo holds them only until its data is next disturbed, so they are copied out before that, and when they are saved.
"""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from struct import Struct
from typing import Any, Protocol

import mujoco
import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.engine import ContactPoint
from bandstand.physics.mujoco.c_api import (
    OPTIONS,
    contact_at,
    data_at,
    model_at,
    option_at,
    spatial_at,
    struct_address,
    versioned_kernel,
)
from bandstand.physics.mujoco.compiled_model import CompiledModel
from bandstand.physics.mujoco.kernel_records import OWN_SOLVER, context_at, geom_at, scene_at
from bandstand.physics.mujoco.soft_bodies import flex_contacts
from bandstand.physics.mujoco.solver.records import impulse_at, tree_at
from bandstand.physics.native import address_of, call, doubles, ints, record_reader, record_type, reserved
from bandstand.physics.soft_contacts import SoftContact
from bandstand.physics.vectors import composed, cross, dot, plus, quaternion_at, rotated, store, vector_at
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.support.jit import inlined

_CONTACT = record_type(integers="links:2 collisions:2", numbers="position:3 normal:3 depth force:3 torque:3")
"""The fields of a `ContactPoint`."""
_KEPT_CONTACTS = record_type(integers="steps table count spare")
"""For other kernels: where the `count` contacts of the step `steps` are, and where to gather those of a later one."""
SPARE_CONTACTS = 2**16
contact_row_at, kept_contacts_at = record_reader(_CONTACT), record_reader(_KEPT_CONTACTS)
_CONTACT_FIELDS = Struct("4q13d")
_JOINT = record_type(integers="body child", numbers="sign offset:3 turn:4")
"""The body that hangs on a joint, and the joint's frame on its child's body. `sign` is -1 if it hangs upside down."""
_SIDES = np.array([[-1.0], [1.0]])
_NO_CONTACTS = np.zeros(0, _CONTACT)

Records = NDArray[np.void]


@dataclass(frozen=True, slots=True)
class SavedForces:
    """The contacts and joint wrenches of one step, as copies."""

    contacts: Records
    wrenches: Array
    soft_contacts: tuple[SoftContact, ...] = ()

    def renumbered(self, old: Layout, new: Layout) -> "SavedForces":
        """Return the same for another layout, without the contacts of links that it lacks."""
        numbers = np.array([new.link_index.get(placed.name, -1) for placed in old.links])
        contacts = self.contacts.copy()
        contacts["links"] = numbers[contacts["links"]]
        wrenches = np.zeros((len(new.joints), 6))
        for index, placed in enumerate(new.joints):
            if placed.name in old.joint_index:
                wrenches[index] = self.wrenches[old.joint_index[placed.name]]
        soft = (each for each in self.soft_contacts if each.link in new.link_index and each.soft_body in new.models)
        return SavedForces(contacts[(contacts["links"] >= 0).all(axis=1)], wrenches, tuple(soft))


class SceneForces(Protocol):
    """Where the forces on bodies from MJCF are. `Scenes` says what each member means."""

    data: dict[int, Any]

    def entered(self, number: int) -> AbstractContextManager[Any]: ...

    def solvers_of(self, bodies: Any) -> Any: ...


class MujocoForces:
    """Reads the contacts and joint wrenches of the last step when they are first wanted, and keeps them."""

    def __init__(self, compiled: CompiledModel, scenes: SceneForces | None) -> None:
        self._compiled, self._scenes, self._joints = compiled, scenes, _joint_table(compiled)
        self._link_bodies = np.array(compiled.link_bodies, np.intp)
        self._contacts: Records = _NO_CONTACTS
        self._wrenches: Array = np.zeros((len(self._joints), 6))
        self._soft: tuple[SoftContact, ...] = ()
        self._contacts_steps = self._wrenches_steps = self._soft_steps = 0
        self._spare = reserved(SPARE_CONTACTS, _CONTACT)
        self.kept = np.array([0, 0, 0, address_of(self._spare)], np.int64)
        """The fields of `_KEPT_CONTACTS`."""

    def contacts(self, links: Collection[int] | None) -> list[ContactPoint]:
        """Return the contacts of some links, each with that link first, or with None all contacts."""
        found = []
        for row in _CONTACT_FIELDS.iter_unpack(self._contact_table().tobytes()):
            one, other, one_part, other_part, x, y, z, nx, ny, nz, depth, fx, fy, fz, tx, ty, tz = row
            if links is None or one in links:
                parts = (one, other), (one_part, other_part)
                found.append(ContactPoint(*parts, (x, y, z), (nx, ny, nz), depth, (fx, fy, fz), (tx, ty, tz)))
            elif other in links:
                parts = (other, one), (other_part, one_part)
                found.append(ContactPoint(*parts, (x, y, z), (-nx, -ny, -nz), depth, (-fx, -fy, -fz), (-tx, -ty, -tz)))
        return found

    def soft_contacts(self) -> tuple[SoftContact, ...]:
        """Return the contacts of links with soft bodies."""
        compiled = self._compiled
        if compiled.translation.flexes and self._soft_steps != compiled.steps:
            names = list(compiled.translation.flexes)
            found = flex_contacts(compiled.model, compiled.data, compiled.geoms, compiled.layout, names)
            self._soft, self._soft_steps = tuple(found), compiled.steps
        return self._soft

    def wrenches(self) -> Array:
        """Return, for each joint, the force and torque of its parent on its child, in the joint's frame."""
        compiled = self._compiled
        if self._wrenches_steps != compiled.steps and len(self._joints):
            wrenches, scenes = self._wrenches_in(compiled.data), self._scenes
            for number in scenes.data if scenes else ():
                assert scenes
                with scenes.entered(number) as data:
                    solved_there = scenes.solvers_of(self._joints["body"]) == number
                    wrenches[solved_there] = self._wrenches_in(data)[solved_there]
            self._wrenches, self._wrenches_steps = wrenches, compiled.steps
        return self._wrenches

    def save(self) -> SavedForces:
        """Copy everything out. Call it before any change that disturbs MuJoCo's data."""
        soft = self.soft_contacts()
        self._keep(self._contact_table())
        return SavedForces(self._contacts, self.wrenches(), soft)

    def load(self, saved: SavedForces) -> None:
        self._contacts, self._wrenches, self._soft = saved.contacts, saved.wrenches, saved.soft_contacts
        self._contacts_steps = self._wrenches_steps = self._soft_steps = self._compiled.steps
        self._keep(saved.contacts)

    def clear(self) -> None:
        """Report nothing, as after a step that failed."""
        self.load(SavedForces(_NO_CONTACTS, np.zeros((len(self._joints), 6))))

    def _wrenches_in(self, data: Any) -> Array:
        """Return the joints' wrenches by the forces and accelerations that one mjData has of the last step."""
        compiled, model = self._compiled, self._compiled.model
        velocities, applied = data.qvel.copy(), data.xfrc_applied.copy()
        data.qvel = compiled.last_qvel
        if model.body_gravcomp.any():
            data.xfrc_applied[:, :3] -= np.outer(model.body_gravcomp * model.body_mass, model.opt.gravity)
        if data is compiled.data and not compiled.record["pyramidal"]:  # MuJoCo knows nothing of the solver's contacts
            self._apply_contacts()
        with compiled.all_awake():
            mujoco.mj_comPos(model, data)
            mujoco.mj_rnePostConstraint(model, data)
        data.qvel, data.xfrc_applied = velocities, applied
        wrenches = np.zeros((len(self._joints), 6))
        _gather_wrenches(compiled.address, struct_address(data), self._joints, wrenches)
        return wrenches

    def _keep(self, contacts: Records) -> None:
        self.kept[:3] = self._contacts_steps, address_of(contacts) if len(contacts) else 0, len(contacts)

    def _apply_contacts(self) -> None:
        """Add the last step's contacts to the wrenches that are applied to bodies, each at its centre of mass."""
        contacts, data = self._contact_table(), self._compiled.data
        bodies = self._link_bodies[contacts["links"]]
        forces, torques = (contacts[name][:, None] * _SIDES for name in ("force", "torque"))
        torques += np.cross(contacts["position"][:, None] - data.xipos[bodies], forces)
        np.add.at(data.xfrc_applied, bodies, np.concatenate((forces, torques), axis=2))

    def _contact_table(self) -> Records:
        compiled = self._compiled
        if self._contacts_steps != compiled.steps:
            sources = (compiled.data, *(self._scenes.data.values() if self._scenes else ()))
            table = np.empty(sum(data.ncon for data in sources), _CONTACT)
            count = gather_contacts(compiled.address, address_of(table), len(table))
            self._contacts, self._contacts_steps = table[:count], compiled.steps
        return self._contacts


def _joint_table(compiled: CompiledModel) -> Records:
    table = np.zeros(len(compiled.layout.joints), _JOINT)
    for joint, branch in compiled.tree.joint_branches.items():
        child = compiled.layout.joints[joint].child
        child_body = 0 if child == WORLD_INDEX else compiled.link_bodies[child]
        frame = compiled.tree.joint_pose(joint, child if child_body else WORLD_INDEX)
        body = compiled.translation.bodies[branch].id
        table[joint] = body, child_body, -1 if branch.reversed else 1, frame.xyz, frame.wxyz
    return table


@inlined
def contact_source(context: Any, source: int) -> int:
    """Return the address of an mjData with contacts of the last step: for 0 the model's own, and then each scene's."""
    return scene_at(context.scene_list, source).data if source else context.data  # type: ignore[no-any-return]


@inlined
def contact_wrench(context: Any, source: int, index: int) -> tuple[Vector, Vector, bool]:
    """Return the force and torque on the second geom of a `contact_source`'s contact, and whether it is one to report.

    Those of soft bodies are not, nor gaps that bore no load, nor those that a scene handed over.
    """
    address, model, local = contact_source(context, source), model_at(context.model, 0), doubles(context.query)
    contact = contact_at(data_at(address, 0).contact, index)
    force = torque = (0.0, 0.0, 0.0)
    frame, solved_here = contact.frame, source == 0
    if contact.geom[0] < 0 or contact.geom[1] < 0:
        return force, torque, False
    for side in range(2):
        if source and geom_at(context.geoms, contact.geom[side]).scene == source:
            tree = ints(model.body_treeid)[ints(model.geom_bodyid)[contact.geom[side]]]
            solved_here = contact.efc_address < 0 or tree_at(context.trees, tree).in_scene != 0
    if contact.exclude == OWN_SOLVER:
        kept, sign = impulse_at(context.impulses, index), 1.0 if contact.geom[1] > contact.geom[0] else -1.0
        force = plus(force, vector_at(kept.impulse, 0), sign / context.step)
        torque = plus(torque, vector_at(frame, 0), kept.twist / context.step)
    else:
        options = option_at(context.model + OPTIONS, 0)
        cone = options.cone
        options.cone = option_at(scene_at(context.scene_list, source).options, 0).cone if source else cone
        call(context.mj_contactForce, (context.model, address, index, context.query))
        options.cone = cone
        for axis in range(3):
            force = plus(force, vector_at(frame, 3 * axis), local[axis])
            torque = plus(torque, vector_at(frame, 3 * axis), local[3 + axis])
    return force, torque, solved_here and (contact.dist <= 0 or dot(force, vector_at(frame, 0)) > 0)


@versioned_kernel
def gather_contacts(address: int, table: int, room: int) -> int:
    """Write the last step's contacts to an address, as far as there is room, and return how many were written."""
    context, count = context_at(address, 0), 0
    for source in range(context.scene_count + 1):
        data = data_at(contact_source(context, source), 0)
        for index in range(data.ncon):
            force, torque, reported = contact_wrench(context, source, index)
            if not reported or count == room:
                continue
            row, contact, count = contact_row_at(table, count), contact_at(data.contact, index), count + 1
            one, other = geom_at(context.geoms, contact.geom[0]), geom_at(context.geoms, contact.geom[1])
            row.links[0], row.links[1], row.depth = one.link, other.link, max(-contact.dist, 0.0)
            row.collisions[0], row.collisions[1] = one.collision, other.collision
            store(row.position, 0, vector_at(contact.pos, 0))
            store(row.normal, 0, vector_at(contact.frame, 0))
            store(row.force, 0, force)
            store(row.torque, 0, torque)
    return count


@versioned_kernel
def _gather_wrenches(address: int, source: int, joints: Records, wrenches: Array) -> None:
    context = context_at(address, 0)
    model, data = model_at(context.model, 0), data_at(source, 0)
    for index in range(len(joints)):
        joint, zero = joints[index], (0.0, 0.0, 0.0)
        body, child = joint.body, joint.child
        orientation = quaternion_at(doubles(data.xquat), 4 * child)
        origin = plus(vector_at(doubles(data.xpos), 3 * child), rotated(orientation, vector_at(joint.offset, 0)), 1.0)
        arm = plus(vector_at(doubles(data.subtree_com), 3 * ints(model.body_rootid)[body]), origin, -1.0)
        torque, force = spatial_at(data.cfrc_int, body)
        torque = plus(torque, cross(arm, force), 1.0)
        if body:
            w, x, y, z = composed(orientation, quaternion_at(joint.turn, 0))
            store(wrenches[index], 0, plus(zero, rotated((w, -x, -y, -z), force), joint.sign))
            store(wrenches[index], 3, plus(zero, rotated((w, -x, -y, -z), torque), joint.sign))
