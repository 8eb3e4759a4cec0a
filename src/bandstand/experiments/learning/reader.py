"""Reads the same signals of every copy of a world, in compiled code wherever the engine can."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from bandstand.core.handles.frame import Frame
from bandstand.core.signals import LiveSignal, Signals
from bandstand.core.simulation import Simulation
from bandstand.experiments.learning.batch_stepper import BatchStepper
from bandstand.experiments.learning.height_scan import HeightScan
from bandstand.experiments.learning.wildcards import is_pattern, matching, signals_of
from bandstand.physics import readings
from bandstand.physics.mujoco.batch import ReadingTables
from bandstand.scene.layout import WORLD_INDEX
from bandstand.support.errors import InputError

Wanted = str | HeightScan | Callable[[Simulation], Any]
"""A signal's name or pattern, a scan, or a function of one simulation."""


@dataclass(frozen=True, slots=True)
class WholeArray:
    """Numbers that a function gives for all copies at once, with a row for each."""

    read: Callable[[], Any]


class ReadField(NamedTuple):
    """One thing that is read. `rows` has the latest numbers, flat, with a row for each copy.

    `labels` names each number. Whatever is an `image` has none, and is too large to be part of a vector.
    """

    name: str
    shape: tuple[int, ...]
    rows: Any
    labels: list[str]
    image: bool


class _CopySignal(NamedTuple):
    """One signal of one copy. `reading` says what an engine would measure for it, where `frame` now is on its link."""

    name: str
    read: Callable[[], Any]
    shape: tuple[int, ...] | None = None
    components: tuple[str, ...] = ()
    reading: Callable[[], readings.Reading] | None = None
    frame: Frame | None = None


@dataclass(slots=True)
class _Binding:
    """How one copy is read: what that was worked out from, and the parts that are left to Python, with their places."""

    structure: object
    model: object
    frames: list[Frame]
    placements: list[object]
    plain: list[tuple[str, Callable[[], Any], Any]]


class Reader:
    """Keeps the latest values of some signals, for every copy.

    Attributes:
        fields: One for each thing that is wanted.
        numbers: The rows of all fields side by side, as doubles. Only pictures of bytes are apart.
        tables: What the compiled call measures, or None if nothing.
    """

    def __init__(self, stepper: BatchStepper, wanted: Sequence[tuple[str, Wanted | WholeArray]]) -> None:
        self._stepper, self._wanted = stepper, wanted
        sim, count = stepper.sims[0], len(stepper.sims)
        signals = signals_of(sim)
        forms = [_form(sim, signals, name, each, count) for name, each in wanted]
        self.numbers = np.zeros((count, sum(prod(shape) for shape, _, kind in forms if kind != np.uint8)))
        self.fields: list[ReadField] = []
        self._columns, column = list[int](), 0
        for (name, _), (shape, labels, kind) in zip(wanted, forms, strict=True):
            size = prod(shape)
            rows = np.zeros((count, size), kind) if kind == np.uint8 else self.numbers[:, column : column + size]
            self.fields.append(ReadField(name, shape, rows, labels or [], image=labels is None))
            self._columns.append(column)
            column += 0 if kind == np.uint8 else size
        self._whole = [
            (field, each) for field, (_, each) in zip(self.fields, wanted, strict=True) if isinstance(each, WholeArray)
        ]
        self._all_tables = ReadingTables(self.numbers) if stepper.batch else None
        self.tables: ReadingTables | None = None
        self._any_plain = False
        self._bindings: list[_Binding | None] = [None] * count
        self._versions: list[object] = [None] * count
        self.follow(stepper.follow())

    def follow(self, versions: list[object]) -> None:
        """Find the signals again in the copies whose `BatchStepper.versions` are new."""
        if versions is not self._versions:
            for index, version in enumerate(versions):
                if version is not self._versions[index]:
                    self._bind(index)
            self._versions = versions

    def read(self, which: Sequence[int], unmeasured: Sequence[int] | None = None) -> None:
        """Bring the rows of some copies up to date. If `tables` have just been filled for some, name the rest."""
        stepper, unmeasured = self._stepper, which if unmeasured is None else unmeasured
        if unmeasured:
            self.follow(stepper.follow())
            if stepper.batch and self.tables:
                stepper.batch.run(stepper.plan(unmeasured, 0), tables=self.tables)
        for index in which if self._any_plain else ():
            for name, read, place in self._bindings[index].plain:  # type: ignore[union-attr]
                if (value := read()) is None:  # as a number it would be NaN, or the greatest that its bounds allow
                    raise InputError(f"{name!r} has no value now. Observe it through a function that gives a stand-in.")
                if type(value) is not float or len(place) > 1:
                    value = _sized(name, value, len(place))
                place[:] = value
        for field, whole in self._whole:
            rows = _sized(field.name, whole.read(), field.rows.size).reshape(field.rows.shape)
            chosen = slice(None) if len(which) == len(rows) else list(which)
            field.rows[chosen] = rows[chosen]

    def _bind(self, index: int) -> None:
        sim, batch, old = self._stepper.sims[index], self._stepper.batch, self._bindings[index]
        runtime, model = sim.runtime, batch.models[index] if batch else None
        same_parts = old and old.structure is runtime.structure and old.model is model
        if same_parts and old and old.placements == [runtime.placement_of(frame) for frame in old.frames]:
            return
        signals, measured, plain, frames = signals_of(sim), {}, [], {}
        for field, (_, each), column in zip(self.fields, self._wanted, self._columns, strict=True):
            parts = [] if isinstance(each, WholeArray) else _parts(sim, signals, field.name, each)
            size, total = prod(parts[0].shape or ()) if parts else 0, field.rows.shape[1]
            if parts and parts[0].shape is None:
                size = total
            if parts and size * len(parts) != total:
                raise InputError(f"{field.name!r} had {total} numbers at first, and now has {size * len(parts)}.")
            for place, part in enumerate(parts):
                start = place * size
                if part.reading:
                    measured[column + start] = part.reading()
                if part.frame:
                    frames[part.frame] = runtime.placement_of(part.frame)
                place_in_row = field.rows[index, start : start + size]
                plain.append((column + start if part.reading else -1, part.name, part.read, place_in_row))
        served = self._all_tables.fill(index, batch.engines[index], measured) if self._all_tables and batch else set()
        left = [(name, read, place) for column, name, read, place in plain if column not in served]
        self._bindings[index] = _Binding(runtime.structure, model, list(frames), list(frames.values()), left)
        self._any_plain |= bool(left)
        if served:
            self.tables = self._all_tables


def _form(
    sim: Simulation, signals: Signals, name: str, wanted: Wanted | WholeArray, count: int
) -> tuple[tuple[int, ...], list[str] | None, Any]:
    """Return a field's shape, the labels of its numbers or None for an image, and its type."""
    if isinstance(wanted, WholeArray):
        rows = _example(name, wanted.read())
        if rows.shape[:1] != (count,):
            raise InputError(f"{name!r} must give a row for each of {count} copies, not the shape {rows.shape}.")
        example = rows[0]
    else:
        parts = _parts(sim, signals, name, wanted)
        if (shape := parts[0].shape) is not None:
            labels = [part.name + ending for part in parts for ending in _endings(shape, part.components)]
            return (len(parts), *shape) if is_pattern(wanted) else shape, labels, np.float64
        example = _example(name, parts[0].read())
    if example.ndim > 1 and example.size > 16:
        return example.shape, None, np.uint8 if example.dtype == np.uint8 else np.float64
    return example.shape, [name + ending for ending in _endings(example.shape, ())], np.float64


def _endings(shape: tuple[int, ...], components: tuple[str, ...]) -> list[str]:
    indices = ["".join(f"[{index}]" for index in place) for place in product(*map(range, shape))]
    return [f".{component}" for component in components] or indices


def _parts(sim: Simulation, signals: Signals, name: str, wanted: Wanted) -> list[_CopySignal]:
    if isinstance(wanted, HeightScan):
        return [_scan(sim, signals, name, wanted)]
    if callable(wanted):
        return [_CopySignal(name, partial(wanted, sim))]
    parts = []
    for each in matching(sim, signals, wanted):
        read, signal = signals.reader(each), signals.find(each)
        shape = None if signal.topic else (len(signal.components),) if signal.components else ()
        parts.append(_CopySignal(each, read, shape, signal.components, *_reading(sim, signal)))
    return parts


def _reading(sim: Simulation, signal: LiveSignal) -> tuple[Callable[[], readings.Reading] | None, Frame | None]:
    """Return what describes a signal to an engine, if anything can, and the frame on whose place that depends."""
    runtime, quantity, owner = sim.runtime, signal.quantity, signal.owner
    if quantity == "time":
        return readings.TimeReading, None
    if isinstance(owner, str):
        return partial(readings.MjcfReading, quantity, owner, signal.component), None
    if isinstance(owner, Frame):
        if quantity in readings.OF_FRAMES:
            return lambda: readings.FrameReading(quantity, runtime.placement_of(owner), signal.component), owner
        if quantity in readings.OF_LINKS:
            return lambda: readings.ContactReading(quantity, _links(sim, owner.name), signal.component), None
    elif owner is not None and quantity in readings.OF_AXES:
        return lambda: readings.AxisReading(quantity, (runtime.index_of(owner), signal.axis)), None
    return None, None


def _links(sim: Simulation, name: str) -> range:
    """Return the links of a model, or else the one of this name."""
    layout = sim.runtime.layout
    if (index := layout.link_index.get(name)) is not None:
        return range(index, index + 1)
    return layout.models[name].links


def _scan(sim: Simulation, signals: Signals, name: str, scan: HeightScan) -> _CopySignal:
    frame: Any = signals.find(f"{scan.frame}.pose").owner

    def reading() -> readings.HeightReading:
        placed, layout = sim.runtime.placement_of(frame), sim.runtime.layout
        model = "" if placed.link == WORLD_INDEX else layout.links[placed.link].name.partition("::")[0]
        unseen = layout.models[model].links if model else range(0)
        return readings.HeightReading(placed, unseen, scan.x, scan.y, scan.above, scan.below)

    def read() -> None:
        raise InputError("a height scan needs the engine 'mujoco'. On another, observe a lidar that looks down.")

    return _CopySignal(name, read, (len(scan.x), len(scan.y)), (), reading, frame)


def _example(name: str, value: Any) -> Any:
    if value is None:
        raise InputError(f"{name!r} has no value at the start of an episode. Observe it through a function.")
    if (example := np.asarray(value)).dtype.kind not in "fiub":
        raise InputError(f"{name!r} is not numbers. Name one of its fields, as in '/scan.ranges'.")
    return example


def _sized(name: str, value: Any, size: int) -> Any:
    if (flat := np.asarray(value).reshape(-1)).size != size:
        raise InputError(f"{name!r} had {size} numbers at first, and now has {flat.size}.")
    return flat
