"""Reads and writes OctoMap's streams: an octree 16 levels deep, written depth first, with zero at its centre.

Child i of a node is its upper half in x if i & 1, in y if i & 2 and in z if i & 4. A binary stream has two bits for
each child of each inner node: 0 unknown, 1 free, 2 occupied, 3 inner. A full one has, for every node, its log-odds and
a byte that says which children follow.
"""

import re
from typing import Any

import numpy as np

from bandstand.mapping.blocks import SIDE, Blocks, Cells, Values
from bandstand.support.errors import InputError
from bandstand.support.jit import lean_kernel

_DEPTH = 16
_CENTRE = 1 << (_DEPTH - 1)
_FIRST_LINES = {True: b"# Octomap OcTree binary file", False: b"# Octomap OcTree file"}
_NODE_BYTES = {"OcTree": 5, "OcTreeStamped": 5, "ColorOcTree": 8}
_TRUNCATED, _TOO_DEEP = -1, -2
_FREE, _OCCUPIED, _INNER = 1, 2, 3
_X, _Y, _Z, _WIDTH, _CONTENT, _COLUMNS = range(6)
"""The row of a node: its lower corner and width in cells, and for a leaf its state (binary) or its number (full)."""


def header(binary: bool, nodes: int, resolution: float) -> bytes:
    """Return the text that comes before the stream in a ``.bt`` file, or if not `binary` in an ``.ot`` file."""
    return _FIRST_LINES[binary] + f"\nid OcTree\nsize {nodes}\nres {resolution!r}\ndata\n".encode()


def parse(content: bytes) -> tuple[bool, str, float, bytes]:
    """Split a file into whether it is binary, its kind of tree, its resolution and its stream."""
    binary = content.startswith(_FIRST_LINES[True])
    if not binary and not content.startswith(_FIRST_LINES[False]):
        raise InputError("this is not an OctoMap file, whose first line is '# Octomap OcTree …'. Give a .bt or .ot.")
    if not (end := re.search(rb"^data[ \r]*\n", content, re.MULTILINE)):
        raise InputError("this file is truncated: it ends within its header. Copy or save it again.")
    words = dict(re.findall(r"^(\w+)[ \t]+(\S+)", content[: end.start()].decode("latin-1"), re.MULTILINE))
    try:
        kind, resolution, nodes = words["id"], float(words["res"]), int(words["size"])
    except (KeyError, ValueError):
        raise InputError("its header needs an id, a size and a res. Save it again.") from None
    if nodes and end.end() == len(content):
        raise InputError("this file is truncated: it ends after its header. Copy or save it again.")
    return binary, "OcTree" if kind == "1" else kind, resolution, content[end.end() :] if nodes else b""


def encode(blocks: Blocks, threshold: np.float32 | None) -> tuple[bytes, int]:
    """Return a stream and its number of nodes: binary, or without a `threshold` full. Equal siblings are merged."""
    codes, values = _in_tree_order(blocks)
    if not len(codes):
        return b"", 0
    if threshold is not None:
        values = (values >= threshold).astype(np.float32)
    children = np.zeros(len(codes), np.uint16)
    levels = []
    # From the leaves up: merge eight equal siblings into their parent, and note which children each parent keeps.
    for height in range(_DEPTH):
        starts = np.flatnonzero(np.diff(codes >> 3, prepend=-1))
        counts, highest = np.diff(starts, append=len(codes)), np.maximum.reduceat(values, starts)
        merged = (counts == 8) & (np.minimum.reduceat(values, starts) == highest) & (height < _DEPTH - 1)
        merged &= np.maximum.reduceat(children, starts) == 0
        kept, index = ~merged.repeat(counts), (codes & 7).astype(np.uint16)
        levels.append((codes[kept] << 3 * height, values[kept], children[kept]))
        if threshold is None:
            bits = np.uint16(1) << index
        else:
            bits = np.where(children, _INNER, _FREE + values).astype(np.uint16) << 2 * index
        codes, values, children = codes[starts] >> 3, highest, np.bitwise_or.reduceat(bits, starts) * ~merged
    levels.append((codes, values, children))
    codes, values, children = map(np.concatenate, zip(*reversed(levels), strict=True))
    # Sorted by Morton code, with parents ahead of their first child, the nodes are in depth-first order.
    order = np.argsort(codes, kind="stable")
    values, children = values[order], children[order]
    if threshold is not None:
        return children[children != 0].astype("<u2").tobytes(), len(codes)
    return np.rec.fromarrays((values, children), dtype="<f4,u1").tobytes(), len(codes)


def decode(data: bytes, kind: str, clamp: Values | None, blocks: Blocks) -> None:
    """Fill blocks from a stream: a binary one, whose states become the two values of `clamp`, or else a full one."""
    if clamp is None and kind not in _NODE_BYTES:
        raise InputError(f"this holds a tree of kind {kind!r}. Only {', '.join(_NODE_BYTES)} can be read.")
    if not data:
        return
    stream, size = np.frombuffer(bytearray(data), np.uint8), 2 if clamp is not None else _NODE_BYTES[kind]
    stack = np.empty((8 * _DEPTH + 8, _COLUMNS), np.int64)
    count = _walk(stream, size, stack, np.empty((0, _COLUMNS), np.int32))
    if count == _TRUNCATED:
        raise InputError(f"this map is truncated: its tree is unfinished after {len(data):,} bytes. Save it again.")
    if count == _TOO_DEEP:
        raise InputError(f"this map is damaged: its tree is more than {_DEPTH} levels deep. Save it again.")
    leaves = np.empty((count, _COLUMNS), np.int32)
    _walk(stream, size, stack, leaves)
    if clamp is None:
        values = (
            stream[: len(stream) // size * size].reshape(-1, size)[leaves[:, _CONTENT], :4].copy().view("<f4").ravel()
        )
    else:
        values = clamp[leaves[:, _CONTENT] - _FREE]
    for side in np.unique(leaves[:, _WIDTH])[::-1].tolist():
        chosen = leaves[:, _WIDTH] == side
        blocks.write(leaves[chosen, _X : _Z + 1].astype(np.int64) - _CENTRE, values[chosen], side)


def _interleaved(cells: Cells) -> Cells:
    codes = np.zeros(len(cells), np.int64)
    for bit in range(_DEPTH):
        codes |= (cells >> bit & 1) @ (1, 2, 4) << 3 * bit
    return codes


def _in_tree_order(blocks: Blocks) -> tuple[Cells, Values]:
    """Return the Morton codes of the known cells, ascending, and their values."""
    corners = blocks.places * SIDE + _CENTRE
    if ((corners < 0) | (corners >= 2 * _CENTRE)).any():
        raise InputError(f"OctoMap's formats reach {_CENTRE:,} cells from zero, and this map goes further. Use .ply.")
    codes, within = _interleaved(corners), np.argsort(_interleaved(np.indices((SIDE,) * 3).reshape(3, -1).T))
    order = np.argsort(codes)
    values = blocks.values.reshape(-1, SIDE**3)[order].take(within, axis=1).ravel()
    known = np.flatnonzero(~np.isnan(values))
    return codes[order][known >> 12] | known & 4095, values[known]


@lean_kernel
def _walk(stream: Any, size: int, stack: Any, leaves: Any) -> int:
    """Walk a stream depth first, count its leaves and, given room, list them. A node takes `size` bytes."""
    waiting, node, count = 1, 0, 0
    stack[0, _X], stack[0, _Y], stack[0, _Z], stack[0, _WIDTH] = 0, 0, 0, 2 * _CENTRE
    while waiting:
        waiting -= 1
        x, y, z, side = stack[waiting, _X], stack[waiting, _Y], stack[waiting, _Z], stack[waiting, _WIDTH]
        if (node + 1) * size > len(stream):
            return _TRUNCATED
        bits = np.int64(stream[(node + 1) * size - 1])
        if size == 2:
            bits = bits << 8 | np.int64(stream[node * size])
        elif not bits:
            if len(leaves):
                leaves[count, _X], leaves[count, _Y], leaves[count, _Z] = x, y, z
                leaves[count, _WIDTH], leaves[count, _CONTENT] = side, node
            count += 1
        if bits and side == 1:
            return _TOO_DEEP
        node, half = node + 1, side // 2
        for child in range(7, -1, -1):
            state = bits >> 2 * child & 3 if size == 2 else _INNER * (bits >> child & 1)
            corner = (x + half * (child & 1), y + half * (child >> 1 & 1), z + half * (child >> 2))
            if state == _INNER:
                stack[waiting, _X], stack[waiting, _Y], stack[waiting, _Z] = corner
                stack[waiting, _WIDTH] = half
                waiting += 1
            elif state:
                if len(leaves):
                    leaves[count, _X], leaves[count, _Y], leaves[count, _Z] = corner
                    leaves[count, _WIDTH], leaves[count, _CONTENT] = half, state
                count += 1
    return count
