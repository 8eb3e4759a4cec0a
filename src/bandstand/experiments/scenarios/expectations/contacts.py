"""The expectation ``never_touches``: that something makes no contact."""

from collections.abc import Collection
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
from bandstand.scene.layout import Layout
from bandstand.support.errors import InputError, suggest

Part = tuple[int, int]
"""The number of a link, and of one of its collisions."""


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
    """Return the scoped name of every collision, by its numbers."""
    return {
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
        self._touch: Judgement | None = None
        self._grounds: dict[str, Ground] = {}
        self._could_touch = False
        self._survey()
        others = " or ".join(rule.others) or "anything but the ground"
        allowed = f", except {' and '.join(rule.allowed)}" if rule.allowed else ""
        self.expected = f"{self._what} never touches {others}{allowed}{rule.period()}"

    def _survey(self) -> None:
        layout = self._layout = self._sim.runtime.layout
        rule, names = self._rule, collision_names(layout)
        self._names, self._own = names, _matching(names, self._what)
        self._links = {link for link, _ in self._own}
        self._others = _matching(names, *rule.others) if rule.others else names.keys() - self._own
        self._others -= _matching(names, *rule.allowed)
        if rule.others:
            self._could_touch |= _can_collide(layout, self._links, {link for link, _ in self._others})
        elif soft := self._sim.runtime.engine.soft_points():
            raise InputError(f"a touch of the soft body {min(soft)!r} cannot be seen. Name what counts in 'others'.")
        else:
            self._could_touch |= _can_collide(layout, self._links, {link for link, _ in names})
            models = sorted({layout.links[link].name.partition("::")[0] for link in self._links})
            self._grounds = {name: self._grounds.get(name) or Ground(self._sim, name) for name in models}
            for ground in self._grounds.values():
                ground.survey()

    def _contacts(self) -> list[ContactPoint]:
        engine = self._sim.runtime.engine
        if self._rule.others:
            return engine.contacts(self._links)
        return [
            each for ground in self._grounds.values() for each in ground.others_among(engine.contacts(ground.links))
        ]

    def look(self) -> bool:
        if self._sim.runtime.layout is not self._layout:
            self._survey()
        for contact in self._contacts():
            one, other = zip(contact.links, contact.collisions, strict=True)
            if not (one in self._own and other in self._others):
                one, other = other, one
            if one in self._own and other in self._others and (contact.depth >= 0 or any(contact.force)):
                force = hypot(*contact.force)
                happened = f"{self._names[one]} touched {self._names[other]} at {shown(contact.position)}"
                self._touch = Judgement(False, f"{happened}, with {force:.3g} N", self._sim.time, force, -1.0)
                return True
        return False

    def judge(self) -> Judgement:
        if not (self._touch or self._could_touch):
            happened = "nothing was checked: those were not there together, or the physics lets them pass through"
            hint = "Links of one model collide only with 'self_collide', and static ones never do"
            return Judgement(False, f"{happened}. {hint}", self._sim.time, None, -inf)
        return self._touch or Judgement(True, "it did not", self._sim.time, 0.0, 1.0)


def _can_collide(layout: Layout, links: set[int], others: set[int]) -> bool:
    """Tell whether the physics would find a contact between any of some links and any of the others."""
    groups = collision_groups(tree := Tree(layout))
    jointed = set(jointed_pairs(tree, groups))
    return any(
        groups[one] != groups[other] and (min(one, other), max(one, other)) not in jointed
        for one in links
        for other in others
    )
