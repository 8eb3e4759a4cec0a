"""What a parameter is, and the draft in which changes to several gather before any is made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from bandstand.core.overrides import Key
from bandstand.support.errors import NOWHERE, Source

XYZ = ("x", "y", "z")
PHYSICS = Key("world", "", "physics")

Kind = Literal["link", "joint", "model", "world", "plugin", "sensor", "light", "visual", "actuator", "tendon"]
Lookup = Callable[[Key], Any]


class Turn(IntEnum):
    """The order in which parameters that are set together are written, so that the particular outlasts the general."""

    MODEL = 0
    GENERAL = 1
    PARTICULAR = 2
    PLACE = 3
    MOTION = 4


class Draft:
    """Changes that are not yet made. Called with a key, it gives the changed value, or else the simulation's."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self.changes: dict[Key, Any] = {}
        self.checks: dict[Key, Callable[[Any], Any]] = {}
        """Each refuses or completes a changed record, once all are written."""
        self.looks: list[Callable[[], object]] = []
        self.moves: list[Callable[[], object]] = []
        """What places things, after the rest."""

    def __call__(self, key: Key) -> Any:
        return self.changes[key] if key in self.changes else self._lookup(key)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Quantity:
    """How one thing of one owner is read and written."""

    read: Callable[[Lookup], Any]
    write: Callable[[Draft, Any, frozenset[str]], object]
    """Takes the whole value, and the components that were asked for."""
    unit: str = ""
    components: tuple[str, ...] = ()
    type: type = float
    turn: Turn = Turn.GENERAL
    bounds: tuple[float, float] | None = None
    """Where a random draw is kept, for a quantity such as a colour whose range is no matter of choice."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Parameter:
    """One parameter of a simulation, as `Parameters.find` returns it."""

    name: str
    """In full, such as ``rover::base_link.center_of_mass.x``."""
    kind: Kind
    owner: str
    """A scoped name. A surface's is its link's or, if that has several, its collision's."""
    quantity: str
    """What it is of its owner, such as ``mass`` or ``damping``."""
    component: str = ""
    """Which part of the quantity, such as ``x``, or empty for the whole."""
    source: Source = field(default=NOWHERE, compare=False)
    """Where its owner is described."""
    matched: str = field(default="", compare=False)
    """What the name matched, which may be a link or model that holds the owner."""
    accessor: Quantity = field(compare=False, repr=False)
    """How `Parameters` reads and writes it."""

    @property
    def unit(self) -> str:
        """The unit of its value, such as ``kg``, or empty if it has none."""
        return self.accessor.unit

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The range in which a random draw is kept, for a quantity such as a colour that has a fixed one."""
        return self.accessor.bounds

    @property
    def components(self) -> tuple[str, ...]:
        """The names of its value's parts, such as x, y and z, or empty for one number or a file."""
        return () if self.component else self.accessor.components

    @property
    def type(self) -> Any:
        """The type of its value: `float`, `int` or `bool`, or `str` for a file."""
        return self.accessor.type
