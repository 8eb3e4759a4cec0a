"""The bus: its topics, who publishes and listens on each, and delivery in a fixed order."""

from collections import deque
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from bandstand.core.scheduler import Cadence, Phase, Scheduler, Task, Unfinished
from bandstand.messages import Message, TFMessage
from bandstand.support.errors import NOWHERE, InputError, Source
from bandstand.support.interruption import abandonable, calls_back, postpone, raise_errors, this_thread, uninterrupted

MessageType = type[Message]
Callback = Callable[[Any], object]
Measure = Callable[[], Message | None]

_MOST_AFTER_AN_ERROR = 10_000
"""How many messages are delivered before an error is raised, since callbacks may answer each other for ever."""

USER = ""
"""The owner of what the user's own code does on the bus."""


@dataclass(frozen=True, slots=True)
class TopicInfo:
    """What `Simulation.topics` says about a topic."""

    type: MessageType | None
    publishers: tuple[str, ...]
    """The names of the sensors and plugins that publish on it."""
    subscribers: tuple[str, ...]
    """The names of the plugins that listen to it."""
    rate: float | None
    """The messages a second that its periodic publishers add up to."""
    count: int
    """How many messages it has carried."""


@dataclass(slots=True, eq=False)
class Channel:
    """One topic, with its last message and the count of all that it has carried."""

    name: str
    type: MessageType | None = None
    publishers: list["Publisher"] = field(default_factory=list)
    subscriptions: tuple["Subscription", ...] = ()
    last: Any = None
    count: int = 0


class Subscription:
    """Calls a function with each message on a topic until it is closed."""

    def __init__(self, bus: "Bus", channel: Channel, callback: Callback, owner: str) -> None:
        self._bus, self._channel, self._callback, self.owner = bus, channel, callback, owner

    @uninterrupted
    def close(self) -> None:
        """Stop the calls. Closing twice is harmless."""
        channel = self._channel
        channel.subscriptions = tuple(other for other in channel.subscriptions if other is not self)
        self._bus.update(channel)


class Publisher:
    """A plugin's right to publish on a topic."""

    def __init__(self, bus: "Bus", channel: Channel, owner: str) -> None:
        self._bus, self._channel, self.owner = bus, channel, owner
        self.measure: Measure | None = None
        """What gives a reading of the present moment, if the topic is one that is measured."""
        self._task: Task | None = None

    @property
    def topic(self) -> str:
        """The topic's full name."""
        return self._channel.name

    @property
    def heard(self) -> bool:
        """Whether anyone listens. It may spare work, and must never change a plugin's state."""
        return bool(self._channel.subscriptions)

    def publish(self, message: Message, *, delay: float = 0.0) -> None:
        """Send a message, at once or on the first step at least `delay` seconds from now."""
        if delay > 0:
            self._bus.post(self._channel.name, message, delay, self.owner)
            return
        try:
            self._bus.send(self._channel, message, self.owner)
        except BaseException as error:  # it is a subscriber's, and must not cut the publisher's work short
            postpone(error)

    def close(self) -> None:
        """Stop publishing."""
        if self in self._channel.publishers:
            self._channel.publishers.remove(self)
            if self._task:
                self._bus.scheduler.stop(self._task)
            self._bus.update(self._channel)


class Bus:
    """Delivers each message to all its subscribers before the next, in the order of publishing."""

    def __init__(self, scheduler: Scheduler, now: Callable[[], int], step_ns: int) -> None:
        self.scheduler = scheduler
        self.channels: dict[str, Channel] = {}
        self._now, self._step_ns = now, step_ns
        self._queue: deque[tuple[Channel, Any, str]] = deque()
        self._delayed: dict[Task, tuple[int, str, Message, str]] = {}
        self._delivering, self._sends = False, 0
        self.sender = USER
        """The owner of the publisher whose message is being delivered."""
        self.taps: tuple[Callable[[Channel, Any], object], ...] = ()
        """Each sees every message before its subscribers do, and counts as none of them."""
        self.watchers: tuple[Callable[[Channel], object], ...] = ()
        """Each is told of a topic whose publishers or subscribers have changed."""

    def channel(self, name: str, kind: type[Message] | None = None, source: Source = NOWHERE) -> Channel:
        """Return the topic of this name, made if need be. A `kind` other than the one that it carries is refused."""
        channel = self.channels.get(name) or self.channels.setdefault(name, Channel(name))
        if kind and channel.type and kind is not channel.type:
            clash = f"the topic {name} carries {channel.type.ros_type}, so it cannot carry {kind.ros_type} too"
            raise InputError(f"{clash}. Give one of them another topic.", source)
        channel.type = channel.type or kind
        return channel

    def subscribe(self, channel: Channel, callback: Callback, owner: str) -> Subscription:
        """Call a function with each message. `owner` is a plugin's name, or `USER`."""
        subscription = Subscription(self, channel, callback, owner)
        channel.subscriptions += (subscription,)
        self.update(channel)
        return subscription

    def advertise(self, channel: Channel, owner: str) -> Publisher:
        """Return a publisher for the plugin that `owner` names."""
        publisher = Publisher(self, channel, owner)
        channel.publishers.append(publisher)
        self.update(channel)
        return publisher

    def provide(
        self, channel: Channel, owner: str, measure: Measure, cadence: Cadence, sample: Callable[[], object] | None
    ) -> Publisher:
        """Publish what `measure` returns, or else call `sample`, at a cadence and only while someone listens."""

        @abandonable
        def publish() -> None:
            sends = self._sends
            try:
                if sample:
                    sample()
                elif (message := measure()) is not None:
                    self.send(channel, message, owner)
            except BaseException as error:
                if this_thread.postponed.abandoning and self._sends == sends:
                    raise Unfinished(error) from None  # measuring changes nothing, so it can start again
                raise

        publisher = self.advertise(channel, owner)
        publisher.measure = measure
        publisher._task = self.scheduler.task(publish, cadence, Phase.MEASURE)
        self.update(channel)
        return publisher

    def update(self, channel: Channel) -> None:
        """Run a topic's periodic publishers only while it has subscribers, and forget a topic that has neither."""
        for watcher in self.watchers:
            watcher(channel)
        switch = self.scheduler.start if channel.subscriptions else self.scheduler.stop
        for publisher in channel.publishers:
            if publisher._task:
                switch(publisher._task)
        if not (channel.publishers or channel.subscriptions) and self.channels.get(channel.name) is channel:
            del self.channels[channel.name]
            channel.last = None

    @calls_back
    def send(self, channel: Channel, message: Any, sender: str = USER) -> None:
        """Deliver a message. One that is sent from a callback waits until the present one has reached everyone.

        If a subscriber raises, the others still get this message and those that wait. Then its error is raised.
        """
        queue = self._queue
        if not this_thread.postponed.depth:
            self._send_uninterrupted(channel, message, sender)
            return
        queue.append((channel, message, sender))
        if self._delivering:
            return
        self._delivering, errors, left = True, [], _MOST_AFTER_AN_ERROR
        try:
            while queue and left:
                channel, message, self.sender = queue.popleft()
                for tap in self.taps:
                    try:
                        tap(channel, message)
                    except BaseException as error:
                        errors.append(error)
                for subscription in channel.subscriptions:
                    try:
                        subscription._callback(message)
                    except BaseException as error:
                        errors.append(error)
                channel.last = message
                channel.count += 1
                if errors:
                    left -= 1
        finally:
            self._delivering = False
            self._sends += 1
        if errors:
            raise_errors(errors)

    _send_uninterrupted = uninterrupted(send)

    def post(self, topic: str, message: Message, delay: float, sender: str) -> None:
        """Send a message on the first step that is at least `delay` simulated seconds from now."""
        self._post(self._now() - round(delay * 1e9) // -self._step_ns, topic, message, sender)

    def _post(self, step: int, topic: str, message: Message, sender: str) -> None:
        def deliver() -> None:
            del self._delayed[task]
            if topic in self.channels:
                self.send(self.channels[topic], message, sender)

        task = self.scheduler.task(deliver, None, Phase.DELIVER)
        self._delayed[task] = (step, topic, message, sender)
        self.scheduler.once(task, step)

    @abandonable
    @calls_back
    def read(self, channel: Channel) -> Any:
        """Measure a topic now, or return its last message if nothing on it measures."""
        readings = [publisher.measure() for publisher in channel.publishers if publisher.measure]
        if channel.type is TFMessage and readings:
            return TFMessage([part for each in readings if isinstance(each, TFMessage) for part in each.transforms])
        return readings[-1] if readings else deepcopy(channel.last)

    def describe(self) -> dict[str, TopicInfo]:
        """Return what there is to say about each topic, by name."""
        return {name: _describe(channel) for name, channel in sorted(self.channels.items())}

    def save(self) -> object:
        last = {
            name: channel.last
            for name, channel in self.channels.items()
            if channel.last is not None and not any(publisher.measure for publisher in channel.publishers)
        }
        return deepcopy((last, list(self._delayed.values()), [(each.name, *rest) for each, *rest in self._queue]))

    def load(self, saved: Any) -> None:
        """Return to a saved state. The scheduler must have been rewound."""
        last, delayed, queued = deepcopy(saved)
        for name, channel in self.channels.items():
            channel.last = last.get(name)
        self._queue.clear()
        self._delayed.clear()
        for posted in [(self._now(), *each) for each in queued] + delayed:
            self._post(*posted)

    def reset(self) -> None:
        self.load(({}, [], []))

    def close(self) -> None:
        """Let go of all messages, and of the subscribers, which may hold many more."""
        for channel in self.channels.values():
            channel.subscriptions, channel.last = (), None
        self.scheduler.clear()
        self._delayed.clear()
        self._queue.clear()


def _describe(channel: Channel) -> TopicInfo:
    cadences = [publisher._task.cadence for publisher in channel.publishers if publisher._task]
    return TopicInfo(
        channel.type,
        tuple(dict.fromkeys(publisher.owner for publisher in channel.publishers)),
        tuple(dict.fromkeys(each.owner for each in channel.subscriptions if each.owner != USER)),
        round(sum(1 / cadence.period for cadence in cadences if cadence), 9) or None,
        channel.count,
    )
