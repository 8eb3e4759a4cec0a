"""Many poses at once, as arrays of positions and quaternions or of 4×4 matrices."""

import numpy as np

from bandstand.geometry.mesh import unit
from bandstand.geometry.pose import Array


def matrices(positions: Array, quaternions: Array) -> Array:
    """Return the …×4×4 transforms of …×3 positions and …×4 unit quaternions."""
    w, x, y, z = np.moveaxis(quaternions, -1, 0)
    transforms = np.zeros((4, 4, *w.shape))
    transforms[:3, :3] = (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )
    transforms[:3, 3], transforms[3, 3] = np.moveaxis(positions, -1, 0), 1.0
    return np.ascontiguousarray(np.moveaxis(transforms, (0, 1), (-2, -1)))


def rigid_parts(transforms: Array) -> tuple[Array, Array]:
    """Return the positions and quaternions of …×4×4 transforms, without any scale that they have."""
    axes = unit(np.swapaxes(transforms[..., :3, :3], -1, -2))
    m = np.moveaxis(axes, (-1, -2), (0, 1))
    spin, trace = np.array([m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]]), np.trace(m)
    # This is four times the quaternion's outer product with itself. Its greatest row is the best conditioned.
    outer = np.empty((4, 4, *trace.shape))
    outer[0, 0], outer[0, 1:], outer[1:, 0] = 1 + trace, spin, spin
    outer[1:, 1:] = m + m.swapaxes(0, 1) + np.multiply.outer(np.eye(3), 1 - trace)
    best = np.einsum("ii...->i...", outer).argmax(axis=0)
    return transforms[..., :3, 3].copy(), unit(np.moveaxis(np.take_along_axis(outer, best[None, None], 0)[0], 0, -1))


def turns(axes: Array, angles: Array) -> Array:
    """Return the …×4×4 rotations by some angles, in radians, about axes of any length. A zero axis turns nothing."""
    halves, axes = np.asarray(angles)[..., None] / 2, unit(axes)
    vectors = np.sin(halves) * axes
    scalars = np.where(axes.any(axis=-1, keepdims=True), np.cos(halves), 1.0)
    return matrices(np.zeros_like(vectors), np.concatenate((scalars, vectors), axis=-1))


def slerp(starts: Array, ends: Array, shares: Array | float) -> Array:
    """Return the quaternions that lie some shares of the short way from others, at an even rate of turn."""
    cosines = (starts * ends).sum(axis=-1, keepdims=True)
    arcs = np.arccos(np.minimum(np.abs(cosines), 1.0)) / np.pi
    early, late = (1 - shares) * np.sinc((1 - shares) * arcs), shares * np.sinc(shares * arcs)
    blended: Array = (early * starts + np.where(cosines < 0, -late, late) * ends) / np.sinc(arcs)
    return blended
