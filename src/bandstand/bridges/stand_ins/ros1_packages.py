"""The part of the stand-ins' prefix that is for ROS 1: a catkin workspace with ``gazebo_ros``, and packages in reserve.

Those in reserve come last on ROS's paths, so that an installed or built package of the same name wins.
"""

from collections.abc import Iterator
from pathlib import Path

from bandstand.bridges.ros1.installation import comes_with_ros
from bandstand.bridges.ros1.supplied_types import supplied_packages, type_files
from bandstand.bridges.stand_ins.package_files import START, manifest, script, simulator_words

WORKSPACE, RESERVE = "ros1", "ros1_last"

_LAUNCH = Path(__file__).parents[1] / "ros1/launch/empty_world.launch"
_API_PLUGIN = "--server-plugin=libgazebo_ros_api_plugin.so"
_GAZEBOS = {"gzserver": "gzserver", "debug": "gzserver", "gazebo": "gazebo", "gzclient": "gzclient"}
_IN_RESERVE = {
    "controller_manager": ("spawner", "unspawner", "controller_manager"),
    "octomap_server": ("octomap_server_node",),
}
_SUPPLY = "from bandstand_relay.ros1.supplied import supply\n\nsupply(globals())\n"


def ros_1_files(python: str) -> Iterator[tuple[str, str]]:
    """Yield the path in the prefix, and the text, of each file for the ROS 1 that runs on `python`."""
    home = f"{WORKSPACE}/share/gazebo_ros"
    yield f"{WORKSPACE}/.catkin", ""
    yield f"{home}/package.xml", manifest("gazebo_ros")
    yield f"{home}/launch/{_LAUNCH.name}", _LAUNCH.read_text("utf-8")
    yield f"{home}/scripts/spawn_model", script([python, str(START), "ros1", "spawn_model"])
    for name, program in _GAZEBOS.items():
        yield f"{home}/scripts/{name}", script([*simulator_words(program), _API_PLUGIN])
    for package in (*_IN_RESERVE, *supplied_packages()):
        if not comes_with_ros(package):
            yield from ((f"{RESERVE}/{package}/{name}", text) for name, text in _package(package, python))


def _package(package: str, python: str) -> Iterator[tuple[str, str]]:
    yield "package.xml", manifest(package)
    if package in _IN_RESERVE:
        yield from ((f"scripts/{name}", script([python, str(START), "ros1", name])) for name in _IN_RESERVE[package])
    else:
        yield from (("__init__.py", ""), ("msg/__init__.py", _SUPPLY), ("srv/__init__.py", _SUPPLY))
        yield from type_files(package)
