"""Jobs for a real rclpy node, which knows nothing of bandstand. Each prints what it found as JSON.

nodes.py JOB ARGUMENTS…
"""

import json
import math
import struct
import sys
import time

import numpy as np
import rclpy
from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Image, Imu, JointState, LaserScan
from std_msgs.msg import String
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectoryPoint

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def until(poll):
    deadline = time.monotonic() + 200
    while not (found := poll()):
        assert time.monotonic() < deadline, "it never happened"
        rclpy.spin_once(node, timeout_sec=0.02)
    return found


def outcome(future):
    until(future.done)
    return future.result()


def call(kind, name, request=None, /, **fields):
    client = node.create_client(kind, name)
    until(client.service_is_ready)
    return outcome(client.call_async(request or kind.Request(**fields)))


def collect(kind, topic, qos=100):
    messages = []
    node.create_subscription(kind, topic, messages.append, qos)
    return messages


def seconds(stamp):
    return stamp.sec + stamp.nanosec / 1e9


def now():
    return node.get_clock().now().nanoseconds / 1e9


def yaw(turn):
    return 2 * math.atan2(turn.z, turn.w)


def tour():
    """Drive a square round the middle pillar of the TurtleBot3's world, and place each scan by TF."""
    corners = [(1.45, -0.05), (2.55, -0.05), (2.55, 1.05), (1.45, 1.05), (1.45, -0.05)]
    scans, odometry = collect(LaserScan, "/scan", qos_profile_sensor_data), collect(Odometry, "/odom")
    moving, static = collect(TFMessage, "/tf"), collect(TFMessage, "/tf_static", LATCHED)
    joints, descriptions = collect(JointState, "/joint_states"), collect(String, "/robot_description", LATCHED)
    commands = node.create_publisher(TwistStamped, "/cmd_vel", 10)
    until(lambda: scans and odometry and static and joints and descriptions and commands.get_subscription_count())
    lags, start = [], odometry[0].pose.pose.position  # Classic's odometry is the world's, and gz-sim's starts at zero
    for broken in (b"\0\1\0\0" + bytes(8), b"\0\1\0\0" + b"\xff" * 100):
        commands.publish(broken)

    def steer():
        pose, twist = odometry[-1].pose.pose, Twist()
        lags.append(now() - seconds(odometry[-1].header.stamp))
        gap = np.subtract(corners[0], (pose.position.x - start.x, pose.position.y - start.y))
        error = math.remainder(math.atan2(gap[1], gap[0]) - yaw(pose.orientation), math.tau)
        ahead = np.array(scans[-1].ranges)[np.arange(-10, 11)].min()
        twist.linear.x = 0.2 if abs(error) < 0.3 and ahead > 0.2 else 0.0
        twist.angular.z = float(np.clip(1.5 * error, -1, 1))
        commands.publish(TwistStamped(twist=twist))
        if np.hypot(*gap) < 0.12:
            del corners[0]

    node.create_timer(0.05, steer)
    until(lambda: not corners)
    edges = [each for message in static + moving for each in message.transforms]
    parents = {each.child_frame_id: each for each in edges}
    bases = [each for each in edges if each.header.frame_id == "odom"]
    chain, frame = [], scans[-1].header.frame_id
    while parents[frame].header.frame_id != "odom":
        chain.append(parents[frame])
        frame = chain[-1].header.frame_id
    points = []
    for scan in scans[5::5]:
        base = min(bases, key=lambda each: abs(seconds(each.header.stamp) - seconds(scan.header.stamp)))
        if abs(seconds(base.header.stamp) - seconds(scan.header.stamp)) < 0.02:
            ranges = np.array(scan.ranges)
            beams = np.flatnonzero(ranges < 1.5)
            hits = ranges[beams] * np.exp(1j * (scan.angle_min + scan.angle_increment * beams))
            for each in (*chain, base):
                shift = each.transform.translation
                hits = hits * np.exp(1j * yaw(each.transform.rotation)) + complex(shift.x, shift.y)
            points += [(each.real - start.x, each.imag - start.y) for each in hits]
    (scanner,) = node.get_publishers_info_by_topic("/scan")
    return {
        "points": points,
        "scanner_height": sum(each.transform.translation.z for each in chain),
        "frames": sorted(parents),
        "joints": list(joints[-1].name),
        "description": descriptions[-1].data,
        "lag": float(np.median(np.abs(lags))),
        "publisher": scanner.node_name,
        "hash": str(scanner.topic_type_hash),
    }


def spawn_box(text):
    from simulation_interfaces.srv import DeleteEntity, GetEntityState, SpawnEntity

    request = SpawnEntity.Request(name="box", resource_string=text)
    request.initial_pose.pose.position.x, request.initial_pose.pose.position.z = 2.0, 0.5
    spawned, again = (call(SpawnEntity, "/gzserver/spawn_entity", request) for _ in range(2))
    began = until(now)
    until(lambda: now() > began + 1.5)
    position = call(GetEntityState, "/gzserver/get_entity_state", entity="box").state.pose.position
    deleted = call(DeleteEntity, "/gzserver/delete_entity", entity="box")
    gone = call(GetEntityState, "/gzserver/get_entity_state", entity="box")
    codes = [each.result.result for each in (spawned, again, deleted, gone)]
    return {"name": spawned.entity_name, "codes": codes, "position": [position.x, position.y, position.z]}


def start_controller(controller, file):
    """Make the calls of ros2_control's spawner, which gives its file only for a controller that is not listed."""
    from controller_manager_msgs.srv import ConfigureController, ListControllers, LoadController, SwitchController

    manager = "/controller_manager"
    parameter = Parameter(f"{controller}.params_file", value=[file]).to_parameter_msg()
    spawner = rclpy.create_node(f"spawner_{controller}")
    until(lambda: not call(ListControllers, f"{manager}/list_controllers").controller)
    steps = [
        call(SetParameters, f"{manager}/set_parameters", parameters=[parameter]).results[0].successful,
        call(LoadController, f"{manager}/load_controller", name=controller).ok,
        call(ConfigureController, f"{manager}/configure_controller", name=controller).ok,
        call(SwitchController, f"{manager}/switch_controller", activate_controllers=[controller], strictness=2).ok,
    ]
    listed = call(ListControllers, f"{manager}/list_controllers").controller
    spawner.destroy_node()
    claims = {each.name: list(each.claimed_interfaces) for each in listed if each.state == "active"}
    return {"steps": steps, "claims": claims}


def move_arm(controller):
    """Send a UR arm a goal, a wrong one, and one that is cancelled."""
    parts = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
    names, states = [f"{part}_joint" for part in parts], collect(JointState, "/joint_states", 1)
    client, feedback = ActionClient(node, FollowJointTrajectory, f"/{controller}/follow_joint_trajectory"), []
    until(lambda: client.server_is_ready() and states)

    def positions():
        asked = now()
        until(lambda: seconds(states[-1].header.stamp) >= asked)
        return np.array([states[-1].position[states[-1].name.index(name)] for name in names])

    def send(joints, end, duration):
        goal, point = (
            FollowJointTrajectory.Goal(),
            JointTrajectoryPoint(positions=list(end), velocities=[0.0] * len(end)),
        )
        point.time_from_start.sec = duration
        goal.trajectory.joint_names, goal.trajectory.points = joints, [point]
        return outcome(client.send_goal_async(goal, feedback_callback=feedback.append))

    end = positions() - 0.4
    reached = outcome(send(names, end, 2).get_result_async())
    error, heard = np.abs(positions() - end).max(), len(feedback)
    wrong = send(["no_such_joint"], [0.0], 1)
    slow = send(names, end - 1, 10_000)
    until(lambda: len(feedback) > heard)
    cancelled = outcome(slow.cancel_goal_async())
    return {
        "statuses": [reached.status, outcome(slow.get_result_async()).status],
        "error": error,
        "feedback": list(feedback[0].feedback.joint_names) == names,
        "wrong_accepted": wrong.accepted,
        "cancelled": len(cancelled.goals_canceling),
    }


def hold_description(text):
    publisher = node.create_publisher(String, "/robot_description", LATCHED)
    publisher.publish(String(data=text))
    rclpy.spin(node)


def call_pause():
    call(Empty, "/pause_physics")


def watch_images(topic):
    """Takes them raw, since Fast DDS can hang in decoding a first image from Cyclone. See docs/ros2.md."""
    images = []
    node.create_subscription(Image, topic, images.append, 10, raw=True)
    until(lambda: images)
    print(len(images[0]), flush=True)
    while True:
        rclpy.spin_once(node)
        images.clear()


def count_frames(duration):
    """Count the messages of the benchmark's rover that are stamped within a stretch of time, after two seconds."""
    sensors = {"rgb": (Image, 30), "depth": (Image, 30), "scan": (LaserScan, 10), "imu": (Imu, 100)}
    arrivals = {name: [] for name in sensors}
    node.set_parameters([Parameter("use_sim_time", value=False)])
    for name, (kind, _) in sensors.items():

        def note(data, found=arrivals[name]):
            whole, part = struct.unpack_from("<iI", data, 4)
            found.append((whole * 10**9 + part, time.monotonic()))

        node.create_subscription(kind, f"/rover/{name}", note, 100, raw=True)
    until(lambda: all(arrivals.values()))
    first = max(each[-1][0] for each in arrivals.values()) + 2 * 10**9
    last = first + round(float(duration)) * 10**9
    until(lambda: all(each[-1][0] > last for each in arrivals.values()))
    within = {name: [each for each in found if first < each[0] <= last] for name, found in arrivals.items()}
    (began, wall_began), (ended, wall_ended) = within["imu"][0], within["imu"][-1]
    return {
        "factor": (ended - began) / 1e9 / (wall_ended - wall_began),
        "counts": {name: [len(within[name]), rate * round(float(duration))] for name, (_, rate) in sensors.items()},
    }


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("peer", parameter_overrides=[Parameter("use_sim_time", value=True)])
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
