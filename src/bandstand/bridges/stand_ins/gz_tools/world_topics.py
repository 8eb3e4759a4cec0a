"""`WorldTopics`: the topics that gz-sim gives a world. They reach the bus only for as long as a bridge names them."""

from collections.abc import Callable, Collection
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from bandstand.bridges.stand_ins.gz_tools.entities import Entities, Entity, pose_fields
from bandstand.bridges.stand_ins.gz_tools.world_control import WorldControl, time_fields
from bandstand.bridges.stand_ins.gz_tools.world_edits import WorldEdits
from bandstand.core.bus import USER, Publisher, Subscription
from bandstand.core.scheduler import Cadence
from bandstand.core.simulation import Simulation
from bandstand.messages import Header, TFMessage, Time, Transform, TransformStamped
from bandstand.messages.gz.schema import Fields
from bandstand.messages.gz.translation import to_gz

POSE_RATE, STATISTICS_RATE, CLOCK_RATE = 60.0, 10.0, 100.0
_POSED = ("MODEL", "LINK", "VISUAL", "LIGHT")
_OWNER = "the world"


class Output(NamedTuple):
    """A topic that the world publishes, at most `rate` times a wall second, and also while it is paused."""

    type: str
    rate: float
    measure: Callable[[], Fields]


class Input(NamedTuple):
    """A topic that the world hears."""

    type: str
    obey: Callable[[Fields], object]


class WorldTopics:
    """Has the `outputs` and the `inputs` by name."""

    def __init__(self, sim: Simulation, entities: Entities, control: WorldControl) -> None:
        self._sim, self._entities = sim, entities
        world, edits = f"/world/{sim.runtime.layout.world.name}", WorldEdits(sim, entities)
        self._only_moving = {f"{world}/pose/info": False, f"{world}/dynamic_pose/info": True}
        self.outputs = {name: Output("Pose_V", POSE_RATE, partial(self._poses, name)) for name in self._only_moving}
        for start in ("", world):
            self.outputs[f"{start}/clock"] = Output("Clock", CLOCK_RATE, control.clock)
            self.outputs[f"{start}/stats"] = Output("WorldStatistics", STATISTICS_RATE, control.statistics)
        self.inputs = {
            f"{world}/light_config": Input("Light", edits.set_light),
            f"{world}/material_color": Input("MaterialColor", edits.set_color),
        }
        self._on_bus: dict[str, Publisher | Subscription] = {}
        self._next_repeat = 0.0

    def follow(self, bridged: Collection[str]) -> None:
        """Keep on the bus those topics that are `bridged`. Poses are repeated there while time stands still."""
        for name in (*self._only_moving, *self.inputs):
            if name in bridged and name not in self._on_bus:
                self._on_bus[name] = self._join(name)
            elif name in self._on_bus and name not in bridged:
                self._on_bus.pop(name).close()
        if self._on_bus and self._sim.runtime.control.paused and monotonic() > self._next_repeat:
            self._next_repeat = monotonic() + 1 / STATISTICS_RATE
            for name, each in self._on_bus.items():
                if isinstance(each, Publisher) and each.heard:
                    each.publish(self._transforms(name))

    def _join(self, name: str) -> Publisher | Subscription:
        runtime = self._sim.runtime
        if name in self.inputs:
            return runtime.bus.subscribe(runtime.bus.channel(name), partial(self._obey, self.inputs[name]), _OWNER)
        channel, cadence = runtime.bus.channel(name, TFMessage), Cadence(POSE_RATE, runtime.step_ns)
        return runtime.bus.provide(channel, USER, partial(self._transforms, name), cadence, None)

    @staticmethod
    def _obey(topic: Input, message: Any) -> None:
        topic.obey(to_gz(message, topic.type))

    def _posed(self, topic: str) -> list[Entity]:
        chosen = (each for each in self._entities if each.moves or not self._only_moving[topic])
        return sorted((each for each in chosen if each.type in _POSED), key=lambda each: _POSED.index(each.type))

    def _poses(self, topic: str) -> Fields:
        poses = [
            {"name": each.description.name, "id": each.id, **pose_fields(each.pose())} for each in self._posed(topic)
        ]
        return {"header": {"stamp": time_fields(self._sim.runtime.time_ns)}, "pose": poses}

    def _transforms(self, topic: str) -> TFMessage:
        header = Header(Time(*divmod(self._sim.runtime.time_ns, 10**9)))
        posed = self._posed(topic)
        return TFMessage(
            [TransformStamped(header, each.description.name, Transform.from_pose(each.pose())) for each in posed]
        )
