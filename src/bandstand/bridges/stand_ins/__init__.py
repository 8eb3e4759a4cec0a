"""What answers in Gazebo's place under ``bandstand exec``: its programs, its ROS packages and its stock worlds."""
