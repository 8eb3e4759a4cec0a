"""Reads an environment map, and works out how to draw directions towards its bright parts."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.files.reading import Unreadable, read_file
from bandstand.geometry.memo import Memo, Watch
from bandstand.geometry.pose import Vector
from bandstand.render import surroundings, textures
from bandstand.render.photo.planes import luminance
from bandstand.render.photo.sources import CELLS, PER_STERADIAN, Sky
from bandstand.support.errors import InputError

Light = NDArray[np.float32]

SUFFIXES = (".hdr", ".png", ".jpg", ".jpeg", ".webp", ".dds")
_SIDE, _DRAWS = 1024, 2**18
_MOST_PIXELS = 2**27
_SKIES: Memo[Sky] = Memo(256 * 2**20, lambda sky: sum(each.nbytes for each in sky))


def even_sky(light: Vector, backdrop: Vector | Light) -> Sky:
    """Return a sky that gives the same light from all round. The backdrop is a colour, or a disc of them."""
    lighting, seen = (np.array(each, np.float32, ndmin=3, order="C") for each in (light, backdrop))
    return Sky(lighting, seen, np.empty(0, np.int32), np.empty(0, np.float32))


def mapped_sky(path: Path) -> Sky:
    """Return the sky that a file shows. One that cannot be read is an `InputError`."""

    def make(watch: Watch) -> Sky:
        watch(path)
        disc, backdrop = _discs(path)
        side = len(disc) // CELLS
        cells = np.mean([disc[row::side, column::side] for row in range(side) for column in range(side)], axis=0)
        # Reflections find an even glow well enough, so the draws go to what is brighter than the mean.
        bright, inside = luminance(np.moveaxis(cells, -1, 0)).astype(float), surroundings.directions(CELLS)[..., 2] > -1
        weights = ((np.maximum(bright - bright[inside].mean(), 0) + 1e-30) * inside).ravel()
        choices = np.searchsorted(np.cumsum(weights), (np.arange(_DRAWS) + 0.5) / _DRAWS * weights.sum())
        densities = np.bincount(choices, minlength=CELLS * CELLS) * (PER_STERADIAN / _DRAWS)
        return Sky(np.asarray(cells, np.float32), backdrop, choices.astype(np.int32), densities.astype(np.float32))

    try:
        return _SKIES.get(path, make)
    except Unreadable as error:
        raise InputError(f"the environment map {error.about(path)}") from None


def disc_of(mip_map: textures.MipMap) -> Light:
    """Return the linear light of an sRGB disc, with its top row first."""
    side = mip_map.sizes[0][0]
    texels = mip_map.texels[: (side + 1) ** 2].view(np.uint8).reshape(side + 1, side + 1, 4)
    return textures.linear(np.arange(256) / 255).astype(np.float32)[texels[side - 1 :: -1, :side, :3]].copy()


def _discs(path: Path) -> tuple[Light, Light]:
    """Return a disc that keeps all of a map's light, and one that is smooth to look at."""
    data = read_file(path)
    if not data.startswith(b"#?"):
        try:
            disc = disc_of(textures.mip_map(path, "surroundings"))
        except InputError as error:
            raise Unreadable(f"cannot be read: {error.message}. Save it as a Radiance .hdr file.") from None
        return disc, disc
    from scipy.ndimage import map_coordinates

    panorama = _reduced(_radiance(data), 2 * _SIDE)
    down, across = surroundings.in_panorama(_SIDE)
    places = down * len(panorama) - 0.5, across * panorama.shape[1] - 0.5
    smooth = np.stack(
        [map_coordinates(band, places, order=1, mode="nearest") for band in np.moveaxis(panorama, -1, 0)], -1
    )
    # A texel of the disc must not be larger than a pixel of the panorama, or a small sun could fall between two.
    return surroundings.from_panorama(_reduced(panorama, _SIDE), _SIDE), smooth


def _reduced(panorama: Light, width: int) -> Light:
    """Average squares of pixels, until a panorama is no wider than this."""
    factor = -(-panorama.shape[1] // width)
    for axis in range(2 * (factor > 1)):
        starts = np.arange(0, panorama.shape[axis], factor)
        counts = np.diff(starts, append=panorama.shape[axis]).astype(np.float32)
        panorama = np.add.reduceat(panorama, starts, axis=axis)
        panorama /= np.expand_dims(counts, (1 - axis, 2))
    return panorama


def _radiance(data: bytes) -> Light:
    """Return the pixels of a file in Radiance's RGBE format: three mantissas and an exponent, row by row."""
    size = re.search(rb"\r?\n\r?\n-Y (\d{1,5}) \+X (\d{1,5})\r?\n", data[:65536])
    if (
        size is None
        or b"32-bit_rle_xyze" in data[: size.start()]
        or not 0 < int(size[1]) * int(size[2]) <= _MOST_PIXELS
    ):
        raise Unreadable("is no Radiance picture in RGB with its top row first. Save it again.")
    height, width, place, rows = int(size[1]), int(size[2]), size.end(), []
    for _ in range(height):
        if data[place : place + 4] != bytes((2, 2, width >> 8 & 255, width & 255)):
            row, place, shape = bytearray(data[place : place + 4 * width]), place + 4 * width, (width, 4)
        else:  # each of the four channels is in runs
            row, place, shape = bytearray(), place + 4, (4, width)
            while len(row) < 4 * width and place < len(data) and (count := data[place]):
                row += (
                    data[place + 1 : place + 2] * (count - 128) if count > 128 else data[place + 1 : place + 1 + count]
                )
                place += 2 if count > 128 else 1 + count
        if len(row) != 4 * width:
            raise Unreadable("is cut short or damaged. Copy or save it again.")
        pixels = np.frombuffer(row, np.uint8).reshape(shape)
        rows.append(pixels if shape == (width, 4) else pixels.T)
    image = np.array(rows)
    scales = np.append(0, 2.0 ** np.minimum(np.arange(1, 256) - 136, 30)).astype(np.float32)
    light: Light = image[..., :3] * scales[image[..., 3:]]
    return light
