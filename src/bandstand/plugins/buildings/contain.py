"""The contain plugin, which tells whether something is in a box."""

from dataclasses import dataclass

import numpy as np

from bandstand.core.handles.frame import Frame
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Pose, Vector
from bandstand.messages import Bool
from bandstand.messages.std_srvs import SetBool
from bandstand.plugins.polling import polling_rate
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
    """Whether it is watching, and what it last told."""

    enabled: bool
    told: bool | None = None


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
        self.every(polling_rate(self), self._look)
        self._found: dict[str, Frame | None] = {}
        self._seen = self.world

    def _enable(self, request: SetBool.Request) -> SetBool.Response:
        if changes := request.data != self.state.enabled:
            self.state = ContainState(request.data)
        return SetBool.Response(changes)

    def _look(self) -> None:
        if self.state.enabled and (inside := self._is_inside()) != self.state.told:
            self.state.told = inside
            self._contains.publish(Bool(inside))

    def _is_inside(self) -> bool:
        settings = self.settings
        entity, carrier = self._frame(settings.entity), self._frame(settings.frame)
        if entity is None or (settings.frame and carrier is None):
            return False
        world_from_box = carrier.pose @ settings.pose if carrier else settings.pose
        return bool(np.all(2 * abs(world_from_box.inverse().apply(entity.pose.xyz)) <= settings.size))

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
