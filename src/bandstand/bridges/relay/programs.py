"""The programs that run on ROS's Python: the simulator's own relay, and the stand-ins for Gazebo's nodes."""

from __future__ import annotations

import os
import signal
import socket
import sys
from contextlib import closing, suppress
from typing import Any, Callable, Sequence

from .control_socket import UnreachableError, connect, introduce, stand_in_path, to_terminal
from .orphans import end_with_the_launch
from .stream import Stream
from .surroundings import limit_discovery

NODE_NAMES = {
    "parameter_bridge": "ros_gz_bridge",
    "bridge_node": "ros_gz_bridge",
    "image_bridge": "ros_gz_image",
    "create": "ros_gz_sim",
    "remove": "ros_gz_sim_remove_entity",
    "spawn_entity": "spawn_entity",
    "gzserver": "gzserver",
}
"""The name that each real program gives its node."""

_USAGE = {
    "parameter_bridge": "parameter_bridge TOPIC@ROS_TYPE@GZ_TYPE… SERVICE@ROS_TYPE…\n"
    "For one direction, the second @ is [ (to ROS) or ] (to Gazebo). The parameter config_file names a YAML file.",
    "image_bridge": "image_bridge TOPIC…",
    "create": "create (-file FILE | -topic TOPIC | -string XML | -param NAME) [-world NAME] [-name NAME]\n"
    "[-allow_renaming] [-x X] [-y Y] [-z Z] [-R ROLL] [-P PITCH] [-Y YAW]",
}


def main(program: str, arguments: Sequence[str]) -> int:
    """Run a program, and return its exit status. Ctrl-C and SIGTERM end it cleanly."""
    if program in _RELAYS:
        return _own_relay(_RELAYS[program], int(arguments[0]), *arguments[1:])
    needs_some = program.endswith("_bridge") and not arguments
    if program in _USAGE and (needs_some or {"-h", "-help", "--help"} & set(arguments)):
        print(f"Usage: {_USAGE[program]}")
        return 255 if needs_some else 0
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt_once)
    end_with_the_launch()
    limit_discovery(os.environ)
    try:
        return (_ros_1_stand_in if program == "ros1" else _stand_in)(program, arguments)
    except KeyboardInterrupt:
        return 0
    except ImportError as error:
        to_terminal("error", f"{sys.executable} cannot import ROS: {error}. Source ROS before 'bandstand env'.")
    except (RuntimeError, ValueError) as error:  # how rclpy refuses --ros-args
        to_terminal("error", str(error))
    return 1


def _interrupt_once(*_: Any) -> None:
    """A terminal's Ctrl-C comes twice, since ``ros2 launch`` passes it on."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _own_relay(serve: Callable[..., int], descriptor: int, *arguments: str) -> int:
    """Serve the process that started this one, on a socket that it has passed down, until it hangs up."""
    stream = Stream(socket.socket(fileno=descriptor))
    try:
        return serve(stream, *arguments)
    except Exception as error:
        with suppress(OSError):
            stream.tell(
                refusal=str(error) if isinstance(error, UnreachableError) else f"{type(error).__name__}: {error}"
            )
        return 1


def _rclpy_relay(stream: Stream, name: str, namespace: str, *arguments: str) -> int:
    from .nodes import SpinningNode, in_ros
    from .rclpy_relay import RclpyRelay

    with in_ros(arguments), closing(SpinningNode(name, namespace)) as node:
        stream.tell(program="relay")
        return RclpyRelay(node, stream).serve() or 0


def _rospy_relay(stream: Stream, name: str, *arguments: str) -> int:
    from .ros1.programs import own_relay

    return own_relay(stream, name, arguments)


_RELAYS: dict[str, Callable[..., int]] = {"relay": _rclpy_relay, "rospy_relay": _rospy_relay}


def _ros_1_stand_in(_: str, arguments: Sequence[str]) -> int:
    from .ros1.programs import stand_in

    return stand_in(arguments[0], arguments[1:])


def _stand_in(program: str, arguments: Sequence[str]) -> int:
    from rclpy.utilities import remove_ros_args

    from . import spawners
    from .nodes import SpinningNode, in_ros

    with in_ros(arguments), closing(SpinningNode(NODE_NAMES[program])) as node:
        plain = remove_ros_args([program, *arguments])[1:]
        try:
            if program in spawners.PROGRAMS:
                return spawners.PROGRAMS[program](node, plain)
            if program != "gzserver":
                return _bridge(program, node, plain)
        except UnreachableError as error:
            node.say("error", str(error))
            return 1
        parameters, name = node.parameters(), node.node.get_fully_qualified_name()
    return _become_gzserver(parameters, name)


def _bridge(program: str, node: Any, arguments: Sequence[str]) -> int:
    """Relay for each simulator that comes, since the real bridge outlives Gazebo."""
    from .rclpy_relay import RclpyRelay

    while True:
        stream = connect(node.say)
        with suppress(OSError):
            name = node.node.get_fully_qualified_name()
            introduce(stream, program, arguments=arguments, parameters=node.parameters(), node=name)
        status = RclpyRelay(node, stream).serve()
        if status is not None:
            return status


def _become_gzserver(parameters: dict[str, Any], node: str) -> int:
    """``ros_gz_sim``'s server is a node, which takes its world from a parameter and starts to run at once."""
    world = parameters.get("world_sdf_file") or parameters.get("world_sdf_string")
    if not world:
        to_terminal("error", "give gzserver the parameter world_sdf_file or world_sdf_string.")
        return 1
    flags = ["--initial-sim-time", str(parameters.get("initial_sim_time", 0)), "--ros-node", node]
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    return os.execvp(stand_in_path("gz"), ["gz", "sim", "-s", "-r", *flags, str(world).strip()])
