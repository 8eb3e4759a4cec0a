"""How much a file may ask MuJoCo to generate. A few bytes of MJCF can otherwise ask for all memory."""

import re
from collections.abc import Iterable
from math import prod

from bandstand.scene.node import Node
from bandstand.support.errors import InputError

DEEPEST_INCLUDE = 32
MOST_INCLUDES = 1000
MOST_ELEMENTS = 100_000
"""After every ``<replicate>``, ``<composite>``, ``<flexcomp>`` and ``<attach>`` is expanded."""
MOST_SAMPLES = 100_000_000
"""In all generated textures, height fields and tables together."""
FINEST_MESH = 1000
"""The largest parameter of a built-in mesh."""

_SAMPLES = {"texture": ("width", "height"), "hfield": ("nrow", "ncol"), "numeric": ("size",)}


def require_modest(roots: Iterable[Node]) -> None:
    """Refuse models that would expand past the limits. Each must come after those that it attaches."""
    largest, samples = 0.0, 0.0
    for root in roots:
        largest = max(largest, _elements(root, largest))
        for node in (node for section in root.children for node in section.children):
            samples += prod(_product(node, key) for key in _SAMPLES.get(node.tag, ())) * _product(node, "nsample")
            if samples > MOST_SAMPLES:
                raise InputError(f"the file generates over {MOST_SAMPLES:,} samples. Make this smaller.", node.source)
            if node.tag == "mesh" and max(_numbers(node, "params"), default=0) > FINEST_MESH:
                raise InputError(f"a built-in mesh takes params up to {FINEST_MESH}. Make it coarser.", node.source)


def _elements(node: Node, attached: float) -> float:
    count = attached if node.tag == "attach" else 1 + sum(_elements(child, attached) for child in node.children)
    count *= _product(node, "count")
    if count > MOST_ELEMENTS:
        raise InputError(f"<{node.tag}> makes more than {MOST_ELEMENTS:,} elements. Ask for fewer.", node.source)
    return count


def _numbers(node: Node, key: str) -> list[float]:
    words = re.findall(r"\d+\.?\d*(?:[eE]\+?\d+)?", node.attributes.get(key, ""))
    return [float(word) for word in words]


def _product(node: Node, key: str) -> float:
    return prod(max(number, 1.0) for number in _numbers(node, key))
