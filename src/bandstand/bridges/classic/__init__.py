"""What Gazebo Classic's system plugins do, apart from the messages of any release of ROS."""
