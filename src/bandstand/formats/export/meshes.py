"""Triangles and pixels as the contents of OBJ and PNG files, which every simulator reads."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.mesh import TriangleMesh


def obj_bytes(parts: Iterable[TriangleMesh], *, library: str = "") -> bytes:
    """Return the parts as one object. With a material `library`, each uses the material ``part_<index>`` in it."""
    pieces = [f"mtllib {library}\n"] if library else []
    counts = {"v": 0, "vt": 0, "vn": 0}
    for index, part in enumerate(parts):
        columns = []
        for key, values in (("v", part.vertices), ("vt", part.uv), ("vn", part.normals)):
            if values is not None:
                digits = 9 if np.abs(values).max(initial=0) < 1000 else 15  # a survey's vertices may be in UTM
                pieces.append(_rows(key + f" %.{digits}g" * values.shape[1] + "\n", values))
                columns.append(part.faces + counts[key] + 1)
                counts[key] += len(values)
        corner = "%d" + ("/%d" if part.uv is not None else "/" * (part.normals is not None))
        corner += "/%d" * (part.normals is not None)
        pieces.append(f"usemtl part_{index}\n" if library else "")
        pieces.append(_rows(f"f {corner} {corner} {corner}\n", np.stack(columns, axis=-1)))
    return "".join(pieces).encode()


def png_bytes(pixels: NDArray[Any]) -> bytes:
    """Return rows of pixels, from the top, as the contents of a PNG file."""
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(pixels)).save(buffer, "PNG")
    return buffer.getvalue()


def image_suffix(content: bytes) -> str:
    """Return the extension for an image that a mesh embeds."""
    return ".jpg" if content.startswith(b"\xff\xd8") else ".png"


def _rows(pattern: str, values: NDArray[Any]) -> str:
    return (pattern * len(values)) % tuple(values.ravel().tolist())
