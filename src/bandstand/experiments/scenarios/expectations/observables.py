"""What expectations look at: the position of a thing, or a signal, as numbers."""

import re
from collections.abc import Callable, Sequence
from math import inf, pi, tau
from numbers import Real
from typing import Any

import numpy as np

from bandstand.core.handles.frame import Frame
from bandstand.core.signals import LiveSignal
from bandstand.experiments.scenarios.events import full_name
from bandstand.experiments.scenarios.expectations.base import JudgeContext
from bandstand.geometry.pose import Array, Pose, multiply, rotate
from bandstand.messages.field_paths import follow
from bandstand.physics import effects
from bandstand.support.errors import InputError

Numbers = tuple[float, ...] | Array
"""A value. It is empty while there is none."""
Point = float | tuple[float, ...]

_OF_A_FRAME = re.compile(r"(.+)\.(pose|position|orientation|rpy|linear_velocity|angular_velocity)(?:\.(\w+))?")
_UNIT_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_AXIS_COLUMNS = {"position": effects.AXIS_POSITION, "velocity": effects.AXIS_VELOCITY}


class Observable:
    """The position of a thing, or a signal.

    Attributes:
        size: How many numbers it is, or 0 for a topic, whose messages may differ.
        signal: The signal, unless a thing was named for its position.
        frame: The frame from whose pose and velocity it follows, if it does.
        axis_column: If it is a joint's position or velocity, where an effect's `axes` have that.
    """

    def __init__(self, context: JudgeContext, name: str) -> None:
        sim, signals = context.timeline.sim, context.timeline.signals
        layout = sim.runtime.layout
        frames = [*layout.models, *layout.link_index, *layout.frames, *layout.sensors]
        self.name, self.is_angle, self._runtime = name, ".rpy" in name, sim.runtime
        self.signal: LiveSignal | None = None
        self.frame: Frame | None = None
        self.axis_column: int | None = None
        self._quantity, self._columns = "position", slice(None)
        self._read: Callable[[], Any]
        if (full := full_name(name, frames)) in frames or not ("." in name or "/" in name or name == "energy"):
            frame = self.frame = sim.frame(full) if full in frames or "::" in name else sim.model(name)
            self._read, self.size, self.unit = lambda: frame.pose.xyz, 3, " m"
            return
        signal = self.signal = signals.find(name)
        self._read, self.size, self.unit = signals.reader(name), 0 if signal.topic else len(signal.components) or 1, ""
        self.is_angle |= signal.wraps
        if signal.joint:
            self.axis_column = _AXIS_COLUMNS.get(name.rpartition(".")[2])
        elif not signal.topic and (found := _OF_A_FRAME.fullmatch(name)) and found[1] in frames:
            self.frame, self._quantity = sim.frame(found[1]), found[2]
            if found[3]:
                column = signals.find(f"{found[1]}.{found[2]}").components.index(found[3])
                self._columns = slice(column, column + 1)
        self.read()

    @property
    def topic(self) -> str:
        """The topic that it is a part of, or an empty text."""
        return self.signal.topic if self.signal else ""

    def read(self) -> Numbers:
        """Return its present value."""
        return self._numbers(self._read())

    def in_message(self, message: Any) -> Numbers:
        """Return its value in a message of its topic."""
        try:
            return self._numbers(follow(message, self.signal.path if self.signal else ()))
        except LookupError:
            return ()

    def in_states(self, states: Array) -> Array:
        """Return a row of its value for each row of an effect's `states` that is of its frame's link."""
        assert self.frame is not None
        offset = self._runtime.placement_of(self.frame).pose
        return _frame_quantity(self._quantity, states, offset)[:, self._columns]

    def _numbers(self, value: Any) -> Numbers:
        if value is None or type(value) is tuple:
            return value or ()
        if type(value) is float or isinstance(value, Real):
            return (float(value),)
        if type(value) is not np.ndarray and all(hasattr(value, axis) for axis in "xyz"):
            return value.x, value.y, value.z
        try:
            return np.array(value, dtype=float).ravel()
        except (TypeError, ValueError):
            raise InputError(f"{self.name} is not a number. Name one of its fields.") from None

    def fit(self, values: Sequence[object], key: str) -> None:
        """Refuse `values`, given under `key`, that are too few or too many. A position may leave out z."""
        if not values or (self.size and len(values) != self.size and (len(values), self.size) != (2, 3)):
            wanted = "one number" if self.size == 1 else f"{self.size or 'some'} numbers"
            raise InputError(f"{self.name} is {wanted}, and {key!r} has {len(values)}.")

    def distances(self, values: Array, targets: Array) -> Array:
        """Return the Euclidean distance of each row from its target, over the target's components.

        Angles take the short way round. Where either side is missing or not a number, the distance is infinite.
        """
        if not 0 < targets.shape[1] <= values.shape[1]:
            return np.full(len(values), inf)
        with np.errstate(invalid="ignore", over="ignore"):
            apart = values[:, : targets.shape[1]] - targets
            if self.is_angle:
                apart = np.where(abs(apart) <= pi, apart, (apart + pi) % tau - pi)
            found = np.sqrt((apart * apart).sum(axis=1))
        return np.where(np.isnan(found), inf, found)


class Setpoint:
    """What an observable is measured against: `fixed` numbers, or an `other` observable."""

    def __init__(self, context: JudgeContext, observable: Observable, place: Point | str, key: str) -> None:
        self.other = Observable(context, place) if isinstance(place, str) else None
        self.fixed = () if isinstance(place, str) else listed(place)
        observable.fit([0] * (self.other.size or observable.size or 1) if self.other else self.fixed, key)
        self.words = place if isinstance(place, str) else shown(self.fixed)


def listed(value: Any) -> tuple[Any, ...]:
    """Return a tuple as it is, and anything else as a tuple of one."""
    return value if isinstance(value, tuple) else (value,)


def shown(values: Sequence[float | None] | Array) -> str:
    """Return a value for a message: one number, or up to eight in brackets."""
    size = max((abs(each) for each in values if each is not None), default=0)
    words = ["any" if each is None else f"{0 if abs(each) < 1e-4 * size < inf else each:.4g}" for each in values[:8]]
    return words[0] if len(words) == 1 else f"({', '.join(words)}{', …' if len(values) > 8 else ''})"


def _frame_quantity(quantity: str, states: Array, link_from_frame: Pose) -> Array:
    """Work out for many states of a link at once what the signal of a frame on it gives for one."""
    starts = (effects.QUATERNION, effects.LINEAR_VELOCITY, effects.ANGULAR_VELOCITY)
    position, turn, velocity, spin = np.split(states, starts, axis=1)
    world_from_link: Any = turn.T
    arm = np.transpose(rotate(world_from_link, link_from_frame.xyz))
    if quantity == "position":
        return np.asarray(position + arm)
    if quantity in ("linear_velocity", "angular_velocity"):
        return spin if quantity == "angular_velocity" else velocity + np.cross(spin, arm)
    world_from_frame = multiply(world_from_link, link_from_frame.wxyz)
    if quantity != "rpy":
        return np.column_stack((position + arm, *world_from_frame) if quantity == "pose" else world_from_frame)
    (xx, yx, zx), (xy, yy, zy), (_, _, zz) = (rotate(world_from_frame, axis) for axis in _UNIT_AXES)
    upright = (level := np.hypot(xx, yx)) < 1e-9
    roll, yaw = np.where(upright, 0.0, np.arctan2(zy, zz)), np.where(upright, np.arctan2(-xy, yy), np.arctan2(yx, xx))
    return np.column_stack((roll, np.arctan2(-zx, level), yaw))
