"""ROS 1: the transport on rospy, and what Gazebo Classic offers there."""
