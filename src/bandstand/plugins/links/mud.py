"""Mud, which holds back the links that are in it."""

from dataclasses import dataclass

import numpy as np

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array
from bandstand.plugins.polling import polling_rate

_RATE = 250.0


@dataclass(frozen=True, kw_only=True)
class MudSettings:
    contact_sensor_name: str = setting(
        doc="As `LINK/SENSOR`. That link is the mud, and should collide without contact."
    )
    link_name: tuple[str, ...] = setting((), doc="The scoped name of a link that it holds back. It may repeat.")
    damping: float = setting(100.0, unit="N s/m", at_least=0, doc="Also against turning, in N m s/rad.")
    stiffness: float = setting(0.0, unit="N/m", at_least=0, doc="Any but zero is a finding.")


class Mud(Plugin):
    """Damps the motion of named links while they touch its own, at the middle of where they touch."""

    Settings = MudSettings
    spellings = (Spelling("Classic", "libMudPlugin.so"),)
    settings: MudSettings
    state: bool
    """Whether any link is in it."""

    def setup(self) -> None:
        self.state, self._mud = False, self.model.link(self.settings.contact_sensor_name.partition("/")[0])
        if self.settings.stiffness:
            self.findings.ignored(self.source, f"<stiffness> of {self.name} has no effect: this mud only damps.")
        self.every(polling_rate(self, _RATE), self._feel)

    def _feel(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.links.mud_kernels import Damper, hold_back

        touches: dict[str, list[Array]] = {}
        for contact in self._mud.contacts():
            if contact.other in self.settings.link_name:
                touches.setdefault(contact.other, []).append(contact.position)
        if not (touches or self.state):
            return
        links, dampers, self.state = [self.sim.link(name) for name in touches], [], bool(touches)
        for link in links:
            x, y, z = point = link.pose.inverse().apply(np.mean(touches[link.name], axis=0))
            dampers.append(Damper((x, y, z), *self._stable_damping(link, point)))
        self.set_effect("mud", hold_back if links else None, links=[self._mud, *links], values=packed(dampers))

    def _stable_damping(self, link: Link, point: Array) -> tuple[float, float]:
        """Return the linear and angular damping, each cut so that it takes at most half of a motion in one step."""
        arm, moment = point - link.description.inertial.center, np.linalg.eigvalsh(link.inertia)[0]
        mass = 1 / (1 / link.mass + arm @ arm / moment)
        linear, angular = (min(self.settings.damping, each / self.sim.step_size / 2) for each in (mass, moment))
        return linear, angular
