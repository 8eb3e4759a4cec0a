"""The kernel of mud, which is imported only when a world needs it."""

from typing import NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.effect_records import LinkState, read, size_of
from bandstand.physics.effects import FORCE, TORQUE
from bandstand.physics.vectors import cross, plus, rotated, store
from bandstand.support.jit import lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class Damper(NamedTuple):
    """What holds a link back in mud, at a point in its frame."""

    point: Vector
    linear: float
    """In N s/m."""
    angular: float
    """In N m s/rad."""


_DAMPER = size_of(Damper)


@lean_kernel
def hold_back(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply the `Damper` of each link after the first, against its motion relative to the first."""
    mud = read(LinkState, states[0])
    for row in range(1, len(states)):
        link, damper = read(LinkState, states[row]), read(Damper, values, (row - 1) * _DAMPER)
        arm = rotated(link.orientation, damper.point)
        mud_arm = plus(plus(link.position, arm, 1.0), mud.position, -1.0)
        own = plus(link.linear_velocity, cross(link.angular_velocity, arm), 1.0)
        slip = plus(own, plus(mud.linear_velocity, cross(mud.angular_velocity, mud_arm), 1.0), -1.0)
        force = plus(_ZERO, slip, -damper.linear)
        spin = plus(link.angular_velocity, mud.angular_velocity, -1.0)
        store(wrenches[row], FORCE, force)
        store(wrenches[row], TORQUE, plus(cross(arm, force), spin, -damper.angular))
