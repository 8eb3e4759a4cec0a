"""Mud, which holds back the links that are in it."""

from dataclasses import dataclass

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array, Quaternion
from bandstand.plugins.polling import polling_rate

_RATE = 250.0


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

    def _feel(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.links.mud_kernels import HOLD, MEMORY, Hold, hold_back

        touches: dict[str, list[Array]] = {}
        for contact in self._mud.contacts():
            if contact.other in self.settings.link_name:
                touches.setdefault(contact.other, []).append(contact.position)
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
