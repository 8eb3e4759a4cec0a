"""`Copies`: all copies of a batch at once, as its rewards and its observations' functions see them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.experiments.learning.actions import ActionVector
from bandstand.experiments.learning.batch_stepper import BatchStepper
from bandstand.experiments.learning.height_scan import HeightScan
from bandstand.experiments.learning.reader import Reader
from bandstand.geometry.pose import Array
from bandstand.support.arguments import brief
from bandstand.support.errors import InputError

_MOST_READERS = 200


class Copies:
    """The copies of a world in a `Batch`. Each array is new, and has a row for each copy."""

    def __init__(self, stepper: BatchStepper, actions: ActionVector) -> None:
        self._stepper, self._actions = stepper, actions
        self._readers: dict[object, Reader] = {}

    @property
    def sims(self) -> tuple[Simulation, ...]:
        """The simulation of each copy."""
        return self._stepper.sims

    @property
    def actions(self) -> Array:
        """The last actions, as they were clipped. At the start of an episode, the middle of their bounds."""
        return np.array(self._actions.latest)

    @property
    def previous_actions(self) -> Array:
        """The actions before those, to reward smooth ones."""
        return np.array(self._actions.previous)

    def read(self, signal: str | Sequence[str] | HeightScan) -> Array:
        """Measure a signal in every copy now, whether it is observed or not.

        Args:
            signal: Its name, such as ``time`` or ``trunk.position.z``, a pattern with wildcards, a list of names, or
                a scan.

        Returns:
            An array of copies × matches × components, in SI units. It has no axis of matches for one plain name, and
                none of components for a single number.
        """
        listed = isinstance(signal, list | tuple)
        wanted: Any = tuple(signal) if isinstance(signal, list | tuple) else (signal,)
        if not wanted or not all(isinstance(each, str | HeightScan) for each in wanted):
            raise InputError(f"read takes a signal's name, such as 'trunk.position.z', not {brief(signal)}.")
        if (reader := self._readers.get(wanted)) is None:
            if len(self._readers) >= _MOST_READERS:
                self._readers.clear()
            reader = Reader(self._stepper, [(str(each), each) for each in wanted])
            if len({field.shape for field in reader.fields}) > 1:
                raise InputError(f"signals that are read together must have the same shape, unlike {brief(signal)}.")
            self._readers[wanted] = reader
        reader.read(self._stepper.everyone)
        rows = [field.rows.reshape(len(self), *field.shape) for field in reader.fields]
        return np.stack(rows, axis=1) if listed else np.array(rows[0])

    def __len__(self) -> int:
        return len(self._stepper.sims)

    def __repr__(self) -> str:
        return f"<{len(self)} copies of {self.sims[0].runtime.layout.world.name!r}>"
