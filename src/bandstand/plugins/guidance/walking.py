"""The base of plugins that decide, a few times a second, where an actor walks next."""

from dataclasses import dataclass
from math import dist

from bandstand.core.animator import Animator
from bandstand.geometry.pose import Pose, Vector
from bandstand.plugins.polling import polling_rate
from bandstand.scene.actor import Cue
from bandstand.support.errors import InputError

_RATE = 50.0


@dataclass(slots=True, kw_only=True)
class WalkingState:
    """How many metres the actor will have walked at the end of its present stride, and where that ends."""

    walked: float = 0.0
    end: Vector | None = None


class Walker(Animator):
    """Carries an actor in short straight strides. The engine moves it along each, in place of any script."""

    state: WalkingState

    def setup(self) -> None:
        self.state = WalkingState()
        if not self.model.static:
            raise InputError("it belongs inside an <actor>, or a static <model>.")
        self._period = 1 / polling_rate(self, _RATE)
        self.every(1 / self._period, self._walk)

    def start(self) -> None:
        self.model.follow([], [])
        self._walk()

    def stride(self, pose: Pose, duration: float) -> tuple[Pose, Pose] | None:
        """Return the poses between which the actor moves in the next `duration` seconds, or None if it stands."""
        raise NotImplementedError

    def gait(self) -> tuple[str, float]:
        """Return the name of the animation that plays, and how many seconds of it pass in each metre."""
        raise NotImplementedError

    def cue(self) -> Cue:
        (animation, seconds_a_metre), state = self.gait(), self.state
        left = 0.0 if state.end is None else dist(self.model.pose.xyz, state.end)
        return Cue(animation, max(state.walked - left, 0.0) * seconds_a_metre, steered=True)

    def _walk(self) -> None:
        self.state.end = None
        if ends := self.stride(self.model.pose, self._period):
            self.state.walked += dist(ends[0].xyz, ends[1].xyz)
            self.state.end = ends[1].xyz
            self.model.follow([self.sim.time, self.sim.time + self._period], ends)
