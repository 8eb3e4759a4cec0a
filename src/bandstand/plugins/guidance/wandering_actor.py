"""Gazebo Classic's actor, which walks from one random target to the next and keeps clear of models."""

from dataclasses import dataclass
from math import atan2, pi, radians, remainder, tau

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.plugins.guidance.walking import Walker, WalkingState

# Gazebo fixes all these, to suit its café.
_SPEED, _HIPS = 0.8, 1.2138
_LEAST, _MOST = (-3.0, -10.0), (3.5, 2.0)
_ARRIVED, _CLEARANCE, _NOTICED = 0.3, 2.0, 4.0
_AHEAD, _TURN_EACH_STEP = radians(10), 0.001

_CANDIDATES = 200


@dataclass(frozen=True, kw_only=True)
class WanderingSettings:
    target: Vector = setting((0.0, -5.0, _HIPS), unit="m", doc="Where it goes first.")
    target_weight: float = setting(1.15, doc="The pull of the target. Unhindered, it walks at 0.8 m/s times this.")
    obstacle_weight: float = setting(1.5, unit="m", doc="Over the distance, the push of each model within 4 m.")
    ignored: tuple[str, ...] = setting((), tag="ignore_obstacles/model", doc="One that does not push. It may repeat.")
    animation_factor: float = setting(4.5, unit="s/m", at_least=0, doc="How much of `walking` plays in each metre.")


@dataclass(slots=True)
class WanderingState(WalkingState):
    """Where it is going, how many targets it has chosen, and whether it has taken its first stride."""

    target: Array
    chosen: int = 0
    begun: bool = False


class WanderingActor(Walker):
    """Walks an actor to random targets with x from -3 to 3.5 m and y from -10 to 2 m, round other models."""

    Settings = WanderingSettings
    spellings = (Spelling("Classic", "libActorPlugin.so"),)
    classic_frame = Pose.from_xyz_rpy(roll=pi / 2, yaw=pi / 2)  # the skin's, whose y is up and whose z is ahead
    settings: WanderingSettings
    state: WanderingState

    def setup(self) -> None:
        super().setup()
        self.state = WanderingState(np.array(self.settings.target))

    def gait(self) -> tuple[str, float]:
        return "walking", self.settings.animation_factor

    def stride(self, pose: Pose, duration: float) -> tuple[Pose, Pose]:
        state = self.state
        here = np.array((*np.clip(pose.xyz[:2], _LEAST, _MOST), _HIPS))
        # A steered skin faces -y in Classic, and x here.
        yaw, state.begun = pose.rpy[2] - (0.0 if state.begun else pi / 2), True
        if np.linalg.norm(state.target - here) < _ARRIVED:
            self._choose_target()
        way = self._way_from(here)
        turn, steps = remainder(atan2(way[1], way[0]) - yaw, tau), duration / self.sim.step_size
        if abs(turn) > _AHEAD:
            there, turn = here, turn * (1 - (1 - _TURN_EACH_STEP) ** steps)
        else:
            there = np.array((*np.clip((here + way * _SPEED * duration)[:2], _LEAST, _MOST), _HIPS))
        return Pose(here) @ Pose.from_xyz_rpy(yaw=yaw), Pose(there) @ Pose.from_xyz_rpy(yaw=yaw + turn)

    def _way_from(self, here: Array) -> Array:
        """Return the sum of the target's pull and the obstacles' pushes."""
        settings, way = self.settings, self.state.target - here
        way *= settings.target_weight / (np.linalg.norm(way) or 1.0)
        for name, model in self.sim.models.items():
            if name != self.model.name and name not in settings.ignored:
                offset = model.pose.position - here
                if 0 < (squared := offset @ offset) < _NOTICED**2:
                    way -= offset * settings.obstacle_weight / squared
        return way

    def _choose_target(self) -> None:
        """Take a random place that is clear of every model and of the last target, or in a crowd the clearest."""
        state = self.state
        places = self.random("target", state.chosen).uniform(_LEAST, _MOST, (_CANDIDATES, 2))
        places = np.column_stack((places, np.full(_CANDIDATES, state.target[2])))
        taken = np.array([state.target, *(model.pose.xyz for model in self.sim.models.values())])
        room = np.linalg.norm(places[:, None] - taken, axis=2).min(axis=1)
        state.target, state.chosen = places[np.minimum(room, _CLEARANCE).argmax()], state.chosen + 1
