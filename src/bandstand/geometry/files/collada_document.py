"""Parses the XML of a COLLADA file, and follows the references between its elements."""

import re
from typing import Any
from urllib.parse import unquote

from lxml import etree

from bandstand.geometry.files.reading import Unreadable, decode

Element = Any
"""An lxml element. The stubs for lxml lack much of what is used here."""


class ColladaDocument:
    """Parses without entities, external files or namespaces."""

    def __init__(self, data: bytes) -> None:
        text = decode(data)
        if "<!ENTITY" in text:
            raise Unreadable("declares XML entities, which are never expanded. Remove its <!DOCTYPE>.")
        start = re.search(r"<(\w+:)?COLLADA\b", text)
        if start is None:
            raise Unreadable("has no <COLLADA> element. Check that it is the right file.")
        if not re.search(r"</(\w+:)?COLLADA\s*>", text[text.rfind("COLLADA") - 40 :]) and "</COLLADA" not in text:
            raise Unreadable("ends before </COLLADA>: it is cut short. Copy or export it again.", text.count("\n") + 1)
        # Leaving out the prologue leaves no DTD to load and no declared encoding to disagree with.
        body = "\n" * text.count("\n", 0, start.start()) + text[start.start() :]
        parser: Any = etree.XMLParser(
            resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True, recover=True
        )
        self.root: Element = etree.fromstring(body.encode(errors="replace"), parser)
        for error in parser.error_log:
            # Stray characters in names and comments are common, and Gazebo passes over them. Lost structure is not.
            if self.root is None or re.search("TAG_|GT_REQ|RESOURCE|INTERNAL|NOT_FINISHED", error.type_name):
                raise Unreadable(f"is not well-formed XML: {error.message.strip()}. Export it again.", error.line)
        self._by_id: dict[tuple[str, str], Element] = {}
        for element in self.root.iter(etree.Element):
            try:
                element.tag = element.tag.rpartition("}")[2].rpartition(":")[2]
            except ValueError:
                element.tag = "unknown"
            if (name := element.get("id")) is not None:
                self._by_id.setdefault((element.tag, name), element)

    def find(self, tag: str, reference: str) -> Element | None:
        """Return the element of a kind that an id or a ``#id`` names."""
        name = reference.strip().removeprefix("#")
        return self._by_id.get((tag, name), self._by_id.get((tag, unquote(name))))

    def target(self, element: Element, tag: str, attribute: str = "url") -> Element | None:
        """Return the element of the kind `tag` that an attribute of `element` refers to, if there is one."""
        return self.find(tag, element.get(attribute, ""))
