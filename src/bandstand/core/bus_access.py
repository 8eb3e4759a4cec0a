"""The part of `Simulation` by which users reach topics, services and actions."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from bandstand.core.actions import Actions, Goal
from bandstand.core.bus import Bus, Subscription, TopicInfo
from bandstand.core.client import UserClient
from bandstand.core.services import Services
from bandstand.messages.base import Action, Message, Service
from bandstand.support.interruption import uninterrupted

M = TypeVar("M", bound=Message)


class BusAccess:
    """Lists, hears and sends messages, and calls services and actions."""

    _bus: Bus
    _client: UserClient
    _services: Services
    _actions: Actions

    @property
    def topics(self) -> dict[str, TopicInfo]:
        """The type, publishers, subscribers and rate of each topic, by its name."""
        return self._bus.describe()

    @property
    def services(self) -> dict[str, type[Service]]:
        """The type of each service that plugins offer, by its name."""
        return self._services.describe()

    @property
    def actions(self) -> dict[str, type[Action]]:
        """The type of each action that plugins offer, by its name."""
        return self._actions.describe()

    @uninterrupted
    def subscribe(self, topic: str, callback: Callable[[Any], object]) -> Subscription:
        """Call a function with each message on a topic. Subscribers share a message, so copy it to change it.

        Args:
            topic: Its name, such as ``/scan``. A sensor measures only while its topic has a subscriber.
            callback: Takes one message. It runs between two steps, and may publish and command but not step.

        Returns:
            The subscription, whose `close` ends the calls.
        """
        return self._client.subscribe(topic, callback)

    @overload
    def collect(self, topic: type[M]) -> list[M]: ...

    @overload
    def collect(self, topic: str, kind: type[M]) -> list[M]: ...

    @overload
    def collect(self, topic: str, kind: None = None) -> list[Any]: ...

    @uninterrupted
    def collect(self, topic: str | type[Message], kind: type[Message] | None = None) -> list[Any]:
        """Return a list that fills with the messages of a topic as the simulation runs.

        Args:
            topic: Its name, or a message class that only one topic has.
            kind: The message class that you expect, which type checkers then know. Another is an `InputError`.
        """
        messages: list[Any] = []
        topic, kind = self._client.typed_topic(topic, kind)
        self._client.subscribe(topic, messages.append, kind)
        return messages

    @uninterrupted
    def publish(self, topic: str, message: Any, *, rate: float | None = None) -> None:
        """Send a message on a topic, which its subscribers get at once.

        Args:
            topic: Its name, such as ``/cmd_vel``.
            message: One of `bandstand.messages`, or a dictionary of those of its fields that are not at their defaults.
            rate: Repeats it this many times a simulated second, until you next publish there.
        """
        self._client.publish(topic, message, rate)

    @overload
    def read(self, topic: type[M]) -> M: ...

    @overload
    def read(self, topic: str, kind: type[M]) -> M: ...

    @overload
    def read(self, topic: str, kind: None = None) -> Any: ...

    @uninterrupted
    def read(self, topic: str | type[Message], kind: type[Message] | None = None) -> Any:
        """Measure a sensor's topic now, which changes nothing. On other topics, return the last message.

        Args:
            topic: Its name, or a message class that only one topic has.
            kind: The message class that you expect, which type checkers then know. Another is an `InputError`.

        Returns:
            The message. If there is none yet, that is None, or an `InputError` where you have given a class.
        """
        return self._client.read(*self._client.typed_topic(topic, kind))

    @uninterrupted
    def call(self, service: str, request: Any = None) -> Any:
        """Call a service, in no simulated time.

        Args:
            service: Its name, as `services` lists it.
            request: The request, or a dictionary of its fields. None is one with all its defaults.

        Returns:
            The response.
        """
        return self._services.call(service, request)

    @uninterrupted
    def send_goal(self, action: str, goal: Any, *, on_feedback: Callable[[Any], object] | None = None) -> Goal:
        """Start an action, which goes on as the simulation runs.

        Args:
            action: Its name, as `actions` lists it.
            goal: The goal, or a dictionary of its fields.
            on_feedback: Is called with each feedback message.

        Returns:
            The accepted goal, to wait for or to cancel.

        Raises:
            InputError: The goal is rejected.
        """
        return self._actions.send(action, goal, on_feedback)
