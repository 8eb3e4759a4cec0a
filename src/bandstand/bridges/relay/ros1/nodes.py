"""Joins ROS 1 as a node, of which a process can have only one."""

from __future__ import annotations

import os
import time
from contextlib import contextmanager
from typing import Iterator, Sequence
from urllib.parse import urlsplit

import rosgraph
import rospy

from ..control_socket import UnreachableError

_PATIENCE = 20.0
"""The wall seconds for which it waits for a master, which may be starting too."""


@contextmanager
def in_ros(name: str, arguments: Sequence[str], *, anonymous: bool = False) -> Iterator[None]:
    """Be a node with a program's remappings. It stamps nothing, and so does not follow ``/clock``.

    With a master on ``localhost``, it listens only there unless ``ROS_IP`` or ``ROS_HOSTNAME`` says otherwise.
    """
    master, deadline = rosgraph.get_master_uri(argv=list(arguments)), time.monotonic() + _PATIENCE
    told = os.environ.get("ROS_IP") or os.environ.get("ROS_HOSTNAME")
    if not told and urlsplit(master).hostname in ("localhost", "127.0.0.1"):
        os.environ["ROS_HOSTNAME"] = "localhost"
    while not rosgraph.is_master_online(master):
        if time.monotonic() > deadline:
            raise UnreachableError(f"no ROS master answers at {master}. Start roscore, or use roslaunch.")
        time.sleep(0.1)
    rospy.init_node(name, [name, *arguments], anonymous=anonymous, disable_rostime=True, disable_signals=True)
    try:
        yield
    finally:
        rospy.signal_shutdown("done")


def say(level: str, text: str) -> None:
    """Log a text."""
    {"error": rospy.logerr, "warning": rospy.logwarn}.get(level, rospy.loginfo)(text)
