"""``bandstand spawn``: asks a running simulation, over ROS 2, to add a model."""

import os
import shlex
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from bandstand.cli import output, values
from bandstand.cli.options import Flag, Json
from bandstand.support.errors import InputError


def spawn(
    *,
    topic: str | None = None,
    file: str | None = None,
    string: str | None = None,
    name: str = "",
    namespace: str = "",
    allow_renaming: Flag = False,
    x: Annotated[float, Parameter(name="-x")] = 0.0,
    y: Annotated[float, Parameter(name="-y")] = 0.0,
    z: Annotated[float, Parameter(name="-z")] = 0.0,
    roll: Annotated[float, Parameter(name=("--roll", "-R"))] = 0.0,
    pitch: Annotated[float, Parameter(name=("--pitch", "-P"))] = 0.0,
    yaw: Annotated[float, Parameter(name=("--yaw", "-Y"))] = 0.0,
    service: str = "/gzserver/spawn_entity",
    timeout: str = "60s",
    ros2_backend: Literal["auto", "rclpy", "cyclonedds"] = "auto",
    json: Json = False,
    ros_arguments: Annotated[str, Parameter(show=False)] = "",
) -> None:
    """Add a model to a simulation that runs with --ros2, and print its name.

    Args:
        topic: Take the description from this latched topic, such as robot_description.
        file: Take it from a file or a model:// URI on the simulator's search path.
        string: Take this text for it.
        name: The model's name, in place of the description's.
        namespace: Put the model's topics beneath this.
        allow_renaming: Add a number to a name that is taken.
        x: Where, in metres. So are -y and -z.
        roll: How it is turned, in radians. So are --pitch and --yaw.
        service: The simulator's spawn service.
        timeout: How long to wait for the topic, the simulator and its answer, each.
        ros2_backend: By default rclpy where ROS is installed, and otherwise cyclonedds.
        ros_arguments: What follows --ros-args, which the relay's node takes.
    """
    from bandstand.bridges.ros2.naming import is_legal
    from bandstand.bridges.ros2.spawner import latched_text, request_spawn
    from bandstand.bridges.ros2.transport import Discovery, open_transport
    from bandstand.core.topic_names import absolute
    from bandstand.geometry.pose import Pose
    from bandstand.messages import Pose as PoseMessage
    from bandstand.messages.classes import message_class

    if sum(map(bool, (topic, file, string))) != 1:
        raise InputError("say what to spawn with one of --topic, --file and --string.")
    for given in filter(None, (topic, service)):
        if not (is_legal(given) and given.strip("/")):
            raise InputError(f"ROS does not allow the name {given!r}. Use letters, digits, '_' and '/'.")
    seconds = values.duration(timeout, "--timeout")
    request = message_class("simulation_interfaces/srv/SpawnEntity_Request")(name, allow_renaming)
    request.uri = Path(file).absolute().as_uri() if file and os.path.exists(file) else file or ""  # noqa: PTH110
    request.entity_namespace = namespace
    request.initial_pose.pose = PoseMessage.from_pose(Pose.from_xyz_rpy(x, y, z, roll, pitch, yaw))
    node = f"bandstand_spawn_{os.getpid()}"
    ros = shlex.split(ros_arguments)
    own = next((each.removeprefix("__ns:=") for each in ros if each.startswith("__ns:=")), "")
    with closing(open_transport(ros2_backend, node, "", Discovery.from_environment(), ros)) as transport:
        topic = topic and absolute("" if topic.startswith("/") else own, topic)
        request.resource_string = latched_text(transport, topic, seconds) if topic else string or ""
        spawned, findings = request_spawn(transport, absolute(service), request, seconds)
    if findings:
        output.remarks.print(findings)
    if json:
        output.print_result({"name": spawned})
    else:
        output.results.print(spawned)
