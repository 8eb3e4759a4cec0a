"""gazebo_ros's vacuum gripper."""

from contextlib import suppress
from dataclasses import dataclass

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.messages import Bool
from bandstand.messages.std_srvs import Empty, SetBool
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class VacuumSettings:
    link_name: str = setting(doc="The link that sucks, at its origin.")
    topic: str = setting("grasping", doc="Where a `Bool` says on every step whether it has hold of anything.")
    fixed: tuple[str, ...] = setting((), doc="A model or link that it leaves alone. It may repeat.")
    max_distance: float = setting(0.05, unit="m", at_least=0, doc="Within which it pulls another link's origin.")
    max_force: float = setting(1.0, unit="N", at_least=0, doc="The pull on each link.")
    carries: bool = setting(
        False, doc="Whether those links also move with it, and the pull is at most 1 N m / distance."
    )
    min_distance: float = setting(0.01, unit="m", at_least=0, doc="Within which a link that it carries is centred.")


@dataclass(slots=True)
class VacuumState:
    """What a snapshot keeps of a vacuum gripper."""

    on: bool = False


class VacuumGripper(Plugin):
    """Pulls nearby links towards its own. ROS 2's has the service `switch`, and ROS 1's has `on` and `off`."""

    Settings = VacuumSettings
    spellings = (
        Spelling("ROS 2", "libgazebo_ros_vacuum_gripper.so", same("link_name", "max_distance", "fixed")),
        Spelling(
            "ROS 1",
            "libgazebo_ros_vacuum_gripper.so",
            {
                "bodyName": "link_name",
                "topicName": "topic",
                "maxForce": "max_force",
                "maxDistance": "max_distance",
                "minDistance": "min_distance",
            },
            {"max_force": 20.0, "carries": True},
        ),
    )
    settings: VacuumSettings
    state: VacuumState

    def setup(self) -> None:
        self.state, self._cup = VacuumState(), self.model.link(self.settings.link_name)
        if self.settings.carries:
            self.serve("on", Empty, lambda _: self._answer_switching(True))
            self.serve("off", Empty, lambda _: self._answer_switching(False))
        else:
            self.serve("switch", SetBool, lambda request: SetBool.Response(self._switch(request.data)))
        self.provide(self.settings.topic, Bool, self._grasping, rate=None)

    def _answer_switching(self, on: bool) -> Empty.Response:
        self._switch(on)
        return Empty.Response()

    def _switch(self, on: bool) -> bool:
        """Return whether that changed anything."""
        changed, self.state.on = on != self.state.on, on
        if on:
            self._suck()
        else:
            self.set_effect("suction", None)
        return changed

    def world_changed(self) -> None:
        """Choose the links anew. What it carries gets an impulse by its mass, which may have been edited."""
        if self.state.on:
            self._suck(grasping=self._grasping().data)

    def _suck(self, *, grasping: bool = False) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.links.kernels import Vacuum, inertias, suck

        settings, models, links = self.settings, self.sim.models, [self._cup]
        spared = {*settings.fixed, self.model.name.partition("::")[0]}
        for name, model in models.items():
            if name not in spared:
                links += [each for own, each in model.links.items() if not (each.static or spared & {own, each.name})]
        vacuum = Vacuum(settings.max_distance, settings.min_distance, settings.max_force, settings.carries, grasping)
        self.set_effect("suction", suck, links=links, values=packed(vacuum) + inertias(links))

    def _grasping(self) -> Bool:
        if self.state.on:
            from bandstand.plugins.links.kernels import GRASPING

            with suppress(InputError):  # the effect goes with any of its links, and at a reset
                return Bool(bool(self.effect_values("suction")[GRASPING]))
        return Bool(False)
