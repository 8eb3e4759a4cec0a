"""Kernels that cameras run on a rendered image: noise, resampling, depth limits, point clouds and extents."""

from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.sensors.noise.splitmix import splitmix64
from bandstand.support.jit import inlined, lean_kernel

Pixels = NDArray[Any]

_EDGE = 1.1
"""Neighbouring depths that differ by this factor are taken to lie on different surfaces."""
_QUANTILES = 1 << 16
_RUN = 128

LEFT, TOP, RIGHT, BOTTOM = range(4)
"""The columns of `extents`."""


class NoiseLaw(NamedTuple):
    """Gaussian noise on a value x, whose variance is constant + proportional × x² + quadratic × x⁴."""

    mean: np.float32
    constant: np.float32
    proportional: np.float32
    quadratic: np.float32
    precision: np.float32
    """The step to which readings are rounded, or zero for none."""


@cache
def normals() -> NDArray[np.float32]:
    """Return evenly spaced quantiles of a normal distribution of variance ½, shuffled, with the first run again."""
    quantiles = np.array(list(map(NormalDist(0, 0.5**0.5).inv_cdf, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)))
    order = np.argsort(splitmix64(np.arange(1, _QUANTILES + 1, dtype=np.uint64)))
    return np.resize(quantiles[order], _QUANTILES + _RUN).astype(np.float32)


@inlined
def _runs(table: Pixels, key: Any, start: int) -> tuple[Pixels, Pixels]:
    """Choose two runs of `normals`, whose sum is standard normal noise for the values from `start` on.

    Reading runs, rather than one number at a time, lets the loops use vectors. Summing two keeps them from repeating.
    """
    bits = splitmix64(key + np.uint64(start))
    return table[np.uint16(bits) :], table[np.uint16(bits >> np.uint64(32)) :]


@lean_kernel
def add_levels(values: Pixels, table: Pixels, key: Any, mean: np.float32, deviation: np.float32, noisy: Pixels) -> None:
    """Add Gaussian noise, whose mean and deviation are in levels, to 8-bit values. Then round and saturate."""
    offset = mean + np.float32(0.5)
    for start in range(0, len(values), _RUN):
        first, second = _runs(table, key, start)
        given, result = values[start : start + _RUN], noisy[start : start + _RUN]
        for index in range(len(given)):
            level = np.float32(given[index]) + offset + deviation * (first[index] + second[index])
            level = level if level > np.float32(0) else np.float32(0)
            result[index] = np.int32(level if level < np.float32(255) else np.float32(255))


@lean_kernel
def add_noise(values: Pixels, table: Pixels, key: Any, law: NoiseLaw, noisy: Pixels) -> None:
    """Add Gaussian noise that grows with the value. An infinite value stays as it is."""
    for start in range(0, len(values), _RUN):
        first, second = _runs(table, key, start)
        given, result = values[start : start + _RUN], noisy[start : start + _RUN]
        for index in range(len(given)):
            value = given[index]
            deviation = np.sqrt(law.constant + value * value * (law.proportional + value * value * law.quadratic))
            reading = value + law.mean + deviation * (first[index] + second[index])
            if law.precision > 0:
                reading = np.rint(reading / law.precision) * law.precision
            result[index] = reading if value < np.inf else value


@lean_kernel
def resample_color(face: Pixels, places: Pixels, pixels: Pixels, result: Pixels) -> None:
    """Give each of the result's `pixels` the colour at its place (column, row) in a face, interpolated bilinearly."""
    for index in range(len(pixels)):
        column, row = np.uint32(places[index, 0]), np.uint32(places[index, 1])
        across, down = places[index, 0] - np.float32(column), places[index, 1] - np.float32(row)
        for channel in range(3):
            a, b = np.float32(face[row, column, channel]), np.float32(face[row, column + 1, channel])
            c, d = np.float32(face[row + 1, column, channel]), np.float32(face[row + 1, column + 1, channel])
            result[pixels[index], channel] = np.uint8(_between(a, b, c, d, across, down) + np.float32(0.5))


@lean_kernel
def resample_depth(face: Pixels, places: Pixels, stretch: Pixels, pixels: Pixels, result: Pixels) -> None:
    """Do as `resample_color` does for 1 / depth, which is exact on a plane. At an edge, take the nearest sample."""
    for index in range(len(pixels)):
        column, row = int(places[index, 0]), int(places[index, 1])
        across, down = places[index, 0] - column, places[index, 1] - row
        a, b, c, d = face[row, column], face[row, column + 1], face[row + 1, column], face[row + 1, column + 1]
        if max(a, b, c, d) < _EDGE * min(a, b, c, d):
            depth = 1 / _between(1 / a, 1 / b, 1 / c, 1 / d, across, down)
        else:
            depth = face[row + int(down >= 0.5), column + int(across >= 0.5)]
        result[pixels[index]] = depth * stretch[index]


@inlined
def _between(a: Any, b: Any, c: Any, d: Any, across: Any, down: Any) -> Any:
    upper, lower = a + (b - a) * across, c + (d - c) * across
    return upper + (lower - upper) * down


@lean_kernel
def limit_depth(
    depth: Pixels, least: np.float32, greatest: np.float32, too_near: np.float32, too_far: np.float32, result: Pixels
) -> None:
    """Copy depths, with `too_near` for those below the least, and `too_far` for those not below the greatest."""
    for index in range(len(depth)):
        value = depth[index]
        result[index] = too_near if value < least else value if value < greatest else too_far


@lean_kernel
def fill_cloud(
    depth: Pixels, rays: Pixels, origin: Pixels, color: Pixels, points: Pixels, words: Pixels, column: int
) -> bool:
    """Back-project each pixel to origin + depth × ray, pack its colour beside that, and tell if all are finite.

    `points` and `words` are the same memory, with a row for each pixel, as floats and as integers. The colour goes in
    `column`.
    """
    dense = True
    for index in range(len(depth)):
        value = depth[index]
        valid = abs(value) < np.inf
        dense &= valid
        for axis in range(3):
            points[index, axis] = origin[axis] + value * rays[index, axis] if valid else value
        red, green, blue = np.uint32(color[index, 0]), np.uint32(color[index, 1]), np.uint32(color[index, 2])
        words[index, column] = red << 16 | green << 8 | blue
    return dense


@lean_kernel
def find_extents(visuals: Pixels, owners: Pixels, extents: Pixels) -> None:
    """Widen each object's left, top, right and bottom to hold its pixels. `owners` ends with that of no visual."""
    for row in range(visuals.shape[0]):
        for column in range(visuals.shape[1]):
            owner = owners[visuals[row, column]]
            if owner:
                extents[owner, LEFT] = min(extents[owner, LEFT], column)
                extents[owner, TOP] = min(extents[owner, TOP], row)
                extents[owner, RIGHT] = max(extents[owner, RIGHT], column)
                extents[owner, BOTTOM] = row
