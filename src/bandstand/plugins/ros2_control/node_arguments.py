"""Reads the ROS arguments that a spawner passes on to a controller with ``--controller-ros-args``."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bandstand.plugins.ros2_control.parameter_files import parse_value
from bandstand.plugins.ros2_control.parameters import Value
from bandstand.support.errors import Findings, InputError, Source

_WITH_VALUE = ("-r", "--remap", "-p", "--param", "--params-file", "--log-level", "--log-config-file", "-e", "--enclave")


@dataclass(slots=True)
class NodeArguments:
    """The remappings, parameters and parameter files on a node's command line, each in their order."""

    remappings: list[tuple[str, str]] = field(default_factory=list)
    parameters: dict[str, Value] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)


def read_node_arguments(node: str, words: Sequence[str], findings: Findings) -> NodeArguments:
    """Return what some `words` ask of the controller that is named `node`. Any that ROS refuses is an `InputError`."""
    found, rest = NodeArguments(), iter(words)
    for flag in rest:
        if flag in ("--ros-args", "--") or flag.startswith(("--enable-", "--disable-")):
            continue
        if flag not in _WITH_VALUE:
            raise InputError(f"{flag!r} is no ROS argument. Use -r FROM:=TO, -p NAME:=VALUE or --params-file FILE.")
        word = next(rest, "")
        name, _, value = word.partition(":=")
        if not word or (flag in ("-r", "--remap", "-p", "--param") and not (name and value)):
            raise InputError(f"the ROS argument {flag} cannot take {word!r}.")
        only_for, _, bare = name.rpartition(":")
        if flag == "--params-file":
            found.files.append(word)
        elif flag in ("-p", "--param") and only_for in ("", node):
            found.parameters[bare] = parse_value(value)
        elif flag in ("-r", "--remap") and bare.startswith("__"):
            findings.ignored(Source(), f"{word} has no effect: {node!r} keeps its name and the manager's namespace.")
        elif flag in ("-r", "--remap"):
            found.remappings.append((name, value))
    return found
