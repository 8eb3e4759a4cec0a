"""The relay and the stand-ins' programs on ROS 1's ``rospy``."""
