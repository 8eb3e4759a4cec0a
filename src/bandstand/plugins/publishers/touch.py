"""The touch plugin, which reports when a model has rested against a target."""

from dataclasses import dataclass

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.messages import Bool, Int32
from bandstand.messages.std_srvs import SetBool
from bandstand.plugins.polling import EachStep, polling_rate
from bandstand.support.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class TouchSettings:
    target: str = setting(doc="Part of the scoped name of the collisions to touch, such as their model's name.")
    time: float = setting(unit="s", at_least=0, doc="For how long it must touch them.")
    namespace: str = setting(
        "model/{model}/touch", doc="It publishes on `/NAMESPACE/touched`, and `/NAMESPACE/enable` switches it."
    )
    enabled: bool = setting(False, doc="Whether it is on at the start. It goes off when it has published.")
    sensor: tuple[str, ...] = setting((), doc="A contact sensor whose collisions count. By default, all the model's.")
    collision: tuple[str, ...] = setting((), doc="A collision that counts, by its own or scoped name. By default, all.")
    create_contact_sensor_for_collision: bool = setting(False, doc="Whether one counts without a contact sensor.")
    exclusive: bool = setting(False, doc="Whether touching anything else starts the time again.")
    by_numbers: bool = setting(False, doc="Whether both are topics of `Int32`, and not a `Bool` and a service.")


@dataclass(slots=True)
class TouchState:
    """Whether it is watching, and the time since which the touch has lasted."""

    enabled: bool
    since: float | None = None


_LOOKS = 4
"""How many times, at the least, it looks in the time that a touch must last."""

_PARAMETERS = same("target", "time", "namespace", "enabled")


class Touch(Plugin):
    """Publishes once when a model's contact sensors have touched a target for long enough. In Classic, nothing else."""

    Settings = TouchSettings
    spellings = (
        Spelling(
            "gz-sim",
            "gz-sim-touchplugin-system",
            {**_PARAMETERS, **same("collision", "create_contact_sensor_for_collision")},
            name="TouchPlugin",
        ),
        Spelling(
            "Classic", "libTouchPlugin.so", {**_PARAMETERS, "sensor": "sensor"}, {"by_numbers": True, "exclusive": True}
        ),
    )
    settings: TouchSettings
    state: TouchState

    def setup(self) -> None:
        settings = self.settings
        self.state, self._collisions = TouchState(settings.enabled), self._sensed_collisions()
        self._touched = self.advertise(f"/{settings.namespace}/touched", Int32 if settings.by_numbers else Bool)
        if settings.by_numbers:
            self.subscribe(f"/{settings.namespace}/enable", Int32, self._enable)
        else:
            self.serve(f"/{settings.namespace}/enable", SetBool, self._enable)
        looks = _LOOKS / max(settings.time, self.sim.step_size)
        self.every(max(polling_rate(self), polling_rate(self, looks)), self._feel)
        # While a touch is being timed it looks on every step, since a break of one step starts the time again.
        self._timing = EachStep(self, self._time_touch, lambda: self.state.since is not None)

    def restored(self) -> None:
        self._timing.update()

    def _sensed_collisions(self) -> set[tuple[str, str]]:
        sensed: dict[str, set[tuple[str, str]]] = {}
        for link in self.model.links.values():
            own = [each.name for each in link.description.collisions]
            for sensor in (each for each in link.description.sensors if each.type == "contact"):
                listed = [node.text.strip() for node in sensor.parameters.find_all("contact/collision")]
                names = [name for name in listed if name in own] or own
                sensed.setdefault(sensor.name, set()).update((link.name, name) for name in names)
        for name in self.settings.sensor:
            if name not in sensed:
                raise InputError(f"its model has no contact sensor {name!r}. {suggest(name, sensed)}")
        found = {each for name in self.settings.sensor or sensed for each in sensed[name]}
        if self.settings.create_contact_sensor_for_collision:
            found = {
                (link.name, each.name) for link in self.model.links.values() for each in link.description.collisions
            }
        if named := self.settings.collision:
            found = {(link, name) for link, name in found if name in named or self._scoped(link, name) in named}
        if not found:
            remedy = "Give a link a <sensor type='contact'>" + (", and check each <collision>." if named else ".")
            self.findings.ignored(self.source, f"{self.name} feels nothing. {remedy}")
        return found

    def _scoped(self, link: str, collision: str) -> str:
        """Return gz-sim's full name for a collision."""
        *models, own = link.split("::")
        return f"world/{self.world.name}/model/{'/model/'.join(models)}/link/{own}/collision/{collision}"

    def _enable(self, request: SetBool.Request | Int32) -> SetBool.Response:
        self.state = TouchState(bool(request.data))
        return SetBool.Response(True)

    def _feel(self) -> None:
        self._time_touch()
        self._timing.update()

    def _time_touch(self) -> None:
        state, now = self.state, self.sim.time
        if not state.enabled:
            return
        contacts = [each for each in self.model.contacts() if (each.link, each.collision) in self._collisions]
        hits = [self.settings.target in f"{each.other}::{each.other_collision}" for each in contacts]
        if not any(hits) or (self.settings.exclusive and not all(hits)):
            state.since = None
            return
        state.since = now if state.since is None else state.since
        if now - state.since >= self.settings.time - 1e-9:
            self.state = TouchState(False)
            self._touched.publish(Int32(1) if self.settings.by_numbers else Bool(True))
