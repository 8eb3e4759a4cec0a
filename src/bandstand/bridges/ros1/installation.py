"""Finds the ROS 1 that is in use: the Python on which it runs, and where its packages are."""

import os
import shutil
from pathlib import Path

from bandstand.bridges.ros2.installation import VARIABLE, ament_prefixes, interpreter_of


def ros_1_python() -> str | None:
    """Return the Python that can import ``rospy``, or None if there is no ROS 1 or if ROS 2 is sourced over it.

    Debian's ROS 1 has nothing to source, so it is known by ``roslaunch``.
    """
    version, roslaunch = os.environ.get("ROS_VERSION"), shutil.which("roslaunch")
    ros_2 = shutil.which("ros2") or any((prefix / "share/rclpy").is_dir() for prefix in ament_prefixes())
    if not roslaunch or version == "2" or (ros_2 and version != "1"):
        return None
    return os.environ.get(VARIABLE) or interpreter_of(Path(roslaunch))


def package_path() -> list[Path]:
    """Return the folders of ``ROS_PACKAGE_PATH``."""
    return [Path(each) for each in os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep) if each]


def own_share() -> list[Path]:
    """Return the folder of the packages that are installed beside ROS 1 itself, if there is a ROS 1."""
    return [Path(roslaunch).resolve().parents[1] / "share"] if (roslaunch := shutil.which("roslaunch")) else []


def comes_with_ros(package: str) -> bool:
    """Whether a package is installed beside ROS 1 itself."""
    return any((share / package / "package.xml").is_file() for share in own_share())
