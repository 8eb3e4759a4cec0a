"""A joint between two models that can be undone and made again."""

from dataclasses import dataclass

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Empty, String
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import InputError, suggest

_TOPICS = "/model/{model}/detachable_joint/"


@dataclass(frozen=True, kw_only=True)
class DetachableSettings:
    parent_link: str = setting(doc="A link of this model.")
    child_model: str = setting(doc="Another model, one inside this, or `__model__` for this. It may be spawned later.")
    child_link: str = setting(doc="A link of that model.")
    detach_topic: str = setting(f"{_TOPICS}detach", tag=("topic", "detach_topic"), doc="Where an `Empty` undoes it.")
    attach_topic: str = setting(f"{_TOPICS}attach", doc="Where an `Empty` joins the links again, as they then stand.")
    output_topic: str = setting(
        "", doc="Where each change is told, as `attached` or `detached`: `/model/CHILD_MODEL/detachable_joint/state`."
    )
    suppress_child_warning: bool = setting(False, doc="Whether a child that is not there yet goes unreported.")


@dataclass(slots=True)
class DetachableState:
    """Whether the joint is asked for, and whether it holds, which needs the child to be in the world."""

    wanted: bool = True
    attached: bool = False


class DetachableJoint(Plugin):
    """Holds a link of another model rigidly, from the start until it is told to let go."""

    Settings = DetachableSettings
    spellings = (Spelling("gz-sim", "gz-sim-detachable-joint-system", name="DetachableJoint"),)
    settings: DetachableSettings
    state: DetachableState

    def setup(self) -> None:
        settings = self.settings
        self.state, self._parent = DetachableState(), self.model.link(settings.parent_link)
        if self.resolve(settings.attach_topic) == self.resolve(settings.detach_topic):
            raise InputError("<attach_topic> and <detach_topic> are the same. Give each a name of its own.")
        if self._child() is None and not settings.suppress_child_warning:
            hint = suggest(settings.child_model, self.sim.models)
            message = f"{self.name} waits for a model {settings.child_model!r}, which is not in the world. {hint}"
            self.findings.approximated(self.source, message)
        self.subscribe(settings.detach_topic, Empty, lambda _: self._want(False))
        self.subscribe(settings.attach_topic, Empty, lambda _: self._want(True))
        output = settings.output_topic or f"{_TOPICS}state".format(model=settings.child_model)
        self._output = self.advertise(output, String)
        self.every(polling_rate(self), self._look_for_child)
        self._seen = self.world

    def start(self) -> None:
        self._want(True)

    def _look_for_child(self) -> None:
        if self._seen is not self.world or self.state.wanted != self.state.attached:
            self._seen = self.world
            self._want(self.state.wanted)

    def _want(self, wanted: bool) -> None:
        state, child = self.state, self._child()
        state.wanted, attached = wanted, wanted and child is not None
        if attached == state.attached:
            return
        if child:
            (child.weld if attached else child.unweld)(self._parent)
        state.attached = attached
        self._output.publish(String("attached" if attached else "detached"), delay=self.sim.step_size)

    def _child(self) -> Link | None:
        name, link = self.settings.child_model, self.settings.child_link
        if name == "__model__":
            return self.model.link(link)
        outermost = name.partition("::")[0]
        if outermost in self.model.models:
            return self.model.link(f"{name}::{link}")
        return self.sim.model(name).link(link) if any(each.name == outermost for each in self.world.models) else None
