"""The drift of wheel odometry, for any drive."""

from dataclasses import dataclass
from functools import cached_property
from math import hypot, sqrt

from bandstand.formats.settings import setting
from bandstand.sensors.instrument import Instrument
from bandstand.sensors.noise.model import Draws
from bandstand.sensors.noise.parameters import ErrorSettings


@dataclass(frozen=True, kw_only=True)
class OdometryErrors(ErrorSettings):
    """Random errors grow with the root of the distance and of the turning, however often they are added up."""

    distance_scale_error: float = setting(0.0, doc="The share by which distance is overcounted, as by worn tyres.")
    turn_scale_error: float = setting(0.0, doc="The share by which turns are overcounted, as by a wrong track.")
    veer: float = setting(
        0.0, unit="rad/m", doc="The turn that it imagines while going straight, as unequal tyres give."
    )
    distance_stddev: float = setting(0.0, unit="m/√m", at_least=0, doc="Of the distance, after a metre.")
    sideways_stddev: float = setting(0.0, unit="m/√m", at_least=0, doc="Of the sideways position, after a metre.")
    heading_stddev: float = setting(0.0, unit="rad/√m", at_least=0, doc="Of the heading, after a metre.")
    turn_stddev: float = setting(0.0, unit="rad/√rad", at_least=0, doc="Of the heading, after turning a radian.")


class Odometer(Instrument):
    """A drive whose dead reckoning drifts. A vehicle at rest does not."""

    Errors = OdometryErrors
    error_settings: OdometryErrors

    def drifted(
        self, forward: float, sideways: float, turn: float, index: int | None = None
    ) -> tuple[float, float, float]:
        """Return what it counts of the `index`th small motion. With no index, as for a speed, nothing is random."""
        errors, distance = self.error_settings, hypot(forward, sideways)
        scale = 1 + errors.distance_scale_error
        counted = forward * scale, sideways * scale, turn * (1 + errors.turn_scale_error) + errors.veer * forward
        random = errors.distance_stddev or errors.sideways_stddev or errors.heading_stddev or errors.turn_stddev
        if index is None or not random:
            return counted
        along, across, about = self._slips.at(index).tolist()
        return (
            counted[0] + along * errors.distance_stddev * sqrt(distance),
            counted[1] + across * errors.sideways_stddev * sqrt(distance),
            counted[2] + about * sqrt(errors.heading_stddev**2 * distance + errors.turn_stddev**2 * abs(turn)),
        )

    @cached_property
    def _slips(self) -> Draws:
        return Draws(self, "slips", 3, normal=True)
