"""The work that cameras do on every pixel after it is drawn."""

from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.support.jit import inlined, lean_kernel

Pixels = NDArray[Any]

_EDGE = 1.1
"""Neighbouring depths that differ by this factor are taken to lie on different surfaces."""
_QUANTILES = 1 << 16
_RUN = 128


@cache
def normals() -> NDArray[np.float32]:
    """Return evenly spaced quantiles of a normal distribution of variance ½, shuffled, with the first run again."""
    quantiles = np.array(list(map(NormalDist(0, 0.5**0.5).inv_cdf, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)))
    order = np.argsort(_mixed(np.arange(1, _QUANTILES + 1, dtype=np.uint64)))
    return np.resize(quantiles[order], _QUANTILES + _RUN).astype(np.float32)


@inlined
def _mixed(counter: Any) -> Any:
    """SplitMix64: 64 random bits that follow from a counter alone."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _runs(table: Pixels, key: Any, start: int) -> tuple[Pixels, Pixels]:
    """Choose two runs of `normals`, whose sum is standard normal noise for the values from `start` on.

    Reading runs, rather than one number at a time, lets the loops use vectors. Summing two keeps them from repeating.
    """
    bits = _mixed(key + np.uint64(start))
    return table[np.uint16(bits) :], table[np.uint16(bits >> np.uint64(32)) :]


@lean_kernel
def add_levels(values: Pixels, table: Pixels, key: Any, law: Pixels, noisy: Pixels) -> None:
    """Add Gaussian noise to 8-bit values, round and saturate. `law` is its mean and deviation, in levels."""
    offset, deviation = law[0] + np.float32(0.5), law[1]
    for start in range(0, len(values), _RUN):
        first, second = _runs(table, key, start)
        given, result = values[start : start + _RUN], noisy[start : start + _RUN]
        for index in range(len(given)):
            level = np.float32(given[index]) + offset + deviation * (first[index] + second[index])
            level = level if level > np.float32(0) else np.float32(0)
            result[index] = np.int32(level if level < np.float32(255) else np.float32(255))


@lean_kernel
def add_noise(values: Pixels, table: Pixels, key: Any, law: Pixels, noisy: Pixels) -> None:
    """Add Gaussian noise that grows with the value. `law` is the mean, three variances by power, and the precision."""
    mean, constant, proportional, quadratic, precision = law[0], law[1], law[2], law[3], law[4]
    for start in range(0, len(values), _RUN):
        first, second = _runs(table, key, start)
        given, result = values[start : start + _RUN], noisy[start : start + _RUN]
        for index in range(len(given)):
            value = given[index]
            deviation = np.sqrt(constant + value * value * (proportional + value * value * quadratic))
            reading = value + mean + deviation * (first[index] + second[index])
            if precision > 0:
                reading = np.rint(reading / precision) * precision
            result[index] = reading if value < np.inf else value


@lean_kernel
def resample_color(face: Pixels, places: Pixels, pixels: Pixels, result: Pixels) -> None:
    """Interpolate bilinearly."""
    for index in range(len(pixels)):
        column, row = np.uint32(places[index, 0]), np.uint32(places[index, 1])
        across, down = places[index, 0] - np.float32(column), places[index, 1] - np.float32(row)
        for channel in range(3):
            a, b = np.float32(face[row, column, channel]), np.float32(face[row, column + 1, channel])
            c, d = np.float32(face[row + 1, column, channel]), np.float32(face[row + 1, column + 1, channel])
            result[pixels[index], channel] = np.uint8(_between(a, b, c, d, across, down) + np.float32(0.5))


@lean_kernel
def resample_depth(face: Pixels, places: Pixels, stretch: Pixels, pixels: Pixels, result: Pixels) -> None:
    """Interpolate the reciprocal, which is exact on a plane. At an edge, take the nearest sample."""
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
def limit_depth(depth: Pixels, limits: Pixels, result: Pixels) -> None:
    """Replace what lies outside two limits. `limits` is the least, the greatest, and what stands for each side."""
    least, greatest, too_near, too_far = limits[0], limits[1], limits[2], limits[3]
    for index in range(len(depth)):
        value = depth[index]
        result[index] = too_near if value < least else value if value < greatest else too_far


@lean_kernel
def fill_cloud(depth: Pixels, rays: Pixels, origin: Pixels, color: Pixels, points: Pixels, words: Pixels) -> bool:
    """Write x, y, z and a packed colour for each pixel, and return whether all are finite.

    `points` and `words` are the same n×4 memory, as floats and as integers.
    """
    dense = True
    for index in range(len(depth)):
        value = depth[index]
        valid = abs(value) < np.inf
        dense &= valid
        for axis in range(3):
            points[index, axis] = origin[axis] + value * rays[index, axis] if valid else value
        red, green, blue = np.uint32(color[index, 0]), np.uint32(color[index, 1]), np.uint32(color[index, 2])
        words[index, 3] = red << 16 | green << 8 | blue
    return dense


@lean_kernel
def find_extents(visuals: Pixels, owners: Pixels, extents: Pixels) -> None:
    """Widen each object's left, top, right and bottom to hold its pixels. `owners` ends with that of no visual."""
    for row in range(visuals.shape[0]):
        for column in range(visuals.shape[1]):
            owner = owners[visuals[row, column]]
            if owner:
                extents[owner, 0], extents[owner, 1] = min(extents[owner, 0], column), min(extents[owner, 1], row)
                extents[owner, 2], extents[owner, 3] = max(extents[owner, 2], column), row
