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
from bandstand.physics.mujoco.kernel_records import context_at
from bandstand.physics.native import call, doubles

_QPOS, _DOF, _FACTORS = range(3)
"""The columns of a chain's table, which has a row for each axis that moves. The last column is a constant."""
_POSITIONS, _VELOCITIES, _ACCELERATIONS = range(3)
"""The rows of a motion, which has a column for each chosen axis."""
_NO_EFFORTS = np.zeros(0)


class MujocoChain:
    """Some axes, and the others that follow them through couplings.

    Its methods are the `Engine`'s of the same names, for these axes.
    """

    def __init__(self, compiled: CompiledModel, axes: Axes) -> None:
        self._compiled = compiled
        self.slots = np.array([compiled.drives.slot(*key) for key in axes], np.intp)
        self.qpos, self.dofs = (compiled.axes[field][self.slots].astype(np.intp) for field in ("qpos", "dof"))
        rows = following(axes, compiled.translation.couplings)
        table = np.reshape(list(rows.values()), (len(rows), len(axes) + 1))
        addresses = np.reshape([compiled.addresses[key] for key in rows], (-1, 2)).astype(np.intp)
        self._table = np.ascontiguousarray(np.hstack((addresses, table)))
        self._spread = np.zeros((compiled.model.nv, len(axes)))
        """From the velocities of the chosen axes to all of MuJoCo's."""
        self._spread[addresses[:, _DOF]] = table[:, :-1]
        self._motion = np.zeros((3, len(axes)))

    def link_pose(self, positions: Array, link: int) -> Pose:
        self._pose(positions)
        body, probe = self._compiled.body_of(link), self._compiled.probe
        return Pose(probe.xpos[body], probe.xquat[body]) if body else self._compiled.tree.described_pose(link)

    def jacobian(self, positions: Array, link: int, point: Vector) -> Array:
        compiled, full = self._compiled, np.zeros((6, self._compiled.model.nv))
        in_world = self.link_pose(positions, link).apply(point)
        mujoco.mj_jac(compiled.model, compiled.probe, full[:3], full[3:], in_world, compiled.body_of(link))
        return full @ self._spread

    def mass_matrix(self, positions: Array) -> Array:
        self._pose(positions)
        model, probe = self._compiled.model, self._compiled.probe
        armature, model.dof_armature = model.dof_armature.copy(), self._compiled.rotors
        mujoco.mj_makeM(model, probe)
        model.dof_armature = armature
        columns = np.ascontiguousarray(self._spread.T)
        products = np.zeros_like(columns)
        for product, column in zip(products, columns, strict=True):
            mujoco.mj_mulM(model, probe, product, column)
        return np.asarray(products @ self._spread)

    def inverse_dynamics(self, positions: Array, velocities: Array, accelerations: Array) -> Array:
        motion, efforts = self._motion, np.empty(len(self.slots))
        motion[_POSITIONS], motion[_VELOCITIES] = (
            one_each(positions, len(self.slots), "positions"),
            one_each(velocities, len(self.slots), "velocities"),
        )
        motion[_ACCELERATIONS] = one_each(accelerations, len(self.slots), "accelerations")
        _solve(self._compiled.address, self._table, motion, efforts)
        return efforts

    def _pose(self, positions: Array) -> None:
        self._motion[_POSITIONS] = one_each(positions, len(self.slots), "positions")
        _solve(self._compiled.address, self._table, self._motion, _NO_EFFORTS)


@versioned_kernel
def _solve(address: int, table: Array, motion: Array, efforts: Array) -> None:
    """Pose the probe. Then, if there are `efforts` to fill, run the recursive Newton-Euler algorithm on it."""
    context = context_at(address, 0)
    model, probe, both = model_at(context.model, 0), data_at(context.probe, 0), (context.model, context.probe)
    copy_to_probe(context)
    context.probe_steps = -1
    qpos, qvel, qacc, forces = doubles(probe.qpos), doubles(probe.qvel), doubles(probe.qacc), doubles(probe.qfrc_smooth)
    for dof in range(model.nv):
        qvel[dof] = qacc[dof] = 0.0
    for row in range(len(table)):
        place, dof = int(table[row, _QPOS]), int(table[row, _DOF])
        qpos[place] = table[row, -1]
        for axis in range(motion.shape[1]):
            qpos[place] += table[row, _FACTORS + axis] * motion[_POSITIONS, axis]
            qvel[dof] += table[row, _FACTORS + axis] * motion[_VELOCITIES, axis]
            qacc[dof] += table[row, _FACTORS + axis] * motion[_ACCELERATIONS, axis]
    call(context.mj_kinematics, both)
    call(context.mj_comPos, both)
    if len(efforts):
        call(context.mj_comVel, both)
        call(context.mj_passive, both)
        call(context.mj_rne, (context.model, context.probe, 1, probe.qfrc_smooth))
    for axis in range(len(efforts)):
        efforts[axis] = 0.0
        for row in range(len(table)):
            dof = int(table[row, _DOF])
            own = doubles(context.described_damping)[dof] * qvel[dof] + doubles(context.rotors)[dof] * qacc[dof]
            passive = doubles(probe.qfrc_passive)[dof] - doubles(probe.qfrc_damper)[dof]
            efforts[axis] += table[row, _FACTORS + axis] * (forces[dof] + own - passive)
