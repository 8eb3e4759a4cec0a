"""Runs on ROS's own Python, and prints the types with which the relay has subscribed to one topic in turn.

retyping.py FOLDER_OF_THE_RELAY_PACKAGE ROUNDS
"""

import json
import sys
import time
from importlib import import_module

import rclpy

sys.path.insert(0, sys.argv[1])
endpoints, nodes = import_module("relay.endpoints"), import_module("relay.nodes")

rclpy.init()
node, types = nodes.SpinningNode("retyping", "", main=False), []
for kind in ["geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"] * int(sys.argv[2]):
    order = {"type": kind, "name": "/cmd_vel", "qos": {"depth": 1, "reliable": True, "latched": False}}
    subscription = endpoints.RclpySubscription(node, order, print)
    time.sleep(0.002)  # so that the listener takes it up
    types += [each.msg_type.__name__ for each in node.node.subscriptions]
    subscription.close()
node.close()
print(json.dumps(types))
