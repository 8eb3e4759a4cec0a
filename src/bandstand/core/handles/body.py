"""What a link and a whole model have in common: mass, energy and contacts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bandstand.core.handles.frame import Frame
from bandstand.core.live_world import LiveWorld
from bandstand.geometry.inertia import Inertial, combine
from bandstand.geometry.pose import Array
from bandstand.physics.editing import edited
from bandstand.physics.energy import Totals, totals
from bandstand.physics.soft_contacts import SOFT, soft_contacts
from bandstand.scene.dynamics import Surface
from bandstand.support.arguments import number, vector
from bandstand.support.errors import InputError, suggest
from bandstand.support.interruption import uninterrupted

_SURFACE_FIELDS = tuple(name for name in Surface.__dataclass_fields__ if name != "source")


@dataclass(frozen=True, slots=True, eq=False)
class Contact:
    """A point at which a link touched another, or a soft body, in the last step. Vectors are in the world's frame."""

    link: str
    """A scoped name. When a link or model is asked for its contacts, this is its own."""
    other: str
    """The scoped name of a link, or of a soft body's model. Then `other_collision` is ``soft_body``."""
    collision: str
    """The name of the collision within `link`."""
    other_collision: str
    position: Array
    normal: Array
    """The direction in which `other` pushes `link`."""
    depth: float
    force: Array
    """On `link`, in newtons, friction included."""
    torque: Array
    """On `link`, from torsional friction."""


class Body(Frame):
    """A link or a model: something with mass, which touches other things."""

    def _links(self) -> Sequence[int]:
        return ()

    @property
    def mass(self) -> float:
        """Its mass, in kg."""
        links = self._layout().links
        return sum(links[index].link.inertial.mass for index in self._links())

    @property
    def center_of_mass(self) -> Array:
        """Its centre of mass in the world, in metres."""
        return self.pose.apply(self._inertial().center)

    @property
    def inertia(self) -> Array:
        """The 3×3 tensor about the centre of mass, in the axes of its own frame, in kg m²."""
        return self._inertial().tensor

    @property
    def kinetic_energy(self) -> float:
        """Its kinetic energy, in joules."""
        return self._totals().kinetic_energy

    @property
    def potential_energy(self) -> float:
        """The energy of gravity, from zero at the world's origin, and of the springs in its joints, in joules."""
        return self._totals().potential_energy

    @property
    def linear_momentum(self) -> Array:
        """Its momentum in the world's axes, in kg m/s."""
        return self._totals().linear_momentum

    @property
    def angular_momentum(self) -> Array:
        """Its angular momentum about its centre of mass, in the world's axes, in kg m²/s."""
        sums = self._totals()
        momentum: Array = sums.angular_momentum - np.cross(self.center_of_mass, sums.linear_momentum)
        return momentum

    def contacts(self) -> list[Contact]:
        """Return each point at which it touched anything in the last step."""
        self._layout()
        return contacts(self._world, self._links())

    @uninterrupted
    def set_velocity(self, linear: Iterable[float] = (0, 0, 0), angular: Iterable[float] = (0, 0, 0)) -> None:
        """Set its free base moving at once. Its joints keep their velocities.

        Args:
            linear: The velocity of its own origin, in the world's axes, in m/s.
            angular: In the world's axes, in rad/s.
        """
        linear, angular = vector(linear, "a velocity"), vector(angular, "an angular velocity")
        self._engine.set_velocity(self._links(), linear, angular, self.pose.xyz)
        self._world.edits += 1

    @uninterrupted
    def set_friction(self, mu: float, mu2: float | None = None) -> None:
        """Change the friction of all its collisions. Of two surfaces that touch, the slipperier decides.

        Args:
            mu: The coefficient of friction along the first direction.
            mu2: That along the second. The default is `mu`.
        """
        mu = number(mu, "a coefficient of friction")
        self.set_surface(mu=mu, mu2=mu if mu2 is None else number(mu2, "a coefficient of friction"))

    @uninterrupted
    def set_surface(self, *, collision: str | None = None, **changes: Any) -> None:
        """Change the contact properties of its collisions, such as `slip1`, `kp` or `solref`.

        Args:
            collision: The name of the one collision to change. The default is all.
            **changes: New values, with the names and SI units of SDFormat's ``<surface>``.
        """
        for name in changes:
            if name not in _SURFACE_FIELDS:
                raise InputError(f"a surface has no property {name!r}. {suggest(name, _SURFACE_FIELDS, shown=30)}")
        layout = self._layout()
        surfaces = {
            (index, number): replace(each.surface, **changes)
            for index in self._links()
            for number, each in enumerate(layout.links[index].link.collisions)
            if collision in (None, each.name)
        }
        if not surfaces:
            raise InputError(
                f"the {self._kind} {self._name!r} has no collision{f' {collision!r}' if collision else ''}."
            )
        self._world.retune(edited(layout, surfaces=surfaces))

    def _inertial(self) -> Inertial:
        links, own_from_world = self._layout().links, self.pose.inverse()
        poses = {index: own_from_world @ self._engine.link_pose(index) for index in self._links()}
        return combine(links[index].link.inertial.transformed(pose) for index, pose in poses.items())

    def _totals(self) -> Totals:
        return totals(self._engine, self._layout(), self._links())


def contacts(world: LiveWorld, links: Iterable[int] | None) -> list[Contact]:
    """Return the last step's contacts of some links, by their numbers, or with None of all."""
    found, wanted = [], None if links is None else set(links)
    for contact in world.engine.contacts(wanted):
        first, second = (world.layout.links[index] for index in contact.links)
        names = (
            each.link.collisions[number].name for each, number in zip((first, second), contact.collisions, strict=True)
        )
        normal, force, torque = 0.0 - np.array((contact.normal, contact.force, contact.torque))
        position = np.array(contact.position)
        found.append(
            Contact(first.name, second.name, next(names), next(names), position, normal, contact.depth, force, torque)
        )
    for soft in soft_contacts(world.engine) or ():
        index = world.layout.link_index[soft.link]
        if wanted is None or index in wanted:
            name = world.layout.links[index].link.collisions[soft.collision].name
            position, normal, force, torque = np.array((soft.position, soft.normal, soft.force, (0.0, 0.0, 0.0)))
            found.append(Contact(soft.link, soft.soft_body, name, SOFT, position, normal, soft.depth, force, torque))
    return found
