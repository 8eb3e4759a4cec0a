"""Gazebo Classic's elevator, which has one door and takes one call at a time."""

from dataclasses import dataclass
from typing import Literal

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import String
from bandstand.plugins.classic.names import classic_joint, classic_topic
from bandstand.plugins.joints.pid import unlimited_gains
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import InputError

# Gazebo's gains, and in metres the door's travel and the tolerances.
_DOOR_GAINS, _LIFT_GAINS = unlimited_gains(2.0, 0.0, 0.0), unlimited_gains(1e5, 0.0, 1e5)
_OPEN, _DOOR_NEAR, _LIFT_NEAR = 1.0, 0.05, 0.15


@dataclass(frozen=True, kw_only=True)
class ClassicElevatorSettings:
    lift_joint: str = setting(doc="The joint that raises the cabin.")
    door_joint: str = setting(doc="That of its door, which is open at 1 m.")
    floor_height: float = setting(3.0, unit="m", doc="From one floor to the next.")
    door_wait_time: float = setting(5.0, unit="s", at_least=0, doc="For which the door stays open.")
    topic: str = setting("~/elevator", doc="Where a `String` with a floor's number calls it. `~` is `/gazebo/WORLD`.")


@dataclass(slots=True)
class ClassicElevatorState:
    """What it is doing, and since when the door has been open."""

    phase: Literal["idle", "moving", "opening", "waiting", "closing"] = "idle"
    height: float = 0.0
    opened: float = 0.0


class ClassicElevator(Plugin):
    """Goes to the floor that is called, opens its door, waits and closes it. Until then it takes no other call."""

    Settings = ClassicElevatorSettings
    spellings = (Spelling("Classic", "libElevatorPlugin.so"),)
    settings: ClassicElevatorSettings
    state: ClassicElevatorState

    def setup(self) -> None:
        settings, self.state = self.settings, ClassicElevatorState()
        self._lift, self._door = (
            classic_joint(self.model, name) for name in (settings.lift_joint, settings.door_joint)
        )
        self.subscribe(classic_topic(settings.topic), String, self._on_call)
        self.every(polling_rate(self), self._decide)

    def start(self) -> None:
        self._lift.command(position=0.0, gains=_LIFT_GAINS)
        self._door.command(position=0.0, gains=_DOOR_GAINS)

    def _on_call(self, call: String) -> None:
        try:
            floor = int(call.data)
        except ValueError:
            raise InputError(f"a call is the number of a floor, such as '1', not {call.data!r}.") from None
        if self.state.phase == "idle":
            self.state = ClassicElevatorState("moving", floor * self.settings.floor_height)
            self._lift.command(position=self.state.height, gains=_LIFT_GAINS)

    def _decide(self) -> None:
        state, door = self.state, self._door
        if state.phase == "moving" and abs(self._lift.position - state.height) < _LIFT_NEAR:
            state.phase = "opening"
            door.command(position=_OPEN, gains=_DOOR_GAINS)
        elif state.phase == "opening" and abs(door.position - _OPEN) < _DOOR_NEAR:
            state.phase, state.opened = "waiting", self.sim.time
        elif state.phase == "waiting" and self.sim.time - state.opened >= self.settings.door_wait_time:
            state.phase = "closing"
            door.command(position=0.0, gains=_DOOR_GAINS)
        elif state.phase == "closing" and abs(door.position) < _DOOR_NEAR:
            state.phase = "idle"
