"""Gazebo Classic's events for regions that are occupied, by which a robot calls an elevator."""

from dataclasses import dataclass

import numpy as np

from bandstand.core.bus import Publisher
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import read_settings, setting
from bandstand.geometry.pose import Vector
from bandstand.messages import String
from bandstand.plugins.classic.names import classic_topic
from bandstand.plugins.polling import polling_rate
from bandstand.scene.node import Node
from bandstand.support.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class RegionVolume:
    """A ``<volume>`` element."""

    min: Vector = setting(unit="m", doc="One corner of a box in the world.")
    max: Vector = setting(unit="m", doc="The opposite corner.")

    def holds(self, point: Vector) -> bool:
        """Whether a point is in the box."""
        return bool((np.subtract(point, self.min) * np.subtract(point, self.max) <= 0).all())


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


class OccupiedRegions(Plugin):
    """Keeps publishing a set `String` while the origin of any model that is not static is in a region."""

    Settings = OccupiedRegionsSettings
    spellings = (Spelling("Classic", "libSimEventsPlugin.so"),)
    needs_model = False
    settings: OccupiedRegionsSettings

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
        if self._events:
            self.every(polling_rate(self), self._look)

    def _look(self) -> None:
        points = [model.pose.xyz for model in self.sim.models.values() if not model.static]
        for region, publisher, message in self._events:
            if any(volume.holds(point) for volume in region.volume for point in points):
                publisher.publish(message)
