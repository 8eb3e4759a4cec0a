"""The parts of the step loop that run effects, and that move the links which no force moves.

The loop calls them by address, so that only worlds that need them wait for them to be compiled.
"""

from typing import Any

from bandstand.geometry.pose import Quaternion, Vector
from bandstand.physics import effects
from bandstand.physics.actuator_kernels import order_at
from bandstand.physics.effect_table import effect_at, run_effect
from bandstand.physics.mujoco.c_api import data_at, model_at, versioned_kernel
from bandstand.physics.mujoco.kernel_records import axis_at, machine_at
from bandstand.physics.native import doubles, ints, longs
from bandstand.physics.vectors import cross, plus, quaternion_at, store, turned, vector_at
from bandstand.support.jit import inlined


@versioned_kernel
def apply_effects(address: int) -> None:
    """Sum the effects' wrenches. MuJoCo applies a body's at its centre of mass."""
    machine = machine_at(address, 0)
    model, data = model_at(machine.model, 0), data_at(machine.data, 0)
    applied = doubles(data.xfrc_applied)
    for index in range(6 * model.nbody):
        applied[index] = 0.0
    for number in range(machine.effect_count):
        effect = effect_at(machine.effects, number)
        if effect.moves:
            continue
        for row in range(effect.link_count):
            body = longs(effect.bodies)[row]
            position = vector_at(doubles(data.xpos), 3 * body)
            arm = plus(position, vector_at(doubles(data.subtree_com), 3 * ints(model.body_rootid)[body]), -1.0)
            spin = vector_at(doubles(data.cvel), 6 * body)
            velocity = plus(vector_at(doubles(data.cvel), 6 * body + 3), cross(spin, arm), 1.0)
            carried, carried_spin = carried_motion(machine, model, data, body, position)
            orientation = quaternion_at(doubles(data.xquat), 4 * body)
            _write_state(
                effect, row, position, orientation, plus(velocity, carried, 1.0), plus(spin, carried_spin, 1.0)
            )
        _run(machine, data, effect)
        for row in range(effect.link_count):
            body = longs(effect.bodies)[row]
            force = vector_at(doubles(effect.wrenches), effects.WRENCH_COLUMNS * row + effects.FORCE)
            torque = vector_at(doubles(effect.wrenches), effects.WRENCH_COLUMNS * row + effects.TORQUE)
            arm = plus(vector_at(doubles(data.xpos), 3 * body), vector_at(doubles(data.xipos), 3 * body), -1.0)
            store(applied, 6 * body, plus(vector_at(applied, 6 * body), force, 1.0))
            store(
                applied, 6 * body + 3, plus(vector_at(applied, 6 * body + 3), plus(torque, cross(arm, force), 1.0), 1.0)
            )


@versioned_kernel
def carry_links(address: int, elapsed: float) -> None:
    """Let mocap bodies coast, and then put those of effects where their kernels say."""
    machine = machine_at(address, 0)
    model, data = model_at(machine.model, 0), data_at(machine.data, 0)
    positions, orientations, twists = doubles(data.mocap_pos), doubles(data.mocap_quat), doubles(machine.twists)
    for mocap in range(model.nmocap):
        position = plus(vector_at(positions, 3 * mocap), vector_at(twists, 6 * mocap), elapsed)
        _place(
            data,
            mocap,
            position,
            turned(quaternion_at(orientations, 4 * mocap), vector_at(twists, 6 * mocap + 3), elapsed),
        )
    for number in range(machine.effect_count):
        effect = effect_at(machine.effects, number)
        if not effect.moves:
            continue
        for row in range(effect.link_count):
            mocap = ints(model.body_mocapid)[longs(effect.bodies)[row]]
            position, orientation = vector_at(positions, 3 * mocap), quaternion_at(orientations, 4 * mocap)
            _write_state(
                effect, row, position, orientation, vector_at(twists, 6 * mocap), vector_at(twists, 6 * mocap + 3)
            )
        _run(machine, data, effect)
        for row in range(effect.link_count):
            mocap = ints(model.body_mocapid)[longs(effect.bodies)[row]]
            state = doubles(effect.states + 8 * effects.STATE_COLUMNS * row)
            _place(data, mocap, vector_at(state, effects.POSITION), quaternion_at(state, effects.QUATERNION))
            store(twists, 6 * mocap, vector_at(state, effects.LINEAR_VELOCITY))
            store(twists, 6 * mocap + 3, vector_at(state, effects.ANGULAR_VELOCITY))


@inlined
def carried_motion(machine: Any, model: Any, data: Any, body: int, point: Vector) -> tuple[Vector, Vector]:
    """Return the velocity and the spin that a point on a body has from the mocap body at its root, if there is one."""
    root = ints(model.body_rootid)[body]
    mocap = ints(model.body_mocapid)[root]
    if mocap < 0:
        return (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    spin = vector_at(doubles(machine.twists), 6 * mocap + 3)
    arm = plus(point, vector_at(doubles(data.xpos), 3 * root), -1.0)
    return plus(vector_at(doubles(machine.twists), 6 * mocap), cross(spin, arm), 1.0), spin


@inlined
def _place(data: Any, mocap: int, position: Vector, orientation: Quaternion) -> None:
    store(doubles(data.mocap_pos), 3 * mocap, position)
    for part in range(4):
        doubles(data.mocap_quat)[4 * mocap + part] = orientation[part]


@inlined
def _write_state(
    effect: Any, row: int, position: Vector, orientation: Quaternion, velocity: Vector, spin: Vector
) -> None:
    state = doubles(effect.states + 8 * effects.STATE_COLUMNS * row)
    store(state, effects.POSITION, position)
    for part in range(4):
        state[effects.QUATERNION + part] = orientation[part]
    store(state, effects.LINEAR_VELOCITY, velocity)
    store(state, effects.ANGULAR_VELOCITY, spin)


@inlined
def _run(machine: Any, data: Any, effect: Any) -> None:
    """Run an effect whose states are written, handing its axes in and out."""
    for row in range(effect.axis_count):
        slot = longs(effect.slots)[row]
        axis, target = axis_at(machine.axes, slot), order_at(machine.orders, slot).target
        reading = (doubles(data.qpos)[axis.qpos], doubles(data.qvel)[axis.dof], target)
        store(doubles(effect.axes), effects.AXIS_COLUMNS * row, reading)
    run_effect(effect, machine.steps * machine.step, machine.step)
    for row in range(effect.axis_count):
        target = doubles(effect.axes)[effects.AXIS_COLUMNS * row + effects.AXIS_TARGET]
        order_at(machine.orders, longs(effect.slots)[row]).target = target
