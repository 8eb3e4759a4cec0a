"""The sensors of hector_gazebo_plugins, which are plugins of a model."""
