"""Serves requests from ROS, and offers the services of the simulation's plugins there."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bandstand.bridges.ros2.controller_listing import ControllerListing
from bandstand.bridges.ros2.session import BridgeSession, check_magnitudes, reason
from bandstand.bridges.ros2.transport import FurtherNode
from bandstand.messages.base import Message
from bandstand.messages.classes import message_class
from bandstand.messages.controller_manager_msgs import LIST_REQUESTED, ListControllers
from bandstand.support.errors import InputError

Handler = Callable[[Any], Any]
"""Returns the response, or else a function that returns None until it has the response."""

OPERATION_FAILED = 4
MOST_WAITING = 1000


class Refusal(InputError):
    """Turns a request down with one of the result codes of ``simulation_interfaces``."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class OfferedService:
    """One service in ROS. A request that fails gets a response too, with the reason where there is room."""

    def __init__(self, session: BridgeSession, name: str, kind: str, handler: Handler, response: Any = None) -> None:
        """`response` is the class of its responses, for a type that bandstand does not define."""
        self._session, self._name, self._handler = session, name, handler
        self._server = session.transport.server(name, kind)
        self._response = response or message_class(f"{kind}_Response")
        self._waiting: list[tuple[Any, Callable[[], Any]]] = []

    @property
    def owes(self) -> bool:
        """Whether a request still waits for its response."""
        return bool(self._waiting)

    def attend(self) -> None:
        """Hand each request that has arrived to the handler, and send the responses that are ready."""
        for ticket, request in self._server.take():
            try:
                if isinstance(request, InputError):
                    raise request
                if len(self._waiting) >= MOST_WAITING:
                    raise InputError(f"{MOST_WAITING:,} requests are already waiting.")
                outcome = self._handler(request)
            except Exception as error:
                outcome = self._failure(error)
            if isinstance(outcome, Message):
                self._reply(ticket, outcome)
            else:
                self._waiting.append((ticket, outcome))
        self.finish()

    def finish(self) -> None:
        """Send the responses that were not ready before."""
        waiting, self._waiting = self._waiting, []
        for ticket, poll in waiting:
            if (response := poll()) is None:
                self._waiting.append((ticket, poll))
            else:
                self._reply(ticket, response)

    def close(self) -> None:
        """Withdraw the service."""
        self._server.close()

    def _reply(self, ticket: Any, response: Message) -> None:
        with self._session.surviving(f"the response of {self._name}"):
            self._server.reply(ticket, response)

    def _failure(self, error: Exception) -> Any:
        response, text = self._response(), reason(error)
        if hasattr(getattr(response, "result", None), "error_message"):
            response.result.result, response.result.error_message = getattr(error, "code", OPERATION_FAILED), text
        elif name := next((each for each in ("message", "status_message") if hasattr(response, each)), None):
            setattr(response, name, text)
        else:
            self._session.warn(f"{self._name} refuses a request: {text}")
        return response


def plugin_nodes(session: BridgeSession) -> dict[tuple[Any, ...], Callable[[], FurtherNode]]:
    """Return what shows each node that a plugin stands for, for a `Mirror`. Such a node answers for its parameters."""
    beneath = (name.rpartition("/") for name in session.sim.services)
    names = (session.naming.ros(node) for node, _, last in beneath if node and last == "list_parameters")
    return {(name,): partial(session.transport.further_node, name) for name in names}


def plugin_services(
    session: BridgeSession, shown: Callable[[str], bool] = lambda _: True
) -> dict[tuple[Any, ...], Callable[[], OfferedService]]:
    """Return what offers each service of the plugins that is `shown`, by its name on the bus, for a `Mirror`."""
    offered: dict[tuple[Any, ...], Callable[[], OfferedService]] = {}
    for name, kind in session.sim.services.items():
        if shown(name) and not name.endswith(f"/{LIST_REQUESTED}"):
            in_ros = session.naming.ros(name)
            handler = ControllerListing(session, name) if kind is ListControllers else partial(_call, session, name)
            offered[in_ros, kind.ros_type] = partial(OfferedService, session, in_ros, kind.ros_type, handler)
    return offered


def _call(session: BridgeSession, name: str, request: Any) -> Any:
    check_magnitudes(request)
    return session.sim.call(name, request)
