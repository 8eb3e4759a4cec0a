"""``gazebo_grasp_fix``, which welds an object to a gripper's palm while the fingers squeeze it."""

from dataclasses import dataclass, field
from itertools import combinations
from math import cos, radians
from typing import NamedTuple

import numpy as np

from bandstand.core.handles.body import Contact
from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, own_parameters, setting
from bandstand.geometry.pose import Array
from bandstand.messages.gazebo_grasp_plugin_ros import GazeboGraspEvent
from bandstand.plugins.classic.names import classic_topic
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import suggest

_FAINTEST, _LEAST_RATIO = 1e-4, 0.3
"""Of two forces that make a grip: the weaker in newtons, and as a share of the stronger."""


@dataclass(frozen=True, kw_only=True)
class ArmSettings:
    arm_name: str = setting(doc="Names it in events.")
    palm_link: str = setting(doc="The link that an object is welded to.")
    gripper_link: tuple[str, ...] = setting(doc="A link that touches objects. It repeats.")


@dataclass(frozen=True, kw_only=True)
class GraspFixSettings:
    arm: tuple[ArmSettings, ...] = setting(doc="A gripper. It may repeat.")
    forces_angle_tolerance: float = setting(
        120.0, unit="°", at_least=90, at_most=180, doc="Two forces on an object that are further apart grip it."
    )
    update_rate: float = setting(5.0, unit="Hz", above=0, doc="Of its checks, in simulated time.")
    max_grip_count: int = setting(10, at_least=1, doc="Each check counts up to this if it finds a grip, and else down.")
    grip_count_threshold: int | None = setting(None, at_least=0, doc="Above it, it welds. By default, half of that.")
    release_tolerance: float = setting(
        0.005, unit="m", at_least=0, doc="It lets go once the count has fallen back and a finger has moved this far."
    )
    disable_collisions_on_attach: bool = setting(False, doc="Whether what it holds touches nothing until it is let go.")


class _Touch(NamedTuple):
    """One collision of a finger on one of an object."""

    arm: str
    finger: str
    force: Array
    """On the finger, in the world's axes."""
    point: Array
    """The middle of their contacts, in the finger's frame."""


@dataclass(slots=True)
class WeldedObject:
    """An object that an arm holds."""

    collision: str
    """Its scoped name."""
    touches: list[tuple[str, Array, float]]
    """Each finger, the point at which it touched, and how far that was from the object's origin."""


@dataclass(slots=True)
class GraspFixState:
    """The count of each collision that has been gripped lately, and what each arm holds."""

    counts: dict[str, int] = field(default_factory=dict)
    grasps: dict[str, WeldedObject] = field(default_factory=dict)


class GraspFix(Plugin):
    """Welds an object to a palm once opposing forces have gripped it for some checks, until the fingers leave it.

    Each change is a `GazeboGraspEvent` on `/gazebo/WORLD/grasp_events`.
    """

    Settings = GraspFixSettings
    spellings = (
        Spelling(
            "Classic",
            "libgazebo_grasp_fix.so",
            {
                **own_parameters(GraspFixSettings),
                "contact_topic": NoEffect("Gazebo does not read it either."),
            },
        ),
    )
    settings: GraspFixSettings
    state: GraspFixState
    tuning: tuple[tuple[str, int], ...] = ()
    """The bitmask that each collision had before it was switched off, by its scoped name. A reset keeps surfaces."""

    def setup(self) -> None:
        settings, self.state = self.settings, GraspFixState()
        given = settings.grip_count_threshold
        self._threshold = settings.max_grip_count // 2 if given is None else given
        if self._threshold >= settings.max_grip_count:
            message = f"{self.name} never grasps. Make <grip_count_threshold> less than <max_grip_count>."
            self.findings.ignored(self.source, message)
        self._palms: dict[str, Link] = {}
        self._fingers: dict[Link, str] = {}
        for arm in settings.arm:
            for palm in self._body(arm.palm_link)[:1]:
                self._palms[arm.arm_name] = palm
                self._fingers |= {link: arm.arm_name for name in arm.gripper_link for link in self._body(name)}
        self._events = self.advertise(classic_topic("~/grasp_events"), GazeboGraspEvent)
        self.every(polling_rate(self, settings.update_rate), self._check)

    def start(self) -> None:
        self._switch_collisions()

    def close(self) -> None:
        if self.tuning:
            self.state = GraspFixState()
            self._switch_collisions()

    def world_changed(self) -> None:
        links, state = self.sim.runtime.layout.link_index, self.state
        state.counts = {name: count for name, count in state.counts.items() if _link_of(name) in links}
        state.grasps = {arm: grasp for arm, grasp in state.grasps.items() if _link_of(grasp.collision) in links}

    def _switch_collisions(self) -> None:
        """Switch off those of the links that are held, if it is asked to, and switch the others on again."""
        grasps = self.state.grasps.values() if self.settings.disable_collisions_on_attach else ()
        held = (self.sim.link(_link_of(each.collision)) for each in grasps)
        masks = {
            f"{link.name}::{each.name}": each.surface.collide_bitmask
            for link in held
            for each in link.description.collisions
        }
        before = dict(self.tuning)
        self.tuning = tuple((name, before.get(name, mask)) for name, mask in masks.items())
        for name in sorted(before.keys() ^ masks.keys()):
            link, _, own = name.rpartition("::")
            if link in self.sim.runtime.layout.link_index:
                self.sim.link(link).set_surface(collision=own, collide_bitmask=before.get(name, 0))

    def _body(self, name: str) -> list[Link]:
        """Return a link, and then those that Gazebo merges into it."""
        links = self.model.links
        name = name if name in links else name.removeprefix(f"{self.model.name}::")
        if name not in links:
            message = f"{self.name} does without the link {name!r}, which its model lacks. {suggest(name, links)}"
            self.findings.ignored(self.source, message)
            return []
        return [links[name], *(each for own, each in links.items() if own != name == each.description.merged_into)]

    def _touches(self) -> dict[str, list[_Touch]]:
        """Return how the fingers touch each collision of another model that can move."""
        own, touches = self.model.name.partition("::")[0], dict[str, list[_Touch]]()
        for finger, arm in self._fingers.items():
            pairs: dict[tuple[str, str], list[Contact]] = {}
            for each in finger.contacts():
                movable = each.other in self.sim.runtime.layout.link_index and not self.sim.link(each.other).static
                if movable and each.other.partition("::")[0] != own:
                    pairs.setdefault((f"{each.other}::{each.other_collision}", each.collision), []).append(each)
            for (collision, _), points in pairs.items():
                middle = finger.pose.inverse().apply(np.mean([each.position for each in points], axis=0))
                force = np.sum([each.force for each in points], axis=0)
                touches.setdefault(collision, []).append(_Touch(arm, finger.name, force, middle))
        return touches

    def _oppose(self, one: _Touch, other: _Touch) -> bool:
        weaker, stronger = sorted(float(np.linalg.norm(each.force)) for each in (one, other))
        apart = one.force @ other.force < weaker * stronger * cos(radians(self.settings.forces_angle_tolerance))
        return bool(apart and weaker >= max(_FAINTEST, _LEAST_RATIO * stronger))

    def _check(self) -> None:
        state, touches = self.state, self._touches()
        gripped = [name for name, each in touches.items() if any(self._oppose(*two) for two in combinations(each, 2))]
        state.counts = {name: count - (name not in gripped) for name, count in state.counts.items() if count}
        for name in gripped:
            state.counts[name] = min(state.counts.get(name, 0) + 1, self.settings.max_grip_count)
            arms = [each.arm for each in touches[name]]
            if state.counts[name] > self._threshold and state.grasps.keys().isdisjoint(arms):
                self._take(max(arms, key=arms.count), name, touches[name])
        for arm, grasp in list(state.grasps.items()):
            loose = grasp.collision not in gripped and state.counts.get(grasp.collision, 0) <= self._threshold
            moved = (abs(self._reach(grasp.collision, name, point) - was) for name, point, was in grasp.touches)
            if loose and max(moved) > self.settings.release_tolerance:
                self._release(arm)

    def _reach(self, collision: str, finger: str, point: Array) -> float:
        gap = self.sim.link(finger).pose.apply(point) - self.sim.link(_link_of(collision)).pose.position
        return float(np.linalg.norm(gap))

    def _take(self, arm: str, collision: str, touches: list[_Touch]) -> None:
        own = (each for each in touches if each.arm == arm)
        points = [(each.finger, each.point, self._reach(collision, each.finger, each.point)) for each in own]
        self.state.grasps[arm] = WeldedObject(collision, points)
        self.sim.link(_link_of(collision)).weld(self._palms[arm])
        self._switch_collisions()
        self._events.publish(GazeboGraspEvent(arm, collision, True))

    def _release(self, arm: str) -> None:
        collision = self.state.grasps.pop(arm).collision
        self.state.counts.pop(collision, None)
        self.sim.link(_link_of(collision)).unweld(self._palms[arm])
        self._switch_collisions()
        self._events.publish(GazeboGraspEvent(arm, collision, False))


def _link_of(collision: str) -> str:
    return collision.rpartition("::")[0]
