"""Measures a sensor's noise from a log of it at rest."""
