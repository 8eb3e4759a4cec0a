"""The light from lamps, suns and the sky, and how directions to them are drawn, for eight points at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.render.lighting import from_nearby
from bandstand.render.photo.planes import luminance, on_circle
from bandstand.render.simd import Floats, Integers, floats, floor, gather, integers, maximum, minimum, sqrt, where
from bandstand.render.surroundings import RADIUS
from bandstand.render.tables import DIRECTIONAL
from bandstand.render.transforms import ORIGIN
from bandstand.render.vectors import Triple, dot, either, minus, normalised, plus, spread, times, triple
from bandstand.support.jit import inlined

CELLS = 512
"""Along each side of the grid over the sky's disc, from which directions are drawn."""
PER_STERADIAN = CELLS * CELLS * RADIUS * RADIUS / 4
"""The cells in a steradian. The disc's area of π radius² stands for 4π."""
FAR = 1e9
_FITTING = 1.0
"""Worlds put lights inside their lamps' meshes. Nothing shades a ray's last metre, or a short one's last quarter."""


class Lamps(NamedTuple):
    """The renderer's lights, with their colours in linear light, and how large they are."""

    records: NDArray[Any]
    frames: NDArray[np.float64]
    sun_radius: float
    """The tangent of a directional light's angular radius."""
    lamp_radius: float


class Sky(NamedTuple):
    """Light from all directions, in discs as `surroundings` lays them out. A single texel is the same all round."""

    light: NDArray[np.float32]
    """With a texel for each cell."""
    backdrop: NDArray[np.float32]
    """What the camera itself sees."""
    choices: NDArray[np.int32]
    """Cells, each as often as it is to be drawn. With none, only reflections find the sky."""
    densities: NDArray[np.float32]
    """Of those draws in each cell, per steradian."""


@inlined
def axes_round(normal: Triple) -> tuple[Triple, Triple, Triple]:
    """Return a right-handed frame whose last axis is a unit vector (Duff and others 2017)."""
    x, y, z = normal
    sign = where(z < 0.0, -1.0, 1.0)
    a = -1.0 / (sign + z)
    b = x * y * a
    return (1.0 + sign * x * x * a, sign * b, -sign * x), (b, sign + y * y * a, -y), normal


@inlined
def drawn_lamp(lamps: Lamps, point: Triple, normal: Triple, choice: Floats, u: Floats, v: Floats) -> Any:
    """Choose a light by how much it would give, and a point on its disc. Return the direction, the reach and the light.

    The light is what a white matt surface that faces it would show, over the chance of the choice.
    """
    total = chosen = distance = radius = floats(0.0)
    towards = light = spread((0.0, 0.0, 1.0))
    for index in range(len(lamps.records)):
        lamp, axis = lamps.records[index], spread(times(triple(lamps.frames, index, 0), -1.0))
        way, far, size, strength = axis, floats(FAR), floats(lamps.sun_radius), floats(1.0)
        if lamp.kind != DIRECTIONAL:
            offset = minus(triple(lamps.frames, index, ORIGIN), point)
            far = sqrt(dot(offset, offset) + 1e-12)
            (way, strength), size = from_nearby(lamp, offset, axis), lamps.lamp_radius / far
        color = times((lamp.red, lamp.green, lamp.blue), strength)
        weight = luminance(color) * maximum(dot(way, normal) + size, 0.0)
        total += weight
        # One random number serves for all the choices, as what is left of it is stretched back to the whole range.
        chance = where(total > 0.0, weight / total, 0.0)
        taken = choice < chance
        choice = minimum(where(taken, choice / chance, (choice - chance) / (1.0 - chance)), 0.999999)
        towards, light = either(taken, way, towards), either(taken, color, light)
        chosen, distance, radius = where(taken, weight, chosen), where(taken, far, distance), where(taken, size, radius)
    (x, y), (across, up, _) = on_circle(v), axes_round(towards)
    towards = normalised(plus(towards, times(plus(times(across, x), times(up, y)), radius * sqrt(u))))
    return (
        towards,
        maximum(distance - _FITTING, 0.75 * distance),
        times(light, where(chosen > 0.0, total / chosen, 0.0)),
    )


@inlined
def _on_disc(direction: Triple) -> tuple[Floats, Floats]:
    """Return how far across and down the disc's square a direction lies."""
    x, y, z = direction
    scale = RADIUS * sqrt(maximum(0.5 - 0.5 * z, 0.0) / (x * x + y * y + 1e-30))
    return minimum(maximum(0.5 + x * scale, 0.0), 0.9999), minimum(maximum(0.5 - y * scale, 0.0), 0.9999)


@inlined
def _cell(direction: Triple) -> Integers:
    across, down = _on_disc(direction)
    return integers(down * CELLS) * CELLS + integers(across * CELLS)


@inlined
def light_from(sky: Sky, direction: Triple) -> Triple:
    """Return the sky's light from some directions. It is even within a cell, as the draws are, which spares noise."""
    start = 3 * _cell(direction) if len(sky.light) > 1 else integers(0)
    return gather(sky.light, start), gather(sky.light, start + 1), gather(sky.light, start + 2)


@inlined
def backdrop_at(sky: Sky, direction: Triple) -> Triple:
    """Return what the camera sees of the sky in some directions."""
    disc, side = sky.backdrop, len(sky.backdrop)
    if side == 1:
        return spread((disc[0, 0, 0], disc[0, 0, 1], disc[0, 0, 2]))
    across, down = _on_disc(direction)
    x, y = maximum(across * side - 0.5, 0.0), maximum(down * side - 0.5, 0.0)
    left, top = minimum(floor(x), side - 2), minimum(floor(y), side - 2)
    light = spread((0.0, 0.0, 0.0))
    for corner in range(4):
        start = 3 * ((integers(top) + (corner >> 1)) * side + integers(left) + (corner & 1))
        weight = (x - left if corner & 1 else 1.0 + left - x) * (y - top if corner >> 1 else 1.0 + top - y)
        light = plus(light, times((gather(disc, start), gather(disc, start + 1), gather(disc, start + 2)), weight))
    return light


@inlined
def sky_density(sky: Sky, direction: Triple) -> Floats:
    """Return the density with which `drawn_sky` gives some directions."""
    return gather(sky.densities, _cell(direction))


@inlined
def drawn_sky(sky: Sky, choice: Floats, u: Floats, v: Floats) -> tuple[Triple, Floats]:
    """Return directions that favour the bright parts of the sky, and their densities. One beyond the disc has none."""
    cell = gather(sky.choices, minimum(integers(choice * len(sky.choices)), len(sky.choices) - 1))
    row = floor((floats(cell) + 0.5) * (1 / CELLS))
    x, y = ((floats(cell) - row * CELLS + u) * (1 / CELLS) - 0.5) / RADIUS, (0.5 - (row + v) * (1 / CELLS)) / RADIUS
    squared = x * x + y * y
    scale = 2.0 * sqrt(maximum(1.0 - squared, 0.0))
    direction = normalised((x * scale, y * scale, 1.0 - 2.0 * squared))
    return direction, where(squared < 1.0, gather(sky.densities, cell), 0.0)
