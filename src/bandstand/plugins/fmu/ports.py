"""Connects an FMU's variables to signals."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandstand.core.bus import Publisher
from bandstand.core.plugin import Plugin
from bandstand.core.signals import LiveSignal, Signals
from bandstand.messages import Float64, Float64MultiArray, Message
from bandstand.plugins.fmu.instance import Variable
from bandstand.scene.node import Node
from bandstand.scene.values import parse_boolean, parse_integer, parse_number
from bandstand.support.errors import NOWHERE, InputError, Source, suggest


@dataclass(slots=True)
class _Port:
    variable: Variable
    name: str
    source: Source
    is_input: bool
    signal: LiveSignal | None = None
    """None until its topic exists."""
    as_float: bool = True


class Ports:
    """The inputs, outputs and parameters of one FMU, as its plugin's settings name them."""

    def __init__(self, plugin: Plugin, variables: dict[str, Variable]) -> None:
        self._plugin, self._variables, settings = plugin, variables, plugin.settings
        self._publishers: dict[str, Publisher] = {}
        scope = plugin.model.name if hasattr(plugin, "model") else ""
        self._signals = Signals(plugin.sim, scope, plugin.resolve, self._publish)
        self._inputs = [self._port(node) for node in settings.inputs]
        self._outputs = [self._port(node) for node in settings.outputs]
        self._parameters = [self._parameter(node) for node in settings.parameters]
        self._waiting = [*self._outputs, *self._inputs]
        fed = [(port.is_input, port.variable.name if port.is_input else port.name) for port in self._waiting]
        for index, port in enumerate(self._waiting):
            if fed[index] in fed[:index]:
                raise self._refusal(f"{fed[index][1]!r} is fed twice. Remove one.", port.source)

    def connect(self, *, patient: bool) -> None:
        """Find the signals. With `patient`, wait for what a model that starts later may yet bring."""
        for port in list(self._waiting):
            if patient and port.name.startswith("/") and not (self._is_whole(port) or self._exists(port)):
                continue
            with self._at(port.source):
                self._connect(port)
            self._waiting.remove(port)

    def set_parameters(self) -> None:
        """Give the FMU the values of its parameters."""
        for variable, values in self._parameters:
            variable.set(values)

    def set_inputs(self) -> None:
        """Give the FMU the present value of each input. One whose topic has carried nothing yet keeps its value."""
        for port in self._inputs:
            value = port.signal.read() if port.signal and port.signal.read else None
            if type(value) is float and port.variable.kind is float and port.variable.size == 1:
                port.variable.set([value])
            elif value is not None:
                with self._at(port.source):
                    port.variable.set(_fitted(value, port))

    def give_outputs(self) -> None:
        """Read the FMU's outputs, and command, set or publish their signals."""
        commands, settings = dict[str, Any](), dict[str, Any]()
        for port in self._outputs:
            if signal := port.signal:
                kind: Any = float if port.as_float else port.variable.kind
                values = list(map(kind, port.variable.get()))
                target = commands if signal.command or signal.topic else settings
                target[port.name] = values if port.variable.size > 1 else values[0]
        for change in self._signals.settings(settings) + self._signals.commands(commands):
            change()

    def _port(self, node: Node) -> _Port:
        is_input = node.tag == "input"
        choices = {name: each for name, each in self._variables.items() if (each.causality == "input") == is_input}
        variable = self._variable(node, choices)
        if variable.kind not in (float, int, bool):
            raise self._refusal(f"{variable.name!r} is no number, so it cannot be an {node.tag}.", node.source)
        if not node.text.strip():
            raise self._refusal(
                f"the {node.tag} {variable.name!r} needs a signal, such as elbow.position.", node.source
            )
        return _Port(variable, node.text.strip(), node.source, is_input)

    def _parameter(self, node: Node) -> tuple[Variable, list[Any]]:
        choices = {name: each for name, each in self._variables.items() if each.settable and each.kind}
        variable = self._variable(node, choices)
        if variable.kind is str:
            return variable, [node.text.strip()]
        words, what = node.text.split(), f"the parameter {variable.name!r}"
        if len(words) != variable.size:
            raise self._refusal(f"{what} holds {variable.size} values, not {len(words)}.", node.source)
        parse: Any = (
            parse_number if variable.kind is float else parse_integer if variable.kind is int else parse_boolean
        )
        return variable, [parse(word, what, node.source) for word in words]

    def _variable(self, node: Node, choices: dict[str, Variable]) -> Variable:
        if (name := node.attributes.get("name", "")) not in choices:
            first = sorted(choices, key=lambda each: choices[each].causality != node.tag)
            raise self._refusal(f"the FMU has no {node.tag} with name={name!r}. {suggest(name, first)}", node.source)
        return choices[name]

    def _is_whole(self, port: _Port) -> bool:
        return port.name.startswith("/") and not re.search(r"[.\[]", port.name)

    def _exists(self, port: _Port) -> bool:
        info = self._plugin.sim.topics.get(self._plugin.resolve(re.split(r"[.\[]", port.name)[0]))
        return bool(info and info.type)

    def _connect(self, port: _Port) -> None:
        plugin, size = self._plugin, port.variable.size
        new = self._is_whole(port) and not self._exists(port)
        topic, kind = port.name, (Float64 if size == 1 else Float64MultiArray) if new else None
        if not new:
            signal = self._signals.find(port.name)
            topic = signal.topic and re.split(r"[.\[]", port.name)[0]
            if not topic and size != (held := max(len(signal.components), 1)):
                raise InputError(f"{port.variable.name!r} holds {size} numbers, and {port.name!r} holds {held}.")
            if not (signal.read if port.is_input else topic or signal.command or signal.set):
                raise InputError(f"{port.name!r} cannot be {'read' if port.is_input else 'commanded or set'}.")
        if topic:
            info = plugin.sim.topics.get(plugin.resolve(topic))
            carried: Any = kind or (info and info.type)
            port.as_float = carried in (Float64, Float64MultiArray)
            if port.is_input and not (info and info.rate):
                plugin.subscribe(topic, carried, lambda _: None)
            elif not port.is_input and plugin.resolve(topic) not in self._publishers:
                self._publishers[plugin.resolve(topic)] = plugin.advertise(topic, carried)
        port.signal = self._signals.find(port.name)

    def _publish(self, topic: str, message: Message) -> None:
        self._publishers[topic].publish(message)

    def _refusal(self, problem: str, source: Source) -> InputError:
        return InputError(problem if source == NOWHERE else f"{self._plugin.name}: {problem}", source)

    @contextmanager
    def _at(self, source: Source) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self._refusal(error.message, source) from None


def _fitted(value: Any, port: _Port) -> list[Any]:
    """Return a reading as a variable takes it. A message stands for its ``data``."""
    data: Any = getattr(value, "data", None) if isinstance(value, Message) else value
    values = np.ravel(data)
    variable = port.variable
    if values.dtype.kind not in "biuf":
        raise InputError(f"{port.name!r} is not numbers. Name one of its fields, as in /odom.pose.pose.position.x.")
    if values.size != variable.size:
        raise InputError(f"{variable.name!r} holds {variable.size} numbers, and {port.name!r} holds {values.size}.")
    if variable.kind is int and not np.isfinite(values).all():
        raise InputError(f"{variable.name!r} is a whole number, and {port.name!r} is not finite.")
    convert: Any = round if variable.kind is int else variable.kind
    return [convert(each) for each in values.tolist()]
