"""The goals that a scenario sends to ROS nodes, and the checks of what truly came of them."""
