"""The gains of Gazebo's PID."""

from dataclasses import dataclass
from math import inf

from bandstand.formats.settings import setting
from bandstand.physics.commands import Gains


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
        )
