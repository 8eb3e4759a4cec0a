"""Real rclpy nodes, some with faults. Each says when it is ready, and then spins.

patients.py JOB
"""

import sys

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Imu


def named(name, sim_time):
    return rclpy.create_node(name, parameter_overrides=[Parameter("use_sim_time", value=sim_time)])


def healthy():
    node = named("healthy", True)
    node.create_subscription(Imu, "/imu", id, 10)
    node.create_publisher(Twist, "/cmd_vel", 10)
    return node


def faulty():
    node = named("faulty", False)
    node.create_subscription(Imu, "/imu", id, QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
    node.create_publisher(TwistStamped, "/cmd_vel", 10)
    return node


if __name__ == "__main__":
    rclpy.init()
    patient = globals()[sys.argv[1]]()
    print("ready", flush=True)
    rclpy.spin(patient)
