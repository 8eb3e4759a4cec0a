"""The ``controller`` section of a scenario."""

import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bandstand.experiments.scenarios.user_code import Function
from bandstand.formats.documents import EMPTY, Section
from bandstand.formats.documents.sections import one_of
from bandstand.formats.settings import setting
from bandstand.support.errors import InputError
from bandstand.support.storage import absolute

_WAITING = ("pace_nodes", "clock_rate", "patience", "answers")
_KINDS = {
    "python": ("rate",),
    "lockstep": ("env", "startup"),
    "ros2": ("env", "startup", "speed", "wait_for", "backend", "bridge", "remap", "state_publisher", *_WAITING),
}

Command = str | tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class NodeTiming(Section):
    """The keys that say how the clock waits for ROS nodes."""

    speed: float | None = setting(None, above=0, doc="The fastest pace. By default 1, real time, unless pace_nodes.")
    pace_nodes: bool = setting(False, doc="Whether the nodes' wall clocks follow simulated time too, as Nav2 needs.")
    clock_rate: float = setting(100.0, unit="Hz", above=0, doc="How often /clock ticks. Nodes' timers can be no finer.")
    patience: float = setting(30.0, unit="s", above=0, doc="The wall time that the clock waits for a node at most.")
    answers: Mapping[str, str] = setting(EMPTY, doc="For a command topic, the topic whose every message it answers.")


@dataclass(frozen=True, kw_only=True)
class ControllerSpec(NodeTiming):
    python: Function | None = setting(None, doc="FILE.py:NAME or MODULE:NAME: a function, a generator or a class.")
    lockstep: Command | None = setting(None, doc="A command that connects to the port in BANDSTAND_PORT, or {port}.")
    ros2: Command | None = setting(None, doc="A command that starts ROS 2 nodes.")
    options: Mapping[str, Any] = setting(EMPTY, tag="with", doc="A function's arguments, or {NAME}s of a command.")
    rate: float = setting(50.0, unit="Hz", above=0, doc="How often the function is called.")
    env: Mapping[str, str] = setting(EMPTY, doc="More environment variables for the command.")
    startup: float = setting(60.0, unit="s", above=0, doc="The wall time that the command may take to appear.")
    wait_for: tuple[str, ...] = setting((), doc="Topics that the nodes must use before time starts. By default, any.")
    backend: Literal["auto", "rclpy", "cyclonedds"] = setting("auto", doc="What the simulator speaks ROS 2 with.")
    bridge: tuple[Path, ...] = setting((), doc="ros_gz_bridge YAML files.")
    remap: tuple[str, ...] = setting((), doc="Other names in ROS, each as OLD:=NEW.")
    state_publisher: bool = setting(True, doc="Whether the simulator publishes /robot_description and the links' TF.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "bridge", tuple(map(absolute, self.bridge)))
        if self.kind != "python":
            self.words({})

    @property
    def kind(self) -> str:
        """Which of ``python``, ``lockstep`` and ``ros2`` it is."""
        return one_of(self, _KINDS, "a controller")

    def words(self, facts: Mapping[str, object]) -> list[str]:
        """Return the command, with each {NAME} of the options and `facts` filled in. No shell is involved."""
        command = getattr(self, self.kind)
        try:
            words = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise InputError(f"cannot split the command into words: {error}.", self.where(self.kind)) from None
        if not words:
            raise InputError("the command is empty.", self.where(self.kind))
        if isinstance(command, str) and (operators := {"&&", "||", "|", ">", "&"} & set(words)):
            remedy = "Put it in a script, or write [sh, -c, '...']."
            raise InputError(f"no shell runs the command, so {min(operators)} means nothing. {remedy}", self.source)
        for name, value in {**self.options, **facts}.items():
            words = [word.replace(f"{{{name}}}", str(value)) for word in words]
        return [sys.executable, *words[1:]] if words[0] == "python" else words
