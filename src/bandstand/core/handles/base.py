"""What all handles share: a name, which is looked up again whenever the set of models changes."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self, TypeVar

from bandstand.core.live_world import LiveWorld, Unavailable
from bandstand.physics.engine import Engine
from bandstand.scene.layout import Layout, scoped
from bandstand.support.errors import InputError, suggest

H = TypeVar("H")


class Handle:
    """Stands for one part of a running world. Once that part is removed, every use is an `InputError`."""

    _kind: ClassVar[str]
    _engine: Engine
    _place: Any
    """Where it is in the layout."""

    def __init__(self, world: LiveWorld, name: str) -> None:
        self._world = world
        self._name = name
        self._bind()

    @property
    def name(self) -> str:
        """Its scoped name, such as ``bot::base_link``."""
        return self._name

    @classmethod
    def _find(cls, world: LiveWorld, name: str, scope: str = "") -> Self:
        places, full_name = cls._places(world.layout), scoped(scope, name)
        if full_name not in places:
            prefix = scoped(scope, "")
            known = [other.removeprefix(prefix) for other in places if other.startswith(prefix)]
            holder = f"model {scope!r} has" if scope else "there is"
            raise InputError(f"{holder} no {cls._kind} {name!r}. {suggest(str(name), known)}")
        handle: Self | None = world.handles.get((cls, full_name))
        if handle is None:
            handle = world.handles[cls, full_name] = cls(world, full_name)
        return handle

    @staticmethod
    def _places(layout: Layout) -> Mapping[str, Any]:
        """Return where each thing of this kind is, by scoped name."""
        return {}

    def _bind(self) -> None:
        places = self._places(self._world.layout)
        if self._name in places:
            self._place, self._engine = places[self._name], self._world.engine
        else:
            self._place = self._engine = Unavailable(f"the {self._kind} {self._name!r} has been removed.")

    def _layout(self) -> Layout:
        """Return the layout in which `_place` holds, if there still is one."""
        _ = self._engine.steps
        return self._world.layout

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name}>"


class _NoSuchNameError(InputError, KeyError):
    """A dictionary's user may catch either."""


class ByName(dict[str, H]):
    """Handles in a dictionary that answers a wrong name with the nearest right ones."""

    def __missing__(self, name: str) -> H:
        raise _NoSuchNameError(f"there is nothing named {name!r} here. {suggest(str(name), self)}")
