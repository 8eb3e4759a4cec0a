"""Reads and carries out a scenario's timed commands and faults."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any, Literal

from bandstand.core.topic_names import absolute
from bandstand.experiments.scenarios.robots import RobotSpec
from bandstand.experiments.scenarios.timeline import Action, Timeline, located
from bandstand.formats.documents import Section
from bandstand.formats.documents.sections import one_of
from bandstand.formats.settings import setting
from bandstand.loading.parameters import Parameters
from bandstand.messages import Twist, TwistStamped
from bandstand.messages.conversion import to_message
from bandstand.support.errors import InputError, suggest

TWIST_RATE = 10.0
"""How often a velocity command repeats unless told otherwise, in Hz, since many drives time out."""

_KINDS = {
    "publish": ("message", "rate", "for"),
    "command": ("for",),
    "set": (),
    "parameters": ("for",),
    "call": ("request",),
    "send_goal": ("goal",),
    "spawn": (),
    "remove": (),
    "sensor": ("type", "channel", "value", "for"),
    "push": ("force", "torque", "for"),
}
"""The key that says what an event is, and the keys that go with it."""

Vector = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Event(Section):
    at: float = setting(0.0, unit="s", at_least=0, doc="When it happens.")
    lasting: float | None = setting(None, tag="for", unit="s", above=0, doc="How long it lasts. By default, for good.")
    publish: str | None = setting(None, doc="A topic on which to send 'message'.")
    message: Any = setting(None, doc="The fields of the message.")
    rate: float | None = setting(None, unit="Hz", above=0, doc="How often the message repeats.")
    command: Mapping[str, Any] | None = setting(None, doc="Signals to drive, such as 'arm::elbow.position: 1.2'.")
    set: Mapping[str, Any] | None = setting(None, doc="Signals to change at once, such as 'crate.position.z: 1'.")
    parameters: Mapping[str, Any] | None = setting(None, doc="Parameters to change, such as '*_wheel.friction: 0.1'.")
    call: str | None = setting(None, doc="A service to which to send 'request'.")
    request: Any = setting(None, doc="The fields of the request.")
    send_goal: str | None = setting(None, doc="An action to which to send 'goal'.")
    goal: Any = setting(None, doc="The fields of the goal.")
    spawn: RobotSpec | None = setting(None, doc="A model to add.")
    remove: str | None = setting(None, doc="A model to take away.")
    sensor: str | None = setting(None, doc="A sensor that fails as 'type' says.")
    type: Literal["dead", "stuck", "offset"] = setting("dead", doc="It falls silent, repeats a reading, or is off.")
    channel: str = setting("", doc="The part of the reading that fails, such as angular_velocity.z.")
    value: float = setting(0.0, doc="The size of an offset.")
    push: str | None = setting(None, doc="A link, or a model's first, on which 'force' and 'torque' act.")
    force: Vector = setting((0.0, 0.0, 0.0), unit="N", doc="At the centre of mass, along the world's axes.")
    torque: Vector = setting((0.0, 0.0, 0.0), unit="N m", doc="About the world's axes.")

    def __post_init__(self) -> None:
        if self.kind == "push" and not {"force", "torque"} & self.lines.keys():
            raise InputError("'push' needs a 'force' or a 'torque'.")

    @property
    def kind(self) -> str:
        """The key that says what it does, such as ``publish``."""
        return one_of(self, _KINDS, "a command or fault")


class Events:
    """Carries out the events of one run. Each method named for a kind returns what ends it, if anything must."""

    def __init__(self, timeline: Timeline, *, others_listen: bool) -> None:
        self._timeline, self._sim, self._others_listen = timeline, timeline.sim, others_listen
        self._endings: dict[int, Action | None] = {}
        self._latest: dict[str, Event] = {}
        """The last event on each topic or signal. An earlier one's end must not undo it."""
        self._claims_unknown = False

    def plan(self, events: Sequence[Event]) -> None:
        """Schedule events. What ends on a step does so before anything begins on it."""
        for event in events:
            if event.lasting is not None:
                end = max(event.at + event.lasting, (self._timeline.step_at(event.at) + 1) * self._sim.step_size)
                self._timeline.at(end, partial(self._end, event))
        for event in events:
            self._timeline.at(event.at, partial(self._begin, event))

    def dry_run(self, event: Event) -> None:
        """Carry it out now, to find what is wrong with it. What depends on the moment is only checked."""
        with located(event.where(event.kind)):
            if event.call is not None:
                to_message(_offered(self._sim.services, event.call, "service").Request, event.request or {})
                self._claims_unknown = True
            elif event.send_goal is not None:
                to_message(_offered(self._sim.actions, event.send_goal, "action").Goal, event.goal or {})
            elif event.command is not None and self._claims_unknown:
                for name in event.command:
                    self._timeline.signals.find(name)
            else:
                self._begin(event)

    def _begin(self, event: Event) -> None:
        perform: Callable[[Any], Action | None] = getattr(self, f"_{event.kind}")
        with located(event.where(event.kind)):
            self._endings[id(event)] = perform(event)

    def _end(self, event: Event) -> None:
        if ending := self._endings.get(id(event)):
            with suppress(InputError):  # what it acted on has been removed or claimed since
                ending()

    def _publish(self, event: Any) -> Action:
        sim, topic = self._sim, absolute(event.publish)
        channel = sim.runtime.channels.get(topic)
        if not (self._others_listen or (channel and channel.subscriptions)):
            heard = [name for name, other in sim.runtime.channels.items() if other.subscriptions]
            raise InputError(f"nobody listens on {topic}. {suggest(topic, heard)}")
        drives = channel is not None and channel.type in (Twist, TwistStamped)
        rate = event.rate or (TWIST_RATE if drives else None)
        if event.lasting and not rate:
            raise InputError("a message that is sent once has no 'for'. Give it a 'rate'.")
        sim.publish(topic, {} if event.message is None else event.message, rate=rate)
        self._latest[topic] = event

        def end() -> None:
            if self._latest[topic] is event and drives:
                sim.publish(topic, {})
            elif self._latest[topic] is event:
                sim.runtime.stop_repeating(topic)

        return end

    def _command(self, event: Any) -> Action:
        signals = self._timeline.signals
        for change in signals.commands(event.command, event.lasting):
            change()
        self._latest |= dict.fromkeys(event.command, event)

        def release() -> None:  # the rest fall to zero by themselves
            for name in event.command:
                if name.endswith(".position") and self._latest[name] is event:
                    signals.commands({name: None})[0]()

        return release

    def _set(self, event: Any) -> None:
        for change in self._timeline.signals.settings(event.set):
            change()

    def _parameters(self, event: Any) -> Action:
        parameters = Parameters(self._sim)
        before = {name: value for pattern in event.parameters for name, value in parameters.values(pattern).items()}
        for name, value in before.items() if event.lasting else ():
            if value is None or value in (inf, -inf):
                raise InputError(f"{name} has no finite value to go back to. Give it one under 'parameters'.")
        parameters.set(event.parameters)
        return partial(parameters.set, before)

    def _call(self, event: Any) -> None:
        self._sim.call(event.call, event.request)

    def _send_goal(self, event: Any) -> None:
        self._sim.send_goal(event.send_goal, event.goal or {})

    def _spawn(self, event: Any) -> None:
        event.spawn.spawn(self._sim)

    def _remove(self, event: Any) -> None:
        self._sim.remove(event.remove)

    def _sensor(self, event: Any) -> None:
        sensor = self._sim.sensor(full_name(event.sensor, self._sim.runtime.layout.sensors))
        sensor.add_fault(event.type, duration=event.lasting or inf, channel=event.channel, value=event.value)

    def _push(self, event: Any) -> None:
        sim, layout = self._sim, self._sim.runtime.layout
        name = full_name(event.push, [*layout.link_index, *layout.models])
        link = next(iter(sim.model(name).links.values())) if name in layout.models else sim.link(name)
        label = f"scenario {event.source.line} {len(self._endings)}"
        link.apply_wrench(event.force, event.torque, duration=event.lasting, name=label)


def full_name(name: str, names: Any) -> str:
    """Complete a name that leaves out scopes, as ``lidar`` or ``bot::lidar`` do, if only one thing can be meant."""
    if name in names:
        return name
    scope, _, own = name.rpartition("::")
    found = [each for each in names if each.endswith(f"::{name}")] or [
        each for each in names if scope and each.startswith(f"{scope}::") and each.endswith(f"::{own}")
    ]
    if len(found) > 1:
        raise InputError(f"{name!r} could mean {' or '.join(map(repr, found[:4]))}. Give its scope.")
    return found[0] if found else name


def _offered(kinds: Mapping[str, Any], name: str, what: str) -> Any:
    if absolute(name) not in kinds:
        raise InputError(f"there is no {what} {name}. {suggest(name, kinds)}")
    return kinds[absolute(name)]
