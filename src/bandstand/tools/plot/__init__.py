"""Plots and tables from recordings."""
