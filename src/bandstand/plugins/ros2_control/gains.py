"""The gains of control_toolbox's PID, with the defaults of each release of ROS."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import ClassVar, Literal

from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.physics.commands import Gains
from bandstand.plugins.ros2_control.parameters import RosParameters
from bandstand.plugins.ros2_control.releases import Release, defaults_of
from bandstand.support.errors import Findings


@dataclass(frozen=True, kw_only=True)
class GainSettings:
    p: float = setting(0.0, at_least=0, doc="The proportional gain.")
    i: float = setting(0.0, at_least=0, doc="The integral gain.")
    d: float = setting(0.0, at_least=0, doc="The derivative gain.")
    i_clamp: float = setting(inf, doc="The most that the integral term adds, either way.")
    i_clamp_min: float = setting(-inf, at_most=0, doc="The least that it adds.")
    i_clamp_max: float = setting(inf, at_least=0, doc="The most.")
    u_clamp_min: float = setting(-inf, at_most=0, doc="The least effort.")
    u_clamp_max: float = setting(inf, at_least=0, doc="The greatest.")
    antiwindup: bool = setting(True, doc="Before Jazzy, whether the clamps hold the integral itself, or only its term.")
    antiwindup_strategy: Literal["legacy", "none", "back_calculation", "conditional_integration"] = setting(
        "legacy", doc="What keeps the integral from growing while the output is at a limit."
    )
    tracking_time_constant: float = setting(0.0, unit="s", at_least=0, doc="Of `back_calculation`. Zero chooses one.")
    error_deadband: float = setting(1e-16, at_least=0, doc="Within this error, the integral rests.")
    ff_velocity_scale: float = setting(0.0, doc="Times the desired velocity, it is added to the output.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        name: NoEffect("The joint's type says so.") for name in ("angle_wraparound", "normalize_error")
    }

    def gains(self, max_effort: float = inf) -> Gains:
        """Return the engine's form of these gains, with the effort held within `max_effort`, in N or N·m."""
        return Gains(
            p=self.p,
            i=self.i,
            d=self.d,
            integral_min=max(self.i_clamp_min, -abs(self.i_clamp)),
            integral_max=min(self.i_clamp_max, abs(self.i_clamp)),
            effort_min=max(self.u_clamp_min, -max_effort),
            effort_max=min(self.u_clamp_max, max_effort),
            anti_windup=self.antiwindup_strategy in ("back_calculation", "conditional_integration"),
        )


def read_gains(
    parameters: RosParameters, release: Release, findings: Findings, kind: type[GainSettings] = GainSettings
) -> GainSettings:
    """Read one loop's gains. Before Jazzy the integral term is clamped to zero, unless a clamp is given."""
    defaults = defaults_of(release, kind)
    if "i_clamp" in parameters.values:
        defaults = {name: value for name, value in defaults.items() if not name.startswith("i_clamp")}
    gains = parameters.read(kind, findings, defaults)
    if gains.i and not any(name.startswith("i_clamp") for name in parameters.values) and not gains.i_clamp_max:
        message = f"before Jazzy, 'i' of {parameters.name!r} has no effect without a clamp, such as 'i_clamp'."
        findings.ignored(parameters.values["i"][0].source, message, "none")
    return gains if "antiwindup" in defaults else replace(gains, antiwindup=True)
