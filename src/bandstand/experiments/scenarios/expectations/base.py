"""The base classes of expectations: a rule from the file, and the judge that checks it in one run."""

from dataclasses import dataclass
from typing import NamedTuple

from bandstand.experiments.scenarios.timeline import Timeline
from bandstand.experiments.scenarios.user_code import UserFunctions
from bandstand.formats.documents import Section
from bandstand.formats.settings import setting
from bandstand.support.errors import InputError


class JudgeContext(NamedTuple):
    """What a judge has to work with."""

    timeline: Timeline
    code: UserFunctions
    robot: str | None
    """The model that is meant where none is named, if there is just one."""
    controller: str | None
    """The kind of controller, if there is one."""
    removes: bool
    """Whether the scenario removes any model."""
    engine: str

    def about(self, named: str | None) -> str:
        """Return what a rule is about: what it names, or else the only robot."""
        if not (about := named or self.robot):
            raise InputError("say 'what' this is about. It can be left out only where there is one robot.")
        return about


class Judgement(NamedTuple):
    """What a judge found. Its fields mean what those of `Verdict` do."""

    passed: bool
    happened: str
    time: float
    value: float | None
    margin: float


class Judge:
    """Watches one run, from the rule's start to its end."""

    expected: str

    def look(self) -> bool | None:
        """Take a sample, and return True if no more are needed."""

    def judge(self) -> Judgement:
        """Return what the samples show, once the run is over."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Rule(Section):
    start: float = setting(0.0, tag="from", unit="s", at_least=0, doc="When it begins to be checked.")
    until: float | None = setting(None, unit="s", at_least=0, doc="When it is last checked. By default, at the end.")

    lasting_failure = False
    """Whether a failure stands whatever happens later, so that it is known also of a run that broke off."""

    def sampling(self) -> float | None:
        """Return how many times a second its judge looks, or None for every step."""
        return getattr(self, "rate", None)

    def ending(self, duration: float) -> float:
        """Return when it is last checked, in seconds, in a run of a duration."""
        return duration if self.until is None else self.until

    def least_duration(self, duration: float) -> float:
        """Return the seconds before which a run that was planned for a duration must not be ended."""
        return self.until if self.until is not None else self.start and self.start + 1.0

    def judge_in(self, context: JudgeContext) -> Judge:
        """Return a judge of this rule for one run."""
        raise NotImplementedError

    def period(self) -> str:
        """Return its times in words, such as " from 1 s until 2 s", or nothing if it has none."""
        start = f" from {self.start:g} s" if self.start else ""
        return start + ("" if self.until is None else f" until {self.until:g} s")
