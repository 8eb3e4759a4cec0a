"""Semantic labels: the plugin that sets them, and the segmentation camera."""

from collections import Counter
from colorsys import hsv_to_rgb
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.core.handles.appearance import MOST_LABELS, Visual
from bandstand.core.plugin import Plugin
from bandstand.core.simulation import Simulation
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.physics.soft_bodies import TAG
from bandstand.physics.soft_contacts import SOFT
from bandstand.scene.layout import scoped
from bandstand.sensors.base import Outlet
from bandstand.sensors.cameras.base import Camera
from bandstand.sensors.cameras.imager import Imager, Pixels
from bandstand.sensors.cameras.shared_renderer import renderer_of
from bandstand.sensors.noise.model import Noise
from bandstand.sensors.noise.parameters import ErrorSettings


def visuals_under(plugin: Plugin) -> list[Visual]:
    """Return the visual that holds a plugin or, if none does, all those of its model."""
    sim, layout = plugin.sim, plugin.sim.runtime.layout
    if plugin.host:
        return [sim.visual(plugin.host)]
    links = (layout.links[index] for index in layout.models[plugin.model.name].links)
    return [sim.visual(scoped(each.name, visual.name)) for each in links for visual in each.link.visuals]


@dataclass(frozen=True, kw_only=True)
class LabelSettings:
    label: int = setting(at_least=0, at_most=MOST_LABELS, doc="Its class. Zero is the background.")


class Label(Plugin):
    """Gives a model or a visual a class, for segmentation and bounding-box cameras."""

    Settings = LabelSettings
    spellings = (Spelling("gz-sim", "gz-sim-label-system", name="Label"),)

    def start(self) -> None:
        for visual in visuals_under(self):
            visual.set(label=self.settings.label)
        if not self.host and any(node.tag == TAG for node in self.model.description.extensions):
            self.sim.runtime.looks |= {("label", scoped(self.model.name, SOFT)): self.settings.label}


class LabelledObject(NamedTuple):
    """The visuals of one model at the top of the world that share a label."""

    model: str
    label: int
    instance: int
    """Counted from 1 within its label, in the world's order."""


class LabelledObjects:
    """The labelled objects of a world. The first is the background."""

    def __init__(self, sim: Simulation) -> None:
        looks, counts, numbers, owners = sim.runtime.looks, Counter[int](), {("", 0): 0}, []
        self.objects = [LabelledObject("", 0, 0)]
        for placed in renderer_of(sim).visuals:
            label = looks.get(("label", placed.name), 0)
            key = (placed.name.partition("::")[0] if label else "", label)
            if key not in numbers:
                counts[label] += 1
                numbers[key] = len(self.objects)
                self.objects.append(LabelledObject(*key, counts[label]))
            owners.append(numbers[key])
        self.owners = np.array([*owners, 0], np.int32)
        """The object of each visual, and last that of a pixel with none."""
        self._tables: dict[tuple[bool, bool], NDArray[np.uint8]] = {}

    @staticmethod
    def of(sim: Simulation) -> "LabelledObjects":
        """Return a simulation's labelled objects. They are listed again only after a spawn, a removal or an edit."""
        derived = renderer_of(sim).derived
        labelled: LabelledObjects = derived.get("labelled") or derived.setdefault("labelled", LabelledObjects(sim))
        return labelled

    def table(self, *, instances: bool, colored: bool) -> NDArray[np.uint8]:
        """Return the three bytes that stand for each visual."""
        if (instances, colored) not in self._tables:
            if colored:
                rows = [color_of(label, instance * instances) for _, label, instance in self.objects]
            else:
                rows = [(n % 256, n // 256 % 256, label) if instances else (label,) * 3 for _, label, n in self.objects]
            self._tables[instances, colored] = np.array(rows, np.uint8)[self.owners]
        return self._tables[instances, colored]


def color_of(label: int, instance: int = 0) -> tuple[int, int, int]:
    """Return a colour that stands apart from those of neighbouring numbers. The background is black."""
    hue, saturation = (0.618034 * label + 0.137 * instance) % 1, 1 - (0.211 * label + 0.31 * instance) % 0.5
    red, green, blue = hsv_to_rgb(hue, saturation, 255 - 47 * instance % 96 if label else 0)
    return round(red), round(green), round(blue)


class SegmentationCamera(Camera):
    """The label of each pixel on `labels_map`, and the same in colours on `colored_map`."""

    types = ("segmentation", "segmentation_camera")
    default_topic = "segmentation"
    Errors = ErrorSettings

    def described_noises(self) -> dict[str, Noise]:
        """As in gz-sim, labels are exact whatever the file's noise."""
        return {}

    def name_topics(self, topic: str, imager: Imager) -> dict[str, Any]:
        return {"topic": topic, "info_topic": f"{topic}/camera_info"}

    def publish(self, outlet: Outlet, imager: Imager) -> None:
        for name, colored in (("labels_map", False), ("colored_map", True)):
            topic = f"{outlet.settings.topic}/{name}"
            self.offer_image(outlet, imager, topic, "rgb8", partial(self._map, imager, colored=colored), "visuals")
        self.offer_info(outlet, imager, outlet.settings.info_topic)

    def preview(self, imager: Imager) -> Pixels:
        return self._map(imager, colored=True)

    def _map(self, imager: Imager, *, colored: bool) -> Pixels:
        table = LabelledObjects.of(self.sim).table(
            instances=imager.view.segmentation_type != "semantic", colored=colored
        )
        return table.take(imager.layer("visuals"), axis=0)
