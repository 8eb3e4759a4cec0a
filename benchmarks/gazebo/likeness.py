"""Takes bandstand's pictures of some views, and measures how like two pictures are."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

import bandstand

from .cases import Roots
from .views import Set, folders, staged, tripods


def our_pictures(views: Set, roots: Roots, shadows: bool | None = None) -> dict[str, np.ndarray]:
    """Return what the cameras publish in the world that the Gazebo is given. `shadows` overrules its scene."""
    with tempfile.TemporaryDirectory() as folder:
        world = staged(views, roots, Path(folder), tripods(views), shadows=shadows)
        sim = bandstand.load(world, search=folders(views, roots))
        return {name: sim.plugins[f"views::link::{name}"].imagers[0].picture() for name in views.views}


def color_error(a: np.ndarray, b: np.ndarray) -> float:
    """Return the mean difference over pixels and channels, in levels of 255."""
    return float(np.abs(a.astype(int) - b).mean())


def similarity(a: np.ndarray, b: np.ndarray) -> float:
    """Return the SSIM of two pictures' luma, with the window and constants of Wang and others (2004)."""

    def local(values: np.ndarray) -> np.ndarray:
        return gaussian_filter(values, 1.5, truncate=3.5)[5:-5, 5:-5]

    x, y = (each @ np.array((0.299, 0.587, 0.114)) / 255 for each in (a, b))
    mean_x, mean_y = local(x), local(y)
    variances, covariance = local(x * x + y * y) - mean_x**2 - mean_y**2, local(x * y) - mean_x * mean_y
    brightness = (2 * mean_x * mean_y + 0.01**2) / (mean_x**2 + mean_y**2 + 0.01**2)
    return float(np.mean(brightness * (2 * covariance + 0.03**2) / (variances + 0.03**2)))
