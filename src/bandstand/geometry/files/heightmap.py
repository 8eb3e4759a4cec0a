"""Terrain files, placed and scaled as Gazebo does it: the top of an image, or north, lies towards +y."""

from pathlib import Path

import numpy as np

from bandstand.geometry.files.rasters import Raster, check_samples, read_raster
from bandstand.geometry.files.reading import MAX_COORDINATE, Unreadable, read_file
from bandstand.geometry.pose import Array, Vector
from bandstand.geometry.terrain import HeightGrid
from bandstand.support.errors import Findings, InputError, Source

_NO_DATA = -9999
"""Elevations at or below this mark a gap, whatever the file declares."""


def read_heightmap(path: Path, size: Vector | None, position: Vector, source: Source, findings: Findings) -> HeightGrid:
    """Read an image or an elevation model. A `size` of zeros is the same as none."""
    size = size if size and any(size) else None
    if size and not min(size[:2]) > 0:
        raise InputError(f"a heightmap's size must be positive in x and y, not {size[0]:g} by {size[1]:g}.", source)
    try:
        with np.errstate(all="ignore"):
            raster = read_raster(read_file(path), path.name)
        if raster.is_elevation:
            heights, (width, depth) = _from_elevations(raster, size, path, source, findings)
        else:
            width, depth, height = size or (1.0, 1.0, 1.0)
            heights = raster.samples * abs(height) / (raster.samples.max() or 1.0)
            heights = heights if height >= 0 else 1 - heights
    except Unreadable as error:
        raise InputError(f"the heightmap {error.about(path)}", source) from None
    x, y, z = position
    return HeightGrid(heights[::-1] + z, (x - width / 2, y - depth / 2), (x + width / 2, y + depth / 2))


def _from_elevations(
    raster: Raster, size: Vector | None, path: Path, source: Source, findings: Findings
) -> tuple[Array, tuple[float, float]]:
    """The lowest point keeps its elevation, and the relief above it is scaled to the height of `size`."""
    known = (raster.samples > _NO_DATA) & (raster.samples < MAX_COORDINATE)
    if not known.any():
        raise Unreadable("has no elevations, only gaps. Choose another area.")
    lowest, relief = raster.samples[known].min(), np.ptp(raster.samples[known])
    heights = np.where(known, raster.samples, lowest)
    if not known.all():
        findings.repaired(source, f"{(~known).sum():,} gaps in {path.name} are filled with its lowest elevation.")
    if raster.in_feet:
        findings.approximated(source, f"the elevations of {path.name} are in feet and count as metres, as in Gazebo.")
    if size is None:
        if raster.extent is None or not all(0 < length < MAX_COORDINATE for length in raster.extent):
            raise Unreadable("does not say how much ground it covers. Give the <heightmap> a <size>.")
        return heights, raster.extent
    rows, columns = heights.shape
    side = max(rows, columns)
    check_samples(side, side)
    heights = np.pad(heights, ((0, side - rows), (0, side - columns)), constant_values=lowest)
    heights = lowest + (heights - lowest) * abs(size[2]) / (relief or 1.0)
    return heights if size[2] >= 0 else -heights, size[:2]
