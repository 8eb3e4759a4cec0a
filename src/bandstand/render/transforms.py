"""Carries shapes along with their links, for rays and for pixels alike.

A frame is a row of twelve floats: a 3×3 matrix whose rows are the shape's axes, then its origin.
"""

from typing import Any

import numpy as np

from bandstand.geometry.pose import Array, Pose
from bandstand.render.bvh import LOW, MINUS_HIGH
from bandstand.render.vectors import dot, matrix, plus, rotation, transposed, triple, turned
from bandstand.scene.layout import Layout
from bandstand.support.errors import InputError
from bandstand.support.jit import lean_kernel

ORIGIN = 9
"""The column at which a frame's origin starts."""
CENTRE, HALF_SIZE = 0, 3
"""The columns of a shape's bounds, which are a box in its own frame."""


def frame(pose: Pose) -> Array:
    """Return a pose as a frame."""
    return np.concatenate((pose.rotation.T.ravel(), pose.xyz))


def described_poses(layout: Layout) -> tuple[Array, Array]:
    """Return the positions and quaternions of all links, where the description puts them."""
    poses = [placed.pose for placed in layout.links]
    return np.reshape([pose.xyz for pose in poses], (-1, 3)), np.reshape([pose.wxyz for pose in poses], (-1, 4))


def checked_poses(positions: Array, quaternions: Array, count: int) -> tuple[Array, Array]:
    """Return the poses of `count` links as a kernel needs them."""
    positions, quaternions = np.array(positions, np.float64, order="C"), np.array(quaternions, np.float64, order="C")
    if positions.shape != (count, 3) or quaternions.shape != (count, 4):
        raise InputError(
            f"{count} links need {count}×3 positions and {count}×4 quaternions, "
            f"not {positions.shape} and {quaternions.shape}."
        )
    return positions, quaternions


@lean_kernel
def place(positions: Any, quaternions: Any, links: Any, in_link: Any, bounds: Any, in_world: Any, boxes: Any) -> None:
    """Fill in each shape's frame in the world and its box there, as `bvh` writes boxes.

    The box is the axis-aligned one round the shape's turned `bounds`: with the rotation R, it reaches |R| × half size.
    """
    for shape in range(len(links)):
        link = links[shape]
        world_from_link = rotation(
            quaternions[link, 0], quaternions[link, 1], quaternions[link, 2], quaternions[link, 3]
        )
        for row in range(4):
            vector = turned(world_from_link, triple(in_link, shape, 3 * row))
            if row == 3:
                vector = plus(vector, triple(positions, link, 0))
            for axis in range(3):
                in_world[shape, 3 * row + axis] = vector[axis]
        world_from_shape = transposed(matrix(in_world, shape, 0))
        for axis in range(3):
            x, y, z = world_from_shape[axis]
            centre = in_world[shape, ORIGIN + axis] + dot((x, y, z), triple(bounds, shape, CENTRE))
            reach = dot((abs(x), abs(y), abs(z)), triple(bounds, shape, HALF_SIZE))
            reach += 1e-6 * (abs(centre) + reach)  # more than rounding to 32 bits can take away
            boxes[shape, LOW + axis], boxes[shape, MINUS_HIGH + axis] = centre - reach, -centre - reach
