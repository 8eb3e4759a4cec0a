"""Smooths the noise out of a film, and keeps its edges and textures.

The light that falls on each surface is filtered apart from the surface's colour, by a wavelet filter whose weights
follow the normals, the positions and the light's own variance (Schied and others 2017). Direct and bounced light are
filtered separately, so that a clean shadow stays sharp under noisy bounces.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.render.photo.planes import (
    FILM_BOUNCED,
    FILM_DIRECT,
    FILM_NORMAL,
    FILM_POSITION,
    FILM_SEEN,
    HITS,
    SUM_OF_ALBEDO,
    SUM_OF_LIGHT,
    SUM_OF_RATIOS,
    SUM_OF_SQUARES,
    luminance,
)
from bandstand.render.simd import WIDTH, Floats, floats, load, maximum, minimum, store, where
from bandstand.render.vectors import Triple, dot, load_triple, minus, normalised, plus, store_triple, times
from bandstand.support.jit import inlined, lean_kernel
from bandstand.support.threads import in_turns

_STEPS = {FILM_DIRECT: (1, 2, 4), FILM_BOUNCED: (1, 2, 4, 8, 16, 1)}
"""The pixels between the taps of each pass, for direct and for bounced light."""
_TOLERANCES = {FILM_DIRECT: 3.0, FILM_BOUNCED: 6.0}
"""How many deviations apart the light of two pixels may be and still be blended."""
_MARGIN = 16
_VARIANCE = 3
_FAINTEST = 0.03**2
"""The least variance, as a share of the light's square. Noise in hue alone, from two lamps, shows none of its own."""
_CONTRAST = 30.0
"""The variance between two pixels counts as no more than this many times the lesser of theirs."""
_LONELY = 0.8
"""The weight of its nearest neighbours for a pixel that is like none of them."""
_STEEPEST = 0.4
"""The sine of the angle by which a neighbour may lie off a pixel's surface."""


def denoised(film: NDArray[np.float32], threads: int) -> NDArray[np.float32]:
    """Return 3×height×width sums of light, given the planes of a film."""
    _, height, width = film.shape
    shape = height + 2 * _MARGIN, -(-width // WIDTH) * WIDTH + 2 * _MARGIN
    inside = np.s_[..., _MARGIN : _MARGIN + height, _MARGIN : _MARGIN + width]
    guides, smoothed = np.zeros((6, *shape), np.float32), {}
    guides[:3][inside] = film[FILM_NORMAL:][:3]
    np.divide(film[FILM_POSITION:][:3], np.maximum(film[FILM_DIRECT + HITS], 1), out=guides[3:][inside])
    _straighten(guides)

    def smooth(kind: int) -> None:
        sums, (source, target) = film[kind:], np.zeros((2, 4, *shape), np.float32)
        np.divide(sums[SUM_OF_LIGHT:][:3], np.maximum(sums[SUM_OF_ALBEDO:][:3], 1e-6), out=target[:3][inside])
        hits = np.maximum(sums[HITS], 1)
        spread = np.maximum(sums[SUM_OF_SQUARES] / hits - (sums[SUM_OF_RATIOS] / hits) ** 2, 0)
        target[_VARIANCE][inside] = spread / np.maximum(hits - 1, 1)
        _tame(target, source, kind == FILM_BOUNCED)
        for step in _STEPS[kind]:
            _blend(source, guides, target, step, _TOLERANCES[kind], np.empty(9 * WIDTH, np.float32))
            source, target = target, source
        smoothed[kind] = source[:3][inside]

    in_turns(smooth, (FILM_BOUNCED, FILM_DIRECT), threads)
    albedo = film[FILM_DIRECT + SUM_OF_ALBEDO :][:3]
    total: NDArray[np.float32] = film[FILM_SEEN:][:3] + albedo * (smoothed[FILM_DIRECT] + smoothed[FILM_BOUNCED])
    return total


@lean_kernel
def _straighten(guides: Any) -> None:
    """Scale the sums of normals to length one."""
    plane = guides.shape[1] * guides.shape[2]
    for start in range(0, plane, WIDTH):
        store_triple(guides, start, plane, normalised(load_triple(guides, start, plane)))


@lean_kernel
def _tame(source: Any, target: Any, bounced: bool) -> None:
    """Steady each pixel's variance with its neighbours'. Dim bounced light that is far brighter than all of theirs."""
    rows, columns = source.shape[1:]
    plane = rows * columns
    for row in range(_MARGIN, rows - _MARGIN):
        for start in range(row * columns + _MARGIN, (row + 1) * columns - _MARGIN, WIDTH):
            light = load_triple(source, start, plane)
            variance = brightest = differences = floats(0.0)
            for tap in range(9):
                place = start + (tap // 3 - 1) * columns + tap % 3 - 1
                variance += load(source, _VARIANCE * plane + place)
                if tap != 4:
                    other = luminance(load_triple(source, place, plane))
                    brightest = maximum(other, brightest)
                    differences += (other - luminance(light)) * (other - luminance(light))
            if bounced:  # few samples may all miss the light, and then only the neighbours show that there is noise
                light = times(light, minimum(4.0 * brightest / (luminance(light) + 1e-12), 1.0))
                variance = maximum(variance, 0.1 * differences)
            store_triple(target, start, plane, light)
            store(
                target, _VARIANCE * plane + start, variance * (1 / 9) + _FAINTEST * luminance(light) * luminance(light)
            )


@lean_kernel
def _blend(source: Any, guides: Any, target: Any, step: int, tolerance: float, likeness: Any) -> None:
    """Average each pixel with those of eight others, `step` away, that show its surface in much the same light."""
    rows, columns = source.shape[1:]
    plane = rows * columns
    for row in range(_MARGIN, rows - _MARGIN):
        for start in range(row * columns + _MARGIN, (row + 1) * columns - _MARGIN, WIDTH):
            normal, position = load_triple(guides, start, plane), load_triple(guides, 3 * plane + start, plane)
            light, variance = load_triple(source, start, plane), load(source, _VARIANCE * plane + start)
            brightness, total, doubt = luminance(light), floats(1.0), variance
            for tap in range(9):
                place = start + step * ((tap // 3 - 1) * columns + tap % 3 - 1)
                store(
                    likeness, WIDTH * tap, _on_one_surface(guides, place, normal, position) if tap != 4 else floats(0.0)
                )
            # A pixel that holds an edge or a pane is like none of its neighbours, and makes do with the nearest.
            lonely = floats(_LONELY if step <= 2 else 0.0)
            for tap in range(9):
                lonely -= load(likeness, WIDTH * tap) * (_LONELY / 4)
            for tap in range(9):
                if tap == 4:
                    continue
                place = start + step * ((tap // 3 - 1) * columns + tap % 3 - 1)
                other, other_variance = load_triple(source, place, plane), load(source, _VARIANCE * plane + place)
                gap, facing = luminance(other) - brightness, dot(normal, load_triple(guides, place, plane))
                # A glint varies more than anything round it, and must not spread for that.
                noise = minimum(variance + other_variance, _CONTRAST * minimum(variance, other_variance))
                alike = 1.0 - gap * gap / (tolerance * tolerance * noise + 1e-12)
                near = maximum(load(likeness, WIDTH * tap), maximum(lonely, 0.0) * maximum(facing, 0.0))
                weight = near * maximum(alike, 0.0) * (0.7 if tap & 1 else 0.5)
                weight = where(weight > 1e-4, weight, 0.0)
                light, total = plus(light, times(other, weight)), total + weight
                doubt += other_variance * weight * weight
            store_triple(target, start, plane, times(light, 1.0 / total))
            store(target, _VARIANCE * plane + start, doubt / (total * total))


@inlined
def _on_one_surface(guides: Any, place: int, normal: Triple, position: Triple) -> Floats:
    """Return from 0 to 1 how well the pixels at a place continue the surface of some others."""
    plane = guides.shape[1] * guides.shape[2]
    offset = minus(load_triple(guides, 3 * plane + place, plane), position)
    height, facing = dot(offset, normal), maximum(dot(normal, load_triple(guides, place, plane)), 0.1)
    for _ in range(4):
        facing *= facing
    return facing * maximum(1.0 - height * height / (_STEEPEST * _STEEPEST * dot(offset, offset) + 1e-12), 0.0)
