"""``bandstand launchfile``: prints where the ROS 2 launch file is."""

from pathlib import Path


def launchfile() -> None:
    """Print the path of the ROS 2 launch file that stands in for gz_sim.launch.py."""
    print(Path(__file__).parents[1] / "bridges" / "ros2" / "launch" / "bandstand.launch.py")
