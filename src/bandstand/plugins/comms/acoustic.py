"""An acoustic network, whose packets travel at the speed of sound and collide."""

from dataclasses import dataclass, field
from math import dist, erfc, log10

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Vector
from bandstand.messages import Dataframe
from bandstand.plugins.comms.broker import Broker, BrokerSettings, loss_probability
from bandstand.plugins.polling import EachStep

_ONE_WATT = 170.8
"""The level in water of a source of 1 W, in dB re 1 µPa at 1 m."""


@dataclass(frozen=True, kw_only=True)
class Propagation:
    """A ``<propagation_model>`` element."""

    source_power: float = setting(2000.0, unit="W", above=0, doc="Of each sender.")
    noise_level: float = setting(1.0, unit="dB", doc="At each receiver.")
    spectral_efficiency: float = setting(7.0, unit="bit/s/Hz", above=0, doc="Of the modems.")
    seed: int = setting(0, doc="It joins the simulation's own seed.")

    def error_rate(self, distance: float) -> float:
        """Return Gazebo's rate of errors, for sound that has spread over a sphere of this radius in metres."""
        level = _ONE_WATT + 10 * log10(self.source_power) - 20 * log10(max(distance, 1e-3))
        return erfc((level - self.noise_level) / self.spectral_efficiency) / 2


@dataclass(frozen=True, kw_only=True)
class AcousticSettings(BrokerSettings):
    max_range: float = setting(1000.0, unit="m", at_least=0, doc="Beyond which a packet is lost.")
    speed_of_sound: float = setting(343.0, unit="m/s", above=0, doc="In sea water it is about 1500.")
    collision_time_per_byte: float = setting(0.0, unit="s", at_least=0, doc="For which a packet deafens its receiver.")
    collision_time_packet_drop: float = setting(0.0, unit="s", at_least=0, doc="What a lost packet adds to that.")
    propagation_model: Propagation | None = setting(None, doc="With it, faint packets are lost at random.")


@dataclass(frozen=True, slots=True)
class Flight:
    """A packet on its way, with the place and time at which it was sent, and its number."""

    packet: Dataframe
    origin: Vector
    time: float
    number: int


@dataclass(slots=True)
class AcousticState:
    """The packets on their way, the time until which each address is deaf, and the number of packets so far."""

    flights: list[Flight] = field(default_factory=list)
    deaf_until: dict[str, float] = field(default_factory=dict)
    count: int = 0


class AcousticComms(Broker):
    """Delivers each packet when its sound, spreading from where it was sent, reaches the moving receiver."""

    Settings = AcousticSettings
    spellings = (Spelling("gz-sim", "gz-sim-acoustic-comms-system", name="AcousticComms"),)
    settings: AcousticSettings
    state: AcousticState

    def setup(self) -> None:
        super().setup()
        self.state = AcousticState()
        self._spreading = EachStep(self, self._spread, lambda: bool(self.state.flights))

    def restored(self) -> None:
        self._spreading.update()

    def carry(self, packet: Dataframe) -> None:
        state = self.state
        state.flights.append(Flight(packet, self.positions()[packet.src_address], self.sim.time, state.count))
        state.count += 1
        self._spreading.update()

    def _spread(self) -> None:
        settings, positions = self.settings, self.positions()
        onward, arrivals = [], []
        for flight in (each for each in self.state.flights if each.packet.dst_address in positions):
            distance = dist(flight.origin, positions[flight.packet.dst_address])
            radius = (self.sim.time - flight.time) * settings.speed_of_sound
            if distance <= min(radius, settings.max_range):
                arrivals.append((flight.time + distance / settings.speed_of_sound, distance, flight))
            elif radius < settings.max_range:
                onward.append(flight)
        self.state.flights = onward
        for arrival in sorted(arrivals, key=lambda each: each[0]):
            self._hear(*arrival)

    def _hear(self, time: float, distance: float, flight: Flight) -> None:
        settings, deaf_until, packet = self.settings, self.state.deaf_until, flight.packet
        address, size = packet.dst_address, len(packet.data)
        heard = time >= deaf_until.get(address, 0.0)
        if heard and (model := settings.propagation_model):
            chance = loss_probability(model.error_rate(distance), size)
            heard = self.random(str(model.seed), flight.number).random() >= chance
        if heard:
            deaf_until[address] = time + settings.collision_time_per_byte * size
            self.deliver(packet, delay=0.0)
        elif address in deaf_until:
            deaf_until[address] += settings.collision_time_packet_drop
