"""Replays windows of a log through the simulator, and measures how far it strays from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from bandstand.core.handles.joint import Joint
from bandstand.core.signals import Signals
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Array, Pose
from bandstand.loading.parameters import Parameters
from bandstand.physics.commands import Gains, Profile
from bandstand.reality.calibration.channels import Channels, LoggedChannel
from bandstand.reality.calibration.model import CalibratedModel, signals_of
from bandstand.reality.calibration.playback import profile_of
from bandstand.reality.calibration.windows import Window
from bandstand.support.errors import SimulationError

_STILL = 1e-5
"""A joint that moves by no more radians or metres than this has stayed where it was."""


@dataclass(frozen=True, slots=True)
class Setup:
    """What every worker is given once."""

    model: CalibratedModel
    channels: Channels
    windows: tuple[Window, ...]
    released: tuple[str, ...] = ()
    """The joints that idle ros2_control hardware would pull back to where the model starts them."""


@dataclass(frozen=True, slots=True)
class ReplayRequest:
    """Asks a worker to replay some windows with one candidate's values."""

    values: Mapping[str, Any]
    """Of the model's parameters."""
    biases: Mapping[str, float]
    """By signal, or by signal and component: what the log reads more than the truth."""
    windows: range
    states: Array
    """A row for each of those windows."""
    held: bool = True
    finer: bool = False
    held_joints: tuple[str, ...] = ()
    """The scoped names of joints without an input, which a motor keeps where each window starts them."""


class Replayer:
    """A worker's simulations: one with the model's step and, if it is asked for, one with half of that."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._worlds: dict[bool, _ReplayWorld] = {}

    def play(self, request: ReplayRequest) -> list[Array | None]:
        """Return each window's errors, simulation less log, output after output. None is for one that diverged."""
        if request.finer not in self._worlds:
            sim = self._setup.model.load()
            if request.finer:
                with sim:
                    sim = self._setup.model.load(step=sim.step_size / 2)
            self._worlds[request.finer] = _ReplayWorld(sim, self._setup)
        return self._worlds[request.finer].play(request)

    def close(self) -> None:
        """Close the simulations."""
        for world in self._worlds.values():
            world.close()


def swinging_joints(
    sim: Simulation, setup: Setup, values: Mapping[str, Any], names: Sequence[str], held: tuple[str, ...]
) -> tuple[str, ...]:
    """Return those of some joints that move in a replay, with no plugin or controller applying an effort to them."""
    joints = {name: sim.joint(name) for name in names}
    began: dict[str, float] = {}
    moved, commanded = set[str](), set[str]()

    def watch(first: bool) -> None:
        for name, joint in joints.items():
            if first:
                began[name] = joint.position
            elif joint.effort:
                commanded.add(name)
            elif abs(joint.position - began[name]) > _STILL:
                moved.add(name)

    states = np.array([each.state for each in setup.windows])
    _ReplayWorld(sim, setup, watch).play(ReplayRequest(values, {}, range(len(states)), states, held_joints=held))
    sim.reset()
    return tuple(name for name in names if name in moved - commanded)


class _ReplayWorld:
    def __init__(self, sim: Simulation, setup: Setup, watch: Callable[[bool], None] | None = None) -> None:
        """`watch` is called at each reading, and is told whether that is a window's first."""
        self._watch, self._released = watch, setup.released
        self._sim, self._channels, self._windows = sim, setup.channels, setup.windows
        self._signals, self._parameters = signals_of(sim), Parameters(sim)
        self._readers = [_reader(self._signals, each) for each in setup.channels.outputs]
        self._profiles: dict[tuple[int, int], tuple[tuple[float, bool], Profile]] = {}

    def play(self, request: ReplayRequest) -> list[Array | None]:
        sim, parameters = self._sim, self._parameters
        sim.reset()
        parameters.set(request.values)
        # The engine's delay is whole steps, and starts with nothing on its way. Playing the log late has neither fault.
        names = {index: self._delay_of(each) for index, each in enumerate(self._channels.inputs) if each.of_joint}
        delays = {index: float(parameters.get(name)) for index, name in names.items()}
        if any(delays.values()):
            parameters.set(dict.fromkeys(names.values(), 0.0))
        for name in self._released:
            sim.joint(name).release()
        fresh = sim.snapshot()
        errors: list[Array | None] = []
        for index, state in zip(request.windows, request.states, strict=True):
            sim.restore(fresh)
            self._place(state, request.biases)
            for name in request.held_joints:
                self._hold(sim.joint(name))
            for number, delay in delays.items():
                self._command(index, number, delay, request.held)
            try:
                found = self._errors(self._windows[index], request.biases)
                errors.append(found if np.isfinite(found).all() else None)
            except SimulationError:
                errors.append(None)
        return errors

    def close(self) -> None:
        self._sim.close()

    def _delay_of(self, channel: LoggedChannel) -> str:
        signal = self._signals.find(channel.name)
        assert signal.joint
        return f"joint:{signal.joint.name}{f'[{signal.axis}]' if signal.axis else ''}.delay"

    def _place(self, state: Array, biases: Mapping[str, float]) -> None:
        values: dict[str, Any] = dict(self._channels.constants)
        turned, used = [], 0
        for channel in (each.channel for each in self._channels.starts):
            count = len(channel.column.column)
            part, used = state[used : used + count] - _bias(channel, biases), used + count
            values[channel.name] = part if channel.components else float(part[0])
            if channel.column.axes == "body":
                turned.append((channel, values.pop(channel.name)))
        for change in self._signals.settings(values):
            change()
        for channel, part in turned:
            rotation = Pose(quaternion=self._signals.reader(f"{channel.owner}.orientation")()).rotation
            self._signals.settings({channel.name: rotation @ part})[0]()

    def _hold(self, joint: Joint) -> None:
        master = self._sim.runtime.claimant(joint.name)
        for axis in range(len(joint.description.axes)):
            position = joint.state(axis).position
            joint.set_position(position, axis=axis)
            joint.command(position=position, axis=axis, master=master)

    def _command(self, index: int, number: int, delay: float, held: bool) -> None:
        channel, window, step = self._channels.inputs[number], self._windows[index], self._sim.step_size
        made_for, profile = self._profiles.get((index, number), (None, None))
        if profile is None or made_for != (delay, held):
            steps = ceil(window.duration / step) + 1
            profile = profile_of(channel, window.inputs[number], step=step, steps=steps, delay=delay, held=held)
            self._profiles[index, number] = (delay, held), profile
        signal, loop = self._signals.find(channel.name), channel.column.gains
        assert signal.joint
        target: dict[str, Any] = {channel.quantity: profile}
        signal.joint.command(axis=signal.axis, gains=Gains(p=loop.p, i=loop.i, d=loop.d) if loop else None, **target)

    def _errors(self, window: Window, biases: Mapping[str, float]) -> Array:
        """Read at the step nearest each sample, and interpolate from there to the sample's own time."""
        step, orders = self._sim.step_size, self._orders(window)
        nearest = [np.rint(each.times / step) for each in window.outputs]
        stops = np.unique(np.concatenate([*nearest, [0, ceil(window.duration / step - 1e-6)], list(orders)])).astype(
            int
        )
        readings = self._run(stops.tolist(), orders)
        errors = []
        for number, (channel, logged) in enumerate(zip(self._channels.outputs, window.outputs, strict=True)):
            read = _filled(readings[number :: len(self._readers)], channel)
            simulated = np.column_stack([np.interp(logged.times, stops * step, part) for part in read.T])
            errors.append(_difference(channel, simulated + _bias(channel, biases), logged.values).ravel())
        return np.concatenate(errors)

    def _run(self, stops: Sequence[int], orders: Mapping[int, Mapping[str, Any]]) -> list[Any]:
        advance, readers, now = self._sim.step if orders else self._sim.runtime.stepper_for(stops[-1]), self._readers, 0
        readings: list[Any] = []
        keep = readings.append
        for stop in stops:
            advance(stop - now)
            now = stop
            for read in readers:
                keep(read())
            if self._watch:
                self._watch(stop == 0)
            if stop in orders:
                for change in self._signals.commands(orders[stop]):
                    change()
        return readings

    def _orders(self, window: Window) -> dict[int, dict[str, Any]]:
        """Return, by step, the inputs that the engine cannot play: messages, and forces on links."""
        step, by_python = self._sim.step_size, zip(self._channels.inputs, window.inputs, strict=True)
        inputs = [(channel, series) for channel, series in by_python if not channel.of_joint]
        orders: dict[int, dict[str, Any]] = {}
        for channel, (times, values) in inputs:
            for time, value in zip(times.tolist(), values.tolist(), strict=True):
                if time <= window.duration:
                    orders.setdefault(max(round(time / step), 0), {})[channel.name] = value if value[1:] else value[0]
        latest: dict[str, Any] = {}
        for stop in sorted(orders):  # a message is sent whole, with its other fields as they last were
            orders[stop] = latest = latest | orders[stop]
        return orders


def _reader(signals: Signals, channel: LoggedChannel) -> Callable[[], Any]:
    if channel.column.axes == "world":
        return signals.reader(channel.name)
    whole, orientation = signals.reader(channel.group), signals.reader(f"{channel.owner}.orientation")
    part = "xyz".index(channel.component) if channel.component else slice(None)
    return lambda: (whole() @ Pose(quaternion=orientation()).rotation)[part]


def _filled(readings: list[Any], channel: LoggedChannel) -> Array:
    """Return a row for each reading. Before its first message, a topic reads as that message will."""
    if not channel.owner:
        first = next((each for each in readings if each is not None), np.nan)
        readings = [first if each is None else each for each in readings]
    values = np.array(readings, float).reshape(len(readings), -1)
    if channel.quantity == "rpy":
        return np.unwrap(values, axis=0)
    if channel.quantity == "orientation" and channel.components:
        values[1:] *= np.cumprod(np.where(np.sum(values[1:] * values[:-1], axis=1) < 0, -1.0, 1.0))[:, None]
    return values


def _bias(channel: LoggedChannel, biases: Mapping[str, float]) -> Array:
    return np.array([biases.get(name, 0.0) for name in bias_targets(channel)])


def bias_targets(channel: LoggedChannel) -> list[str]:
    """Return the name of each number of a channel, to which ``.bias`` can be added."""
    return [f"{channel.name}.{each}" for each in channel.components] or [channel.name]


def error_width(channel: LoggedChannel) -> int:
    """Return how many numbers the error of a sample has. That of a quaternion is a rotation vector."""
    return min(len(channel.column.column), 3)


def _difference(channel: LoggedChannel, simulated: Array, logged: Array) -> Array:
    if channel.quantity == "rpy":
        return np.asarray(simulated - logged - 2 * np.pi * np.rint((simulated[0] - logged[0]) / (2 * np.pi)))
    if channel.quantity != "orientation" or not channel.components:
        return simulated - logged
    scalar = np.sum(simulated * logged, axis=1, keepdims=True)
    vector = (
        logged[:, :1] * simulated[:, 1:] - simulated[:, :1] * logged[:, 1:] - np.cross(simulated[:, 1:], logged[:, 1:])
    )
    size = np.linalg.norm(vector, axis=1, keepdims=True)
    turn: Array = vector * np.copysign(2 * np.arctan2(size, np.abs(scalar)) / np.maximum(size, 1e-300), scalar)
    return turn
