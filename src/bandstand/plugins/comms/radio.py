"""A radio network, with log-normal fading and a limited bit rate."""

from collections import deque
from dataclasses import dataclass, field, replace
from math import dist, erfc, log10
from typing import Literal

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Dataframe
from bandstand.plugins.comms.broker import Broker, BrokerSettings, loss_probability

_WINDOW = 1.0
"""The seconds over which the bit rate is counted."""
_NEAREST = 1e-3
"""In metres. The law of path loss has no value at a distance of zero."""


@dataclass(frozen=True, kw_only=True)
class RadioSettings(BrokerSettings):
    max_range: float = setting(50.0, tag="range_config/max_range", unit="m", doc="Zero is no limit.")
    fading_exponent: float = setting(2.5, tag="range_config/fading_exponent", doc="Of the distance, in the path loss.")
    l0: float = setting(40.0, tag="range_config/l0", unit="dB", doc="The path loss at 1 m.")
    sigma: float = setting(10.0, tag="range_config/sigma", unit="dB", at_least=0, doc="The deviation of the power.")
    capacity: float = setting(54e6, tag="radio_config/capacity", unit="bit/s", at_least=0, doc="Of a radio, each way.")
    tx_power: float = setting(27.0, tag="radio_config/tx_power", unit="dBm", doc="Of each sender.")
    noise_floor: float = setting(-90.0, tag="radio_config/noise_floor", unit="dBm", doc="Of each receiver.")
    modulation: Literal["QPSK"] = setting("QPSK", tag="radio_config/modulation", doc="Gazebo has no other.")


@dataclass(slots=True)
class Airtime:
    """The times and sizes of the packets that one radio has sent, or received, in the last second."""

    packets: deque[tuple[float, int]] = field(default_factory=deque)
    size: int = 0

    def admit(self, now: float, size: int, capacity: float) -> bool:
        """Count a packet of `size` bytes, if there is room for it."""
        while self.packets and self.packets[0][0] <= now - _WINDOW + 1e-9:
            self.size -= self.packets.popleft()[1]
        if 8 * (self.size + size) > capacity * _WINDOW:
            return False
        self.packets.append((now, size))
        self.size += size
        return True


@dataclass(slots=True)
class RadioState:
    """The traffic of each address, and the number of packets so far."""

    sent: dict[str, Airtime] = field(default_factory=dict)
    received: dict[str, Airtime] = field(default_factory=dict)
    count: int = 0


class RadioComms(Broker):
    """Delivers packets at `tx_power` - `l0` - 10 × `fading_exponent` × log₁₀ distance, and loses weak ones."""

    Settings = RadioSettings
    spellings = (Spelling("gz-sim", "gz-sim-rf-comms-system", name="RFComms"),)
    settings: RadioSettings
    state: RadioState

    def setup(self) -> None:
        super().setup()
        self.state = RadioState()

    def carry(self, packet: Dataframe) -> None:
        settings, state, size, positions = self.settings, self.state, len(packet.data), self.positions()
        random, state.count = self.random(index=state.count), state.count + 1
        distance = max(dist(positions[packet.src_address], positions[packet.dst_address]), _NEAREST)
        if not self._admit(state.sent, packet.src_address, size) or 0 < settings.max_range < distance:
            return
        path_loss = settings.l0 + 10 * settings.fading_exponent * log10(distance)
        power = float(random.normal(settings.tx_power - path_loss, settings.sigma))
        error_rate = erfc(10 ** min((power - settings.noise_floor) / 20, 2))  # erfc √(signal / noise), for QPSK
        if random.random() >= loss_probability(error_rate, size) and self._admit(
            state.received, packet.dst_address, size
        ):
            self.deliver(replace(packet, rssi=power), delay=self.sim.step_size)

    def _admit(self, traffic: dict[str, Airtime], address: str, size: int) -> bool:
        return traffic.setdefault(address, Airtime()).admit(self.sim.time, size, self.settings.capacity)
