"""What the readers of meshes, terrain and materials share: limits, errors, text, numbers and indices."""

import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.material import Color
from bandstand.geometry.mesh import Indices, TriangleMesh, distinct_rows, unit
from bandstand.geometry.polygons import split_polygons
from bandstand.geometry.pose import Array
from bandstand.support.errors import Kind
from bandstand.support.text import decode as decode_text

MAX_BYTES = 256 * 2**20
MAX_TRIANGLES = 5_000_000
"""In one file, counting each instance."""
MAX_NODES = 100_000
"""In one file's scene, counting each instance."""
MAX_DEPTH = 200
MAX_COORDINATE = 1e12

VERTEX_COLORS = "colours of vertices are not drawn. Bake them into a texture."
UNDRAWN_MAP = "a material has a kind of map that neither Gazebo draws from this format, and it is left out."


class Unreadable(Exception):
    """What is wrong with a file, as the rest of a sentence that starts with its name. It becomes an `InputError`."""

    def __init__(self, problem: str, line: int | None = 0) -> None:
        super().__init__(problem)
        self.line = line or 0

    def about(self, path: Path) -> str:
        """Return the whole sentence, starting with the file's path and the line."""
        return f"{path}{f', line {self.line},' if self.line else ''} {self}"


@dataclass
class MeshContents:
    """What a mesh file holds. Its textures are still as the file names them, so it does not depend on its folder."""

    parts: list[TriangleMesh] = field(default_factory=list)
    notes: dict[str, tuple[Kind, int]] = field(default_factory=dict)
    """Findings: each message, with its kind and the first line that it concerns."""
    libraries: list[str] = field(default_factory=list)
    """The files that define its materials."""

    def note(self, kind: Kind, message: str, line: int | None = 0) -> None:
        """Record a finding, unless the same message is already there."""
        self.notes.setdefault(message, (kind, line or 0))

    def looked_up(self, table: Array, indices: Indices, line: int | None = 0) -> Array | None:
        """Return the normal or texture coordinate of each corner: zeros where its index is -1, and None if all are."""
        if not len(table) or (indices == -1).all():
            return None
        listed = (indices >= 0) & (indices < len(table))
        if (indices[~listed] != -1).any():
            self.note(
                "repaired", "some faces use normals or texture coordinates that are not listed, and go without.", line
            )
        return np.where(listed[:, None], table[np.where(listed, indices, 0)], 0.0)


def read_file(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Return the bytes of an ordinary file that is neither empty nor too large."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("is not a file. Name the file itself.")
        if status.st_size > limit:
            raise Unreadable(f"is {status.st_size / 2**20:.0f} MiB, past the limit of {limit >> 20} MiB. Simplify it.")
        data = path.read_bytes()
    except (OSError, ValueError) as error:
        raise Unreadable(f"cannot be opened: {getattr(error, 'strerror', error)}. Check its path.") from error
    if not data:
        raise Unreadable("is empty. Copy or export it again.")
    if data.startswith(b"version https://git-lfs"):
        raise Unreadable("is only a Git LFS pointer. Run `git lfs pull` in its repository.")
    return data


def decode(data: bytes) -> str:
    """Return the text of a file with plain line ends, and without the padding that some exporters end it with."""
    return decode_text(data).replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a")


def check_triangles(count: int) -> None:
    """Raise `Unreadable` if a file has too many triangles."""
    if count > MAX_TRIANGLES:
        raise Unreadable(f"has at least {count:,} triangles, past the limit of {MAX_TRIANGLES:,}. Simplify it.")


def check_nodes(count: int, depth: int) -> None:
    """Raise `Unreadable` if a scene has too many nodes, or nests them too deeply."""
    if depth > MAX_DEPTH:
        raise Unreadable(f"nests nodes more than {MAX_DEPTH} deep, or inside themselves. Flatten its scene.")
    if count > MAX_NODES:
        raise Unreadable(f"has more than {MAX_NODES:,} nodes, counting each instance. Join its objects.")


def numbers(text: str | None, line: int | None = 0, dtype: type = float) -> NDArray[Any]:
    """Read numbers with white space between them. What old Windows exporters write for NaN is NaN."""
    words = (text or "").split()
    try:
        return np.array(words, dtype)
    except (ValueError, OverflowError):
        return np.array([_number(word, line, dtype) for word in words], dtype)


def _number(word: str, line: int | None, dtype: type) -> Any:
    if dtype is float and re.match(r"[+-]?(1\.#(IND|QNAN|INF)|nan\()", word):
        return np.nan
    try:
        return np.array(word, dtype)
    except (ValueError, OverflowError):
        remedy = "Export it with decimal points, not commas." if "," in word else "Export it again."
        wanted = "a number" if dtype is float else "an index"
        raise Unreadable(f"has {word[:40]!r} where {wanted} belongs. {remedy}", line) from None


def color(values: Iterable[float], opacity: float = 1.0) -> Color:
    """Make a colour of up to four values, each held between 0 and 1. One value is a grey."""
    given = list(values)[:4] or [0.0]
    red, green, blue, alpha = np.clip(np.nan_to_num([*(given * 3)[:3], (*given[3:], 1.0)[0] * opacity]), 0, 1).tolist()
    return (red, green, blue, alpha)


def check_indices(indices: Indices, count: int, line: int | None = 0) -> None:
    """Raise `Unreadable` unless every index names one of `count` vertices."""
    if len(indices) and not 0 <= indices.min() <= indices.max() < count:
        raise Unreadable(f"has a face that uses a vertex beyond the {count:,} it lists. Export it again.", line)


def check_vertices(vertices: Array, line: int | None = 0) -> None:
    """Raise `Unreadable` if a coordinate is NaN or beyond `MAX_COORDINATE`."""
    if not np.abs(vertices).max(initial=0) < MAX_COORDINATE:
        raise Unreadable("has a vertex that is not a number, or absurdly far away. Export it again.", line)


def assemble(
    corners: Array,
    sizes: Indices | None = None,
    normals: Array | None = None,
    uv: Array | None = None,
    second_uv: Array | None = None,
) -> TriangleMesh:
    """Make a mesh from the values at each corner of polygons of `sizes`, or of triangles. Equal corners are shared."""
    check_triangles(len(corners) // 3 if sizes is None else int(np.maximum(sizes - 2, 0).sum()))
    check_vertices(corners)
    faces = np.arange(len(corners)).reshape(-1, 3) if sizes is None else split_polygons(corners, sizes)
    if normals is not None:
        normals = unit(np.nan_to_num(normals, posinf=0, neginf=0))
        if (lacking := ~normals.any(axis=1)).any():
            flat = np.zeros_like(normals)
            flat[faces] = unit(np.cross(*np.diff(corners[faces], axis=1).swapaxes(0, 1)))[:, None]
            normals[lacking] = flat[lacking]
    uv, second_uv = (
        None if each is None else np.where(np.abs(each) < MAX_COORDINATE, each, 0) for each in (uv, second_uv)
    )
    used = faces.ravel()
    given = [values for values in (corners, normals, uv, second_uv) if values is not None]
    kept, labels = distinct_rows(np.hstack(given)[used])
    kept = used[kept]
    return TriangleMesh(
        vertices=corners[kept],
        faces=labels.reshape(-1, 3).astype(np.int32),
        normals=None if normals is None else normals[kept].astype(np.float32),
        uv=None if uv is None else uv[kept].astype(np.float32),
        second_uv=None if second_uv is None else second_uv[kept].astype(np.float32),
    )


def strip_corners(count: int) -> Indices:
    """Return the corners of the triangles of a strip of `count` vertices."""
    first = np.arange(max(count - 2, 0))
    return np.stack((first, first + 1 + first % 2, first + 2 - first % 2), axis=1).ravel()


def fan_corners(count: int) -> Indices:
    """Return the corners of the triangles of a fan of `count` vertices."""
    second = np.arange(1, max(count - 1, 1))
    return np.stack((0 * second, second, second + 1), axis=1).ravel()
