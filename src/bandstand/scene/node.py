"""`Node`: the parameters of a sensor, plugin or controller, kept as the file nests them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bandstand.support.errors import NOWHERE, Source


@dataclass(frozen=True, slots=True)
class Node:
    """A name with a text, attributes and children. A prefixed name keeps its prefix, as in ``gz:type``."""

    tag: str
    text: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)
    children: tuple["Node", ...] = ()
    source: Source = field(default=NOWHERE, compare=False)

    def find_all(self, path: str) -> list["Node"]:
        """Return every node at a path such as ``scan/horizontal/samples``."""
        nodes = [self]
        for tag in path.split("/"):
            nodes = [child for node in nodes for child in node.children if child.tag == tag]
        return nodes

    def find(self, path: str) -> "Node | None":
        """Return the first node at a path, or None."""
        return next(iter(self.find_all(path)), None)
