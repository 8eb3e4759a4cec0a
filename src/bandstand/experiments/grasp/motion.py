"""Measures how far a grasped object has turned and moved, and predicts its turn against an obstacle."""

from math import asin, atan2, degrees, hypot

import numpy as np

from bandstand.experiments.grasp.spec import Experiment
from bandstand.geometry.pose import Array, Pose


def change(first: Pose, last: Pose) -> Array:
    """Return the sizes of a rotation vector's parts in degrees, then of a displacement's in mm, in `first`'s axes."""
    step = first.inverse() @ last
    w, *axis = step.wxyz
    sine = hypot(*axis)
    turn = np.multiply(axis, degrees(2 * atan2(sine, abs(w))) / sine if sine else 0.0)
    return np.abs(np.concatenate((turn, 1000 * step.position)))


def predicted_turn(experiment: Experiment, size: tuple[float, float, float]) -> float | None:
    """Return the degrees by which a box, gripped at half its height, must turn about the pads to clear a block's edge.

    After the lift the pads are L beside the edge and H above it. The box's top, which is d from them, passes through
    the edge, so L sin θ − H cos θ = d. There is no answer if the edge is not on the box from first touch to last.
    """
    if experiment.obstacle is None:
        return None
    depth, overhang = size[1] / 2, size[2] / 2 - experiment.offset
    beside, above = experiment.obstacle.beside - experiment.offset, experiment.lift - experiment.obstacle.above - depth
    distance = hypot(beside, above)
    if above <= -depth or beside >= overhang:
        return 0.0
    if beside <= depth or distance > hypot(overhang, depth):
        return None
    return degrees(atan2(above, beside) + asin(depth / distance))
