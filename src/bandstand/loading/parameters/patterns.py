"""Textures that need no files: checks, stripes, spots and clouds, each known by a number."""

import io
from functools import cache

import numpy as np

from bandstand.core.randomness import generator

PATTERNS = {f"pattern:{number}": number for number in range(64)}
_SIDE = 128


def is_pattern(name: object) -> bool:
    """Whether `name` is that of a generated texture."""
    return isinstance(name, str) and name in PATTERNS


@cache
def pattern_image(name: str) -> bytes:
    """Return a PNG that tiles. It is light, since a visual's colour multiplies it."""
    from PIL import Image

    number = PATTERNS[name]
    random = generator(0, "pattern", number)
    across, down = 2 * np.pi * np.mgrid[:_SIDE, :_SIDE] / _SIDE
    one, other = random.integers(1, 7, 2)
    if number % 4 == 0:
        share = 1.0 * (np.sin(one * across + 1e-6) * np.sin(one * down + 1e-6) > 0)
    elif number % 4 == 1:
        share = 1.0 * (np.sin(one * across + (other - 3) * down) > 0)
    elif number % 4 == 2:
        share = 1.0 * (np.cos((one + 1) * across) + np.cos((one + 1) * down) > 1)
    else:
        waves = np.fft.fftfreq(_SIDE, 1 / _SIDE)
        spectrum = (
            np.fft.fft2(random.standard_normal((_SIDE, _SIDE))) / (other + np.hypot(*np.meshgrid(waves, waves))) ** 2
        )
        cloud = np.fft.ifft2(spectrum).real
        share = (cloud - cloud.min()) / np.ptp(cloud)
    dark, light = random.uniform(0.2, 0.7, 3), random.uniform(0.8, 1.0, 3)
    pixels = 255 * (dark + share[..., None] * (light - dark))
    file = io.BytesIO()
    Image.fromarray(pixels.round().astype(np.uint8)).save(file, "PNG", compress_level=1)  # the default takes far longer
    return file.getvalue()
