"""The kernel that swings joints along cosines, which is imported only when a world needs it."""

from math import cos
from typing import NamedTuple

from bandstand.geometry.pose import Array
from bandstand.physics.effect_records import read, size_of
from bandstand.physics.effects import AXIS_TARGET
from bandstand.support.jit import lean_kernel


class Cosine(NamedTuple):
    """The position mean + amplitude × cos(rate × t), with the rate in rad/s."""

    mean: float
    amplitude: float
    rate: float


_COSINE = size_of(Cosine)


@lean_kernel
def wave(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Aim each axis at where its `Cosine` is at the end of the step."""
    for row in range(len(axes)):
        cosine = read(Cosine, values, row * _COSINE)
        axes[row, AXIS_TARGET] = cosine.mean + cosine.amplitude * cos(cosine.rate * (time + step))
