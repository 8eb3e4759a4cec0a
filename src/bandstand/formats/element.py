"""An XML element that knows where it was written, and whether a reader has taken notice of it."""

from collections.abc import Iterator
from enum import IntEnum

from bandstand.formats import limits
from bandstand.geometry.pose import Vector
from bandstand.scene.node import Node
from bandstand.scene.values import parse_boolean, parse_integer, parse_number, parse_numbers
from bandstand.support.errors import InputError, Source

UNSET = ("", "__default__")
"""How Gazebo's GUI writes a value that nobody gave."""
EXTENSION_PREFIX = "bandstand:"
XACRO_PREFIX = "xacro:"


class Use(IntEnum):
    """How much of an element a reader has taken notice of."""

    UNREAD = 0
    READ = 1
    WHOLE = 2
    """Everything inside it is accounted for too."""


class Element:
    """An XML element that records which of its children and attributes were read, so that the rest can be reported.

    A key is a path of tags that may end in an attribute: ``limit/lower``, ``origin/@xyz`` or ``@name``. `unread.report`
    does the reporting.
    """

    __slots__ = ("asked", "attributes", "children", "lead", "source", "tag", "text", "use")

    def __init__(self, tag: str, source: Source, attributes: dict[str, str] | None = None, text: str = "") -> None:
        self.tag = tag
        self.source = source
        self.attributes = {} if attributes is None else attributes
        self.text = text
        self.lead = ""
        """For a xacro directive, which may stand in the middle of a text: its parent's text before it."""
        self.children: list[Element] = []
        self.use = Use.UNREAD
        self.asked: tuple[str, ...] = ()

    def child(self, path: str) -> "Element | None":
        """Return the first element at `path`."""
        element = self
        for tag in path.split("/"):
            for child in element.children:
                if child.tag == tag:
                    element = child
                    element.use = element.use or Use.READ
                    break
            else:
                return None
        return element

    def all(self, *tags: str) -> list["Element"]:
        """Return the children that have one of `tags`, in the file's order."""
        children = [child for child in self.children if child.tag in tags]
        for child in children:
            child.use = child.use or Use.READ
        return children

    def attribute(self, name: str, default: str = "") -> str:
        """Return an attribute without its outer blanks, and mark it as read."""
        if name not in self.attributes:
            return default
        if name not in self.asked:
            self.asked += (name,)
        return self.attributes[name].strip()

    def required(self, key: str) -> str:
        """Return the text at `key`. Its absence is an error."""
        if text := self.string(key):
            return text
        wanted = f"the attribute {key[1:]}" if key.startswith("@") else _describe(key)
        raise InputError(f"{self} needs {wanted}. Add it.", self.source)

    def lookup(self, key: str) -> tuple[str, Source] | None:
        """Return the text at `key` and where it stands, or None if it is absent or empty."""
        path, _, name = key.partition("@")
        element = self.child(path.rstrip("/")) if path else self
        if element is None:
            return None
        text = element.attribute(name) if name else element.text
        return None if text in UNSET else (text, element.source)

    def string(self, key: str, default: str = "") -> str:
        """Return the text at `key`, or `default` if it is absent or empty."""
        found = self.lookup(key)
        return found[0] if found else default

    def optional_number(self, key: str, *, infinite: bool = False) -> float | None:
        """Return the number at `key`, or None. It must be finite, unless `infinite`."""
        found = self.lookup(key)
        return parse_number(found[0], self._what(key), found[1], infinite=infinite) if found else None

    def number(self, key: str, default: float, *, infinite: bool = False) -> float:
        """Return the number at `key`, or `default`. It must be finite, unless `infinite`."""
        number = self.optional_number(key, infinite=infinite)
        return default if number is None else number

    def numbers(self, key: str, count: int | tuple[int, ...]) -> tuple[float, ...] | None:
        """Read lengths, angles, masses or inertias, which must be small enough to compute with."""
        if not (found := self.lookup(key)):
            return None
        text, source = found
        if count == 1:
            numbers: tuple[float, ...] = (parse_number(text, self._what(key), source),)
        else:
            numbers = parse_numbers(text, count, self._what(key), source)
        if max(map(abs, numbers)) > limits.MAGNITUDE:
            raise InputError(f"{self._what(key)} is beyond the limit of {limits.MAGNITUDE:g}. Use SI units.", source)
        return numbers

    def quantity(self, key: str, default: float) -> float:
        """Return the length, angle or mass at `key`, within the bound of `numbers`, or `default`."""
        return (self.numbers(key, 1) or (default,))[0]

    def vector(self, key: str, default: Vector) -> Vector:
        """Return the three numbers at `key`, or `default`."""
        x, y, z = self.numbers(key, 3) or default
        return (x, y, z)

    def integer(self, key: str, default: int) -> int:
        """Return the whole number at `key`, or `default`."""
        found = self.lookup(key)
        return parse_integer(found[0], self._what(key), found[1]) if found else default

    def flag(self, key: str, default: bool) -> bool:
        """Return the boolean at `key`, or `default`."""
        found = self.lookup(key)
        return parse_boolean(found[0], self._what(key), found[1]) if found else default

    def where(self, path: str) -> Source:
        """Return where the element at `path` stands, or else where this one does."""
        return (self.child(path) or self).source

    def settle(self) -> None:
        """Declare that nothing inside this element needs reporting."""
        self.use = Use.WHOLE

    def node(self, *, without: tuple[str, ...] = ()) -> Node:
        """Hand the element on to whatever knows its meaning."""
        self.settle()
        children = tuple(child.node() for child in self.children if child.tag not in without)
        return Node(self.tag, self.text, dict(self.attributes), children, self.source)

    def extensions(self, *inside: str) -> tuple[Node, ...]:
        """Return the unread children with our own prefix, and those at any depth in the children tagged `inside`."""
        nodes: list[Node] = []
        for child in self.children:
            if child.tag.startswith(EXTENSION_PREFIX):
                nodes += [] if child.use == Use.READ else [child.node()]
            elif child.tag in inside:
                nodes += child.extensions(*{grandchild.tag for grandchild in child.children})
        return tuple(nodes)

    def walk(self) -> Iterator["Element"]:
        """Yield this element and all inside it, without marking any."""
        waiting = [self]
        while waiting:
            element = waiting.pop()
            yield element
            waiting += reversed(element.children)

    def add(self, tag: str, source: Source, text: str = "", **attributes: str) -> "Element":
        """Append a new child, and return it."""
        self.children.append(Element(tag, source, attributes, text))
        return self.children[-1]

    def copy(self) -> "Element":
        """Return a deep copy, with nothing read."""
        twin = Element(self.tag, self.source, dict(self.attributes), self.text)
        twin.children = [child.copy() for child in self.children]
        return twin

    def _what(self, key: str) -> str:
        if key.startswith("@"):
            key = f"{self.tag}/{key}"
        return _describe(key or self.tag)

    def __str__(self) -> str:
        name = self.attributes.get("name")
        return f"{self.tag} {name!r}" if name else f"<{self.tag}>"


def _describe(key: str) -> str:
    *outer, last = key.split("/")
    return f"the {last[1:]} of <{outer[-1]}>" if last.startswith("@") else f"<{last}>"
