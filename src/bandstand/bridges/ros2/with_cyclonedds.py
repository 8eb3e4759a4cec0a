"""The back end on Cyclone DDS alone, whose node looks to its peers like one on ``rmw_cyclonedds``."""

import logging
import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.core import DDSException, InstanceState
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy
from cyclonedds.qos import Qos as DdsQos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from bandstand.bridges.facts import Participant, Surroundings
from bandstand.bridges.idleness import own_threads
from bandstand.bridges.relay import surroundings
from bandstand.bridges.ros2.dds_types import raw_type, ros_name
from bandstand.bridges.ros2.message_conversion import convert_message
from bandstand.bridges.ros2.transport import Discovery, PublisherInfo, Qos, Transport, owner_among
from bandstand.bridges.ros2.wire import cyclone_settings, type_hash
from bandstand.core.topic_names import absolute
from bandstand.messages.cdr import decode, encode
from bandstand.messages.classes import message_class
from bandstand.support.errors import InputError

log = logging.getLogger("bandstand")

_MOST_TAKEN = 100
_REQUESTS = Qos(depth=_MOST_TAKEN)
_GRAPH = "rmw_dds_common/msg/ParticipantEntitiesInfo"
_FAST_DDS = b"\x01\x0f"
"""A GUID begins with its vendor's number."""
_PARTICIPANT = 12
"""So many bytes of a GUID are those of its participant."""

_LONGEST_HOLD = 10.0
"""The wall seconds for which a reply waits for its client's reader to be discovered."""

_CHANGED_SINCE_HUMBLE = (
    _GRAPH,
    "controller_manager_msgs/srv/ListControllers_Response",
    "controller_manager_msgs/srv/SwitchController_Request",
)
"""``messages/interfaces/humble.txt`` has what they were."""

_domains: dict[Discovery, Any] = {}
"""Cyclone configures a domain once in a process, for all its nodes."""
_members: dict[Discovery, set["CycloneNode"]] = {}


def open_node(node: str, namespace: str, discovery: Discovery, _: Sequence[str] = ()) -> Transport:
    """Start a node with Cyclone DDS."""
    return CycloneNode(node, namespace, discovery)


class CycloneNode:
    """A `Transport` that needs no ROS installation."""

    name = "cyclonedds"
    process: int | None = None

    def __init__(self, node: str, namespace: str, discovery: Discovery) -> None:
        self._names = (namespace or "/", node)
        self._humble = os.environ.get("ROS_DISTRO") == "humble"
        try:
            if discovery not in _domains:
                settings = cyclone_settings(discovery, os.environ.get("CYCLONEDDS_URI", ""))
                _domains[discovery] = Domain(discovery.domain, settings)
            self.participant = DomainParticipant(discovery.domain, DdsQos(Policy.Userdata(b"enclave=/;")))
        except (DDSException, UnicodeError):
            raise InputError(
                f"Cyclone DDS cannot join domain {discovery.domain}. Check CYCLONEDDS_URI and ROS_STATIC_PEERS, and "
                "that the loopback interface is up."
            ) from None
        self._discovery = discovery
        _members.setdefault(discovery, set()).add(self)
        self.endpoints: dict[_Endpoint, None] = {}
        self.further_nodes: dict[str, _CycloneFurtherNode] = {}
        self.changed = True
        self._warned = False
        self._receivers = own_threads("recv") + own_threads("dq.")  # in the order in which they pass a message on
        self._publications = BuiltinDataReader(self.participant, BuiltinTopicDcpsPublication)
        self._discovered: dict[UUID, tuple[str, PublisherInfo]] = {}
        self._graph = _CycloneWriter(self, "ros_discovery_info", _GRAPH, Qos(depth=1, latched=True))
        self._others = _CycloneReader(self, "ros_discovery_info", _GRAPH, Qos(depth=_MOST_TAKEN, latched=True))
        self._other_nodes: dict[bytes, list[str]] = {}
        del self.endpoints[self._graph], self.endpoints[self._others]

    def writer(self, topic: str, kind: str, qos: Qos) -> "_CycloneWriter":
        return _CycloneWriter(self, f"rt{topic}", kind, qos)

    def reader(self, topic: str, kind: str, qos: Qos) -> "_CycloneReader":
        return _CycloneReader(self, f"rt{topic}", kind, qos)

    def server(self, service: str, kind: str) -> "_CycloneServer":
        return _CycloneServer(self, service, kind)

    def client(self, service: str, kind: str) -> "_CycloneClient":
        return _CycloneClient(self, service, kind)

    def further_node(self, name: str) -> "_CycloneFurtherNode":
        return _CycloneFurtherNode(self, name)

    def publishers_on(self, topic: str) -> list[PublisherInfo]:
        return [info for name, info in self._discovered.values() if name == f"rt{topic}"]

    def node_names(self) -> list[str]:
        self.keep_up()
        for data in self._others.take():
            with suppress(InputError):  # from a release with another layout
                told = decode(message_class(self.on_the_wire(_GRAPH)), data)
                names = [absolute(each.node_namespace, each.node_name) for each in told.node_entities_info_seq]
                self._other_nodes[told.gid.data.tobytes()[:_PARTICIPANT]] = names
        alive = {key.bytes[:_PARTICIPANT] for key in self._discovered}
        self._other_nodes = {key: names for key, names in self._other_nodes.items() if key in alive}
        return [name for names in self._other_nodes.values() for name in names]

    def whereabouts(self) -> Participant:
        found = surroundings.own("rmw_cyclonedds_cpp")
        found["variables"] = surroundings.telling(self._discovery.environment(os.environ))
        return Participant(nodes=[absolute(*self._names), *self.further_nodes], surroundings=Surroundings(**found))

    def has_arrivals(self) -> bool:
        return True

    def is_receiving(self) -> bool:
        return any(each.state() == "running" for each in self._receivers)

    def parameter(self, name: str, default: Any) -> Any:
        return default

    def keep_up(self) -> None:
        news = self._publications.take(_MOST_TAKEN)
        for each in news:
            if each.sample_info.instance_state != InstanceState.Alive:
                self._discovered.pop(each.key, None)
            elif each.sample_info.valid_data and each.participant_key != self.participant.guid:
                reliable = isinstance(each.qos[Policy.Reliability.Reliable], Policy.Reliability.Reliable)
                self._discovered[each.key] = (each.topic_name, PublisherInfo(ros_name(each.type_name), reliable))
        if news or self.changed:
            self._warn_of_fast_dds()
        if self.changed:
            self.changed = False
            self._announce()

    def close(self) -> None:
        if self not in _members.get(self._discovery, ()):
            return
        for end in [*self.endpoints, self._graph, self._others]:
            end.close()
        for entity in (self._publications, self.participant):
            _delete(entity)
        (members := _members[self._discovery]).remove(self)
        if not members:  # or it would keep its ports, and what it has learnt of peers
            _delete(_domains.pop(self._discovery))

    def on_the_wire(self, kind: str) -> str:
        """Return the definition that the peers' release has for a type."""
        return f"humble/{kind.partition('/')[2]}" if self._humble and kind in _CHANGED_SINCE_HUMBLE else kind

    def _warn_of_fast_dds(self) -> None:
        """Fast DDS puts a request's id where Cyclone cannot see it, so the service is found and the call hangs."""
        ours = {end.dds_topic for end in self.endpoints if type(end) is _CycloneReader and end.dds_topic[:3] == "rq/"}
        for key, (topic, _) in self._discovered.items():
            if topic in ours and key.bytes.startswith(_FAST_DDS) and not self._warned:
                self._warned = True
                log.warning(
                    f"a node on Fast DDS is a client of {topic[2:].removesuffix('Request')}, and can get no answer "
                    "from Cyclone DDS. Source ROS's setup file before you start bandstand, which then speaks through "
                    "ROS itself, or start the node with RMW_IMPLEMENTATION=rmw_cyclonedds_cpp."
                )

    def _announce(self) -> None:
        """Tell ROS's graph which readers and writers belong to which of our nodes."""
        graph = message_class(_GRAPH)()
        gid, size = message_class("rmw_dds_common/msg/Gid"), 24 if self._humble else 16

        def named(entity: Any) -> Any:
            return gid(np.frombuffer(entity.guid.bytes.ljust(size, b"\0"), np.uint8))

        graph.gid = named(self.participant)
        for node in ("", *self.further_nodes):
            own = [end for end in self.endpoints if owner_among(self.further_nodes, end.topic) == node]
            sides = (
                [named(end.entity) for end in own if type(end) is side] for side in (_CycloneReader, _CycloneWriter)
            )
            namespace, _, name = node.rpartition("/")
            names = (namespace or "/", name) if node else self._names
            graph.node_entities_info_seq.append(message_class("rmw_dds_common/msg/NodeEntitiesInfo")(*names, *sides))
        self._graph.send(encode(convert_message(message_class(self.on_the_wire(_GRAPH)), graph)))


class _CycloneFurtherNode:
    def __init__(self, node: CycloneNode, name: str) -> None:
        self._node, self._name = node, name
        node.further_nodes[name], node.changed = self, True

    def close(self) -> None:
        self._node.further_nodes.pop(self._name, None)
        self._node.changed = True


class _Endpoint:
    """A DDS reader or writer, with the policies and the user data that ROS expects of it."""

    def __init__(self, node: CycloneNode, topic: str, kind: str, qos: Qos, role: str = "") -> None:
        self._node, self._raw = node, raw_type(kind, node.on_the_wire(kind))
        self.dds_topic, self.topic, self.latched = topic, topic[2:], qos.latched
        self._topic = Topic(node.participant, topic, self._raw)
        policies = DdsQos(
            Policy.History.KeepLast(qos.depth),
            Policy.Reliability.Reliable(0) if qos.reliable else Policy.Reliability.BestEffort,
            Policy.Durability.TransientLocal if qos.latched else Policy.Durability.Volatile,
            Policy.DataRepresentation(use_cdrv0_representation=True),
            Policy.IgnoreLocal.Participant,
            Policy.Userdata(f"{role}typehash={type_hash(kind)};".encode()),
        )
        self.entity = (DataWriter if type(self) is _CycloneWriter else DataReader)(
            node.participant, self._topic, policies
        )
        node.endpoints[self] = None
        node.changed = True

    def close(self) -> None:
        self._node.endpoints.pop(self, None)
        self._node.changed = True
        _delete(self.entity)
        _delete(self._topic)


class _CycloneWriter(_Endpoint):
    def send(self, data: bytes) -> None:
        with suppress(DDSException):  # out of room, it drops the message
            self.entity.write(self._raw(data))

    def send_message(self, message: Any) -> None:
        self.send(encode(message))

    def listeners(self) -> int:
        return int(self.entity.get_publication_matched_status().current_count)

    def peers(self) -> list[Any]:
        """Return what discovery knows of each matched reader."""
        return [*filter(None, map(self.entity.get_matched_subscription_data, self.entity.get_matched_subscriptions()))]


class _CycloneReader(_Endpoint):
    def take(self) -> list[bytes]:
        return [each.data for each in self.samples()]

    def samples(self) -> list[Any]:
        """Return the samples that have arrived with data, each with its ``sample_info``."""
        return [each for each in self.entity.take(_MOST_TAKEN) if isinstance(each, self._raw)]


@dataclass(frozen=True, slots=True)
class _Ticket:
    header: bytes
    """The client's number and the request's, 16 bytes between CDR's header and the message. The reply repeats them."""
    client: object
    """What the client's reader and writer have in common, or None if the writer has gone."""


def _identity(endpoint: Any) -> object:
    """Return the id that ``rmw_cyclonedds`` gives both ends of a client, or else their participant's."""
    policy = endpoint.qos[Policy.Userdata]
    pairs = (each.partition(b"=") for each in (policy.data if policy else b"").split(b";"))
    return next((value for key, _, value in pairs if key == b"clientid"), endpoint.participant_key)


class _CycloneServer:
    """A `ServiceServer`. It holds a reply until its client's reader is discovered, or the reply would be lost."""

    def __init__(self, node: CycloneNode, service: str, kind: str) -> None:
        self._node, self._kind = node, kind
        role = f"serviceid={uuid4().bytes.hex('.')};"
        self._replies = _CycloneWriter(node, f"rr{service}Reply", f"{kind}_Response", _REQUESTS, role)
        self._requests = _CycloneReader(node, f"rq{service}Request", f"{kind}_Request", _REQUESTS, role)
        self._held: deque[tuple[_Ticket, bytes, float]] = deque(maxlen=_MOST_TAKEN)

    def take(self) -> list[tuple[Any, Any]]:
        if self._held:
            self._release()
        taken = []
        for sample in self._requests.samples():
            writer = self._requests.entity.get_matched_publication_data(sample.sample_info.publication_handle)
            if not (writer and writer.key.bytes.startswith(_FAST_DDS)):
                ticket = _Ticket((data := sample.data)[4:20], writer and _identity(writer))
                taken.append((ticket, self._read(data[:4] + data[20:])))
        return taken

    def reply(self, ticket: _Ticket, response: Any) -> None:
        kind = message_class(self._node.on_the_wire(f"{self._kind}_Response"))
        data = encode(response if isinstance(response, kind) else convert_message(kind, response))
        self._held.append((ticket, data[:4] + ticket.header + data[4:], monotonic() + _LONGEST_HOLD))
        self._release()

    def close(self) -> None:
        self._requests.close()
        self._replies.close()

    def _read(self, data: bytes) -> Any:
        name = f"{self._kind}_Request"
        try:
            request, kind = decode(message_class(self._node.on_the_wire(name)), data), message_class(name)
        except InputError as error:
            return error
        return request if isinstance(request, kind) else convert_message(kind, request)

    def _release(self) -> None:
        listening = {_identity(each) for each in self._replies.peers()}
        for _ in range(len(self._held)):
            ticket, data, until = held = self._held.popleft()
            if ticket.client in listening:
                self._replies.send(data)
            elif monotonic() < until:
                self._held.append(held)


class _CycloneClient:
    """A `ServiceClient`. It knows its own reply by the 16 bytes that it put before the request."""

    def __init__(self, node: CycloneNode, service: str, kind: str) -> None:
        number = uuid4().bytes
        self._header, self._response = number[:8] + bytes(8), message_class(f"{kind}_Response")
        role = f"clientid={number.hex('.')};"
        self._replies = _CycloneReader(node, f"rr{service}Reply", f"{kind}_Response", _REQUESTS, role)
        self._requests = _CycloneWriter(node, f"rq{service}Request", f"{kind}_Request", _REQUESTS, role)

    def ready(self) -> bool:
        servers = self._requests.peers()
        if servers and all(each.key.bytes.startswith(_FAST_DDS) for each in servers):
            raise InputError("the simulator is on Fast DDS, whose services need rclpy. Source your ROS's setup file.")
        return bool(servers and self._replies.entity.get_matched_publications())

    def send(self, request: Any) -> None:
        data, sequence = encode(request), int.from_bytes(self._header[8:], "little") + 1
        self._header = self._header[:8] + sequence.to_bytes(8, "little")
        self._requests.send(data[:4] + self._header + data[4:])

    def take(self) -> Any:
        own = (data[:4] + data[20:] for data in self._replies.take() if data[4:20] == self._header)
        return next((decode(self._response, data) for data in own), None)


def _delete(entity: Any) -> None:
    """The library deletes an entity only when Python does, which may be much later, and bears being asked twice."""
    entity.__del__()
