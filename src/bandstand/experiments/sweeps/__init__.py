"""Sweeps: one scenario run over a grid or random draws, with statistics and a report."""
