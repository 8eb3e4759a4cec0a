"""Plugins that apply forces and torques from topics to links."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.geometry.pose import Array, Vector
from bandstand.messages import Wrench
from bandstand.messages.ros_gz_interfaces.sensing import Entity
from bandstand.messages.ros_gz_interfaces.wrenches import EntityWrench
from bandstand.support.errors import InputError

_ZERO = (0.0, 0.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class LinkForceSettings:
    link_name: str = setting(doc="The link that it pushes, at its centre of mass.")
    force_frame: Literal["world", "link"] = setting("world", doc="Whose axes the force and torque are in.")
    topic: str = setting("gazebo_ros_force", doc="Where it takes a `Wrench`.")


class LinkForce(Plugin):
    """Applies the last wrench that it was sent to a link."""

    Settings = LinkForceSettings
    spellings = (
        Spelling("ROS 2", "libgazebo_ros_force.so", same("link_name", "force_frame")),
        Spelling("ROS 1", "libgazebo_ros_force.so", {"bodyName": "link_name", "topicName": "topic"}),
    )
    settings: LinkForceSettings

    def setup(self) -> None:
        self._link = self.model.link(self.settings.link_name)
        self.subscribe(self.settings.topic, Wrench, self._on_wrench)

    def _on_wrench(self, wrench: Wrench) -> None:
        self._link.apply_wrench(wrench.force.xyz, wrench.torque.xyz, axes=self.settings.force_frame, name=self.name)


@dataclass(frozen=True, kw_only=True)
class PersistentWrench:
    """A ``<persistent>`` element."""

    entity_name: str = setting(doc="The scoped name of a link, or of a model for its canonical link.")
    entity_type: Literal["model", "link"] = setting(doc="Which of the two.")
    force: Vector = setting(_ZERO, unit="N", doc="At the link's origin, in the world's axes.")
    torque: Vector = setting(_ZERO, unit="N m", doc="In the world's axes.")


@dataclass(frozen=True, kw_only=True)
class LinkWrenchSettings:
    persistent: tuple[PersistentWrench, ...] = setting((), doc="A wrench that holds from the start. It may repeat.")
    topic: str = setting("/world/{world}/wrench", doc="Where it takes an `EntityWrench` for one step.")
    topic_persistent: str = setting("/world/{world}/wrench/persistent", doc="Where it takes one that holds.")
    topic_clear: str = setting("/world/{world}/wrench/clear", doc="Where an `Entity` ends those that hold on it.")
    verbose: bool = setting(False, doc="It only adds to Gazebo's log.")


@dataclass(slots=True)
class LinkWrenchState:
    """Sums of forces and torques, by link."""

    held: dict[str, Array] = field(default_factory=dict)
    brief: dict[str, Array] = field(default_factory=dict)
    step: int = 0
    """That of the brief ones."""


class ApplyLinkWrench(Plugin):
    """Pushes any link of the world, for one step or until cleared. Wrenches on one link add up."""

    Settings = LinkWrenchSettings
    spellings = (Spelling("gz-sim", "gz-sim-apply-link-wrench-system", name="ApplyLinkWrench"),)
    needs_model = False
    settings: LinkWrenchSettings
    state: LinkWrenchState

    def setup(self) -> None:
        self.state = LinkWrenchState()
        self.subscribe(self.settings.topic, EntityWrench, self._on_brief)
        self.subscribe(self.settings.topic_persistent, EntityWrench, self._on_persistent)
        self.subscribe(self.settings.topic_clear, Entity, self._on_clear)

    def start(self) -> None:
        for each in self.settings.persistent:
            link = self._link(
                Entity(name=each.entity_name, type=Entity.MODEL if each.entity_type == "model" else Entity.LINK)
            )
            self._add(self.state.held, link, each.force, each.torque, None)

    def _on_persistent(self, message: EntityWrench) -> None:
        wrench = message.wrench
        self._add(self.state.held, self._link(message.entity), wrench.force.xyz, wrench.torque.xyz, None)

    def _on_brief(self, message: EntityWrench) -> None:
        state, wrench = self.state, message.wrench
        if state.step != self.sim.steps:
            state.brief, state.step = {}, self.sim.steps
        self._add(state.brief, self._link(message.entity), wrench.force.xyz, wrench.torque.xyz, self.sim.step_size)

    def _on_clear(self, entity: Entity) -> None:
        link = self._link(entity)
        self.state.held.pop(link.name, None)
        self._add({}, link, _ZERO, _ZERO, None)

    def _add(self, sums: dict[str, Array], link: Link, force: Vector, torque: Vector, duration: float | None) -> None:
        total = sums[link.name] = np.array((force, torque)) + sums.get(link.name, 0.0)
        name = f"{self.name} {'brief' if duration else 'held'}"
        link.apply_wrench(total[0], total[1], point=_ZERO, duration=duration, name=name)

    def _link(self, entity: Entity) -> Link:
        if entity.type not in (Entity.NONE, Entity.MODEL, Entity.LINK):
            raise InputError(f"a wrench acts on a model (type 2) or a link (3), and {entity.name!r} is {entity.type}.")
        if entity.type == Entity.LINK or (not entity.type and entity.name not in self.sim.models):
            return self.sim.link(entity.name)
        model = self.sim.model(entity.name)
        return model.link(model.description.canonical_link or next(iter(model.links), ""))
