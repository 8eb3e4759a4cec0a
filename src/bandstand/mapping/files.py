"""Reads and writes the files of maps. Each is written whole or not at all."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bandstand.mapping.pictures import height_colors
from bandstand.support.errors import InputError
from bandstand.support.storage import replacing, unreadable


def suffix(path: str | Path, known: tuple[str, ...], what: str) -> str:
    """Return a file's ending in lower case, or refuse one that `what` cannot be saved with."""
    if (found := Path(path).suffix.lower()) not in known:
        raise InputError(f"cannot save {what} as {path}. End its name in one of {', '.join(known)}.")
    return found


def read(path: str | Path) -> bytes:
    """Return a file's bytes, or raise an `InputError` that says why not."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None


def write(path: str | Path, content: bytes) -> None:
    """Replace a file with some bytes."""
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(content)


def write_image(path: str | Path, pixels: NDArray[np.uint8]) -> None:
    """Replace a file with an image of grey or RGB pixels, in the format of its ending."""
    from PIL import Image

    with replacing(Path(path)) as scratch:
        Image.fromarray(pixels).save(scratch)


def coordinate_type(centres: NDArray[np.float64], resolution: float) -> str:
    """Return NumPy's name for 32-bit numbers if they place cells to 1% of their width, and otherwise for doubles."""
    return "<f4" if np.abs(centres).max(initial=0) < 2**16 * resolution else "<f8"


def ply(centres: NDArray[np.float64], resolution: float) -> bytes:
    """Return a PLY file of points, coloured by height. Those far from zero are doubles."""
    kind = coordinate_type(centres, resolution)
    name = "float" if kind == "<f4" else "double"
    lines = ["ply", "format binary_little_endian 1.0", f"comment centres of cells {resolution!r} m wide"]
    lines += [f"element vertex {len(centres)}", *(f"property {name} {axis}" for axis in "xyz")]
    lines += [*(f"property uchar {color}" for color in ("red", "green", "blue")), "end_header\n"]
    vertices = np.rec.fromarrays((*centres.T, *height_colors(centres[:, 2]).T), dtype=f"{kind},{kind},{kind},u1,u1,u1")
    return "\n".join(lines).encode() + vertices.tobytes()
