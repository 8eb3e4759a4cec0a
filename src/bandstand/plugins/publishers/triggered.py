"""The triggered publisher, which sends one message in answer to another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from bandstand.core.bus import Publisher
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages.base import Message
from bandstand.messages.conversion import to_command, to_plain
from bandstand.messages.gz.parsing import parse
from bandstand.messages.gz.schema import GzField, UnknownNameError, field_of, fields_of, type_named, value_of
from bandstand.messages.gz.translation import ros_class, ros_types, to_gz, to_ros
from bandstand.plugins.polling import polling_rate
from bandstand.scene.node import Node
from bandstand.scene.values import parse_number
from bandstand.support.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class TriggerSettings:
    input: Node = setting(doc="Its `type` and `topic`, and each `<match>` with its `field`, `logic_type` and `tol`.")
    output: tuple[Node, ...] = setting((), doc="A `type` and `topic`, round the message's fields. It may repeat.")
    service: tuple[Node, ...] = setting((), doc="A service to call: its `name`, `reqType` and `reqMsg`. It may repeat.")
    delay_ms: float = setting(0.0, unit="ms", at_least=0, doc="Before the answer, which is at least a step later.")


class TriggeredPublisher(Plugin):
    """Publishes set messages, and calls services, whenever a message that meets every match arrives."""

    Settings = TriggerSettings
    spellings = (Spelling("gz-sim", "gz-sim-triggered-publisher-system", name="TriggeredPublisher"),)
    needs_model = False
    settings: TriggerSettings
    state: list[float]
    """The times at which the services are to be called."""

    def setup(self) -> None:
        settings, self.state = self.settings, []
        if not (settings.output or settings.service):
            raise InputError("it needs an <output> or a <service>.")
        self._outputs: list[tuple[Publisher, Message]] = []
        self._calls: list[tuple[str, Message, Node]] = []
        for node in settings.output:
            with self._reading(node):
                output = _command(node, "type", node.text)
                self._outputs.append((self.advertise(_attribute(node, "topic"), type(output)), output))
        for node in settings.service:
            with self._reading(node):
                request = _command(node, "reqType", node.attributes.get("reqMsg", ""))
                self._calls.append((self.resolve(_attribute(node, "name")), request, node))
        with self._reading(node := settings.input):
            self._matchers = [_matcher(_type(node, "type")[0], each) for each in node.find_all("match")]
            kind = None
            with suppress(UnknownNameError):
                kind = _type(node, "type")[1]
            self.subscribe(_attribute(node, "topic"), kind, self._on_input)
        if self._calls:
            self.every(polling_rate(self), self._call)

    @contextmanager
    def _reading(self, node: Node) -> Iterator[None]:
        """Report an element that only Gazebo could follow, and refuse one that it could not read either."""
        try:
            yield
        except UnknownNameError as error:
            self.findings.ignored(node.source, f"<{node.tag}> of {self.name} is left out: {error.message}")
        except InputError as error:
            raise InputError(f"cannot read <{node.tag}> of {self.name}: {error.message}", node.source) from None

    def _on_input(self, message: Message) -> None:
        if all(matches(message) for matches in self._matchers):
            delay = max(self.settings.delay_ms / 1000, self.sim.step_size)
            for publisher, output in self._outputs:
                publisher.publish(output, delay=delay)
            if self._calls:
                self.state.append(self.sim.time + delay)

    def _call(self) -> None:
        while self.state and self.state[0] <= self.sim.time + 1e-9:
            del self.state[0]
            for name, request, node in self._calls:
                if name in self.sim.services:
                    self.sim.call(name, to_plain(request))
                else:
                    hint = suggest(name, self.sim.services)
                    self.findings.ignored(node.source, f"{self.name} calls {name}, which is no service. {hint}")


def _attribute(node: Node, name: str) -> str:
    if not (value := node.attributes.get(name, "").strip()):
        raise InputError(f"it needs the attribute {name!r}.")
    return value


def _type(node: Node, attribute: str) -> tuple[str, type[Message]]:
    """Return the Gazebo type that an attribute names, and the class that stands for it on the bus."""
    if not (kinds := ros_types(gz_type := type_named(_attribute(node, attribute)))):
        raise UnknownNameError(f"no message here stands for {_attribute(node, attribute)!r}.")
    return gz_type, ros_class(kinds[0])


def _command(node: Node, attribute: str, text: str) -> Message:
    gz_type, kind = _type(node, attribute)
    return to_command(kind, to_ros(parse(gz_type, text), gz_type, kind), "it is no command")


def _matcher(gz_type: str, node: Node) -> Callable[[Message], bool]:
    """Return a test of a message. A field that repeats matches if any of its values does."""
    logic = node.attributes.get("logic_type", "positive")
    tolerance = parse_number(node.attributes.get("tol", "1e-8"), "tol of <match>", node.source)
    path: list[tuple[str, str]] = []
    field = GzField(gz_type)
    if logic not in ("positive", "negative"):
        raise InputError(f"a match's logic_type must be positive or negative, not {logic!r}.")
    for name in filter(None, node.attributes.get("field", "").split(".")):
        if field.repeats:
            raise InputError(f"a match's field cannot lie inside {path[-1][1]!r}, which repeats.")
        path.append((field.type, name))
        field = field_of(field.type, name)
    wanted = parse(field.type, node.text)

    def matches(message: Message) -> bool:
        value: Any = to_gz(message, gz_type)
        for kind, name in path:
            value = value_of(kind, value, name)
        found = any(_alike(field.type, each, wanted, tolerance) for each in (value if field.repeats else (value,)))
        return found == (logic == "positive")

    return matches


def _alike(kind: str, value: Any, wanted: Any, tolerance: float) -> bool:
    if isinstance(wanted, list):
        return len(value) == len(wanted) and all(map(partial(_alike, kind, tolerance=tolerance), value, wanted))
    if kind == "Quaternion":
        value, wanted = (each if any(each.values()) else {"w": 1.0} for each in (value, wanted))
    if isinstance(wanted, dict):
        return all(
            _alike(field.type, value_of(kind, value, name), value_of(kind, wanted, name), tolerance)
            for name, field in fields_of(kind).items()
            if name not in ("header", "unused") and (name in value or name in wanted)
        )
    return bool(abs(value - wanted) <= tolerance if kind in ("double", "float") else value == wanted)
