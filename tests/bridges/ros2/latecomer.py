"""In a network namespace of its own, publishes on the cyclonedds back end until a late Fast DDS node has heard it.

latecomer.py OUTER_NAMESPACE DOMAIN
"""

import fcntl
import socket
import struct
import sys
import time
from contextlib import closing

from helpers.ros2_peers import start_node
from helpers.waiting import until

from bandstand.bridges.relay.surroundings import network
from bandstand.bridges.ros2.transport import Discovery, Qos, open_transport
from bandstand.messages.cdr import encode
from bandstand.messages.classes import message_class

LATE = 40
"""In seconds. By default, Cyclone stops calling at a silent port after 30."""
SET_FLAGS, UP_WITH_MULTICAST = 0x8914, 0x1009

if __name__ == "__main__":
    assert network() != int(sys.argv[1]), "a node with the range SUBNET must not start on the machine's own network"
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP_WITH_MULTICAST))
    with closing(open_transport("cyclonedds", "early", "", Discovery(domain=int(sys.argv[2])))) as transport:
        writer = transport.writer("/depth", "sensor_msgs/msg/Image", Qos())
        transport.keep_up()
        time.sleep(LATE)
        variables = {"ROS_DOMAIN_ID": sys.argv[2], "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
        with start_node(variables, "watch_images", "/depth") as node:
            try:
                until(writer.listeners, seconds=60)
                for _ in range(50):  # the node may match a little later than we do
                    writer.send(encode(message_class("sensor_msgs/msg/Image")()))
                    time.sleep(0.05)
                print("heard", node.stdout.readline())
            finally:
                node.kill()
