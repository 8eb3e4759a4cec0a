"""``bandstand launchfile``: prints where the ROS 2 launch file is."""

from pathlib import Path


def launchfile() -> None:
    """Print the path of a ROS 2 launch file that starts 'run --ros2', with the arguments of gz_sim.launch.py."""
    print(Path(__file__).parents[1] / "bridges" / "ros2" / "launch" / "bandstand.launch.py")
