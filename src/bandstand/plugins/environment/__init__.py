"""Plugins for wind, aerodynamics, buoyancy and scripted actors."""
