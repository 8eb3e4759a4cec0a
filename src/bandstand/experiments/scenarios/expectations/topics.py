"""The expectation ``publishes``: that a topic carries messages at a rate."""

from dataclasses import dataclass
from math import inf

from bandstand.core.bus import USER
from bandstand.core.topic_names import absolute
from bandstand.experiments.scenarios.expectations.base import Judge, JudgeContext, Judgement, Rule
from bandstand.formats.settings import setting
from bandstand.support.errors import InputError, nearest, suggest


@dataclass(frozen=True, kw_only=True)
class Publishes(Rule):
    topic: str = setting(doc="A sensor's, a plugin's or the controller's.")
    rate: float | None = setting(None, unit="Hz", above=0, doc="The mean rate, in simulated time.")
    tolerance: float = setting(0.1, above=0, doc="The share of the rate by which it may be off.")
    at_least: float | None = setting(None, unit="Hz", above=0, doc="In place of a rate, only the least.")
    longest_gap: float | None = setting(None, unit="s", above=0, doc="The longest silence that is allowed.")

    def __post_init__(self) -> None:
        if self.rate and self.at_least:
            raise InputError("'publishes' takes a 'rate' or 'at_least', and not both.")

    def sampling(self) -> float:
        return 1.0

    def judge_in(self, context: JudgeContext) -> Judge:
        return _RateJudge(self, context)


class _RateJudge(Judge):
    def __init__(self, rule: Publishes, context: JudgeContext) -> None:
        sim, topic = context.timeline.sim, absolute(rule.topic)
        known = list(sim.runtime.channels)
        if topic not in known and not context.controller:
            raise InputError(f"there is no topic {topic}. {suggest(topic, known)}")
        self._hint = "" if topic in known else "".join(f". Did you mean {each}?" for each in nearest(topic, known))
        # The ROS bridge brings a topic in only for a listener other than the user.
        owner = "scenario" if context.controller == "ros2" and topic not in known else USER
        self._subscription = sim.runtime.bus.subscribe(sim.runtime.bus.channel(topic), self._hear, owner)
        self._rule, self._sim, self._timeline, self._count = rule, sim, context.timeline, 0
        self._first_step, self._last_step = (
            sim.steps,
            min(context.timeline.step_at(rule.ending(1e9)), context.timeline.end),
        )
        self._heard_at, self._gap = sim.time, (0.0, sim.time)
        if self._last_step <= self._first_step:
            raise InputError("'publishes' needs some time between 'from' and 'until'.")
        how = f" at {rule.rate:g} Hz ± {rule.tolerance * 100:g}%" if rule.rate else ""
        how += f" at {rule.at_least:g} Hz or more" if rule.at_least else ""
        how += f" with no gap over {rule.longest_gap:g} s" if rule.longest_gap else ""
        self.expected = f"{topic} carries messages{how}{rule.period()}"

    def _hear(self, _: object) -> None:
        if self._sim.steps <= self._last_step:
            self._count += 1
            self._end_gap(self._sim.time)

    def _end_gap(self, time: float) -> None:
        if (gap := round(time - self._heard_at, 9)) > self._gap[0]:
            self._gap = gap, self._heard_at
        self._heard_at = time

    def judge(self) -> Judgement:
        rule, step = self._rule, self._sim.step_size
        self._last_step = min(self._last_step, self._timeline.end)
        self._end_gap(end := round(self._last_step * step, 9))
        if not self._count:
            return Judgement(False, f"there were none{self._hint}", end, 0.0, -inf)
        rate, (gap, gap_start) = self._count / round((self._last_step - self._first_step) * step, 9), self._gap
        margin = min(
            1 - abs(rate / rule.rate - 1) / rule.tolerance if rule.rate else 1.0,
            rate / rule.at_least - 1 if rule.at_least else 1.0,
            gap_margin := 1 - gap / rule.longest_gap if rule.longest_gap else 1.0,
        )
        happened = (
            f"there were {self._count}, which is {rate:.4g} Hz; the longest gap was {gap:g} s from {gap_start:g} s"
        )
        margin = round(margin, 12) + 0.0
        return Judgement(margin >= 0, happened, gap_start if gap_margin < 0 else end, rate, margin)
