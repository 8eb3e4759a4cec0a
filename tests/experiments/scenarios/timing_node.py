"""A plain rclpy node, which writes down the simulated time at which each thing happens to it, in the file ``times``.

timing_node.py HOW

Beside its scans and a timer of 70 ms, it may watch time pass in one of the ways of `WAYS`.
"""

import sys
import threading
from contextlib import suppress

import rclpy
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan


def note(what):
    print(what, node.get_clock().now().nanoseconds // 10**6, file=times, flush=True)


def heard(_):
    note("scan")
    if 490 <= node.get_clock().now().nanoseconds // 10**6 < 590:
        WAYS[sys.argv[1]]()


def sleep():
    node.get_clock().sleep_for(rclpy.duration.Duration(seconds=0.035))
    note("woken")


def poll():
    raise StopAsyncIteration


WAYS = {
    "timers": lambda: (node.create_timer(0.23, lambda: note("late")), dormant.reset()),
    "sleep": lambda: threading.Thread(target=sleep).start(),
    "poll": poll,
    "topic": lambda: None,
}

rclpy.init()
node, times = rclpy.create_node("timing"), open("times", "w")  # noqa: PTH123, SIM115
node.create_subscription(LaserScan, "/scan", heard, 10)
node.create_timer(0.07, lambda: note("timer"))
dormant = node.create_timer(0.31, lambda: note("reset"))
dormant.cancel()
if sys.argv[1] == "topic":
    node.create_subscription(Clock, "/clock", lambda _: print("tick", file=times, flush=True), qos_profile_sensor_data)
with suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
    with suppress(StopAsyncIteration):
        rclpy.spin(node)
    while True:
        rclpy.spin_once(node)
        note("polled")
