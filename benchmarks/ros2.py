"""Whether the benchmark's `cameras` world holds real time over ROS 2 with no frame lost, on each back end.

    ros2.py [SECONDS]

A real rclpy node on Fast DDS subscribes to both cameras, the lidar and the IMU from another process, on loopback.
It needs BANDSTAND_ROS2_PEER as `.ci/setup/ros2.sh` sets it.
"""

import sys
from pathlib import Path

from gazebo.world_files import world_file

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from helpers.ros2_peers import PEER, node, own_domain, simulator  # noqa: E402

DRIVING = ("--pub", "/rover/cmd_vel", "{linear: {x: 0.2}, angular: {z: 0.5}}")


def main(seconds: float) -> None:
    if not PEER:
        sys.exit(__doc__)
    for backend in ("rclpy", "cyclonedds"):
        with own_domain() as domain, simulator(domain, backend, world_file("cameras"), *DRIVING):
            found = node(domain, "count_frames", seconds)
        counts = ", ".join(f"{topic} {got} of {due}" for topic, (got, due) in found["counts"].items())
        print(f"{backend}: {found['factor']:.3f}× real time; {counts}", flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 20.0)
