"""Measures wheels from their geometry, to stand in for a drive's parameters or to check them."""

from dataclasses import dataclass
from math import inf, isfinite
from statistics import fmean

import numpy as np

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.geometry.pose import Array, rotate
from bandstand.scene.model import Collision
from bandstand.scene.shapes import Capsule, Cylinder, Sphere
from bandstand.support.errors import InputError

_TOLERANCE = 0.02
"""By how much of itself a size may differ from the geometry without a finding."""
_SQUARE = 0.1
"""Two directions are across each other if their cosine is below this."""


@dataclass(frozen=True, slots=True)
class Wheel:
    """In the world's frame."""

    name: str
    center: Array
    axis: Array
    radius: float | None
    """None unless it collides as a cylinder, capsule or sphere."""
    askew: bool = False
    """Whether it collides as a cylinder that lies across the axis, and so cannot roll."""


def tyre_of(link: Link) -> tuple[float, Collision] | None:
    """Return the widest round collision of a link, after its radius."""
    collisions = link.description.collisions
    rounds = [(each.shape.radius, each) for each in collisions if isinstance(each.shape, Cylinder | Capsule | Sphere)]
    return max(rounds, key=lambda each: each[0], default=None)


def measure_wheel(joint: Joint, *, steered: bool = False) -> Wheel:
    """Measure the wheel on a joint. That of a `steered` one may have two axes, and then spins about the second."""
    kinds = ("revolute", "continuous", *(("universal", "revolute2") if steered else ()))
    if joint.type not in kinds or joint.child is None:
        raise InputError(f"joint {joint.name!r} is {joint.type}. A wheel's must be revolute or continuous.")
    name, axis = joint.name.rpartition("::")[2], np.array(rotate(joint.pose.wxyz, joint.description.axes[-1].direction))
    if (tyre := tyre_of(joint.child)) is None:
        return Wheel(name, joint.pose.position, axis, None)
    radius, collision = tyre
    world_from_tyre = joint.child.pose @ collision.pose
    across = abs(axis @ rotate(world_from_tyre.wxyz, (0.0, 0.0, 1.0))) < _SQUARE
    return Wheel(name, world_from_tyre.position, axis, radius, bool(across) and isinstance(collision.shape, Cylinder))


def lift_limits(joint: Joint) -> None:
    """Free a wheel of its limits on effort and velocity, which do not bind the motors that Classic's drives set."""
    if any(isfinite(axis.effort) or isfinite(axis.velocity) for axis in joint.description.axes[:1]):
        joint.set_dynamics(effort=inf, velocity=inf, power=inf)


def check_axle(drive: Plugin, left: Wheel, right: Wheel) -> None:
    """Report the first reason why two wheels will not drive and turn as they are told.

    A wheel that turns forwards rolls along axis × up, so both axes must point from the right wheel to the left one.
    """
    leftwards = left.center - right.center
    if not (length := np.linalg.norm(leftwards)):
        return
    shares = {wheel.name: wheel.axis @ leftwards / length for wheel in (left, right)}
    if names := [name for name, share in shares.items() if abs(share) < _SQUARE]:
        fault = "is across the axle, so the robot will not roll. In URDF, a joint with no <axis> turns about x."
    elif names := [wheel.name for wheel in (left, right) if wheel.askew]:
        fault = "is across its wheel's cylinder, which cannot roll. A cylinder lies along z: turn its collision."
    elif names := [name for name, share in shares.items() if share < 0]:
        fault = "points from the left wheel to the right one, so the robot will turn the wrong way. Reverse it"
        fault += ", or swap the drive's left and right joints." if len(names) == 2 else "."
    else:
        return
    drive.findings.approximated(drive.source, f"the axis of {' and '.join(map(repr, names))} {fault}")


def checked_separation(drive: Plugin, given: float | None, left: Wheel, right: Wheel) -> float:
    """Return the distance between two wheels' centres, along the axle."""
    return _checked(drive, "wheel separation", given, float(abs((left.center - right.center) @ left.axis)), left, right)


def checked_wheelbase(drive: Plugin, given: float | None, front: Wheel, rear: Wheel) -> float:
    """Return the distance between two wheels' axles."""
    return _checked(
        drive, "wheelbase", given, float(np.linalg.norm(np.cross(front.center - rear.center, rear.axis))), front, rear
    )


def checked_radius(drive: Plugin, given: float | None, *wheels: Wheel) -> float:
    """Return the wheels' radius: that which is given, or else the mean of their collisions'."""
    radii = [wheel.radius for wheel in wheels if wheel.radius]
    return _checked(drive, "wheel radius", given, fmean(radii) if len(radii) == len(wheels) else None, *wheels)


def _checked(drive: Plugin, what: str, given: float | None, built: float | None, *wheels: Wheel) -> float:
    """Return the size that is given, and report it if the wheels contradict it. Without one, return theirs."""
    names = " and ".join(repr(wheel.name) for wheel in wheels)
    if given is None:
        if not built:
            raise InputError(f"it takes the {what} from the collisions of {names}, which do not show one.")
        return built
    if built is not None and abs(given - built) > _TOLERANCE * built:
        remedy = f"Set it to {built:.4g}, if not meant." if built > 1e-4 else "Check the joints' axes."
        drive.findings.approximated(
            drive.source,
            f"the drive's {what} is {given:.4g} m, but the wheels on {names} have {built:.4g} m. "
            f"The robot will not move as commanded, nor as its encoders say. {remedy}",
        )
    return given
