"""Breadcrumbs: copies of a model that a robot leaves behind."""

from dataclasses import dataclass, field
from itertools import chain, count
from typing import ClassVar

from bandstand.core.own_files import within_its_reach
from bandstand.core.plugin_errors import guarded
from bandstand.core.scheduler import Phase
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.formats.writing.markup import document
from bandstand.geometry.pose import Vector
from bandstand.messages import Empty, Int32
from bandstand.plugins.buildings.performers import HasPerformers
from bandstand.plugins.polling import polling_rate
from bandstand.scene.node import Node
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class BreadcrumbsSettings:
    breadcrumb: Node = setting(tag="breadcrumb/sdf", doc="It holds the `<model>`, posed in the carrier's frame.")
    topic: str = setting("", doc="Where an `Empty` drops one. By default `/model/MODEL/breadcrumbs/NAME/deploy`.")
    max_deployments: int = setting(-1, doc="How many it carries. Below zero, there is no end to them.")
    disable_physics_time: float = setting(0.0, unit="s", doc="After which each is fixed where it lies. Zero is never.")
    allow_renaming: bool = setting(False, doc="Whether one whose name is taken gets another, or is not dropped.")
    performer_size: Vector | None = setting(
        None, tag="performer_volume/geometry/box/size", unit="m", doc="With it, each is a performer."
    )
    extra_parameters: ClassVar[dict[str, Meaning]] = {"topic_statistics": NoEffect("No message is lost on the bus.")}


@dataclass(slots=True)
class BreadcrumbsState:
    """The names of those that were dropped, and the times at which those that are still loose are to be fixed."""

    dropped: list[str] = field(default_factory=list)
    loose: dict[str, float] = field(default_factory=dict)


class Breadcrumbs(HasPerformers):
    """Spawns `NAME_0`, `NAME_1` and so on beside its model, and tells how many are left on `TOPIC/remaining`."""

    Settings = BreadcrumbsSettings
    spellings = (Spelling("gz-sim", "gz-sim-breadcrumbs-system", name="Breadcrumbs"),)
    settings: BreadcrumbsSettings
    state: BreadcrumbsState

    def setup(self) -> None:
        settings, self.state = self.settings, BreadcrumbsState()
        model = settings.breadcrumb.find("model")
        if model is None or not model.attributes.get("name"):
            raise InputError("<breadcrumb><sdf> needs a <model> with a name.", settings.breadcrumb.source)
        self._stem, self._in_world = model.attributes["name"], set[str]()
        topic = settings.topic or f"/model/{{model}}/breadcrumbs/{self._stem}/deploy"
        self._remaining = self.advertise(f"{topic}/remaining", Int32)
        self.subscribe(topic, Empty, self._on_deploy)
        self.every(polling_rate(self), self._tend)
        scheduler = self.sim.runtime.scheduler
        self._clearing = scheduler.task(guarded(self, self._tend), None, Phase.UPDATE)
        self.add_cleanup(lambda: scheduler.stop(self._clearing))

    def start(self) -> None:
        """No model can be removed within a reset, so those that it leaves go before the first step."""
        if self._in_world:
            self.sim.runtime.scheduler.once(self._clearing, self.sim.steps)

    def restored(self) -> None:
        self._in_world = set(self.state.dropped)

    def performers(self) -> dict[str, Vector]:
        size = self.settings.performer_size
        return dict.fromkeys(self.state.dropped, size) if size else {}

    def _on_deploy(self, _: Empty) -> None:
        most, dropped = self.settings.max_deployments, self.state.dropped
        self._tend()
        if most < 0 or len(dropped) < most:
            self._drop()
        self._remaining.publish(Int32(most - len(dropped)))

    def _drop(self) -> None:
        settings, wanted = self.settings, f"{self._stem}_{len(self.state.dropped)}"
        if wanted in self.sim.models and not settings.allow_renaming:
            raise InputError(f"there is already a model named {wanted!r}. Rename it, or set <allow_renaming>.")
        names = chain([wanted], (f"{wanted}_{number}" for number in count(1)))
        name = next(each for each in names if each not in self.sim.models)
        with within_its_reach(self) as beside:  # the text is a file's, and not the user's own
            crumb = self.sim.spawn(document(settings.breadcrumb), name=name, search=beside)
        crumb.set_pose(self.model.pose @ crumb.pose)
        self.state.dropped.append(name)
        self._in_world.add(name)
        if settings.disable_physics_time > 0 and not crumb.static:
            self.state.loose[name] = self.sim.time + settings.disable_physics_time

    def _tend(self) -> None:
        """Take up those that a reset has left in the world, and fix those whose time has come."""
        state = self.state
        left, self._in_world = self._in_world.difference(state.dropped), set(state.dropped)
        for name in sorted(left.intersection(self.sim.models)):
            self.sim.remove(name)
        for name in [name for name, time in state.loose.items() if time <= self.sim.time + 1e-9]:
            del state.loose[name]
            if crumb := self.sim.models.get(name):
                crumb.link(crumb.description.canonical_link or next(iter(crumb.links))).weld(None)
