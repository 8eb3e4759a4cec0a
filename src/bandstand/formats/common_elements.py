"""Reads the elements that SDF and URDF write alike, and names what passes from URDF through SDF."""

from collections.abc import Collection

from bandstand.formats.element import Element
from bandstand.support.errors import Findings, InputError

MERGED_INTO = "urdf merged into"
"""The attribute, which no file can hold, that names the link into which Gazebo merges a URDF's link."""
SAFETY = "urdf safety"
"""The tag, which no file can have, under which URDF's soft limits pass through an ``<axis>``."""


def color_parts(element: Element, key: str, findings: Findings) -> tuple[float, ...] | None:
    """Read three or four parts. Gazebo opens a file with too few or too many, or with commas between them."""
    try:
        return element.numbers(key, (4, 3))
    except InputError as error:
        if set(element.string(key)) - set("0123456789.,- \t\n"):
            raise
        findings.ignored(error.source, f"a colour is left out: {error.message}", impact="appearance")
        return None


def first_shape(geometry: Element, tags: Collection[str], findings: Findings) -> Element | None:
    """Return the shape in a ``<geometry>``, which holds just one, or else any number of polylines."""
    shapes = geometry.all(*tags)
    for other in shapes[1:]:
        if not other.tag == shapes[0].tag == "polyline":
            findings.ignored(other.source, f"a <geometry> holds one shape, so this <{other.tag}> is left out.")
            other.settle()
    return shapes[0] if shapes else None
