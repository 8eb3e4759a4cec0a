"""`ControlSocket`, on which a simulator takes the requests of the launching user's other programs."""

import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from fasteners import InterProcessLock

from bandstand.bridges.connection import ConnectionLostError, LocalConnection
from bandstand.bridges.ros2.session import reason
from bandstand.core.simulation import Simulation
from bandstand.support.errors import InputError

Program = Callable[[LocalConnection], object]
"""Serves a connection on the simulation's thread. It finishes it, or leaves it to a companion. It may raise."""

_TIME_TO_LEAVE = 3.0
"""The wall seconds that a simulator which is ending gets to free the socket."""


class ControlSocket:
    """Holds the socket at `path` from before the world is loaded. Callers wait until `serve`.

    A path is `contested` if another simulator may want it too.
    """

    def __init__(self, path: Path, *, contested: bool = True) -> None:
        self._connections: list[LocalConnection] = []
        with ExitStack() as opened:
            if contested:
                lock = InterProcessLock(path.with_suffix(".lock"))
                if not lock.acquire(timeout=_TIME_TO_LEAVE):
                    raise InputError(
                        "another simulator is already running in Gazebo's place. End it, or give this launch a "
                        "GZ_PARTITION of its own (for Classic, a GAZEBO_MASTER_URI)."
                    )
                opened.callback(lock.release)
            path.unlink(missing_ok=True)
            self._listener = opened.enter_context(socket.socket(socket.AF_UNIX))
            try:
                self._listener.bind(str(path))
            except OSError as error:
                raise InputError(f"cannot listen at {path}: {error.strerror or error}. Set XDG_RUNTIME_DIR.") from None
            opened.callback(path.unlink, missing_ok=True)
            self._listener.listen(128)
            self._opened = opened.pop_all()

    def serve(self, sim: Simulation, programs: Mapping[str, Program]) -> None:
        """From now on, hand each caller to the one of `programs` that it names, between two steps."""

        def greeted(connection: LocalConnection) -> None:
            sim.runtime.control.submit(partial(_answer, programs, connection))

        self.listen(greeted)

    def listen(self, greeted: Callable[[LocalConnection], None]) -> None:
        """From now on, hand each caller that has introduced itself to a function, on the caller's own thread."""
        threading.Thread(target=self._accept, args=(greeted,), name="bandstand control socket", daemon=True).start()

    def between_steps(self) -> None:
        """Do nothing. It lets a simulation hold the socket as a companion, and close it."""

    def close(self) -> None:
        """Hang up on every caller, and free the socket."""
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._opened.close()
        for connection in self._connections:
            connection.close()

    def _accept(self, greeted: Callable[[LocalConnection], None]) -> None:
        with suppress(OSError):
            while True:
                connection = LocalConnection(self._listener.accept()[0], greeted)
                self._connections = [*(each for each in self._connections if not each.closed), connection]


def _answer(programs: Mapping[str, Program], connection: LocalConnection) -> None:
    try:
        if (name := connection.greeting["program"]) not in programs:
            raise InputError(f"this simulator does not answer {name}.")
        programs[name](connection)
    except ConnectionLostError:
        connection.close()
    except Exception as error:
        refuse(connection, error)


def refuse(connection: LocalConnection, error: Exception) -> None:
    """Have a caller show why its request has failed, and exit with status 1."""
    connection.say("error", reason(error))
    connection.finish(1)
