"""The user's own end of the bus: checked messages, repeated commands, and warnings about mistyped topics."""

import warnings
from copy import deepcopy
from typing import Any

from bandstand.core.bus import USER, Bus, Callback, MessageType, Subscription
from bandstand.core.scheduler import Cadence, Phase, Task
from bandstand.core.topic_names import absolute
from bandstand.messages import Message
from bandstand.messages.conversion import to_command, to_message
from bandstand.support.arguments import bounded
from bandstand.support.errors import InputError, nearest, suggest
from bandstand.support.interruption import postpone


class UserClient:
    """Does the bus's part of the `Simulation` methods with the same names, and keeps the messages that repeat."""

    def __init__(self, bus: Bus, step_ns: int) -> None:
        self._bus, self._step_ns = bus, step_ns
        self._repeats: dict[str, tuple[Any, float, Task]] = {}
        self._published: set[str] = set()
        self._expected: set[str] = set()
        """Topics that have a type only because the user expects it."""
        self.unchecked: list[str] = []
        """Topics that were subscribed to before anything published on them."""

    def typed_topic(self, topic: str | MessageType, kind: MessageType | None) -> tuple[str, MessageType | None]:
        """Return the topic and the class that `read` or `collect` was given, where a class alone names its topic."""
        if kind is None and not isinstance(topic, type):
            return topic, None
        wanted = topic if kind is None else kind
        if not (isinstance(wanted, type) and issubclass(wanted, Message)):
            raise InputError(f"expected a class from bandstand.messages, such as LaserScan, not {wanted!r}.")
        fitting = sorted(name for name, channel in self._bus.channels.items() if channel.type is wanted)
        choices = f"Name one of {', '.join(fitting)}." if fitting else "sim.topics lists what there is."
        if isinstance(topic, type):
            if len(fitting) != 1:
                raise InputError(f"{len(fitting) or 'no'} topics carry {wanted.__name__}. {choices}")
            return fitting[0], wanted
        channel = self._bus.channels.get(absolute(topic))
        if channel and channel.type not in (None, wanted):
            raise InputError(f"{channel.name} carries {channel.type.__name__}, not {wanted.__name__}. {choices}")
        return topic, wanted

    def subscribe(self, topic: str, callback: Callback, kind: MessageType | None = None) -> Subscription:
        if not callable(callback):
            raise InputError(f"subscribe needs a function to call with each message, not {callback!r}.")
        channel = self._bus.channel(absolute(topic))
        if not channel.publishers:
            self.unchecked.append(channel.name)
            if kind and not channel.type:
                self._expected.add(channel.name)
        self._bus.channel(channel.name, kind)
        return self._bus.subscribe(channel, callback, USER)

    def check_subscriptions(self) -> None:
        """Warn of a silent topic named much like a live one. This waits for the run, as a spawn may come first."""
        live = [name for name, channel in self._bus.channels.items() if channel.publishers]
        while self.unchecked:
            topic = self.unchecked.pop()
            silent = topic in self._bus.channels and topic not in live and topic not in self._published
            if silent and (topic in self._expected or not self._bus.channels[topic].type) and nearest(topic, live):
                warnings.warn(f"nothing publishes on {topic}. {suggest(topic, live)}", stacklevel=5)

    def publish(self, topic: str, message: Any, rate: float | None) -> None:
        topic = absolute(topic)
        if rate is not None:
            bounded(rate, "rate=, in hertz,", above=0)  # the rate stays as given, which `Cadence` takes exactly
        channel = self._bus.channels.get(topic)
        message = self.checked(topic, message)
        if not (channel and channel.subscriptions):
            heard = [name for name, other in self._bus.channels.items() if other.subscriptions and not other.publishers]
            warnings.warn(f"nobody listens on {topic}. {suggest(topic, heard) if heard else ''}".strip(), stacklevel=4)
        self._published.add(topic)
        try:
            self._bus.send(self._bus.channel(topic), message)
        except InputError:
            raise
        except BaseException as error:  # a subscriber failed, and the message has been sent all the same
            postpone(error)
        self.stop_repeating(topic)
        if rate:
            self._repeat(topic, message, rate)

    def read(self, topic: str, kind: MessageType | None = None) -> Any:
        topic = absolute(topic)
        if topic not in self._bus.channels:
            raise InputError(f"there is no topic {topic}. {suggest(topic, self._bus.channels)}")
        message = self._bus.read(self._bus.channels[topic])
        if kind and message is None:
            raise InputError(f"there is no {kind.__name__} on {topic} now. Run the simulation until one is published.")
        return message if kind is None or isinstance(message, kind) else to_message(kind, message)

    def save(self) -> object:
        return deepcopy([(topic, message, rate) for topic, (message, rate, _) in self._repeats.items()])

    def load(self, saved: Any) -> None:
        for topic in list(self._repeats):
            self.stop_repeating(topic)
        for repeat in deepcopy(saved):
            self._repeat(*repeat)

    def reset(self) -> None:
        self.load(())

    def checked(self, topic: str, message: Any) -> Any:
        """Return a copy of the type that the topic carries. What a plugin will act on must be finite."""
        channel = self._bus.channels.get(topic)
        kind = (channel and channel.type) or (type(message) if isinstance(message, Message) else None)
        if kind is None:
            return deepcopy(message)
        if channel and any(each.owner != USER for each in channel.subscriptions):
            return to_command(kind, message, f"cannot publish on {topic}")
        return to_message(kind, message)

    def _repeat(self, topic: str, message: Any, rate: float) -> None:
        def send() -> None:
            if channel := self._bus.channels.get(topic):
                typed = channel.type is None or type(message) is channel.type
                self._bus.send(channel, message if typed else self.checked(topic, message))

        task = self._bus.scheduler.task(send, Cadence(rate, self._step_ns), Phase.COMMAND)
        self._repeats[topic] = (message, rate, task)
        self._bus.scheduler.start(task)

    def stop_repeating(self, topic: str) -> None:
        """End the repetition of the user's message on a topic, if there is one."""
        if topic in self._repeats:
            self._bus.scheduler.stop(self._repeats.pop(topic)[2])
