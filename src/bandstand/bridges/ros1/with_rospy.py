"""`RospyNode`, a `Transport` through the relay on ROS 1's Python. Messages are serialised here, and not by rospy."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from bandstand.bridges.ros1.installation import ros_1_python
from bandstand.bridges.ros2.held_transport import HeldTransport
from bandstand.bridges.ros2.installed_types import Translate
from bandstand.bridges.ros2.message_conversion import convert_message
from bandstand.bridges.ros2.services import OfferedService
from bandstand.bridges.ros2.session import BridgeSession
from bandstand.bridges.ros2.transport import Qos
from bandstand.bridges.ros2.with_relay import Codec, RelayNode, start_relay
from bandstand.messages.cdr import stored_decoder, stored_encoder
from bandstand.messages.classes import classes_for
from bandstand.messages.definitions import parse_definitions
from bandstand.support.errors import InputError

Handler = Callable[[Any], Any]
"""Takes a request, and returns an object that has the response's fields by name."""


def open_rospy_node(name: str, ros_arguments: Sequence[str]) -> "RospyNode":
    """Start a relay with a node's remappings, such as ``__name:=gazebo``."""
    if not (python := ros_1_python()):
        raise InputError("there is no ROS 1 to relay through. Source your ROS's setup file.")
    return RospyNode(*start_relay(python, ["rospy_relay", name, *ros_arguments], os.environ))


class InstalledType:
    """A type as the installed ROS 1 defines it, with fields in lower case.

    Attributes:
        make: Its class, which is bandstand's own where the fields agree.
        inner: The classes of the types inside it, by their own names.
        write, read: Turn a message into ROS 1's bytes, and back.
    """

    def __init__(self, kind: str, text: str) -> None:
        classes = classes_for(definitions := parse_definitions(kind, text))
        self.make = classes[next(iter(definitions))]
        self.inner = {name.rpartition("/")[2]: each for name, each in classes.items()}
        self.write, self.read = stored_encoder(kind, text, ros_1=True), stored_decoder(kind, text, ros_1=True)


class RospyNode(RelayNode):
    """A type with ROS 2's name, such as ``std_msgs/msg/Bool``, is bandstand's, and is translated field by field.

    One with ROS 1's name, such as ``gazebo_msgs/ModelState``, is the installed one, and is left as it is.
    """

    name, ros_1 = "rospy", True

    @cached_property
    def node_name(self) -> str:
        """The node's full name."""
        return self.whereabouts().nodes[0]

    def was_shut_down(self) -> bool:
        """Whether the relay has left because ROS told it to, as ``rosnode kill`` does."""
        if not (self._process and self.connection.closed):
            return False
        self.close()
        return self._process.returncode == 0

    def parameter(self, name: str, default: Any = None) -> Any:
        """Return a value or a tree of them from the parameter server."""
        return super().parameter(name, default)

    def installed(self, kind: str) -> InstalledType:
        """Return a type by its name in ROS 1. A service's parts end in ``_Request`` and ``_Response``."""
        if kind not in self._installed:
            self._installed[kind] = InstalledType(kind, self.ask("define", type=kind))
        return self._installed[kind]

    def codec_of(self, kind: str) -> Codec:
        if _is_ros_1_name(kind):
            return self.installed(kind).write, self.installed(kind).read
        return super().codec_of(kind)

    def translations_of(self, kind: str) -> tuple[Translate, Translate]:
        return (bytes, bytes) if _is_ros_1_name(kind) else super().translations_of(kind)

    @cached_property
    def _installed(self) -> dict[str, InstalledType]:
        return {}


class Ros1Publisher:
    """Publishes messages of an installed `type`."""

    def __init__(self, session: BridgeSession, topic: str, kind: str, qos: Qos) -> None:
        self.type, self._writer = rospy_node(session).installed(kind), session.transport.writer(topic, kind, qos)
        self.listeners, self.close = self._writer.listeners, self._writer.close

    def publish(self, message: Any) -> None:
        """Send any message that has the type's fields."""
        self._writer.send(self.type.write(message))


class Ros1Subscription:
    """Hands each message of an installed type to `callback`, whenever it is asked to `attend`."""

    def __init__(self, session: BridgeSession, topic: str, kind: str, callback: Callable[[Any], object]) -> None:
        self._session, self._read, self._callback = session, rospy_node(session).installed(kind).read, callback
        self._reader = session.transport.reader(topic, kind, Qos(depth=100))
        self.close = self._reader.close

    def attend(self) -> None:
        """Deliver what has arrived. A message that fails is a warning."""
        for data in self._reader.take():
            with self._session.surviving(f"a message on {self._reader.topic}"):
                self._callback(self._read(data))


def rospy_node(session: BridgeSession) -> RospyNode:
    """Return the node behind a session in ROS 1, for its types and parameters."""
    transport = session.transport.inner if isinstance(session.transport, HeldTransport) else session.transport
    assert isinstance(transport, RospyNode)
    return transport


def offer(session: BridgeSession, name: str, kind: str, handler: Handler) -> dict[tuple[Any, ...], Callable[[], Any]]:
    """Return what offers a service of an installed type, for a `Mirror`."""

    def answer(response: Any, request: Any) -> Any:
        return convert_message(response, handler(request))

    def make() -> OfferedService:
        response = rospy_node(session).installed(f"{kind}_Response").make
        return OfferedService(session, name, kind, partial(answer, response), response)

    return {(name, kind): make}


def _is_ros_1_name(kind: str) -> bool:
    return kind.count("/") == 1
