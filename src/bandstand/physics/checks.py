"""Checks on the arguments of the `Engine` protocol, so that every engine refuses the same in the same words."""

import numpy as np

from bandstand.geometry.pose import Array, Vector
from bandstand.support.arguments import number, vector
from bandstand.support.errors import InputError


def check_vectors(what: str, *vectors: Vector) -> None:
    """Refuse anything but three finite numbers in each vector. `what` names them in the error."""
    for each in vectors:
        vector(each, what)


def check_joint_state(name: str, position: float, velocity: float) -> None:
    """Refuse a position or velocity that is not finite."""
    number(position, f"the position of joint {name!r}")
    number(velocity, f"the velocity of joint {name!r}")


def one_each(values: Array, joints: int, what: str) -> Array:
    """Return an array that has a number for each of so many joints."""
    array = np.asarray(values, float)
    if array.shape != (joints,):
        raise InputError(f"{joints} joints need as many {what}, not an array of shape {array.shape}.")
    return array
