"""From a name on the bus to its name in ROS: the bridge file first, then the namespace, then remappings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bandstand.core.topic_names import absolute
from bandstand.formats.markup import read_text
from bandstand.support.errors import NOWHERE, Findings, InputError, Source, suggest
from bandstand.support.yaml_tree import Entry, parse_yaml

CLOCK = "rosgraph_msgs/msg/Clock"
MOST_DEPTH, LONGEST_NAME = 10_000, 200

_DIRECTIONS = ("BIDIRECTIONAL", "GZ_TO_ROS", "ROS_TO_GZ")
_RELIABLE = {"SENSOR_DATA": False, "CLOCK": False, "SYSTEM_DEFAULT": True, "SERVICES": True, "PARAMETERS": True}
_KEYS = (
    *("topic_name", "ros_topic_name", "gz_topic_name", "ros_type_name", "gz_type_name", "direction", "lazy"),
    *("publisher_queue", "subscriber_queue", "qos_profile", "frame_id"),
)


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


def is_legal(name: str) -> bool:
    """Whether ROS takes this for a name or a namespace. An empty one is the root."""
    return len(name) <= LONGEST_NAME and legal(absolute(name)) == absolute(name)


def legal(name: str) -> str:
    """Gazebo allows characters in a name that ROS does not, and a digit after a slash."""
    return re.sub(r"(?<=/)(?=\d)", "n", re.sub(r"[^A-Za-z0-9_/]", "_", name))


class Naming:
    """Gives topics their ROS names, from a bridge file's `routes`, a `namespace` and ``OLD:=NEW`` `remappings`."""

    def __init__(self, namespace: str = "", remappings: Sequence[str] = (), routes: Sequence[Route] = ()) -> None:
        if not is_legal(namespace):
            raise InputError(f"ROS does not allow the namespace {namespace!r}. Try {legal(absolute(namespace))!r}.")
        self.namespace, self.listed = absolute(namespace), routes
        self._remappings: dict[str, str] = {}
        for rule in remappings:
            old, separator, new = rule.partition(":=")
            if not (separator and old.strip("/") and new.strip("/") and is_legal(new)):
                raise InputError(f"a remapping is OLD:=NEW, as in /scan:=/front/scan, with ROS's names. Mend {rule!r}.")
            self._remappings.setdefault(legal(self._expanded(old)), self._expanded(new))

    def ros(self, name: str) -> str:
        """Return the ROS name of a topic, service or action that no bridge file mentions."""
        return self.remapped(absolute(self.namespace, name))

    def remapped(self, name: str) -> str:
        """Return an absolute name as ROS allows it, or what a remapping puts in its place."""
        return self._remappings.get(legal(name), legal(name))

    def routes(self, topic: str, namespaces: Iterable[str] = ()) -> list[Route]:
        """Return the ways in which a topic appears. A file's relative names hold in each robot's namespace too."""
        found = []
        for route in self.listed:
            for namespace in ("",) if route.bus.startswith("/") else {"", *namespaces}:
                if absolute(namespace, route.bus) == topic:
                    name = route.ros if route.ros.startswith("/") else absolute(self.namespace, namespace, route.ros)
                    found.append(replace(route, bus=topic, ros=self.remapped(absolute(name))))
        return found or [Route(bus=topic, ros=self.ros(topic))]

    def _expanded(self, name: str) -> str:
        return absolute(name) if name.startswith("/") else absolute(self.namespace, name)


def read_bridge_file(path: Path, findings: Findings) -> list[Route]:
    """Read the YAML of ``ros_gz_bridge``."""
    root = parse_yaml(read_text(path, str(path), NOWHERE), str(path), findings=findings)
    if root.value is not None and not isinstance(root.value, list):
        raise InputError("a bridge file is a list, with '- topic_name: …' for each topic.", Source(str(path), 1))
    routes = (_route(entry, findings) for entry in root.value or ())
    return [route for route in routes if route]


def _route(entry: Entry, findings: Findings) -> Route | None:
    if not isinstance(entry.value, dict) or any(item.text is None for item in entry.value.values()):
        raise entry.error("each entry of a bridge file is a few lines of 'key: value'.")
    source = entry.source
    given: dict[str, str] = {key: item.text for key, item in entry.value.items()}
    if "service_name" in given:
        findings.ignored(source, f"Gazebo's service {given['service_name']} is not bridged. Use those in /gzserver.")
        return None
    for key in given.keys() - _KEYS:
        findings.ignored(source, f"a bridge entry has no key {key!r}. {suggest(key, _KEYS)}")
    ros = given.get("ros_topic_name") or given.get("topic_name") or given.get("gz_topic_name") or ""
    if not ros.strip("/"):
        raise InputError("this entry names no topic. Give topic_name, or ros_topic_name and gz_topic_name.", source)
    if (direction := given.get("direction", "BIDIRECTIONAL")) not in _DIRECTIONS:
        raise InputError(f"there is no direction {direction!r}. {suggest(direction, _DIRECTIONS)}", source)
    if (profile := given.get("qos_profile")) and profile not in _RELIABLE:
        findings.ignored(source, f"the qos_profile {profile!r} is not known. {suggest(profile, _RELIABLE)}")
    kind = given.get("ros_type_name", "")
    return Route(
        bus=given.get("gz_topic_name") or given.get("topic_name") or ros,
        ros=ros,
        type=kind.replace("/", "/msg/") if kind.count("/") == 1 else kind,
        direction=direction,
        publisher_queue=_depth(given, "publisher_queue", source),
        subscriber_queue=_depth(given, "subscriber_queue", source),
        reliable=_RELIABLE.get(profile or ""),
        frame_id=given.get("frame_id", ""),
        source=source,
    )


def _depth(given: dict[str, str], key: str, source: Source) -> int | None:
    if key not in given:
        return None
    if not (re.fullmatch("[0-9]{1,9}", given[key]) and 1 <= int(given[key]) <= MOST_DEPTH):
        raise InputError(f"{key} must be a whole number from 1 to {MOST_DEPTH:,}, not {given[key]!r}.", source)
    return int(given[key])
