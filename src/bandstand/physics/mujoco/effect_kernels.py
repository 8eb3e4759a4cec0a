"""The parts of the step loop that run effects, and that move the links which no force moves.

The loop calls them by address, so that only worlds that need them wait for them to be compiled.
"""

from typing import Any

from bandstand.geometry.pose import Quaternion, Vector
from bandstand.physics import effects
from bandstand.physics.actuator_kernels import order_at
from bandstand.physics.effect_table import effect_at, run_effect
from bandstand.physics.mujoco.c_api import data_at, model_at, spatial_at, versioned_kernel
from bandstand.physics.mujoco.kernel_records import axis_at, context_at, twist_at
from bandstand.physics.native import doubles, ints, longs
from bandstand.physics.vectors import cross, plus, quaternion_at, rotated, store, store_quaternion, turned, vector_at
from bandstand.support.jit import inlined


@versioned_kernel
def apply_effects(address: int) -> None:
    """Sum the effects' wrenches. MuJoCo applies a body's at its centre of mass."""
    context = context_at(address, 0)
    model, data = model_at(context.model, 0), data_at(context.data, 0)
    applied = doubles(data.xfrc_applied)
    for index in range(6 * model.nbody):
        applied[index] = 0.0
    for number in range(context.effect_count):
        effect = effect_at(context.effects, number)
        if effect.moves:
            continue
        for row in range(effect.link_count):
            body = longs(effect.bodies)[row]
            position = vector_at(doubles(data.xpos), 3 * body)
            arm = plus(position, vector_at(doubles(data.subtree_com), 3 * ints(model.body_rootid)[body]), -1.0)
            spin, velocity = spatial_at(data.cvel, body)
            velocity = plus(velocity, cross(spin, arm), 1.0)
            carried, carried_spin = carried_motion(context, model, data, body, position)
            orientation = quaternion_at(doubles(data.xquat), 4 * body)
            _write_state(
                effect, row, position, orientation, plus(velocity, carried, 1.0), plus(spin, carried_spin, 1.0)
            )
        _run(context, data, effect)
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
    context = context_at(address, 0)
    model, data = model_at(context.model, 0), data_at(context.data, 0)
    positions, orientations = doubles(data.mocap_pos), doubles(data.mocap_quat)
    for mocap in range(model.nmocap):
        twist = twist_at(context.twists, mocap)
        position = plus(vector_at(positions, 3 * mocap), vector_at(twist.linear, 0), elapsed)
        _place(
            data,
            mocap,
            position,
            turned(quaternion_at(orientations, 4 * mocap), vector_at(twist.angular, 0), elapsed),
        )
    for number in range(context.effect_count):
        effect = effect_at(context.effects, number)
        if not effect.moves:
            continue
        for row in range(effect.link_count):
            mocap = ints(model.body_mocapid)[longs(effect.bodies)[row]]
            twist = twist_at(context.twists, mocap)
            position, orientation = vector_at(positions, 3 * mocap), quaternion_at(orientations, 4 * mocap)
            _write_state(effect, row, position, orientation, vector_at(twist.linear, 0), vector_at(twist.angular, 0))
        _run(context, data, effect)
        for row in range(effect.link_count):
            mocap = ints(model.body_mocapid)[longs(effect.bodies)[row]]
            state, twist = doubles(effect.states + 8 * effects.STATE_COLUMNS * row), twist_at(context.twists, mocap)
            _place(data, mocap, vector_at(state, effects.POSITION), quaternion_at(state, effects.QUATERNION))
            store(twist.linear, 0, vector_at(state, effects.LINEAR_VELOCITY))
            store(twist.angular, 0, vector_at(state, effects.ANGULAR_VELOCITY))


@inlined
def carried_motion(context: Any, model: Any, data: Any, body: int, point: Vector) -> tuple[Vector, Vector]:
    """Return the velocity and the spin that a point on a body has from the mocap body at its root, if there is one."""
    root = ints(model.body_rootid)[body]
    mocap = ints(model.body_mocapid)[root]
    if mocap < 0:
        return (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    spin = vector_at(twist_at(context.twists, mocap).angular, 0)
    arm = plus(point, vector_at(doubles(data.xpos), 3 * root), -1.0)
    return plus(vector_at(twist_at(context.twists, mocap).linear, 0), cross(spin, arm), 1.0), spin


@inlined
def _place(data: Any, mocap: int, position: Vector, orientation: Quaternion) -> None:
    store(doubles(data.mocap_pos), 3 * mocap, position)
    store_quaternion(doubles(data.mocap_quat), 4 * mocap, orientation)


@inlined
def _write_state(
    effect: Any, row: int, position: Vector, orientation: Quaternion, velocity: Vector, spin: Vector
) -> None:
    state = doubles(effect.states + 8 * effects.STATE_COLUMNS * row)
    store(state, effects.POSITION, position)
    store_quaternion(state, effects.QUATERNION, orientation)
    store(state, effects.LINEAR_VELOCITY, velocity)
    store(state, effects.ANGULAR_VELOCITY, spin)


@inlined
def _run(context: Any, data: Any, effect: Any) -> None:
    """Run an effect whose states are written, handing its axes in and out."""
    for row in range(effect.axis_count):
        slot = longs(effect.slots)[row]
        axis, target = axis_at(context.axes, slot), order_at(context.orders, slot).target
        reading = (doubles(data.qpos)[axis.qpos], doubles(data.qvel)[axis.dof], target)
        store(doubles(effect.axes), effects.AXIS_COLUMNS * row, reading)
    run_effect(effect, context.steps * context.step, context.step)
    for row in range(effect.axis_count):
        target = doubles(effect.axes)[effects.AXIS_COLUMNS * row + effects.AXIS_TARGET]
        order_at(context.orders, longs(effect.slots)[row]).target = target


@inlined
def surface_velocity(data: Any, geom: Any, body: int, point: Vector, outward: Vector) -> Vector:
    """Return how the surface of a `GEOM` that slides moves over its body, at a point with an outward normal."""
    orientation = quaternion_at(doubles(data.xquat), 4 * body)
    arm = plus(point, vector_at(doubles(data.xpos), 3 * body), -1.0)
    turning = cross(rotated(orientation, vector_at(geom.angular, 0)), arm)
    running = cross(rotated(orientation, vector_at(geom.belt, 0)), outward)
    return plus(plus(rotated(orientation, vector_at(geom.linear, 0)), turning, 1.0), running, 1.0)
