"""The broker, which takes packets and hands them to endpoints, and the network that loses none."""

from dataclasses import dataclass, replace
from math import expm1, log1p
from typing import ClassVar, NamedTuple

from bandstand.core.bus import Publisher
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import Vector
from bandstand.messages import Dataframe
from bandstand.messages.bandstand_msgs.texts import SetStrings, TellStrings
from bandstand.plugins.comms.endpoint import BindingSettings, CommsEndpoint
from bandstand.support.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class BrokerSettings(BindingSettings):
    topic: str = setting("/broker/msgs", tag="broker/messages_topic", doc="Where it takes each `Dataframe`.")
    extra_parameters: ClassVar[dict[str, Meaning]] = {
        "step_size": NoEffect("Times of flight are exact, whatever the step."),
    }


class BoundAddress(NamedTuple):
    """An address, the scoped name of the model that has it, and a topic on which its packets come out."""

    address: str
    model: str
    topic: str


class Broker(Plugin):
    """The base of a network. It stamps each packet whose two addresses are bound, and passes it to `carry`.

    Its `bind_service` takes an address, a model and a topic, and its `unbind_service` an address and a topic.
    """

    needs_model = False
    settings: BrokerSettings
    tuning: tuple[tuple[BoundAddress, bool], ...] = ()
    """What its services have bound, or unbound."""

    def setup(self) -> None:
        settings, self._inboxes = self.settings, dict[str, Publisher]()
        self.subscribe(settings.topic, Dataframe, self._on_packet)
        if self.resolve(settings.bind_service) not in self.sim.services:
            self.serve(settings.bind_service, SetStrings, self._bind)
        if self.resolve(settings.unbind_service) not in self.sim.services:
            self.serve(settings.unbind_service, TellStrings, self._unbind)

    def world_changed(self) -> None:
        self.tuning = tuple(each for each in self.tuning if each[0].model in self.sim.runtime.layout.models)

    def carry(self, packet: Dataframe) -> None:
        """Deliver a packet now or later, or lose it."""
        raise NotImplementedError

    def bindings(self) -> dict[BoundAddress, Publisher]:
        """Return what endpoints and services have bound in this network, each with its publisher."""
        found = {
            BoundAddress(each.settings.address, each.model.name, each.resolve(each.settings.topic)): each.inbox
            for each in self.sim.plugins.values()
            if isinstance(each, CommsEndpoint) and each.settings.bind_service == self.settings.bind_service
        }
        for binding, bound in self.tuning:
            if not bound:
                found.pop(binding, None)
            elif binding not in found:
                found[binding] = self._inbox(binding.topic)
        return found

    def positions(self) -> dict[str, Vector]:
        """Return where the model of each address is in the world."""
        return {each.address: self.sim.model(each.model).pose.xyz for each in reversed(self.bindings())}

    def deliver(self, packet: Dataframe, *, delay: float) -> None:
        """Publish a packet at each endpoint of its destination, in `delay` seconds."""
        for binding, inbox in self.bindings().items():
            if binding.address == packet.dst_address:
                inbox.publish(packet, delay=delay)

    def _note(self, bindings: list[BoundAddress], *, bound: bool) -> None:
        self.tuning = tuple((dict(self.tuning) | dict.fromkeys(bindings, bound)).items())

    def _inbox(self, topic: str) -> Publisher:
        if topic not in self._inboxes:
            self._inboxes[topic] = self.advertise(topic, Dataframe)
        return self._inboxes[topic]

    def _bind(self, request: SetStrings.Request) -> SetStrings.Response:
        if len(request.data) != 3:
            raise InputError(f"it takes an address, a model and a topic, not {request.data}.")
        address, model, topic = request.data
        new = BoundAddress(address, self.sim.model(model).name, self.resolve(topic))
        for each in self.bindings():
            if each.address == address and each.model != new.model:
                raise InputError(f"the address {address!r} belongs to {each.model!r}. Unbind it first.")
        self._inbox(new.topic)
        self._note([new], bound=True)
        return SetStrings.Response(True)

    def _unbind(self, request: TellStrings.Request) -> TellStrings.Response:
        if len(request.data) != 2:
            raise InputError(f"it takes an address and a topic, not {request.data}.")
        address, topic = request.data[0], self.resolve(request.data[1])
        if not (named := [each for each in self.bindings() if (each.address, each.topic) == (address, topic)]):
            raise InputError(f"the address {address!r} is not bound to {topic}.")
        self._note(named, bound=False)
        return TellStrings.Response()

    def _on_packet(self, packet: Dataframe) -> None:
        known = [each.address for each in self.bindings()]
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
