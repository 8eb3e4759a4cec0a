"""`Host`, by which a process that starts a launch file simulates in place of the Gazebo that the launch runs."""

import threading
from uuid import uuid4

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.relay.control_socket import UnreachableError, folder
from bandstand.bridges.stand_ins.control import ControlSocket, refuse
from bandstand.bridges.stand_ins.hosted import HOST, PROGRAM
from bandstand.support.errors import InputError


class Host:
    """Listens for the first of Gazebo's servers that is started with its `variables`.

    Attributes:
        server: That program, once it has called. Its greeting has its ``words``, ``environment`` and ``folder``.
    """

    def __init__(self) -> None:
        try:
            path = folder() / f"{uuid4().hex[:12]}.host"
        except UnreachableError as error:
            raise InputError(str(error)) from None
        self.variables = {HOST: str(path)}
        self.server: LocalConnection | None = None
        self._choosing, self._socket = threading.Lock(), ControlSocket(path, contested=False)
        self._socket.listen(self._greeted)

    def close(self) -> None:
        """Have the server exit with status 0, and free the socket."""
        if self.server:
            self.server.finish()
        self._socket.close()

    def _greeted(self, connection: LocalConnection) -> None:
        with self._choosing:
            if self.server is None and connection.greeting.get("program") == PROGRAM:
                self.server = connection
            else:
                refuse(connection, InputError("this launch has started a simulator already, and a test has one."))
