"""What ``bandstand doctor`` does: it finds out why ROS 2 nodes and a simulator do not see each other."""
