"""From a name on the bus to its name in ROS: the bridge file first, then the namespace, then remappings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bandstand.bridges.ros2.routes import Route
from bandstand.core.topic_names import absolute
from bandstand.support.errors import InputError

LONGEST_NAME = 200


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
