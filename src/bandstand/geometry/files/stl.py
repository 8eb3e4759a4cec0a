"""Reads STL, binary and text. Its normals are not read: the winding says the same, and more reliably."""

import re
from dataclasses import replace

import numpy as np

from bandstand.geometry.files.reading import MeshContents, Unreadable, assemble, check_triangles, decode, numbers

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_stl(data: bytes) -> MeshContents:
    """Tell the two kinds apart by content: many binary files also start with ``solid``."""
    count = int.from_bytes(data[80:_HEADER], "little")
    if len(data) != _HEADER + count * _FACET.itemsize:
        start = decode(data[:2048])
        if "\0" not in start and re.search(r"^\s*(solid|facet)", start, re.IGNORECASE | re.MULTILINE):
            return _read_text(decode(data))
    return _read_binary(data, count)


def _read_binary(data: bytes, count: int) -> MeshContents:
    if len(data) < _HEADER:
        raise Unreadable(f"has only {len(data)} bytes, too few for an STL. Copy or export it again.")
    held, spare = divmod(len(data) - _HEADER, _FACET.itemsize)
    if held < count:
        raise Unreadable(
            f"says that it has {count:,} triangles and holds {held:,}: it is cut short, or no STL. Export it again."
        )
    contents = MeshContents()
    if held > count and not spare and data[_HEADER + count * _FACET.itemsize :].strip(b"\0 "):
        contents.note("repaired", f"the header counts {count:,} triangles, and the file holds {held:,}. All are used.")
        count = held
    check_triangles(count)
    contents.parts.append(assemble(np.frombuffer(data, _FACET, count, _HEADER)["corners"].reshape(-1, 3).astype(float)))
    return contents


def _read_text(text: str) -> MeshContents:
    check_triangles(text.count("endfacet"))
    contents = MeshContents()
    before, *solids = re.split(r"(?im)^[^\S\n]*solid\b(.*?)(?=facet\s+normal|$)", text)
    for name, body in [("", before), *zip(solids[::2], solids[1::2], strict=True)]:
        facets, *end = re.split(r"end ?solid", body.lower(), maxsplit=1)
        rows = re.findall(r"vertex\s+(\S+\s+\S+\s+\S+)", facets)
        if not rows:
            continue
        if not end and not facets.rstrip().endswith("endfacet"):
            raise Unreadable("ends in the middle of a facet: it is cut short. Export it again.", text.count("\n") + 1)
        if len(rows) != 3 * facets.count("endfacet"):
            raise Unreadable("has a facet without exactly three vertices. Export it again.")
        if not end:
            contents.note("repaired", "'endsolid' is missing, so the file may be cut short. What is there is used.")
        contents.parts.append(replace(assemble(numbers(" ".join(rows)).reshape(-1, 3)), name=name.strip()))
    return contents
