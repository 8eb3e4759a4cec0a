"""The actions of a task: their space, and the commands that they become in every copy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from math import inf, prod
from typing import Any

import numpy as np
from gymnasium import spaces

from bandstand.core.handles.joint import Joint
from bandstand.core.signals import LiveSignal, Signals
from bandstand.core.simulation import Simulation
from bandstand.experiments.learning.batch_stepper import BatchStepper
from bandstand.experiments.learning.wildcards import is_pattern, matching, signals_of
from bandstand.geometry.pose import Array
from bandstand.physics.commands import CommandColumns, Gains, Pid
from bandstand.physics.engine import Axes, Engine
from bandstand.physics.mjcf_interface import mjcf_of
from bandstand.support.arguments import brief
from bandstand.support.errors import InputError
from bandstand.support.jit import lean_kernel

_GAINS = ("p_gain", "d_gain")
_LEAST, _MOST, _CENTRE, _SCALE = range(4)
"""The rows of a table of bounds. An action from the least to the most commands centre + scale × action."""
_LATEST, _PREVIOUS, _COMMANDED = range(3)


@dataclass(slots=True)
class _ActionPlaces:
    """Where the numbers of an action go in one copy, and what that was worked out from."""

    structure: object
    signals: Signals
    joints: list[Joint]
    axes: Axes
    columns: Any
    """The `CommandColumns` of each axis."""
    controls: dict[int, int]
    """The column for each place in MuJoCo's ``ctrl``."""
    driven: dict[tuple[int, int], float]
    """The axes that those controls drive, each with the effort limit that it had at first."""
    others: dict[str, int | slice]
    """What is no control and no part of a joint's command, such as a topic's field, with its place in an action."""
    loops: list[tuple[Axes, str, Gains]]
    """The axes that start each episode with gains, and what those control."""
    holders: list[tuple[Joint, Callable[[], str | None]]]
    """The joints that a controller may take, each with what tells whether one has."""
    model: object = None


class ActionVector:
    """One vector of all the commands in turn. Those of joints reach the engine within the compiled call.

    Attributes:
        space: That of one copy.
        names: Those of its numbers.
        latest: The last action of each copy, as it was clipped.
        previous: The one before.
    """

    def __init__(self, stepper: BatchStepper, given: Mapping[str, Any], gains: Any, *, normalise: bool) -> None:
        if not isinstance(given, Mapping) or not given:
            raise InputError(
                f"actions must be signals with bounds, such as {{'pivot.effort': (-1, 1)}}, not {given!r}."
            )
        if not isinstance(gains, Mapping | Gains | None):
            raise InputError(f"gains must be a bandstand.Gains, or one for each joint or pattern, not {brief(gains)}.")
        self._stepper, self._given, self._gains = stepper, given, gains
        wanted = _resolved(stepper.sims[0], signals_of(stepper.sims[0]), given)
        self.names = [label for labels, _, _ in wanted.values() for label in labels]
        low, high = (np.concatenate([each[end] for each in wanted.values()]) for end in (1, 2))
        finite, ones = np.isfinite(high - low), np.ones(len(low))
        if normalise and not finite.all():
            raise InputError(f"to be normalised, {self.names[np.argmin(finite)]!r} needs finite bounds.")
        self._bounds = np.array(
            (-ones, ones, (high + low) / 2, (high - low) / 2) if normalise else (low, high, 0 * ones, ones)
        )
        low, high = self._bounds[_LEAST], self._bounds[_MOST]
        self._middle = np.clip(np.where(finite, low, 0) / 2 + np.where(finite, high, 0) / 2, low, high)
        self.space = spaces.Box(low.astype(np.float32), high.astype(np.float32))
        self._rows = np.tile(self._middle, (3, len(stepper.sims), 1))
        self.latest, self.previous, self._commanded = self._rows
        if stepper.batch:
            stepper.batch.command_from(self._commanded)
        self._bindings = [self._binding(sim) for sim in stepper.sims]
        self._versions: list[object] = [None] * len(stepper.sims)
        self._any_plain = False
        self.follow(stepper.follow())
        for index in stepper.everyone:
            self.begin(index)
            self.check(index)

    @property
    def lacks_gains(self) -> bool:
        """Whether a joint takes several parts of a command, and neither the actions nor `gains` give it gains."""
        binding = self._bindings[0]
        with_gains = {axis for axes, _, _ in binding.loops for axis in axes}
        return any(
            sum(column >= 0 for column in row[:3]) > 1 and max(row[3:]) < 0 and axis not in with_gains
            for axis, row in zip(binding.axes, binding.columns.tolist(), strict=True)
        )

    def refusal(self) -> InputError:
        """Return the error for a joint that needs gains and has none."""
        return InputError(
            "a joint that takes more than one of position, velocity and effort needs gains. "
            "Give gains=Gains(p=…, d=…), or make its p_gain and d_gain actions too."
        )

    def follow(self, versions: list[object]) -> None:
        """Find the joints again in the copies whose `BatchStepper.versions` are new. Models may have come and gone."""
        if versions is self._versions:
            return
        batch = self._stepper.batch
        for index, version in enumerate(versions):
            if version is not self._versions[index]:
                binding = self._current(index)
                if batch and binding.model is not batch.models[index]:
                    batch.aim(index, binding.axes, binding.columns, binding.controls)
                    binding.model = batch.models[index]
        self._versions = versions

    def begin(self, index: int) -> None:
        """Start an episode in a copy. Each joint that has gains holds its position, or stays at rest."""
        self._rows[:, index] = self._middle
        for loop in self._current(index).loops:
            _hold(self._stepper.runtimes[index].engine, *loop)

    def restore_gains(self, index: int) -> None:
        """Give the gains again to the joints of a copy whose commands have ended since, as a keyframe ends them."""
        engine, loops = self._stepper.runtimes[index].engine, self._current(index).loops
        states = [engine.are_commanded(axes) for axes, _, _ in loops]
        for (axes, controls, gains), commanded in zip(loops, states, strict=True):
            if idle := [place for place, has_one in enumerate(commanded) if not has_one]:
                arrays: Any = {name: np.take(each, idle) for name, each in asdict(gains).items() if np.size(each) > 1}
                _hold(engine, tuple(axes[place] for place in idle), controls, replace(gains, **arrays))

    def check(self, index: int) -> None:
        """Refuse what cannot be commanded in a copy, and note which of its joints a controller may take."""
        binding, runtime = self._current(index), self._stepper.runtimes[index]
        binding.holders = [(joint, holder) for joint in binding.joints if (holder := runtime.holder_of(joint.name))]
        if binding.controls and (mjcf := mjcf_of(runtime.engine)):
            places = np.array(list(binding.controls))
            mjcf.write_controls(places, mjcf.read_controls(places))  # which ends the commands that would silence them
        for axis, effort in binding.driven.items():
            _refuse_what_controls_bypass(self._stepper.sims[index], axis, effort)
        self._any_plain |= bool(binding.holders or binding.others)
        self._plain_changes(binding, self._bounds[_CENTRE] + self._bounds[_SCALE] * self._middle)

    def take(self, actions: Array, which: Sequence[int]) -> None:
        """Clip a row of numbers for each copy, and give some copies the commands that Python has to give."""
        if not _clip(actions, self._bounds, self._rows):
            wrong = actions[np.argmin(np.isfinite(np.clip(actions, *self._bounds[:2])).all(axis=1))]
            raise self.misshapen(wrong.tolist())
        for index in which if self._any_plain else ():
            for change in self._plain_changes(self._current(index), self._commanded[index]):
                change()

    def command(self, index: int) -> None:
        """Give a copy's joints their part of the action that was last taken."""
        binding, engine = self._bindings[index], self._stepper.runtimes[index].engine
        if binding.axes and not engine.retarget(binding.axes, binding.columns, self._commanded[index]):
            raise self.refusal()

    def misshapen(self, action: object) -> InputError:
        """Return the error for something that is no action."""
        return InputError(f"an action is {len(self.names)} numbers, for {', '.join(self._given)}, not {brief(action)}.")

    def _plain_changes(self, binding: _ActionPlaces, values: Array) -> list[Callable[[], object]]:
        for joint, holder in binding.holders:
            if holder():
                binding.signals.commands({f"{joint.name}.effort": 0.0})  # which says who has it
        if not binding.others:
            return []
        numbers = values.tolist()
        return binding.signals.commands({name: numbers[place] for name, place in binding.others.items()})

    def _current(self, index: int) -> _ActionPlaces:
        sim = self._stepper.sims[index]
        if self._bindings[index].structure is not sim.runtime.structure:
            self._bindings[index] = self._binding(sim)
            self.check(index)
        return self._bindings[index]

    def _binding(self, sim: Simulation) -> _ActionPlaces:
        signals, column = signals_of(sim), 0
        parts: dict[tuple[int, int], dict[str, int]] = {}
        joints: dict[Joint, None] = {}
        others: dict[str, int | slice] = {}
        controls, mjcf = dict[int, int](), mjcf_of(sim.runtime.engine)
        for name, (labels, _, _) in _resolved(sim, signals, self._given).items():
            signal, part = signals.find(_as_signal(name)), name.rpartition(".")[2]
            if signal.joint and part in CommandColumns._fields:
                parts.setdefault((sim.runtime.index_of(signal.joint), signal.axis), {})[part] = column
                joints[signal.joint] = None
            elif mjcf and signal.quantity == "ctrl" and self._stepper.batch:
                controls[mjcf.controls[str(signal.owner)].place] = column
            else:
                others[name] = slice(column, column + len(labels)) if signal.components else column
            column += len(labels)
        if column != len(self.names):
            raise InputError(f"an action had {len(self.names)} numbers at first, and would now have {column}.")
        for (joint, _), own in parts.items():
            if own.keys() & _GAINS and not own.keys() & ("position", "velocity"):
                name = sim.runtime.layout.joints[joint].name
                raise InputError(f"the gains of {name!r} are actions, so its position or velocity must be one too.")
        axes = mjcf.axes_driven_by(np.array(list(controls))) if mjcf and controls else []
        for joint, _ in (axis for axis in axes if axis in parts):
            raise InputError(
                f"both {sim.runtime.layout.joints[joint].name!r} and the ctrl of an actuator that drives it are "
                "actions, and the joint's would switch the actuator off. Leave one of them out."
            )
        driven = {axis: _effort_limit(sim, axis) for axis in axes}
        columns = np.reshape([CommandColumns(**own) for own in parts.values()], (-1, len(CommandColumns._fields)))
        loops = _loops(sim, signals, parts, self._gains)
        return _ActionPlaces(
            sim.runtime.structure,
            signals_of(sim),
            list(joints),
            tuple(parts),
            columns,
            controls,
            driven,
            others,
            loops,
            [],
        )


def bounds_of(name: str, bounds: Any, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return the least and the greatest values of a signal as arrays of its shape, or refuse them."""
    try:
        low, high = (np.broadcast_to(np.array(end, float), shape).copy() for end in bounds)
    except (TypeError, ValueError):
        each = f", each one number or {' × '.join(map(str, shape))}" if prod(shape) > 1 else ""
        raise InputError(f"the bounds of {name!r} must be (least, greatest){each}, not {brief(bounds)}.") from None
    if not (low < high).all():
        raise InputError(f"the least value of {name!r} must be below its greatest, and they are {brief(bounds)}.")
    return low, high


def _hold(engine: Engine, axes: Axes, controls: Any, gains: Gains) -> None:
    """Give axes loops that keep their positions, or that keep them at rest if they control velocity."""
    target: Any = engine.joint_positions(axes) if controls == "position" else 0.0
    engine.command_loops(axes, Pid(target, gains, controls))


def _effort_limit(sim: Simulation, axis: tuple[int, int]) -> float:
    return sim.runtime.layout.joints[axis[0]].joint.axes[axis[1]].effort


def _refuse_what_controls_bypass(sim: Simulation, axis: tuple[int, int], first_effort: float) -> None:
    """Refuse the parameters of a joint's commands where controls drive it, since they would vary to no effect."""
    actuator = sim.runtime.engine.actuator(*axis)
    for is_set, name, remedy in (
        (actuator.gain != 1, "motor_gain", "Set its MJCF actuator's kp or gain."),
        (actuator.delay, "delay", "Set its MJCF actuator's ctrl_delay."),
        (_effort_limit(sim, axis) != first_effort, "max_effort", "Set its MJCF actuator's max_force."),
        (actuator.dead_band, "dead_band", "Make the joint's position or effort the action."),
    ):
        if is_set:
            joint = sim.runtime.layout.joints[axis[0]].name
            raise InputError(f"the {name} of {joint!r} acts on its commands, and the action is a ctrl. {remedy}")


def _as_signal(name: Any) -> Any:
    """Return the name of a signal with the same owner as an action's. A gain is no signal."""
    owner, _, part = name.rpartition(".") if isinstance(name, str) else ("", "", "")
    return f"{owner}.effort" if part in _GAINS and not owner.startswith("/") else name


def _resolved(sim: Simulation, signals: Signals, given: Mapping[str, Any]) -> dict[str, tuple[list[str], Array, Array]]:
    """Return the labels and bounds of each signal, by its full name. Of two bounds for one signal, the later count."""
    found = {}
    for pattern, bounds in given.items():
        names = matching(sim, signals, _as_signal(pattern))
        components = signals.find(names[0]).components
        shape = (*([len(names)] if is_pattern(pattern) else []), *([len(components)] if components else []))
        if bounds is None:
            quantity = pattern.rpartition(".")[2]
            bounds = np.transpose([_own_limits(sim, name, signals.find(name), quantity) for name in names])
        lows, highs = (end.reshape(len(names), -1) for end in bounds_of(pattern, bounds, shape or (1,)))
        for name, low, high in zip(names, lows, highs, strict=True):
            if (signal := signals.find(name)).joint:
                quantity = pattern.rpartition(".")[2]
                name = f"{signal.joint.name}{f'[{signal.axis}]' if signal.axis else ''}.{quantity}"
                if quantity in _GAINS and low[0] < 0:
                    raise InputError(f"a gain cannot be negative, and the least of {pattern!r} is {low[0]:g}.")
            elif signal.quantity == "ctrl":
                name = f"{signal.owner}.ctrl"
            found[name] = [f"{name}.{component}" for component in components] or [name], low, high
    return found


def _own_limits(sim: Simulation, name: str, signal: LiveSignal, quantity: str) -> tuple[float, float]:
    """Return the range that the description gives to a control, or to a joint's position, velocity or effort."""
    limits = -inf, inf
    if quantity == "ctrl" and (mjcf := mjcf_of(sim.runtime.engine)):
        limits = mjcf.controls[str(signal.owner)][1:]
    elif signal.joint and signal.axis < len(signal.joint.description.axes):
        axis = signal.joint.description.axes[signal.axis]
        ranges = {"velocity": (-axis.velocity, axis.velocity), "effort": (-axis.effort, axis.effort)}
        limits = (axis.lower, axis.upper) if quantity == "position" else ranges.get(quantity, limits)
    if not np.isfinite(limits).all():
        raise InputError(f"{name.rpartition('.')[0]!r} has no limits of {quantity} of its own. Give (least, greatest).")
    return limits


def _loops(
    sim: Simulation, signals: Signals, parts: dict[tuple[int, int], dict[str, int]], given: Any
) -> list[tuple[Axes, str, Gains]]:
    """Return the axes that each of the `given` gains is for, apart by what they control. The later gains count."""
    controls = {
        axis: "position" if "position" in own else "velocity"
        for axis, own in parts.items()
        if own.keys() & ("position", "velocity")
    }
    loops = []
    for pattern, gains in given.items() if isinstance(given, Mapping) else [(None, given)] if given else []:
        if not isinstance(gains, Gains):
            raise InputError(f"the gains of {pattern!r} must be a bandstand.Gains, not {brief(gains)}.")
        named = [] if pattern is None else map(signals.find, matching(sim, signals, f"{pattern}.effort"))
        axes = [(sim.runtime.index_of(signal.joint), signal.axis) for signal in named if signal.joint] or controls
        chosen = {kind: tuple(axis for axis in axes if controls.get(axis) == kind) for kind in ("position", "velocity")}
        if not any(chosen.values()):
            joints = "no joint" if pattern is None else f"no joint of {pattern!r}"
            raise InputError(f"gains go with actions of position or velocity, and {joints} has one.")
        loops += [(axes, kind, gains) for kind, axes in chosen.items() if axes]
    return loops


@lean_kernel
def _clip(actions: Array, bounds: Array, rows: Array) -> bool:
    """Make actions the latest, with what they command. If one is no number, change nothing and return False."""
    for copy in range(actions.shape[0]):
        for column in range(actions.shape[1]):
            action = actions[copy, column]
            if action != action or abs(min(max(action, bounds[_LEAST, column]), bounds[_MOST, column])) == inf:
                return False
    for copy in range(actions.shape[0]):
        for column in range(actions.shape[1]):
            action = min(max(actions[copy, column], bounds[_LEAST, column]), bounds[_MOST, column])
            rows[_PREVIOUS, copy, column], rows[_LATEST, copy, column] = rows[_LATEST, copy, column], action
            rows[_COMMANDED, copy, column] = bounds[_CENTRE, column] + bounds[_SCALE, column] * action
    return True
