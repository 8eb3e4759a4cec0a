"""Reads and writes the XML of Gazebo's files, which is often not well formed."""

import re
import xml.etree.ElementTree as ET
from pathlib import Path

_COLON = "__COLON__"
"""Stands in a name for the colon after a prefix, which Gazebo's files use without declaring."""


def parse_loosely(text: str) -> ET.Element:
    """Read XML as loosely as Gazebo does."""
    text = re.sub(r"<\?xml.*?\?>|<!--.*?-->", "", text, flags=re.DOTALL)
    text = re.sub(r"""(["'])(?=(name|filename|type)=)""", r"\1 ", text)  # TinyXML needs no space between attributes
    text = text.replace("gz::system_priority", "gz:system_priority")
    return ET.fromstring(re.sub(r"(</?|\s)(gz|ignition|gazebo|experimental|xmlns):(?=\w)", rf"\1\2{_COLON}", text))


def child_of(parent: ET.Element, tag: str, **attributes: str) -> ET.Element:
    """Return the first child with a tag, which is added if there is none."""
    found = parent.find(tag)
    return ET.SubElement(parent, tag, attributes) if found is None else found


def write_tree(tree: ET.Element, file: Path) -> None:
    """Write what `parse_loosely` read."""
    file.write_text('<?xml version="1.0"?>' + ET.tostring(tree, encoding="unicode").replace(_COLON, ":"))
