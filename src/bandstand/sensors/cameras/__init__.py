"""Cameras of every kind, and the plugins that give objects labels and temperatures."""
