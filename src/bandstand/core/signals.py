"""Looks up signals: named quantities of a running simulation that can be read, commanded or set.

Examples are ``rover::left_joint.velocity`` and ``/odom.pose.pose.position.x``. docs/signals.md lists them.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bandstand.core.handles.body import Body, Contact
from bandstand.core.handles.frame import Frame
from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.handles.model import Model
from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.geometry.pose import Pose, conjugate, rotate
from bandstand.messages.base import Message
from bandstand.messages.conversion import to_command
from bandstand.messages.field_paths import ANGLES, Angle, FieldPath, NamedItem, first_word, follow, split_name, type_at
from bandstand.physics.commands import Profile
from bandstand.physics.mjcf_interface import MjcfInterface, mjcf_of
from bandstand.scene.layout import scoped
from bandstand.support.arguments import brief, number, numbers
from bandstand.support.errors import InputError, suggest

Change = Callable[[], object]

_XYZ = ("x", "y", "z")
_MOTION = ("linear_velocity", "angular_velocity", "linear_acceleration", "angular_acceleration")
_DYNAMICS = ("damping", "friction", "spring_stiffness", "spring_reference", "lower", "upper")
_AXIS = re.compile(r"(.+)\[([0-5])\]")
_MOST_KEPT = 10_000


@dataclass(frozen=True, slots=True)
class LiveSignal:
    """The functions that read, set and command one signal. Whatever cannot be done with it is None."""

    read: Callable[[], Any] | None
    components: tuple[str, ...] = ()
    """Empty for one number."""
    set: Callable[[Any], object] | None = None
    command: Callable[[Any, float | None], object] | None = None
    """Takes a value, or None to end the command, and a duration."""
    joint: Joint | None = None
    axis: int = 0
    topic: str = ""
    path: FieldPath = ()
    """Where it is in the topic's message."""
    wraps: bool = False
    """Whether it is the roll, pitch or yaw of a quaternion in that message, and so jumps by a whole turn at ±π."""
    owner: Frame | Joint | str | None = None
    """An actuator or a sensor of MJCF has no handle, and is given by its scoped name."""
    quantity: str = ""
    component: int | None = None
    """The index of the one component that it is of its owner's quantity, if it is not the whole."""


class Signals:
    """Finds signals by name: first within the model `scope`, and with topics as `resolve` names them."""

    def __init__(
        self,
        sim: Simulation,
        scope: str = "",
        resolve: Callable[[str], str] = absolute,
        publish: Callable[[str, Message], None] | None = None,
    ) -> None:
        self._publish = publish or sim.publish
        self._sim, self._runtime, self._scope, self._resolve = sim, sim.runtime, scope, resolve
        self._layout, self._known = self._runtime.layout, dict[str, LiveSignal]()

    def find(self, name: str) -> LiveSignal:
        """Return the signal of a name, or raise an `InputError` that suggests the nearest."""
        if self._layout is not self._runtime.layout or len(self._known) > _MOST_KEPT:
            self._layout, self._known = self._runtime.layout, {}
        if type(name) is not str or len(name) > 1000:
            raise InputError(f"a signal's name is a line of text, such as 'bot::wheel.velocity', not {brief(name)}.")
        signal = self._known.get(name)
        if signal is None:
            signal = self._known[name] = self._of_topic(name) if name.startswith("/") else self._of_part(name)
        return signal

    def reader(self, name: str) -> Callable[[], Any]:
        """Return a function that gives a signal's present value. That of a topic is None while it has none."""
        if (read := self.find(name).read) is None:
            raise InputError(f"{name!r} can be commanded, but not read.")
        return read

    def commands(self, values: Mapping[str, Any], duration: float | None = None) -> list[Change]:
        """Check commands, and return what gives them. Fields of one topic make one message."""
        changes: list[Change] = []
        messages: dict[str, Any] = {}
        for name, value in values.items():
            signal = self.find(name)
            if signal.topic:
                if signal.wraps:
                    raise InputError(f"{name!r} can be read, but not commanded. Give the quaternion's w, x, y and z.")
                messages[signal.topic] = _with_field(messages.get(signal.topic), signal.path, value, name)
            elif signal.command is None:
                raise InputError(f"{name!r} cannot be commanded. {'It can be set.' if signal.set else ''}".strip())
            else:
                if signal.joint:
                    signal.joint._refuse_if_claimed(None)
                changes.append(
                    partial(signal.command, value if value is None else _checked(name, signal, value), duration)
                )
        for topic, fields in messages.items():
            if duration is not None:
                raise InputError(f"a message on {topic} has no duration. Publish another to end it.")
            message = to_command(self._type_of(topic), fields, f"cannot publish on {topic}")
            changes.append(partial(self._publish, topic, message))
        return changes

    def settings(self, values: Mapping[str, Any]) -> list[Change]:
        """Check states and parameters, and return what sets them. Velocities come last, since placing stops a thing."""
        changes: list[Change] = []
        for name in sorted(values, key=lambda name: "velocity" in name.rpartition("::")[2].partition(".")[2]):
            signal = self.find(name)
            if signal.set is None:
                raise InputError(f"{name!r} cannot be set. {'It can be commanded.' if signal.command else ''}".strip())
            changes.append(partial(signal.set, _checked(name, signal, values[name])))
        return changes

    def _of_part(self, name: str) -> LiveSignal:
        """Try each dot as the end of the owner's name, which may have dots of its own."""
        words, offered = name.split("."), {}
        for count in reversed(range(len(words))):
            owner, (quantity, *rest) = ".".join(words[:count]), words[count:]
            quantities = self._quantities(owner)
            if quantity in quantities and len(rest) <= 1:
                part, axis, whole = quantities[quantity]
                signal = _component(whole, name, rest[0]) if rest else whole
                component = whole.components.index(rest[0]) if rest else None
                return replace(signal, owner=part, axis=axis, quantity=quantity, component=component)
            if owner and quantities:
                offered[owner] = (quantity, quantities)
        for owner, (quantity, quantities) in offered.items():
            raise InputError(f"{owner!r} has no quantity {quantity!r}. {suggest(quantity, quantities, shown=20)}")
        if self._quantities(name):
            raise InputError(f"{name!r} needs a quantity after it, as in '{name}.position'.")
        layout = self._layout
        hint = suggest(words[0], [*layout.joint_index, *layout.link_index, *layout.models])
        raise InputError(f"there is no joint, link or model {words[0]!r}. {hint} A topic's name starts with '/'.")

    def _quantities(self, owner: str) -> dict[str, tuple[Any, int, LiveSignal]]:
        """Return each with its owner and axis. Where a joint and a link share a name, the joint has what both offer."""
        sim, layout = self._sim, self._layout
        if not owner:
            gravity = LiveSignal(lambda: sim.gravity, _XYZ, sim.set_gravity)
            time, energy = LiveSignal(lambda: sim.time), LiveSignal(lambda: sim.energy)
            return _owned({"time": time, "energy": energy, "gravity": gravity}, None)
        for name in dict.fromkeys((scoped(self._scope, owner), owner)):
            quantities = {}
            if any(name in places for places in (layout.link_index, layout.models, layout.frames, layout.sensors)):
                quantities = _owned(_of_frame(sim, sim.frame(name)), sim.frame(name))
            joint, axis = (found[1], int(found[2])) if (found := _AXIS.fullmatch(name)) else (name, 0)
            if joint in layout.joint_index:
                quantities |= _owned(_of_joint(sim, sim.joint(joint), axis), sim.joint(joint), axis)
            quantities |= _owned(_of_mjcf(sim, name), name)
            if quantities:
                return quantities
        return {}

    def _of_topic(self, name: str) -> LiveSignal:
        channels = self._runtime.channels
        found = split_name(name, lambda start: self._resolve(start) in channels)
        if found is None:
            raise InputError(f"there is no topic {first_word(name)}. {suggest(first_word(name), channels)}")
        topic, path, wraps = self._resolve(found[0]), found[1], False
        if path:
            kind = self._type_of(topic)
            try:
                wraps = type_at(kind, path) is Angle
            except InputError as error:
                raise InputError(f"in {name!r}, {error.message}") from None
        return LiveSignal(lambda: _read_field(self._sim.read(topic), path), topic=topic, path=path, wraps=wraps)

    def _type_of(self, topic: str) -> type[Message]:
        channel = self._runtime.channels.get(topic)
        if not (channel and channel.type):
            raise InputError(f"no sensor or plugin gives the topic {topic} a type.")
        return channel.type


def _owned(signals: dict[str, LiveSignal], owner: Any, axis: int = 0) -> dict[str, tuple[Any, int, LiveSignal]]:
    return {quantity: (owner, axis, signal) for quantity, signal in signals.items()}


def _of_joint(sim: Simulation, joint: Joint, axis: int) -> dict[str, LiveSignal]:
    def command(quantity: str, value: Any, duration: float | None) -> None:
        if value is None:
            joint.release(axis=axis)
            return
        if duration is not None and quantity != "position":
            end = (sim.steps + round(duration / sim.step_size) - 0.5) * sim.step_size
            value = Profile((min(sim.time, end - sim.step_size), end), ((value,), (0.0,)))
        joint.command(axis=axis, **{quantity: value})

    def reading(quantity: str) -> Callable[[], float]:
        return (lambda: getattr(joint.state(axis), quantity)) if axis else partial(getattr, joint, quantity)

    def driven(quantity: str, read: Any, place: Callable[[float], None] | None = None) -> LiveSignal:
        return LiveSignal(read, (), place, partial(command, quantity), joint, axis)

    def parameter(name: str) -> LiveSignal:
        return LiveSignal(
            lambda: getattr(joint.description.axes[axis], name),
            set=lambda value: joint.set_dynamics(axis=axis, **{name: value}),
        )

    def set_velocity(velocity: float) -> None:
        joint.set_position(joint.state(axis).position, velocity=velocity, axis=axis)

    wrench = {
        "reaction_force": LiveSignal(lambda: joint.wrench.force, _XYZ),
        "reaction_torque": LiveSignal(lambda: joint.wrench.torque, _XYZ),
    }
    if joint.type == "fixed":
        return wrench
    joint.state(axis)
    return {
        "position": driven("position", reading("position"), partial(joint.set_position, axis=axis)),
        "velocity": driven("velocity", reading("velocity"), set_velocity),
        "effort": driven("effort", reading("effort")),
        "voltage": driven("voltage", None),
        "acceleration": LiveSignal(reading("acceleration")),
        **({} if axis else {"current": LiveSignal(lambda: joint.current)}),
        **wrench,
        **{name: parameter(name) for name in _DYNAMICS if axis < len(joint.description.axes)},
    }


def _of_frame(sim: Simulation, frame: Frame) -> dict[str, LiveSignal]:
    def placing(pose_of: Callable[[Any], Pose]) -> Callable[[Any], None] | None:
        return (lambda value: frame.set_pose(pose_of(value))) if isinstance(frame, Model) else None

    quantities = {
        "pose": LiveSignal(
            lambda: np.array((pose := frame.pose).xyz + pose.wxyz),
            (*_XYZ, "qw", "qx", "qy", "qz"),
            placing(lambda value: Pose(value[:3], value[3:])),
        ),
        "position": LiveSignal(lambda: frame.pose.position, _XYZ, placing(lambda value: Pose(value, frame.pose.wxyz))),
        "orientation": LiveSignal(
            lambda: frame.pose.quaternion, ("w", *_XYZ), placing(lambda value: Pose(frame.pose.xyz, value))
        ),
        "rpy": LiveSignal(
            lambda: frame.pose.rpy,
            ANGLES,
            placing(lambda value: Pose.from_xyz_rpy(*frame.pose.xyz, *value)),
        ),
        **{name: LiveSignal(partial(getattr, frame, name), _XYZ) for name in _MOTION},
        "local_linear_velocity": LiveSignal(lambda: np.array(frame.motion().linear_velocity), _XYZ),
        "local_angular_velocity": LiveSignal(lambda: np.array(frame.motion().angular_velocity), _XYZ),
        "projected_gravity": LiveSignal(partial(_projected_gravity, sim, frame), _XYZ),
    }
    if isinstance(frame, Body):
        quantities |= {
            "linear_velocity": LiveSignal(
                lambda: frame.linear_velocity, _XYZ, lambda value: frame.set_velocity(value, frame.angular_velocity)
            ),
            "angular_velocity": LiveSignal(
                lambda: frame.angular_velocity, _XYZ, lambda value: frame.set_velocity(frame.linear_velocity, value)
            ),
            "mass": LiveSignal(lambda: frame.mass, set=frame.set_mass if isinstance(frame, Link) else None),
            "contact_force": LiveSignal(lambda: sum((each.force for each in _touches(frame)), np.zeros(3)), _XYZ),
            "in_contact": LiveSignal(lambda: float(bool(frame.contacts()))),
        }
    if isinstance(frame, Link):
        quantities |= {
            kind: LiveSignal(None, _XYZ, command=partial(_push, frame, kind)) for kind in ("force", "torque")
        }
    return quantities


def _of_mjcf(sim: Simulation, name: str) -> dict[str, LiveSignal]:
    """Return the ``ctrl`` of the MJCF actuator of a name, and the ``sensordata`` of the sensor, if there are any."""

    def interface(quantity: str) -> MjcfInterface:
        mjcf = mjcf_of(sim.runtime.engine)
        if not mjcf or name not in (mjcf.controls if quantity == "ctrl" else mjcf.sensors):
            raise InputError(f"{name!r} has been removed, so it has no {quantity}.")
        return mjcf

    def read_control() -> float:
        mjcf = interface("ctrl")
        return float(mjcf.read_controls(np.array([mjcf.controls[name].place]))[0])

    def write_control(value: float | None, duration: float | None) -> None:
        if duration is not None:
            raise InputError(f"the ctrl of {name!r} has no duration. It holds until it is next given.")
        mjcf = interface("ctrl")
        mjcf.write_controls(np.array([mjcf.controls[name].place]), np.array([value or 0.0]))

    def read_sensor() -> Any:
        values = interface("sensordata").read_sensors([name])[0]
        return values if len(values) > 1 else float(values[0])

    quantities, present = {}, mjcf_of(sim.runtime.engine)
    if present and name in present.controls:
        quantities["ctrl"] = LiveSignal(read_control, command=write_control)
    if present and name in present.sensors:
        size = np.size(read_sensor())
        quantities["sensordata"] = LiveSignal(read_sensor, tuple(map(str, range(size))) if size > 1 else ())
    return quantities


def _projected_gravity(sim: Simulation, frame: Frame) -> Any:
    """Return the direction of gravity in a frame's axes, or zeros if there is none."""
    gravity = sim.gravity
    return np.array(rotate(conjugate(frame.pose.wxyz), tuple(gravity / (np.linalg.norm(gravity) or 1.0))))


def _touches(body: Body) -> list[Contact]:
    """Return a body's contacts with other things. The forces between its own links cancel."""
    return [each for each in body.contacts() if not each.other.startswith(f"{body.name}::")]


def _push(link: Link, kind: str, value: Any, duration: float | None, component: str = "") -> None:
    wrench: Any = {} if value is None else {kind: value}
    link.apply_wrench(**wrench, duration=duration, name=f"signal {kind} {component}")


def _component(whole: LiveSignal, name: str, component: str) -> LiveSignal:
    if component not in whole.components:
        hint = suggest(component, whole.components) if whole.components else "It is one number."
        raise InputError(f"{name.rpartition('.')[0]!r} has no component {component!r}. {hint}")
    index = whole.components.index(component)
    parts: Any = whole

    def within(values: Any, value: float) -> list[float]:
        return [*values[:index], value, *values[index + 1 :]]

    def command(value: float | None, duration: float | None) -> None:
        parts.command(None if value is None else within((0, 0, 0), value), duration, component)

    return LiveSignal(
        parts.read and (lambda: float(parts.read()[index])),
        set=parts.set and (lambda value: parts.set(within(parts.read(), value))),
        command=parts.command and command,
    )


def _checked(name: str, signal: LiveSignal, value: Any) -> Any:
    return numbers(value, len(signal.components), name) if signal.components else number(value, name)


def _with_field(fields: Any, path: FieldPath, value: Any, name: str) -> Any:
    """Return a message's fields with one more. A list is filled with zeros up to an index."""
    if not path:
        if fields is not None:
            raise InputError(f"{name!r} is given both whole and in parts. Choose one.")
        return value
    step = path[0]
    if isinstance(step, NamedItem) or (isinstance(step, int) and step < 0):
        raise InputError(f"{name!r} can be read, but not commanded. Give an index that counts from 0, as in [0].")
    fits = fields is None or type(fields) is (dict if isinstance(step, str) else list)
    if not fits or (isinstance(step, int) and step >= _MOST_KEPT):
        raise InputError(f"{name!r} does not fit the rest of its message.")
    if isinstance(step, str):
        return {**(fields or {}), step: _with_field((fields or {}).get(step), path[1:], value, name)}
    items = list(fields or ())
    items += [{} if path[1:] else 0] * (step + 1 - len(items))
    items[step] = _with_field(items[step], path[1:], value, name) if path[1:] else value
    return items


def _read_field(message: Message | None, path: FieldPath) -> Any:
    """Return part of a message, or None if there is no message, or a list in it lacks the item."""
    try:
        value = None if message is None else follow(message, path)
    except LookupError:
        return None
    return value.item() if isinstance(value, np.generic) else value
