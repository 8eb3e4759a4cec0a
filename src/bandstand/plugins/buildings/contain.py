"""The contain plugin, which tells whether something is in a box."""

from dataclasses import dataclass
from math import dist

import numpy as np

from bandstand.core.handles.frame import Frame
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Pose, Vector
from bandstand.messages import Bool
from bandstand.messages.std_srvs import SetBool
from bandstand.plugins.polling import Watch, may_cross, reach
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ContainSettings:
    entity: str = setting(doc="The scoped name of the model or link whose origin it watches. It may be spawned later.")
    namespace: str = setting(doc="It publishes on `/NAMESPACE/contain`, and `/NAMESPACE/enable` switches it.")
    pose: Pose = setting(doc="Of the box's centre.")
    frame: str = setting("", tag="pose/@frame", doc="The model or link that carries the box. By default, the world.")
    size: Vector = setting(tag="geometry/box/size", unit="m", at_least=0, doc="Of the box.")
    enabled: bool = setting(True, doc="Whether it is on at the start.")


@dataclass(slots=True)
class ContainState:
    """Whether it is watching, what it last told, and whether that is about to change."""

    enabled: bool
    told: bool | None = None
    near: bool = False


class Contain(Plugin):
    """Publishes a `Bool` when it is switched on, and whenever a model or link enters or leaves a box."""

    Settings = ContainSettings
    spellings = (Spelling("Classic", "libContainPlugin.so"),)
    needs_model = False
    settings: ContainSettings
    state: ContainState

    def setup(self) -> None:
        settings, self.state = self.settings, ContainState(self.settings.enabled)
        self._contains = self.advertise(f"/{settings.namespace}/contain", Bool)
        self.serve(f"/{settings.namespace}/enable", SetBool, self._enable)
        self._watch = Watch(self, self._look)
        self._found: dict[str, Frame | None] = {}
        self._seen = self.world

    def start(self) -> None:
        self._watch.look_next_step()

    def restored(self) -> None:
        self._watch.restored()

    def _enable(self, request: SetBool.Request) -> SetBool.Response:
        if changes := request.data != self.state.enabled:
            self.state = ContainState(request.data)
            self._watch.look_next_step()
        return SetBool.Response(changes)

    def _look(self, ahead: float) -> bool:
        if not self.state.enabled:
            return False
        inside, near = self._whereabouts(ahead)
        if inside != self.state.told:
            self.state.told = inside
            self._contains.publish(Bool(inside))
        return near

    def _whereabouts(self, ahead: float) -> tuple[bool, bool]:
        """Return whether the entity is in the box, and whether that may change within so many seconds."""
        settings = self.settings
        entity, carrier = self._frame(settings.entity), self._frame(settings.frame)
        if entity is None or (settings.frame and carrier is None):
            return False, False
        world_from_box, place = carrier.pose @ settings.pose if carrier else settings.pose, entity.pose.xyz
        gaps = abs(world_from_box.inverse().apply(place)) - np.divide(settings.size, 2)
        travel = reach(entity, ahead, axes=world_from_box)
        if carrier:
            travel += reach(carrier, ahead, dist(place, carrier.pose.xyz), world_from_box)
        return bool(gaps.max() <= 0), may_cross(gaps, travel)

    def _frame(self, name: str) -> Frame | None:
        if self._seen is not self.world:
            self._seen, self._found = self.world, {}
        if name and name not in self._found:
            try:
                self._found[name] = self.sim.frame(name)
            except InputError as error:
                self._found[name] = None
                self.findings.approximated(self.source, f"{self.name} waits for {name!r}: {error.message}")
        return self._found.get(name)
