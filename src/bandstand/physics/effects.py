"""Effects: compiled kernels that an engine calls on every step, for lift, buoyancy, thrust or scripted motion.

An effect's kernel is made with `lean_kernel`, and is called as

    kernel(time, step, states, wrenches, axes, values)

`states` has a row for each of the effect's links: the position, quaternion, linear velocity and angular velocity of
its frame, in the world, at the columns named below. `wrenches` has a row of zeros for each link, to be filled with a
force and a torque about the link's origin, in the world's axes. `axes` has a row for each of the effect's axes: its
position, its velocity, and the target of its command, which the kernel may change for the steps that follow. `values`
are the effect's own: settings, inputs, outputs and memory alike. They are saved with the engine.
`effect_records` gives names to the values and to a link's state.
"""

from collections.abc import Callable
from dataclasses import dataclass

from bandstand.geometry.pose import Array

POSITION, QUATERNION, LINEAR_VELOCITY, ANGULAR_VELOCITY, STATE_COLUMNS = 0, 3, 7, 10, 13
FORCE, TORQUE, WRENCH_COLUMNS = 0, 3, 6
AXIS_POSITION, AXIS_VELOCITY, AXIS_TARGET, AXIS_COLUMNS = 0, 1, 2, 3

Kernel = Callable[[float, float, Array, Array, Array, Array], None]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Effect:
    """A kernel, with the links and axes that it acts on by their indices in the layout."""

    kernel: Kernel
    links: tuple[int, ...]
    values: Array
    """What the effect's values start as."""
    axes: tuple[tuple[int, int], ...] = ()
    """Each a joint and one of its axes."""
    moves: bool = False
    """Whether the kernel writes `states` and not `wrenches`, to move links that are static or kinematic.

    It is then called after each step, with the new time, and once when it is set.
    """
