"""gz-sim's logical audio: sources that have a volume and no sound, and microphones that detect them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import dist, inf
from typing import Literal

from bandstand.core.bus import Publisher
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.messages import Float64
from bandstand.messages.std_srvs import Trigger
from bandstand.support.errors import InputError

_SILENCE = 1e-5


@dataclass(frozen=True, kw_only=True)
class AudioSource:
    id: int = setting(at_least=0, doc="Its services are `/model/MODEL/sensor/source_ID/play` and `stop`.")
    pose: Pose = setting(IDENTITY, doc="In the model's frame.")
    attenuation_function: Literal["linear"] = setting("linear", doc="How its volume falls.")
    attenuation_shape: Literal["sphere"] = setting("sphere", doc="It is as loud in every direction.")
    inner_radius: float = setting(unit="m", doc="Within which it has its full volume.")
    falloff_distance: float = setting(unit="m", doc="Where it is silent. If that is no further, a metre beyond.")
    volume_level: float = setting(doc="From 0 to 1.")
    playing: bool = setting(doc="Whether it plays from the start.")
    play_duration: int = setting(unit="s", at_least=0, doc="After which it stops. Zero is never.")

    def volume_at(self, distance: float) -> float:
        """Return its volume at a distance in metres, while it plays."""
        inner = max(self.inner_radius, 0.0)
        fading = self.falloff_distance - inner if self.falloff_distance > inner else 1.0
        return min(max(self.volume_level, 0.0), 1.0) * min(max(1 - (distance - inner) / fading, 0.0), 1.0)


@dataclass(frozen=True, kw_only=True)
class Microphone:
    id: int = setting(at_least=0, doc="It publishes on `/model/MODEL/sensor/mic_ID/detection`.")
    pose: Pose = setting(IDENTITY, doc="In the model's frame.")
    volume_threshold: float = setting(0.0, doc="It does not detect a source that is quieter.")


@dataclass(frozen=True, kw_only=True)
class LogicalAudioSettings:
    source: tuple[AudioSource, ...] = setting((), doc="A source. It may repeat.")
    microphone: tuple[Microphone, ...] = setting((), doc="A microphone. It may repeat.")


class LogicalAudio(Plugin):
    """On every step, each microphone publishes a `Float64` with the volume of each source that it hears."""

    Settings = LogicalAudioSettings
    spellings = (Spelling("gz-sim", "gz-sim-logicalaudiosensorplugin-system", name="LogicalAudioSensorPlugin"),)
    settings: LogicalAudioSettings
    state: dict[int, float]
    """The time until which each source plays, by its id."""

    def setup(self) -> None:
        settings, self.state = self.settings, {}
        if any(len({each.id for each in parts}) < len(parts) for parts in (settings.source, settings.microphone)):
            raise InputError("two of its sources, or two of its microphones, have the same <id>.")
        beneath = f"/model/{self.model.name.replace('::', '/model/')}/sensor"
        for source in settings.source:
            self.serve(f"{beneath}/source_{source.id}/play", Trigger, partial(self._switch, source, True))
            self.serve(f"{beneath}/source_{source.id}/stop", Trigger, partial(self._switch, source, False))
        self._outputs: dict[Microphone, Publisher] = {
            each: self.provide(
                f"{beneath}/mic_{each.id}/detection",
                Float64,
                partial(self._loudest, each),
                rate=None,
                sample=partial(self._tell, each),
            )
            for each in settings.microphone
        }

    def start(self) -> None:
        for source in self.settings.source:
            self._switch(source, source.playing)

    def volumes_at(self, point: Vector) -> Iterator[float]:
        """Yield the volume, at a point of the world, of each of its sources that is playing."""
        for source in self.settings.source:
            if self._plays(source):
                yield source.volume_at(dist((self.model.pose @ source.pose).xyz, point))

    def _plays(self, source: AudioSource) -> bool:
        return self.sim.time <= self.state.get(source.id, -inf)

    def _switch(self, source: AudioSource, on: bool, _: object = None) -> Trigger.Response:
        if on != self._plays(source):
            self.state[source.id] = self.sim.time + (source.play_duration or inf) if on else -inf
        return Trigger.Response(True)

    def _heard(self, microphone: Microphone) -> list[float]:
        point, least = (self.model.pose @ microphone.pose).xyz, max(microphone.volume_threshold, _SILENCE)
        players = (each for each in self.sim.plugins.values() if isinstance(each, LogicalAudio))
        return [volume for each in players for volume in each.volumes_at(point) if volume >= least]

    def _loudest(self, microphone: Microphone) -> Float64 | None:
        return Float64(max(volumes)) if (volumes := self._heard(microphone)) else None

    def _tell(self, microphone: Microphone) -> None:
        for volume in self._heard(microphone):
            self._outputs[microphone].publish(Float64(volume))
