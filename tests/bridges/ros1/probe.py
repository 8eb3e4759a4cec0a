"""A real rospy node, which runs on ROS 1's Python. ``probe.py JOB ARGUMENTS…`` prints what it finds, as JSON."""

import io
import json
import subprocess
import sys
import time
from importlib import import_module

import genpy
import rosgraph
import rospy
from roslib.message import get_message_class, get_service_class


def plain(value):
    if isinstance(value, genpy.TVal):
        return value.to_sec()
    if isinstance(value, genpy.Message):
        return {name: plain(getattr(value, name)) for name in value.__slots__}
    return [plain(each) for each in value] if isinstance(value, (list, tuple, bytes)) else value


def filled(message, fields):
    genpy.message.fill_message_args(message, [fields])
    return message


def join():
    while not rosgraph.is_master_online() or not rospy.has_param("/use_sim_time"):
        time.sleep(0.1)
    rospy.init_node("probe", anonymous=True)
    while not rospy.get_time():
        time.sleep(0.02)


def hear(topic, kind):
    return rospy.wait_for_message(topic, get_message_class(kind), 120)


def call(service, kind, fields=None):
    rospy.wait_for_service(service, 120)
    real = get_service_class(kind)
    return rospy.ServiceProxy(service, real)(filled(real._request_class(), fields or {}))


def connected(topic, kind):
    publisher = rospy.Publisher(topic, get_message_class(kind), queue_size=1)
    while not publisher.get_num_connections():
        time.sleep(0.02)
    return publisher


def sums(kinds):
    """Return the MD5 sum of each type, such as ``gazebo_msgs/srv/SpawnModel``."""
    parts = (kind.split("/") for kind in kinds)
    return [getattr(import_module(f"{package}.{folder}"), name)._md5sum for package, folder, name in parts]


def serialise(samples):
    """Return the relay's definition of each type, and the bytes that genpy makes of its sample."""
    from bandstand_relay.ros1.interfaces import definition, native

    found = []
    for kind, fields in samples:
        filled(native(kind)(), fields).serialize(buffer := io.BytesIO())
        found.append([definition(kind), buffer.getvalue().hex()])
    return found


def steps(*todo):
    """Do some things in turn, and return what each gave."""

    def publish(topic, kind, fields):
        connected(topic, kind).publish(filled(get_message_class(kind)(), fields))

    def run(package, program, *words):
        from roslib.packages import find_node

        done = subprocess.run([find_node(package, program)[0], *words], capture_output=True, text=True)
        return [done.returncode, done.stdout + done.stderr]

    def types():
        return dict(rosgraph.Master("/probe").getTopicTypes())

    join()
    verbs = {"call": call, "hear": hear, "publish": publish, "sleep": rospy.sleep, "run": run, "types": types}
    return [plain(verbs[verb](*arguments)) for verb, *arguments in todo]


def approach(clearance):
    """Drive forwards until the scan shows a wall within `clearance`. Return that range, and where TF has the lidar."""
    import tf2_ros
    from geometry_msgs.msg import Twist, Vector3
    from sensor_msgs.msg import LaserScan

    join()
    tf2_ros.TransformListener(buffer := tf2_ros.Buffer())
    commands, scans = connected("/cmd_vel", "geometry_msgs/Twist"), []
    rospy.Subscriber("/scan", LaserScan, scans.append)
    while not scans or scans[-1].ranges[0] > clearance:
        commands.publish(Twist(linear=Vector3(0.2 * bool(scans), 0, 0)))
        rospy.sleep(0.05)
    commands.publish(Twist())
    rospy.sleep(1.0)
    scan = scans[-1]
    lidar, wheel = (
        buffer.lookup_transform("odom", frame, scan.header.stamp, rospy.Duration(20)).transform.translation
        for frame in (scan.header.frame_id, "wheel_left_link")
    )
    true = call("/gazebo/get_model_state", "gazebo_msgs/GetModelState", {"model_name": "turtlebot3"})
    return {
        **{"range": scan.ranges[0], "lidar": plain(lidar), "wheel": plain(wheel), "true": plain(true.pose.position)},
        "numbers": [each.header.seq for each in scans],
        "stamps": [each.header.stamp.to_sec() for each in scans],
        "imu": plain(hear("/imu", "sensor_msgs/Imu")),
    }


def goals(action, kind, sent):
    """Send goals, each with the seconds after which to go on, or with "wait" or "cancel". Return how each ended."""
    import actionlib

    join()
    client, handles, feedback = actionlib.ActionClient(action, get_message_class(f"{kind}Action")), [], []
    while not client.wait_for_server(rospy.Duration(1)):
        pass

    def wait():
        while handles[-1].get_comm_state() != actionlib.CommState.DONE:
            time.sleep(0.02)

    for fields, then in sent:
        feedback.append(heard := [])
        goal = filled(get_message_class(f"{kind}Goal")(), fields)
        handles.append(client.send_goal(goal, feedback_cb=lambda _, each, heard=heard: heard.append(plain(each))))
        if then == "cancel":
            rospy.sleep(0.3)
            handles[-1].cancel()
        wait() if isinstance(then, str) else rospy.sleep(then)
    return [
        {"status": handle.get_goal_status(), "result": plain(handle.get_result()), "feedback": heard}
        for handle, heard in zip(handles, feedback)  # noqa: B905
    ]


def mapped(namespace):
    """Wait until the map has cells, and return them with what its other topics hold."""
    from sensor_msgs.point_cloud2 import read_points

    join()
    while not (cloud := hear(f"{namespace}/octomap_point_cloud_centers", "sensor_msgs/PointCloud2")).width:
        time.sleep(0.2)
    return {
        "cells": list(read_points(cloud)),
        "frame": cloud.header.frame_id,
        "latched": cloud._connection_header["latching"],
        "tree": plain(hear(f"{namespace}/octomap_binary", "octomap_msgs/Octomap")),
        "served": plain(call(f"{namespace}/octomap_full", "octomap_msgs/GetOctomap").map.header),
        "grid": plain(hear(f"{namespace}/projected_map", "nav_msgs/OccupancyGrid").info),
        "cubes": len(hear(f"{namespace}/occupied_cells_vis_array", "visualization_msgs/MarkerArray").markers[0].points),
    }


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*map(json.loads, sys.argv[2:]))))
