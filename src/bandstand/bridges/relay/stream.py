"""Frames on a local socket, between the simulator and a relay or another of its clients.

A frame is the number of an endpoint, a ticket, a length and that many bytes. Those of an endpoint are CDR, and the
ticket pairs a service's request with its response. Endpoint 0 carries orders and answers, as JSON.
"""

from __future__ import annotations

import json
import socket
import struct
import threading
from contextlib import suppress
from typing import Any

ORDERS = 0

_HEADER = struct.Struct("<IQI")
_BUFFER = 2**16
_SOCKET_BUFFER = 2**22
"""Room for a few images, where the system allows it."""


class Stream:
    """One end of a connection. Any thread may send, and one may receive. A lost connection is an `OSError`."""

    def __init__(self, connected: socket.socket) -> None:
        with suppress(OSError):
            connected.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
        self._socket, self._file = connected, connected.makefile("rb", _BUFFER)
        self._sending = threading.Lock()

    def send(self, endpoint: int, payload: bytes, ticket: int = 0) -> None:
        """Send one frame. It waits while the other end is behind, so that nothing is lost."""
        header = _HEADER.pack(endpoint, ticket, len(payload))
        with self._sending:
            if len(payload) < _BUFFER:
                self._socket.sendall(header + payload)
            else:
                self._socket.sendall(header)
                self._socket.sendall(payload)

    def tell(self, **fields: Any) -> None:
        """Send an order or an answer."""
        self.send(ORDERS, json.dumps(fields).encode())

    def receive(self) -> tuple[int, int, bytes]:
        """Wait for a frame, and return its endpoint, ticket and bytes."""
        endpoint, ticket, length = _HEADER.unpack(self._read(_HEADER.size))
        return endpoint, ticket, self._read(length)

    def hang_up(self) -> None:
        """End the connection, which wakes the thread that receives."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Free the socket. It is for the thread that receives."""
        self._file.close()
        self._socket.close()

    def _read(self, length: int) -> bytes:
        data = self._file.read(length)
        if len(data) < length:
            raise ConnectionResetError("the connection has ended")
        return data
