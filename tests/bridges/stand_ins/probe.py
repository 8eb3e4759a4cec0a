"""Jobs for a real rclpy node of any release, which needs only ROS's common interfaces. Each prints JSON.

probe.py JOB ARGUMENTS_AS_JSON…
"""

import json
import sys
import time
from contextlib import suppress
from importlib import import_module

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OF_ROS = {"/rosout", "/parameter_events"}
TRANSIENT = DurabilityPolicy.TRANSIENT_LOCAL


def kind(name):
    package, folder, own = name.split("/")
    return getattr(import_module(f"{package}.{folder}"), own)


def until(poll, meanwhile=lambda: None):
    deadline = time.monotonic() + 200
    while not (found := poll()):
        assert time.monotonic() < deadline, "it never happened"
        meanwhile()
        rclpy.spin_once(node, timeout_sec=0.05)
    return found


def collect(name, topic):
    messages = []
    node.create_subscription(kind(name), topic, messages.append, qos_profile_sensor_data)
    return messages


def seconds(stamp):
    return stamp.sec + stamp.nanosec / 1e9


def graph(*awaited):
    """Return each topic's publishers, once the awaited ones have some and their nodes are known."""

    def publishers(topic):
        return [
            {
                "node": f"{each.node_namespace.rstrip('/')}/{each.node_name}",
                "type": each.topic_type,
                "reliable": each.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
                "latched": each.qos_profile.durability == TRANSIENT,
            }
            for each in node.get_publishers_info_by_topic(topic)
        ]

    until(lambda: all((found := publishers(topic)) and "UNKNOWN" not in str(found) for topic in awaited))
    topics = {topic for topic, _ in node.get_topic_names_and_types()} - OF_ROS
    return {topic: publishers(topic) for topic in topics}


def drive(command_topic, odometry_topic, stamped=False):
    """Ask for 0.3 m/s and 0.5 rad/s, and return the odometry's twist and frame once it has moved for a second."""
    odometry = collect("nav_msgs/msg/Odometry", odometry_topic)
    message = kind("geometry_msgs/msg/TwistStamped" if stamped else "geometry_msgs/msg/Twist")()
    twist = message.twist if stamped else message
    twist.linear.x, twist.angular.z = 0.3, 0.5
    commands = node.create_publisher(type(message), command_topic, 10)
    until(lambda: odometry and odometry[-1].twist.twist.linear.x > 0.1, lambda: commands.publish(message))
    began = seconds(odometry[-1].header.stamp)
    until(lambda: seconds(odometry[-1].header.stamp) > began + 1, lambda: commands.publish(message))
    last = odometry[-1]
    return [last.twist.twist.linear.x, last.twist.twist.angular.z, last.header.frame_id]


def first(name, topic, *path):
    """Return a field of the first message."""
    value = until(lambda found=collect(name, topic): found)[0]  # noqa: B008
    for field in path:
        value = getattr(value, field)
    return value.tolist() if hasattr(value, "tolist") else value


def time_of_first(name, topic):
    messages = collect(name, topic)
    print("listening", flush=True)
    until(lambda: messages)
    return time.time()


def hear_all(count):
    """Subscribe to all that is published, once that is so many topics, and go on until Ctrl-C."""

    def published():
        listed = node.get_topic_names_and_types()
        return [(name, types[0]) for name, types in listed if node.count_publishers(name) and name not in OF_ROS]

    until(lambda: len(published()) >= count)
    heard = set()
    for topic, name in published():
        node.create_subscription(kind(name), topic, lambda _, topic=topic: heard.add(topic), 10, raw=True)
    until(lambda: len(heard) >= count)
    print("heard", flush=True)
    spin()


def spin():
    with suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        rclpy.spin(node)


def call(name, service):
    client = node.create_client(kind(name), service)
    until(client.service_is_ready)
    until(client.call_async(kind(name).Request()).done)


def pause_and_compare(joint_topic):
    """Pause, and return the standing clock and the stamp of the last joint state."""
    clock, states = collect("rosgraph_msgs/msg/Clock", "/clock"), collect("sensor_msgs/msg/JointState", joint_topic)
    until(lambda: clock and states)
    call("std_srvs/srv/Empty", "/pause_physics")
    until(lambda: len(clock) > 5 and clock[-1] == clock[-5])
    return [seconds(clock[-1].clock), seconds(states[-1].header.stamp)]


def ticks_about_a_reset():
    """Return the times that the clock has told, with a call of ``/reset_world`` in their midst."""
    clock = collect("rosgraph_msgs/msg/Clock", "/clock")
    until(lambda: len(clock) > 5)
    call("std_srvs/srv/Empty", "/reset_world")
    enough = len(clock) + 5
    until(lambda: len(clock) > enough)
    return [seconds(each.clock) for each in clock]


def keep_publishing(name, topic, text=None):
    message = kind(name)() if text is None else kind(name)(data=text)
    publisher = node.create_publisher(kind(name), topic, LATCHED)
    publisher.publish(message)
    spin()


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("probe")
    print(json.dumps(globals()[sys.argv[1]](*map(json.loads, sys.argv[2:]))), flush=True)
    rclpy.try_shutdown()
