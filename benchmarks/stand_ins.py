"""What the stand-ins and the relay cost, against real rclpy nodes on Fast DDS, on loopback.

    stand_ins.py [frames] [load] [start] [lockstep]

frames    The `cameras` world at three times real time, through a `parameter_bridge` and an `image_bridge`.
load      The share of a core that the bridge takes for a TurtleBot3 at real time, with every topic subscribed.
start     From starting the simulator, `create` and the bridge together to the first scan, beside gz-sim's first step.
          Where ROS is sourced, `ros2 launch` starts them, and its own start counts.
lockstep  The pace of a scenario whose node steers on a timer, at two rates of the clock.

It needs BANDSTAND_ROS2_PEER as `.ci/setup/ros2.sh` sets it. `load` and `start` need the real robots too.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gazebo import peers
from gazebo.world_files import world_file
from worlds import measure

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from helpers.ros2_peers import NODES, PEER, own_domain  # noqa: E402
from helpers.small_worlds import box, lidar, rover, world  # noqa: E402
from helpers.stand_ins import Launch, Started, launching  # noqa: E402

TURTLEBOT = Path(os.environ.get("BANDSTAND_SHARED") or ROOT.parent / "shared", "corpus/turtlebot3_gz/turtlebot3_gazebo")
MODEL, BRIDGE = TURTLEBOT / "models/turtlebot3_burger/model.sdf", TURTLEBOT / "params/turtlebot3_burger_bridge.yaml"
WORLD, SCAN = TURTLEBOT / "worlds/turtlebot3_world.world", "sensor_msgs/msg/LaserScan"
LAUNCH_FILE = f"""<launch>
  <include file="$(find-pkg-share ros_gz_sim)/launch/gz_sim.launch.py">
    <arg name="gz_args" value="-r -s {WORLD}"/>
  </include>
  <node pkg="ros_gz_sim" exec="create" args="-file {MODEL} -x -2 -y -0.5"/>
  <node pkg="ros_gz_bridge" exec="parameter_bridge" ros_args="-p config_file:={BRIDGE}"/>
</launch>"""


@contextmanager
def shell(*options: str) -> Iterator[Launch]:
    sourced = {name: os.environ.get(name, "") for name in ("AMENT_PREFIX_PATH", "PYTHONPATH")}
    peer, more = ("", sourced) if shutil.which("ros2") else (PEER, {})
    with (
        tempfile.TemporaryDirectory() as folder,
        own_domain() as domain,
        launching(Path(folder), domain | more, peer, options, quiet=True) as launch,
    ):
        yield launch


def start_turtlebot(launch: Launch) -> Started:
    launch.start("gz", "sim", "-s", "-r", WORLD)
    launch.node("ros_gz_sim", "create", "-file", MODEL, "-x", "-2", "-y", "-0.5")
    return launch.node("ros_gz_bridge", "parameter_bridge", parameters={"config_file": str(BRIDGE)})


def frames() -> None:
    with shell("--rate", "3", "--pub", "/rover/cmd_vel", "{linear: {x: 0.2}, angular: {z: 0.5}}") as launch:
        launch.start("gz", "sim", "-s", "-r", world_file("cameras"))
        small = (f"/rover/scan@{SCAN}[gz.msgs.LaserScan", "/rover/imu@sensor_msgs/msg/Imu[gz.msgs.IMU")
        launch.node("ros_gz_bridge", "parameter_bridge", *small)
        launch.node("ros_gz_image", "image_bridge", "/rover/rgb", "/rover/depth")
        found = launch.start(launch.ros_python, NODES, "count_frames", 30).result()
    counts = ", ".join(f"{topic} {got} of {due}" for topic, (got, due) in found["counts"].items())
    print(f"frames: {found['factor']:.3f}× real time; {counts}", flush=True)


def load() -> None:
    with shell() as launch:
        clock = (~start_turtlebot(launch).process.pid << 3) | 2
        launch.start_probe("hear_all", 6).says("heard")
        began, used = time.monotonic(), time.clock_gettime(clock)
        time.sleep(15)
        share = (time.clock_gettime(clock) - used) / (time.monotonic() - began)
    print(f"load: the bridge takes {share:.1%} of a core", flush=True)


def start() -> None:
    ours, theirs = [], []
    for _ in range(5):
        with shell() as launch:
            probe = launch.start_probe("time_of_first", SCAN, "/scan").says("listening")
            (launch.folder / "sim.launch.xml").write_text(LAUNCH_FILE)
            began = time.time()
            if shutil.which("ros2"):
                launch.start("ros2", "launch", "sim.launch.xml")
            else:
                start_turtlebot(launch)
            ours.append(probe.result() - began)
        if "gz" in peers.installed():
            theirs.append(measure("gz", "rover", 3)["first_step_wall"])
    beside = f"; gz-sim's first step in `rover` {statistics.median(theirs):.2f} s" if theirs else ""
    how = "ros2 launch" if shutil.which("ros2") else "the stand-ins' start"
    print(f"start: {statistics.median(ours):.2f} s from {how} to the first scan{beside}", flush=True)


def lockstep() -> None:
    from bandstand.experiments import run_scenario

    os.environ |= {"AMENT_PREFIX_PATH": PEER, "BANDSTAND_ROS_PYTHON": f"{PEER}/bin/python"}
    node = ROOT / "tests/experiments/scenarios/approaching_node.py"
    wall = box("wall", "4 0 0.5 0 0 0", size="0.2 4 1", static=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "world.sdf").write_text(world(rover(on_base=lidar(pose="0 0 0.4 0 0 0")), wall))
        for when, rate in (("scan", 100), ("timer", 100), ("timer", 20)):
            command = [f"{PEER}/bin/python", str(node), when, "--ros-args", "-p", "use_sim_time:=true"]
            controller = {"ros2": command, "wait_for": ["/cmd_vel", "/scan"], "speed": 1000, "clock_rate": rate}
            file = Path(folder, "case.yaml")
            file.write_text(json.dumps({"world": "world.sdf", "duration": "60s", "controller": controller}))
            print(
                f"lockstep, on each {when}, with the clock at {rate} Hz: {run_scenario(file).about_nodes()}", flush=True
            )


if __name__ == "__main__":
    if not PEER:
        sys.exit(__doc__)
    for job in (frames, load, start, lockstep):
        if sys.argv[1:] and job.__name__ not in sys.argv[1:]:
            continue
        if job in (load, start) and not MODEL.exists():
            print(f"{job.__name__}: needs the real robots")
        else:
            job()
