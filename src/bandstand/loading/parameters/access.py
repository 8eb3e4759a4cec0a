"""Reading and setting parameters by name."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike, fspath
from reprlib import repr as brief
from typing import Any

import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.loading.parameters.base import Draft, Lookup, Parameter, Quantity
from bandstand.loading.parameters.matching import matching
from bandstand.loading.parameters.owners import owners
from bandstand.support.arguments import number, numbers
from bandstand.support.errors import NOWHERE, InputError, Source

_NEVER_NEGATIVE = (
    "damping",
    "friction",
    "spring_stiffness",
    "armature",
    "motor_gain",
    "delay",
    "dead_band",
    "backlash",
)


class Parameters:
    """The parameters of a live simulation, by name or by a pattern with ``*`` and ``?``.

    What is set here lasts until the next reset, and snapshots keep it. Each value is in its parameter's `unit`.

    Args:
        sim: The simulation to read and change.
    """

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim

    def find(self, pattern: str, source: Source = NOWHERE) -> list[Parameter]:
        """Return what a name matches.

        Args:
            pattern: A name such as ``pivot.damping``, or a pattern such as ``rover::*_wheel.mass``.
            source: The place in a file to blame if it matches nothing.

        Returns:
            At least one parameter.

        Raises:
            InputError: If nothing matches. It gives the nearest name.
        """
        return list(self._index().find(pattern, source))

    def get(self, name: str) -> Any:
        """Return a number, a tuple of components or a file's name.

        Args:
            name: A name, or a pattern whose matches all have the same value.

        Returns:
            The value in the parameter's `unit`, or None for one that the files leave open.
        """
        first, *others = self.values(name).values()
        if any(other != first for other in others):
            raise InputError(f"{name!r} matches {len(others) + 1} parameters, which differ. Use values() for them all.")
        return first

    def values(self, pattern: str) -> dict[str, Any]:
        """Return the value of each parameter that `pattern` matches, by its full name."""
        return {each.name: _read(each, self._sim.runtime.overrides.get) for each in self.find(pattern)}

    def nominal(self, parameter: Parameter) -> Any:
        """Return a value without what has been set here.

        Args:
            parameter: One that `find` has returned.

        Returns:
            The value as `get` gives it. That of a pose, a velocity or an appearance is the present one.
        """
        return _read(parameter, self._sim.runtime.overrides.original)

    def set(self, values: Mapping[str, Any]) -> None:
        """Give each name a value, for all that it matches.

        If one is refused, nothing changes. A plugin whose settings change starts afresh.

        Args:
            values: Values by name or pattern, each in its parameter's `unit`. Of two names for one parameter, the later
                counts.

        Raises:
            InputError: If a name matches nothing, or a parameter cannot have its value.
        """
        draft = self._draft(values)
        for key, check in draft.checks.items():
            check(draft(key))
        self._commit(draft)

    def check(self, values: Mapping[str, Any]) -> None:
        """Refuse a name that matches nothing, or a value that its parameter can never have.

        Args:
            values: As for `set`. Nothing is changed.
        """
        self._draft(values)

    def _draft(self, values: Mapping[str, Any]) -> Draft:
        if not isinstance(values, Mapping):
            raise InputError(f"set takes a dictionary of names and values, not {brief(values)}.")
        given: dict[Quantity, dict[str, Any]] = {}
        index = self._index()
        for pattern, value in values.items():
            for parameter in index.find(pattern, NOWHERE):
                given.setdefault(parameter.accessor, {}).update(_by_component(parameter, value))
        draft = Draft(self._sim.runtime.overrides.get)
        for quantity in sorted(given, key=lambda quantity: quantity.turn):
            quantity.write(draft, _whole(quantity, given[quantity], draft), frozenset(given[quantity]))
        return draft

    def _commit(self, draft: Draft) -> None:
        runtime, overrides = self._sim.runtime, self._sim.runtime.overrides
        looks, before = dict(runtime.looks), {key: overrides.get(key) for key in draft.changes if draft.moves}
        motion = None
        try:
            for change in draft.looks:
                change()
            overrides.apply(draft.changes)
            motion = runtime.engine.save() if draft.moves else None
            for change in draft.moves:
                change()
        except InputError:
            runtime.looks = looks
            if motion is not None:
                runtime.engine.load(motion)
                overrides.apply(before)
            raise

    def _index(self) -> "_Index":
        sim = self._sim
        index: _Index | None = sim.runtime.overrides.index
        if not (index and index.structure is sim.runtime.structure and index.plugins == tuple(sim.plugins)):
            sim.runtime.overrides.index = index = _Index(sim)
        return index


class _Index:
    """What names match, for as long as a simulation has the same parts."""

    def __init__(self, sim: Simulation) -> None:
        self.structure, self.plugins = sim.runtime.structure, tuple(sim.plugins)
        self._owners = owners(sim)
        self._found: dict[str, list[Parameter]] = {}

    def find(self, pattern: str, source: Source) -> list[Parameter]:
        """Return what a pattern matches, searching only the first time that it is asked for."""
        if not isinstance(pattern, str) or pattern not in self._found:
            try:
                found = matching(self._owners, pattern)
            except InputError as error:
                raise InputError(error.message, source) from None
            self._found[pattern] = found
            for each in found:  # a draw is set by these names, which so need no search
                self._found.setdefault(each.name, [replace(each, matched=each.owner)])
                for component in each.components:
                    part = replace(each, name=f"{each.name}.{component}", component=component, matched=each.owner)
                    self._found.setdefault(part.name, [part])
        return self._found[pattern]


def _read(parameter: Parameter, lookup: Lookup) -> Any:
    value = parameter.accessor.read(lookup)
    if parameter.component and value is not None:
        return value[parameter.accessor.components.index(parameter.component)]
    return value


def _by_component(parameter: Parameter, value: Any) -> dict[str, Any]:
    name = parameter.name
    if parameter.components:
        return dict(zip(parameter.components, numbers(value, len(parameter.components), name), strict=True))
    if parameter.type is str:
        if not isinstance(value, str | PathLike):
            raise InputError(f"{name} must be the name of a file, not {brief(value)}.")
        return {"": fspath(value)}
    if parameter.type is bool:
        if not isinstance(value, int | float | np.bool_) or value not in (0, 1):
            raise InputError(f"{name} must be true or false, not {brief(value)}.")
        return {"": bool(value)}
    value = number(value, name)
    if value < 0 and parameter.quantity in _NEVER_NEGATIVE and parameter.kind == "joint":
        raise InputError(f"{name} must be zero or more, not {value:g}.")
    if parameter.type is int and not value.is_integer():
        raise InputError(f"{name} must be a whole number, not {value:g}.")
    return {parameter.component: parameter.type(value)}


def _whole(quantity: Quantity, parts: dict[str, Any], draft: Draft) -> Any:
    if not quantity.components:
        return parts[""]
    if len(parts) < len(quantity.components):
        present = quantity.read(draft) or (0.0,) * len(quantity.components)
        parts = dict(zip(quantity.components, present, strict=True)) | parts
    return tuple(parts[component] for component in quantity.components)
