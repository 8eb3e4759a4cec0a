from pathlib import Path

import pytest
from helpers.processes import alive
from helpers.ros2_peers import PEER
from helpers.scenario_files import IN_SPACE, ROVER, rows, write
from helpers.waiting import until
from pytest import approx

from bandstand.experiments import run_scenario, sweep

CLIENT = """
import subprocess, sys
from pathlib import Path
import bandstand

Path("pid").write_text(str(subprocess.Popen(["sh", "-c", "trap '' INT; sleep 1000"]).pid))
sim = bandstand.connect()
sim.reset()
sim.step(70, command={"puck::body.force.x": 2})
while sys.argv[1] == "endless":
    sim.step(70)
if sys.argv[1] == "broken":
    raise ValueError("out of ideas")
"""
PUSHED = """
duration: 1s
controller: {lockstep: "python client.py {how}", with: {how: endless}, startup: 5min}
faults: {at: 0.5s, set: {puck.linear_velocity.y: 1}}
measure: {speed: puck.linear_velocity.x, y: puck.position.y}
"""


def test_a_lockstep_run_ends_on_its_last_step_however_the_client_behaves(tmp_path):
    path = write(tmp_path, IN_SPACE, PUSHED, client_py=CLIENT)
    endless = run_scenario(path)
    until(lambda: not alive((tmp_path / "pid").read_text()), seconds=30)
    assert (endless.status, endless.time, endless.measures) == ("passed", 1.0, approx({"speed": 1, "y": 0.5}))
    assert run_scenario(path, set={"controller.how": "leaving"}) == endless
    broken = run_scenario(path, set={"controller.how": "broken"})
    assert (broken.status, broken.time) == ("error", 0.07)
    assert "status 1" in broken.reason() and "ValueError: out of ideas" in broken.reason()


@pytest.mark.parametrize(("command", "expected"), [("'true'", "ended, and did not connect"), ("sleep 1000", "startup")])
def test_a_controller_that_never_connects_fails_the_run(tmp_path, command, expected):
    startup = "0.2s" if "sleep" in command else "5min"
    result = run_scenario(
        write(tmp_path, IN_SPACE, f"duration: 1s\ncontroller: {{lockstep: {command}, startup: {startup}}}")
    )
    assert result.status == "error" and expected in result.message


NODE = """
import os, sys, time
from pathlib import Path
import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from std_msgs.msg import Bool

speed = float(sys.argv[1])
Path(f"domain{os.environ['ROS_DOMAIN_ID']}").touch()
while len(list(Path().glob("domain*"))) < 2:  # so the two trials certainly overlap
    time.sleep(0.05)
rclpy.init()
node = rclpy.create_node("driver")
drive, beat = node.create_publisher(Twist, "/cmd_vel", 10), node.create_publisher(Bool, "/heartbeat", 10)

def answer(_):
    command = Twist()
    command.linear.x = speed
    drive.publish(command)
    beat.publish(Bool())

node.create_subscription(Odometry, "/odom", answer, 10)
rclpy.spin(node)
"""
DRIVEN = f"""
duration: 3s
controller:
  ros2: [{PEER}/bin/python, node.py, "{{speed}}"]
  env: {{AMENT_PREFIX_PATH: {PEER}, PYTHONPATH: ""}}
  with: {{speed: 0}}
  wait_for: [/cmd_vel, /odom, /heartbeat]
  startup: 5min
grid: {{controller.speed: [0.2, -0.2]}}
expect:
  - publishes: {{topic: /heartbeat}}
  - function: {{python: checks.py:spread, rate: 100, max: 0}}
measure: {{commanded: /cmd_vel.linear.x, x: rover.position.x}}
"""
SPREAD = """
def spread(sim):
    heard = sim.collect("/cmd_vel")
    while True:
        yield len({each.linear.x for each in heard}) - 1
"""


@pytest.mark.skipif(not (PEER and Path(PEER).is_dir()), reason="needs rclpy: set BANDSTAND_ROS2_PEER")
def test_ros2_nodes_of_parallel_trials_cannot_hear_each_other(tmp_path):
    pytest.importorskip("cyclonedds")
    summary = sweep(write(tmp_path, ROVER, DRIVEN, node_py=NODE, checks_py=SPREAD), tmp_path / "out", workers=2)
    assert summary.passed == 2, summary.worst
    forward, backward = rows(tmp_path / "out")
    assert (forward["commanded"], backward["commanded"]) == ("0.2", "-0.2")
    assert float(backward["x"]) < 0 < float(forward["x"])
