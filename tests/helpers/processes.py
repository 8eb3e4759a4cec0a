"""Watching processes that a test started."""

import subprocess


def alive(pid):
    """A zombie has ended, and only waits to be reaped."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")
