"""The kernel of a multicopter's velocity controller, which is imported only when a world needs it."""

from math import sqrt
from typing import NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.actuator_kernels import clamp
from bandstand.physics.effect_records import LinkState, index_of, read, size_of
from bandstand.physics.vectors import conjugate, cross, dot, plus, rotated
from bandstand.plugins.environment.air_kernels import COMMANDED_SPEED, Rotor, gaussian, spin_rotor, unit
from bandstand.support.jit import inlined, lean_kernel

_ZERO, _X, _Y, _Z = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
_PARALLEL = 1e-3
"""The squared sine below which two directions give no plane."""


class FlightSetpoint(NamedTuple):
    """What the vehicle is told, in its own axes. The rotors stop unless it is `active`."""

    active: float = False
    velocity: Vector = _ZERO
    yaw_rate: float = 0.0


class VelocityNoise(NamedTuple):
    """Gaussian errors on the three parts of a velocity."""

    mean: Vector
    deviation: Vector


class Autopilot(NamedTuple):
    """The start of the values. A `MixedRotor` follows for each rotor. Gains give accelerations."""

    setpoint: FlightSetpoint
    gravity: Vector
    velocity_gain: Vector
    attitude_gain: Vector
    rate_gain: Vector
    max_acceleration: Vector
    noise_key: float
    linear_noise: VelocityNoise
    angular_noise: VelocityNoise


class MixedRotor(NamedTuple):
    """A rotor, and how much its squared speed rises with each acceleration that is wanted."""

    rotor: Rotor
    per_angular: Vector
    per_upward: float
    max_speed: float


AUTOPILOT, MIXED_ROTOR, _ROTOR = map(size_of, (Autopilot, MixedRotor, Rotor))
SETPOINT = index_of(Autopilot, "setpoint")


@lean_kernel
def fly(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Follow a velocity by the geometric controller of Lee, Leok and McClamroch, and run the rotors.

    The first link is the body. Each rotor's link and its parent follow, and each rotor has an axis.
    """
    pilot, body = read(Autopilot, values), read(LinkState, states[0])
    to_body = conjugate(body.orientation)
    draw = int(pilot.noise_key) + 12 * round(time / step)
    velocity = _noisy(body.linear_velocity, pilot.linear_noise, draw)
    spin = _noisy(rotated(to_body, body.angular_velocity), pilot.angular_noise, draw + 6)

    # The acceleration that the rotors should give, in the body's axes.
    error = plus(rotated(body.orientation, pilot.setpoint.velocity), velocity, -1.0)
    (x, y, z), (most_x, most_y, most_z) = _scaled(error, pilot.velocity_gain), pilot.max_acceleration
    bounded = clamp(x, -most_x, most_x), clamp(y, -most_y, most_y), clamp(z, -most_z, most_z)
    wanted = rotated(to_body, plus(bounded, pilot.gravity, -1.0))

    # The attitude R that points them that way and keeps the heading. Its error is the vector of (Rᵀ − R) / 2.
    up = unit(wanted) if dot(wanted, wanted) > 1e-18 else _Z
    left = cross(up, _X)
    left = unit(left if dot(left, left) >= _PARALLEL else cross(up, _Y))
    ahead = cross(left, up)
    tilt = (up[1] - left[2]) / 2, (ahead[2] - up[0]) / 2, (left[0] - ahead[1]) / 2
    excess_spin = plus(spin, up, -pilot.setpoint.yaw_rate)
    braking = plus(_scaled(tilt, pilot.attitude_gain), _scaled(excess_spin, pilot.rate_gain), 1.0)

    for number in range(len(axes)):
        start, row = AUTOPILOT + number * MIXED_ROTOR, 1 + 2 * number
        mixed = read(MixedRotor, values, start)
        squared = mixed.per_upward * wanted[2] - dot(mixed.per_angular, braking) if pilot.setpoint.active else 0.0
        values[start + COMMANDED_SPEED] = min(sqrt(max(squared, 0.0)), mixed.max_speed)
        own = values[start : start + _ROTOR]
        spin_rotor(time, step, states[row : row + 2], wrenches[row : row + 2], axes[number : number + 1], own)


@inlined
def _scaled(vector: Vector, gains: Vector) -> Vector:
    return vector[0] * gains[0], vector[1] * gains[1], vector[2] * gains[2]


@inlined
def _noisy(velocity: Vector, noise: VelocityNoise, draw: int) -> Vector:
    x, y, z = noise.deviation
    if not (x or y or z):
        return velocity
    return plus(plus(velocity, noise.mean, 1.0), (gaussian(x, draw), gaussian(y, draw + 2), gaussian(z, draw + 4)), 1.0)
