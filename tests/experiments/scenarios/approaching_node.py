"""A plain rclpy node, which drives up to half a metre from what is ahead. It knows nothing of bandstand.

approaching_node.py WHEN[-HOW]

WHEN it commands is on each scan, by a timer on its own clock, or by one on the wall's. HOW it dawdles is in `DAWDLING`.
As a `script`, it drives blindly at 0.5 m/s for a second of sleep, from its first scan on. As a `stream`, it
commands that 20 times, with a sleep after each. As a `loop`, it takes turns to spin once, command and sleep.
"""

import random
import sys
import threading
import time
from contextlib import suppress

import rclpy
from geometry_msgs.msg import Twist
from rclpy.clock import Clock
from sensor_msgs.msg import LaserScan

DAWDLING = {
    "": lambda: None,
    "sleep": lambda: time.sleep(random.uniform(0, 0.1)),
    "event": lambda: threading.Event().wait(0.1),
    "hang": lambda: time.sleep(1000),
}


def command():
    if how == "silent":
        return
    DAWDLING[how]()
    twist = Twist()
    twist.linear.x = min(2 * (ranges[-1] - 0.5), 0.8) if ranges else 0.0
    commands.publish(twist)


def heard(scan):
    ranges.append(scan.ranges[0])
    if when == "scan":
        command()


when, _, how = sys.argv[1].partition("-")
rclpy.init()
node, ranges = rclpy.create_node("approaching"), []
commands = node.create_publisher(Twist, "/cmd_vel", 10)
node.create_subscription(LaserScan, "/scan", heard, 10)
if when in ("script", "stream"):
    while not ranges:
        rclpy.spin_once(node)
    forward, repeats = Twist(), 1 if when == "script" else 20
    forward.linear.x = 0.5
    for _ in range(repeats):
        commands.publish(forward)
        time.sleep(1 / repeats)
    commands.publish(Twist())
elif when == "loop":
    while rclpy.ok():
        rclpy.spin_once(node, timeout_sec=0)
        command()
        time.sleep(0.05)
elif when != "scan":
    node.create_timer(0.05, command, clock=Clock() if when == "wall" else None)
with suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
    rclpy.spin(node)
