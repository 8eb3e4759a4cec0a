"""Kernels for the aerodynamics of a whole aeroplane or airship, which are imported only when a world needs one."""

from math import atan2, copysign, cos, exp, sin, sqrt
from typing import NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.actuator_kernels import clamp
from bandstand.physics.effect_records import LinkState, read, size_of
from bandstand.physics.effects import AXIS_POSITION, FORCE, TORQUE
from bandstand.physics.vectors import conjugate, cross, dot, plus, rotated, store
from bandstand.plugins.environment.air_kernels import WindModel, unit, wind_at
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)
_STALL_SHARPNESS = 15.0
"""How quickly, for each radian, attached flow gives way to that round a flat plate."""


class Coefficients(NamedTuple):
    """What one unit of something adds to an aeroplane's coefficients."""

    force: Vector
    """Drag, side force and lift."""
    moment: Vector
    """Roll, pitch and yaw."""


class Airframe(NamedTuple):
    """An aeroplane. The `Coefficients` of each radian of each control joint follow. Vectors are in the link's frame."""

    wind: WindModel
    centre_of_pressure: Vector
    forward: Vector
    down: Vector
    half_density_area: float
    span: float
    chord: float
    stall_angle: float
    induced_drag: float
    """1 / (π e AR)."""
    plate_drag: float
    stalled_pitch: float
    at_rest: Coefficients
    attack: Coefficients
    sideslip: Coefficients
    roll_rate: Coefficients
    pitch_rate: Coefficients
    yaw_rate: Coefficients


class Envelope(NamedTuple):
    """An airship's hull, whose nose points along its link's x. The added mass is in three blocks, each as rows."""

    half_density: float
    separation: float
    """How far behind the origin the flow stops being potential."""
    inviscid_force: float
    viscous_force: float
    inviscid_moment: float
    viscous_moment: float
    axial_drag: float
    linear_mass: tuple[Vector, Vector, Vector]
    coupling: tuple[Vector, Vector, Vector]
    angular_mass: tuple[Vector, Vector, Vector]


_AIRFRAME, _COEFFICIENTS = size_of(Airframe), size_of(Coefficients)


@lean_kernel
def fly_airframe(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply an `Airframe`'s forces and moments from its stability derivatives, with a stall blended in smoothly."""
    plane, link = read(Airframe, values), read(LinkState, states[0])
    to_link = conjugate(link.orientation)
    spin = rotated(to_link, link.angular_velocity)
    velocity = rotated(to_link, plus(link.linear_velocity, wind_at(values, time, step), -1.0))
    velocity = plus(velocity, cross(spin, plane.centre_of_pressure), 1.0)
    right = cross(plane.down, plane.forward)
    in_plane = plus(velocity, right, -dot(velocity, right))
    speed = sqrt(dot(in_plane, in_plane))
    if speed <= 1e-9:
        return
    attack = atan2(dot(in_plane, plane.down), dot(in_plane, plane.forward))
    sideslip = atan2(dot(velocity, right), dot(velocity, plane.forward))

    controls = Coefficients(_ZERO, _ZERO)
    for row in range(len(axes)):
        surface = read(Coefficients, values, _AIRFRAME + row * _COEFFICIENTS)
        controls = _added(controls, surface, axes[row, AXIS_POSITION])
    steady = _added(controls, plane.sideslip, sideslip)

    # Lift and drag blend from attached flow to a flat plate's, and the pitching moment changes its slope.
    stall = plane.stall_angle
    attached = 1 / ((1 + exp(_STALL_SHARPNESS * (attack - stall))) * (1 + exp(-_STALL_SHARPNESS * (attack + stall))))
    plate = (1 - attached) * sin(attack) ** 2
    lift = attached * (plane.at_rest.force[2] + plane.attack.force[2] * attack)
    lift += 2 * copysign(plate, attack) * cos(attack)
    drag = attached * (plane.at_rest.force[0] + plane.induced_drag * (lift + steady.force[2]) ** 2)
    unstalled = clamp(attack, -stall, stall)
    pitch = plane.at_rest.moment[1] + plane.attack.moment[1] * unstalled + plane.stalled_pitch * (attack - unstalled)
    force = drag + plate * plane.plate_drag, plane.attack.force[1] * attack, lift
    moment = plane.attack.moment[0] * attack, pitch, plane.attack.moment[2] * attack

    total = _added(steady, Coefficients(force, moment), 1.0)
    total = _added(total, plane.roll_rate, dot(spin, plane.forward) * plane.span / (2 * speed))
    total = _added(total, plane.pitch_rate, dot(spin, right) * plane.chord / (2 * speed))
    total = _added(total, plane.yaw_rate, dot(spin, plane.down) * plane.span / (2 * speed))

    # Forces are in the stability axes, and moments in the body's.
    load, ahead = plane.half_density_area * speed**2, unit(in_plane)
    (drag, side, lift), (roll, pitch, yaw) = plus(_ZERO, total.force, load), plus(_ZERO, total.moment, load)
    force = plus(plus(plus(_ZERO, ahead, -drag), right, side), cross(ahead, right), -lift)
    moment = plus(cross(plane.centre_of_pressure, force), right, pitch * plane.chord)
    moment = plus(plus(moment, plane.forward, roll * plane.span), plane.down, yaw * plane.span)
    store(wrenches[0], FORCE, rotated(link.orientation, force))
    store(wrenches[0], TORQUE, rotated(link.orientation, moment))


@inlined
def _added(total: Coefficients, each: Coefficients, amount: float) -> Coefficients:
    return Coefficients(plus(total.force, each.force, amount), plus(total.moment, each.moment, amount))


@lean_kernel
def drag_envelope(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply an `Envelope`'s viscous cross-flow and axial drag, and its added mass's turning forces without Munk's."""
    hull, link = read(Envelope, values), read(LinkState, states[0])
    to_link = conjugate(link.orientation)
    velocity, spin = rotated(to_link, link.linear_velocity), rotated(to_link, link.angular_velocity)

    aft = plus(velocity, cross(spin, (-hull.separation, 0.0, 0.0)), 1.0)
    across, sideways = sqrt(aft[1] ** 2 + aft[2] ** 2), unit((0.0, aft[1], aft[2]))
    inviscid, viscous = hull.half_density * 2 * across * aft[0], hull.half_density * across**2  # q sin 2γ and q sin² γ
    force = plus(_ZERO, sideways, hull.inviscid_force * inviscid - hull.viscous_force * viscous)
    turning = hull.viscous_moment * viscous - hull.inviscid_moment * inviscid
    moment = (0.0, turning * sideways[2], -turning * sideways[1])

    # gz-sim's axial drag is always backwards. Here it opposes the motion.
    axial = hull.half_density * dot(velocity, velocity) * hull.axial_drag * cos(atan2(velocity[2], velocity[0])) ** 2
    force = plus(force, (1.0, 0.0, 0.0), -copysign(axial, velocity[0]) if velocity[0] else 0.0)

    coupled, (x, y, z) = _times(hull.coupling, spin), hull.coupling
    angular = plus(plus(plus(_times(hull.angular_mass, spin), x, velocity[0]), y, velocity[1]), z, velocity[2])
    force = plus(force, cross(spin, plus(_times(hull.linear_mass, velocity), coupled, 1.0)), -1.0)
    moment = plus(plus(moment, cross(velocity, coupled), -1.0), cross(spin, angular), -1.0)
    store(wrenches[0], FORCE, rotated(link.orientation, force))
    store(wrenches[0], TORQUE, rotated(link.orientation, moment))


@inlined
def _times(rows: tuple[Vector, Vector, Vector], vector: Vector) -> Vector:
    return dot(rows[0], vector), dot(rows[1], vector), dot(rows[2], vector)
