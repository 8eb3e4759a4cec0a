"""Compiled effects on joints, which are imported only when a world needs one."""

from math import cos

from bandstand.geometry.pose import Array
from bandstand.physics.effects import AXIS_TARGET
from bandstand.support.jit import lean_kernel


@lean_kernel
def wave(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Aim each axis at a cosine. The values are a mean, an amplitude and a rate for each."""
    for row in range(len(axes)):
        axes[row, AXIS_TARGET] = values[3 * row] + values[3 * row + 1] * cos(values[3 * row + 2] * (time + step))
