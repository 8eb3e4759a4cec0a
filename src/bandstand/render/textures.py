"""Images as mip-maps, laid out for the kernels."""

import io
import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from bandstand.geometry.memo import Memo, Watch
from bandstand.geometry.pose import Array
from bandstand.render import surroundings
from bandstand.support.errors import InputError

MAX_SIDE = 4096
"""A larger texture is scaled down to this."""
_FORMATS = ("PNG", "JPEG", "BMP", "TGA", "TIFF", "GIF", "DDS", "WEBP", "PPM")
_SIDE_OF_SURROUNDINGS = 1024
_DDS_CUBE_FLAGS, _DDS_ALL_FACES = slice(112, 116), 0xFE00

Kind = Literal["values", "color", "albedo", "roughness", "surroundings"]
"""How an image is read. Values stay as they are, and the others are as gz-sim has them.

It takes an image with one channel as linear and any other as sRGB, so a grey albedo and a coloured map of roughness are
converted, but not the metalness in the latter's blue. Colours are kept as sRGB and averaged as light.
"""


class MipMap(NamedTuple):
    """An image at its full size, at half of that, and so on down to one texel."""

    sizes: tuple[tuple[int, int], ...]
    texels: NDArray[np.int32]
    """Each level from its bottom row up, with its first row and column repeated after its last. Red is the low byte."""
    has_holes: bool
    """Whether any of it is less than opaque."""
    shrunk: bool


_MIP_MAPS: Memo[MipMap] = Memo(256 * 2**20, lambda mip_map: mip_map.texels.nbytes)


def mip_map(texture: Path | bytes, kind: Kind = "values") -> MipMap:
    """Read an image, or raise an `InputError` that says why not."""

    def make(watch: Watch) -> MipMap:
        if not isinstance(texture, bytes):
            watch(Path(texture))
        if kind == "surroundings":
            return _halved(_disc(texture), in_light=True)
        image = _opened(texture)
        to_light, to_level = light_tables()
        if kind == "albedo" and image.mode == "L":
            image = image.point(to_level[::257].tolist())
        elif kind == "roughness" and image.mode != "L":
            image = image.point([round(light / 257) for light in to_light] * 2 + [*range(256)] * 2)
        return _halved(image.convert("RGBA"), in_light=kind in ("color", "albedo"))

    return _MIP_MAPS.get((texture, kind), make)


def linear(values: Array) -> Array:
    """Return the linear light of sRGB values from 0 to 1."""
    return np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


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
    """Return an image as RGBA, or as L if it has one channel."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(io.BytesIO(texture) if isinstance(texture, bytes) else texture, formats=_FORMATS) as image:
                if image.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip
                    return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
                return image.convert("L" if image.mode == "L" and "transparency" not in image.info else "RGBA")
    except UnidentifiedImageError:
        raise InputError(f"it is not an image in any of the formats {', '.join(_FORMATS)}") from None
    except Exception as error:  # each of Pillow's decoders has its own way to fail
        raise InputError(str(getattr(error, "strerror", None) or error).rstrip(".")) from error


def _disc(texture: Path | bytes) -> Image.Image:
    """Open a DDS cube map, of which Pillow reads only the first face, or else a panorama."""
    first = _opened(texture).convert("RGBA")
    data = texture if isinstance(texture, bytes) else texture.read_bytes()
    if data[:4] != b"DDS " or int.from_bytes(data[_DDS_CUBE_FLAGS], "little") & _DDS_ALL_FACES != _DDS_ALL_FACES:
        return Image.fromarray(surroundings.from_panorama(np.asarray(first), _SIDE_OF_SURROUNDINGS))
    header = 148 if data[84:88] == b"DX10" else 128
    size = (len(data) - header) // 6
    images = (_opened(data[:header] + data[header + face * size :][:size]).convert("RGBA") for face in range(6))
    faces = [np.asarray(each.resize((_SIDE_OF_SURROUNDINGS // 2,) * 2, Image.Resampling.BILINEAR)) for each in images]
    return Image.fromarray(surroundings.from_cube(faces, _SIDE_OF_SURROUNDINGS))


def _halved(image: Image.Image, *, in_light: bool) -> MipMap:
    """Return the mip-map of an RGBA image. With `in_light` it is sRGB, and its texels are averaged as linear light."""
    shrunk = max(image.size) > MAX_SIDE
    if shrunk:
        image = image.resize((min(image.width, MAX_SIDE), min(image.height, MAX_SIDE)), Image.Resampling.BOX)
    sizes = [image.size]
    while sizes[-1] != (1, 1):
        sizes.append((max(sizes[-1][0] // 2, 1), max(sizes[-1][1] // 2, 1)))
    levels = [image]
    for size in sizes[1:]:
        levels.append((_shrunk_in_light if in_light else _shrunk)(levels[-1], size))
    texels = [np.pad(np.asarray(level).view("<i4")[::-1, :, 0], (0, 1), "wrap").ravel() for level in levels]
    has_holes = bool((texels[0] >> 24 != -1).any())
    return MipMap(tuple(sizes), np.concatenate(texels), has_holes, shrunk)


def _shrunk(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.BOX)


def _shrunk_in_light(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    to_light, to_level = light_tables()
    *colors, alpha = image.split()
    lights = (np.asarray(_shrunk(band.point(to_light, "F"), size)) for band in colors)
    bands = [Image.fromarray(to_level.take((light + 0.5).astype(np.uint16))) for light in lights]
    return Image.merge("RGBA", [*bands, _shrunk(alpha, size)])


@cache
def light_tables() -> tuple[list[float], NDArray[np.uint8]]:
    """Return the light of each sRGB level, from 0 to 65535, and the nearest level for each light."""
    halves = 65535 * linear(np.arange(511) / 510)
    return halves[::2].tolist(), np.searchsorted(halves[1::2], np.arange(65536)).astype(np.uint8)
