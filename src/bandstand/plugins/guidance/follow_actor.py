"""The actor that follows another model."""

from dataclasses import dataclass
from math import atan2, cos, hypot, sin

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Pose
from bandstand.plugins.guidance.walking import Walker
from bandstand.scene.actor import skin_of
from bandstand.support.errors import suggest


@dataclass(frozen=True, kw_only=True)
class FollowActorSettings:
    target: str = setting(doc="The model to follow. It may be spawned later.")
    velocity: float = setting(0.8, unit="m/s", at_least=0, doc="How fast the actor walks.")
    min_distance: float = setting(1.2, unit="m", at_least=0, doc="It stops this near, measured on the level.")
    max_distance: float = setting(4.0, unit="m", at_least=0, doc="It waits while the target is further than this.")
    animation: str = setting("", doc="The one that plays as it walks. By default, the actor's first.")
    animation_x_vel: float = setting(2.0, unit="s/m", at_least=0, doc="How much of that plays in each metre.")


class FollowActor(Walker):
    """Walks an actor straight towards a model, at its own height, while that is neither too near nor too far."""

    Settings = FollowActorSettings
    spellings = (Spelling("gz-sim", "gz-sim-follow-actor-system", name="FollowActor"),)
    settings: FollowActorSettings

    def setup(self) -> None:
        super().setup()
        if (target := self.settings.target) not in self.sim.models:
            message = f"{self.name} waits for a model {target!r}, which is not in the world."
            self.findings.approximated(self.source, f"{message} {suggest(target, self.sim.models)}")

    def gait(self) -> tuple[str, float]:
        skin = skin_of(self.model.description)
        first = skin.animations[0].name if skin and skin.animations else ""
        return self.settings.animation or first, self.settings.animation_x_vel

    def stride(self, pose: Pose, duration: float) -> tuple[Pose, Pose] | None:
        settings, (x, y, z) = self.settings, pose.xyz
        if (target := self.sim.models.get(settings.target)) is None:
            return None
        east, north, _ = (target.pose.position - pose.position).tolist()
        distance, yaw = hypot(east, north), atan2(north, east)
        if not settings.min_distance + 1e-9 < distance <= settings.max_distance:
            return None
        length = min(settings.velocity * duration, distance - settings.min_distance)
        return (
            Pose.from_xyz_rpy(x, y, z, yaw=yaw),
            Pose.from_xyz_rpy(x + length * cos(yaw), y + length * sin(yaw), z, yaw=yaw),
        )
