"""Mass properties of rigid bodies."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bandstand.geometry.pose import Array, Pose, Vector, rotate


@dataclass(frozen=True, slots=True, kw_only=True)
class Inertial:
    """The mass properties of a rigid body.

    Attributes:
        mass: In kg.
        center: The centre of mass, in metres in the link's frame.
        moments: ixx, iyy and izz in kg m², about the centre of mass and in the link's axes.
        products: ixy, ixz and iyz, likewise. They are the tensor's own entries, as SDF and URDF write them.
    """

    mass: float = 0.0
    center: Vector = (0.0, 0.0, 0.0)
    moments: Vector = (0.0, 0.0, 0.0)
    products: Vector = (0.0, 0.0, 0.0)

    @classmethod
    def from_tensor(cls, mass: float, center: Iterable[float], tensor: Array) -> "Inertial":
        """Make one from an inertia tensor.

        Args:
            mass: In kg.
            center: The centre of mass, in metres in the link's frame.
            tensor: 3×3, in kg m², about that centre and in the link's axes. Only its upper triangle is read.
        """
        x, y, z = map(float, center)
        (xx, xy, xz), (_, yy, yz), (_, _, zz) = tensor.tolist()
        return cls(mass=float(mass), center=(x, y, z), moments=(xx, yy, zz), products=(xy, xz, yz))

    @property
    def tensor(self) -> Array:
        """The inertia as a symmetric 3×3 matrix in kg m², about the centre of mass and in the link's axes."""
        (xx, yy, zz), (xy, xz, yz) = self.moments, self.products
        return np.array(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)), float)

    def transformed(self, parent_from_body: Pose) -> "Inertial":
        """Return the same body, described in its parent's frame.

        Args:
            parent_from_body: The pose, in the parent, of the frame in which the body is described now.
        """
        rotation = parent_from_body.rotation
        center = np.add(parent_from_body.xyz, rotate(parent_from_body.wxyz, self.center))
        return Inertial.from_tensor(self.mass, center, rotation @ self.tensor @ rotation.T)


def combine(parts: Iterable[Inertial]) -> Inertial:
    """Join bodies that are described in one frame, by the parallel axis theorem."""
    parts = list(parts)
    mass = sum(part.mass for part in parts)
    center = sum(part.mass * np.array(part.center) for part in parts) / mass if mass > 0 else np.zeros(3)
    tensor = np.zeros((3, 3))
    for part in parts:
        offset = np.array(part.center) - center
        tensor += part.tensor + part.mass * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    return Inertial.from_tensor(mass, np.asarray(center), tensor)
