"""An effect that logs the state of links and joints on every step, so that Python can read many steps at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.effects import AXIS_COLUMNS, STATE_COLUMNS, Effect
from bandstand.support.jit import lean_kernel

STEPS_KEPT = 512
"""The log is a ring. Its row for a step has the step's number, the links' `states` and the `axes`, at its start."""


class LoggedStates(NamedTuple):
    """What an effect's kernel was given on some steps, which are the first axis of each array."""

    states: Array
    axes: Array


def state_log(links: Sequence[int], axes: Sequence[tuple[int, int]]) -> Effect:
    """Return an effect that logs some links and axes, and applies no force."""
    width = 1 + STATE_COLUMNS * len(links) + AXIS_COLUMNS * len(axes)
    return Effect(kernel=_log_states, links=tuple(links), axes=tuple(axes), values=np.full(STEPS_KEPT * width, -1.0))


def read_log(values: Array, links: int, steps: range) -> LoggedStates | None:
    """Return some steps from the values of a log of so many `links`, or None if it lacks any of them."""
    numbers = np.arange(steps.start, steps.stop)
    rows, first_axis = values.reshape(STEPS_KEPT, -1)[numbers % STEPS_KEPT], 1 + STATE_COLUMNS * links
    if (rows[:, 0] != numbers).any():
        return None
    axes = (rows.shape[1] - first_axis) // AXIS_COLUMNS
    return LoggedStates(
        rows[:, 1:first_axis].reshape(len(rows), links, STATE_COLUMNS),
        rows[:, first_axis:].reshape(len(rows), axes, AXIS_COLUMNS),
    )


@lean_kernel
def _log_states(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    number = int(time / step + 0.5)
    at = number % STEPS_KEPT * (len(values) // STEPS_KEPT)
    values[at] = number
    for table in (states, axes):
        for row in range(table.shape[0]):
            for column in range(table.shape[1]):
                at += 1
                values[at] = table[row, column]
