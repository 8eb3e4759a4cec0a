"""Turns signals into the observation and action spaces of a Gymnasium environment."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import inf, isnan
from typing import Any

import numpy as np
from gymnasium import spaces

from bandstand.core.signals import Signals
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Array
from bandstand.physics.commands import Effort, Position, Velocity
from bandstand.support.errors import InputError

Observed = str | Callable[[Simulation], Any]

_COMMANDS: dict[str, Any] = {"effort": Effort, "velocity": Velocity, "position": Position}


class Observations:
    """One vector of all the signals in turn or, if one is a picture, a dictionary of them."""

    def __init__(self, sim: Simulation, given: Sequence[Observed] | Mapping[Observed, Any]) -> None:
        if isinstance(given, str) or not given:
            raise InputError(f"observations must be a list of signals, such as ['pivot.position'], not {given!r}.")
        signals, bounds = _signals(sim), given if isinstance(given, Mapping) else {}
        self._names = [each if isinstance(each, str) else f"function_{index}" for index, each in enumerate(given)]
        self._readers = [partial(each, sim) if callable(each) else signals.reader(each) for each in given]
        examples = [_example(name, read()) for name, read in zip(self._names, self._readers, strict=True)]
        self._boxes = [
            spaces.Box(0, 255, example.shape, np.uint8)
            if example.dtype == np.uint8 and example.ndim > 1
            else _box(name, bounds.get(each) or (-inf, inf), example.shape or (1,), np.float64)
            for name, each, example in zip(self._names, given, examples, strict=True)
        ]
        self._apart = any(example.ndim > 1 and example.size > 16 for example in examples)
        self._scalars = all(example.ndim == 0 for example in examples)
        self._bounded = any(each is not None for each in bounds.values())
        self.space: Any
        if self._apart:
            self.space = spaces.Dict(list(zip(self._names, self._boxes, strict=True)))
        else:
            low, high = (np.concatenate([getattr(box, end).ravel() for box in self._boxes]) for end in ("low", "high"))
            self.space = spaces.Box(low, high, dtype=np.float64)

    def read(self) -> Any:
        """Return the present observation, clipped to any bounds."""
        values = [read() for read in self._readers]
        for index, value in enumerate(values):
            if value is None:  # as a number it would be NaN, or the greatest that its bounds allow
                name = self._names[index]
                raise InputError(f"{name!r} has no value now. Observe it through a function that gives a stand-in.")
        if self._apart:
            return {
                name: _within(np.array(value, box.dtype).reshape(box.shape), box)
                for name, value, box in zip(self._names, values, self._boxes, strict=True)
            }
        vector = np.array(values, float) if self._scalars else np.concatenate(values, axis=None, dtype=float)
        return _within(vector, self.space) if self._bounded else vector


class ActionVector:
    """One vector of all the commands in turn. Those of joints reach the engine in one call for each kind."""

    def __init__(self, sim: Simulation, given: Mapping[str, Any]) -> None:
        if not isinstance(given, Mapping) or not given:
            raise InputError(
                f"actions must be signals with bounds, such as {{'pivot.effort': (-1, 1)}}, not {given!r}."
            )
        self._sim, self._signals = sim, _signals(sim)
        self._places: dict[str, int | slice] = {}
        lows: list[float] = []
        highs: list[float] = []
        for name, bounds in given.items():
            count = len(self._signals.find(name).components)
            box = _box(name, bounds, (count or 1,), np.float64)
            self._places[name] = slice(len(lows), len(lows) + count) if count else len(lows)
            lows, highs = lows + box.low.tolist(), highs + box.high.tolist()
        self._bounds = list(zip(lows, highs, strict=True))
        self.space = spaces.Box(np.array(lows, np.float32), np.array(highs, np.float32))
        self.prepare()

    def prepare(self) -> None:
        """Find the joints again, and refuse what cannot be commanded. Models may have come and gone."""
        middle = [min(max(0.0, low), high) for low, high in self._bounds]
        self._signals.commands({name: middle[place] for name, place in self._places.items()})
        self._structure, self._others = self._sim.runtime.structure, dict(self._places)
        groups: dict[Any, list[tuple[tuple[int, int], Any]]] = {}
        for name, place in self._places.items():
            signal, kind = self._signals.find(name), _COMMANDS.get(name.rpartition(".")[2])
            if signal.joint and kind and not self._sim.runtime.claimant(signal.joint.name):
                groups.setdefault(kind, []).append(((self._sim.runtime.index_of(signal.joint), signal.axis), place))
                del self._others[name]
        self._groups = [
            (tuple(axis for axis, _ in group), kind, None if len(group) == len(middle) else [at for _, at in group])
            for kind, group in groups.items()
        ]

    def give(self, action: Any) -> Array:
        """Command an action, and return it as it was clipped."""
        try:
            clipped = np.array(action, float).ravel()
        except (TypeError, ValueError):
            clipped = np.zeros(0)
        values = clipped.tolist()
        if len(values) != len(self._bounds) or isnan(sum(values)):
            raise InputError(
                f"an action is {len(self._bounds)} numbers, for {', '.join(self._places)}, not {action!r}."
            )
        for index, (low, high) in enumerate(self._bounds):
            if not low <= values[index] <= high:
                clipped[index] = values[index] = min(max(values[index], low), high)
        runtime = self._sim.runtime
        if runtime.structure is not self._structure:
            self.prepare()
        for axes, kind, places in self._groups:
            runtime.engine.command_joints(axes, kind, clipped if places is None else clipped[places])
        if self._others:
            for change in self._signals.commands({name: values[place] for name, place in self._others.items()}):
                change()
        return clipped


def _signals(sim: Simulation) -> Signals:
    """Return signals in which names may leave out the model, if there is only one with joints."""
    jointed = {placed.name.partition("::")[0] for placed in sim.runtime.layout.joints}
    return Signals(sim, jointed.pop() if len(jointed) == 1 else "")


def _example(name: str, value: Any) -> Any:
    if value is None:
        raise InputError(f"{name!r} has no value at the start of an episode. Observe it through a function.")
    if (example := np.asarray(value)).dtype.kind not in "fiub":
        raise InputError(f"{name!r} is not numbers. Name one of its fields, as in '/scan.ranges'.")
    return example


def _box(name: str, bounds: Any, shape: tuple[int, ...], dtype: Any) -> spaces.Box:
    try:
        low, high = (np.broadcast_to(np.array(end, dtype), shape).copy() for end in bounds)
    except (TypeError, ValueError):
        raise InputError(f"the bounds of {name!r} must be (least, greatest), not {bounds!r}.") from None
    if not (low < high).all():
        raise InputError(f"the least value of {name!r} must be below its greatest, and they are {bounds!r}.")
    return spaces.Box(low, high, dtype=dtype)


def _within(values: Any, box: Any) -> Any:
    """NaN, which is a depth camera's word for nothing seen, becomes the greatest value."""
    return np.fmax(np.fmin(values, box.high), box.low)
