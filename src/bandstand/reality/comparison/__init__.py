"""Measures how far a simulated log is from a real one."""
