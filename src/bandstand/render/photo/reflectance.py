"""How a surface reflects light: a matt layer under GGX microfacets, for eight surfaces at once.

Directions are in a frame whose z is the normal. What the microfacets do not reflect reaches the matt layer, and what
they scatter among themselves is given back (Turquin 2019), so that a white surface neither loses nor gains light.
"""

from math import pi
from typing import Any, NamedTuple

from bandstand.render.photo.planes import luminance, on_circle
from bandstand.render.simd import (
    WIDTH,
    Floats,
    floats,
    floor,
    gather,
    integers,
    lane,
    lane_numbers,
    maximum,
    minimum,
    sqrt,
    where,
)
from bandstand.render.vectors import Triple, dot, either, minus, normalised, plus, product, times
from bandstand.support.jit import inlined, lean_kernel

TABLE_SIDE = 32
"""Of the table of reflectances, which has a row for each roughness and a column for each root of a view's cosine."""
_PLASTIC = 0.04
"""The share of light that anything but a metal reflects at its surface, head on."""
_SMOOTHEST = 0.004
_TABLE_SAMPLES = 1024


class Finish(NamedTuple):
    """A surface as it is seen from one direction."""

    outwards: Triple
    matt: Triple
    """The albedo of the matt layer."""
    head_on: Triple
    """The microfacets' reflectance head on, and then what is added to that at a grazing angle."""
    grazing: Triple
    spread: Floats
    """GGX's alpha."""
    glossy_share: Floats
    """How often a reflection is drawn from the microfacets."""
    albedo: Triple
    """Of both layers together."""


@inlined
def finish_of(color: Triple, tint: Triple, roughness: Floats, metalness: Floats, view: Triple, table: Any) -> Finish:
    """Return the finish of a material, given the table that `tabulate` fills."""
    plain = _PLASTIC * (1.0 - metalness)
    base = plus(times(color, metalness), (plain, plain, plain))
    white, rim = _looked_up(table, roughness * (TABLE_SIDE - 1.001), sqrt(view[2]) * (TABLE_SIDE - 1.001))
    tint = product(tint, plus(times(base, 1.0 / white - 1.0), (1.0, 1.0, 1.0)))
    head_on, grazing = product(tint, base), product(tint, minus((1.0, 1.0, 1.0), base))
    glossy = plus(times(head_on, white), times(grazing, rim))
    matt = product(times(color, 1.0 - metalness), minus((1.0, 1.0, 1.0), glossy))
    albedo = plus(matt, glossy)
    return Finish(
        view, matt, head_on, grazing, _spread(roughness), luminance(glossy) / (luminance(albedo) + 1e-12), albedo
    )


@inlined
def _looked_up(table: Any, row: Floats, column: Floats) -> tuple[Floats, Floats]:
    """Interpolate both numbers of the table between its cells."""
    cell, down, right = 2 * (integers(row) * TABLE_SIDE + integers(column)), row - floor(row), column - floor(column)
    white = rim = floats(0.0)
    for corner in range(4):
        weight = (right if corner & 1 else 1.0 - right) * (down if corner >> 1 else 1.0 - down)
        place = cell + 2 * ((corner >> 1) * TABLE_SIDE + (corner & 1))
        white, rim = white + weight * gather(table, place), rim + weight * gather(table, place + 1)
    return white, rim


@inlined
def reflected(finish: Finish, light: Triple) -> tuple[Triple, Floats]:
    """Return the reflectance times the cosine for light from a direction, and the density with which that is drawn."""
    weight, density, rim = _microfacets(finish.outwards, light, finish.spread)
    cosine = maximum(light[2], 0.0) * (1 / pi)
    glossy = times(plus(finish.head_on, times(finish.grazing, rim)), weight)
    return plus(times(finish.matt, cosine), glossy), cosine + finish.glossy_share * (density - cosine)


@inlined
def drawn_direction(finish: Finish, choice: Floats, u: Floats, v: Floats) -> Triple:
    """Return a direction from which light may come, given three random numbers."""
    (x, y), radius = on_circle(v), sqrt(u)
    matt = x * radius, y * radius, sqrt(1.0 - u)
    return either(choice < finish.glossy_share, _mirrored(finish.outwards, finish.spread, u, x, y), matt)


@inlined
def _spread(roughness: Floats) -> Floats:
    return maximum(roughness * roughness, _SMOOTHEST)


@inlined
def _mirrored(view: Triple, spread: Floats, u: Floats, x: Floats, y: Floats) -> Triple:
    """Mirror the view in one of the microfacets that it sees, drawn as by Dupuy and Benyoub (2023)."""
    stretched = normalised((view[0] * spread, view[1] * spread, view[2]))
    z = (1.0 - u) * (1.0 + stretched[2]) - stretched[2]
    radius = sqrt(maximum(1.0 - z * z, 0.0))
    facet = normalised(((x * radius + stretched[0]) * spread, (y * radius + stretched[1]) * spread, z + stretched[2]))
    return minus(times(facet, 2.0 * dot(view, facet)), view)


@inlined
def _microfacets(view: Triple, light: Triple, spread: Floats) -> tuple[Floats, Floats, Floats]:
    """Return white microfacets' reflectance times the cosine, the density of `_mirrored`, and Schlick's factor."""
    facet, square = normalised(plus(view, light)), spread * spread
    slope = facet[0] * facet[0] + facet[1] * facet[1] + square * facet[2] * facet[2]
    facets = square / (pi * slope * slope + 1e-20)
    height = maximum(light[2], 0.0)
    to_view, to_light = (
        sqrt(square + (1.0 - square) * view[2] * view[2]),
        sqrt(square + (1.0 - square) * height * height),
    )
    slant = maximum(minimum(1.0 - dot(view, facet), 1.0), 0.0)
    weight = facets * height * 0.5 / (height * to_view + view[2] * to_light)
    return weight, facets * 0.5 / (view[2] + to_view), slant * slant * slant * slant * slant


@lean_kernel
def tabulate(table: Any) -> None:
    """Fill in the share of light that white microfacets reflect at once, and the same times Schlick's factor."""
    for row in range(TABLE_SIDE):
        for column in range(TABLE_SIDE):
            cosine, spread = (
                floats(max((column / (TABLE_SIDE - 1)) ** 2, 0.01)),
                _spread(floats(row / (TABLE_SIDE - 1))),
            )
            view, white, at_rim = (sqrt(1.0 - cosine * cosine), floats(0.0), cosine), floats(0.0), floats(0.0)
            for first in range(0, _TABLE_SAMPLES, WIDTH):
                number = floats(lane_numbers() + first) + 0.5
                x, y = on_circle(number * 0.618034 - floor(number * 0.618034))
                weight, density, rim = _microfacets(
                    view, _mirrored(view, spread, number / _TABLE_SAMPLES, x, y), spread
                )
                share = where(density > 0.0, weight / density, 0.0) / _TABLE_SAMPLES
                white, at_rim = white + share, at_rim + share * rim
            table[row, column, 0] = table[row, column, 1] = 0
            for each in range(WIDTH):
                table[row, column, 0] += lane(white, each)
                table[row, column, 1] += lane(at_rim, each)
