"""The back end on rclpy, and so on whichever middleware ROS is set to use.

Topics pass as CDR. Services pass field by field, so they follow the installed release's definitions.
There is no executor: each subscription and service is asked for what it has.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
import rclpy
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from bandstand.bridges.ros2.message_conversion import convert_message
from bandstand.bridges.ros2.transport import Discovery, MissingType, PublisherInfo, Qos, Transport
from bandstand.messages.base import Message
from bandstand.messages.classes import message_class
from bandstand.messages.conversion import field_types
from bandstand.support.errors import InputError

_MOST_TAKEN = 100
_REQUESTS = Qos(depth=_MOST_TAKEN)


def open_node(node: str, namespace: str, discovery: Discovery) -> Transport:
    """Start a node with rclpy."""
    return RclpyNode(node, namespace, discovery)


class RclpyNode:
    """A `Transport` in an rclpy context of its own, which leaves signals alone."""

    name = "rclpy"

    def __init__(self, node: str, namespace: str, discovery: Discovery) -> None:
        if not os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").strip():
            os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = discovery.range  # rclpy has no other way to be told
        self._context = rclpy.Context()
        try:
            rclpy.init(
                args=[],
                context=self._context,
                domain_id=discovery.domain,
                signal_handler_options=SignalHandlerOptions.NO,
            )
            self._node = rclpy.create_node(
                node,
                namespace=namespace or "/",
                context=self._context,
                enable_rosout=False,
                start_parameter_services=False,
                parameter_overrides=[Parameter("start_type_description_service", value=False)],
            )
        except RuntimeError as error:
            self._context.try_shutdown()
            raise InputError(f"rclpy cannot start: {error}. Check ROS's set-up, or use --ros2-backend.") from None

    def writer(self, topic: str, kind: str, qos: Qos) -> "_RclpyWriter":
        return _RclpyWriter(self._node, self._node.create_publisher(_native(kind), topic, _profile(qos)))

    def reader(self, topic: str, kind: str, qos: Qos) -> "_RclpyReader":
        subscription = self._node.create_subscription(_native(kind), topic, lambda _: None, _profile(qos), raw=True)
        return _RclpyReader(self._node, subscription)

    def server(self, service: str, kind: str) -> "_RclpyServer":
        made = self._node.create_service(_native(kind), service, lambda _, __: None, qos_profile=_profile(_REQUESTS))
        return _RclpyServer(self._node, made, kind)

    def client(self, service: str, kind: str) -> "_RclpyClient":
        return _RclpyClient(self._node.create_client(_native(kind), service), kind)

    def publishers_on(self, topic: str) -> list[PublisherInfo]:
        own = (self._node.get_name(), self._node.get_namespace())
        return [
            PublisherInfo(each.topic_type, each.qos_profile.reliability == ReliabilityPolicy.RELIABLE)
            for each in self._node.get_publishers_info_by_topic(topic)
            if (each.node_name, each.node_namespace) != own
        ]

    def keep_up(self) -> None:
        """The middleware's own threads do it all."""

    def close(self) -> None:
        self._node.destroy_node()
        self._context.try_shutdown()


class _RclpyWriter:
    def __init__(self, node: Any, publisher: Any) -> None:
        self._node, self._publisher = node, publisher

    def send(self, data: bytes) -> None:
        with suppress(RuntimeError):  # a middleware that is out of room drops the message
            self._publisher.publish(data)

    def listeners(self) -> int:
        return int(self._publisher.get_subscription_count())

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)


class _RclpyReader:
    def __init__(self, node: Any, subscription: Any) -> None:
        self._node, self._subscription = node, subscription

    def take(self) -> list[bytes]:
        each = self._subscription
        with each.handle:
            return [data for data, _ in _drained(lambda: each.handle.take_message(each.msg_type, True))]

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


class _RclpyServer:
    def __init__(self, node: Any, service: Any, kind: str) -> None:
        self._node, self._service, self._request = node, service, message_class(f"{kind}_Request")

    def take(self) -> list[tuple[Any, Any]]:
        each = self._service
        with each.handle:
            taken = _drained(lambda: each.handle.service_take_request(each.srv_type.Request))
        return [(header, convert_message(self._request, request)) for request, header in taken]

    def reply(self, ticket: Any, response: Any) -> None:
        with suppress(RuntimeError):  # the client has gone
            self._service.send_response(_filled(self._service.srv_type.Response(), response), ticket)

    def close(self) -> None:
        self._node.destroy_service(self._service)


class _RclpyClient:
    def __init__(self, client: Any, kind: str) -> None:
        self._client, self._response = client, message_class(f"{kind}_Response")
        self._sequence = 0

    def ready(self) -> bool:
        return bool(self._client.service_is_ready())

    def send(self, request: Any) -> None:
        with self._client.handle:
            self._sequence = self._client.handle.send_request(_filled(self._client.srv_type.Request(), request))

    def take(self) -> Any:
        each = self._client
        with each.handle:
            taken = _drained(lambda: each.handle.take_response(each.srv_type.Response))
        own = (response for header, response in taken if header.request_id.sequence_number == self._sequence)
        return next((convert_message(self._response, response) for response in own), None)


def _drained(take: Callable[[], Any]) -> list[Any]:
    found = []
    for _ in range(_MOST_TAKEN):
        with suppress(RuntimeError, ValueError):  # what the middleware cannot read is dropped
            if (pair := take()) is None or pair[0] is None:
                break
            found.append(pair)
    return found


def _profile(qos: Qos) -> Any:
    return QoSProfile(
        depth=qos.depth,
        reliability=ReliabilityPolicy.RELIABLE if qos.reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if qos.latched else DurabilityPolicy.VOLATILE,
    )


def _native(kind: str) -> Any:
    """Return rclpy's class for a type, which may be one of those that carry an action."""
    package, folder, name = kind.split("/")
    name, _, part = name.partition("_")
    try:
        found = getattr(import_module(f"{package}.{folder}"), name)
    except (ImportError, AttributeError):
        raise MissingType(f"ROS lacks the package {package}") from None
    return getattr(found.Impl, part if part == "FeedbackMessage" else f"{part}Service") if part else found


def _filled(native: Any, ours: Any) -> Any:
    """Copy into rclpy's message the fields that it has too."""
    holders = [each for each in (native, getattr(native, "entity_resource", None)) if each is not None]
    for holder in holders:
        declared = holder.get_fields_and_field_types()
        for name in declared.keys() & field_types(type(ours)).keys():
            value, default = getattr(ours, name), getattr(holder, name)
            if isinstance(value, Message):
                _filled(default, value)
            elif isinstance(value, np.ndarray):
                setattr(holder, name, value if isinstance(default, np.ndarray) else value.tolist())
            elif value and isinstance(value, list) and isinstance(value[0], Message):
                inner = _native(declared[name].removeprefix("sequence<").rstrip(">").replace("/", "/msg/"))
                setattr(holder, name, [_filled(inner(), each) for each in value])
            else:
                setattr(holder, name, type(default)(value))
    return native
