"""`NodePacer`, which decides for a lock-step when the nodes' own clocks move, stand or go at real time."""

import time
from time import monotonic

from bandstand.bridges.node_clocks import NodeClocks

_DISCOVERY = 2.0
"""The wall seconds for which a run keeps to real time after a node has started. Discovery takes real time."""
_STANDING, _GOING = 3.0, 1.0
"""In a long wait, the clocks stand and go by turns for these wall seconds, since some work is timed by them."""
_A_STREAM, _STREAM_SPAN = 5, 5.0
"""So many strays on one topic, within so many wall seconds, are no accident."""
_LOOKS_PER_WAIT, _LONGEST_USUAL_WAIT, _WAITS_REMEMBERED = 6, 3e-3, 20


class NodePacer:
    """Moves some `clocks` with the simulation's steps."""

    def __init__(self, clocks: NodeClocks, step_ns: int) -> None:
        self.clocks, self._step_ns = clocks, step_ns
        self._steps, self._moved_at, self._usual_wait = 0, 0.0, 0.0
        self._strays: dict[object, list[float]] = {}

    def advance_to(self, steps: int) -> None:
        """Move the clocks on, given all the steps that have been taken since time started."""
        span, self._steps = (steps - self._steps) * self._step_ns, steps
        if self.clocks.since_last_node() < _DISCOVERY:
            time.sleep(max(self._moved_at + span / 1e9 - monotonic(), 0.0))
        self._moved_at = monotonic()
        self.clocks.advance(span)

    @property
    def look_period(self) -> float:
        """The wall seconds between two looks at busy nodes. Each look takes processor time from them."""
        return self._usual_wait / _LOOKS_PER_WAIT

    def note_wait(self, seconds: float) -> None:
        """Learn how long the nodes have just worked."""
        self._usual_wait += (min(seconds, _LONGEST_USUAL_WAIT) - self._usual_wait) / _WAITS_REMEMBERED

    def endure(self, waited: float) -> None:
        """Let some time pass for nodes that have now worked for so many wall seconds on one step."""
        self.clocks.standing = waited % (_STANDING + _GOING) < _STANDING

    def is_stream(self, topic: object) -> bool:
        """Note a stray, and return whether they keep coming while the clocks stand. DDS resends a few by real time."""
        recent = [each for each in self._strays.get(topic, ()) if each > monotonic() - _STREAM_SPAN]
        self._strays[topic] = recent = [*recent, monotonic()] if self.clocks.standing else recent
        return len(recent) >= _A_STREAM
