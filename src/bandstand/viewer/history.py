"""The edits that people have made at the page, for undo and redo."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from bandstand.support.errors import InputError

Change = Callable[[], "Change"]
"""Changes the world, and returns the change that takes it back."""

_MOST_EDITS = 100


class Edit(NamedTuple):
    """What someone did, such as ``delete crate``, and the change that reverses it."""

    label: str
    reverse: Change


class History:
    """Two stacks of edits: those that are `done`, and those that have been `undone` since the last new one."""

    def __init__(self) -> None:
        self.done: deque[Edit] = deque(maxlen=_MOST_EDITS)
        self.undone: deque[Edit] = deque()

    def record(self, label: str, reverse: Change) -> None:
        """Note an edit that has just been made, with the change that takes it back."""
        self.done.append(Edit(label, reverse))
        self.undone.clear()

    def undo(self) -> None:
        """Take back the last edit. One that cannot be, as when a script has removed its model, is dropped."""
        _reverse_last(self.done, self.undone, "undo")

    def redo(self) -> None:
        """Make the last edit that was undone again."""
        _reverse_last(self.undone, self.done, "redo")


def _reverse_last(source: deque[Edit], target: deque[Edit], verb: str) -> None:
    if not source:
        raise InputError(f"there is nothing to {verb}.")
    label, reverse = source.pop()
    target.append(Edit(label, reverse()))
