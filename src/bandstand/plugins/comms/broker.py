"""The broker, which takes packets and hands them to endpoints, and the network that loses none."""

from dataclasses import dataclass, replace
from math import expm1, log1p
from typing import ClassVar

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import Vector
from bandstand.messages import Dataframe
from bandstand.plugins.comms.endpoint import BindingSettings, CommsEndpoint
from bandstand.support.errors import suggest


@dataclass(frozen=True, kw_only=True)
class BrokerSettings(BindingSettings):
    topic: str = setting("/broker/msgs", tag="broker/messages_topic", doc="Where it takes each `Dataframe`.")
    extra_parameters: ClassVar[dict[str, Meaning]] = {
        **BindingSettings.extra_parameters,
        "step_size": NoEffect("Times of flight are exact, whatever the step."),
    }


class Broker(Plugin):
    """The base of a network. It stamps each packet whose two addresses have endpoints, and passes it to `carry`."""

    needs_model = False
    settings: BrokerSettings

    def setup(self) -> None:
        self.subscribe(self.settings.topic, Dataframe, self._on_packet)

    def carry(self, packet: Dataframe) -> None:
        """Deliver a packet now or later, or lose it."""
        raise NotImplementedError

    def endpoints(self) -> dict[str, list[CommsEndpoint]]:
        """Return the endpoints of this network, by address."""
        found: dict[str, list[CommsEndpoint]] = {}
        for each in self.sim.plugins.values():
            if isinstance(each, CommsEndpoint) and each.settings.bind_service == self.settings.bind_service:
                found.setdefault(each.settings.address, []).append(each)
        return found

    def positions(self) -> dict[str, Vector]:
        """Return where the model of each address is in the world."""
        return {address: bound[0].model.pose.xyz for address, bound in self.endpoints().items()}

    def deliver(self, packet: Dataframe, *, delay: float) -> None:
        """Publish a packet at each endpoint of its destination, in `delay` seconds."""
        for endpoint in self.endpoints().get(packet.dst_address, ()):
            endpoint.inbox.publish(packet, delay=delay)

    def _on_packet(self, packet: Dataframe) -> None:
        known = self.endpoints()
        for address in (packet.src_address, packet.dst_address):
            if address not in known:
                message = f"{self.name} drops packets with the address {address!r}, which no endpoint has."
                self.findings.ignored(self.source, f"{message} {suggest(address, known)}")
                return
        self.carry(replace(packet, header=self.header(packet.header.frame_id), data=packet.data.copy()))


def loss_probability(error_rate: float, size: int) -> float:
    """Return the chance that a packet of `size` bytes is lost. As in Gazebo, the rate of errors counts once a byte."""
    return -expm1(size * log1p(-error_rate)) if error_rate < 1 else 1.0


class PerfectComms(Broker):
    """Delivers every packet, in the next step."""

    Settings = BrokerSettings
    spellings = (Spelling("gz-sim", "gz-sim-perfect-comms-system", name="PerfectComms"),)

    def carry(self, packet: Dataframe) -> None:
        self.deliver(packet, delay=self.sim.step_size)
