"""Images as mip-maps, laid out for the kernels."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from bandstand.geometry.memo import Memo, Watch
from bandstand.support.errors import InputError

MAX_SIDE = 4096
"""A larger texture is scaled down to this."""
_FORMATS = ("PNG", "JPEG", "BMP", "TGA", "TIFF", "GIF", "DDS", "WEBP", "PPM")


class MipMap(NamedTuple):
    """An image at its full size, at half of that, and so on down to one texel."""

    sizes: tuple[tuple[int, int], ...]
    texels: NDArray[np.int32]
    """Each level from its bottom row up, with its first row and column repeated after its last. Red is the low byte."""
    has_holes: bool
    """Whether any of it is less than opaque."""
    shrunk: bool


_MIP_MAPS: Memo[MipMap] = Memo(256 * 2**20, lambda mip_map: mip_map.texels.nbytes)


def mip_map(texture: Path | bytes) -> MipMap:
    """Read an image, or raise an `InputError` that says why not."""

    def make(watch: Watch) -> MipMap:
        if not isinstance(texture, bytes):
            watch(Path(texture))
        return _halved(_opened(texture))

    return _MIP_MAPS.get(texture, make)


def pooled(mip_maps: Iterable[MipMap]) -> tuple[NDArray[np.int32], NDArray[np.int32], list[int]]:
    """Return one table of levels and one of texels, which start with a white texel, and each mip-map's first level."""
    levels, texels, firsts, start = [(0, 1 | 1 << 16)], [np.full(4, -1, np.int32)], [], 4
    for each in mip_maps:
        firsts.append(len(levels))
        texels.append(each.texels)
        for width, height in each.sizes:
            levels.append((start, width | height << 16))
            start += (width + 1) * (height + 1)
    if start >= 2**31:
        raise InputError("the world's textures take more than 8 GB. Use fewer or smaller ones.")
    return np.array(levels, np.int32), np.concatenate(texels), firsts


def _opened(texture: Path | bytes) -> Image.Image:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(io.BytesIO(texture) if isinstance(texture, bytes) else texture, formats=_FORMATS) as image:
                if image.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip
                    return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGBA")
                return image.convert("RGBA")
    except UnidentifiedImageError:
        raise InputError(f"it is not an image in any of the formats {', '.join(_FORMATS)}") from None
    except Exception as error:  # each of Pillow's decoders has its own way to fail
        raise InputError(str(getattr(error, "strerror", None) or error).rstrip(".")) from error


def _halved(image: Image.Image) -> MipMap:
    shrunk = max(image.size) > MAX_SIDE
    if shrunk:
        image = image.resize((min(image.width, MAX_SIDE), min(image.height, MAX_SIDE)), Image.Resampling.BOX)
    levels = [image]
    while image.size != (1, 1):
        image = image.resize((max(image.width // 2, 1), max(image.height // 2, 1)), Image.Resampling.BOX)
        levels.append(image)
    texels = [np.pad(np.asarray(level).view("<i4")[::-1, :, 0], (0, 1), "wrap").ravel() for level in levels]
    has_holes = bool((texels[0] >> 24 != -1).any())
    return MipMap(tuple(level.size for level in levels), np.concatenate(texels), has_holes, shrunk)
