"""`LocalConnection`: the simulator's end of a local socket, to a relay or to another program of the stand-ins."""

import json
import os
import socket
import struct
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Queue
from typing import Any

from bandstand.bridges.idleness import WatchedThread
from bandstand.bridges.relay.stream import ORDERS, Stream
from bandstand.support.errors import SimulationError

PATIENCE = 60
"""The wall seconds after which a program that neither answers nor reads is given up."""


class ConnectionLostError(SimulationError):
    """The program at the other end has gone, or has stopped answering."""


class LocalConnection:
    """A thread takes in all that arrives, so that the other end never waits for the simulation.

    Args:
        connected: The socket, which the connection closes in the end.
        greeted: Is called on that thread, once the program has introduced itself.

    Attributes:
        greeting: What the program said first.
        inboxes: The ticket and CDR of what has arrived for each endpoint. Frames for others are dropped.
        peers: How many subscribers or servers each endpoint has found.
        publishers: The type and reliability of others' publishers, for each topic that is watched.
    """

    def __init__(
        self, connected: socket.socket, greeted: Callable[["LocalConnection"], object] = lambda _: None
    ) -> None:
        connected.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", PATIENCE, 0))
        self._stream, self._greeted = Stream(connected), greeted
        self._answers: Queue[dict[str, Any] | None] = Queue()
        self._asked, self._last_words = 0, ""
        self.closed = False
        self.greeting: dict[str, Any] = {}
        self.inboxes: dict[int, deque[tuple[int, bytes]]] = {}
        self.peers: dict[int, int] = {}
        self.publishers: dict[str, list[list[Any]]] = {}
        self._thread = threading.Thread(target=self._take_in, name="bandstand connection", daemon=True)
        self._watched: WatchedThread | None = None
        self._thread.start()

    def is_receiving(self) -> bool:
        """Whether something is on its way to the inboxes. Its thread then runs, or waits for Python's lock."""
        try:
            self._watched = self._watched or WatchedThread(os.getpid(), self._thread.native_id or 0)
            return not self.closed and ((place := self._watched.blocked_in()) == b"0" or b"futex" in place)
        except OSError:
            return False

    def send(self, endpoint: int, data: bytes, ticket: int = 0) -> None:
        """Send CDR to one of a relay's endpoints. If the program has gone, nothing happens."""
        try:
            self._stream.send(endpoint, data, ticket)
        except OSError:
            self.close()

    def tell(self, order: str, **fields: Any) -> None:
        """Give an order that has no answer."""
        self.send(ORDERS, json.dumps({"order": order, **fields}).encode())

    def ask(self, order: str, **fields: Any) -> dict[str, Any]:
        """Give an order, and return the relay's ``answer``, ``missing`` or ``refusal`` under that key."""
        self._asked += 1
        self.tell(order, asked=self._asked, **fields)
        with suppress(Empty):
            while answer := self._answers.get(timeout=PATIENCE):
                if answer["asked"] == self._asked:
                    return answer
            self._answers.put(None)
        self.close()
        raise ConnectionLostError(self._last_words or "it has ended, or does not answer")

    def say(self, level: str, text: str) -> None:
        """Have the program show a text: as its result with the level ``out``, or as info, a warning or an error."""
        self.tell("say", level=level, text=text)

    def finish(self, status: int = 0, **fields: Any) -> None:
        """Have the program exit. A program that only asks gets the `fields` too."""
        self.tell("exit", status=status, **fields)
        self.close()

    def close(self) -> None:
        """Hang up."""
        self.closed = True
        self._stream.hang_up()

    def _take_in(self) -> None:
        try:
            with suppress(OSError, ValueError, KeyError, TypeError):
                while True:
                    endpoint, ticket, data = self._stream.receive()
                    if endpoint == ORDERS:
                        self._note(json.loads(data))
                    elif (inbox := self.inboxes.get(endpoint)) is not None:
                        inbox.append((ticket, data))
        finally:
            self.close()
            self._stream.close()
            self._answers.put(None)

    def _note(self, fields: dict[str, Any]) -> None:
        if "asked" in fields:
            self._answers.put(fields)
        elif "peers" in fields:
            self.peers = dict(fields["peers"])
            self.publishers |= fields["publishers"]
        elif "refusal" in fields:
            self._last_words = fields["refusal"]
        elif not self.greeting:
            self.greeting = fields
            self._greeted(self)
