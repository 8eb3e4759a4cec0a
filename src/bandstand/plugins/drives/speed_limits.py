"""gz-sim's limits on a drive's speed and turn rate."""

from dataclasses import dataclass
from math import inf

from bandstand.formats.settings import Meaning, Unread, declared, same, setting
from bandstand.plugins.control.ramps import RampLimits


@dataclass(frozen=True, kw_only=True)
class SpeedLimitSettings:
    min_linear_velocity: float = setting(-inf, unit="m/s", doc="The least speed: negative is backwards.")
    max_linear_velocity: float = setting(inf, unit="m/s", doc="The greatest speed.")
    min_linear_acceleration: float = setting(-inf, unit="m/s²", at_most=0, doc="The hardest braking, going forwards.")
    max_linear_acceleration: float = setting(inf, unit="m/s²", at_least=0, doc="The greatest acceleration.")
    min_linear_jerk: float = setting(-inf, unit="m/s³", at_most=0, doc="The fastest fall in acceleration.")
    max_linear_jerk: float = setting(inf, unit="m/s³", at_least=0, doc="The fastest rise in acceleration.")
    min_angular_velocity: float = setting(-inf, unit="rad/s", doc="The same limits, on turning.")
    max_angular_velocity: float = setting(inf, unit="rad/s")
    min_angular_acceleration: float = setting(-inf, unit="rad/s²", at_most=0)
    max_angular_acceleration: float = setting(inf, unit="rad/s²", at_least=0)
    min_angular_jerk: float = setting(-inf, unit="rad/s³", at_most=0)
    max_angular_jerk: float = setting(inf, unit="rad/s³", at_least=0)

    def limits(self, motion: str) -> RampLimits:
        """Return those for ``linear`` or ``angular`` motion."""

        def pair(quantity: str) -> tuple[float, float]:
            return getattr(self, f"min_{motion}_{quantity}"), getattr(self, f"max_{motion}_{quantity}")

        return RampLimits(velocity=pair("velocity"), acceleration=pair("acceleration"), jerk=pair("jerk"))


@dataclass(frozen=True, kw_only=True)
class MotionLimits:
    """The same limits on one motion, in its own units."""

    min_velocity: float = setting(-inf, doc="The least speed: negative is backwards.")
    max_velocity: float = setting(inf, doc="The greatest speed.")
    min_acceleration: float = setting(-inf, at_most=0, doc="The hardest braking, going forwards.")
    max_acceleration: float = setting(inf, at_least=0, doc="The greatest acceleration.")
    min_jerk: float = setting(-inf, at_most=0, doc="The fastest fall in acceleration.")
    max_jerk: float = setting(inf, at_least=0, doc="The fastest rise in acceleration.")

    def limits(self) -> RampLimits:
        """Return them in the form that `ramp` takes."""
        return RampLimits(
            velocity=(self.min_velocity, self.max_velocity),
            acceleration=(self.min_acceleration, self.max_acceleration),
            jerk=(self.min_jerk, self.max_jerk),
        )


_OF_BOTH = {
    f"{end}_{quantity}": (f"{end}_linear_{quantity}", f"{end}_angular_{quantity}")
    for quantity in ("velocity", "acceleration", "jerk")
    for end in ("min", "max")
}
SPEED_LIMITS: dict[str, Meaning] = {**_OF_BOTH, **same(*declared(SpeedLimitSettings))}
"""The differential drive's, which may limit speed and turn rate apart."""
SHARED_SPEED_LIMITS: dict[str, Meaning] = {
    **_OF_BOTH,
    **{
        name: Unread(f"Write `<{shared}>`, which limits both motions.")
        for shared, names in _OF_BOTH.items()
        for name in names
    },
}
"""Those of the drives that have one limit for both."""
