"""Gazebo's own message types: their fields, their text format, and their forms in ROS."""
