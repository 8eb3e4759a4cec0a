"""Handles on the controls of MJCF's actuators, and the rest that models and the world have from MJCF."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from math import isfinite
from typing import Any

import numpy as np

from bandstand.core.handles.base import ByName
from bandstand.core.live_world import LiveWorld
from bandstand.geometry.pose import Array
from bandstand.physics.mjcf_interface import Indices, MjcfInterface, mjcf_of
from bandstand.scene.layout import scoped
from bandstand.scene.mjcf_edits import check_keyframe, keyframe_names, records_in
from bandstand.scene.model import ModelDescription
from bandstand.support.arguments import is_list, number, numbers
from bandstand.support.errors import InputError, suggest
from bandstand.support.interruption import uninterrupted

_LARGEST = 1e10


class Controls:
    """Inputs of MJCF's actuators as one vector: a part of MuJoCo's ``ctrl``. Each is in the unit of its actuator.

    A control holds until it is next set. While a joint has a command of its own, the actuators that drive it are off.
    """

    def __init__(self, world: LiveWorld, scope: str, names: Sequence[str]) -> None:
        self._world, self._scope, self._names = world, scope, tuple(names)
        self._structure: object = None
        self._places: Indices = np.zeros(0, np.intp)

    @property
    def names(self) -> tuple[str, ...]:
        """The actuators' names, in order. An input of one that has several is named as ``hip.vel``."""
        return self._names

    def __len__(self) -> int:
        return len(self._names)

    @property
    def limits(self) -> Array:
        """The least and greatest value of each, n×2. They are infinite where the file gives no range."""
        controls = self._interface().controls if self._names else {}
        return np.reshape([controls[scoped(self._scope, name)][1:] for name in self._names], (-1, 2))

    @property
    def values(self) -> Array:
        """What each was last set to, as a new array."""
        return self._interface().read_controls(self._places) if self._names else np.zeros(0)

    def set(self, values: Iterable[float] | Mapping[str, float]) -> None:
        """Set the controls, and end any commands of the joints that they drive. An actuator clamps its own to `limits`.

        Args:
            values: A number for each, or numbers for some of them by name.
        """
        if isinstance(values, Mapping):
            if unknown := [name for name in values if name not in self._names]:
                raise InputError(f"there is no control {unknown[0]!r}. {suggest(str(unknown[0]), self._names)}")
            given = [number(value, f"the control {name!r}") for name, value in values.items()]
            Controls(self._world, self._scope, list(values)).set(given)
            return
        ready = type(values) is np.ndarray and values.shape == (len(self._names),) and values.dtype.kind == "f"
        array: Any = values
        if not (ready and isfinite(sum(array.tolist()))):
            array = np.array(numbers(values, len(self._names), "ctrl"), float)
        if max(map(abs, array.tolist()), default=0) > _LARGEST:
            raise InputError(f"no control may be beyond {_LARGEST:g}, at which MuJoCo would set them all to zero.")
        if self._names:
            self._interface().write_controls(self._places, array)

    def _interface(self) -> MjcfInterface:
        """Return the engine's side, and find the controls anew if the world's parts have changed."""
        interface = mjcf_of(self._world.engine)
        if self._structure is not self._world.structure or not interface:
            controls, names = (
                interface.controls if interface else {},
                [scoped(self._scope, each) for each in self._names],
            )
            if gone := [name for name in names if name not in controls]:
                raise InputError(f"the actuator {gone[0]!r} has been removed.")
            self._structure, self._places = self._world.structure, np.array([controls[each].place for each in names])
        assert interface
        return interface

    def __repr__(self) -> str:
        return f"<Controls {', '.join(self._names)}>"


class MjcfParts:
    """What a model has from MJCF, by its names within it. A simulation has that of all its models, by scoped names."""

    _world: LiveWorld
    _all_controls: tuple[object, Controls] | None = None

    def _mjcf_scope(self) -> tuple[str, Sequence[ModelDescription]]:
        """Return the scope of its names, and the models that it stands for."""
        return "", self._world.layout.world.models

    def controls(self, names: Sequence[str] | None = None) -> Controls:
        """Return inputs of MJCF actuators as one vector.

        Args:
            names: Of the actuators, which may have the wildcards ``*`` and ``?``. By default all, in their order.
        """
        known = self._within(interface.controls if (interface := self._mjcf("actuator")) else ())
        if names is not None and not is_list(names):
            raise InputError(f"controls takes a list of names, such as [{str(names)!r}].")
        chosen: dict[str, None] = {}
        for name in ("*",) * bool(known) if names is None else names:
            if not (found := [name] if name in known else [each for each in known if fnmatchcase(each, str(name))]):
                raise InputError(f"there is no MJCF actuator {name!r}. {suggest(str(name), known)}")
            chosen |= dict.fromkeys(found)
        return Controls(self._world, self._mjcf_scope()[0], list(chosen))

    @property
    def ctrl(self) -> Array:
        """The inputs of all MJCF actuators, in the file's order. Assign an array, or a dictionary of some by name."""
        values = self._every_control().values
        values.flags.writeable = False  # so that setting one element is an error, and is not lost
        return values

    @ctrl.setter
    def ctrl(self, values: Iterable[float] | Mapping[str, float]) -> None:
        self._every_control().set(values)

    @property
    def sensordata(self) -> dict[str, Array]:
        """The readings of all MJCF sensors by name, as MuJoCo has them after a step, or after ``mj_forward``."""
        if not (interface := self._mjcf("sensor")):
            return ByName()
        names = self._within(interface.sensors)
        return ByName(zip(names, interface.read_sensors(names.values()), strict=True))

    @property
    def keyframes(self) -> list[str]:
        """The names of the MJCF keyframes."""
        return keyframe_names(self._mjcf_scope()[1])

    @uninterrupted
    def set_keyframe(self, name: str) -> None:
        """Take the positions, velocities, controls and activations of the MJCF keyframe of this `name` at once.

        The joints' commands end, and the clock runs on. A base that was spawned at a pose goes back to that pose.
        """
        scope, models = self._mjcf_scope()
        check_keyframe(models, name)
        inside = [each for each in self._world.layout.models if f"{each}::".startswith(scoped(scope, ""))]
        if interface := self._mjcf("body"):
            interface.load_keyframe(inside, name)
            self._world.edits += 1

    def set_equality(self, name: str, active: bool) -> None:
        """Switch an MJCF equality on or off, until the next reset.

        Args:
            name: Of the equality.
            active: Whether it holds.
        """
        known = self._within(interface.equalities if (interface := self._mjcf("equality")) else ())
        if not interface or name not in known:
            raise InputError(f"there is no MJCF equality {name!r}. {suggest(str(name), known)}")
        interface.set_equality(known[name], active=bool(active))

    def _every_control(self) -> Controls:
        if not self._all_controls or self._all_controls[0] is not self._world.structure:
            self._all_controls = self._world.structure, self.controls()
        return self._all_controls[1]

    def _mjcf(self, kind: str) -> MjcfInterface | None:
        """Return the engine's side. It is an error if there are elements of a kind, which the engine cannot run."""
        records = [record for model in self._mjcf_scope()[1] for record in records_in(model)]
        interface = mjcf_of(self._world.engine)
        if not interface and any(each.kind == kind for record in records for each in record.elements):
            raise InputError("only the engine 'mujoco' has MJCF's actuators, sensors, equalities and keyframes.")
        return interface

    def _within(self, names: Iterable[str]) -> dict[str, str]:
        """Return those of some scoped names that are within it, by what it calls them."""
        prefix = scoped(self._mjcf_scope()[0], "")
        return {name.removeprefix(prefix): name for name in names if name.startswith(prefix)}
