"""The plugin that gives a model an address."""

from dataclasses import dataclass

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Dataframe


@dataclass(frozen=True, kw_only=True)
class BindingSettings:
    bind_service: str = setting(
        "/broker/bind", tag="broker/bind_service", doc="An endpoint belongs to the network that has the same name here."
    )
    unbind_service: str = setting("/broker/unbind", tag="broker/unbind_service", doc="Where an address is given up.")


@dataclass(frozen=True, kw_only=True)
class EndpointSettings(BindingSettings):
    address: str = setting(doc="By which packets name it.")
    topic: str = setting(doc="Where each `Dataframe` that reaches it is published.")


class CommsEndpoint(Plugin):
    """Lets a model send and receive packets under an address, through the world's communications plugin."""

    Settings = EndpointSettings
    spellings = (Spelling("gz-sim", "gz-sim-comms-endpoint-system", name="CommsEndpoint"),)
    settings: EndpointSettings

    def setup(self) -> None:
        self.inbox = self.advertise(self.settings.topic, Dataframe)
