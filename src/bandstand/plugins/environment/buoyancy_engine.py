"""The buoyancy engine plugin: a bladder that a glider or a float pumps up to rise."""

from contextlib import suppress
from dataclasses import dataclass
from math import inf

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Float64
from bandstand.support.arguments import number
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class BuoyancyEngineSettings:
    link_name: str = setting(doc="The link at whose origin it pushes.")
    namespace: str = setting("", doc="It takes a volume on `/model/NAMESPACE/buoyancy_engine`, or `/buoyancy_engine`.")
    min_volume: float = setting(3e-5, unit="m³", doc="Of the bladder.")
    max_volume: float = setting(9.9e-4, unit="m³", doc="Of the bladder.")
    default_volume: float | None = setting(None, unit="m³", doc="At the start. By default, the least.")
    neutral_volume: float = setting(3e-4, unit="m³", doc="The volume at which it does not push.")
    max_inflation_rate: float = setting(3e-6, unit="m³/s", at_least=0, doc="How fast it pumps, in or out.")
    fluid_density: float = setting(1000.0, unit="kg/m³", at_least=0, doc="Of the water.")
    surface: float = setting(inf, unit="m", doc="The world's z above which the bladder displaces nothing.")


class BuoyancyEngine(Plugin):
    """Lifts a link by ρ g (volume − neutral volume), and publishes the volume on `current_volume` beneath its topic."""

    Settings = BuoyancyEngineSettings
    spellings = (Spelling("gz-sim", "gz-sim-buoyancy-engine-system", name="BuoyancyEngine"),)
    settings: BuoyancyEngineSettings

    def setup(self) -> None:
        settings = self.settings
        if settings.max_volume < settings.min_volume:
            raise InputError("<max_volume> must be at least <min_volume>.")
        self._link = self.model.link(settings.link_name)
        topic = f"/model/{settings.namespace}/buoyancy_engine" if settings.namespace else "/buoyancy_engine"
        self.subscribe(topic, Float64, self._on_volume)
        self.provide(f"{topic}/current_volume", Float64, self._report, rate=None)

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.thrust_kernels import Bladder, inflate

        settings = self.settings
        volume = settings.min_volume if settings.default_volume is None else settings.default_volume
        bladder = Bladder(
            gravity=self.world.gravity,
            density=settings.fluid_density,
            surface=settings.surface,
            neutral_volume=settings.neutral_volume,
            rate=settings.max_inflation_rate,
            volume=volume,
            goal=volume,
        )
        self.set_effect("lift", inflate, links=[self._link], values=packed(bladder))

    def world_changed(self) -> None:
        with suppress(InputError):  # it has yet to start
            self.effect_values("lift")[_index("gravity") :][:3] = self.world.gravity

    def _on_volume(self, message: Float64) -> None:
        goal = min(max(number(message.data, "a bladder's volume"), self.settings.min_volume), self.settings.max_volume)
        self.effect_values("lift")[_index("goal")] = goal

    def _report(self) -> Float64:
        return Float64(float(self.effect_values("lift")[_index("volume")]))


def _index(field: str) -> int:
    from bandstand.physics.effect_records import index_of
    from bandstand.plugins.environment.thrust_kernels import Bladder

    return index_of(Bladder, field)
