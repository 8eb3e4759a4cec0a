"""Kernels that turn an axis's command into a demand on an engine, once a step.

An engine calls `plan` before a step and `settle` after it. The demand that `plan` leaves in a drive is

    effort = clamp(force − gain × (the change of velocity in the step), least, most)

or, where `gain` is infinite, whatever effort between `least` and `most` brings the velocity nearest to `goal`.
"""

from math import copysign, inf, sqrt
from typing import Any

from bandstand.physics.native import copy_doubles, doubles, record_reader, record_type
from bandstand.support.jit import inlined

RELEASED, EFFORT, VELOCITY, POSITION, POSITION_LOOP, VELOCITY_LOOP, VOLTAGE = range(7)
PROFILE_TERMS = 6

ORDER = record_type(
    integers="mode profile",
    numbers="target slope effort_min effort_max speed p i d integral_min integral_max offset anti_windup kick",
)
"""A command. `profile` is zero, or the address of a count, that many starts, and their polynomials."""
ORDER_FIELDS = ORDER.itemsize // 8

DRIVE = record_type(
    integers="delay pending",
    numbers="""
        lower upper effort_limit velocity_limit power power_speed inertia mobility
        dead_band half_play resistance inductance motor_constant supply_voltage rotor_inertia gain_error
        integral current effort slack rotor_velocity last_mode aim
        force gain goal least most rotor_yield
    """,
)
"""An axis: its limits, its actuator, their state, and the demand. `pending` is the address of `delay` + 1 orders.

`inertia` is what the axis moves while the others are held, and `mobility` its acceleration for a unit of effort while
they are free. Estimates will do. `aim` is what the target of the last step's loop would be now, had it not jumped.
"""
DRIVE_STATE = ["integral", "current", "effort", "slack", "rotor_velocity", "last_mode", "aim"]

order_at = record_reader(ORDER)
drive_at = record_reader(DRIVE)

_BRAKING_SHARE = 0.25
"""How much of its effort a servo counts on to stop. The rest is for gravity and for inertia that was not foreseen."""


@inlined
def clamp(value: float, least: float, most: float) -> float:
    """Return the nearest number to `value` from `least` to `most`."""
    return min(max(value, least), most)


@inlined
def plan(drives: int, orders: int, index: int, position: float, velocity: float, steps: int, step: float) -> None:
    """Work out one drive's demand for the coming step, from its command and its axis's position and velocity."""
    drive, order = drive_at(drives, index), order_at(orders, index)
    if order.profile:
        _sample(order, steps * step, step)
    if drive.delay:
        newest = drive.pending + steps % (drive.delay + 1) * 8 * ORDER_FIELDS
        copy_doubles(orders + index * 8 * ORDER_FIELDS, newest, ORDER_FIELDS)
        order = order_at(drive.pending, (steps + 1) % (drive.delay + 1))
    _demand(drive, order, position + drive.slack, drive.rotor_velocity if drive.half_play else velocity, step)
    if drive.half_play:
        _cross_play(drive, velocity, step)


@inlined
def settle(drive: Any, effort: float, velocity: float, step: float) -> None:
    """Record the effort that a step applied, and the axis's velocity after it."""
    drive.effort = effort
    if drive.half_play:
        drive.rotor_velocity -= effort * drive.rotor_yield
        slack = drive.slack + step * (drive.rotor_velocity - velocity)
        drive.slack = clamp(slack, -drive.half_play, drive.half_play)
        drive.rotor_velocity -= (slack - drive.slack) / step
    if drive.motor_constant:
        drive.current = effort / drive.motor_constant


@inlined
def _sample(order: Any, time: float, step: float) -> None:
    """Set an order's target from its profile, and its slope over the coming step, which leaves jumps out."""
    table = doubles(order.profile)
    count = int(table[0])
    piece, beyond = 0, count
    while beyond - piece > 1:
        middle = (piece + beyond) // 2
        if table[1 + middle] <= time + 5e-10:  # the clock counts whole nanoseconds
            piece = middle
        else:
            beyond = middle
    order.target, order.slope = _value(table, piece, time), 0.0
    since, end = time, time + step
    while piece + 1 < count and table[2 + piece] < end - 5e-10:
        order.slope += (_value(table, piece, table[2 + piece]) - _value(table, piece, since)) / step
        since, piece = table[2 + piece], piece + 1
    order.slope += (_value(table, piece, end) - _value(table, piece, since)) / step


@inlined
def _value(table: Any, piece: int, time: float) -> float:
    elapsed, value = max(time - table[1 + piece], 0.0), 0.0
    for term in range(PROFILE_TERMS - 1, -1, -1):
        value = value * elapsed + table[1 + int(table[0]) + piece * PROFILE_TERMS + term]
    return value


@inlined
def _demand(drive: Any, order: Any, position: float, velocity: float, step: float) -> None:
    drive.force = drive.gain = 0.0
    if order.mode != POSITION_LOOP and order.mode != VELOCITY_LOOP:
        drive.integral = drive.last_mode = 0.0
    if order.mode == RELEASED:
        drive.least = drive.most = 0.0
        return
    limit, pace = drive.effort_limit, min(abs(velocity), drive.power_speed)
    if limit * pace > drive.power:
        limit = drive.power / pace
    least, most = -limit, limit
    if drive.motor_constant:
        least = clamp(_motor_effort(drive, -drive.supply_voltage, velocity, step), least, limit)
        most = clamp(_motor_effort(drive, drive.supply_voltage, velocity, step), least, limit)
    drive.least, drive.most = clamp(order.effort_min, least, most), clamp(order.effort_max, least, most)

    target, slope = order.target, order.slope
    controls_position = order.mode == POSITION or order.mode == POSITION_LOOP
    if controls_position:
        target -= position
    if abs(target) < drive.dead_band:
        target = slope = 0.0

    if order.mode == VELOCITY or order.mode == POSITION:
        goal = target + slope * step
        if controls_position:
            braking = _BRAKING_SHARE * max(drive.most, -drive.least) / drive.inertia
            stoppable = sqrt(2 * braking * abs(target)) if target else 0.0
            goal = slope + clamp(target / step, -stoppable, stoppable)
        speed = min(order.speed, drive.velocity_limit)
        goal = clamp(goal, (drive.lower - position) / step, (drive.upper - position) / step)
        drive.goal, drive.gain = clamp(goal, -speed, speed), inf
        return
    if order.mode == EFFORT:
        drive.force = target
    elif order.mode == VOLTAGE:
        voltage = clamp(target, -drive.supply_voltage, drive.supply_voltage)
        drive.force = _motor_effort(drive, voltage, velocity, step)
        drive.gain = drive.motor_constant**2 / (drive.resistance + drive.inductance / step)
        drive.least, drive.most = -limit, limit
    elif controls_position:
        _close_loop(drive, order, target, slope - velocity, position, step)
        drive.gain = order.d + order.p * step / 2
    else:
        _close_loop(drive, order, target - velocity, slope, velocity, step)
        drive.gain = order.p + order.d / step
    if drive.gain_error and order.mode != VOLTAGE:
        drive.force *= 1 + drive.gain_error
        drive.gain *= 1 + drive.gain_error
    _limit_velocity(drive, velocity, step)


@inlined
def _motor_effort(drive: Any, voltage: float, velocity: float, step: float) -> float:
    """Integrate a DC motor's current over a step, by the backward Euler method."""
    reactance = drive.inductance / step
    driving = voltage - drive.motor_constant * velocity + reactance * drive.current
    return drive.motor_constant * driving / (drive.resistance + reactance)  # type: ignore[no-any-return]


@inlined
def _close_loop(drive: Any, order: Any, error: float, error_rate: float, measured: float, step: float) -> None:
    jump = order.target - (drive.aim if drive.last_mode == order.mode else measured)
    drive.last_mode, drive.aim = order.mode, order.target + order.slope * step
    rest = order.offset + order.p * error + order.d * error_rate + order.kick * jump / step
    growth = order.i * error * step
    saturated = rest + drive.integral >= drive.most if growth > 0 else rest + drive.integral <= drive.least
    if not (order.anti_windup and saturated):
        drive.integral += growth
    drive.integral = clamp(drive.integral, order.integral_min, order.integral_max)
    drive.force = rest + drive.integral


@inlined
def _limit_velocity(drive: Any, velocity: float, step: float) -> None:
    """Near the velocity limit, swap an effort for a motor that applies at most that effort and stops at the limit."""
    effort = clamp(drive.force, drive.least, drive.most)
    forwards = copysign(1.0, effort)
    room = drive.velocity_limit - forwards * velocity
    # The factor makes up for an estimated mobility. Swapping early changes nothing.
    if effort and room < 10 * step * abs(effort) * drive.mobility and room * drive.gain < abs(drive.force):
        drive.goal, drive.gain = forwards * drive.velocity_limit, inf
        drive.least, drive.most = max(drive.least, -abs(effort)), min(drive.most, abs(effort))


@inlined
def _cross_play(drive: Any, velocity: float, step: float) -> None:
    """Move the rotor as if it were free, and demand that it push the axis once it is across the play."""
    if drive.gain == inf:
        drive.rotor_velocity, drive.rotor_yield = drive.goal, 0.0
    else:
        effort = clamp(drive.force, drive.least, drive.most)
        drive.gain = max(drive.rotor_inertia, 1e-3 * drive.inertia) / step + drive.gain
        drive.rotor_velocity += effort / drive.gain
        drive.rotor_yield, drive.least, drive.most = 1 / drive.gain, -inf, inf
    side = copysign(1.0, drive.slack + step * (drive.rotor_velocity - velocity))
    drive.goal = drive.rotor_velocity + (drive.slack - side * drive.half_play) / step
    if drive.gain < inf:
        drive.force = drive.gain * (drive.goal - velocity)
    if side > 0:
        drive.least, drive.most = 0.0, max(drive.most, 0.0)
    else:
        drive.least, drive.most = min(drive.least, 0.0), 0.0
