"""How topics and services cross between the bus and ROS, as ``ros_gz_bridge``'s files and arguments state it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from bandstand.formats.markup import read_text
from bandstand.support.errors import NOWHERE, Findings, InputError, Source, suggest
from bandstand.support.yaml_tree import Entry, parse_yaml

CLOCK = "rosgraph_msgs/msg/Clock"
MOST_DEPTH = 10_000

Side = Literal["any", "ros", "gazebo"]
"""Where a plugin's messages would be in Gazebo: in ROS itself, or on Gazebo's own transport."""

RELIABLE_PROFILES = {
    **dict.fromkeys(("SENSOR_DATA", "CLOCK"), False),
    **dict.fromkeys(("SYSTEM_DEFAULT", "SERVICES", "PARAMETERS", "PARAMETER_EVENTS", "ROSOUT", "BEST_AVAILABLE"), True),
}
_DIRECTIONS = {"@": "BIDIRECTIONAL", "[": "GZ_TO_ROS", "]": "ROS_TO_GZ"}
_KEYS = (
    *("topic_name", "ros_topic_name", "gz_topic_name", "ros_type_name", "gz_type_name", "direction", "lazy"),
    *("publisher_queue", "subscriber_queue", "qos_profile", "frame_id"),
    *("service_name", "gz_req_type_name", "gz_rep_type_name"),
)
_ARGUMENT = re.compile(r"([^@]+)@([^@\[\]]+)(?:([@\[\]])([^@]+)(@[^@]+)?)?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Route:
    """How one topic of the bus appears in ROS. What is empty or None is left to the bridge."""

    bus: str
    ros: str
    type: str = ""
    direction: str = "BIDIRECTIONAL"
    publisher_queue: int | None = None
    subscriber_queue: int | None = None
    reliable: bool | None = None
    frame_id: str = ""
    source: Source = NOWHERE
    binding: bool = False
    """Whether it holds as in the real bridge: it is there before the bus has the topic, and has no other type."""
    side: Side = "any"
    """Whose messages it carries, where both kinds of plugin use one name."""
    wall_stamps: bool = False
    image_transport: bool = True
    """Whether an image also has its compressed forms."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ServiceRoute:
    """One of Gazebo's services, which appears in ROS under the same name."""

    name: str
    type: str
    source: Source = NOWHERE


@dataclass(slots=True)
class Routes:
    """All that a bridge is told to carry."""

    topics: list[Route] = field(default_factory=list)
    services: list[ServiceRoute] = field(default_factory=list)

    def add_argument(self, word: str) -> None:
        """Add ``TOPIC@ROS_TYPE@GZ_TYPE``, with ``[`` or ``]`` for one direction, or ``SERVICE@ROS_TYPE``."""
        name, kind, sign, _, reply = found.groups() if (found := _ARGUMENT.fullmatch(word.strip())) else [""] * 5
        if "/srv/" in kind and (not sign or (sign == "@" and reply)):
            self.services.append(ServiceRoute(name=name, type=kind))
        elif sign and not reply and "/srv/" not in kind:
            self.topics.append(Route(bus=name, ros=name, type=_full(kind), direction=_DIRECTIONS[sign]))
        else:
            raise InputError(
                f"cannot read {word!r}. Write TOPIC@ROS_TYPE@GZ_TYPE, with [ or ] in place of the second @ for one "
                "direction, or SERVICE@ROS_TYPE."
            )

    def add_file(self, path: Path, findings: Findings, *, lenient: bool = False) -> None:
        """Add the entries of a YAML file. If `lenient`, a bad one is a finding, as the real bridge goes on after it."""
        root = parse_yaml(read_text(path, str(path), NOWHERE), str(path), findings=findings)
        if root.value is not None and not isinstance(root.value, list):
            raise InputError("a bridge file is a list, with '- topic_name: …' for each topic.", Source(str(path), 1))
        for entry in root.value or ():
            try:
                self.add_entry(_texts(entry), entry.source, findings)
            except InputError as error:
                if not lenient:
                    raise
                findings.ignored(error.source, f"this entry is left out: {error.message}")

    def add_entry(self, given: Mapping[str, str], source: Source, findings: Findings) -> None:
        """Add one topic or service, from the keys of an entry."""
        for key in given.keys() - _KEYS:
            findings.ignored(source, f"a bridge entry has no key {key!r}. {suggest(key, _KEYS)}")
        kind = _full(given.get("ros_type_name", ""))
        if given.get("service_name"):
            self.services.append(ServiceRoute(name=given["service_name"], type=kind, source=source))
            return
        ros = given.get("ros_topic_name") or given.get("topic_name") or given.get("gz_topic_name") or ""
        if not ros.strip("/"):
            raise InputError("this entry names no topic. Give topic_name, or ros_topic_name and gz_topic_name.", source)
        if (direction := given.get("direction") or "BIDIRECTIONAL") not in _DIRECTIONS.values():
            raise InputError(f"there is no direction {direction!r}. {suggest(direction, _DIRECTIONS.values())}", source)
        if (profile := given.get("qos_profile")) and profile not in RELIABLE_PROFILES:
            findings.ignored(source, f"the qos_profile {profile!r} is not known. {suggest(profile, RELIABLE_PROFILES)}")
        route = Route(
            bus=given.get("gz_topic_name") or given.get("topic_name") or ros,
            ros=ros,
            type=kind,
            direction=direction,
            publisher_queue=_depth(given, "publisher_queue", source),
            subscriber_queue=_depth(given, "subscriber_queue", source),
            reliable=RELIABLE_PROFILES.get(profile or ""),
            frame_id=given.get("frame_id", ""),
            source=source,
        )
        self.topics.append(route)


def read_bridge_file(path: Path, findings: Findings) -> list[Route]:
    """Read the topics in the YAML of ``ros_gz_bridge``, for a simulation that offers its own services."""
    (routes := Routes()).add_file(path, found := Findings())
    for each in routes.services:
        found.ignored(each.source, f"Gazebo's service {each.name} is not bridged. Use those in /gzserver.")
    findings.extend(sorted(found, key=lambda each: each.line))
    return routes.topics


def _texts(entry: Entry) -> dict[str, str]:
    if not isinstance(entry.value, dict) or any(item.text is None for item in entry.value.values()):
        raise entry.error("each entry of a bridge file is a few lines of 'key: value'.")
    return {key: item.text for key, item in entry.value.items()}


def _full(kind: str) -> str:
    return kind.replace("/", "/msg/") if kind.count("/") == 1 else kind


def _depth(given: Mapping[str, str], key: str, source: Source) -> int | None:
    if key not in given:
        return None
    if not (re.fullmatch("[0-9]{1,9}", given[key]) and 1 <= int(given[key]) <= MOST_DEPTH):
        raise InputError(f"{key} must be a whole number from 1 to {MOST_DEPTH:,}, not {given[key]!r}.", source)
    return int(given[key])
