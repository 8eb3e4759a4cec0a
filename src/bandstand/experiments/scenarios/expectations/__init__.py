"""Reads a scenario's expectations. Each kind is a section of the file, which makes a judge for each run."""

from dataclasses import dataclass
from typing import Any

from bandstand.experiments.scenarios.expectations.base import Rule
from bandstand.experiments.scenarios.expectations.contacts import NeverTouches
from bandstand.experiments.scenarios.expectations.functions import Holds
from bandstand.experiments.scenarios.expectations.motion import Reaches, Settles, StaysWithin
from bandstand.experiments.scenarios.expectations.topics import Publishes
from bandstand.experiments.scenarios.user_code import Function
from bandstand.formats.documents import Section
from bandstand.formats.documents.sections import one_of
from bandstand.formats.settings import setting

_KINDS = dict.fromkeys(("reaches", "never_touches", "stays_within", "settles", "publishes", "function"), ())


@dataclass(frozen=True, kw_only=True)
class Expectation(Section):
    name: str = setting("", doc="What tables call it. By default, its kind.")
    reaches: Reaches | tuple[float, ...] | None = setting(
        None, doc="Something comes near a place, or a signal near a value."
    )
    never_touches: NeverTouches | str | tuple[str, ...] | None = setting(None, doc="Something makes no contact.")
    stays_within: StaysWithin | None = setting(None, doc="Something keeps to bounds.")
    settles: Settles | None = setting(None, doc="Something comes to a value or to rest, and stays.")
    publishes: Publishes | None = setting(None, doc="A topic carries messages at a rate.")
    function: Function | Holds | None = setting(None, doc="A Python function of yours is content.")

    def __post_init__(self) -> None:
        """Fill in the short forms: a place alone, what must not be touched alone, a function alone, or nothing."""
        if isinstance(place := self.reaches, tuple):
            self._fill("reaches", Reaches, place=place)
        if "never_touches" in self.lines and not isinstance(others := self.never_touches, NeverTouches):
            self._fill("never_touches", NeverTouches, others=(others,) if isinstance(others, str) else others or ())
        if "settles" in self.lines and self.settles is None:
            self._fill("settles", Settles)
        if isinstance(self.function, Function):
            self._fill("function", Holds, python=self.function)
        _ = self.kind

    def _fill(self, name: str, kind: type[Rule], **values: Any) -> None:
        object.__setattr__(self, name, kind(source=self.where(name), **values))

    @property
    def kind(self) -> str:
        """The key that says what is expected, such as ``reaches``."""
        return one_of(self, _KINDS, "an expectation")

    @property
    def rule(self) -> Rule:
        """The section under that key."""
        found: Rule = getattr(self, self.kind)
        return found
