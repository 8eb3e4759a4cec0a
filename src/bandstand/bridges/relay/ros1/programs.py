"""The programs that run on ROS 1's Python: the simulator's own relay, and the stand-ins for Gazebo's nodes."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Callable, Sequence

import rospy

from .. import classic_spawning
from ..control_socket import UnreachableError, connect, introduce, to_terminal
from ..stream import Stream
from . import controllers
from .nodes import in_ros, say
from .rospy_relay import RospyRelay


def own_relay(stream: Stream, name: str, arguments: Sequence[str]) -> int:
    """Serve the simulator that started this process, until it hangs up."""
    with in_ros(name, arguments):
        stream.tell(program="relay")
        return RospyRelay(stream).serve() or 0


def stand_in(program: str, arguments: Sequence[str]) -> int:
    """Run a program as a node, and return its exit status."""
    run, name, anonymous = _PROGRAMS[program]
    plain = rospy.myargv(list(arguments))
    if {"-h", "--help"} & set(plain):
        return run(plain)
    try:
        with in_ros(name, arguments, anonymous=anonymous):
            return run(plain)
    except (UnreachableError, rospy.ROSException, rospy.ServiceException) as error:
        to_terminal("error", str(error))
        return 1


def _spawn_model(arguments: Sequence[str]) -> int:
    parser, source = classic_spawning.parser("spawn_model", "-model")
    source.add_argument("-param", help="The parameter that holds the description.")
    for form in ("-urdf", "-sdf"):
        parser.add_argument(form, action="store_true", help="Not needed: the text says which it is.")
    parser.add_argument("-J", nargs=2, action="append", default=[], metavar=("JOINT", "POSITION"), help="May repeat.")
    parser.set_defaults(robot_namespace=rospy.get_namespace())
    given = parser.parse_args(arguments)
    try:
        joints = {name: float(position) for name, position in given.J}
    except ValueError as error:
        parser.error(f"-J takes a joint's name and a number: {error}")
    text = given.param and rospy.get_param(given.param, None)
    if given.param and not (text and isinstance(text, str)):
        say("error", f"the parameter {rospy.resolve_name(given.param)} holds no description. Set it before spawning.")
        return 1
    return classic_spawning.spawn(given, text, say, rospy.spin, ros_1=True, joints=joints)


def _octomap_server(arguments: Sequence[str]) -> int:
    """Have each simulator that comes keep a map, and show it under this node's names."""
    if len(arguments) > 1 or {"-h", "--help"} & set(arguments):
        print("Usage: octomap_server_node [MAP.bt | MAP.ot]", file=sys.stderr)
        return 255
    while not rospy.is_shutdown():
        stream = connect(say)
        with suppress(OSError):
            introduce(stream, "octomap_server_node", arguments=arguments, cloud=rospy.resolve_name("cloud_in"))
        status = RospyRelay(stream).serve()
        if status is not None:
            return status
    return 0


_PROGRAMS: dict[str, tuple[Callable[[Sequence[str]], int], str, bool]] = {
    "spawn_model": (_spawn_model, "spawn_model", True),
    "spawner": (controllers.spawner, "spawner", True),
    "unspawner": (controllers.unspawner, "unspawner", True),
    "controller_manager": (controllers.controller_manager, "controller_manager", True),
    "octomap_server_node": (_octomap_server, "octomap_server", False),
}
"""What runs each, the name of its node, and whether that gets a number."""
