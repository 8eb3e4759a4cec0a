"""Drivers, which send goals to a robot's controllers: in this simulation, or over ROS 2."""
