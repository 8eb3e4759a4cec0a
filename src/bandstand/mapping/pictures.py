"""Draws occupancy maps: 3D cells as cubes coloured by height, and 2D cells as squares."""

import numpy as np
from numpy.typing import NDArray

_RAMP = np.array([(60, 70, 170), (40, 160, 210), (70, 190, 110), (240, 210, 60), (220, 70, 50)])
_SHADES = np.array([0.62, 0.8, 1.0])
"""Of the faces that look along x, y and z."""
_WIDTH = 1000


def height_colors(heights: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Return n×3 colours, from blue at the lowest to red at the highest."""
    lowest, highest = (heights.min(), heights.max()) if len(heights) else (0, 0)
    stops = np.linspace(lowest, highest + 1e-9, len(_RAMP))
    return np.stack([np.interp(heights, stops, channel) for channel in _RAMP.T], axis=1).astype(np.uint8)


def voxel_picture(centres: NDArray[np.float64], resolution: float) -> NDArray[np.uint8]:
    """Draw cubes in parallel projection, from above the corner where x and y are least."""
    if not len(centres):
        return np.full((_WIDTH // 2, _WIDTH, 3), 255, np.uint8)
    # Project the centres isometrically.
    x, y, z = (centres / resolution).T
    across, down, nearness = x - y, -(x + y) / 2 - z, z - x - y
    across, down = across - across.min(), down - down.min()
    scale = _WIDTH / (max(across.max(), down.max()) + 2)
    scale = min(round(scale / 2) * 2, 24) if scale > 1 else scale  # an even number of pixels leaves no seams
    # One cube is a hexagon of pixels, each of which shows one of three faces.
    reach = max(int(scale), 1)
    rows, columns = np.mgrid[-reach:reach, -reach:reach] + 0.5
    inside = np.abs(rows) <= reach - np.abs(columns) / 2
    faces = np.where(rows < -np.abs(columns) / 2, 2, columns > 0)[inside]
    margin = reach + 8
    width, height = (int(each.max() * scale) + 2 * margin for each in (across, down))
    places = (np.rint(down * scale).astype(int) + margin) * width + np.rint(across * scale).astype(int) + margin
    # Stamp it at every centre. Each pixel keeps the greatest rank, which is that of the nearest cube.
    order = np.argsort(nearness, kind="stable")
    places, shown = places[order], np.full(width * height, -1)
    offsets = np.floor(rows[inside]) * width + np.floor(columns[inside])
    for offset, face in zip(offsets.astype(int), faces, strict=True):
        np.maximum.at(shown, places + offset, np.arange(len(order)) * 3 + face)
    colors = height_colors(z)[order][shown // 3] * _SHADES[shown % 3, None]
    return np.where(shown[:, None] < 0, 255, colors).astype(np.uint8).reshape(height, width, 3)


def enlarged(cells: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Draw each cell of a flat map as a square of pixels, so that a small map fills a picture."""
    scale = max(_WIDTH // max(cells.shape), 1)
    return cells.repeat(scale, axis=0).repeat(scale, axis=1)
