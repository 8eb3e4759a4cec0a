"""Trees of nodes, and the XML text for them."""

import re
from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape

from bandstand.geometry.pose import Pose
from bandstand.scene.node import Node
from bandstand.support.errors import InputError

Value = str | bool | float | tuple[float, ...]

_NAMESPACES = {"gz": "http://gazebosim.org/schema", "ignition": "http://ignitionrobotics.org/schema"}
_IN_ATTRIBUTES = {'"': "&quot;", "\n": "&#10;", "\t": "&#9;", "\r": "&#13;"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def spell(value: Value) -> str:
    """Return a value as XML holds it. A number reads back as exactly the same number."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, tuple):
        return " ".join(map(spell, value))
    return repr(float(value) + 0.0).removesuffix(".0")


def rounded(values: Iterable[float]) -> tuple[float, ...]:
    """Drop the noise that composing poses leaves in the last digits of lengths, angles and directions."""
    return tuple(short if abs((short := round(value, 9)) - value) < 1e-12 else value for value in map(float, values))


def is_identity(pose: Pose) -> bool:
    """Whether a pose neither moves nor turns, once it is `rounded`."""
    return not any(rounded((*pose.xyz, *pose.wxyz[1:])))


def element(tag: str, /, *children: Node | None, **attributes: Value | None) -> Node:
    """Make an element, without the children and attributes that are None."""
    spelt = {name: spell(value) for name, value in attributes.items() if value is not None}
    return Node(tag, "", spelt, tuple(child for child in children if child is not None))


def group(tag: str, /, *children: Node | None, **attributes: Value | None) -> Node | None:
    """Make an element only if it has children."""
    node = element(tag, *children, **attributes)
    return node if node.children else None


def leaf(tag: str, value: Value) -> Node:
    """Return an element that holds only a value."""
    return Node(tag, spell(value))


def optional(tag: str, value: Value | None, default: Value | None = None) -> Node | None:
    """Make an element with a value, unless that is None or what a reader assumes anyway."""
    return None if value is None or value == default else leaf(tag, value)


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all below it, in the order of the document."""
    yield node
    for child in node.children:
        yield from walk(child)


def document(root: Node) -> str:
    """Return the text of a file, with every prefix that is used declared on the root."""
    names = (name for node in walk(root) for name in (node.tag, *node.attributes))
    prefixes = sorted({name.partition(":")[0] for name in names if ":" in name} - {"xml", "xmlns"})
    declared = {f"xmlns:{prefix}": _NAMESPACES.get(prefix, f"urn:{prefix}") for prefix in prefixes}
    root = Node(root.tag, root.text, {**root.attributes, **declared}, root.children)
    text = "\n".join(('<?xml version="1.0" encoding="UTF-8"?>', *_lines(root, ""), ""))
    if wrong := _NOT_XML.search(text):
        around = text[max(wrong.start() - 30, 0) : wrong.end() + 30]
        raise InputError(f"XML cannot hold the character {wrong[0]!r}, in {around!r}. Take it out of that name.")
    return text


def _lines(node: Node, indent: str) -> Iterator[str]:
    attributes = "".join(f' {name}="{escape(value, _IN_ATTRIBUTES)}"' for name, value in node.attributes.items())
    opening = f"{indent}<{node.tag}{attributes}"
    if node.children:
        yield f"{opening}>{escape(node.text)}"
        for child in node.children:
            yield from _lines(child, indent + "  ")
        yield f"{indent}</{node.tag}>"
    else:
        yield f"{opening}>{escape(node.text)}</{node.tag}>" if node.text else f"{opening}/>"
