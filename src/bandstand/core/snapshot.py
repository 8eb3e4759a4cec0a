"""All the state of a simulation at one moment."""

from dataclasses import dataclass
from typing import Any

from bandstand.core.plugin_manager import Added, Member
from bandstand.scene.world import World


@dataclass(frozen=True, slots=True, kw_only=True, eq=False, repr=False)
class Snapshot:
    """What `Simulation.snapshot` returns. Only `time` is public.

    It can be restored any number of times, in any simulation with the same engine and step, and pickled to reach
    another process. It is no file format: only the version of bandstand that made it can restore it.
    """

    time: float
    _world: World
    _structure: World
    _added: Added
    _members: tuple[Member, ...]
    _engine_type: type
    _engine: object
    _looks: dict[tuple[str, str], Any]
    _overrides: Any
    _seed: int
    _owed_ns: int
    _plugins: dict[str, Any]
    _bus: object
    _repeats: object
    _goals: dict[int, Any]

    def __repr__(self) -> str:
        return f"<Snapshot at {self.time:g} s>"
