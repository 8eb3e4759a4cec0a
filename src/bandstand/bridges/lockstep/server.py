"""The lock-step server's sockets. It answers one client at a time, on the simulation's own thread."""

import logging
import secrets
import selectors
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from time import monotonic
from typing import Any

from bandstand.bridges.lockstep.session import LockstepSession
from bandstand.bridges.lockstep.wire import HEADER, MAGIC, MOST_REQUEST_BYTES, PORT, VERSION, FramePacker, unpack
from bandstand.core.run_control import SLICE
from bandstand.core.simulation import Simulation
from bandstand.support.arguments import brief
from bandstand.support.errors import Error, InputError

_MOST_HELLO_BYTES = 4096
_MOST_CONNECTIONS = 32
_CHUNK = 2**16

_log = logging.getLogger("bandstand")


@dataclass(slots=True, eq=False)
class _Connection:
    socket: socket.socket
    since: float = field(default_factory=monotonic)
    """When it connected, or as the client last sent or took a byte."""
    inbox: bytearray = field(default_factory=bytearray)
    outbox: memoryview | None = None
    to_skip: int = 0
    """What is still to come of a request that was too large."""
    refused: bool = False
    """It has had its last reply. Closing at once could destroy that on its way, so its bytes are thrown away."""


class LockstepServer:
    """Serves a simulation. Off loopback it wants a `token`, and makes one if it is given none."""

    def __init__(
        self, sim: Simulation, host: str = "127.0.0.1", port: int = PORT, *, token: str = "", patience: float = 10.0
    ) -> None:
        """`patience` is the wall seconds that a hello may take, and for which a frame may stall half way."""
        self._sim, self._patience = sim, patience
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
            self._listener = socket.create_server(address, family=family)
        except (OSError, UnicodeError) as error:
            reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
            raise InputError(f"cannot listen on {host}:{port}: {reason}. Choose another with --serve-at.") from None
        self.host, self.port = self._listener.getsockname()[:2]
        self.token = token_for(self.host, token)
        self._listener.setblocking(False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._connections: list[_Connection] = []
        self._client: _Connection | None = None
        self._next_look = 0.0
        self.session = LockstepSession(sim, self.client_has_gone)

    def serve(self) -> None:
        """Answer requests until the simulation is interrupted. Viewers and recorders are attended to meanwhile."""
        control, next_round = self._sim.runtime.control, 0.0
        while not control.interrupted:
            for key, _ in self._selector.select(SLICE / 2):
                if key.data is None:
                    self._accept()
                else:
                    self._turn(key.data)
            if (now := monotonic()) >= next_round:
                next_round = now + SLICE / 2
                self._drop_stalled(now)
                control.attend()

    def close(self) -> None:
        """Drop every connection and stop listening."""
        for connection in list(self._connections):
            self._drop(connection)
        self._selector.close()
        self._listener.close()

    def _accept(self) -> None:
        try:
            accepted = self._listener.accept()[0]
        except OSError:
            return
        if len(self._connections) >= _MOST_CONNECTIONS:
            self._drop(next(each for each in self._connections if each is not self._client))
        accepted.setblocking(False)
        with suppress(OSError):
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            accepted.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option, value in (("TCP_KEEPIDLE", 10), ("TCP_KEEPINTVL", 5), ("TCP_KEEPCNT", 4)):
                if hasattr(socket, option):
                    accepted.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
        self._connections.append(connection := _Connection(accepted))
        self._selector.register(accepted, selectors.EVENT_READ, connection)

    def _turn(self, connection: _Connection) -> bool:
        """Move some bytes, and answer what is whole. No request is read until the last reply has been taken."""
        try:
            if connection.outbox is not None:
                self._send(connection, connection.outbox)
            elif not (chunk := connection.socket.recv(_CHUNK)):
                raise ConnectionError
            elif not connection.refused:
                connection.inbox += chunk
            while connection.inbox and connection.outbox is None and (reply := self._next_reply(connection)):
                self._send(connection, reply)
        except BlockingIOError:
            return False
        except OSError:
            self._drop(connection)
            return False
        if connection is self._client:
            connection.since = monotonic()
        return True

    def _send(self, connection: _Connection, data: bytes | memoryview) -> None:
        try:
            sent = connection.socket.send(data)
        except BlockingIOError:
            sent = 0
        waiting = sent < len(data)
        if waiting != (connection.outbox is not None):
            events = selectors.EVENT_WRITE if waiting else selectors.EVENT_READ
            self._selector.modify(connection.socket, events, connection)
        connection.outbox = memoryview(data)[sent:] if waiting else None
        if connection.refused and not waiting:
            connection.socket.shutdown(socket.SHUT_WR)

    def _next_reply(self, connection: _Connection) -> bytes | None:
        inbox = connection.inbox
        if skipped := min(connection.to_skip, len(inbox)):
            del inbox[:skipped]
            connection.to_skip -= skipped
        if not MAGIC.startswith(inbox[:4]):
            return self._refuse(connection, "protocol", "this is bandstand's lock-step port, and that was no frame.")
        if len(inbox) < HEADER.size:
            return None
        _, text_size, data_size = HEADER.unpack_from(inbox)
        end, known = HEADER.size + text_size + data_size, connection is self._client
        if not known and end > _MOST_HELLO_BYTES:
            return self._refuse(connection, "protocol", f"begin with a hello of at most {_MOST_HELLO_BYTES} bytes.")
        if end > MOST_REQUEST_BYTES:
            connection.to_skip = end
            return _error("input", f"the request has {end:,} bytes, past the limit of {MOST_REQUEST_BYTES:,}.")
        if len(inbox) < end:
            return None
        body = inbox[HEADER.size : end]
        del inbox[:end]
        try:
            request = unpack(body, text_size)
            return self.session.answer(request) if known else self._greet(connection, request)
        except Error as error:
            if not known:
                return self._refuse(connection, "protocol", str(error))
            return _error("input" if isinstance(error, InputError) else "simulation", str(error))
        except RecursionError:
            return _error("input", "the request is nested too deeply.")
        except Exception as error:
            _log.exception("a lock-step request failed: %r", error)
            return _error("simulation", f"the server failed with {type(error).__name__}: {error}")

    def _greet(self, connection: _Connection, request: dict[str, Any]) -> bytes:
        version, token = request.get("version"), request.get("token")
        if not (isinstance(request.get("op"), str) and request["op"] == "hello"):
            return self._refuse(connection, "protocol", f'begin with {{"op": "hello", "version": {VERSION}}}.')
        if type(version) is not int or version != VERSION:
            problem = f"the server speaks version {VERSION} of the protocol, not {brief(version)}"
            return self._refuse(connection, "version", f"{problem}. Use the client that came with it.")
        given = token.encode(errors="replace") if isinstance(token, str) else b""
        if self.token and not secrets.compare_digest(given, self.token.encode(errors="replace")):
            return self._refuse(connection, "token", "the server wants its token. Pass it, or set BANDSTAND_TOKEN.")
        for _ in range(MOST_REQUEST_BYTES // _CHUNK):  # the last client may have left a moment ago
            if not (self._client and self._turn(self._client)):
                break
        if self._client:
            return self._refuse(connection, "busy", "another client is connected, and owns time. Close that first.")
        self._client = connection
        return self.session.begin(binary_numbers=request.get("binary_numbers") is True)

    def _refuse(self, connection: _Connection, kind: str, message: str) -> bytes:
        connection.refused, connection.since = True, monotonic()
        connection.inbox.clear()
        if connection is self._client:
            self._client = None
        return _error(kind, message)

    def client_has_gone(self) -> bool:
        """Look, now and then during a long run, whether anyone still waits for its end."""
        if self._client is None or (now := monotonic()) < self._next_look:
            return False
        inbox = self._client.inbox
        try:
            chunk = self._client.socket.recv(_CHUNK, socket.MSG_PEEK if len(inbox) > MOST_REQUEST_BYTES else 0)
            gone = not chunk
            inbox += chunk if len(inbox) <= MOST_REQUEST_BYTES else b""
        except OSError as error:
            gone = not isinstance(error, BlockingIOError)
        self._next_look = now if gone else now + SLICE
        return gone

    def _drop_stalled(self, now: float) -> None:
        """A client may think for as long as it likes, but only between frames."""
        for each in list(self._connections):
            half_way = each is not self._client or each.to_skip or (each.inbox and each.outbox is None)
            if half_way and now - each.since > self._patience and not (self._turn(each) and each is self._client):
                self._drop(each)

    def _drop(self, connection: _Connection) -> None:
        if connection in self._connections:
            self._connections.remove(connection)
            self._selector.unregister(connection.socket)
            connection.socket.close()
        if connection is self._client:
            self._client = None


def token_for(address: str, given: str) -> str:
    """Return the token that a server on a numeric address wants, which is empty for none."""
    return given or ("" if ip_address(address).is_loopback else secrets.token_hex(16))


def _error(kind: str, message: str) -> bytes:
    return FramePacker().frame({"error": message if len(message) <= 4000 else f"{message[:4000]}…", "kind": kind})
