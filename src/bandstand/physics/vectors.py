"""Three-vectors as tuples, for kernels."""

from math import cos, sin, sqrt
from typing import Any

from bandstand.geometry.pose import Quaternion, Vector
from bandstand.support.jit import inlined


@inlined
def vector_at(numbers: Any, start: int) -> Vector:
    """Read three numbers from an array, or from a pointer on."""
    return numbers[start], numbers[start + 1], numbers[start + 2]


@inlined
def quaternion_at(numbers: Any, start: int) -> Quaternion:
    """Read w, x, y and z."""
    return numbers[start], numbers[start + 1], numbers[start + 2], numbers[start + 3]


@inlined
def store(numbers: Any, start: int, vector: Vector) -> None:
    """Write three numbers into an array, or from a pointer on."""
    numbers[start], numbers[start + 1], numbers[start + 2] = vector


@inlined
def store_quaternion(numbers: Any, start: int, quaternion: Quaternion) -> None:
    """Write four numbers into an array, or from a pointer on."""
    numbers[start], numbers[start + 1], numbers[start + 2], numbers[start + 3] = quaternion


@inlined
def plus(a: Vector, b: Vector, scale: float) -> Vector:
    """Return a + scale × b."""
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@inlined
def dot(a: Vector, b: Vector) -> float:
    """Return a · b."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    """Return a × b."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def rotated(quaternion: Quaternion, vector: Vector) -> Vector:
    """Return a vector turned by a unit quaternion."""
    w, x, y, z = quaternion
    turn = cross((x, y, z), vector)
    return plus(plus(vector, turn, 2 * w), cross((x, y, z), turn), 2.0)


@inlined
def conjugate(quaternion: Quaternion) -> Quaternion:
    """Return the opposite turn."""
    return quaternion[0], -quaternion[1], -quaternion[2], -quaternion[3]


@inlined
def composed(a: Quaternion, b: Quaternion) -> Quaternion:
    """Return the Hamilton product."""
    u, v = (a[1], a[2], a[3]), (b[1], b[2], b[3])
    x, y, z = plus(plus(cross(u, v), v, a[0]), u, b[0])
    return a[0] * b[0] - dot(u, v), x, y, z


@inlined
def turned(orientation: Quaternion, spin: Vector, duration: float) -> Quaternion:
    """Return an orientation after a steady spin, which is in the world's axes."""
    rate = sqrt(dot(spin, spin))
    if not rate:
        return orientation
    scale = sin(rate * duration / 2) / rate
    return composed((cos(rate * duration / 2), scale * spin[0], scale * spin[1], scale * spin[2]), orientation)
