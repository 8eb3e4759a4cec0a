"""How the path tracer's kernels lay out a batch of paths and the film, and the random numbers that they draw.

A batch is one path for each of `BATCH` pixels in a row. Each stage runs over all of it before the next: rays one at a
time, and shading eight at a time. Every number of a path lies in a plane of its own, and a vector in three.
"""

from typing import Any

from bandstand.render.simd import Floats, Integers, floats, load
from bandstand.render.vectors import Triple, dot, load_triple, store_triple
from bandstand.support.jit import inlined

BATCH = 2048
PLANE = BATCH + 16  # planes a power of two apart would compete for the same lines of the cache

ORIGIN, DIRECTION, THROUGHPUT = (3 * PLANE * index for index in range(3))
FLAT, SMOOTH, ALONG_S, ALONG_T = (3 * PLANE * index for index in range(3, 7))
"""At a hit: the triangle's normal and the interpolated one, both on the ray's side, and the axes of its textures."""
SEEN, NORMAL, POSITION, ALBEDO, DIRECT, BOUNCED = (3 * PLANE * index for index in range(7, 13))
"""What a path brings: light that it sees outright, the first surface, and the light that this reflects."""
REACH, THRESHOLD, DENSITY, TEXTURE_S, TEXTURE_T, STRETCH, WIDTH_OF_CONE = (PLANE * index for index in range(39, 46))
"""`REACH` is how far a ray may go and then how far it went, or zero once the path has ended. A surface lets it through
if its opacity is under `THRESHOLD`. `DENSITY` is the probability of its direction, per steradian. `STRETCH` is the area
of texture coordinates in a square metre."""
TO_LIGHT, TO_SKY = 46 * PLANE, 53 * PLANE
"""Two shadow rays, each of which has these planes:"""
SHADOW_DIRECTION, SHADOW_LIGHT, SHADOW_REACH = 0, 3 * PLANE, 6 * PLANE
PATHS_SIZE = 60 * PLANE

SUBMESH, PLACE_IN_SEQUENCE, TILE_KEY, MARKS_SIZE = (PLANE * index for index in range(4))
"""The planes of integers."""

FILM_SEEN, FILM_NORMAL, FILM_POSITION, FILM_DIRECT, FILM_BOUNCED, FILM_PLANES = 0, 3, 6, 9, 18, 27
"""The film sums what paths bring. Direct and bounced light each have these planes:"""
SUM_OF_LIGHT, SUM_OF_ALBEDO, HITS, SUM_OF_RATIOS, SUM_OF_SQUARES = 0, 3, 6, 7, 8
"""A ratio is a path's light over its albedo: the brightness of the light that falls on its first surface."""

_SHUFFLED_BITS = (1, 3, 5, 8, 12)
_PLASTIC = 0xC13FA9A9 - 2**32, 0x91E10DA5 - 2**32
"""The steps of Roberts's R2 sequence, as shares of 2³²."""


@inlined
def read(paths: Any, start: int) -> Triple:
    """Return eight vectors."""
    return load_triple(paths, start, PLANE)


@inlined
def write(paths: Any, start: int, vector: Triple) -> None:
    """Store eight vectors."""
    store_triple(paths, start, PLANE, vector)


@inlined
def luminance(color: Any) -> Any:
    """Return the brightness of linear red, green and blue."""
    return dot(color, (0.2126, 0.7152, 0.0722))


@inlined
def _either_not_both(a: Integers, b: Integers) -> Integers:
    return (a | b) - (a & b)


@inlined
def _hashed(key: Integers) -> Integers:
    key = _either_not_both(key, key >> 16 & 0xFFFF) * 0x7FEB352D
    key = _either_not_both(key, key >> 15 & 0x1FFFF) * 0x2C1B3C6D
    return _either_not_both(key, key >> 16 & 0xFFFF)


@inlined
def random_pair(marks: Any, slot: int, sample: int, use: int) -> tuple[Floats, Floats]:
    """Return two numbers from 0 to 1 that depend only on the pixel, the sample and their `use`.

    The pixels of a tile take neighbouring stretches of one evenly spread sequence, so that their errors cancel when
    they are averaged. Each tile and use shuffles and shifts it in another way.
    """
    first = _hashed(load(marks, TILE_KEY + slot) + use * 0x3C6EF372)
    second = _hashed(first + 1)
    place = load(marks, PLACE_IN_SEQUENCE + slot) + sample
    for level in _SHUFFLED_BITS:  # each stretch is shuffled by its own number, and stays together
        place = _either_not_both(place, _hashed(second + (place >> level) * 16 + level) & (1 << level) - 1)
    u, v = place * _PLASTIC[0] + first, place * _PLASTIC[1] + second
    return floats(u >> 8 & 0xFFFFFF) * 2.0**-24, floats(v >> 8 & 0xFFFFFF) * 2.0**-24


@inlined
def on_circle(share: Floats) -> tuple[Floats, Floats]:
    """Return the point that lies a share of the way round the unit circle, by the series for half the angle's sine."""
    half = (share - 0.5) * 3.14159265
    square = half * half
    sine = half * (1.0 + square * (-0.16666657 + square * (0.00833302 + square * (square * 2.6019e-6 - 0.00019807))))
    cosine = 1.0 + square * (-0.49999905 + square * (0.04166358 + square * (square * 2.31539e-5 - 0.00138537)))
    return cosine * cosine - sine * sine, 2.0 * sine * cosine
