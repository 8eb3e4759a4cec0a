"""Mud, which holds back the links that are in it."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from bandstand.core.handles.body import Contact
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array, Pose, Quaternion
from bandstand.plugins.polling import polling_rate
from bandstand.scene.shapes import Box, Cylinder

_RATE = 250.0
_END_FIRST = 0.9
"""The cosine, between a cylinder's axis and the normal, from which it touches with its end."""


@dataclass(frozen=True, kw_only=True)
class MudSettings:
    contact_sensor_name: str = setting(
        doc="As `LINK/SENSOR`. That link is the mud, and should collide without contact."
    )
    link_name: tuple[str, ...] = setting((), doc="The scoped name of a link that it holds back. It may repeat.")
    damping: float = setting(100.0, unit="N s/m", at_least=0, doc="Also against turning, in N m s/rad.")
    stiffness: float = setting(0.0, unit="N m/rad", at_least=0, doc="Of a spring that turns it back to how it came in.")


class Mud(Plugin):
    """Damps the motion of named links while they touch its own, at the middle of where they touch."""

    Settings = MudSettings
    spellings = (Spelling("Classic", "libMudPlugin.so"),)
    settings: MudSettings
    state: dict[str, Quaternion]
    """The links that are in it, each with the orientation in the mud's frame at which it came in."""

    def setup(self) -> None:
        self.state, self._mud = {}, self.model.link(self.settings.contact_sensor_name.partition("/")[0])
        self._damping = self.settings.damping + self.settings.stiffness * self.sim.step_size  # as ODE integrates it
        if self._damping:
            self.every(polling_rate(self, _RATE), self._feel)

    def world_changed(self) -> None:
        if self.state.keys() - self.sim.runtime.layout.link_index.keys():  # the effect has gone with one of its links
            self.state = {}

    def _feel(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.links.mud_kernels import HOLD, MEMORY, Hold, hold_back

        touches: dict[str, list[Array]] = {}
        for contact in self._mud.contacts():
            if contact.other in self.settings.link_name:
                touches.setdefault(contact.other, []).append(self._point_of(contact))
        if not (touches or self.state):
            return
        rests, self.state, holds = self.state, {}, np.zeros((len(touches), HOLD))
        before = dict(zip(rests, self.effect_values("mud").reshape(-1, HOLD), strict=True)) if rests else {}
        for row, (name, points) in zip(holds, touches.items(), strict=True):
            link = self.sim.link(name)
            rest = self.state[name] = rests.get(name) or (self._mud.pose.inverse() @ link.pose).wxyz
            x, y, z = point = link.pose.inverse().apply(np.mean(points, axis=0))
            arm, moment = point - link.description.inertial.center, np.linalg.eigvalsh(link.inertia)[0]
            mass = 1 / (1 / link.mass + arm @ arm / moment)
            row[:] = packed(Hold((x, y, z), rest, self.settings.stiffness, self._damping, mass, moment))
            row[MEMORY:] = before.get(name, row)[MEMORY:]
        links = [self._mud, *map(self.sim.link, touches)]
        self.set_effect("mud", hold_back if touches else None, links=links, values=holds.ravel())

    def _point_of(self, contact: Contact) -> Array:
        """Return a contact's place. That of a cylinder on its side in a box is where ODE, and so Classic, has it."""
        link = self.sim.link(contact.other)
        pit, part = (
            next(each for each in owner.description.collisions if each.name == name)
            for owner, name in ((self._mud, contact.collision), (link, contact.other_collision))
        )
        if not (isinstance(pit.shape, Box) and isinstance(part.shape, Cylinder)):
            return contact.position
        world_from_pit = self._mud.pose @ pit.pose
        pit_from_part = world_from_pit.inverse() @ link.pose @ part.pose
        middle = _deepest_side(pit.shape, part.shape, pit_from_part, contact.normal @ world_from_pit.rotation)
        return contact.position if middle is None else world_from_pit.apply(middle)


def _deepest_side(box: Box, cylinder: Cylinder, box_from_cylinder: Pose, inward: Array) -> Array | None:
    """Return the middle of what is within a box of the line along a cylinder's side that lies furthest `inward`.

    It is None if that line misses the box, or if the cylinder goes in end first.
    """
    axis = box_from_cylinder.rotation[:, 2]
    if abs(along := float(axis @ inward)) >= _END_FIRST:
        return None
    centre = box_from_cylinder.position + cylinder.radius * (inward - along * axis) / sqrt(1 - along**2)
    half = np.array(box.size) / 2
    crossings = (np.array([-half, half]) - centre) / np.where(abs(axis) < 1e-12, 1e-12, axis)
    enters = max(crossings.min(axis=0).max(), -cylinder.length / 2)
    leaves = min(crossings.max(axis=0).min(), cylinder.length / 2)
    return centre + axis * (enters + leaves) / 2 if enters < leaves else None
