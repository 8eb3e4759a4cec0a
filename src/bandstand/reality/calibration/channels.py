"""Pairs the simulation's signals with a log's columns: inputs to play, outputs to compare, and states to start from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from bandstand.core.signals import LiveSignal, Signals
from bandstand.formats.documents import Entry
from bandstand.reality.calibration.spec import CalibrationSpec, Column, column_of, located
from bandstand.support.errors import InputError

_UNITS = {
    "position": "m",
    "orientation": "rad",
    "rpy": "rad",
    "linear_velocity": "m/s",
    "angular_velocity": "rad/s",
    "linear_acceleration": "m/s²",
    "angular_acceleration": "rad/s²",
    "reaction_force": "N",
    "reaction_torque": "N m",
    "current": "A",
    "energy": "J",
}
_JOINT_UNITS = {
    "position": ("rad", "m"),
    "velocity": ("rad/s", "m/s"),
    "acceleration": ("rad/s²", "m/s²"),
    "effort": ("N m", "N"),
}
_MOTION = ("linear_velocity", "angular_velocity", "linear_acceleration", "angular_acceleration")
_STATES = ("position", "velocity", "orientation", "rpy", "linear_velocity", "angular_velocity")


@dataclass(frozen=True, slots=True)
class LoggedChannel:
    """A signal of the simulation, and the log's columns for it."""

    name: str
    column: Column
    owner: str
    """The joint, link or model. A topic's field has none."""
    quantity: str
    component: str = ""
    components: tuple[str, ...] = ()
    """Those of a whole vector."""
    unit: str = ""
    of_joint: bool = False

    @property
    def group(self) -> str:
        """The vector of which it is a component, or its own name."""
        return self.name.removesuffix(f".{self.component}") if self.component else self.name

    @property
    def kind(self) -> str:
        """What it shares with the signals whose errors can be added to its own."""
        return self.unit or self.group


@dataclass(frozen=True, slots=True)
class Start:
    """A part of the initial state."""

    channel: LoggedChannel
    origin: Literal["logged", "smoothed", "slope", "commanded"]
    """The first sample; a curve through the first few, or its slope; or the first sample of an input."""
    compared: bool
    """Whether an output has the same column."""


@dataclass(frozen=True, slots=True)
class Channels:
    """The inputs, the outputs and the initial state of a calibration."""

    inputs: tuple[LoggedChannel, ...]
    outputs: tuple[LoggedChannel, ...]
    starts: tuple[Start, ...]
    constants: Mapping[str, float] = field(default_factory=dict)
    """The parts of the initial state that the file gives as numbers."""

    def all(self) -> list[LoggedChannel]:
        """Return every channel that is read from the log."""
        return [*self.inputs, *self.outputs, *(each.channel for each in self.starts)]


def channels_of(spec: CalibrationSpec, signals: Signals) -> Channels:
    """Check the file's signals against a simulation, and complete the initial state from the others."""
    inputs = [each for name, entry in spec.inputs.items() for each in _channels(name, entry, signals, "command")]
    outputs = [each for name, entry in spec.outputs.items() for each in _channels(name, entry, signals, "read")]
    driven: dict[str, LoggedChannel] = {}
    for each in inputs:
        if each.of_joint and driven.setdefault(each.owner, each) is not each:
            raise InputError(f"joint {each.owner!r} has two inputs, and can follow one.", each.column.source)
        if each.column.gains and not (each.of_joint and each.quantity in ("position", "velocity")):
            raise InputError("gains go with a joint's position or velocity.", each.column.source)
    constants, starts, compared = {}, [], {each.column.column for each in outputs}
    for name, entry in spec.initial.items():
        if type(entry.value) in (int, float):
            constants[name] = float(entry.value)
            try:
                signals.settings({name: constants[name]})
            except InputError as error:
                raise located(error, entry.source) from None
        else:
            given = _channels(name, entry, signals, "set")
            starts += [Start(each, "logged", each.column.column in compared) for each in given]
    for start in _implied(inputs, outputs, signals):
        taken = [*constants, *(each.channel.name for each in starts)]
        if not any(_overlap(start.channel.name, name) for name in taken):
            starts.append(start)
    return Channels(tuple(inputs), tuple(outputs), tuple(starts), constants)


def _implied(inputs: list[LoggedChannel], outputs: list[LoggedChannel], signals: Signals) -> Iterator[Start]:
    for each in outputs:
        if each.quantity in _STATES and signals.find(each.name).set:
            yield Start(each, "smoothed" if each.of_joint else "logged", True)
    for each in inputs:
        if each.of_joint and each.quantity == "position":
            yield Start(each, "commanded", False)
    for each in outputs:
        if each.of_joint and each.quantity == "position":
            yield Start(replace(each, name=f"{each.owner}.velocity", quantity="velocity"), "slope", True)


def _overlap(one: str, other: str) -> bool:
    one, other = (f"{name.replace('.rpy', '.orientation')}." for name in (one, other))
    return one.startswith(other) or other.startswith(one)


def _channels(name: str, entry: Entry, signals: Signals, use: str) -> list[LoggedChannel]:
    """Return one channel or, for a pose, those of its position and orientation."""
    column = column_of(name, entry)
    try:
        signal = signals.find(name)
    except InputError as error:
        raise located(error, entry.source) from None
    if getattr(signal, use) is None and not (signal.topic and use == "command"):
        verb = {"command": "commanded, so it is no input", "read": "read, so it is no output", "set": "set"}[use]
        raise entry.error(f"{name!r} cannot be {verb}.")
    if len(column.column) != max(len(signal.components), 1):
        wanted = f"a column for each of {', '.join(signal.components)}" if signal.components else "one column"
        raise entry.error(f"{name!r} needs {wanted}, and is given {len(column.column)}.")
    channel = _described(name, column, signal, signals)
    if column.axes == "body" and not (channel.quantity in _MOTION and (use == "read" or channel.components)):
        raise entry.error("'axes: body' goes with a linear or angular velocity or acceleration.")
    if channel.quantity != "pose" or channel.component:
        return [channel]
    parts = {f"{channel.owner}.position": column.column[:3], f"{channel.owner}.orientation": column.column[3:]}
    plain = Column(column=(), source=column.source)
    return [
        _described(part, replace(whole, column=names), signals.find(part), signals)
        for (part, names), whole in zip(parts.items(), (column, plain), strict=True)
    ]


def _described(name: str, column: Column, signal: LiveSignal, signals: Signals) -> LoggedChannel:
    if signal.wraps:
        return LoggedChannel(name, column, "", "rpy", unit="rad")
    if signal.topic:
        last = name.rpartition(".")[2]
        return LoggedChannel(name, column, "", "", last if last in ("x", "y", "z") else "")
    owner, _, quantity = name.rpartition(".")
    component = ""
    if not signal.components and quantity in ("x", "y", "z", "w", "qw", "qx", "qy", "qz", "roll", "pitch", "yaw"):
        component, (owner, _, quantity) = quantity, owner.rpartition(".")
    joint = signals.find(f"{owner}.effort").joint if quantity == "acceleration" else signal.joint
    unit = "" if quantity == "orientation" and component else _UNITS.get(quantity, "")
    if joint and quantity in _JOINT_UNITS:
        unit = _JOINT_UNITS[quantity][joint.type == "prismatic"]
    return LoggedChannel(name, column, owner, quantity, component, signal.components, unit, joint is not None)
