"""What a joint can be told to do. An engine carries a command out on every step until the next replaces it.

Every command stays within the joint's own effort and velocity limits. Units are the joint's: radians and newton
metres, or metres and newtons.
"""

from bisect import bisect_right
from dataclasses import dataclass
from math import inf
from typing import Literal, NamedTuple

from bandstand.geometry.pose import Array


@dataclass(frozen=True, slots=True)
class Profile:
    """A target that changes with simulated time, so that ramps, time-outs and splines need no Python on each step.

    From ``starts[i]`` seconds until the next start, it is the polynomial ``pieces[i]`` (constant term first, at most
    quintic) of the time since ``starts[i]``. Until the first start it is the first constant. The last never ends.

    Args:
        starts: When each piece begins, in simulated seconds, in rising order.
        pieces: The coefficients of each piece, in the units of the target and seconds.
    """

    starts: tuple[float, ...] | Array
    pieces: tuple[tuple[float, ...], ...] | Array
    """An array, with a row for each piece, is quicker where there are thousands."""

    def at(self, time: float) -> float:
        """Return the target at a simulated time, in seconds."""
        index = max(bisect_right(self.starts, time) - 1, 0)
        elapsed = max(time - self.starts[index], 0.0)
        value = 0.0
        for coefficient in reversed(self.pieces[index]):
            value = value * elapsed + coefficient
        return value


Target = float | Profile


@dataclass(frozen=True, slots=True)
class Effort:
    """Apply a torque or force."""

    target: Target


@dataclass(frozen=True, slots=True)
class Velocity:
    """An ideal motor, as in Gazebo: it reaches the target within one step if `max_effort` allows."""

    target: Target
    max_effort: float = inf


@dataclass(frozen=True, slots=True)
class Position:
    """An ideal servo: it goes to the target at up to `max_velocity`, and does not sag under a load that it can bear."""

    target: Target
    max_effort: float = inf
    max_velocity: float = inf


@dataclass(frozen=True, slots=True, kw_only=True)
class Gains:
    """The gains and limits of a PID loop on a joint.

    effort = clamp(offset + p e + clamp(i ∫e dt) + d de/dt), where e is the target less the measured value. For a group
    of joints, any of the numbers may be an array with one for each.

    Args:
        p: Effort for each unit of error: N m/rad or N/m on a position, and N m s/rad or N s/m on a velocity.
        i: Effort for each unit of error that lasts a second.
        d: Effort for each unit a second by which the error grows.
        integral_min: The least that the integral term may add, in N m or N.
        integral_max: The most that it may add.
        effort_min: The least effort of the whole loop, in N m or N.
        effort_max: The greatest.
        offset: An effort that is always added, as against gravity.
        anti_windup: Whether the integral stops growing while the effort is at a limit.
        kick: The impulse, within the limits, for each unit by which the target jumps. The derivative term leaves jumps
            out, so this is `d` for a PID that differentiates the whole error, as Gazebo's does.
    """

    p: float
    i: float = 0.0
    d: float = 0.0
    integral_min: float = -inf
    integral_max: float = inf
    effort_min: float = -inf
    effort_max: float = inf
    offset: float = 0.0
    anti_windup: bool = True
    kick: float = 0.0


@dataclass(frozen=True, slots=True)
class Pid:
    """Close a loop on the joint's position or velocity. The integral carries over from one `Pid` to the next."""

    target: Target
    gains: Gains
    controls: Literal["position", "velocity"] = "position"
    rate: float = 0.0
    """The velocity that a loop on position damps towards. A `Profile` has its own."""


@dataclass(frozen=True, slots=True)
class Voltage:
    """Put a voltage, up to the supply's, across the joint's `DcMotor`."""

    target: Target


Command = Effort | Velocity | Position | Pid | Voltage


class CommandColumns(NamedTuple):
    """Where the parts of an axis's command are in a row of numbers. A part that the row lacks has -1."""

    position: int = -1
    velocity: int = -1
    effort: int = -1
    p_gain: int = -1
    d_gain: int = -1


@dataclass(frozen=True, slots=True, kw_only=True)
class DcMotor:
    """A brushed DC motor with gears, to put on a joint with `Joint.set_actuator`.

    voltage = R i + L di/dt + k N ω and effort = k N i, where ω is the joint's velocity. Every command but a voltage
    gets the effort that it asks for, as far as the supply can drive the current.

    Args:
        resistance: R, in ohms.
        torque_constant: k, in N m/A, which is also V s/rad.
        supply_voltage: The most that can be put across it, in volts.
        inductance: L, in henries.
        gear_ratio: N, the rotor's radians for each radian or metre of the joint.
        rotor_inertia: In kg m², before the gears.
    """

    resistance: float
    torque_constant: float
    supply_voltage: float
    inductance: float = 0.0
    gear_ratio: float = 1.0
    rotor_inertia: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Actuator:
    """What stands between an axis's commands and the axis. The default is ideal."""

    motor: DcMotor | None = None
    delay: float = 0.0
    """How many seconds, rounded to steps, a command takes to arrive."""
    dead_band: float = 0.0
    """A target smaller than this counts as zero. So does the error of a command that controls position."""
    backlash: float = 0.0
    """The whole play between the motor and the joint. Loops close on the motor's side of it."""
    armature: float = 0.0
    """Inertia that turns with the axis alone, as a geared rotor's does, in kg m² or kg. A motor's own adds to it."""
    gain: float = 1.0
    """What an effort, or that of a PID loop, is multiplied by before its limits."""
