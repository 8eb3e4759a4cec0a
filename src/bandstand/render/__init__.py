"""Ray casting and rasterising on the CPU, for sensors. The modules here import Numba, so import them late."""
