"""The mass of the fluid that links drag along, as their ``<fluid_added_mass>`` or a plugin gives it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.geometry.pose import Array, Vector
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.plugins.environment.hydrodynamic_kernels import DampingTerm

NO_MASS = np.zeros((6, 6))


class InFluid(Plugin):
    """A plugin that gives links added mass and damping, each in an effect that is named for the link."""

    def before_setup(self) -> None:
        self._hulls: dict[Link, tuple[Array, Array, Array]] = {}

    def immerse(
        self,
        link: Link,
        added_mass: Array,
        coriolis: tuple[Array, Array],
        damping: Sequence["DampingTerm"] = (),
        current: Vector = (0.0, 0.0, 0.0),
    ) -> None:
        """Start a link's effect. `coriolis` has the masses for its velocity through the fluid and through the world."""
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.hydrodynamic_kernels import HullMemory, resist

        self._hulls[link] = (added_mass, *coriolis)
        values = [*self._hull(link), *packed(HullMemory(current), damping)]
        self.set_effect(link.name, resist, links=[link], values=values)

    def world_changed(self) -> None:
        for link in self._hulls:
            hull = self._hull(link)
            with suppress(InputError):  # during a reset, it has yet to start again
                self.effect_values(link.name)[: len(hull)] = hull

    def _hull(self, link: Link) -> Array:
        """Return the numbers of a link's `HullConstants`, for its present mass."""
        added, relative, absolute = self._hulls[link]
        share = np.eye(6)
        if added.any() and not link.static:
            own, *others = (_spatial_inertia(each, link) for each in self._rigid_body(link))
            symmetric = (added + added.T) / 2
            if np.linalg.eigvalsh(sum(others, own) + symmetric)[0] <= 0:
                raise InputError(
                    f"with its added mass, link {link.name!r} would have a negative inertia. Check the signs: "
                    "<xDotU> and its like are negative, and <xx> and its like positive."
                )
            # The other links may have added mass too, so this one counts on only a part of their inertia.
            rigid = own + sum(others, NO_MASS) / (1 + len(others))
            sizes, directions = np.linalg.eigh(symmetric)
            share = rigid @ np.linalg.inv(rigid + directions * np.maximum(sizes, 0) @ directions.T)
        return np.ravel([added, share, relative, absolute])

    def _rigid_body(self, link: Link) -> list[Link]:
        """Return a link, and then all that are fixed to it."""
        joints = self.sim.model(link.name.partition("::")[0]).joints.values()
        pairs = [(joint.parent, joint.child) for joint in joints if joint.type == "fixed"]
        body = [link]
        for member in body:
            body += [each for pair in pairs if member in pair for each in pair if each and each not in body]
        return body


class FluidAddedMass(InFluid):
    """Runs on each model whose links have ``<fluid_added_mass>``. That mass has inertia, and no weight."""

    def start(self) -> None:
        for description in self.model.description.links:
            if description.added_mass:
                link = self.model.link(description.name)
                self.immerse(link, added_mass_of(link), (added_mass_of(link), NO_MASS))


def added_mass_of(link: Link) -> Array:
    """Return a link's ``<fluid_added_mass>`` as a symmetric 6×6 matrix."""
    upper = np.zeros((6, 6))
    upper[np.triu_indices(6)] = link.description.added_mass or 0.0
    return upper + np.triu(upper, 1).T


def _spatial_inertia(link: Link, about: Link) -> Array:
    """Return a link's 6×6 inertia in the frame of another."""
    inertial = link.description.inertial
    if link is not about:
        inertial = inertial.transformed(about.pose.inverse() @ link.pose)
    mass, arm = inertial.mass, np.cross(np.eye(3), inertial.center)
    return np.block([[mass * np.eye(3), -mass * arm], [mass * arm, inertial.tensor - mass * arm @ arm]])
