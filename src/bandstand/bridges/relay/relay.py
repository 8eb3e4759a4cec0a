"""`Relay`, which carries out a simulator's orders in ROS. It knows no message by name."""

from __future__ import annotations

import json
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any, Callable

from .stream import ORDERS, Stream

Forward = Callable[[bytes, int], None]
"""Sends a serialised message with a ticket to the simulator."""

_SURVEY_PERIOD = 0.05
_WARNING_PERIOD = 60.0


class Relay:
    """Serves one connection. It has a subclass for each ROS. Each order is the method of its name."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._next_warning = stream, 0.0
        self._endpoints: dict[int, Any] = {}
        self._watched: dict[str, list[list[Any]]] = {}
        self._changing, self._ended = threading.Lock(), threading.Event()
        self._status: int | None = None

    def serve(self) -> int | None:
        """Return the exit status that the simulator gives, or None once it has gone."""
        surveyor = threading.Thread(target=self._survey, daemon=True)
        surveyor.start()
        try:
            with suppress(OSError):
                while self._status is None:
                    number, ticket, data = self._stream.receive()
                    if number == ORDERS:
                        self._obey(json.loads(data))
                    elif number in self._endpoints:
                        self._pass_on(self._endpoints[number], data, ticket)
        finally:
            self._ended.set()
            self._stream.hang_up()
            surveyor.join()
            for number in list(self._endpoints):
                self.close(number)
            self._stream.close()
        return self._status

    def define(self, type: str) -> str:
        """Return the installed definition of a message type."""
        raise NotImplementedError

    def open(self, number: int, role: str, node: str, **order: Any) -> dict[str, Any]:
        """Make an endpoint, and return its full name in ROS and whether it keeps messages for late subscribers."""
        endpoint = self._endpoints[number] = self._endpoint(role, node, order, partial(self._forward, number))
        return {"name": endpoint.name, "latched": endpoint.latched, "peers": endpoint.peers()}

    def close(self, number: int) -> None:
        """Withdraw an endpoint."""
        self._endpoints.pop(number).close()

    def watch(self, topic: str) -> list[list[Any]]:
        """Return the type, reliability and node of others' publishers on a topic, and tell of each change from now."""
        self._watched[topic] = self._publishers(topic)
        return self._watched[topic]

    def say(self, level: str, text: str) -> None:
        """Log a text as the main node."""
        raise NotImplementedError

    def exit(self, status: int) -> None:
        """End the program."""
        self._status = status

    def _endpoint(self, role: str, node: str, order: dict[str, Any], forward: Forward) -> Any:
        """Make a publisher, subscription, service or client, from an order's ``name``, ``type`` and ``qos``."""
        raise NotImplementedError

    def _publishers(self, topic: str) -> list[list[Any]]:
        """Return the type and reliability of other nodes' publishers on a topic. It is asked often."""
        raise NotImplementedError

    def _obey(self, order: dict[str, Any]) -> None:
        asked = order.pop("asked", 0)
        try:
            with self._changing:
                answer = {"answer": getattr(self, order.pop("order"))(**order)}
        except LookupError as error:
            answer = {"missing": str(error)}
        except Exception as error:
            answer = {"refusal": str(error).strip() or type(error).__name__}
        if asked:
            self._stream.tell(asked=asked, **answer)

    def _pass_on(self, endpoint: Any, data: bytes, ticket: int) -> None:
        try:
            endpoint.accept(data, ticket)
        except Exception as error:  # the middleware is out of room, or a client has gone
            if time.monotonic() > self._next_warning:
                self._next_warning = time.monotonic() + _WARNING_PERIOD
                self.say("warning", f"{endpoint.name}: {error}")

    def _forward(self, number: int, data: bytes, ticket: int) -> None:
        with suppress(OSError):
            self._stream.send(number, data, ticket)

    def _survey(self) -> None:
        """Tell the simulator of each change in who listens and who publishes."""
        told: dict[int, int] = {}
        with suppress(OSError):
            while not self._ended.wait(_SURVEY_PERIOD):
                with self._changing:
                    peers = {number: each.peers() for number, each in self._endpoints.items()}
                    found = {name: self._publishers(name) for name in self._watched}
                    topics = {name: each for name, each in found.items() if each != self._watched[name]}
                    self._watched = found
                    if peers != told or topics:
                        self._stream.tell(peers=list(peers.items()), publishers=topics)
                        told = peers
