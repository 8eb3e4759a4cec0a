"""Finds the Python on which the sourced ROS 2 runs, which need not be bandstand's."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

VARIABLE = "BANDSTAND_ROS_PYTHON"


def ros_python() -> str | None:
    """Return the Python that can import ``rclpy``, or None if no ROS 2 is sourced. Nothing is run to find out."""
    if given := os.environ.get(VARIABLE):
        return given
    if (ros2 := shutil.which("ros2")) and (python := interpreter_of(Path(ros2))):
        return python
    for prefix in ament_prefixes():  # a virtual environment or conda's, with ROS inside
        if (Path(prefix, "share/rclpy").is_dir()) and (python := shutil.which("python3", path=prefix / "bin")):
            return python
    if any((prefix / "share/rclpy").is_dir() for prefix in ament_prefixes()):
        return shutil.which("python3", path=os.defpath)
    return sys.executable if find_spec("rclpy") else None


def ament_prefixes() -> list[Path]:
    """Return the sourced installations and workspaces, the last to be sourced first."""
    return [Path(each) for each in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if each]


def interpreter_of(script: Path) -> str | None:
    """Read a script's first line. Where that names a shell, as pip's does for a long path, Python lies beside it."""
    try:
        with script.open("rb") as file:
            words = os.fsdecode(file.readline(4096)).removeprefix("#!").split()
    except OSError:
        return None
    named = next((word for word in words if Path(word).name.startswith("python")), None)
    return shutil.which(named) if named else shutil.which("python3", path=script.parent)
