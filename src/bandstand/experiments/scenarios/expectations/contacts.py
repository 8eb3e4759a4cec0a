"""The expectation ``never_touches``: that something makes no contact."""

from collections.abc import Collection
from dataclasses import dataclass
from math import hypot

from bandstand.experiments.scenarios.expectations.base import Judge, JudgeContext, Judgement, Rule
from bandstand.experiments.scenarios.expectations.motion import shown
from bandstand.formats.settings import setting
from bandstand.loading.parameters.matching import fits
from bandstand.scene.layout import Layout
from bandstand.scene.shapes import Plane
from bandstand.support.errors import InputError, suggest

Part = tuple[int, int]
"""The number of a link, and of one of its collisions."""


@dataclass(frozen=True, kw_only=True)
class NeverTouches(Rule):
    what: str | None = setting(None, doc="A model, link or collision, or a pattern. By default, the only robot.")
    others: tuple[str, ...] = setting((), doc="What it must not touch. By default all but itself and ground planes.")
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
        self._survey()
        others = " or ".join(rule.others) or "anything but the ground"
        allowed = f", except {' and '.join(rule.allowed)}" if rule.allowed else ""
        self.expected = f"{self._what} never touches {others}{allowed}{rule.period()}"

    def _survey(self) -> None:
        layout = self._layout = self._sim.runtime.layout
        rule, names = self._rule, collision_names(layout)
        self._names, self._own = names, _matching(names, self._what)
        self._links = {link for link, _ in self._own}
        if rule.others:
            self._others = _matching(names, *rule.others)
        else:
            self._others = {
                part for part in names if not isinstance(layout.links[part[0]].link.collisions[part[1]].shape, Plane)
            } - self._own
        self._others -= _matching(names, *rule.allowed)

    def look(self) -> bool:
        runtime = self._sim.runtime
        if runtime.layout is not self._layout:
            self._survey()
        for contact in runtime.engine.contacts(self._links):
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
        return self._touch or Judgement(True, "it did not", self._sim.time, 0.0, 1.0)
