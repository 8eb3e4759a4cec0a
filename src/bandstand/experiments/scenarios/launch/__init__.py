"""A launch file as a scenario's world and controller."""
