"""Snapshots of all of a simulation's state, and what each part that holds some of it must offer."""

from dataclasses import dataclass
from typing import Any, Protocol

from bandstand.core.plugin_manager import Added, Member
from bandstand.scene.world import World


class Stateful(Protocol):
    """A part of a simulation with state of its own. `Simulation` lists these once, for snapshots and resets alike."""

    def save(self) -> Any:
        """Return the state, as a value that can be pickled and that no later step changes."""

    def load(self, saved: Any) -> None:
        """Return to what `save` gave, which must stay fit to be loaded again."""

    def reset(self) -> None:
        """Return to the state of time zero."""


@dataclass(frozen=True, slots=True, kw_only=True, eq=False, repr=False)
class Snapshot:
    """What `Simulation.snapshot` returns. Only `time`, in simulated seconds, is public.

    It can be restored any number of times, in any simulation with the same engine and step, and pickled to reach
    another process. It is no file format: only the version of bandstand that made it can restore it.
    """

    time: float
    _engine_type: type
    _world: World
    _structure: World
    _members: tuple[Member, ...]
    _added: Added
    _states: tuple[Any, ...]
    """What each `Stateful` part saved. The fields above say what is in the world, which is rebuilt first."""

    def __repr__(self) -> str:
        return f"<Snapshot at {self.time:g} s>"
