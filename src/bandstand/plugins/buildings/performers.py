"""Performers, which are models with a box about them, and the detector that notices them in a region."""

from dataclasses import dataclass, field
from math import hypot
from typing import ClassVar

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.messages import PerformerDetection
from bandstand.messages.bandstand_msgs.texts import SetString
from bandstand.messages.geometry_msgs import Point, Quaternion
from bandstand.plugins.polling import Watch, may_cross, reach

_SET_PERFORMER = "/world/{world}/level/set_performer"
_USUAL_BOX = (2.0, 2.0, 2.0)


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


@dataclass(slots=True)
class PerformerDetectorState:
    """The performers that are inside, and whether any is about to cross."""

    inside: set[str] = field(default_factory=set)
    near: bool = False


class PerformerDetector(HasPerformers):
    """Publishes whenever a performer's box starts or stops overlapping a region.

    `/world/WORLD/level/set_performer` makes a performer of a model, with a box of 2 m.
    """

    Settings = PerformerDetectorSettings
    spellings = (Spelling("gz-sim", "gz-sim-performer-detector-system", name="PerformerDetector"),)
    settings: PerformerDetectorSettings
    state: PerformerDetectorState
    tuning: tuple[str, ...] = ()
    """The models that the service has named. Every detector keeps them, since any may be removed."""

    def setup(self) -> None:
        self.state = PerformerDetectorState()
        self._status = self.advertise(self.settings.topic, PerformerDetection)
        self._watch = Watch(self, self._look)
        self.world_changed()

    def world_changed(self) -> None:
        if self.resolve(_SET_PERFORMER) not in self.sim.services:
            self.serve(_SET_PERFORMER, SetString, self._set_performer)

    def performers(self) -> dict[str, Vector]:
        return dict.fromkeys(self.tuning, _USUAL_BOX)

    def _set_performer(self, request: SetString.Request) -> SetString.Response:
        name = self.sim.model(request.data).name
        if name not in self._cast():
            for each in self.sim.plugins.values():
                if isinstance(each, PerformerDetector):
                    each.tuning = (*each.tuning, name)
        return SetString.Response(True)

    def _cast(self) -> dict[str, Vector]:
        """Return the performers of all plugins."""
        owners = (each for each in self.sim.plugins.values() if isinstance(each, HasPerformers))
        return {name: size for each in owners for name, size in each.performers().items()}

    def start(self) -> None:
        self._watch.look_next_step()

    def restored(self) -> None:
        self._watch.restored()

    def _look(self, ahead: float) -> bool:
        settings, models, own, near = self.settings, self.sim.models, self.model.pose, False
        centre, drift = own.apply(settings.pose.xyz), reach(self.model, ahead, hypot(*settings.pose.xyz))
        self.state.inside.intersection_update(models)
        for name, size in (each for each in self._cast().items() if each[0] in models):
            pose = models[name].pose
            gaps = abs(pose.position - centre) - np.add(size, settings.size) / 2
            near |= may_cross(gaps, drift + reach(models[name], ahead))
            if (inside := bool(gaps.max() <= 0)) != (name in self.state.inside):
                self.state.inside ^= {name}
                self._report(name, own.inverse() @ pose, inside=inside)
        return near

    def _report(self, name: str, pose: Pose, *, inside: bool) -> None:
        notes = dict(sorted((each.key, each.value) for each in self.settings.header_data))
        where = Point(*pose.xyz), Quaternion.from_wxyz(pose.wxyz)
        header = self.header(self.model.name.rpartition("::")[2])
        self._status.publish(
            PerformerDetection(header, name, *where, inside, len(self.state.inside), [*notes], [*notes.values()])
        )
