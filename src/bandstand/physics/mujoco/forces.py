"""The contacts and joint wrenches of the last step.

MuJoCo holds them only until its data is next disturbed, so they are copied out before that, and when they are saved.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import mujoco
import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.engine import ContactPoint
from bandstand.physics.mujoco.c_api import (
    CONTACT_FRAME,
    CONTACT_POSITION,
    CONTACT_SIZE,
    contact_at,
    data_at,
    model_at,
    versioned_kernel,
)
from bandstand.physics.mujoco.kernel_records import SWEPT, geom_at, heap_contact_at, machine_at
from bandstand.physics.native import call, doubles, ints
from bandstand.physics.vectors import composed, cross, plus, quaternion_at, rotated, store, vector_at
from bandstand.scene.layout import WORLD_INDEX, Layout

if TYPE_CHECKING:
    from bandstand.physics.mujoco.compiled_model import CompiledModel

_LINKS, _COLLISIONS, _POSITION, _NORMAL, _DEPTH, _FORCE, _TORQUE, _COLUMNS = 0, 2, 4, 7, 10, 11, 14, 17
"""The columns of a table of contacts."""
_BODY, _SIGN, _CHILD, _POSE = range(4)
"""The columns of a table of joints: the body that hangs on one, and the joint's frame on its child's body."""


@dataclass(frozen=True, slots=True)
class SavedForces:
    contacts: Array
    wrenches: Array

    def renumbered(self, old: Layout, new: Layout) -> "SavedForces":
        numbers = np.array([new.link_index.get(placed.name, -1) for placed in old.links])
        contacts = self.contacts.copy()
        contacts[:, :_COLLISIONS] = numbers[contacts[:, :_COLLISIONS].astype(np.intp)]
        wrenches = np.zeros((len(new.joints), 6))
        for index, placed in enumerate(new.joints):
            if placed.name in old.joint_index:
                wrenches[index] = self.wrenches[old.joint_index[placed.name]]
        return SavedForces(contacts[(contacts[:, :_COLLISIONS] >= 0).all(axis=1)], wrenches)


class MujocoForces:
    def __init__(self, machine: "CompiledModel") -> None:
        self._machine, self._joints = machine, _joint_table(machine)
        self._contacts: Array = np.zeros((0, _COLUMNS))
        self._wrenches: Array = np.zeros((len(self._joints), 6))
        self._contacts_steps = self._wrenches_steps = 0

    def contacts(self, links: Collection[int] | None) -> list[ContactPoint]:
        found = []
        for row in self._contact_table().tolist():
            one, other, one_part, other_part, x, y, z, nx, ny, nz, depth, fx, fy, fz, tx, ty, tz = row
            if links is None or int(one) in links:
                parts = (int(one), int(other)), (int(one_part), int(other_part))
                found.append(ContactPoint(*parts, (x, y, z), (nx, ny, nz), depth, (fx, fy, fz), (tx, ty, tz)))
            elif int(other) in links:
                parts = (int(other), int(one)), (int(other_part), int(one_part))
                found.append(ContactPoint(*parts, (x, y, z), (-nx, -ny, -nz), depth, (-fx, -fy, -fz), (-tx, -ty, -tz)))
        return found

    def wrenches(self) -> Array:
        machine = self._machine
        if self._wrenches_steps != machine.steps and len(self._joints):
            model, data = machine.model, machine.data
            velocities, applied = data.qvel.copy(), data.xfrc_applied.copy()
            data.qvel = machine.last_qvel
            if model.body_gravcomp.any():
                data.xfrc_applied[:, :3] -= np.outer(model.body_gravcomp * model.body_mass, model.opt.gravity)
            with machine.all_awake():
                mujoco.mj_comPos(model, data)
                mujoco.mj_rnePostConstraint(model, data)
            data.qvel, data.xfrc_applied = velocities, applied
            self._wrenches, self._wrenches_steps = np.zeros((len(self._joints), 6)), machine.steps
            _gather_wrenches(machine.address, self._joints, self._wrenches)
        return self._wrenches

    def save(self) -> SavedForces:
        return SavedForces(self._contact_table(), self.wrenches())

    def load(self, saved: SavedForces) -> None:
        self._contacts, self._wrenches = saved.contacts, saved.wrenches
        self._contacts_steps = self._wrenches_steps = self._machine.steps

    def clear(self) -> None:
        self.load(SavedForces(np.zeros((0, _COLUMNS)), np.zeros((len(self._joints), 6))))

    def _contact_table(self) -> Array:
        machine = self._machine
        if self._contacts_steps != machine.steps:
            table = np.empty((machine.data.ncon, _COLUMNS))
            self._contacts, self._contacts_steps = table[: _gather_contacts(machine.address, table)], machine.steps
        return self._contacts


def _joint_table(machine: "CompiledModel") -> Array:
    table = np.zeros((len(machine.layout.joints), _POSE + 7))
    for joint, branch in machine.tree.joint_branches.items():
        child = machine.layout.joints[joint].child
        child_body = 0 if child == WORLD_INDEX else machine.link_bodies[child]
        frame = machine.tree.joint_pose(joint, child if child_body else WORLD_INDEX)
        body = machine.translation.bodies[branch].id
        table[joint] = body, -1 if branch.reversed else 1, child_body, *frame.xyz, *frame.wxyz
    return table


@versioned_kernel
def _gather_contacts(address: int, table: Array) -> int:
    machine = machine_at(address, 0)
    data, local, count = data_at(machine.data, 0), doubles(machine.frame), 0
    for index in range(data.ncon):
        contact, start = contact_at(data.contact, index), data.contact + index * CONTACT_SIZE
        if contact.geom_0 < 0 or contact.geom_1 < 0:
            continue
        row, frame = table[count], doubles(start + CONTACT_FRAME)
        one, other = geom_at(machine.geoms, contact.geom_0), geom_at(machine.geoms, contact.geom_1)
        row[_LINKS], row[_LINKS + 1], row[_DEPTH] = one.link, other.link, max(-contact.dist, 0.0)
        row[_COLLISIONS], row[_COLLISIONS + 1] = one.collision, other.collision
        store(row, _POSITION, vector_at(doubles(start + CONTACT_POSITION), 0))
        store(row, _NORMAL, vector_at(frame, 0))
        call(machine.mj_contactForce, (machine.model, machine.data, index, machine.frame))
        if contact.exclude == SWEPT:
            impulse = heap_contact_at(machine.heap_contacts, index).impulse
            store(local, 0, plus((0.0, 0.0, 0.0), vector_at(impulse, 0), 1 / machine.step))
        force = torque = (0.0, 0.0, 0.0)
        for axis in range(3):
            force = plus(force, vector_at(frame, 3 * axis), local[axis])
            torque = plus(torque, vector_at(frame, 3 * axis), local[3 + axis])
        store(row, _FORCE, force)
        store(row, _TORQUE, torque)
        count += contact.dist <= 0 or local[0] > 0
    return count


@versioned_kernel
def _gather_wrenches(address: int, joints: Array, wrenches: Array) -> None:
    machine = machine_at(address, 0)
    model, data = model_at(machine.model, 0), data_at(machine.data, 0)
    for index in range(len(joints)):
        joint, zero = joints[index], (0.0, 0.0, 0.0)
        body, child = int(joint[_BODY]), int(joint[_CHILD])
        orientation = quaternion_at(doubles(data.xquat), 4 * child)
        origin = plus(vector_at(doubles(data.xpos), 3 * child), rotated(orientation, vector_at(joint, _POSE)), 1.0)
        arm = plus(vector_at(doubles(data.subtree_com), 3 * ints(model.body_rootid)[body]), origin, -1.0)
        force = vector_at(doubles(data.cfrc_int), 6 * body + 3)
        torque = plus(vector_at(doubles(data.cfrc_int), 6 * body), cross(arm, force), 1.0)
        if body:
            w, x, y, z = composed(orientation, quaternion_at(joint, _POSE + 3))
            store(wrenches[index], 0, plus(zero, rotated((w, -x, -y, -z), force), joint[_SIGN]))
            store(wrenches[index], 3, plus(zero, rotated((w, -x, -y, -z), torque), joint[_SIGN]))
