"""The altimeter, the barometer and the airspeed sensor."""

from dataclasses import dataclass
from math import exp, log

from bandstand.core.plugin import Plugin
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Vector, conjugate, rotate
from bandstand.messages.ros_gz_interfaces import sensing
from bandstand.messages.sensor_msgs.environment import FluidPressure
from bandstand.scene.world import Atmosphere
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.sensors.noise.model import QUIET, Noise
from bandstand.support.errors import InputError

# The constants of the 1976 standard atmosphere.
_GRAVITY = 9.80665
_GAS_CONSTANT = 8314.32 / 28.9644
_EARTH_RADIUS = 6_356_766.0
_TROPOPAUSE = 11_000.0
_DEEPEST = -10_000.0


def air_at(altitude: float, atmosphere: Atmosphere) -> tuple[float, float]:
    """Return the pressure and temperature of air at rest, whose temperature follows its gradient up to 11 km."""
    altitude = max(altitude, _DEEPEST)
    height = _EARTH_RADIUS * altitude / (_EARTH_RADIUS + altitude)
    low, gradient = min(height, _TROPOPAUSE), atmosphere.temperature_gradient
    temperature = atmosphere.temperature + gradient * low
    if min(temperature, atmosphere.temperature) < 1:
        raise InputError(f"the <atmosphere> is colder than 1 K at {altitude:g} m. Its temperature is in kelvin.")
    # The integral of dh / T.
    thinning = log(temperature / atmosphere.temperature) / gradient if abs(gradient) > 1e-9 else low / temperature
    thinning += (height - low) / temperature
    return atmosphere.pressure * exp(-_GRAVITY / _GAS_CONSTANT * thinning), temperature


@dataclass(frozen=True, kw_only=True)
class AltimeterSettings(SensorSettings):
    position: Noise = setting(QUIET, tag="altimeter/vertical_position/noise", unit="m")
    velocity: Noise = setting(QUIET, tag="altimeter/vertical_velocity/noise", unit="m/s")


class Altimeter(SensorPlugin):
    """Height above where it starts, and the rate of climb."""

    types = ("altimeter",)
    default_topic, classic_topic = "altimeter", ""
    channels = ("vertical_position", "vertical_velocity")
    message_type = sensing.Altimeter
    Settings = AltimeterSettings

    def described_noises(self) -> dict[str, Noise]:
        return dict(zip(self.channels, (self.settings.position, self.settings.velocity), strict=True))

    def start(self) -> None:
        self.state = self.frame.pose.xyz[2]

    def measure(self, frame_id: str) -> sensing.Altimeter:
        motion = self.frame.motion()
        height, climb = self.spoil(
            motion.position[2] - self.state, rotate(motion.quaternion, motion.linear_velocity)[2]
        )
        return sensing.Altimeter(self.header(frame_id), height, climb, self.state)


@dataclass(frozen=True, kw_only=True)
class AirPressureSettings(SensorSettings):
    reference_altitude: float = setting(
        0.0, tag="air_pressure/reference_altitude", unit="m", doc="The height of the world's origin above the sea."
    )
    noise: Noise = setting(QUIET, tag="air_pressure/pressure/noise", unit="Pa")


class AirPressure(SensorPlugin):
    """A barometer in the world's `<atmosphere>`."""

    types = ("air_pressure",)
    default_topic = "air_pressure"
    channels = ("pressure",)
    message_type = FluidPressure
    Settings = AirPressureSettings

    def described_noises(self) -> dict[str, Noise]:
        return {"pressure": self.settings.noise}

    def measure(self, frame_id: str) -> FluidPressure:
        pressure, _ = air_at(self.settings.reference_altitude + self.frame.pose.xyz[2], self.world.atmosphere)
        return FluidPressure(self.header(frame_id), self.spoil(pressure)[0], self.noises["pressure"].variance(pressure))


@dataclass(frozen=True, kw_only=True)
class AirSpeedSettings(SensorSettings):
    noise: Noise = setting(QUIET, tag="air_speed/pressure/noise", unit="hPa", doc="Not in pascals, as in gz-sim.")


class WindSource(Plugin):
    """A plugin that makes the wind differ from the world's steady `<wind>`."""

    def velocity(self) -> Vector:
        """Return the wind now, in the world's axes."""
        return self.world.wind


class AirSpeed(SensorPlugin):
    """A pitot tube along x. It reads ½ ρ v² in pascals, against the wind, and negative going backwards."""

    types = ("air_speed",)
    default_topic = "air_speed"
    channels = ("pressure",)
    message_type = sensing.AirSpeed
    Settings = AirSpeedSettings

    def described_noises(self) -> dict[str, Noise]:
        return {"pressure": self.settings.noise.times(100)}

    def measure(self, frame_id: str) -> sensing.AirSpeed:
        motion, world = self.frame.motion(), self.world
        pressure, temperature = air_at(motion.position[2], world.atmosphere)
        wind = next((each.velocity() for each in self.sim.plugins.values() if isinstance(each, WindSource)), world.wind)
        speed = motion.linear_velocity[0] - rotate(conjugate(motion.quaternion), wind)[0]
        density = pressure / (_GAS_CONSTANT * temperature)
        return sensing.AirSpeed(self.header(frame_id), self.spoil(density * speed * abs(speed) / 2)[0], temperature)
