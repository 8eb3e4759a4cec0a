"""The job that workers are given, and the outcome of one trial of it."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bandstand.core.plugin_errors import PluginError
from bandstand.support.errors import Error, SimulationError

Failure = Literal["diverged", "error", "hung", "crashed"]

_OUR_CODE = Path(__file__).parents[2]


@dataclass(frozen=True, slots=True)
class TrialOutcome:
    """What a trial returned, or else how it failed to."""

    index: int
    value: Any = None
    failure: Failure | None = None
    message: str = ""
    wall: float = 0.0
    """Seconds by the wall clock."""


@dataclass(frozen=True, slots=True)
class Job:
    """A function to call for each trial, and how to set up the state that it is given."""

    work: Callable[[Any, Any], Any]
    context: Any
    setup: Callable[[Any], Any] | None

    def prepare(self) -> Any:
        """Return the state: what `setup` makes of the context, or else the context itself."""
        return self.context if self.setup is None else self.setup(self.context)

    def finish(self, state: Any) -> None:
        """Close a state that `setup` made, if it can be closed."""
        if state is not self.context and hasattr(state, "close"):
            state.close()

    def attempt(self, state: Any, index: int, item: Any) -> TrialOutcome:
        """Run one trial, and turn any exception into its outcome."""
        start = time.perf_counter()
        try:
            value = self.work(state, item)
        except (Exception, SystemExit) as error:
            return TrialOutcome(index, None, failure_of(error), describe(error), time.perf_counter() - start)
        return TrialOutcome(index, value, wall=time.perf_counter() - start)


def failure_of(error: BaseException) -> Failure:
    """Tell whether an exception means that the physics diverged, or is any other error.

    A plugin that raises and a disk that fills also end a run, and neither is the fault of the physics.
    """
    from_outside = isinstance(error, PluginError) or isinstance(error.__cause__, OSError)
    return "diverged" if isinstance(error, SimulationError) and not from_outside else "error"


def describe(error: BaseException) -> str:
    """Put an exception in a line, with the last place outside bandstand and other libraries that it passed through."""
    if isinstance(error, Error):
        return str(error)
    frames = [  # code that was sent by value has lost its file's name, but its globals have not
        (frame.f_globals.get("__file__") or frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    theirs = [each for each in frames if not (Path(each[0]).is_relative_to(_OUR_CODE) or "site-packages" in each[0])]
    place = [f"{file}:{line}: " for file, line in theirs or frames]
    return f"{place[-1] if place else ''}{type(error).__name__}: {error}".removesuffix(": ")
