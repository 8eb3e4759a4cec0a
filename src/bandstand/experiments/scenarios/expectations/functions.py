"""The expectation ``function``: that a Python function of the user's finds nothing wrong."""

import linecache
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from bandstand.experiments.scenarios.expectations.base import Judge, JudgeContext, Judgement, Rule
from bandstand.experiments.scenarios.expectations.motion import margin_within
from bandstand.experiments.scenarios.user_code import Function
from bandstand.formats.documents import EMPTY
from bandstand.formats.settings import setting
from bandstand.support.arguments import brief
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Holds(Rule):
    python: Function = setting(doc="FILE.py:NAME or MODULE:NAME. It is given the simulation.")
    options: Mapping[str, Any] = setting(EMPTY, tag="with", doc="Its other arguments.")
    rate: float | None = setting(
        None,
        unit="Hz",
        above=0,
        doc="How often it is called. By default on every step after 'from', or else at the end.",
    )
    min: float | None = setting(None, doc="The least that it may return.")
    max: float | None = setting(None, doc="The most that it may return.")

    @property
    def repeats(self) -> bool:
        """Whether it must hold over a period, and not only at the end."""
        return self.rate is not None or "start" in self.lines

    def sampling(self) -> float | None:
        return self.rate if self.repeats else 1.0

    def judge_in(self, context: JudgeContext) -> Judge:
        return _FunctionJudge(self, context)


class _FunctionJudge(Judge):
    def __init__(self, rule: Holds, context: JudgeContext) -> None:
        timeline, name = context.timeline, rule.python.name
        self._rule, self._sim, self._timeline = rule, timeline.sim, timeline
        self._last_step = timeline.step_at(rule.ending(1e9))
        if not rule.repeats and context.code.is_generator(rule.python):
            raise InputError(f"{name} is a generator, so it needs a 'rate' at which to be resumed, or 'from'.")
        self._ask = context.code.caller(rule.python, self._sim, rule.options)
        self._worst: Judgement | None = None
        bounds = [
            f"{words} {bound:g}"
            for words, bound in (("at least", rule.min), ("at most", rule.max))
            if bound is not None
        ]
        wanted = f"returns {' and '.join(bounds)}" if bounds else "holds"
        self._bounded, self.expected = bool(bounds), f"{name} {wanted}{rule.period() if rule.repeats else ''}"

    def look(self) -> bool:
        if not self._rule.repeats and self._sim.steps < min(self._last_step, self._timeline.end):
            return False
        found = self._judgement()
        if found is None:
            return False
        if self._worst is None or found.margin <= self._worst.margin:
            self._worst = found
        return not found.passed

    def _judgement(self) -> Judgement | None:
        """Return None if there are bounds, and this call gave no number for them."""
        rule, time = self._rule, self._sim.time
        try:
            answer = self._ask()
        except AssertionError as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            statement = linecache.getline(place.filename, place.lineno or 0).strip()
            return Judgement(False, str(error) or f"{statement!r} failed", time, None, -1.0)
        if isinstance(answer, Real) and not isinstance(answer, bool):
            margin = margin_within(float(answer), rule.min, rule.max)
            return Judgement(margin >= 0, f"it returned {float(answer):.6g}", time, float(answer), margin)
        if not isinstance(answer, bool | np.bool_ | str | None) or (
            self._bounded and not rule.repeats and answer is None
        ):
            wanted = "a number" if self._bounded else "True, False, a number, a complaint or nothing"
            raise InputError(f"{rule.python.name} must return {wanted}, not {brief(answer)}.", rule.source)
        if isinstance(answer, str) and answer:
            return Judgement(False, answer, time, None, -1.0)
        if isinstance(answer, bool | np.bool_) and not answer:
            return Judgement(False, "it returned False", time, None, -1.0)
        return None if self._bounded else Judgement(True, "it held", time, None, 1.0)

    def judge(self) -> Judgement:
        return self._worst or Judgement(False, "it never returned a number", self._sim.time, None, -inf)
