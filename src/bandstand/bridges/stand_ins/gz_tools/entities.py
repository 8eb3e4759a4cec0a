"""The parts of a world as gz-sim's entities, each with a number, a type and a pose in its parent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from bandstand.core.entities import FARTHEST
from bandstand.core.handles.appearance import current
from bandstand.core.handles.frame import Frame
from bandstand.core.handles.model import Model
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Pose
from bandstand.messages.gz.schema import Fields, words_of
from bandstand.support.errors import InputError, suggest

_FIRST_ID = 4
"""gz-sim numbers the world and its levels first."""


@dataclass(frozen=True, slots=True, eq=False)
class Entity:
    """One part. Its `type` is a word of ``gz.msgs.Entity``, its `name` is scoped, and `pose` gives it in its parent."""

    id: int
    type: str
    name: str
    parent: "Entity | None"
    description: Any
    pose: Callable[[], Pose]
    moves: bool


class Entities:
    """Numbers the parts of a simulation. A part keeps its number while others come and go."""

    def __init__(self, sim: Simulation) -> None:
        self._sim, self._numbers = sim, count(_FIRST_ID)
        self._structure: object = None
        self._known: dict[tuple[str, str], Entity] = {}

    def __iter__(self) -> Iterator[Entity]:
        if self._structure is not (structure := self._sim.runtime.structure):
            found = [each for model in self._sim.models.values() for each in self._of_model(model, None)]
            found += [self._of_light(each, None) for each in structure.lights]
            self._structure, self._known = structure, {(each.type, each.name): each for each in found}
        return iter(self._known.values())

    def beneath(self, parent: Entity | None, kind: str) -> list[Entity]:
        """Return the children of one type that an entity has, or that the world has."""
        return [each for each in self if each.parent is parent and each.type == kind]

    def find(self, wanted: Fields, *kinds: str) -> Entity:
        """Return the entity, of one of these types, that a message gives by its ``id`` or else by its ``name``.

        A name may lack the scopes round it, and then stands for the first that has it.
        """
        return self.matching(wanted, *kinds)[0]

    def matching(self, wanted: Fields, *kinds: str) -> list[Entity]:
        """Return all that `find` could, which is at least one."""
        number, name, among = wanted.get("id"), wanted.get("name", ""), [each for each in self if each.type in kinds]
        found = [each for each in among if (each.id == number if number else each.name == name)]
        found = found or [each for each in among if not number and each.name.endswith(f"::{name}")]
        if not found:
            hint = "" if number else suggest(name[:200], [each.name for each in among])
            raise InputError(f"there is no {' or '.join(kinds).lower()} {number or name[:200]!r}. {hint}".strip())
        return found

    def named(self, wanted: Fields, *kinds: str) -> Entity:
        """Do as `find`, for a ``gz.msgs.Entity``, whose own type narrows the choice."""
        stated = words_of("Entity.Type")[number] if 0 < (number := wanted.get("type", 0)) < 10 else ""
        if stated and stated not in kinds:
            raise InputError(f"it takes a {' or '.join(kinds)}, not a {stated}.")
        return self.find(wanted, *([stated] if stated else kinds))

    def _new(self, kind: str, part: Any, parent: Entity | None, pose: Any = None, *, moves: bool = False) -> Entity:
        name = f"{parent.name}::{part.name}" if parent else part.name
        number = self._known[kind, name].id if (kind, name) in self._known else next(self._numbers)
        return Entity(number, kind, name, parent, part, pose or (lambda: part.pose), moves)

    def _of_light(self, light: Any, parent: Entity | None) -> Entity:
        entity: Entity = self._new("LIGHT", light, parent, lambda: current(self._sim.light(entity.name)).pose)
        return entity

    def _of_model(self, model: Model, parent: Entity | None) -> Iterator[Entity]:
        outer, moves = self._sim.model(parent.name) if parent else None, not model.static
        yield (own := self._new("MODEL", model.description, parent, partial(_within, outer, model), moves=moves))
        for link in model.description.links:
            yield (holder := self._new("LINK", link, own, partial(_within, model, model.link(link.name)), moves=moves))
            for kind, parts in (("VISUAL", link.visuals), ("COLLISION", link.collisions), ("SENSOR", link.sensors)):
                yield from (self._new(kind, each, holder) for each in parts)
            yield from (self._of_light(each, holder) for each in link.lights)
        yield from (self._new("JOINT", each, own) for each in model.description.joints)
        for inner in model.description.models:
            yield from self._of_model(self._sim.model(f"{model.name}::{inner.name}"), own)


def _within(parent: Frame | None, child: Frame) -> Pose:
    return parent.pose.inverse() @ child.pose if parent else child.pose


def xyz(vector: Fields) -> tuple[float, ...]:
    """Return the numbers of a ``gz.msgs.Vector3d``."""
    return tuple(vector.get(axis, 0.0) for axis in "xyz")


def rgba(color: Fields) -> tuple[float, ...]:
    """Return the numbers of a ``gz.msgs.Color``."""
    return tuple(color.get(part, 0.0) for part in "rgba")


def by_letters(letters: str, numbers: Any) -> Fields:
    """Return the fields of a vector, a quaternion or a colour."""
    return dict(zip(letters, map(float, numbers), strict=True))


def pose_fields(pose: Pose) -> Fields:
    """Return a pose as a ``gz.msgs.Pose``."""
    return {"position": by_letters("xyz", pose.xyz), "orientation": by_letters("wxyz", pose.wxyz)}


def pose_from(fields: Fields) -> Pose:
    """Return a ``gz.msgs.Pose``, in which an orientation of zeros is no rotation. One out of reach is refused."""
    position, turn = xyz(fields.get("position", {})), [fields.get("orientation", {}).get(axis, 0.0) for axis in "wxyz"]
    if not all(abs(each) <= FARTHEST for each in (*position, *turn)):
        raise InputError(f"a pose needs a position within {FARTHEST:g} m and a finite quaternion.")
    return Pose(position, turn if max(map(abs, turn)) > 1e-6 else (1, 0, 0, 0))
