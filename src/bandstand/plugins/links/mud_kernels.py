"""The kernel of mud, which is imported only when a world needs it."""

from math import copysign
from typing import NamedTuple

from bandstand.geometry.pose import Array, Quaternion, Vector
from bandstand.physics.effect_records import LinkState, index_of, read, size_of
from bandstand.physics.effects import FORCE, TORQUE
from bandstand.physics.vectors import composed, conjugate, cross, plus, rotated, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class Hold(NamedTuple):
    """What holds a link back in mud, at a point in its frame."""

    point: Vector
    rest: Quaternion
    """The link's orientation in the mud's frame, to which the spring turns it."""
    stiffness: float
    damping: float
    mass: float
    """No more than the point has, in any direction."""
    moment: float
    """Likewise, against turning."""
    memory: tuple[Vector, Vector] = (_ZERO, _ZERO)
    """What `_resist` keeps from the last step, for the force and for the torque."""


HOLD, MEMORY = size_of(Hold), index_of(Hold, "memory")


@lean_kernel
def hold_back(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply the `Hold` of each link after the first, against its motion relative to the first."""
    mud = read(LinkState, states[0])
    for row in range(1, len(states)):
        link, hold = read(LinkState, states[row]), read(Hold, values, (row - 1) * HOLD)
        arm = rotated(link.orientation, hold.point)
        mud_arm = plus(plus(link.position, arm, 1.0), mud.position, -1.0)
        own = plus(link.linear_velocity, cross(link.angular_velocity, arm), 1.0)
        slip = plus(own, plus(mud.linear_velocity, cross(mud.angular_velocity, mud_arm), 1.0), -1.0)
        memory = (row - 1) * HOLD + MEMORY
        force = _resist(slip, hold.damping, hold.mass / step / 2, values, memory)
        w, x, y, z = composed(link.orientation, conjugate(composed(mud.orientation, hold.rest)))
        spin = plus(link.angular_velocity, mud.angular_velocity, -1.0)
        spin = plus(spin, (x, y, z), copysign(2.0, w) * hold.stiffness / hold.damping)
        torque = _resist(spin, hold.damping, hold.moment / step / 2, values, memory + 3)
        store(wrenches[row], FORCE, force)
        store(wrenches[row], TORQUE, plus(cross(arm, force), torque, 1.0))


@inlined
def _resist(velocity: Vector, damping: float, most: float, values: Array, memory: int) -> Vector:
    """Return a damper's force, -damping × velocity, without using a gain above `most`, which would diverge.

    A thicker damper adds a share of the load that it met in the last step: its force then, less what changed the
    velocity. A steady load therefore creeps at the true speed.
    """
    gain = min(damping, most)
    load = plus(vector_at(values, memory), velocity, -gain)
    force = plus(plus(_ZERO, velocity, -gain), load, 1 - gain / damping)
    store(values, memory, plus(force, velocity, gain))
    return force
