"""Waiting for another thread or process."""

import time


def until(condition, meanwhile=lambda: time.sleep(0.01), seconds=240):
    """Return the condition's first true value. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        meanwhile()
    return value
