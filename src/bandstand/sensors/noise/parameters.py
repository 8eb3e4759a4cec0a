"""The names of a sensor's errors, by which files, Python and presets all set them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from math import inf
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

from bandstand.formats.settings import Setting, check_range, declared, read_settings, setting
from bandstand.scene.node import Node
from bandstand.scene.values import parse_boolean, parse_number, parse_numbers
from bandstand.sensors.noise.model import Noise
from bandstand.support.arguments import bounded
from bandstand.support.errors import NOWHERE, Findings, InputError, Source, nearest, suggest

TAG = "bandstand:errors"

FaultType = Literal["stuck", "offset", "dead"]


@dataclass(frozen=True, kw_only=True)
class ErrorSettings:
    """The errors of a whole sensor. A subclass adds its own, as numbers, booleans and tuples of so many numbers."""

    latency: float = setting(0.0, unit="s", at_least=0, at_most=3600, doc="From a message's stamp to its delivery.")
    jitter: float = setting(0.0, unit="s", at_least=0, doc="A further, uniform delay of up to this or one period.")
    dropout: float = setting(0.0, at_least=0, at_most=1, doc="The chance that a sample is lost.")


@dataclass(frozen=True, kw_only=True)
class Fault:
    """A failure on a schedule."""

    type: FaultType = setting(tag=("@type", "type"), doc="It is stuck, offset or dead.")
    start: float = setting(0.0, unit="s", at_least=0, at_most=1e9, doc="When it begins.")
    duration: float = setting(inf, unit="s", above=0, doc="How long it lasts.")
    channel: str = setting("", doc="What is stuck or offset. By default, the whole sensor.")
    value: float = setting(0.0, doc="What an offset adds.")

    def steps(self, step_size: float) -> range:
        """Return the steps during which it holds. A sensor can stick only once it has taken a step."""
        first, last = (int(np.ceil(min(time, 2e9) / step_size - 1e-6)) for time in (self.start, self.end))
        return range(max(first, self.type == "stuck"), last)

    @property
    def end(self) -> float:
        """The simulated time at which it stops, in seconds."""
        return self.start + self.duration


@dataclass(frozen=True)
class Preset:
    """The errors of a real device."""

    values: Mapping[str, Any]
    source: str
    """Where the figures come from, and which are estimates."""


_NOISE = {name: facts for name, facts in declared(Noise).items() if name != "type"}


@dataclass(frozen=True)
class ErrorParameters:
    """All of one sensor's errors. They are never changed in place."""

    noises: Mapping[str, Noise]
    settings: Any
    faults: tuple[Fault, ...] = ()

    def by_name(self) -> dict[str, Any]:
        """Return every error's value by its full name, such as ``latency`` or ``force.x.stddev``."""
        of_channels = {
            f"{channel}.{name}": getattr(noise, name) for channel, noise in self.noises.items() for name in _NOISE
        }
        return {**{name: getattr(self.settings, name) for name in declared(type(self.settings))}, **of_channels}

    def channels(self, pattern: str) -> list[str]:
        """Return the channels that a name covers: itself, those beneath it, or with no name all."""
        patterns = (pattern or "*", f"{pattern}.*")
        return [name for name in self.noises if name == pattern or any(fnmatchcase(name, each) for each in patterns)]

    def facts(self, name: str) -> Setting | None:
        """Return the declared type, unit and bounds of an error, or None if there is none of that name."""
        pattern, _, last = name.rpartition(".")
        own = declared(type(self.settings)).get(name)
        return own or (_NOISE.get(last) if self.channels(pattern) else None)

    def names(self) -> list[str]:
        """Return every name that `changed` takes, but for wildcards."""
        groups = dict.fromkeys(["", *(f"{channel.partition('.')[0]}." for channel in self.noises)] * bool(self.noises))
        return list(dict.fromkeys([*(group + name for group in groups for name in _NOISE), *self.by_name()]))

    def changed(self, name: str, value: Any, owner: str, source: Source = NOWHERE) -> "ErrorParameters":
        """Return a copy with one error set, on each channel that its name covers. `owner` is for messages."""
        if (facts := self.facts(name)) is None:
            raise InputError(f"{owner} has no error named {name!r}. {suggest(name, self.names())}", source)
        change = {facts.name: _checked(facts, value, f"the error {name!r} of {owner}", source)}
        if name in declared(type(self.settings)):
            return replace(self, settings=replace(self.settings, **change))
        chosen = {
            channel: replace(self.noises[channel], **change) for channel in self.channels(name.rpartition(".")[0])
        }
        return replace(self, noises={**self.noises, **chosen})

    def with_preset(self, name: str, presets: Mapping[str, Preset], owner: str, source: Source) -> "ErrorParameters":
        """Return a copy with all the errors of a preset set."""
        if name not in presets:
            raise InputError(f"{owner} has no preset {name!r}. {suggest(name, presets)}", source)
        for error, value in presets[name].values.items():
            self = self.changed(error, value, owner, source)
        return self

    def with_fault(self, fault: Fault, owner: str, source: Source = NOWHERE) -> "ErrorParameters":
        """Return a copy with one more fault, once that is found to suit the sensor."""
        if fault.type not in get_args(FaultType):
            raise InputError(f"there is no fault {fault.type!r}. {suggest(str(fault.type), get_args(FaultType))}")
        for name in ("start", "duration", "value"):
            _checked(declared(Fault)[name], getattr(fault, name), f"the {name} of a fault of {owner}", source)
        if fault.type == "dead" and fault.channel:
            raise InputError(f"{owner} can be dead only as a whole. Name no channel, or make it stuck.", source)
        if (fault.channel or fault.type == "offset") and not self.channels(fault.channel):
            what = f"channel {fault.channel!r}" if fault.channel else "channel to offset"
            raise InputError(f"{owner} has no {what}. {suggest(fault.channel, self.noises)}", source)
        if (fault.type == "offset") != bool(fault.value):
            raise InputError(f"an offset of {owner} needs a value, and no other fault takes one.", source)
        return replace(self, faults=(*self.faults, fault))

    def with_element(
        self, node: Node, presets: Mapping[str, Preset], owner: str, findings: Findings
    ) -> "ErrorParameters":
        """Read a ``<bandstand:errors>``: its presets first, and then the rest in order."""
        children = [replace(child, tag=child.tag.removeprefix("bandstand:")) for child in node.children]
        for child in sorted(children, key=lambda child: child.tag != "preset"):
            if child.tag == "preset":
                self = self.with_preset(child.text.strip(), presets, owner, child.source)
            elif child.tag == "fault":
                fault = read_settings(Fault, child, findings, owner=f"a fault of {owner}")
                self = self.with_fault(fault, owner, child.source)
            else:
                for name, leaf in _leaves((child,)):
                    self = self._with_leaf(name, leaf, owner, findings)
        return self

    def _with_leaf(self, name: str, leaf: Node, owner: str, findings: Findings) -> "ErrorParameters":
        if (facts := self.facts(name)) is None:
            close = nearest(name, [*self.names(), "preset", "fault"])
            remedy = f"Did you mean <{close[0].replace('.', '/')}>?" if close else "It has no effect."
            findings.ignored(leaf.source, f"{owner} has no error <{name.replace('.', '/')}>. {remedy}")
            return self
        what, count = f"the error {name!r} of {owner}", len(get_args(facts.type))
        value: Any
        if count:
            value = parse_numbers(leaf.text, count, what, leaf.source)
        elif facts.type is bool:
            value = parse_boolean(leaf.text, what, leaf.source)
        else:
            value = parse_number(leaf.text, what, leaf.source, infinite=True)
        return self.changed(name, value, owner, leaf.source)


def _leaves(nodes: Iterable[Node], prefix: str = "") -> Iterator[tuple[str, Node]]:
    for node in nodes:
        name = prefix + node.tag.removeprefix("bandstand:")
        yield from _leaves(node.children, f"{name}.") if node.children else [(name, node)]


def _checked(facts: Setting, value: Any, what: str, source: Source) -> Any:
    if count := len(get_args(facts.type)):
        numbers = np.ravel(np.asarray(value, object)).tolist()
        if len(numbers) != count:
            raise InputError(f"{what} must be {count} numbers, not {value!r}.", source)
        return tuple(_checked(replace(facts, type=float), number, what, source) for number in numbers)
    if facts.type is bool:
        if not isinstance(value, Real | np.bool_) or value not in (0, 1):
            raise InputError(f"{what} must be true or false, not {value!r}.", source)
        return bool(value)
    number = bounded(value, what, infinite=True)
    check_range(facts, number, what, source)
    if facts.type is int and not number.is_integer():
        raise InputError(f"{what} must be a whole number, not {value!r}.", source)
    return facts.type(number)
