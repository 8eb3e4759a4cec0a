"""What went wrong, where, and what to do: errors that stop a job and findings that do not."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, NamedTuple

Kind = Literal["repaired", "approximated", "ignored", "suspicious"]
Impact = Literal["behaviour", "appearance", "minor", "none"]


class Source(NamedTuple):
    """A place in a user's file. Both parts are empty for what was made in Python."""

    file: str = ""
    line: int = 0

    def prefix(self) -> str:
        """Return ``file:line: ``, or as much of it as is known."""
        if not self.file:
            return ""
        return f"{self.file}:{self.line}: " if self.line else f"{self.file}: "


NOWHERE = Source()


class Error(Exception):
    """The base of every error that bandstand raises."""

    def __init__(self, message: str, source: Source = NOWHERE) -> None:
        super().__init__(message, source)
        self.message = message
        self.source = source

    def __str__(self) -> str:
        return self.source.prefix() + self.message


class InputError(Error):
    """A file, name, argument or command is wrong. Nothing was changed."""


class SimulationError(Error):
    """A run cannot go on, as when the physics diverges."""


@dataclass(frozen=True, slots=True)
class Finding:
    """Something that a file asks for and does not get.

    The kind ``suspicious`` comes only from ``check``: the file gets what it asks for, which looks like a mistake.

    Attributes:
        kind: ``repaired``, ``approximated``, ``ignored`` or ``suspicious``.
        file: Where it is asked for. It is empty for what was made in Python.
        line: The line in that file, counted from 1, or 0 if it is not known.
        message: What happens instead, and what to do about it.
        impact: What it changes. ``behaviour`` is motion or messages, and ``appearance`` is what is drawn. ``minor`` is
            a difference that needs no action. ``none`` is what Gazebo ignores too, or the tuning of its own solver.
    """

    kind: Kind
    file: str
    line: int
    message: str
    impact: Impact = "behaviour"

    def __str__(self) -> str:
        return f"{Source(self.file, self.line).prefix()}{self.kind}: {self.message}"


class Findings:
    """Collects findings in the order they arise, each once."""

    def __init__(self, findings: Iterable[Finding] = ()) -> None:
        self._findings = dict.fromkeys(findings)
        self._shown: set[Finding] = set()
        self._listeners: list[Findings] = []

    def repaired(self, source: Source, message: str, impact: Impact = "behaviour") -> None:
        """The file is wrong, and the nearest thing that works is used."""
        self._add("repaired", source, message, impact)

    def approximated(self, source: Source, message: str, impact: Impact = "behaviour") -> None:
        """The request is met, but not exactly."""
        self._add("approximated", source, message, impact)

    def ignored(self, source: Source, message: str, impact: Impact = "behaviour") -> None:
        """The request has no effect."""
        self._add("ignored", source, message, impact)

    def suspicious(self, source: Source, message: str, impact: Impact = "behaviour") -> None:
        """The request is met, and is probably not what its author meant."""
        self._add("suspicious", source, message, impact)

    def extend(self, findings: Iterable[Finding]) -> None:
        """Add findings from elsewhere, but for those that are here already."""
        added = dict.fromkeys(findings)
        self._findings.update(added)
        for listener in self._listeners:
            listener.extend(added)

    def take_unshown(self) -> list[Finding]:
        """Return those that no earlier call has returned, for a caller that will show them to the user."""
        if len(self._shown) == len(self._findings):
            return []
        unshown = [each for each in self._findings if each not in self._shown]
        self._shown.update(unshown)
        return unshown

    @contextmanager
    def listening(self) -> Iterator["Findings"]:
        """Collect all that is added within the block, even what was here before."""
        self._listeners.append(heard := Findings())
        try:
            yield heard
        finally:
            self._listeners.remove(heard)

    def _add(self, kind: Kind, source: Source, message: str, impact: Impact) -> None:
        self.extend([Finding(kind, source.file, source.line, message, impact)])

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)


def that_matter(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings that have an impact. Only these are shown by default, and only these fail a strict run."""
    return [each for each in findings if each.impact != "none"]


def nearest(name: str, names: Iterable[str], count: int = 1) -> list[str]:
    """Return up to `count` of `names` that `name` may have meant: the same but for its scope, or spelt alike."""
    names = list(names)
    scoped = [other for other in names if other.endswith((f"::{name}", f"/{name.lstrip('/')}"))]
    return (scoped or get_close_matches(name, names, n=count))[:count]


def suggest(name: str, names: Iterable[str], *, shown: int = 12) -> str:
    """Return a sentence that answers a wrong name: the nearest right ones, or else those that exist."""
    names = list(names)
    if close := nearest(name, names, 3):
        return f"Did you mean {' or '.join(map(repr, close))}?"
    if not names:
        return "There are none."
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return f"Choose from {', '.join(map(repr, names[:shown]))}{more}."
