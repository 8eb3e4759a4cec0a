"""Logs for tests to read."""

import numpy as np


def table(path, **columns):
    rows = np.column_stack(np.broadcast_arrays(*columns.values()))
    np.savetxt(path, rows, "%.17g", ",", header=",".join(columns), comments="", encoding="utf-8")
    return path
