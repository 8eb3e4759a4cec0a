"""The launch files and launch actions of ``ros_gz_sim``, ``ros_gz_bridge`` and ``gazebo_ros``, with their arguments.

The generated packages hold only a line for each, which names what it is here.
"""

from __future__ import annotations

import os
import shlex
from typing import Any, Callable, Dict, List, Mapping

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.frontend import Entity, expose_action
from launch.substitutions import LaunchConfiguration
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import ComposableNodeContainer, Node
from launch_ros.parameter_descriptions import ParameterValue

from .control_socket import stand_in_path

Values = Dict[str, str]
Start = Callable[[Values], List[Any]]

_COMPOSITION = {"container_name": "ros_gz_container", "create_own_container": "False", "use_composition": "False"}
_SERVER = {"world_sdf_file": "", "world_sdf_string": "", "initial_sim_time": "0.0", **_COMPOSITION}
_BRIDGE = {
    **{"bridge_name": "ros_gz_bridge", "config_file": "", "namespace": "", "bridge_params": ""},
    **{"use_respawn": "False", "log_level": "info", **_COMPOSITION},
}
_POSE = {"x": "x", "y": "y", "z": "z", "roll": "R", "pitch": "P", "yaw": "Y"}
_SPAWN = {"world": "", "file": "", "model_string": "", "topic": "", "entity_name": "", "allow_renaming": "False"}
_GZ_SIM = {"gz_args": "", "ign_args": "", "gz_version": "", "ign_version": "", "on_exit_shutdown": "false"}
_CLASSIC_SWITCHES = ("version", "verbose", "lockstep", "pause", "record", "minimal_comms")
_CLASSIC_VALUES = ("initial_sim_time", "physics", "play", "record_path", "seed", "iters", "profile")
_CLASSIC_PLUGINS = ("init", "factory", "force_system")
_CLASSIC = {
    **dict.fromkeys((*_CLASSIC_SWITCHES, "server_required"), "false"),
    **dict.fromkeys((*_CLASSIC_VALUES, "world", "extra_gazebo_args", "params_file"), ""),
    **dict.fromkeys(_CLASSIC_PLUGINS, "true"),
}
_TOPIC_KEYS = (
    *("ros_topic_name", "gz_topic_name", "ros_type_name", "gz_type_name", "direction", "qos_profile", "frame_id"),
    *("publisher_queue", "subscriber_queue", "service_name", "gz_req_type_name", "gz_rep_type_name"),
)


def description(name: str) -> Any:
    """Return the description of a launch file, by its name without an ending."""
    defaults, start = FILES[name]

    def act(context: Any) -> list[Any]:
        return start({key: LaunchConfiguration(key).perform(context) for key in defaults})

    declared = [DeclareLaunchArgument(key, default_value=value) for key, value in defaults.items()]
    return LaunchDescription([*declared, OpaqueFunction(function=act)])


def _is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1")


def _process(command: list[str], name: str, required: str, **more: Any) -> Any:
    ending = Shutdown() if _is_true(required) else None
    return ExecuteProcess(cmd=command, name=name, output="screen", on_exit=ending, **more)


def _gz_sim(given: Values) -> list[Any]:
    """A shell reads the arguments, as it does for Gazebo, and then gives way, so that signals reach the simulator."""
    command = ["exec", shlex.quote(stand_in_path("gz")), "sim", given["gz_args"] or given["ign_args"]]
    return [_process(command, "gazebo", given["on_exit_shutdown"], shell=True)]


def _container(given: Values) -> list[Any]:
    """The stand-ins are never components, but the user's own may count on the container."""
    if not (_is_true(given["use_composition"]) and _is_true(given["create_own_container"])):
        return []
    names = {"package": "rclcpp_components", "executable": "component_container"}
    return [ComposableNodeContainer(name=given["container_name"], namespace="", output="screen", **names)]


def _texts(values: Mapping[str, str]) -> dict[str, Any]:
    """Keep a parameter from being read as YAML."""
    return {key: ParameterValue(value, value_type=str) for key, value in values.items() if value}


def _server(given: Values) -> list[Any]:
    parameters = _texts({key: given[key] for key in ("world_sdf_file", "world_sdf_string", "initial_sim_time")})
    return [
        *_container(given),
        Node(package="ros_gz_sim", executable="gzserver", output="screen", parameters=[parameters]),
    ]


def _bridge(given: Values, more: Mapping[str, Any] | None = None) -> list[Any]:
    pairs = (each.rpartition(":") for each in given["bridge_params"].translate(dict.fromkeys(b"{} \"'")).split(","))
    settings = {key: int(value) if value.isdigit() else value for key, _, value in pairs if key}
    node = Node(
        package="ros_gz_bridge",
        executable="bridge_node",
        name=given["bridge_name"],
        namespace=given["namespace"],
        output="screen",
        respawn=_is_true(given["use_respawn"]),
        respawn_delay=2.0,
        parameters=[{**_texts({"config_file": given["config_file"]}), **settings, **(more or {})}],
        arguments=["--ros-args", "--log-level", given["log_level"]],
    )
    return [*_container(given), node]


def _spawn(given: Values) -> list[Any]:
    named = {"string": given["model_string"], "name": given["entity_name"]}
    named.update((key, given[key]) for key in ("world", "file", "topic", "allow_renaming"))
    named.update((flag, given.get(key) or given.get(flag, "")) for key, flag in _POSE.items())
    return [Node(package="ros_gz_sim", executable="create", output="screen", parameters=[_texts(named)])]


def _remove(given: Values) -> list[Any]:
    return [Node(package="ros_gz_sim", executable="remove", output="screen", parameters=[_texts(given)])]


def _bridge_beside(other: Start) -> Start:
    return lambda given: [*other(given), *_bridge({**given, "create_own_container": "False"})]


def _gzserver(given: Values) -> list[Any]:
    command = [stand_in_path("gzserver"), *filter(None, [given["world"]])]
    command += [f"--{key}" for key in _CLASSIC_SWITCHES if _is_true(given[key])]
    command += [f"--{key}={given[key]}" for key in _CLASSIC_VALUES if given[key]]
    command += [f"-slibgazebo_ros_{key}.so" for key in _CLASSIC_PLUGINS if _is_true(given[key])]
    command += ["--ros-args", "--params-file", given["params_file"], "--"] if given["params_file"] else []
    return [_process([*command, *shlex.split(given["extra_gazebo_args"])], "gzserver", given["server_required"])]


def _gzclient(given: Values) -> list[Any]:
    return [_process([stand_in_path("gzclient")], "gzclient", given["gui_required"])]


def _gazebo(given: Values) -> list[Any]:
    return [
        *(_gzserver(given) if _is_true(given["server"]) else ()),
        *(_gzclient(given) if _is_true(given["gui"]) else ()),
    ]


_POSE_ARGUMENTS = dict.fromkeys((*_POSE, *_POSE.values()), "")

FILES: dict[str, tuple[Values, Start]] = {
    "gz_sim": (_GZ_SIM, _gz_sim),
    "ign_gazebo": (_GZ_SIM, _gz_sim),
    "gz_server": (_SERVER, _server),
    "gz_spawn_model": ({**_SPAWN, **_POSE_ARGUMENTS}, _spawn),
    "gz_remove_model": ({"world": "", "entity_name": ""}, _remove),
    "ros_gz_sim": ({**_SERVER, **_BRIDGE}, _bridge_beside(_server)),
    "ros_gz_spawn_model": ({**_SPAWN, **_POSE_ARGUMENTS, **_BRIDGE}, _bridge_beside(_spawn)),
    "ros_gz_bridge": (_BRIDGE, _bridge),
    "gzserver": (_CLASSIC, _gzserver),
    "gzclient": ({"gui_required": "false"}, _gzclient),
    "gazebo": ({**_CLASSIC, "gui_required": "false", "gui": "true", "server": "true"}, _gazebo),
}
"""The arguments of each launch file with their defaults, and what it starts."""


class _FileAction(Action):  # type: ignore[misc]
    """Does what a launch file does, with its arguments as keywords or as the attributes of an XML or YAML element."""

    file: str

    def __init__(self, *, condition: Any = None, **given: Any) -> None:
        super().__init__(condition=condition)
        self._given = given

    @classmethod
    def parse(cls, entity: Any, parser: Any) -> tuple[type, dict[str, Any]]:
        _, given = super().parse(entity, parser)
        return cls, {**given, **_attributes(entity, parser, (*FILES[cls.file][0], "verbosity_level"))}

    def values(self, context: Any) -> Values:
        defaults = FILES[self.file][0]
        return {key: _performed(context, self._given.get(key), default) for key, default in defaults.items()}

    def execute(self, context: Any) -> list[Any]:
        return FILES[self.file][1](self.values(context))


def _attributes(entity: Any, parser: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    found = {key: entity.get_attr(key, data_type=None, optional=True) for key in keys}
    return {key: parser.parse_substitution(str(value)) for key, value in found.items() if value is not None}


def _performed(context: Any, value: Any, default: str) -> str:
    if value is None or isinstance(value, (bool, int, float, dict, os.PathLike)):
        return default if value is None else str(value)
    return str(perform_substitutions(context, normalize_to_list_of_substitutions(value)))


@expose_action("gz_server")
class GzServer(_FileAction):
    """Starts the simulator."""

    file = "gz_server"


@expose_action("gz_spawn_model")
class GzSpawnModel(_FileAction):
    """Adds a model."""

    file = "gz_spawn_model"


@expose_action("ros_gz_bridge")
class RosGzBridge(_FileAction):
    """Starts a bridge. Its ``<topic>``, ``<service>`` and ``<param>`` elements become its parameters."""

    file = "ros_gz_bridge"

    @classmethod
    def parse(cls, entity: Any, parser: Any) -> tuple[type, dict[str, Any]]:
        _, given = super().parse(entity, parser)
        topics, services, parameters = (
            entity.get_attr(tag, data_type=List[Entity], optional=True) or () for tag in ("topic", "service", "param")
        )
        entries = {f"bridge_{number}": each for number, each in enumerate((*topics, *services))}
        more: dict[str, Any] = {"bridge_names": list(entries)} if entries else {}
        for name, entry in entries.items():
            entry.get_attr("lazy", data_type=None, optional=True)
            for key, value in _attributes(entry, parser, _TOPIC_KEYS).items():
                more[f"bridges.{name}.{key}"] = ParameterValue(value, value_type=str)
        for each in parameters:
            more[each.get_attr("name")] = _attributes(each, parser, ("value",))["value"]
        return cls, {**given, "extra_bridge_params": more}

    def execute(self, context: Any) -> list[Any]:
        return _bridge(self.values(context), self._given.get("extra_bridge_params"))


class GazeboRosPaths:
    """For launch files that put packages' exports on Gazebo's paths. The simulator finds those by itself."""

    @staticmethod
    def get_paths() -> tuple[str, str, str]:
        """Return the paths of models, plugins and media to add."""
        return "", "", ""
