"""gz-sim's elevator, which serves a queue of floors through the position controllers of its joints."""

import re
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from math import isfinite
from typing import Literal

from bandstand.core.bus import Publisher
from bandstand.core.handles.joint import Joint
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Float64, Int32, LaserScan
from bandstand.support.errors import InputError

# Gazebo's tolerances, in metres and m/s.
_DOOR_NEAR, _CABIN_NEAR, _SLOW, _BEAM_SHORT = 0.02, 0.15, 0.01, 0.005


@dataclass(frozen=True, kw_only=True)
class ElevatorSettings:
    cabin_joint: str = setting("lift", doc="The joint that raises the cabin.")
    floor_link_prefix: str = setting("floor_", doc="With 0, 1 and so on, it names links at the floors' heights.")
    door_joint_prefix: str = setting("door_", doc="Likewise, the doors' joints. Each is open at its upper limit.")
    open_door_wait_duration: float = setting(5.0, unit="s", at_least=0, doc="Once the doorway is clear.")
    update_rate: float = setting(10.0, unit="Hz", at_least=0, doc="How often it decides. Zero is on every step.")
    cmd_topic: str = setting("/model/{model}/cmd", doc="Where an `Int32` calls it to a floor.")
    state_topic: str = setting("/model/{model}/state", doc="Where it publishes the nearest floor, as an `Int32`.")
    state_publish_rate: float = setting(5.0, unit="Hz", at_least=0, doc="Zero is on every step.")


@dataclass(slots=True)
class ElevatorState:
    """What it is doing and at which floor, and the floors that it has yet to serve."""

    phase: Literal["idle", "moving", "opening", "waiting", "closing"] = "idle"
    floor: int = 0
    stops: list[int] = field(default_factory=list)
    calls: list[int] = field(default_factory=list)
    """They join the stops once the door starts to close."""
    blocked: set[int] = field(default_factory=set)
    """The floors in whose doorways something stands."""
    clear_since: float = 0.0


class Elevator(Plugin):
    """Takes a cabin to each floor that is called, opens that floor's door, waits, and closes it."""

    Settings = ElevatorSettings
    spellings = (Spelling("gz-sim", "gz-sim-elevator-system", name="Elevator"),)
    settings: ElevatorSettings
    state: ElevatorState

    def setup(self) -> None:
        settings, model, self.state = self.settings, self.model, ElevatorState()
        count = sum(bool(re.fullmatch(re.escape(settings.floor_link_prefix) + r"\d+", name)) for name in model.links)
        floors = [model.link(f"{settings.floor_link_prefix}{floor}") for floor in range(max(count, 1))]
        self._heights = [floor.description.pose.xyz[2] for floor in floors]
        self._commands: dict[str, Publisher] = {}
        self._cabin, self._doors = self._joint(settings.cabin_joint), []
        for floor in range(count):
            name = f"{settings.door_joint_prefix}{floor}"
            self._doors.append(self._joint(name))
            if not isfinite(self._doors[-1].limits[1]):
                raise InputError(f"the door's joint {name!r} needs an <upper> limit, at which it is open.")
            self.subscribe(f"/model/{{model}}/{name}/lidar", LaserScan, partial(self._on_beam, floor))
        self.subscribe(settings.cmd_topic, Int32, self._on_call)
        self.provide(
            settings.state_topic, Int32, lambda: Int32(self._nearest()), rate=settings.state_publish_rate or None
        )
        self.every(settings.update_rate or None, self._decide)

    def _joint(self, name: str) -> Joint:
        joint = self.model.joint(name)
        self._commands[joint.name] = self.advertise(f"/model/{{model}}/joint/{name}/0/cmd_pos", Float64)
        return joint

    def _nearest(self) -> int:
        height = self._cabin.position
        return min(range(len(self._heights)), key=lambda floor: abs(self._heights[floor] - height))

    def _on_beam(self, floor: int, scan: LaserScan) -> None:
        if len(scan.ranges):
            blocked = self.state.blocked
            (blocked.add if scan.ranges[0] < scan.range_max - _BEAM_SHORT else blocked.discard)(floor)

    def _on_call(self, call: Int32) -> None:
        if not 0 <= call.data < len(self._heights):
            raise InputError(f"there is no floor {call.data}. They go from 0 to {len(self._heights) - 1}.")
        self.state.calls.append(call.data)
        if self.state.phase == "idle":
            self._leave()

    def _decide(self) -> None:
        state, now = self.state, self.sim.time
        door = self._doors[state.floor]
        if state.phase == "moving" and _is_at(self._cabin, self._heights[state.floor], _CABIN_NEAR):
            self._open()
        elif state.phase == "opening" and _is_at(door, door.limits[1], _DOOR_NEAR):
            state.phase, state.clear_since = "waiting", now
        elif state.phase == "waiting" and state.floor in state.blocked:
            state.clear_since = now
        elif state.phase == "waiting" and now - state.clear_since >= self.settings.open_door_wait_duration - 1e-9:
            state.phase = "closing"
            self._send(door, 0.0)
        elif state.phase == "closing" and _is_at(door, 0.0, _DOOR_NEAR):
            self._leave()

    def _leave(self) -> None:
        """Set off for the next stop. A call to a floor on the way between two stops is served on that way."""
        state, here = self.state, self._nearest()
        for call in state.calls:
            if call not in state.stops:
                legs = enumerate(pairwise([here, *state.stops]))
                state.stops.insert(
                    next((at for at, leg in legs if min(leg) <= call < max(leg)), len(state.stops)), call
                )
        state.calls = []
        if not state.stops:
            state.phase = "idle"
            return
        was_idle, state.floor = state.phase == "idle", state.stops.pop(0)
        if was_idle and state.floor == here:
            self._open()
        else:
            state.phase = "moving"
            self._send(self._cabin, self._heights[state.floor])

    def _open(self) -> None:
        self.state.phase, door = "opening", self._doors[self.state.floor]
        self._send(door, door.limits[1])

    def _send(self, joint: Joint, position: float) -> None:
        command = self._commands[joint.name]
        if not command.heard:
            message = f"{self.name} cannot move {joint.name!r}. Give that a gz-sim-joint-position-controller-system."
            self.findings.ignored(self.source, message)
        command.publish(Float64(position))


def _is_at(joint: Joint, position: float, tolerance: float) -> bool:
    """As in Gazebo, only a rising joint must also have slowed."""
    return abs(joint.position - position) <= tolerance and joint.velocity <= _SLOW
