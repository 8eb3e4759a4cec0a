"""The stand-ins for ``create``, ``remove`` and ``spawn_entity.py``: each asks the simulator once, and exits."""

from __future__ import annotations

import queue
import threading
from typing import Any, Callable, Sequence

from rclpy.qos import DurabilityPolicy, QoSProfile

from . import classic_spawning
from .awaited_files import await_file
from .control_socket import call, connect
from .interfaces import native
from .nodes import SpinningNode

_SOURCES = ("file", "string", "topic")
_CREATE_FLAGS = (*_SOURCES, *classic_spawning.POSE, "param", "world", "name")
_REMINDER = 10.0


def create(node: SpinningNode, arguments: Sequence[str]) -> int:
    """Spawn as ``ros_gz_sim create`` does. A parameter that is set wins over its flag."""
    parameters, flags = node.parameters(), _gflags(node, arguments)
    given = {**flags, **{name: value for name, value in parameters.items() if value not in ("", 0, None)}}
    if flags.get("param"):
        flags["string"] = parameters.get(flags["param"]) or flags.get("string", "")
    sources = [(kind, str(each[kind])) for each in (parameters, flags) for kind in _SOURCES if each.get(kind)]
    if not sources:
        node.say(
            "error", "say what to spawn with -file, -string or -topic, or with -param and a parameter that is set."
        )
        return 255
    try:
        pose = [float(given.get(name, 0)) for name in classic_spawning.POSE]
    except ValueError as error:
        node.say("error", f"a pose is made of numbers: {error}.")
        return 1
    kind, source = sources[0]
    if kind == "file":
        await_file(source, node.say)
    request: dict[str, Any] = (
        {"file": source} if kind == "file" else {"text": _latched_text(node, source) if kind == "topic" else source}
    )
    request.update(name=str(given.get("name", "")), world=str(given.get("world", "")))
    rename = str(given.get("allow_renaming", "")).lower() in ("true", "t", "yes", "y", "1")
    return _ask(node, "create", pose=pose, rename=rename, **request)


def remove(node: SpinningNode, _: Sequence[str]) -> int:
    """Take out the model that the parameter ``entity_name`` names."""
    given = node.parameters()
    return _ask(node, "remove", name=str(given.get("entity_name", "")), world=str(given.get("world", "")))


def spawn_entity(node: SpinningNode, arguments: Sequence[str]) -> int:
    """Spawn as ``gazebo_ros``'s script does."""
    parser, source = classic_spawning.parser("spawn_entity.py", "-entity")
    source.add_argument("-topic", help="A latched topic that carries the description.")
    parser.add_argument("-timeout", "-spawn_service_timeout", type=float, default=30.0, help="In seconds.")
    given = parser.parse_args(arguments)
    text = _latched_text(node, given.topic) if given.topic else None
    return classic_spawning.spawn(given, text, node.say, threading.Event().wait)


PROGRAMS: dict[str, Callable[[SpinningNode, Sequence[str]], int]] = {
    each.__name__: each for each in (create, remove, spawn_entity)
}


def _ask(node: SpinningNode, program: str, **request: Any) -> int:
    return int(call(connect(node.say), node.say, program, **request)["status"])


def _latched_text(node: SpinningNode, topic: str) -> str:
    texts: queue.Queue[Any] = queue.Queue()
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    subscription = node.node.create_subscription(native("std_msgs/msg/String"), topic, texts.put, latched)
    while True:
        try:
            return str(texts.get(timeout=_REMINDER).data)
        except queue.Empty:
            node.say("info", f"Waiting for a description on {subscription.topic_name}.")


def _gflags(node: SpinningNode, arguments: Sequence[str]) -> dict[str, str]:
    """Read flags as the gflags library does: one dash or two, and a switch takes a value only after ``=``."""
    words, flags = iter(arguments), {}
    for word in words:
        name, equals, value = word.lstrip("-").partition("=")
        name = name.replace("-", "_")
        if not word.startswith("-"):
            continue
        if name in _CREATE_FLAGS:
            flags[name] = value if equals else next(words, "")
        elif name in ("allow_renaming", "noallow_renaming"):
            flags["allow_renaming"] = value if equals else str(name == "allow_renaming")
        elif name[:1].isalpha():
            node.say("warning", f"create has no flag -{name}. It is ignored, as Gazebo's create ignores it.")
    return flags
