"""A plain rclpy node. A goal to /errand drives at 0.25 m/s for `order` tenths of a second, and /ask counts goals.

errand_node.py STYLE, where a `liar` succeeds without driving.
"""

import sys

import rclpy
from geometry_msgs.msg import Twist
from rclpy.action import ActionServer, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger
from test_msgs.action import Fibonacci

rclpy.init()
style, node, orders = sys.argv[1], rclpy.create_node("errands"), []
wheels = node.create_publisher(Twist, "cmd_vel", 10)


def drive(speed):
    command = Twist()
    command.linear.x = 0.0 if style == "liar" else speed
    wheels.publish(command)


async def execute(goal):
    orders.append(goal.request.order)
    drive(0.25)
    over = Future()
    timer = node.create_timer(goal.request.order / 10, lambda: over.set_result(None), ReentrantCallbackGroup())
    await over
    timer.cancel()
    drive(0.0)
    goal.succeed()
    return Fibonacci.Result(sequence=orders)


def ask(_, response):
    response.success, response.message = bool(orders), f"{len(orders)} so far"
    return response


def consider(goal):
    return GoalResponse.ACCEPT if goal.order > 0 else GoalResponse.REJECT


server = ActionServer(node, Fibonacci, "errand", execute, goal_callback=consider)
node.create_service(Trigger, "ask", ask)
try:
    rclpy.spin(node)
except BaseException:
    sys.exit()
