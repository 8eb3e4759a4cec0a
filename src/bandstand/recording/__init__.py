"""Writes runs to MCAP files, and reads those and other ROS 2 bags back."""
