"""Turns linear light into a picture: metering, a soft shoulder for highlights, and sRGB."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from bandstand.render import textures
from bandstand.render.photo.planes import luminance

_GREY, _WHITE = 0.25, 0.9
"""Metering goes halfway between bringing a picture's middle to this grey and its brightest twentieth to this white."""
_GLARE = 1.5
"""It never takes more than that twentieth beyond this."""
_MOST_STOPS = 10
_SHOULDER = 0.7
"""Light above this is squeezed into what is left below 1."""
_BRIGHTEST, _STEPS = 4, 2**14


def metered(light: NDArray[np.float32]) -> float:
    """Return the exposure, in stops, for 3×height×width of light."""
    middle, bright = np.percentile(luminance(light[:, ::4, ::4]), (50, 95)).clip(1e-9).tolist()
    gain = min((_GREY / middle * _WHITE / bright) ** 0.5, _GLARE / bright)
    return float(np.clip(np.log2(gain), -_MOST_STOPS, _MOST_STOPS))


def developed(light: NDArray[np.float32], stops: float) -> NDArray[np.uint8]:
    """Return height×width×3 sRGB bytes for 3×height×width of light."""
    steps = np.clip(light * np.float32(2.0**stops * _STEPS) + np.float32(0.5), 0, _BRIGHTEST * _STEPS - 1)
    return np.ascontiguousarray(_levels().take(steps.astype(np.uint16)).transpose(1, 2, 0))


@cache
def _levels() -> NDArray[np.uint8]:
    light = np.arange(_BRIGHTEST * _STEPS) / _STEPS
    squeezed = _SHOULDER + (1 - _SHOULDER) * np.tanh((light - _SHOULDER) / (1 - _SHOULDER))
    edges = textures.linear((np.arange(255) + 0.5) / 255)
    return np.searchsorted(edges, np.where(light > _SHOULDER, squeezed, light)).astype(np.uint8)
