"""gazebo_ros's elevator, which is Classic's with a topic in ROS."""

from dataclasses import dataclass
from math import inf

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.messages import String
from bandstand.plugins.buildings.classic_elevator import ClassicElevator, ClassicElevatorSettings
from bandstand.scene.values import parse_integer
from bandstand.support.errors import NOWHERE, InputError


@dataclass(frozen=True, kw_only=True)
class RosElevatorSettings(ClassicElevatorSettings):
    topic: str = setting("elevator", doc="Where a `String` with a floor's number calls it.")
    bottom_floor: float = setting(-inf, doc="The lowest that it may be called to.")
    top_floor: float = setting(inf, doc="The highest.")


_CABIN = same("lift_joint", "door_joint", "floor_height", "door_wait_time")


class RosElevator(ClassicElevator):
    """Classic's elevator, which a node calls."""

    Settings = RosElevatorSettings
    spellings = (  # type: ignore[assignment]
        Spelling("ROS 2", "libgazebo_ros_elevator.so", _CABIN | same("bottom_floor", "top_floor")),
        Spelling("ROS 1", "libgazebo_ros_elevator.so", _CABIN | same("topic")),
    )
    settings: RosElevatorSettings

    def _on_call(self, call: String) -> None:
        lowest, highest = self.settings.bottom_floor, self.settings.top_floor
        if not lowest <= parse_integer(call.data, "the floor of a call", NOWHERE) <= highest:
            raise InputError(f"it has no floor {call.data}. They run from {lowest:g} to {highest:g}.")
        super()._on_call(call)
