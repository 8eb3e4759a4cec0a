"""Says whose code failed, and when, if a user's plugin raises."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from bandstand.support.errors import Error, SimulationError, Source

Hook = TypeVar("Hook", bound=Callable[..., Any])

_OURS = Path(__file__).parents[1]


class PluginError(SimulationError):
    """A user's plugin raised an exception, which is the cause of this one."""


class Culprit(Protocol):
    """What an error says about the plugin that raised it."""

    name: str
    source: Source
    sim: Any


def guarded(plugin: Culprit, hook: Hook, *, may_refuse: bool = False) -> Hook:
    """Wrap a hook of a user's plugin. With `may_refuse`, it can turn down what it is given with one of our errors."""
    if type(plugin).__module__.startswith("bandstand."):
        return hook

    def call(*arguments: Any) -> Any:
        try:
            return hook(*arguments)
        except Exception as error:
            if isinstance(error, PluginError) or (may_refuse and isinstance(error, Error)):
                raise
            frames = [
                each for each in traceback.extract_tb(error.__traceback__) if _OURS not in Path(each.filename).parents
            ]
            lines = (*traceback.format_list(frames), *traceback.format_exception_only(error))
            message = f"plugin {plugin.name!r} failed at {plugin.sim.time:g} s:\n{''.join(lines).rstrip()}"
            plugin.sim.runtime.note_failure(failure := PluginError(message, plugin.source))
            raise failure from error

    return cast(Hook, call)
