"""The step loop. It runs MuJoCo's stages one by one, so that commands and surfaces can act between them."""

from math import inf
from typing import Any

import mujoco

from bandstand.physics.actuator_kernels import clamp, drive_at, plan, settle
from bandstand.physics.mujoco.broadphase import collide
from bandstand.physics.mujoco.c_api import DISABLE_FLAGS, WARNINGS, data_at, model_at, versioned_kernel
from bandstand.physics.mujoco.constraint_rows import mend_sliding, set_weight, shape_contacts, shape_joints
from bandstand.physics.mujoco.kernel_records import DIVERGED, OUT_OF_MEMORY, axis_at, machine_at
from bandstand.physics.native import call, call_kernel, copy_doubles, doubles, ints
from bandstand.support.jit import inlined

_FASTEST = 1e6
"""In metres or radians a second. Anything faster has diverged."""
_STRONGEST = 1e9
"""What stands for an effort without limit."""
_MOST_SOLVES = 4
_GENTLE = 0.1
"""A gain that changes less than this share of the velocity in a step needs no implicit integration."""
_NO_CONTACTS = int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
_MOTOR_ROW = int(mujoco.mjtConstraint.mjCNSTR_FRICTION_TENDON)
_CONTACTS_FULL = 2 * int(mujoco.mjtWarning.mjWARN_CONTACTFULL) + 1
_CONSTRAINTS_FULL = 2 * int(mujoco.mjtWarning.mjWARN_CNSTRFULL) + 1


@versioned_kernel
def advance(address: int, count: int) -> int:
    """Take steps, and return the fault that stopped them, if any. The state is then that before the faulty step."""
    machine = machine_at(address, 0)
    model, data, both = model_at(machine.model, 0), data_at(machine.data, 0), (machine.model, machine.data)
    for _ in range(count):
        copy_doubles(data.qpos, machine.last_qpos, model.nq)
        copy_doubles(data.qvel, machine.last_qvel, model.nv)
        smooth = _apply_drives(machine, model, data)
        if not _make_constraints(machine, model, data, address):
            return OUT_OF_MEMORY
        if machine.effect_count:
            call_kernel(machine.apply_effects, (address,))
        call(machine.mj_fwdAcceleration, both)
        if not _is_sane(machine, model, data.qacc_smooth, _STRONGEST**2):  # the solver would end the process
            return DIVERGED
        for _ in range(_MOST_SOLVES):
            call(machine.mj_fwdConstraint, both)
            if not mend_sliding(machine, data):
                break
        if machine.heap_room:
            call_kernel(machine.solve_heaps, (address,))
        _collect_motors(machine, data)
        if machine.runge_kutta and smooth and data.nefc == data.ne and not model.nflex:
            call(machine.mj_RungeKutta, (machine.model, machine.data, 4))
        elif machine.implicit:
            # This integrator starts from forces, in which stiff constraints magnify what the solver left undone.
            call(machine.mj_mulM, (machine.model, machine.data, data.qfrc_constraint, data.qacc))
            for dof in range(model.nv):
                doubles(data.qfrc_constraint)[dof] -= doubles(data.qfrc_smooth)[dof]
            call(machine.mj_implicit, both)
        else:
            call(machine.mj_Euler, both)
        if not _is_sane(machine, model, data.qvel, _FASTEST):
            copy_doubles(machine.last_qpos, data.qpos, model.nq)
            copy_doubles(machine.last_qvel, data.qvel, model.nv)
            return DIVERGED
        _record_step(machine, model, data)
        if machine.carried:
            call_kernel(machine.carry_links, (address, machine.step))
    return 0


@inlined
def _make_constraints(machine: Any, model: Any, data: Any, address: int) -> bool:
    """Run the stages that depend on position and velocity. Return False if there is no room for the constraints."""
    both, flags, warnings = (
        (machine.model, machine.data),
        ints(machine.model + DISABLE_FLAGS),
        ints(machine.data + WARNINGS),
    )
    warnings[_CONTACTS_FULL] = warnings[_CONSTRAINTS_FULL] = 0
    call(machine.mj_kinematics, both)
    call(machine.mj_comPos, both)
    call(machine.mj_flex, both)
    call(machine.mj_tendon, both)
    call(machine.mj_makeM, both)
    call(machine.mj_factorM, both)
    flags[0] |= 0 if model.nflex else _NO_CONTACTS  # with none to find, this only clears the last step's
    call(machine.mj_collision, both)
    flags[0] &= ~_NO_CONTACTS
    if not collide(machine, model, data):
        return False
    if machine.heap_room:
        call_kernel(machine.claim_heaps, (address,))
    call(machine.mj_makeConstraint, both)
    call(machine.mj_island, both)
    call(machine.mj_fwdVelocity, both)
    shape_joints(machine, data)
    _shape_motors(machine, data)
    shape_contacts(machine, model, data)
    if machine.dual:
        call(machine.mj_projectConstraint, both)
    return not (warnings[_CONTACTS_FULL] or warnings[_CONSTRAINTS_FULL])


@inlined
def _apply_drives(machine: Any, model: Any, data: Any) -> bool:
    """Set each axis's force, or switch its motor on. Return whether all forces are explicit.

    A force −c v is integrated implicitly by adding h c to the axis's inertia. MuJoCo's own implicit damping comes
    after its constraints, which would then miss their marks.
    """
    applied, armature, qvel, step = (
        doubles(data.qfrc_applied),
        doubles(model.dof_armature),
        doubles(data.qvel),
        machine.step,
    )
    for dof in range(model.nv):
        applied[dof] = -doubles(machine.damping)[dof] * qvel[dof]
    smooth = True
    for slot in range(machine.drive_count):
        axis, drive = axis_at(machine.axes, slot), drive_at(machine.drives, slot)
        velocity = qvel[axis.dof]
        plan(machine.drives, machine.orders, slot, doubles(data.qpos)[axis.qpos], velocity, machine.steps, step)
        strength, axis.offset, axis.row = 0.0, clamp(drive.force, drive.least, drive.most), -1
        if drive.gain * step * drive.mobility < _GENTLE or drive.least == drive.most:
            drive.gain = 0.0
        elif drive.gain == inf or not _stays_in_bounds(drive, velocity):
            axis.offset, strength = _middle_and_radius(drive)
        smooth = smooth and drive.gain == 0
        armature[axis.dof] = doubles(machine.armature)[axis.dof] + (0.0 if strength else step * drive.gain)
        doubles(model.tendon_frictionloss)[machine.first_motor + slot] = strength
        applied[axis.dof] += axis.offset
    return smooth


@inlined
def _stays_in_bounds(drive: Any, velocity: float) -> bool:
    """Tell whether a demand is within its bounds now, and would be if the axis were stopped dead."""
    stopped = drive.force + drive.gain * velocity
    return drive.least < min(drive.force, stopped) and max(drive.force, stopped) < drive.most  # type: ignore[no-any-return]


@inlined
def _middle_and_radius(drive: Any) -> tuple[float, float]:
    """MuJoCo's bounds lie evenly about zero, so the middle of a drive's is applied apart."""
    least, most = drive.least, drive.most
    if least == -most:
        return 0.0, min(most, _STRONGEST)
    # A middle that is far off would swamp the other forces.
    reach = 1e3 + 1e5 * drive.inertia + 10 * abs(drive.force) + 2 * min(abs(least), abs(most))
    least, most = max(least, -reach), min(most, reach)
    return (least + most) / 2, (most - least) / 2


@inlined
def _shape_motors(machine: Any, data: Any) -> None:
    for row in range(data.ne, data.ne + data.nf):
        if ints(data.efc_type)[row] == _MOTOR_ROW:
            slot = ints(data.efc_id)[row] - machine.first_motor
            axis, drive = axis_at(machine.axes, slot), drive_at(machine.drives, slot)
            weight, aref = machine.step * drive.gain, 0.0
            if drive.gain == inf:
                weight = max(1e4, 1e5 * drive.inertia)
                aref = (drive.goal - doubles(data.qvel)[axis.dof]) / machine.step
            set_weight(data, row, weight)
            doubles(data.efc_aref)[row] = aref + ((0.0 if drive.gain == inf else drive.force) - axis.offset) / weight
            axis.row = row


@inlined
def _collect_motors(machine: Any, data: Any) -> None:
    """Make each axis's offset the whole of its effort."""
    for slot in range(machine.drive_count):
        axis, drive = axis_at(machine.axes, slot), drive_at(machine.drives, slot)
        if axis.row >= 0:
            axis.offset += doubles(data.efc_force)[axis.row]
        elif drive.gain < inf:
            axis.offset -= drive.gain * machine.step * doubles(data.qacc)[axis.dof]


@inlined
def _is_sane(machine: Any, model: Any, rates: int, bound: float) -> bool:
    """Check a rate of every dof. If one is absurd, blame the dof that was fastest before."""
    sane = True
    for dof in range(model.nv):
        if not abs(doubles(rates)[dof]) < bound:
            before = doubles(machine.last_qvel)
            if sane or abs(before[dof]) > abs(before[machine.culprit]):
                sane, machine.culprit = False, dof
    return sane


@inlined
def _record_step(machine: Any, model: Any, data: Any) -> None:
    qvel = doubles(data.qvel)
    for dof in range(model.nv):
        doubles(machine.acceleration)[dof] = (qvel[dof] - doubles(machine.last_qvel)[dof]) / machine.step
    for slot in range(machine.drive_count):
        axis = axis_at(machine.axes, slot)
        settle(drive_at(machine.drives, slot), axis.offset, qvel[axis.dof], machine.step)
    machine.steps += 1
