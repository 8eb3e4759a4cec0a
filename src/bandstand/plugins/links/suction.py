"""A suction cup. The air presses what it seals against onto it, and contact and friction do the rest."""

from dataclasses import dataclass
from math import hypot, sqrt, tau

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.geometry.pose import Pose, rotate
from bandstand.messages.control_msgs import GripperCommand
from bandstand.plugins.control.suction import SuctionSettings
from bandstand.sensors.ray_casting import looking_past_links
from bandstand.support.errors import InputError

_RATE, _RIM_POINTS = 200.0, 8
_EVACUATION = 0.05
"""The seconds after which a goal tells whether the cup has sealed."""


@dataclass(slots=True)
class SuctionState:
    """What a snapshot keeps of a cup: its pull in newtons, its seal, and the goal that awaits an answer."""

    force: float = 0.0
    sealed: str | None = None
    """The link that closes the cup."""
    goal: int | None = None
    answer_at: float = 0.0


class SuctionCup(Plugin):
    """Serves a gripper's action. Its `max_effort` is the pull in newtons, and it has `stalled` if it has sealed."""

    Settings = SuctionSettings
    spellings = (Spelling("bandstand", "bandstand-suction"),)
    settings: SuctionSettings
    state: SuctionState

    def setup(self) -> None:
        self.state, self._cup = SuctionState(), self.model.link(self.settings.link)
        if not self._cup.description.collisions:
            raise InputError(f"the cup {self.settings.link!r} needs a collision, against which things are pressed.")
        angles = np.arange(_RIM_POINTS) * tau / _RIM_POINTS
        # Rays to the rim from a point behind the face, which is as far from the face as the rim is from its middle.
        self._rays = (np.column_stack((np.cos(angles), np.sin(angles), np.ones(_RIM_POINTS))) / sqrt(2)).astype("f4")
        self._server = self.serve_action(self.settings.action, GripperCommand, self._accept, self._cancel)
        self.every(min(_RATE, 1 / self.sim.step_size), self._update)

    def world_changed(self) -> None:
        if self.state.sealed:
            self._pull(self._seal())

    def _accept(self, number: int, goal: GripperCommand.Goal) -> None:
        self._cancel(0)
        most, wish = self.settings.force, goal.command
        self.state.force = 0.0 if wish.position > 0 else min(wish.max_effort, most) if wish.max_effort > 0 else most
        self.state.goal, self.state.answer_at = number, self.sim.time + _EVACUATION
        self._pull(self._seal())

    def _cancel(self, _: int) -> None:
        goal, self.state.goal = self.state.goal, None
        if goal is not None:
            self._server.finish(goal, "canceled", self._result())

    def _update(self) -> None:
        state = self.state
        if (sealed := self._seal()) != state.sealed:
            self._pull(sealed)
        if (goal := state.goal) is not None and self.sim.time >= state.answer_at:
            state.goal = None
            self._server.finish(goal, "succeeded", self._result())

    def _result(self) -> GripperCommand.Result:
        force, sealed = self.state.force, self.state.sealed is not None
        return GripperCommand.Result(float(not force), force * sealed, sealed, not sealed)

    def _seal(self) -> str | None:
        """Return the one link that is within the lip's reach all round the rim, if the pump runs."""
        if not self.state.force:
            return None
        radius, lip = self.settings.diameter / 2, self.settings.lip
        apex, rim = self._cup.pose @ self.settings.face @ Pose((0, 0, -radius)), hypot(radius, radius)
        with looking_past_links(self.sim, self.sim.runtime.index_of(self._cup)) as caster:
            met = set(caster.hits(apex, self._rays, max(rim - 2 * lip, 0.0), rim + sqrt(2) * lip).links.tolist())
        return self.sim.runtime.layout.links[min(met)].name if len(met) == 1 and min(met) >= 0 else None

    def _pull(self, sealed: str | None) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.links.kernels import PointForce, press_together

        self.state.sealed, face = sealed, self.settings.face
        if sealed is None:
            self.set_effect("suction", None)
        else:
            values = packed(PointForce(face.xyz, rotate(face.wxyz, (0.0, 0.0, self.state.force))))
            self.set_effect("suction", press_together, links=[self._cup, self.sim.link(sealed)], values=values)
