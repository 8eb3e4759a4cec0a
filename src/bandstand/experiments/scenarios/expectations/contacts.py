"""The expectation ``never_touches``: that something makes no contact."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import hypot, inf

from bandstand.experiments.scenarios.expectations.base import Judge, JudgeContext, Judgement, Rule
from bandstand.experiments.scenarios.expectations.ground import Ground
from bandstand.experiments.scenarios.expectations.observables import shown
from bandstand.formats.settings import setting
from bandstand.loading.parameters.matching import fits
from bandstand.physics.collision_filter import collision_groups, jointed_pairs
from bandstand.physics.engine import ContactPoint
from bandstand.physics.kinematic_tree import Tree
from bandstand.physics.soft_bodies import soft_bodies
from bandstand.physics.soft_contacts import SOFT, SoftContact, soft_contacts
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings, InputError, suggest
from bandstand.support.phrases import first_few

Part = tuple[int, int]
"""The number of a link, and of one of its collisions."""
_SOFT_LINK = -2
"""Stands for the link of a soft body, which has none. The soft bodies are its collisions."""


@dataclass(frozen=True, kw_only=True)
class NeverTouches(Rule):
    what: str | None = setting(None, doc="A model, link or collision, or a pattern. By default, the only robot.")
    others: tuple[str, ...] = setting((), doc="What it must not touch. By default all but itself and the ground.")
    allowed: tuple[str, ...] = setting((), tag="except", doc="What it may touch all the same.")
    rate: float | None = setting(None, unit="Hz", above=0, doc="How often it is checked. By default, on every step.")

    lasting_failure = True

    def judge_in(self, context: JudgeContext) -> Judge:
        return _ContactJudge(self, context)

    def check_names(self, context: JudgeContext, ever: Collection[str]) -> None:
        """Refuse a pattern that matches none of the collisions that there are at any time of the run."""
        names = {(number, 0): name for number, name in enumerate(ever)}
        for pattern in (context.about(self.what), *self.others, *self.allowed):
            if not _matching(names, pattern):
                scopes = ("::".join(name.split("::")[:count]) for count in (1, 2, 3) for name in sorted(ever))
                hint = suggest(pattern, dict.fromkeys(scopes))
                raise InputError(f"nothing that can collide is called {pattern!r}. {hint}")


def collision_names(layout: Layout) -> dict[Part, str]:
    """Return the scoped name of every collision and soft body, by its numbers."""
    soft = {(_SOFT_LINK, number): f"{name}::{SOFT}" for number, name in enumerate(soft_bodies(layout, Findings()))}
    return soft | {
        (index, number): f"{placed.name}::{collision.name}"
        for index, placed in enumerate(layout.links)
        for number, collision in enumerate(placed.link.collisions)
    }


def _matching(names: dict[Part, str], *patterns: str) -> set[Part]:
    """A pattern stands for all within what it names. If it names no whole model, it may leave out leading scopes."""
    found: set[Part] = set()
    for pattern in patterns:
        whole = {part for part, name in names.items() if fits(f"{name}::", f"{pattern}::*")}
        found |= whole or {part for part, name in names.items() if fits(f"{name}::", f"*::{pattern}::*")}
    return found


class _ContactJudge(Judge):
    def __init__(self, rule: NeverTouches, context: JudgeContext) -> None:
        self._rule, self._sim, self._what = rule, context.timeline.sim, context.about(rule.what)
        self._engine_name = context.engine
        self._touch: Judgement | None = None
        self._grounds: dict[str, Ground] = {}
        self._unchecked = set(rule.others or ("anything",))
        """The patterns of which nothing could yet have been touched."""
        self._intangible: set[str] = set()
        """The models whose surfaces let it through unseen."""
        self._survey()
        others = " or ".join(rule.others) or "anything but the ground"
        allowed = f", except {' and '.join(rule.allowed)}" if rule.allowed else ""
        self.expected = f"{self._what} never touches {others}{allowed}{rule.period()}"

    def _survey(self) -> None:
        layout = self._layout = self._sim.runtime.layout
        rule, names = self._rule, collision_names(layout)
        self._names, self._own = names, _matching(names, self._what)
        self._soft = {name: part for part, name in names.items() if part[0] == _SOFT_LINK}
        self._links = {link for link, _ in self._own} - {_SOFT_LINK}
        self._others = _matching(names, *rule.others) if rule.others else names.keys() - self._own
        self._others -= _matching(names, *rule.allowed)
        self._note_what_can_be_seen(_Touches(layout, self._own, self._engine_name))
        if not rule.others:
            models = sorted({layout.links[link].name.partition("::")[0] for link in self._links})
            self._grounds = {name: self._grounds.get(name) or Ground(self._sim, name) for name in models}
            for ground in self._grounds.values():
                ground.survey()

    def _note_what_can_be_seen(self, touches: "_Touches") -> None:
        for pattern in list(self._unchecked):
            parts = _matching(self._names, pattern) & self._others if self._rule.others else self._names
            if any(map(touches.are_seen, parts)):
                self._unchecked.remove(pattern)
        reached: dict[str, bool] = {}
        for part in filter(touches.are_tested, self._others):
            model = self._names[part].partition("::")[0]
            reached[model] = reached.get(model) or touches.are_seen(part)
        self._intangible |= {model for model, seen in reached.items() if not seen}

    def _contacts(self) -> Iterator[tuple[Part, Part, ContactPoint | SoftContact]]:
        engine = self._sim.runtime.engine
        if self._rule.others:
            rigid = engine.contacts(self._links)
        else:
            grounds = self._grounds.values()
            rigid = [each for ground in grounds for each in ground.others_among(engine.contacts(ground.links))]
        for contact in rigid:
            one, other = zip(contact.links, contact.collisions, strict=True)
            yield one, other, contact
        for soft in (self._soft and soft_contacts(engine)) or ():
            yield (self._layout.link_index[soft.link], soft.collision), self._soft[f"{soft.soft_body}::{SOFT}"], soft

    def look(self) -> bool:
        if self._sim.runtime.layout is not self._layout:
            self._survey()
        for first, second, contact in self._contacts():
            one, other = (first, second) if first in self._own and second in self._others else (second, first)
            if one in self._own and other in self._others and (contact.depth >= 0 or any(contact.force)):
                force = hypot(*contact.force)
                happened = f"{self._names[one]} touched {self._names[other]} at {shown(contact.position)}"
                self._touch = Judgement(False, f"{happened}, with {force:.3g} N", self._sim.time, force, -1.0)
                return True
        return False

    def judge(self) -> Judgement:
        if self._touch or not (self._unchecked or self._intangible):
            return self._touch or Judgement(True, "it did not", self._sim.time, 0.0, 1.0)
        if self._intangible:
            names = first_few(sorted(self._intangible), 5)
            why = "the physics lets it through unseen, as collision masks and actors do. Use 'except' if that is meant"
        else:
            names = first_few(sorted(self._unchecked), 5)
            why = (
                "those were not there together, or the physics lets them pass through. "
                "Links of one model collide only with 'self_collide', and static ones never do"
            )
        return Judgement(False, f"nothing was checked against {names}: {why}", self._sim.time, None, -inf)


class _Touches:
    """Tells whether the physics would report a touch between any of some parts and another part."""

    def __init__(self, layout: Layout, own: set[Part], engine: str) -> None:
        self._layout, self._own, self._engine = layout, own, engine
        self._groups = collision_groups(tree := Tree(layout))
        self._jointed = set(jointed_pairs(tree, self._groups))

    def are_tested(self, part: Part) -> bool:
        """Tell whether the links could collide, whatever their surfaces."""
        return any(self._may_meet(one, part[0]) for one, _ in self._own)

    def are_seen(self, part: Part) -> bool:
        """Tell whether their surfaces let that be seen, too."""
        return any(self._may_meet(one[0], part[0]) and self._is_reported(one, part) for one in self._own)

    def _may_meet(self, one: int, other: int) -> bool:
        if _SOFT_LINK in (one, other):
            return True
        return self._groups[one] != self._groups[other] and (min(one, other), max(one, other)) not in self._jointed

    def _is_reported(self, *parts: Part) -> bool:
        """Only MuJoCo reports a ghost's contacts, and a soft body's with a link."""
        links = self._layout.links
        surfaces = [links[link].link.collisions[number].surface for link, number in parts if link != _SOFT_LINK]
        if len(surfaces) < 2:
            return bool(surfaces) and self._engine == "mujoco"
        ghostly = any(each.collide_without_contact for each in surfaces)
        masks_meet = surfaces[0].collide_bitmask & surfaces[1].collide_bitmask
        return bool(masks_meet) and (self._engine == "mujoco" or not ghostly)
