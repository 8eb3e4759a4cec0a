"""Actuators and controllers."""
