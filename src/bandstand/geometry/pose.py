"""`Pose`, a rigid transform, and the quaternion arithmetic beneath it.

They hold plain floats, which Python composes several times faster than small arrays.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import atan2, cos, degrees, hypot, sin, sqrt
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bandstand.support import arguments
from bandstand.support.errors import InputError, suggest

Array = NDArray[np.float64]
Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

POSE_KEYS = ("x", "y", "z", "roll", "pitch", "yaw")
POSE_LISTS = {
    2: POSE_KEYS[:2],
    3: POSE_KEYS[:3],
    4: (*POSE_KEYS[:3], "yaw"),
    6: POSE_KEYS,
    7: (*POSE_KEYS[:3], "qw", "qx", "qy", "qz"),
}
"""What the numbers of a pose mean, by how many there are. Python, YAML and the command line all go by it."""
POSE_FORMS = "x,y; x,y,z; x,y,z,yaw; x,y,z,roll,pitch,yaw; or x,y,z,qw,qx,qy,qz"
_ORTHONORMAL = 1e-3
"""How far from a rotation a matrix may be, as one that was printed with four decimals is."""


def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    """Return the Hamilton product of two quaternions, each w, x, y, z."""
    aw, ax, ay, az = a
    bw, bx, by, bz = b
    return (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def conjugate(quaternion: Quaternion) -> Quaternion:
    """Return the conjugate of w, x, y, z, which for a unit quaternion is the opposite rotation."""
    w, x, y, z = quaternion
    return (w, -x, -y, -z)


def rotate(quaternion: Quaternion, vector: Vector) -> Vector:
    """Turn a vector by a unit quaternion (w, u): v + w t + u × t, where t = 2 u × v."""
    w, x, y, z = quaternion
    vx, vy, vz = vector
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return (vx + w * tx + y * tz - z * ty, vy + w * ty + z * tx - x * tz, vz + w * tz + x * ty - y * tx)


class Pose:
    """A position in metres and an orientation. It never changes once made.

    It places a frame in a parent frame, and so carries points from the one to the other. ``@`` composes two:
    ``world_from_sensor = world_from_link @ link_from_sensor``. `position`, `quaternion` and `rpy` give new arrays;
    `xyz` and `wxyz` are the same numbers as tuples. Two poses are equal only if all their numbers are.
    ``numpy.asarray`` gives its `matrix`.

    Args:
        position: The frame's origin in the parent, as x, y, z in metres.
        quaternion: The frame's orientation in the parent, as w, x, y, z. It is scaled to length one.

    Raises:
        InputError: A number is missing or not finite, or the quaternion is zero.
    """

    __slots__ = ("_wxyz", "_xyz")
    _xyz: Vector
    _wxyz: Quaternion

    def __init__(self, position: Iterable[float] = (0, 0, 0), quaternion: Iterable[float] = (1, 0, 0, 0)) -> None:
        self._xyz = arguments.vector(position, "a pose's position")
        w, x, y, z = arguments.numbers(quaternion, 4, "a pose's quaternion")
        norm = hypot(w, x, y, z)
        if norm < 1e-12:
            raise InputError("a pose's quaternion cannot be zero. No rotation is w, x, y, z = 1, 0, 0, 0.")
        self._wxyz = (w / norm, x / norm, y / norm, z / norm)

    @classmethod
    def unchecked(cls, xyz: Vector, wxyz: Quaternion) -> "Pose":
        """Make a pose, unchecked, from finite floats and a unit quaternion."""
        pose = object.__new__(cls)
        pose._xyz = xyz
        pose._wxyz = wxyz
        return pose

    @classmethod
    def from_xyz_rpy(
        cls, x: float = 0, y: float = 0, z: float = 0, roll: float = 0, pitch: float = 0, yaw: float = 0
    ) -> "Pose":
        """Make a pose as SDF and URDF write it: turns in radians about the fixed x, then y, then z axis.

        Args:
            x: The position along the parent's x axis, in metres.
            y: The same along y.
            z: The same along z.
            roll: The turn about the parent's x axis, in radians, which comes first.
            pitch: The turn about its y axis, which comes second.
            yaw: The turn about its z axis, which comes last.
        """
        x, y, z, roll, pitch, yaw = arguments.numbers((x, y, z, roll, pitch, yaw), 6, "a pose's position and angles")
        tilt = multiply((cos(pitch / 2), 0.0, sin(pitch / 2), 0.0), (cos(roll / 2), sin(roll / 2), 0.0, 0.0))
        return cls.unchecked((x, y, z), multiply((cos(yaw / 2), 0.0, 0.0, sin(yaw / 2)), tilt))

    @classmethod
    def from_matrix(cls, matrix: Array) -> "Pose":
        """Make a pose from a 4×4 homogeneous transform or a 3×3 rotation.

        Args:
            matrix: The columns of its rotation are the frame's axes in the parent, and must be orthonormal. The
                translation is in metres, and a 3×3 has none.
        """
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.asarray(matrix, float)[:3, :3].tolist()
        # Each row is the quaternion times four of one component. The largest is the best conditioned.
        rows = (
            (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
            (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
            (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
            (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
        )
        position = np.asarray(matrix)[:3, 3] if len(matrix) == 4 else (0, 0, 0)
        return cls(position, rows[max(range(4), key=lambda index: rows[index][index])])

    @staticmethod
    def of(value: "PoseLike") -> "Pose":
        """Make a pose from any of the forms in which bandstand takes one.

        Args:
            value: A `Pose`; x y; x y z; x y z yaw; x y z roll pitch yaw; x y z qw qx qy qz; a 4×4 matrix; a dictionary
                with some of x, y, z, roll, pitch and yaw; or a ``Pose``, ``Transform``, ``Point`` or ``Vector3``
                message.
        """
        return as_pose(value, "a pose")

    @property
    def xyz(self) -> Vector:
        """The position in metres, as a tuple of x, y and z."""
        return self._xyz

    @property
    def wxyz(self) -> Quaternion:
        """The orientation as a unit quaternion, in a tuple of w, x, y and z."""
        return self._wxyz

    @property
    def position(self) -> Array:
        """The position in metres, as a new array of x, y and z."""
        return np.array(self._xyz)

    @property
    def quaternion(self) -> Array:
        """The orientation as a unit quaternion, in a new array of w, x, y and z."""
        return np.array(self._wxyz)

    @property
    def rpy(self) -> Array:
        """Roll, pitch and yaw in radians. Pointing straight up or down, where they are not unique, roll is zero."""
        (xx, xy, _), (yx, yy, _), (zx, zy, zz) = self.rotation.tolist()
        level = sqrt(xx * xx + yx * yx)
        if level < 1e-9:
            return np.array((0.0, atan2(-zx, level), atan2(-xy, yy)))
        return np.array((atan2(zy, zz), atan2(-zx, level), atan2(yx, xx)))

    @property
    def rotation(self) -> Array:
        """The orientation as a 3×3 matrix, whose columns are the frame's axes in the parent."""
        w, x, y, z = self._wxyz
        return np.array(
            (
                (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
                (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
                (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
            )
        )

    @property
    def matrix(self) -> Array:
        """The pose as a 4×4 homogeneous transform."""
        matrix = np.eye(4)
        matrix[:3, :3] = self.rotation
        matrix[:3, 3] = self._xyz
        return matrix

    def inverse(self) -> "Pose":
        """Return the parent's pose in this frame: ``link_from_world`` for ``world_from_link``."""
        wxyz = conjugate(self._wxyz)
        x, y, z = rotate(wxyz, self._xyz)
        return Pose.unchecked((-x, -y, -z), wxyz)

    def apply(self, points: Array | Iterable[float]) -> Array:
        """Carry one point, or an n×3 array of them, from this pose's frame into its parent's.

        Args:
            points: In metres, in this pose's frame. For a direction or a velocity, multiply by `rotation` instead.

        Returns:
            The same points in the parent's frame, as an array of the same shape.
        """
        moved: Array = np.asarray(points, float) @ self.rotation.T + self._xyz
        return moved

    def __matmul__(self, other: "PoseLike") -> "Pose":
        if type(other) is not Pose:
            other = as_pose(other, "what follows @")
        x, y, z = self._xyz
        dx, dy, dz = rotate(self._wxyz, other._xyz)
        return Pose.unchecked((x + dx, y + dy, z + dz), multiply(self._wxyz, other._wxyz))

    def __rmatmul__(self, other: "PoseLike") -> "Pose":
        return as_pose(other, "what comes before @") @ self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.matrix, dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pose) and self._xyz == other._xyz and self._wxyz == other._wxyz

    def __hash__(self) -> int:
        return hash((self._xyz, self._wxyz))

    def __repr__(self) -> str:
        return f"Pose.from_xyz_rpy({', '.join(f'{round(value, 9) + 0.0:.6g}' for value in (*self._xyz, *self.rpy))})"

    def _repr_html_(self) -> str:
        from bandstand.support.html_report import table

        heads = [*(f"{key} (m)" for key in POSE_KEYS[:3]), *(f"{key} (rad)" for key in POSE_KEYS[3:])]
        cells = [f"{round(value, 4) + 0.0:.4f}" for value in self._xyz]
        cells += [f"{round(angle, 4) + 0.0:.4f} ({round(degrees(angle), 1) + 0.0:g}°)" for angle in self.rpy]
        return table(heads, [cells])


IDENTITY = Pose()


class _PoseMessage(Protocol):
    position: Any
    orientation: Any


class _TransformMessage(Protocol):
    translation: Any
    rotation: Any


class _PointMessage(Protocol):
    x: float
    y: float
    z: float


PoseLike = Pose | Sequence[float] | Array | Mapping[str, float] | _PoseMessage | _TransformMessage | _PointMessage
"""The forms that `Pose.of` lists."""


def as_pose(value: Any, what: str) -> Pose:
    """Return an argument as a `Pose`, from any of the forms that `Pose.of` lists. `what` names it in an error.

    Messages are known by their fields, so those of ROS itself will do. As in Classic, a message's quaternion of zeros
    is no turn.
    """
    if isinstance(value, Pose):
        return value
    if isinstance(value, Mapping):
        for key in value.keys() - POSE_KEYS:
            raise InputError(f"{what} has no key {key!r}. {suggest(str(key), POSE_KEYS)}")
        return Pose.from_xyz_rpy(*(arguments.number(value.get(key, 0), f"{key} of {what}") for key in POSE_KEYS))
    for place, turn in (("position", "orientation"), ("translation", "rotation")):
        if hasattr(value, place) and hasattr(getattr(value, turn, None), "w"):
            xyz = arguments.vector(getattr(value, place), f"the {place} of {what}")
            wxyz = arguments.numbers(getattr(value, turn), 4, f"the {turn} of {what}")
            return Pose(xyz, wxyz) if max(map(abs, wxyz)) > 1e-6 else Pose(xyz)
    if inner := next((name for name in ("pose", "transform") if hasattr(value, name)), None):
        raise InputError(f"{what} cannot be a {type(value).__name__}. Give its .{inner}, if its frame is right.")
    if _is_matrix(value):
        matrix = np.reshape(arguments.numbers([part for row in value for part in row], 16, what), (4, 4))
        rotation = matrix[:3, :3]
        errors = np.abs([*(rotation.T @ rotation - np.eye(3)).ravel(), *(matrix[3] - (0, 0, 0, 1))])
        if errors.max() > _ORTHONORMAL or np.linalg.det(rotation) < 0:
            raise InputError(f"{what} is a 4×4 matrix, so it must be a rotation and a translation above 0, 0, 0, 1.")
        return Pose.from_matrix(matrix)
    # The four numbers of a quaternion's message are no pose, and the x and y of a Pose2D are not all of one.
    counts = 3 if hasattr(value, "x") else tuple(POSE_LISTS)
    parts = arguments.numbers(value, counts, f"{what} (a Pose; {POSE_FORMS})")
    if len(parts) == 7:
        return Pose(parts[:3], parts[3:])
    return Pose.from_xyz_rpy(**dict(zip(POSE_LISTS[len(parts)], parts, strict=True)))


def _is_matrix(value: Any) -> bool:
    def is_four(each: Any) -> bool:
        return len(each) == 4 if isinstance(each, list | tuple) else getattr(each, "shape", ())[:1] == (4,)

    return is_four(value) and all(map(is_four, value))
