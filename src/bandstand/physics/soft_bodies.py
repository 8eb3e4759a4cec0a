"""Ropes, cloth and soft blocks: grids of point masses, joined by springs along the edges of their cells."""

from dataclasses import dataclass, field, fields
from itertools import combinations, permutations, product
from math import inf, prod

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import IDENTITY, Array, Pose, PoseLike, as_pose
from bandstand.scene.layout import Layout, scoped
from bandstand.scene.model import ModelDescription
from bandstand.scene.node import Node
from bandstand.scene.values import parse_integer, parse_number, parse_numbers
from bandstand.support.errors import NOWHERE, Findings, InputError, Source, suggest

TAG = "bandstand:soft_body"
MOST_POINTS = 5000


@dataclass(frozen=True, slots=True, kw_only=True)
class SoftBody:
    """A rope along x, a cloth in the xy plane, or a block, as `size` has one, two or three numbers. It is centred."""

    size: tuple[float, ...]
    """In metres."""
    count: tuple[int, ...]
    """How many points lie along each side. They are numbered with the last side running fastest."""
    mass: float = 0.1
    """Of the whole, in kg."""
    radius: float = 0.005
    """How far from its points and cells it touches things."""
    stiffness: float = 1e4
    """Of each spring, in N/m."""
    damping: float = 10.0
    """Of each spring, in N s/m."""
    mu: float = 1.0
    pinned: tuple[int, ...] = ()
    """The points that are held where they start."""
    pinned_to: str = ""
    """The link that holds them, scoped from the model or the world. Empty means the world."""
    color: tuple[float, ...] = (0.85, 0.45, 0.2)
    """What cameras see: red, green and blue, each from 0 to 1."""
    source: Source = field(default=NOWHERE, compare=False)

    def __post_init__(self) -> None:
        if not (1 <= len(self.size) == len(self.count) <= 3 and min(self.count) >= 2):
            raise self._refusal("size and count need one, two or three numbers alike, and each count is at least 2")
        if prod(self.count) > MOST_POINTS:
            raise self._refusal(f"count makes {prod(self.count):,} points, and the most is {MOST_POINTS:,}")
        for name in ("size", "mass", "radius", "stiffness", "damping", "mu"):
            values = np.atleast_1d(getattr(self, name))
            if not (values.max() < inf and (values.min() >= 0 if name in ("damping", "mu") else values.min() > 0)):
                raise self._refusal(f"{name} cannot be {getattr(self, name)}. Give a finite size above zero")
        if len(self.color) != 3 or not all(0 <= part <= 1 for part in self.color):
            raise self._refusal("color needs red, green and blue, each from 0 to 1")
        if not all(0 <= point < prod(self.count) for point in self.pinned):
            raise self._refusal(f"pinned points must be from 0 to {prod(self.count) - 1}")

    def model(self, name: str, pose: PoseLike = IDENTITY) -> ModelDescription:
        """Return a model called `name` that holds only this, centred at `pose`, to spawn or to put in a world."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        texts = {
            tag: " ".join(map(str, value)) if isinstance(value, tuple) else str(value) for tag, value in values.items()
        }
        node = Node(TAG, children=tuple(Node(tag, text) for tag, text in texts.items() if text))
        return ModelDescription(name=name, pose=as_pose(pose, f"the pose of {name!r}"), extensions=(node,))

    def points(self) -> Array:
        """Return the points at rest, n×3, in the body's frame."""
        sides = [np.linspace(-size / 2, size / 2, count) for size, count in zip(self.size, self.count, strict=True)]
        return np.array(list(product(*sides, *[[0.0]] * (3 - len(sides)))))

    def cells(self) -> NDArray[np.intp]:
        """Return the points of each segment, triangle or tetrahedron, by Kuhn's triangulation of the grid."""
        numbers = np.arange(prod(self.count)).reshape(self.count)
        corners = numbers[(slice(-1),) * len(self.count)].ravel()
        strides, cells = np.array(numbers.strides) // numbers.itemsize, []
        for order in permutations(range(len(self.count))):
            path = np.cumsum([0, *strides[list(order)]])
            if sum(one > other for one, other in combinations(order, 2)) % 2:
                path[:2] = path[1::-1].copy()  # an odd order would be inside out
            cells.append(corners[:, None] + path)
        return np.concatenate(cells)

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"a soft body's {problem}.", self.source)


@dataclass(frozen=True, slots=True)
class PlacedSoftBody:
    """A soft body with its pose in the world, and the link that holds its pinned points."""

    body: SoftBody
    pose: Pose
    """In the world."""
    holder: int | None
    """The link to which points are pinned."""


def soft_bodies(layout: Layout, findings: Findings) -> dict[str, PlacedSoftBody]:
    """Return the soft bodies of a layout, each under the scoped name of its model."""
    found = {}
    for name, placed in layout.models.items():
        nodes = [node for node in placed.model.extensions if node.tag == TAG]
        if len(nodes) > 1:
            raise InputError("a model holds one soft body. Put the next in a model of its own.", nodes[1].source)
        if nodes:
            body = _read(nodes[0], findings)
            holder = layout.link_index.get(scoped(name, body.pinned_to), layout.link_index.get(body.pinned_to))
            if body.pinned_to and holder is None:
                problem = f"a soft body is pinned to the link {body.pinned_to!r}, which does not exist."
                raise InputError(f"{problem} {suggest(body.pinned_to, layout.link_index)}", body.source)
            found[name] = PlacedSoftBody(body, placed.pose, holder)
    return found


def _read(node: Node, findings: Findings) -> SoftBody:
    values: dict[str, object] = {}
    known = [each.name for each in fields(SoftBody) if each.compare]
    for child in node.children:
        tag, what = child.tag.removeprefix("bandstand:"), f"a soft body's {child.tag}"
        if tag not in known:
            findings.ignored(child.source, f"a soft body has no <{child.tag}>. {suggest(tag, known)}")
        elif tag == "size":
            values[tag] = parse_numbers(child.text, (1, 2, 3), what, child.source)
        elif tag == "color":
            values[tag] = parse_numbers(child.text, (3, 4), what, child.source)[:3]
        elif tag in ("count", "pinned"):
            values[tag] = tuple(parse_integer(word, what, child.source) for word in child.text.split())
        else:
            values[tag] = child.text.strip() if tag == "pinned_to" else parse_number(child.text, what, child.source)
    if not {"size", "count"} <= values.keys():
        raise InputError("a soft body needs <size> and <count>, as in 1 0.5 and 11 6 for a cloth.", node.source)
    return SoftBody(**values, source=node.source)  # type: ignore[arg-type]
