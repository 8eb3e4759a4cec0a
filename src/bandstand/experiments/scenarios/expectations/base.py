"""What all kinds of expectation share."""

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

    def subject(self, named: str | None) -> str:
        if not (subject := named or self.robot):
            raise InputError("say 'what' this is about. It can be left out only where there is one robot.")
        return subject


class Judgement(NamedTuple):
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
        return duration if self.until is None else self.until

    def judge_in(self, scene: JudgeContext) -> Judge:
        raise NotImplementedError

    def period(self) -> str:
        start = f" from {self.start:g} s" if self.start else ""
        return start + ("" if self.until is None else f" until {self.until:g} s")
