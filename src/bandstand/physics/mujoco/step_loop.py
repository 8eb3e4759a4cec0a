"""The step loop. It runs MuJoCo's stages one by one, so that commands and surfaces can act between them."""

from math import inf
from typing import Any

import mujoco

from bandstand.physics.actuator_kernels import clamp, drive_at, plan, settle
from bandstand.physics.mujoco.broadphase import collide
from bandstand.physics.mujoco.c_api import OPTIONS, WARNINGS, data_at, model_at, option_at, versioned_kernel, warning_at
from bandstand.physics.mujoco.constraint_rows import ease_overlaps, is_of_file, set_weight, shape_joints, shift_gears
from bandstand.physics.mujoco.kernel_records import (
    DIVERGED,
    NO_PARTS_YET,
    NO_SWINGS_YET,
    OUT_OF_MEMORY,
    PARTS_WANTED,
    SWINGS_WANTED,
    axis_at,
    context_at,
)
from bandstand.physics.native import ask_address, call, call_kernel, copy_doubles, doubles, flags, ints
from bandstand.support.jit import inlined, spliced

_FASTEST = 1e6
"""In metres or radians a second. Anything faster has diverged."""
_STRONGEST = 1e9
"""What stands for an effort without limit."""
HARDEST = _STRONGEST**2
"""A greater acceleration has diverged, and in a solver would end the process."""
_GENTLE = 0.1
"""A gain that changes less than this share of the velocity in a step needs no implicit integration."""
_PAST_LIMIT = 1 + 1e-4
"""A velocity limit holds this much above itself, so as not to share the load of a motor that runs at it."""
_NO_CONTACTS = int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
_MOTOR_ROW = int(mujoco.mjtConstraint.mjCNSTR_FRICTION_TENDON)
_SPEED_ROW = int(mujoco.mjtConstraint.mjCNSTR_LIMIT_TENDON)
_CONTACTS_FULL = int(mujoco.mjtWarning.mjWARN_CONTACTFULL)
_CONSTRAINTS_FULL = int(mujoco.mjtWarning.mjWARN_CNSTRFULL)


@versioned_kernel
def advance(address: int, count: int) -> int:
    """Take steps, and return the fault that stopped them, if any. The state is then that before the faulty step."""
    context = context_at(address, 0)
    users_handler = ask_address(context.set_log_handler, (context.log_handler,))
    fault = _take_steps(context, address, count)
    ask_address(context.set_log_handler, (users_handler,))
    return fault


@spliced
def _take_steps(context: Any, address: int, count: int) -> int:
    model, data = model_at(context.model, 0), data_at(context.data, 0)
    for left in range(count - 1, -1, -1):
        copy_doubles(data.qpos, context.last_qpos, model.nq)
        copy_doubles(data.qvel, context.last_qvel, model.nv)
        context.own_step = not context.scenes_alone or context.effect_count or context.carried or context.sliding
        if context.own_step and not _find_contacts(context, address, model, data):
            lack = context.part_pair_count
            return PARTS_WANTED if lack == NO_PARTS_YET else SWINGS_WANTED if lack == NO_SWINGS_YET else OUT_OF_MEMORY
        smooth = _apply_drives(context, model, data)
        if context.effect_count:
            call_kernel(context.apply_effects, (address,))
        if context.scene_count:
            context.sensing, smooth = left == 0, False  # only the last step's readings can be read
            call_kernel(context.start_scenes, (address,))
            if context.fault:
                return context.fault  # type: ignore[no-any-return]
        if context.own_step:
            fault = _solve_and_integrate(context, address, model, data, smooth)
            if fault:
                return fault
        if context.scene_count:
            call_kernel(context.finish_scenes, (address,))
        if context.lifted:
            call(context.mj_integratePos, (context.model, data.qpos, context.lift, context.step**2))
            context.lifted = False
            for dof in range(model.nv):
                doubles(context.lift)[dof] = 0.0
        if not is_sane(context, model, data.qvel, _FASTEST):
            copy_doubles(context.last_qpos, data.qpos, model.nq)
            copy_doubles(context.last_qvel, data.qvel, model.nv)
            return DIVERGED
        _record_step(context, model, data)
        if context.carried:
            call_kernel(context.carry_links, (address, context.step))
    return 0


@spliced
def _solve_and_integrate(context: Any, address: int, model: Any, data: Any, smooth: bool) -> int:
    """Take the rest of a step whose contacts and commands are known. Return the fault that stopped it, if any."""
    both = context.model, context.data
    if not _make_constraints(context, data):
        return OUT_OF_MEMORY
    call(context.mj_fwdAcceleration, both)
    if not is_sane(context, model, data.qacc_smooth, HARDEST):
        return DIVERGED
    if context.free_body_count:
        call_kernel(context.balance, (address,))
    if context.pyramidal:
        call(context.mj_fwdConstraint, both)
    else:
        call_kernel(context.solve, (address,))
        if context.full:
            return OUT_OF_MEMORY
    for slot in range(context.drive_count):
        axis_at(context.axes, slot).offset = motor_effort(context, data, slot)
    _integrate(context, model, data, smooth)
    if context.free_body_count:
        call_kernel(context.move_centres, (address,))
    return 0


@spliced
def _find_contacts(context: Any, address: int, model: Any, data: Any) -> bool:
    """Work out poses, velocities and contacts, which changes no state. Return False if the step cannot be taken."""
    both, options = (context.model, context.data), option_at(context.model + OPTIONS, 0)
    contacts_full = warning_at(context.data + WARNINGS, _CONTACTS_FULL)
    contacts_full.number = context.part_pair_count = 0
    call(context.mj_kinematics, both)
    call(context.mj_comPos, both)
    call(context.mj_flex, both)
    call(context.mj_tendon, both)
    options.disableflags |= 0 if model.nflex else _NO_CONTACTS  # with none to find, this only clears the last step's
    call(context.mj_collision, both)
    options.disableflags &= ~_NO_CONTACTS
    call(context.mj_fwdVelocity, both)
    return not contacts_full.number and data.ncon <= context.contact_room and collide(context, address, model, data)


@inlined
def _make_constraints(context: Any, data: Any) -> bool:
    """Work out the inertia and the rows of constraints. Return False if there is no room for them."""
    both, constraints_full = (context.model, context.data), warning_at(context.data + WARNINGS, _CONSTRAINTS_FULL)
    constraints_full.number = 0
    call(context.mj_makeM, both)
    call(context.mj_factorM, both)
    shift_gears(context, data)
    call(context.mj_makeConstraint, both)
    if context.pyramidal:
        call(context.mj_island, both)
    call(context.mj_referenceConstraint, both)
    shape_joints(context, data)
    shape_motors(context, data)
    if context.pyramidal:
        ease_overlaps(context, data)
    if context.dual:
        call(context.mj_projectConstraint, both)
    return not constraints_full.number


@inlined
def _integrate(context: Any, model: Any, data: Any, smooth: bool) -> None:
    """Move the state on by the accelerations that were solved for. RK4 serves only a step in which all is `smooth`."""
    if context.runge_kutta and smooth and data.nefc == data.ne and not (data.ncon or model.nflex):
        call(context.mj_RungeKutta, (context.model, context.data, 4))
        return
    if context.implicit or context.runge_kutta:
        # These integrators start from forces, in which stiff constraints magnify what the solver left undone.
        call(context.mj_mulM, (context.model, context.data, data.qfrc_constraint, data.qacc))
        for dof in range(model.nv):
            doubles(data.qfrc_constraint)[dof] -= doubles(data.qfrc_smooth)[dof]
    call(context.mj_implicit if context.implicit else context.mj_Euler, (context.model, context.data))


@inlined
def _apply_drives(context: Any, model: Any, data: Any) -> bool:
    """Set each axis's force, or switch its motor on. Return whether all forces are explicit.

    A force −c v is integrated implicitly by adding h c to the axis's inertia. MuJoCo's own implicit damping comes
    after its constraints, which would then miss their marks.
    """
    applied, armature, qvel, step = (
        doubles(data.qfrc_applied),
        doubles(model.dof_armature),
        doubles(data.qvel),
        context.step,
    )
    for dof in range(model.nv):
        applied[dof] = -doubles(context.damping)[dof] * qvel[dof]
    smooth = True
    for slot in range(context.drive_count):
        axis, drive = axis_at(context.axes, slot), drive_at(context.drives, slot)
        velocity = qvel[axis.dof]
        plan(context.drives, context.orders, slot, doubles(data.qpos)[axis.qpos], velocity, context.steps, step)
        strength, axis.offset, axis.row = 0.0, clamp(drive.force, drive.least, drive.most), -1
        if drive.gain * step * drive.mobility < _GENTLE or drive.least == drive.most:
            drive.gain = 0.0
        elif drive.gain == inf or not _stays_in_bounds(drive, velocity):
            axis.offset, strength = _middle_and_radius(drive)
        smooth = smooth and drive.gain == 0
        armature[axis.dof] = doubles(context.armature)[axis.dof] + (0.0 if strength else step * drive.gain)
        doubles(model.tendon_frictionloss)[context.first_motor + slot] = strength
        applied[axis.dof] += axis.offset
        if axis.binds_speed:
            _watch_speed(context, model, data, slot)
    return smooth


@inlined
def _watch_speed(context: Any, model: Any, data: Any, slot: int) -> None:
    """Have MuJoCo make a row for an axis that may reach its velocity limit in this step, as a limit of its tendon."""
    axis, tendon = axis_at(context.axes, slot), context.first_motor + slot
    velocity, position = doubles(data.qvel)[axis.dof], doubles(data.qpos)[axis.qpos]
    soon = velocity + 2 * context.step * doubles(context.acceleration)[axis.dof]
    soon = soon if abs(soon) > abs(velocity) else velocity
    flags(model.tendon_limited)[tendon] = abs(soon) > drive_at(context.drives, slot).velocity_limit
    beyond = position - 2.0 if soon > 0 else position + 1.0
    doubles(model.tendon_range)[2 * tendon], doubles(model.tendon_range)[2 * tendon + 1] = beyond, beyond + 1.0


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
def shape_motors(context: Any, data: Any) -> None:
    """Make the rows of the drives' tendons into their motors and velocity limits."""
    for row in range(data.ne, data.ne + data.nf + data.nl):
        if is_of_file(context, data, row):
            continue
        if ints(data.efc_type)[row] == _SPEED_ROW:
            drive = drive_at(context.drives, ints(data.efc_id)[row] - context.first_motor)
            set_weight(data, row, _rigid_weight(drive))
            doubles(data.efc_aref)[row] = (
                -(_PAST_LIMIT * drive.velocity_limit + doubles(data.efc_vel)[row]) / context.step
            )
        elif ints(data.efc_type)[row] == _MOTOR_ROW:
            slot = ints(data.efc_id)[row] - context.first_motor
            axis, drive = axis_at(context.axes, slot), drive_at(context.drives, slot)
            weight, aref = context.step * drive.gain, 0.0
            if drive.gain == inf:
                weight = _rigid_weight(drive)
                aref = (drive.goal - doubles(data.qvel)[axis.dof]) / context.step
            set_weight(data, row, weight)
            doubles(data.efc_aref)[row] = aref + ((0.0 if drive.gain == inf else drive.force) - axis.offset) / weight
            axis.row = row


@inlined
def _rigid_weight(drive: Any) -> float:
    return max(1e4, 1e5 * drive.inertia)


@inlined
def motor_effort(context: Any, data: Any, slot: int) -> float:
    """Return the whole of an axis's effort, once the constraints of an mjData are solved."""
    axis, drive = axis_at(context.axes, slot), drive_at(context.drives, slot)
    effort: float = axis.offset
    if axis.row >= 0:
        effort += doubles(data.efc_force)[axis.row]
    elif drive.gain < inf:
        effort -= drive.gain * context.step * doubles(data.qacc)[axis.dof]
    return effort


@inlined
def is_sane(context: Any, model: Any, rates: int, bound: float) -> bool:
    """Check a rate of every dof. If one is absurd, blame the dof that was fastest before."""
    sane = True
    for dof in range(model.nv):
        if not abs(doubles(rates)[dof]) < bound:
            before = doubles(context.last_qvel)
            if sane or abs(before[dof]) > abs(before[context.culprit]):
                sane, context.culprit = False, dof
    return sane


@inlined
def _record_step(context: Any, model: Any, data: Any) -> None:
    qvel = doubles(data.qvel)
    for dof in range(model.nv):
        doubles(context.acceleration)[dof] = (qvel[dof] - doubles(context.last_qvel)[dof]) / context.step
    for slot in range(context.drive_count):
        axis = axis_at(context.axes, slot)
        settle(drive_at(context.drives, slot), axis.offset, qvel[axis.dof], context.step)
    context.steps += 1
