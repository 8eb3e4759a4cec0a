"""Restates the renderer's table of materials as the path tracer reads it: physically based, and in linear light."""

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.material import Color
from bandstand.render import textures
from bandstand.render.material_columns import (
    ALBEDO_MAP,
    DIFFUSE,
    EMISSIVE,
    EMISSIVE_MAP,
    FIRST_LEVELS,
    GLOW,
    LAST_LEVELS,
    LEVEL_BIASES,
    LIGHTING,
    METALNESS,
    OPACITY,
    ROUGHNESS,
    SHININESS,
    SPECULAR,
)

_GLOW, _DIFFUSE, _SPECULAR, _EMISSIVE = (slice(first, first + 3) for first in (GLOW, DIFFUSE, SPECULAR, EMISSIVE))
_ROUGHEST_PHONG = 0.6


def linear_materials(table: NDArray[np.float32], ambient: Color, *, physical: bool) -> NDArray[np.float32]:
    """Return a new table, given one in gz-sim's look, which is `physical`, or in Classic's, under an ambient light.

    A surface that takes no light gives off its colour. Phong's exponent becomes the roughness that has a highlight of
    the same width. What has only an ambient colour, as many of Classic's materials do, takes that for its albedo.
    """
    table = table.copy()
    unlit = table[:, LIGHTING] == 0
    if physical:
        table[:, _DIFFUSE] /= np.maximum(table[:, OPACITY, None], 1e-6)  # which gz-sim's blending multiplies in
    else:
        alone = ~table[:, _DIFFUSE].any(axis=1) & ~unlit
        table[alone, _DIFFUSE] = (table[alone, _GLOW] - table[alone, _EMISSIVE]) / np.maximum(ambient[:3], 1e-6)
        for columns in (_GLOW, _DIFFUSE, _EMISSIVE):
            table[:, columns] = textures.linear(np.clip(table[:, columns], 0, 1))
        plain = (table[:, ROUGHNESS] == 0.5) & (table[:, METALNESS] == 0)  # else they were set, and count as they are
        table[plain, ROUGHNESS] = np.minimum((2 / (table[plain, SHININESS] + 2)) ** 0.25, _ROUGHEST_PHONG)
        table[~plain, _SPECULAR] = 1
    table[unlit, _EMISSIVE] = table[unlit, _GLOW]
    textured = unlit | (not physical)
    for first in (FIRST_LEVELS, LAST_LEVELS, LEVEL_BIASES):
        table[textured, first + EMISSIVE_MAP] = table[textured, first + ALBEDO_MAP]
    table[:, FIRST_LEVELS + EMISSIVE_MAP] *= table[:, _EMISSIVE].any(axis=1)
    for shares in (_DIFFUSE, _SPECULAR, ROUGHNESS, METALNESS):
        table[:, shares] = np.clip(table[:, shares], 0, 1)
    return table
