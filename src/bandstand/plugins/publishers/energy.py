"""The kinetic energy monitor, which detects crashes by the energy that a link loses."""

from contextlib import suppress
from dataclasses import dataclass

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Float64
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class EnergyMonitorSettings:
    link_name: str = setting(doc="The link that it watches.")
    kinetic_energy_threshold: float = setting(7.0, unit="J", at_least=0, doc="A greater loss in one step is told.")
    topic: str = setting("/model/{model}/kinetic_energy", doc="Where each loss is published, as a `Float64`.")


class KineticEnergyMonitor(Plugin):
    """Publishes the kinetic energy that a link loses in a step, whenever that passes a threshold."""

    Settings = EnergyMonitorSettings
    spellings = (Spelling("gz-sim", "gz-sim-kinetic-energy-monitor-system", name="KineticEnergyMonitor"),)
    settings: EnergyMonitorSettings

    def setup(self) -> None:
        self._link = self.model.link(self.settings.link_name)
        self._publisher = self.advertise(self.settings.topic, Float64)
        self._room = round(1 / (polling_rate(self) * self.sim.step_size)) + 1
        self.every(polling_rate(self), self._publish_losses)

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.links.kernels import EnergyLog, inertia_of, note_losses

        log = EnergyLog(self.settings.kinetic_energy_threshold, inertia_of(self._link))
        self.set_effect("losses", note_losses, links=[self._link], values=packed(log) + [0.0] * self._room)

    def world_changed(self) -> None:
        """After an edit of the link's mass it counts afresh, so that the edit is not taken for a loss."""
        from bandstand.physics.effect_records import packed, read
        from bandstand.plugins.links.kernels import FIRST_LOSS, EnergyLog, inertia_of

        with suppress(InputError):  # it has not started
            log = read(EnergyLog, values := self.effect_values("losses"))
            if packed(log.inertia) != packed(inertia := inertia_of(self._link)):
                values[:FIRST_LOSS] = packed(log._replace(inertia=inertia, last_energy=0.0))

    def _publish_losses(self) -> None:
        from bandstand.plugins.links.kernels import FIRST_LOSS, LOSSES

        values = self.effect_values("losses")
        if count := int(values[LOSSES]):
            values[LOSSES] = 0.0
            for loss in values[FIRST_LOSS : FIRST_LOSS + count].tolist():
                self._publisher.publish(Float64(loss))
