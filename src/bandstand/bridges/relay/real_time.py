"""Lets bandstand's own programs leave the clock that ``bandstand exec --pace-nodes`` gives to all that it starts."""

import os

CLOCK = "BANDSTAND_NODE_CLOCK"
"""The variable that holds the path of that clock's shared page."""


def keep_real_time() -> None:
    """Go by real time from now on. Call it first of all, since the clocks may jump back."""
    if CLOCK in os.environ:
        import ctypes

        if leave := getattr(ctypes.CDLL(None), "bandstand_keep_real_time", None):
            leave()
