"""The ROS 2 bridge, which makes a simulation a node with its topics, services and actions."""
