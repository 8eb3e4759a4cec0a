"""The gains of Gazebo's PID, and the sum of several loops on one joint."""

from dataclasses import dataclass, replace
from math import inf

from bandstand.core.handles.joint import Joint
from bandstand.formats.settings import setting
from bandstand.physics.commands import Gains, Profile, Target


@dataclass(frozen=True, kw_only=True)
class PidSettings:
    p_gain: float = setting(1.0, doc="The proportional gain.")
    i_gain: float = setting(0.1, doc="The integral gain.")
    d_gain: float = setting(0.01, doc="The derivative gain.")
    i_min: float = setting(-1.0, doc="The least that the integral term adds.")
    i_max: float = setting(1.0, doc="The most. If it is below the least, there is no limit.")
    cmd_min: float = setting(-1000.0, doc="The least effort.")
    cmd_max: float = setting(1000.0, doc="The greatest. If it is below the least, there is no limit.")
    cmd_offset: float = setting(0.0, doc="An effort that is always added.")

    def gains(self) -> Gains:
        """Return them as the engine takes them. As in Gazebo, a most below the least is no limit."""
        integral_min, integral_max = (self.i_min, self.i_max) if self.i_min <= self.i_max else (-inf, inf)
        effort_min, effort_max = (self.cmd_min, self.cmd_max) if self.cmd_min <= self.cmd_max else (-inf, inf)
        return Gains(
            p=self.p_gain,
            i=self.i_gain,
            d=self.d_gain,
            integral_min=integral_min,
            integral_max=integral_max,
            effort_min=effort_min,
            effort_max=effort_max,
            offset=self.cmd_offset,
            anti_windup=False,
            kick=self.d_gain,
        )


def unlimited_gains(p: float, i: float, d: float) -> Gains:
    """Return the gains of Gazebo's PID with no limits."""
    return PidSettings(p_gain=p, i_gain=i, d_gain=d, i_min=-inf, i_max=inf, cmd_min=-inf, cmd_max=inf).gains()


Loop = tuple[Target, Gains]
"""A target, with the gains that follow it."""


def command_sum(joint: Joint, now: float, position: Loop | None, velocity: Loop | None, effort: Target) -> None:
    """Command the sum of a position loop, a velocity loop and an effort.

    The engine closes one loop. Beside a position loop, the velocity loop is only proportional, and so is damping.
    What is added to the engine's loop keeps the value that it has at the time `now`, in seconds.
    """

    def present(target: Target) -> float:
        return target.at(now) if isinstance(target, Profile) else target

    if position:
        (target, gains), (speed, damper) = position, velocity or (0.0, Gains(p=0.0))
        added = present(effort) + damper.p * present(speed) + damper.offset
        joint.command(position=target, gains=_plus(replace(gains, d=gains.d + damper.p), added))
    elif velocity:
        joint.command(velocity=velocity[0], gains=_plus(velocity[1], present(effort)))
    else:
        joint.command(effort=effort)


def _plus(gains: Gains, effort: float) -> Gains:
    """Add an effort outside a loop's limits."""
    least, most = gains.effort_min + effort, gains.effort_max + effort
    return replace(gains, offset=gains.offset + effort, effort_min=least, effort_max=most)
