"""Refines a marker's corners in an image, back-projects them into space, and fits a pose to them."""

from dataclasses import dataclass

import numpy as np

from bandstand.geometry.pose import Array, Pose
from bandstand.manipulation.tracking.markers import opencv

_ALONG, _ACROSS = np.linspace(0.15, 0.85, 24), np.linspace(-1, 1, 13)
_INNER = 0.9
"""The share of a marker's side over which depth is read. Real depth is poor at edges."""
_MOST_SIDE = 48
"""Depth is read at no more than about this many pixels each way."""
_FEWEST_DEPTHS = 12


@dataclass(frozen=True, slots=True)
class CameraModel:
    """A camera's 3×3 intrinsic matrix and OpenCV's distortion coefficients."""

    matrix: Array
    distortion: Array

    def rays(self, pixels: Array) -> Array:
        """Return the point at a depth of 1 that each of some pixels sees."""
        flat = pixels.reshape(-1, 2).astype(float)
        if self.distortion.any():
            flat = opencv().undistortPoints(flat[:, None], self.matrix, self.distortion, P=self.matrix).reshape(-1, 2)
        rays: Array = flat @ (inverse := np.linalg.inv(self.matrix))[:, :2].T + inverse[:, 2]
        return rays.reshape(*pixels.shape[:-1], 3)


def corner_rays(grey: np.ndarray, corners: Array, cells: int, lens: CameraModel) -> Array:
    """Return the rays through four corners, where lines fitted to the marker's edges cross.

    Each edge is found from how much white lies across it, which blur does not move. A detector that looks at the
    corners alone places them some tenths of a pixel inside.
    """
    cv2, sides = opencv(), np.roll(corners, -1, axis=0) - corners
    lengths = np.linalg.norm(sides, axis=1, keepdims=True)
    outward = sides[:, ::-1] * (1, -1) / lengths
    widths = np.abs(np.einsum("ij,ij->i", np.roll(sides, 1, axis=0), outward))[:, None]
    reach = outward * np.clip(0.55 * widths / cells, 1.5, 6)
    points = corners[:, None] + _ALONG[:, None] * sides[:, None]
    for _ in range(2):  # the second pass is centred on the edge
        places = (points[:, :, None] + _ACROSS[:, None] * reach[:, None, None]).reshape(-1, len(_ACROSS), 2)
        levels = cv2.remap(grey, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        levels = levels.reshape(4, len(_ALONG), -1).astype(float)
        black, white = levels.min(axis=2, keepdims=True), levels.max(axis=2, keepdims=True)
        whiteness = np.trapezoid((levels - black) / np.maximum(white - black, 1), _ACROSS, axis=2)
        points = points + (1 - whiteness)[..., None] * reach[:, None]
    # Fit a line to each edge's undistorted points, and cross neighbouring lines.
    rays = lens.rays(points)
    centres = rays.mean(axis=1)
    directions = np.linalg.svd(rays - centres[:, None], full_matrices=False)[2][:, 0]
    lines = np.cross(centres, directions)
    crossings = np.cross(np.roll(lines, 1, axis=0), lines)
    return np.asarray(crossings / crossings[:, 2:])


def lift(depth: np.ndarray, scale: float, corners: Array, rays: Array, lens: CameraModel) -> Array | None:
    """Return where four rays meet the plane that fits the depths inside a marker, or None if there are too few.

    On a plane, the inverse of depth is linear in the ray, and a stereo camera's noise is even in that inverse.
    """
    inner = corners.mean(axis=0) + _INNER * (corners - corners.mean(axis=0))
    low = np.maximum(np.ceil(inner.min(axis=0)), 0).astype(int)
    high = np.minimum(np.floor(inner.max(axis=0)) + 1, depth.shape[::-1]).astype(int)
    step = max(int((high - low).max()) // _MOST_SIDE, 1)
    pixels = np.mgrid[low[0] : high[0] : step, low[1] : high[1] : step].reshape(2, -1).T
    inward = (np.roll(inner, -1, axis=0) - inner)[:, ::-1] * (-1, 1)
    pixels = pixels[(pixels @ inward.T >= np.einsum("ij,ij->i", inner, inward)).all(axis=1)]
    metres = depth[pixels[:, 1], pixels[:, 0]].astype(float) * scale
    valid = np.isfinite(metres) & (metres > 0)
    if valid.sum() < max(_FEWEST_DEPTHS, len(pixels) / 4):
        return None
    # Fit the plane by least squares, three times, each without the outliers of the last.
    seen, inverse = lens.rays(pixels[valid]), 1 / metres[valid]
    misses = np.abs(inverse - np.median(inverse))
    for _ in range(3):
        kept = misses <= 6 * np.median(misses) + 1e-3 * np.median(inverse)  # four deviations of Gaussian noise
        plane = np.linalg.lstsq(seen[kept], inverse[kept])[0]
        misses = np.abs(seen @ plane - inverse)
    return rays / (rays @ plane)[:, None] if (rays @ plane > 0).all() else None


def rigid_fit(points: Array, measured: Array) -> Pose:
    """Return the pose that brings some points nearest to where they were measured, by Kabsch's method."""
    left, _, right = np.linalg.svd((measured - measured.mean(axis=0)).T @ (points - points.mean(axis=0)))
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return _pose(rotation, measured.mean(axis=0) - rotation @ points.mean(axis=0))


def perspective_fit(points: Array, rays: Array) -> Pose:
    """Return the pose that puts some points on their rays, for where there is no depth."""
    cv2, scale = opencv(), np.ptp(points, axis=0).max()  # the solver refuses points that lie close together
    arguments = (points / scale, np.ascontiguousarray(rays[:, :2]), np.eye(3), None)
    _, turn, shift = cv2.solvePnP(*arguments, flags=cv2.SOLVEPNP_SQPNP)
    turn, shift = cv2.solvePnPRefineLM(*arguments, turn, shift)
    return _pose(cv2.Rodrigues(turn)[0], shift.ravel() * scale)


def _pose(rotation: Array, position: Array) -> Pose:
    return Pose.from_matrix(np.block([[rotation, position[:, None]], [np.array([0, 0, 0, 1])]]))
