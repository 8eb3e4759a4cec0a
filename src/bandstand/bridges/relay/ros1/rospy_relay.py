"""`RospyRelay`, which carries out a simulator's orders in ROS 1."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from typing import Any

import rosgraph
import rospy

from .. import surroundings
from ..relay import Forward, Relay
from ..stream import Stream
from . import nodes
from .endpoints import ROLES
from .interfaces import definition

_LOOK_PERIOD = 1.0
"""The wall seconds between two questions to the master about who publishes."""


class RospyRelay(Relay):
    """It ends when its node is shut down, as by ``rosnode kill`` or by another node of the same name."""

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self._master, self._next_look = rosgraph.Master(rospy.get_name()), 0.0
        self._published: dict[str, list[list[Any]]] = {}
        rospy.on_shutdown(stream.hang_up)

    def define(self, type: str) -> str:
        return definition(type)

    def say(self, level: str, text: str) -> None:
        nodes.say(level, text)

    def whereabouts(self) -> dict[str, Any]:
        """Return the name of this program's node, and its surroundings."""
        return {"nodes": [rospy.get_name()], "surroundings": surroundings.own("rospy")}

    def parameter(self, name: str, default: Any) -> Any:
        """Return a value or a tree of them from the parameter server."""
        return json.loads(json.dumps(rospy.get_param(name, default), default=str))

    def set_parameter(self, name: str, value: Any) -> None:
        """Put a value on the parameter server."""
        rospy.set_param(name, value)

    def _endpoint(self, role: str, node: str, order: dict[str, Any], forward: Forward) -> Any:
        return ROLES[role](order, forward)

    def _publishers(self, topic: str) -> list[list[Any]]:
        if time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + _LOOK_PERIOD
            with suppress(OSError, rosgraph.MasterException):  # Topics that are connected outlive the master.
                types, own = dict(self._master.getTopicTypes()), rospy.get_name()
                self._published = {
                    name: [[types[name].replace("/", "/msg/"), True, node] for node in publishers if node != own]
                    for name, publishers in self._master.getSystemState()[0]
                    if "/" in types.get(name, "")
                }
        return self._published.get(rospy.resolve_name(topic), [])
