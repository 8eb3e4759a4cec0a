"""Kinematics and dynamics of a chosen set of axes, worked out on the probe."""

import mujoco
import numpy as np

from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.physics.checks import one_each
from bandstand.physics.dofs import following
from bandstand.physics.engine import Axes
from bandstand.physics.mujoco.c_api import data_at, model_at, versioned_kernel
from bandstand.physics.mujoco.compiled_model import CompiledModel
from bandstand.physics.mujoco.frame_kinematics import copy_to_probe
from bandstand.physics.mujoco.kernel_records import machine_at
from bandstand.physics.native import call, doubles

_QPOS, _DOF, _FACTORS = range(3)
"""The columns of a chain's table, which has a row for each axis that moves. The last column is a constant."""
_NO_EFFORTS = np.zeros(0)


class MujocoChain:
    """Some axes, and the others that follow them through couplings."""

    def __init__(self, machine: CompiledModel, axes: Axes) -> None:
        self._machine = machine
        self.slots = np.array([machine.drives.slot(*key) for key in axes], np.intp)
        self.qpos, self.dofs = (machine.axes[field][self.slots].astype(np.intp) for field in ("qpos", "dof"))
        rows = following(axes, machine.translation.couplings)
        table = np.reshape(list(rows.values()), (len(rows), len(axes) + 1))
        addresses = np.reshape([machine.addresses[key] for key in rows], (-1, 2)).astype(np.intp)
        self._table = np.ascontiguousarray(np.hstack((addresses, table)))
        self._spread = np.zeros((machine.model.nv, len(axes)))
        """From the velocities of the chosen axes to all of MuJoCo's."""
        self._spread[addresses[:, _DOF]] = table[:, :-1]
        self._motion = np.zeros((3, len(axes)))

    def link_pose(self, positions: Array, link: int) -> Pose:
        self._pose(positions)
        body, probe = self._machine.body_of(link), self._machine.probe
        return Pose(probe.xpos[body], probe.xquat[body]) if body else self._machine.tree.described_pose(link)

    def jacobian(self, positions: Array, link: int, point: Vector) -> Array:
        machine, full = self._machine, np.zeros((6, self._machine.model.nv))
        in_world = self.link_pose(positions, link).apply(point)
        mujoco.mj_jac(machine.model, machine.probe, full[:3], full[3:], in_world, machine.body_of(link))
        return full @ self._spread

    def mass_matrix(self, positions: Array) -> Array:
        self._pose(positions)
        model, probe = self._machine.model, self._machine.probe
        armature, model.dof_armature = model.dof_armature.copy(), self._machine.rotors
        mujoco.mj_makeM(model, probe)
        model.dof_armature = armature
        columns = np.ascontiguousarray(self._spread.T)
        products = np.zeros_like(columns)
        for product, column in zip(products, columns, strict=True):
            mujoco.mj_mulM(model, probe, product, column)
        return np.asarray(products @ self._spread)

    def inverse_dynamics(self, positions: Array, velocities: Array, accelerations: Array) -> Array:
        motion, efforts = self._motion, np.empty(len(self.slots))
        motion[0], motion[1] = (
            one_each(positions, len(self.slots), "positions"),
            one_each(velocities, len(self.slots), "velocities"),
        )
        motion[2] = one_each(accelerations, len(self.slots), "accelerations")
        _solve(self._machine.address, self._table, motion, efforts)
        return efforts

    def _pose(self, positions: Array) -> None:
        self._motion[0] = one_each(positions, len(self.slots), "positions")
        _solve(self._machine.address, self._table, self._motion, _NO_EFFORTS)


@versioned_kernel
def _solve(address: int, table: Array, motion: Array, efforts: Array) -> None:
    """Pose the probe. Then, if there are `efforts` to fill, run the recursive Newton-Euler algorithm on it."""
    machine = machine_at(address, 0)
    model, probe, both = model_at(machine.model, 0), data_at(machine.probe, 0), (machine.model, machine.probe)
    copy_to_probe(machine)
    machine.probe_steps = -1
    qpos, qvel, qacc, forces = doubles(probe.qpos), doubles(probe.qvel), doubles(probe.qacc), doubles(probe.qfrc_smooth)
    for dof in range(model.nv):
        qvel[dof] = qacc[dof] = 0.0
    for row in range(len(table)):
        place, dof = int(table[row, _QPOS]), int(table[row, _DOF])
        qpos[place] = table[row, -1]
        for axis in range(motion.shape[1]):
            qpos[place] += table[row, _FACTORS + axis] * motion[0, axis]
            qvel[dof] += table[row, _FACTORS + axis] * motion[1, axis]
            qacc[dof] += table[row, _FACTORS + axis] * motion[2, axis]
    call(machine.mj_kinematics, both)
    call(machine.mj_comPos, both)
    if len(efforts):
        call(machine.mj_comVel, both)
        call(machine.mj_passive, both)
        call(machine.mj_rne, (machine.model, machine.probe, 1, probe.qfrc_smooth))
    for axis in range(len(efforts)):
        efforts[axis] = 0.0
        for row in range(len(table)):
            dof = int(table[row, _DOF])
            own = doubles(machine.described_damping)[dof] * qvel[dof] + doubles(machine.rotors)[dof] * qacc[dof]
            passive = doubles(probe.qfrc_passive)[dof] - doubles(probe.qfrc_damper)[dof]
            efforts[axis] += table[row, _FACTORS + axis] * (forces[dof] + own - passive)
