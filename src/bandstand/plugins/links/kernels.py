"""Kernels for velocity control, suction and the energy monitor, which are imported only when a world needs one.

Gazebo sets a link's velocity before a step. Here it gets the wrench that changes its velocity by as much in the step.
"""

from collections.abc import Iterable
from math import atan2, cos, sin, sqrt
from typing import NamedTuple

from bandstand.core.handles.link import Link
from bandstand.geometry.pose import Array, Quaternion, Vector
from bandstand.physics.effect_records import LinkState, index_of, packed, read, size_of
from bandstand.physics.effects import FORCE, TORQUE
from bandstand.physics.vectors import composed, cross, dot, plus, rotated, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class LinkInertia(NamedTuple):
    """The fields of a link's `Inertial`."""

    mass: float
    centre: Vector
    moments: Vector
    products: Vector


class VelocityHold(NamedTuple):
    """The velocity that a point is held at. A `LinkInertia` follows for each link but the first."""

    linear: Vector
    angular: Vector
    point: Vector
    """In the frame of the second link."""
    frame_orientation: Quaternion
    """Of the axes that the velocity is given in, on the first link."""
    until: float
    """The time after which the point is held still."""
    level: float
    """Whether the axes only yaw with their link, and the point is free to fall."""


class Vacuum(NamedTuple):
    """A vacuum gripper, which is the first link. A `LinkInertia` follows for each link."""

    max_distance: float
    """Within which a link is pulled."""
    min_distance: float
    """Within which a link that is carried is centred instead."""
    max_force: float
    carries: float
    """Whether the links that it pulls are also given its velocity."""
    grasping: float = False
    """Whether any link was near enough in the last step."""


class PointForce(NamedTuple):
    """A force and the point at which it acts, both in the first link's frame."""

    point: Vector
    force: Vector


class EnergyLog(NamedTuple):
    """What the energy monitor keeps, in joules. Room for the losses follows, from `FIRST_LOSS` on."""

    threshold: float
    inertia: LinkInertia
    last_energy: float = 0.0
    losses: float = 0
    """How many are noted."""


_INERTIA, _HOLD, _VACUUM, FIRST_LOSS = map(size_of, (LinkInertia, VelocityHold, Vacuum, EnergyLog))
GRASPING = index_of(Vacuum, "grasping")
LOSSES, _LAST_ENERGY = index_of(EnergyLog, "losses"), index_of(EnergyLog, "last_energy")


def inertia_of(link: Link) -> LinkInertia:
    """Return a link's present mass and inertia, as the kernels read them."""
    inertial = link.description.inertial
    return LinkInertia(inertial.mass, inertial.center, inertial.moments, inertial.products)


def inertias(links: Iterable[Link]) -> list[float]:
    """Return the values of each link's `LinkInertia`, one after another."""
    return packed(*map(inertia_of, links))


@lean_kernel
def hold_velocity(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Bring a point on the second link to a `VelocityHold`, by one rigid change of motion of all links but the first.

    If the point needs the changes Δv and Δω, a link at r from it gets Δv + Δω × r and Δω, so no joint's speed changes.
    """
    hold, first, base = read(VelocityHold, values), read(LinkState, states[0]), read(LinkState, states[1])
    going = 1.0 if time < hold.until - step / 2 else 0.0
    arm = rotated(base.orientation, hold.point)
    world_from_frame = composed(first.orientation, hold.frame_orientation)
    if hold.level:
        ahead = rotated(world_from_frame, (1.0, 0.0, 0.0))
        half = atan2(ahead[1], ahead[0]) / 2
        world_from_frame = (cos(half), 0.0, 0.0, sin(half))

    # What the point's velocity lacks, in the world's axes.
    velocity = plus(base.linear_velocity, cross(base.angular_velocity, arm), 1.0)
    change = plus(plus(_ZERO, velocity, -1.0), rotated(world_from_frame, hold.linear), going)
    spin_change = plus(plus(_ZERO, base.angular_velocity, -1.0), rotated(world_from_frame, hold.angular), going)
    if hold.level:
        change = (change[0], change[1], 0.0)

    origin = plus(base.position, arm, 1.0)
    for row in range(1, len(states)):
        link, inertia = read(LinkState, states[row]), read(LinkInertia, values, _HOLD + (row - 1) * _INERTIA)
        at_link = plus(change, cross(spin_change, plus(link.position, origin, -1.0)), 1.0)
        _accelerate(link, inertia, wrenches[row], at_link, spin_change, step)


@lean_kernel
def suck(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Pull each link that is near a `Vacuum` towards it with `max_force`, at its centre of mass.

    One that `carries` also gives the link its own velocity, and pulls with at most 1 N m / distance. Within
    `min_distance` it closes half of the gap in each step instead.
    """
    vacuum, cup = read(Vacuum, values), read(LinkState, states[0])
    values[GRASPING] = 0.0
    for row in range(1, len(states)):
        link = read(LinkState, states[row])
        gap = plus(cup.position, link.position, -1.0)
        distance = max(sqrt(dot(gap, gap)), 1e-9)
        if distance > vacuum.max_distance:
            continue
        values[GRASPING] = 1.0
        inertia, pull = read(LinkInertia, values, _VACUUM + row * _INERTIA), vacuum.max_force
        if vacuum.carries:
            change = plus(cup.linear_velocity, link.linear_velocity, -1.0)
            spin_change = plus(cup.angular_velocity, link.angular_velocity, -1.0)
            pull = min(1 / distance, pull)
            if distance <= vacuum.min_distance:
                change, pull = plus(change, gap, 0.5 / step), 0.0
            _accelerate(link, inertia, wrenches[row], change, spin_change, step)
        centre = rotated(link.orientation, inertia.centre)
        store(wrenches[row], FORCE, plus(vector_at(wrenches[row], FORCE), gap, pull / distance))
        store(wrenches[row], TORQUE, plus(vector_at(wrenches[row], TORQUE), cross(centre, gap), pull / distance))


@lean_kernel
def press_together(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Push the first link with a `PointForce`, and the second with its opposite at the same point."""
    press, first = read(PointForce, values), read(LinkState, states[0])
    point = plus(first.position, rotated(first.orientation, press.point), 1.0)
    for row in range(2):
        force = plus(_ZERO, rotated(first.orientation, press.force), 1.0 - 2 * row)
        store(wrenches[row], FORCE, force)
        store(wrenches[row], TORQUE, cross(plus(point, read(LinkState, states[row]).position, -1.0), force))


@lean_kernel
def note_losses(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Note in an `EnergyLog` each step in which a link's kinetic energy, ½ m v² + ½ ω·Iω, fell by over a threshold."""
    log, link = read(EnergyLog, values), read(LinkState, states[0])
    spin, centre = link.angular_velocity, rotated(link.orientation, log.inertia.centre)
    velocity = plus(link.linear_velocity, cross(spin, centre), 1.0)
    turning = dot(spin, _momentum(log.inertia, link.orientation, spin))
    energy = (log.inertia.mass * dot(velocity, velocity) + turning) / 2
    place = FIRST_LOSS + int(log.losses)
    if log.last_energy - energy > log.threshold and place < len(values):
        values[place] = log.last_energy - energy
        values[LOSSES] += 1
    values[_LAST_ENERGY] = energy


@inlined
def _accelerate(
    link: LinkState, inertia: LinkInertia, wrench: Array, change: Vector, spin_change: Vector, step: float
) -> None:
    """Write the wrench that changes the velocity of a link's origin, and its spin, by so much in a step."""
    centre = rotated(link.orientation, inertia.centre)
    force = plus(_ZERO, plus(change, cross(spin_change, centre), 1.0), inertia.mass / step)
    store(wrench, FORCE, force)
    store(wrench, TORQUE, plus(cross(centre, force), _momentum(inertia, link.orientation, spin_change), 1 / step))


@inlined
def _momentum(inertia: LinkInertia, orientation: Quaternion, spin: Vector) -> Vector:
    """Return a link's inertia times a spin, in the world's axes."""
    own = rotated((orientation[0], -orientation[1], -orientation[2], -orientation[3]), spin)
    (xx, yy, zz), (xy, xz, yz) = inertia.moments, inertia.products
    return rotated(orientation, (dot((xx, xy, xz), own), dot((xy, yy, yz), own), dot((xz, yz, zz), own)))
