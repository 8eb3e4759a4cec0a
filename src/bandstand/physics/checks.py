"""Checks on the arguments of the `Engine` protocol, so that every engine refuses the same in the same words."""

from math import isfinite

import numpy as np

from bandstand.geometry.pose import Array, Vector
from bandstand.support.errors import InputError


def check_vectors(what: str, *vectors: Vector) -> None:
    """Refuse anything but three finite numbers in each vector. `what` names them in the error."""
    for vector in vectors:
        if len(vector) != 3 or not all(map(isfinite, vector)):
            raise InputError(f"{what} is made of three finite numbers, not {vector}.")


def check_joint_state(name: str, position: float, velocity: float) -> None:
    """Refuse a position or velocity that is not finite."""
    if not isfinite(position + velocity):
        raise InputError(f"joint {name!r} needs a finite position and velocity, not {position} and {velocity}.")


def one_each(values: Array, joints: int, what: str) -> Array:
    """Return an array that has a number for each of so many joints."""
    array = np.asarray(values, float)
    if array.shape != (joints,):
        raise InputError(f"{joints} joints need as many {what}, not an array of shape {array.shape}.")
    return array
