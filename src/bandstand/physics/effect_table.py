"""The effects that an engine runs, with their arrays, and the records by which a compiled loop finds them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numba
import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.actuators import Drives
from bandstand.physics.effects import AXIS_COLUMNS, STATE_COLUMNS, WRENCH_COLUMNS, Effect
from bandstand.physics.kinematic_tree import Tree
from bandstand.physics.native import address_of, array_at, call_kernel, doubles, entry_point, record_reader, record_type
from bandstand.scene.layout import Layout
from bandstand.support.errors import InputError, suggest
from bandstand.support.jit import inlined

EFFECT = record_type(
    integers="function moves link_count axis_count value_count bodies slots states wrenches axes values"
)
"""After the counts come addresses. `bodies` are the engine's own numbers for the links, and `slots` are of drives."""
effect_at = record_reader(EFFECT)

_TABLE = numba.float64[:, ::1]
_SIGNATURE = (numba.float64, numba.float64, _TABLE, _TABLE, _TABLE, numba.float64[::1])


@dataclass(frozen=True, slots=True)
class _Running:
    effect: Effect
    """Its values are this engine's own copy."""
    record: tuple[int, ...]
    arrays: tuple[np.ndarray[Any, Any], ...]


class EffectTable:
    """Effects by name. They run in the order of their names, whenever they were set."""

    def __init__(self, link_bodies: Sequence[int], drives: Drives) -> None:
        self._link_bodies, self._drives = link_bodies, drives
        self._running: dict[str, _Running] = {}
        self.records = np.zeros(0, EFFECT)

    def __iter__(self) -> Iterator[tuple[str, Effect]]:
        return ((name, running.effect) for name, running in self._running.items())

    def get(self, name: str) -> Effect | None:
        """Return the effect of this name, or None."""
        return running.effect if (running := self._running.get(name)) else None

    def values(self, name: str) -> Array:
        """Return the live array of an effect's values."""
        if name not in self._running:
            raise InputError(f"there is no effect {name!r}. {suggest(name, self._running)}")
        return self._running[name].effect.values

    def set(self, changes: dict[str, Effect | None]) -> None:
        """Set or remove effects. `records` is a new array afterwards."""
        running = self._running | {name: self._start(effect) for name, effect in changes.items() if effect}
        self._running = {name: running[name] for name in sorted(running) if changes.get(name, True)}
        self.records = np.array([each.record for each in self._running.values()], EFFECT)

    def save(self) -> dict[str, Effect]:
        return {name: replace(effect, values=effect.values.copy()) for name, effect in self}

    def load(self, saved: dict[str, Effect]) -> None:
        if saved or self._running:
            self.set({**dict.fromkeys(self._running), **saved})

    def _start(self, effect: Effect) -> _Running:
        links, axes, values = len(effect.links), len(effect.axes), np.array(effect.values, float).ravel()
        arrays = (
            np.array([self._link_bodies[link] for link in effect.links], np.int64),
            np.array([self._drives.slot(*key) for key in effect.axes], np.int64),
            np.zeros((links, STATE_COLUMNS)),
            np.zeros((links, WRENCH_COLUMNS)),
            np.zeros((axes, AXIS_COLUMNS)),
            values,
        )
        record = (
            entry_point(effect.kernel, _SIGNATURE),
            effect.moves,
            links,
            axes,
            len(values),
            *map(address_of, arrays),
        )
        return _Running(replace(effect, values=values), record, arrays)


def check_effect(effect: Effect, tree: Tree) -> None:
    """Refuse an effect on a link that does not exist, or one that scripts a link that forces move."""
    for link in effect.links:
        if not 0 <= link < len(tree.layout.links):
            raise InputError(f"an effect names the link {link}, and there are {len(tree.layout.links)}.")
        if effect.moves and link not in tree.grounded:
            name = tree.layout.links[link].name
            raise InputError(
                f"the link {name!r} cannot follow a script, as forces move it. Make it static or kinematic."
            )


def renumbered(effect: Effect, old: Layout, new: Layout) -> Effect | None:
    """Return an effect for another layout, or None if any of its links or joints is gone."""
    try:
        links = tuple(new.link_index[old.links[link].name] for link in effect.links)
        axes = tuple((new.joint_index[old.joints[joint].name], axis) for joint, axis in effect.axes)
    except KeyError:
        return None
    return replace(effect, links=links, axes=axes)


@inlined
def run_effect(effect: Any, time: float, step: float) -> None:
    """Clear an effect's wrenches and call its kernel."""
    for index in range(effect.link_count * WRENCH_COLUMNS):
        doubles(effect.wrenches)[index] = 0.0
    states = array_at(effect.states, (effect.link_count, STATE_COLUMNS))
    wrenches = array_at(effect.wrenches, (effect.link_count, WRENCH_COLUMNS))
    axes = array_at(effect.axes, (effect.axis_count, AXIS_COLUMNS))
    call_kernel(effect.function, (time, step, states, wrenches, axes, array_at(effect.values, (effect.value_count,))))
