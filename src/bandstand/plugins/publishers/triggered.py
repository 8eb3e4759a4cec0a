"""The triggered publisher, which sends one message in answer to another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bandstand.core.bus import Publisher
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages.base import Message
from bandstand.messages.conversion import to_command, to_message, to_plain
from bandstand.plugins.polling import polling_rate
from bandstand.plugins.publishers.gz_text import UnknownNameError, field_type, message_type, parse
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
                kind = _type(node, "type")
                output = to_command(kind, parse(kind, node.text), "it is no command")
                self._outputs.append((self.advertise(_attribute(node, "topic"), kind), output))
        for node in settings.service:
            with self._reading(node):
                kind = _type(node, "reqType")
                request = to_command(kind, parse(kind, node.attributes.get("reqMsg", "")), "it is no command")
                self._calls.append((self.resolve(_attribute(node, "name")), request, node))
        with self._reading(node := settings.input):
            self._matchers = [_matcher(_type(node, "type"), each) for each in node.find_all("match")]
            self.subscribe(_attribute(node, "topic"), message_type(_attribute(node, "type")), self._on_input)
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
        fields = to_plain(message) if self._matchers else {}
        if all(matches(fields) for matches in self._matchers):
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


def _type(node: Node, attribute: str) -> type[Message]:
    if (kind := message_type(name := _attribute(node, attribute))) is None:
        raise UnknownNameError(f"no message here stands for {name!r}.")
    return kind


def _matcher(kind: Any, node: Node) -> Callable[[Any], bool]:
    """Return a test of a message's fields. A field that repeats matches if any of its values does."""
    logic = node.attributes.get("logic_type", "positive")
    tolerance = parse_number(node.attributes.get("tol", "1e-8"), "tol of <match>", node.source)
    path: list[str] = []
    repeats = False
    if logic not in ("positive", "negative"):
        raise InputError(f"a match's logic_type must be positive or negative, not {logic!r}.")
    for word in filter(None, node.attributes.get("field", "").split(".")):
        if repeats:
            raise InputError(f"a match's field cannot lie inside {path[-1]!r}, which repeats.")
        name, kind, repeats = field_type(kind, word)
        path.append(name)
    wanted = parse(kind, node.text)
    wanted = to_plain(to_message(kind, wanted)) if issubclass(kind, Message) else wanted

    def matches(value: Any) -> bool:
        for name in path:
            value = value[name]
        return any(_alike(each, wanted, tolerance) for each in (value if repeats else (value,))) == (
            logic == "positive"
        )

    return matches


def _alike(value: Any, wanted: Any, tolerance: float) -> bool:
    if isinstance(wanted, dict):
        return all(_alike(value[name], part, tolerance) for name, part in wanted.items() if name != "header")
    if isinstance(wanted, list):
        return len(value) == len(wanted) and all(_alike(a, b, tolerance) for a, b in zip(value, wanted, strict=True))
    return bool(abs(value - wanted) <= tolerance if isinstance(wanted, float) else value == wanted)
