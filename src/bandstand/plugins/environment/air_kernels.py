"""Kernels for wind, aerofoils and rotors, which are imported only when a world needs one.

The wind is a closed function of time, so each effect's values begin with a `WindModel` from which it is found.
"""

from math import atan2, copysign, cos, exp, log, pi, sin, sqrt
from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.effect_records import LinkState, index_of, read, size_of
from bandstand.physics.effects import AXIS_POSITION, AXIS_TARGET, AXIS_VELOCITY, FORCE, TORQUE
from bandstand.physics.vectors import cross, dot, plus, rotated, store, vector_at
from bandstand.sensors.noise.splitmix import splitmix64
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)
_SLOWEST = 0.01
"""The airspeed in m/s below which, as in Gazebo, a surface makes no force."""


class WindComponent(NamedTuple):
    """A speed in m/s or a direction in rad: a first-order rise, with a sine wave and Gaussian noise on top."""

    start: float = 0.0
    goal: float = 0.0
    rise_time: float = 0.0
    swing: float = 0.0
    """The wave's amplitude. That of the level speed is a share of the speed."""
    period: float = 0.0
    noise_mean: float = 0.0
    noise_deviation: float = 0.0


class WindModel(NamedTuple):
    """The wind in the world's axes: the velocity `steady`, or if it `varies`, what the other fields give."""

    steady: Vector = _ZERO
    varies: float = False
    since: float = 0.0
    """The time at which the components were at their `start`."""
    noise_key: float = 0.0
    level_speed: WindComponent = WindComponent()
    direction: WindComponent = WindComponent()
    vertical_speed: WindComponent = WindComponent()


class WindDrag(NamedTuple):
    """How the wind drags one link."""

    coefficient: float
    """In N s/m."""
    centre_of_mass: Vector


class CoefficientSlopes(NamedTuple):
    """How an aerodynamic coefficient changes with each radian of the angle of attack."""

    attached: float
    stalled: float


class Aerofoil(NamedTuple):
    """A lifting surface. Vectors are in its link's frame, and angles in radians."""

    wind: WindModel
    centre_of_pressure: Vector
    forward: Vector
    upward: Vector
    half_density_area: float
    """ρ A / 2, in kg/m."""
    attack_at_rest: float
    stall_angle: float
    lift: CoefficientSlopes
    drag: CoefficientSlopes
    moment: CoefficientSlopes
    control_lift: float
    """What each radian of the control joint adds to the lift coefficient."""
    control_moment: float
    radially_symmetric: float
    reversible: float


class Rotor(NamedTuple):
    """A multicopter's rotor. Vectors are in its link's frame, speeds in rad/s and lags in seconds."""

    wind: WindModel
    lag_up: float
    lag_down: float
    sense: float
    """1 for anticlockwise, and −1 for clockwise."""
    slowdown: float
    thrust_constant: float
    moment_constant: float
    drag_constant: float
    rolling_constant: float
    centre_of_mass: Vector
    axis: Vector
    commanded_speed: float = 0.0
    lagging_speed: float = 0.0


COMMANDED_SPEED, _LAGGING_SPEED = index_of(Rotor, "commanded_speed"), index_of(Rotor, "lagging_speed")
_WIND, _DRAG = size_of(WindModel), size_of(WindDrag)


@lean_kernel
def wind_at(values: Array, time: float, step: float) -> Vector:
    """Return the velocity of the `WindModel` with which some values begin. Each component is

    goal + (start − goal) exp((since − t) / rise_time) + swing sin(2π t / period) + noise.
    """
    wind = read(WindModel, values)
    if not wind.varies:
        return wind.steady
    draw = int(wind.noise_key) + 6 * round(time / step)  # each step has two random numbers for each component
    speed = _wind_component(wind.level_speed, wind.since, time, draw, True)
    direction = _wind_component(wind.direction, wind.since, time, draw + 2, False)
    vertical = _wind_component(wind.vertical_speed, wind.since, time, draw + 4, False)
    return speed * cos(direction), speed * sin(direction), vertical


@inlined
def _wind_component(part: WindComponent, since: float, time: float, draw: int, swings_by_share: bool) -> float:
    value = part.goal + (part.start - part.goal) * exp((since - time) / part.rise_time)
    value += part.swing * (value if swings_by_share else 1.0) * sin(2 * pi * time / part.period)
    if part.noise_deviation:
        value += gaussian(part.noise_deviation, draw)
    return value + part.noise_mean


@inlined
def gaussian(deviation: float, draw: int) -> float:
    """Return noise from the random numbers `draw` and `draw` + 1, by the Box–Muller transform."""
    return deviation * sqrt(-2 * log(_uniform(draw))) * cos(2 * pi * _uniform(draw + 1))


@inlined
def _uniform(draw: int) -> float:
    """Return a number of SplitMix64's sequence, above 0 and up to 1."""
    return (float(splitmix64(np.uint64(draw)) >> np.uint64(11)) + 1.0) / 2.0**53


@lean_kernel
def blow(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply linear drag, coefficient × (wind − velocity). Each link's `WindDrag` follows the wind in the values."""
    wind = wind_at(values, time, step)
    for row in range(len(states)):
        link, drag = read(LinkState, states[row]), read(WindDrag, values, _WIND + row * _DRAG)
        force = plus(_ZERO, plus(wind, link.linear_velocity, -1.0), drag.coefficient)
        push_at(link, wrenches[row], force, drag.centre_of_mass)


@lean_kernel
def lift_and_drag(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply an `Aerofoil`'s quasi-steady lift, drag and pitching moment, each ½ ρ A v² C(α) cos² Λ.

    v is the airspeed across the span, Λ the angle of sweep, and C linear in the angle of attack α on each side of the
    stall. A control joint adds to the coefficients of lift and moment.
    """
    wind = wind_at(values, time, step)
    aerofoil, link = read(Aerofoil, values), read(LinkState, states[0])

    # The velocity of the centre of pressure through the air.
    turning = cross(link.angular_velocity, rotated(link.orientation, aerofoil.centre_of_pressure))
    velocity = plus(plus(link.linear_velocity, turning, 1.0), wind, -1.0)
    forward, upward = rotated(link.orientation, aerofoil.forward), rotated(link.orientation, aerofoil.upward)
    if dot(velocity, velocity) <= _SLOWEST**2 or (dot(forward, velocity) <= 0 and not aerofoil.reversible):
        return

    # Only the flow across the span counts. Lift is at right angles to it, which gives the angle of attack.
    if aerofoil.radially_symmetric:
        upward = unit(cross(forward, cross(forward, velocity)))
    span = unit(cross(forward, upward))
    across = plus(velocity, span, -dot(velocity, span))
    lifting = unit(cross(span, across))
    tilt = atan2(sqrt(dot(cross(lifting, upward), cross(lifting, upward))), dot(lifting, upward))
    attack = aerofoil.attack_at_rest + (tilt if dot(lifting, forward) >= 0 else -tilt)
    attack -= pi * round(attack / pi)

    unswept = dot(across, across) / dot(velocity, velocity)
    lift = _coefficient(attack, aerofoil.stall_angle, aerofoil.lift, True) * unswept
    drag = abs(_coefficient(attack, aerofoil.stall_angle, aerofoil.drag, False)) * unswept
    moment = _coefficient(attack, aerofoil.stall_angle, aerofoil.moment, True) * unswept
    if len(axes):
        lift += aerofoil.control_lift * axes[0, AXIS_POSITION]
        moment += aerofoil.control_moment * axes[0, AXIS_POSITION]

    load = aerofoil.half_density_area * dot(across, across)
    force = plus(plus(_ZERO, lifting, lift * load), unit(across), -drag * load)
    push_at(link, wrenches[0], force, aerofoil.centre_of_pressure)
    store(wrenches[0], TORQUE, plus(vector_at(wrenches[0], TORQUE), span, moment * load))


@inlined
def _coefficient(attack: float, stall: float, slopes: CoefficientSlopes, keeps_sign: bool) -> float:
    if abs(attack) <= stall:
        return slopes.attached * attack
    size = slopes.attached * stall + slopes.stalled * (abs(attack) - stall)
    return copysign(1.0, attack) * (max(size, 0.0) if keeps_sign else size)


@lean_kernel
def spin_rotor(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply a `Rotor`'s thrust and drag to the first link and its moments to the second, and set its joint's speed.

    At the speed ω, the thrust is thrust_constant × ω², and the torque against the turning moment_constant × thrust. The
    drag and the rolling moment are their constants × −|ω| × the airspeed across the axis.
    """
    wind = wind_at(values, time, step)
    rotor, link = read(Rotor, values), read(LinkState, states[0])
    speed, upward = axes[0, AXIS_VELOCITY] * rotor.slowdown, rotated(link.orientation, (0.0, 0.0, 1.0))
    thrust = plus(_ZERO, upward, rotor.sense * speed * abs(speed) * rotor.thrust_constant)
    axis, airspeed = rotated(link.orientation, rotor.axis), plus(link.linear_velocity, wind, -1.0)
    edgewise = plus(airspeed, axis, -dot(airspeed, axis))
    push_at(link, wrenches[0], plus(thrust, edgewise, -abs(speed) * rotor.drag_constant), rotor.centre_of_mass)
    if len(states) > 1:
        reaction = plus(_ZERO, thrust, -rotor.sense * rotor.moment_constant)
        store(wrenches[1], TORQUE, plus(reaction, edgewise, -abs(speed) * rotor.rolling_constant))

    # The motor follows its command with a first-order lag, solved exactly over the step.
    goal = rotor.commanded_speed
    lag = rotor.lag_up if goal > rotor.lagging_speed else rotor.lag_down
    lagging = goal + (rotor.lagging_speed - goal) * (exp(-step / lag) if lag else 0.0)
    values[_LAGGING_SPEED] = lagging
    axes[0, AXIS_TARGET] = rotor.sense * lagging / rotor.slowdown


@inlined
def push_at(link: LinkState, wrench: Array, force: Vector, point: Vector) -> None:
    """Write a force in the world's axes, at a point in the link's frame."""
    store(wrench, FORCE, force)
    store(wrench, TORQUE, cross(rotated(link.orientation, point), force))


@inlined
def unit(vector: Vector) -> Vector:
    """Return a vector's direction, or zero if it has none."""
    length = sqrt(dot(vector, vector))
    return plus(_ZERO, vector, 1 / length if length > 1e-12 else 0.0)
