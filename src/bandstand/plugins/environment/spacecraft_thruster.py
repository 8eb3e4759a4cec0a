"""The spacecraft thruster plugin: a gas jet that is pulsed with a duty cycle."""

from dataclasses import dataclass

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages.actuator_msgs import Actuators
from bandstand.plugins.environment.rotor import actuator_command


@dataclass(frozen=True, kw_only=True)
class SpacecraftThrusterSettings:
    link_name: str = setting(doc="The link that it pushes, along that link's z and at its centre of mass.")
    topic: str = setting("{model}", doc="It takes `Actuators` on `/TOPIC/SUB_TOPIC`.")
    sub_topic: str = setting("", doc="The end of that name.")
    actuator_number: int = setting(0, at_least=0, doc="Which entry of `normalized` is its duty cycle, from 0 to 1.")
    max_thrust: float = setting(unit="N", doc="Its thrust while it fires.")
    duty_cycle_frequency: float = setting(10.0, unit="Hz", above=0, doc="How many pulses it gives in a second.")


class SpacecraftThruster(Plugin):
    """Fires with its whole thrust for the commanded share of each cycle."""

    Settings = SpacecraftThrusterSettings
    spellings = (Spelling("gz-sim", "gz-sim-spacecraft-thruster-model-system", name="SpacecraftThrusterModel"),)
    settings: SpacecraftThrusterSettings

    def setup(self) -> None:
        self._link = self.model.link(self.settings.link_name)
        self.subscribe(f"/{self.settings.topic}/{self.settings.sub_topic}", Actuators, self._on_command)

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.thrust_kernels import GasJet, pulse

        settings = self.settings
        jet = GasJet(settings.max_thrust, self._link.description.inertial.center, 1 / settings.duty_cycle_frequency)
        self.set_effect("jet", pulse, links=[self._link], values=packed(jet))

    def _on_command(self, message: Actuators) -> None:
        from bandstand.physics.effect_records import packed, read
        from bandstand.plugins.environment.thrust_kernels import GasJet

        duty = actuator_command(message, "normalized", "thruster", self.settings.actuator_number)
        values = self.effect_values("jet")
        jet = read(GasJet, values)
        values[:] = packed(jet._replace(commanded=True, pulse=duty * jet.period))
