"""Performers, which are models with a box about them, and the detector that notices them in a region."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.messages import PerformerDetection
from bandstand.messages.geometry_msgs import Point, Quaternion
from bandstand.plugins.polling import polling_rate


class HasPerformers(Plugin):
    """The base of a plugin that makes performers of some models."""

    def performers(self) -> dict[str, Vector]:
        """Return the size of each one's box in metres, by the name of its model, which need not be in the world."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Performer:
    """A ``<performer>`` element."""

    ref: str = setting(doc="The name of its model.")
    size: Vector = setting(tag="geometry/box/size", unit="m", at_least=0, doc="Of its box, along the world's axes.")


@dataclass(frozen=True, kw_only=True)
class PerformersSettings:
    performer: tuple[Performer, ...] = setting((), doc="It may repeat.")
    extra_parameters: ClassVar[dict[str, Meaning]] = {
        "level": NoEffect("Every model is always loaded, as Gazebo does by default.")
    }


class Performers(HasPerformers):
    """Names the models that performer detectors notice."""

    Settings = PerformersSettings
    spellings = (Spelling("gz-sim", "dummy"),)
    needs_model = False
    settings: PerformersSettings

    def performers(self) -> dict[str, Vector]:
        return {each.ref: each.size for each in self.settings.performer}


@dataclass(frozen=True, kw_only=True)
class HeaderEntry:
    """A ``<header_data>`` element."""

    key: str = setting(doc="Its name.")
    value: str = setting(doc="Its text.")


@dataclass(frozen=True, kw_only=True)
class PerformerDetectorSettings:
    size: Vector = setting(tag="geometry/box/size", unit="m", at_least=0, doc="Of the region, along the world's axes.")
    pose: Pose = setting(IDENTITY, doc="Of the region's centre on the model. It does not turn the region.")
    topic: str = setting("/model/{model}/performer_detector/status", doc="Where it publishes a `PerformerDetection`.")
    header_data: tuple[HeaderEntry, ...] = setting((), doc="It goes into each message. It may repeat.")


class PerformerDetector(Plugin):
    """Publishes whenever a performer's box starts or stops overlapping a region."""

    Settings = PerformerDetectorSettings
    spellings = (Spelling("gz-sim", "gz-sim-performer-detector-system", name="PerformerDetector"),)
    settings: PerformerDetectorSettings
    state: set[str]
    """The performers that are inside."""

    def setup(self) -> None:
        self.state = set()
        self._status = self.advertise(self.settings.topic, PerformerDetection)
        self.every(polling_rate(self), self._look)

    def _look(self) -> None:
        settings, models, own = self.settings, self.sim.models, self.model.pose
        centre = own.apply(settings.pose.xyz)
        casts = [each.performers() for each in self.sim.plugins.values() if isinstance(each, HasPerformers)]
        self.state.intersection_update(models)
        for name, size in (each for cast in casts for each in cast.items() if each[0] in models):
            pose = models[name].pose
            inside = bool((2 * abs(pose.position - centre) <= np.add(size, settings.size)).all())
            if inside != (name in self.state):
                self.state ^= {name}
                self._report(name, own.inverse() @ pose, inside=inside)

    def _report(self, name: str, pose: Pose, *, inside: bool) -> None:
        notes = dict(sorted((each.key, each.value) for each in self.settings.header_data))
        where = Point(*pose.xyz), Quaternion.from_wxyz(pose.wxyz)
        header = self.header(self.model.name.rpartition("::")[2])
        self._status.publish(
            PerformerDetection(header, name, *where, inside, len(self.state), [*notes], [*notes.values()])
        )
