"""Gazebo Classic's world plugins, whose services read and change the state and properties of what is in a world."""
