"""Kernels that pull a link to a pose and winch a harness, which are imported only when a world needs one."""

from math import atan2, sqrt
from typing import NamedTuple

from bandstand.geometry.pose import Array, Quaternion, Vector
from bandstand.physics.effect_records import LinkState, index_of, read
from bandstand.physics.effects import AXIS_POSITION, AXIS_TARGET, AXIS_VELOCITY, FORCE, TORQUE
from bandstand.physics.vectors import composed, conjugate, cross, dot, plus, rotated, store
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class PoseSpring(NamedTuple):
    """A spring and a damper between a link and a pose in the world."""

    position: Vector
    orientation: Quaternion
    centre: Vector
    """The link's centre of mass, at which the force acts."""
    stiffness: float
    damping: float
    angular_stiffness: float
    angular_damping: float


class ClampedPid(NamedTuple):
    """The gains of Classic's PID, with the bounds of its integral term and of its output."""

    p: float
    i: float
    d: float
    integral_min: float
    integral_max: float
    least: float
    most: float


class Winch(NamedTuple):
    """The two loops on a harness's joint, their targets, and each one's integral term and last error."""

    on_position: ClampedPid
    on_velocity: ClampedPid
    damping: float
    position: float = 0.0
    velocity: float = 0.0
    position_memory: tuple[float, float] = (0.0, 0.0)
    velocity_memory: tuple[float, float] = (0.0, 0.0)


WINCH_POSITION, WINCH_VELOCITY, POSITION_MEMORY, _VELOCITY_MEMORY = (
    index_of(Winch, name) for name in ("position", "velocity", "position_memory", "velocity_memory")
)


@lean_kernel
def pull_to_pose(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply a `PoseSpring`. As in Gazebo, the error of orientation is a quaternion's logarithm: half of the angle."""
    spring, link = read(PoseSpring, values), read(LinkState, states[0])
    gap = plus(spring.position, link.position, -1.0)
    force = plus(plus(_ZERO, gap, spring.stiffness), link.linear_velocity, -spring.damping)
    w, x, y, z = composed(spring.orientation, conjugate(link.orientation))
    sine = max(sqrt(dot((x, y, z), (x, y, z))), 1e-12)
    pull = spring.angular_stiffness * atan2(sine, abs(w)) / (sine if w >= 0 else -sine)
    torque = plus(plus(_ZERO, (x, y, z), pull), link.angular_velocity, -spring.angular_damping)
    store(wrenches[0], FORCE, force)
    store(wrenches[0], TORQUE, plus(torque, cross(rotated(link.orientation, spring.centre), force), 1.0))


@lean_kernel
def winch(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Give an axis the effort of a `Winch`. The position counts only at rest, and the velocity loop only pulls."""
    own = read(Winch, values)
    astray = own.position - axes[0, AXIS_POSITION] if abs(own.velocity) <= 1e-6 else 0.0
    holding = _pid(own.on_position, astray, step, values, POSITION_MEMORY)
    pulling = _pid(own.on_velocity, own.velocity - axes[0, AXIS_VELOCITY], step, values, _VELOCITY_MEMORY)
    axes[0, AXIS_TARGET] = holding + max(pulling, 0.0) - own.damping * axes[0, AXIS_VELOCITY]


@inlined
def _pid(gains: ClampedPid, error: float, step: float, values: Array, memory: int) -> float:
    integral = min(max(values[memory] + gains.i * error * step, gains.integral_min), gains.integral_max)
    output = gains.p * error + integral + gains.d * (error - values[memory + 1]) / step
    values[memory], values[memory + 1] = integral, error
    return float(min(max(output, gains.least), gains.most))
