"""Finds what is wrong with a scenario's launch, without starting it."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bandstand.bridges.ros1.installation import comes_with_ros, own_share, package_path
from bandstand.bridges.ros2.installation import ament_prefixes
from bandstand.experiments.scenarios.controllers.process import command_files
from bandstand.experiments.scenarios.launch.spec import LaunchSpec
from bandstand.formats.packages import is_file, listing, survey
from bandstand.support.errors import InputError, suggest

_INDEX = "share/ament_index/resource_index/packages"


@contextmanager
def environment_of(variables: Mapping[str, str]) -> Iterator[None]:
    """Give this process exactly these environment variables, for the length of a block."""

    def become(wanted: Mapping[str, str]) -> None:
        for name in os.environ.keys() - wanted.keys():
            del os.environ[name]
        os.environ.update({name: value for name, value in wanted.items() if os.environ.get(name) != value})

    before = dict(os.environ)
    try:
        become(variables)
        yield
    finally:
        become(before)


def launch_files(launch: LaunchSpec, folder: Path) -> list[Path]:
    """Return the files that a launch names itself. One that cannot start is an `InputError`."""
    if os.name != "posix":
        raise InputError("a launch needs Linux or macOS. On Windows, use WSL.", launch.source)
    with environment_of({**os.environ, **launch.env}):
        program = launch.launcher()[0]
        if launch.file and not shutil.which(program):
            raise InputError("there is no 'ros2' to launch with. Source ROS and your workspace first.", launch.source)
        files = command_files(launch.process(folder), folder)
        return [*files, _find(program, *launch.target(folder))] if launch.file else files


def _find(program: str, first: str, name: str = "") -> Path:
    """Find a launch file as the `program` does: by its path, or anywhere in a package's share."""
    if not name:
        if not is_file(path := Path(first)):
            beside = [each.name for each in listing(path.parent) if "launch" in each.name]
            raise InputError(f"there is no launch file {path}. {suggest(path.name, beside)}")
        return path
    share = _ros_1_package(first) if program == "roslaunch" else _ros_2_package(first)
    files = {file: Path(home, file) for home, _, names in os.walk(share) for file in names}
    if name not in files:
        raise InputError(f"{first} has no file {name!r}. {suggest(name, [each for each in files if 'launch' in each])}")
    return files[name]


def _ros_2_package(name: str) -> Path:
    if not (prefix := next((each for each in ament_prefixes() if is_file(each / _INDEX / name)), None)):
        known = [entry.name for each in ament_prefixes() for entry in listing(each / _INDEX)]
        raise InputError(f"no package {name!r} is sourced. {suggest(name, known)}")
    return prefix / "share" / name


def _ros_1_package(name: str) -> Path:
    known = {each.name: each.folder for top in reversed(package_path()) for each in survey(top).packages}
    if name not in known and not comes_with_ros(name):
        raise InputError(f"no package {name!r} is sourced. {suggest(name, known)}")
    return known.get(name) or own_share()[0] / name
