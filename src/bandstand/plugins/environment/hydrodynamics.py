"""The hydrodynamics plugin, which gives a hull the damping and added mass of Fossen's model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import Vector
from bandstand.messages import Vector3
from bandstand.plugins.environment.added_mass import NO_MASS, InFluid, added_mass_of
from bandstand.plugins.polling import polling_rate
from bandstand.scene.node import Node
from bandstand.scene.values import parse_number
from bandstand.support.arguments import vector

_WRENCH, _VELOCITY = "xyzkmn", "UVWPQR"
"""SNAME's letters for the forces and torques, and for the velocities and spins."""
_F, _V = f"[{_WRENCH}]", f"[{_VELOCITY}]"


@dataclass(frozen=True, kw_only=True)
class HydrodynamicsSettings:
    link_name: str = setting(doc="The hull. Derivatives are in its axes, about its origin.")
    added_mass: tuple[Node, ...] = setting(
        (), tag=f"{_F}Dot{_V}", doc="Such as `xDotU`: the force for each unit of acceleration. It is negative."
    )
    linear: tuple[Node, ...] = setting((), tag=f"{_F}{_V}", doc="Such as `xU`: the force for each unit of u.")
    absolute: tuple[Node, ...] = setting(
        (), tag=f"{_F}{_V}abs{_V}", doc="Such as `xUabsU`: the force for each unit of u times the size of u."
    )
    signed: tuple[Node, ...] = setting(
        (), tag=f"{_F}{_V}{_V}", doc="Such as `xUU`: the force for each unit of u², whichever way it moves."
    )
    disable_added_mass: bool = setting(False, doc="Whether to leave out the forces of acceleration.")
    disable_coriolis: bool = setting(False, doc="Whether to leave out the added mass's Coriolis forces.")
    default_current: Vector = setting((0.0, 0.0, 0.0), unit="m/s", doc="The water's velocity, in the world's axes.")
    lookup_current_x: str = setting("", doc="The environment table's quantity for the current along x, at the hull.")
    lookup_current_y: str = setting("", doc="Likewise. With any of the three, only the table gives the current.")
    lookup_current_z: str = setting("", doc="Likewise.")
    namespace: str = setting("", doc="It takes a current on `/model/NAMESPACE/ocean_current`, or `/ocean_current`.")
    extra_parameters: ClassVar[dict[str, Meaning]] = dict.fromkeys(
        ("water_density", "waterDensity"), NoEffect("The derivatives include it.")
    )


class Hydrodynamics(InFluid):
    """Damps a link's motion through the water and its current, and adds the inertia of the water around it."""

    Settings = HydrodynamicsSettings
    spellings = (Spelling("gz-sim", "gz-sim-hydrodynamics-system", name="Hydrodynamics"),)
    settings: HydrodynamicsSettings

    def setup(self) -> None:
        settings, namespace = self.settings, self.settings.namespace
        self._link = self.model.link(settings.link_name)
        self._lookups = settings.lookup_current_x, settings.lookup_current_y, settings.lookup_current_z
        if any(self._lookups):
            self.every(polling_rate(self), lambda: self._on_current(Vector3(*self._current_in_table())))
        else:
            topic = f"/model/{namespace}/ocean_current" if namespace else "/ocean_current"
            self.subscribe(topic, Vector3, self._on_current)

    def start(self) -> None:
        from bandstand.plugins.environment.hydrodynamic_kernels import DampingTerm

        settings, added = self.settings, np.zeros((6, 6))
        for part, first, _, value in self._derivatives(settings.added_mass):
            added[part, first] = -value
        damping = [
            DampingTerm(part, first, second, **{kind: value})
            for kind in ("linear", "signed", "absolute")
            for part, first, second, value in self._derivatives(getattr(settings, kind))
            if value
        ]
        # gz-sim takes the Coriolis forces from the diagonal alone, and with the opposite of Fossen's sign.
        coriolis = NO_MASS if settings.disable_coriolis else -np.diag(np.diag(added))
        own = added_mass_of(self._link)  # its Coriolis forces move from the link's velocity to that through the water
        inertia = NO_MASS if settings.disable_added_mass else added
        current = self._current_in_table() if any(self._lookups) else settings.default_current
        self.immerse(self._link, inertia, (coriolis + own, -own), damping, current)

    def _current_in_table(self) -> Vector:
        """Return the current at the hull's centre of mass. Outside the table, the water is still."""
        from bandstand.sensors.environment import vector_at

        centre = self._link.pose.apply(self._link.description.inertial.center)
        x, y, z = np.nan_to_num(vector_at(self, self._lookups, tuple(centre))).tolist()
        return x, y, z

    def _derivatives(self, nodes: tuple[Node, ...]) -> Iterator[tuple[int, int, int, float]]:
        """Yield each one's part of the wrench, its first and last parts of the velocity, and its value."""
        seen = set()
        for node in nodes:
            if node.tag in seen:
                message = f"{self.name} has <{node.tag}> more than once. The first counts; remove the rest."
                self.findings.ignored(node.source, message)
                continue
            seen.add(node.tag)
            parts = [_VELOCITY.index(letter) for letter in node.tag if letter in _VELOCITY]
            value = parse_number(node.text.strip() or "0", f"<{node.tag}>", node.source)
            yield _WRENCH.index(node.tag[0]), parts[0], parts[-1], value

    def _on_current(self, current: Vector3) -> None:
        from bandstand.plugins.environment.hydrodynamic_kernels import CURRENT

        self.effect_values(self._link.name)[CURRENT : CURRENT + 3] = vector(current.xyz, "a current")
