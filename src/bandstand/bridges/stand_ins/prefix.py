"""Generates the folder whose programs and ROS packages come before Gazebo's, and the variables that put it first."""

import hashlib
import json
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bandstand.bridges.ros1.installation import ros_1_python
from bandstand.bridges.ros2.installation import ament_prefixes, ros_python
from bandstand.bridges.stand_ins.package_files import START, manifest, script, simulator_words
from bandstand.bridges.stand_ins.ros1_packages import RESERVE, WORKSPACE, ros_1_files
from bandstand.support.storage import cache_folder, unwritable

PREFIX, RUN_OPTIONS = "BANDSTAND_STAND_INS", "BANDSTAND_RUN_OPTIONS"
"""The variables that hold the generated folder, and the further options of the simulator."""

LAUNCHER = "BANDSTAND_LAUNCHER"
"""The variable that holds the process which ``bandstand exec`` has become."""

PROGRAMS = ("gz", "ign", "gazebo", "gzserver", "gzclient")

_RELAY, _WORLDS = Path(__file__).parents[1] / "relay", Path(__file__).with_name("worlds")
_SIM_FILES = (
    "gz_sim",
    "ign_gazebo",
    "gz_server",
    "gz_spawn_model",
    "gz_remove_model",
    "ros_gz_sim",
    "ros_gz_spawn_model",
)
_PACKAGES: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "ros_gz_sim": (("create", "remove", "gzserver"), _SIM_FILES),
    "ros_ign_gazebo": (("create",), ("ign_gazebo",)),
    "ros_gz_bridge": (("parameter_bridge", "bridge_node"), ("ros_gz_bridge",)),
    "ros_ign_bridge": (("parameter_bridge",), ()),
    "ros_gz_image": (("image_bridge",), ()),
    "ros_ign_image": (("image_bridge",), ()),
    "gazebo_ros": (("spawn_entity.py",), ("gazebo", "gzserver", "gzclient")),
}
"""The executables and the launch files of each package."""

_LOOKED_UP = (
    *("gazebo_plugins", "gazebo_ros_pkgs", "gazebo_ros2_control", "gz_ros2_control", "ign_ros2_control"),
    *("ros_gz", "ros_ign"),
)
"""Packages whose plugins are built in. Launch files ask where they are, so an empty one replaces any that is absent."""

_EXTENDED = {
    "ros_gz_sim": ("GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH"),
    "gazebo_ros": ("GAZEBO_MODEL_PATH", "GAZEBO_RESOURCE_PATH", "GAZEBO_PLUGIN_PATH"),
}
"""The variables that come with each Gazebo's installation. Launch files add to them without asking if they exist."""

_ACTIONS = {"ros_gz_sim": "GzServer, GzSpawnModel", "ros_gz_bridge": "RosGzBridge"}

_ENTRY_POINTS = """[launch.frontend.launch_extension]
bandstand_relay = bandstand_relay.launching
[ros2launch.option]
bandstand_relay = bandstand_relay.components:ComponentsAsProcesses
"""

Files = dict[str, str | Path]
"""The text of each file, or what it links to, by its path in the prefix."""


def environment(run_options: Sequence[str] = ()) -> dict[str, str]:
    """Return the variables under which Gazebo's programs and packages are the stand-ins, generating those if need be.

    Args:
        run_options: Options of ``bandstand run``, for the simulator that a stand-in starts.
    """
    prefix, earlier = generated(), os.environ.get(PREFIX, "")

    def path(name: str, first: Path, *last: Path) -> str:
        others = [each for each in os.environ.get(name, "").split(os.pathsep) if each]
        others = [each for each in others if not (earlier and Path(each).is_relative_to(earlier))]
        return os.pathsep.join(map(str, (first, *others, *last)))

    variables = {
        PREFIX: str(prefix),
        RUN_OPTIONS: shlex.join(run_options),
        "PATH": path("PATH", prefix / "bin"),
        "AMENT_PREFIX_PATH": path("AMENT_PREFIX_PATH", prefix),
        "PYTHONPATH": path("PYTHONPATH", prefix / "python", prefix / "python_last"),
    }
    for package, names in _EXTENDED.items():
        variables |= {name: "" for name in names if name not in os.environ and not _installed(package)}
    if (prefix / WORKSPACE).is_dir():
        variables["PYTHONPATH"] += f"{os.pathsep}{prefix / RESERVE}"
        variables["ROS_PACKAGE_PATH"] = path("ROS_PACKAGE_PATH", prefix / WORKSPACE / "share", prefix / RESERVE)
        variables["CMAKE_PREFIX_PATH"] = path("CMAKE_PREFIX_PATH", prefix / WORKSPACE)  # where roslaunch looks first
    return variables


def generated() -> Path:
    """Return the prefix for this bandstand and this ROS. It is named for its contents, and appears whole."""
    files = dict(_files(ros_python() or "python3"))
    if python := ros_1_python():
        files.update(ros_1_files(python))
    prefix = cache_folder("stand-ins", hashlib.sha256(repr(files).encode()).hexdigest()[:16]).absolute()
    if not all(os.path.lexists(prefix / name) for name in files):
        try:
            _write(prefix, files)
        except OSError as error:
            raise unwritable(prefix, error) from None
    return prefix


def _write(prefix: Path, files: Mapping[str, str | Path]) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        for name, content in files.items():
            (path := Path(scratch, "prefix", name)).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                path.symlink_to(content)
            else:
                path.write_text(content, "utf-8")
                path.chmod(0o755 if content.startswith("#!") else 0o644)
        if not all(os.path.lexists(prefix / name) for name in files):  # or another process has been quicker
            shutil.rmtree(prefix, ignore_errors=True)
            with suppress(OSError):
                Path(scratch, "prefix").rename(prefix)
            prefix.stat()


def _files(python: str) -> Iterator[tuple[str, str | Path]]:
    for program in PROGRAMS:
        words = simulator_words(program)
        # Some launch files run Gazebo's own script as `ruby $(which gz)`, which starts to read at the second #!.
        yield f"bin/{program}", f"{script(words)}#!ruby\nexec(*{json.dumps(words)}, *ARGV)\n".replace("#{", r"\#{")
    for package, (executables, launch_files) in _PACKAGES.items():
        yield from _rest_of_the_real(package)
        yield from _registration(package)
        for name in executables:
            yield f"lib/{package}/{name}", script([python, str(START), name.removesuffix(".py")])
        for name in launch_files:
            body = f"def generate_launch_description():\n    return description({name!r})\n"
            yield (
                f"share/{package}/launch/{name}.launch.py",
                f"from bandstand_relay.launching import description\n{body}",
            )
            yield (
                f"share/{package}/launch/{name}.launch",
                f"<launch><include file='$(dirname)/{name}.launch.py'/></launch>",
            )
    for package in _LOOKED_UP:
        if not _installed(package):
            yield from _registration(package)
    yield "share/gazebo_ros/worlds/empty.world", (_WORLDS / "empty.world").read_text("utf-8")
    yield "python/bandstand_relay/__init__.py", f"__path__ = [{str(_RELAY)!r}]\n"
    for package, actions in _ACTIONS.items():
        yield f"python/{package}/__init__.py", "from . import actions\n"
        yield f"python/{package}/actions.py", f"from bandstand_relay.launching import {actions}\n"
    yield "python/bandstand_relay-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: bandstand_relay\nVersion: 0\n"
    yield "python/bandstand_relay-0.dist-info/entry_points.txt", _ENTRY_POINTS
    # gazebo_ros installs a package of this common name, which must not hide the user's own.
    yield "python_last/scripts/__init__.py", "from bandstand_relay.launching import GazeboRosPaths\n"


def _registration(package: str) -> Iterator[tuple[str, str]]:
    yield f"share/ament_index/resource_index/packages/{package}", ""
    yield f"share/{package}/package.xml", manifest(package)


def _installed(package: str) -> Path | None:
    """Return the prefix of the real package, if one is sourced."""
    own = os.environ.get(PREFIX, "")
    return next((each for each in ament_prefixes() if str(each) != own and (each / "share" / package).is_dir()), None)


def _rest_of_the_real(package: str) -> Iterator[tuple[str, Path]]:
    """Yield the executables and worlds of the installed package, so that those without a stand-in are still found."""
    if real := _installed(package):
        for path in sorted((*real.glob(f"lib/{package}/*"), *real.glob(f"share/{package}/worlds/*"))):
            yield str(path.relative_to(real)), path
