"""The plugin that publishes, gets and sets the poses and velocities of a world's models and links."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from bandstand.core.entities import EntityMotion, motion_in_world, motion_of, set_motion
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.messages import Pose as PoseMessage
from bandstand.messages import Twist
from bandstand.messages.gazebo_msgs.states import EntityState, GetEntityState, LinkStates, ModelStates, SetEntityState
from bandstand.plugins.classic.base import WorldServices


@dataclass(frozen=True, kw_only=True)
class StateSettings:
    update_rate: float = setting(100.0, unit="Hz", doc="Of `model_states` and `link_states`. Zero is every step.")


class WorldState(WorldServices):
    """Serves `get_entity_state` and `set_entity_state`, and publishes the state of every model and link."""

    Settings = StateSettings
    spellings = (Spelling("ROS 2", "libgazebo_ros_state.so", same("update_rate")),)
    settings: StateSettings

    def setup(self) -> None:
        if self.offer(
            {"get_entity_state": (GetEntityState, self._get), "set_entity_state": (SetEntityState, self._set)}
        ):
            rate = max(self.settings.update_rate, 0.0)
            self.provide("model_states", ModelStates, self._model_states, rate=rate)
            self.provide("link_states", LinkStates, self._link_states, rate=rate)

    def _model_states(self) -> ModelStates:
        return ModelStates(*self._columns(model.name for model in self.world.models))

    def _link_states(self) -> LinkStates:
        return LinkStates(*self._columns(self.sim.runtime.layout.link_index))

    def _columns(self, names: Iterable[str]) -> tuple[list[str], list[PoseMessage], list[Twist]]:
        motions = {name: motion_in_world(self.sim, name).messages() for name in names}
        return list(motions), [pose for pose, _ in motions.values()], [twist for _, twist in motions.values()]

    def _get(self, request: Any) -> Any:
        motion = motion_of(self.sim, request.name, request.reference_frame)
        state = EntityState(request.name, *motion.messages(), request.reference_frame)
        return GetEntityState.Response(self.header(request.reference_frame), state, success=True)

    def _set(self, request: Any) -> Any:
        state = request.state
        set_motion(self.sim, state.name, EntityMotion.of(state.pose, state.twist), state.reference_frame)
        return SetEntityState.Response(success=True)
