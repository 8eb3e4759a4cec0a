"""Gazebo Classic's events for regions that are occupied, by which a robot calls an elevator."""

from dataclasses import dataclass

import numpy as np

from bandstand.core.bus import Publisher
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import read_settings, setting
from bandstand.geometry.pose import Array, Vector
from bandstand.messages import String
from bandstand.plugins.classic.names import classic_topic
from bandstand.plugins.polling import Watch, may_cross, reach
from bandstand.scene.node import Node
from bandstand.support.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class RegionVolume:
    """A ``<volume>`` element."""

    min: Vector = setting(unit="m", doc="One corner of a box in the world.")
    max: Vector = setting(unit="m", doc="The opposite corner.")

    def gaps(self, point: Vector) -> Array:
        """Return how far a point is outside the box along each axis. Inside, all are negative."""
        return np.asarray(np.maximum(np.minimum(self.min, self.max) - point, point - np.maximum(self.min, self.max)))


@dataclass(frozen=True, kw_only=True)
class EventRegion:
    """A ``<region>`` element."""

    name: str = setting(doc="By which events name it.")
    volume: tuple[RegionVolume, ...] = setting((), doc="It may repeat.")


@dataclass(frozen=True, kw_only=True)
class OccupiedEvent:
    """An ``<event>`` element of the type ``occupied``."""

    name: str = ""
    type: str
    region: str
    topic: str
    msg_data: str


@dataclass(frozen=True, kw_only=True)
class OccupiedRegionsSettings:
    region: tuple[EventRegion, ...] = setting((), doc="It may repeat.")
    event: tuple[Node, ...] = setting(
        (),
        doc="With the `type` `occupied`, a `region`, a `topic` and `msg_data`. Others are findings. It may repeat.",
    )


@dataclass(slots=True)
class OccupiedRegionsState:
    """Whether a model is about to enter or leave a region."""

    near: bool = False


class OccupiedRegions(Plugin):
    """Keeps publishing a set `String` while the origin of any model that is not static is in a region."""

    Settings = OccupiedRegionsSettings
    spellings = (Spelling("Classic", "libSimEventsPlugin.so"),)
    needs_model = False
    settings: OccupiedRegionsSettings
    state: OccupiedRegionsState

    def setup(self) -> None:
        regions = {each.name: each for each in self.settings.region}
        self._events: list[tuple[EventRegion, Publisher, String]] = []
        for node in self.settings.event:
            if (kind := "".join(each.text.strip() for each in node.find_all("type"))) != "occupied":
                self.findings.ignored(node.source, f"{self.name} runs only events of type 'occupied', not {kind!r}.")
                continue
            event = read_settings(OccupiedEvent, node, self.findings, owner=f"an <event> of {self.name}")
            if event.region not in regions:
                raise InputError(f"there is no region {event.region!r}. {suggest(event.region, regions)}", node.source)
            publisher = self.advertise(classic_topic(event.topic), String)
            self._events.append((regions[event.region], publisher, String(event.msg_data)))
        self.state, self._watch = OccupiedRegionsState(), Watch(self, self._look) if self._events else None

    def start(self) -> None:
        self.restored()

    def restored(self) -> None:
        if self._watch:
            self._watch.restored()

    def _look(self, ahead: float) -> bool:
        movers = [(model.pose.xyz, reach(model, ahead)) for model in self.sim.models.values() if not model.static]
        near = False
        for region, publisher, message in self._events:
            pairs = [(volume.gaps(point), travel) for volume in region.volume for point, travel in movers]
            near |= any(may_cross(*pair) for pair in pairs)
            if any(gaps.max() <= 0 for gaps, _ in pairs):
                publisher.publish(message)
        return near
