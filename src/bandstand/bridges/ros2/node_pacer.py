"""`NodePacer`, which decides for a lock-step when the nodes' own clocks move, stand or go at real time."""

import time
from collections import Counter
from collections.abc import Sequence
from time import monotonic

from bandstand.bridges.node_clocks import NodeClocks
from bandstand.bridges.ros2.held_transport import Outgoing

_DISCOVERY = 2.0
"""The wall seconds for which a run keeps to real time after a node has started. Discovery takes real time."""
_STANDING, _GOING = 3.0, 1.0
"""In a long wait, the clocks stand and go by turns for these wall seconds, since some work is timed by them."""
_A_STREAM, _STREAM_SPAN = 5, 5.0
"""So many strays on one topic, within so many wall seconds, are no accident."""
_LONGEST_DELAY = 0.02
"""The simulated seconds for which a message may wait for the clock's next tick."""
_LARGEST_BUNCH = 5
"""So many messages on one topic may go together. It is the depth of ROS's queues for sensor data."""


class NodePacer:
    """Moves some `clocks` with the simulation's steps. ``/clock`` ticks at `clock_rate` hertz."""

    def __init__(self, clocks: NodeClocks, step_ns: int, clock_rate: float) -> None:
        self.clocks, self._step_ns, self._ticks_seldom = clocks, step_ns, 1 / clock_rate > _LONGEST_DELAY
        self._steps, self._moved_at = 0, 0.0
        self._strays: dict[object, list[float]] = {}

    def is_pressing(self, outbox: Sequence[Outgoing]) -> bool:
        """Return whether some messages cannot wait for the next tick, with which they would cost the nodes one turn."""
        if self._ticks_seldom or len(outbox) < _LARGEST_BUNCH:
            return self._ticks_seldom
        return max(Counter(each.topic for each in outbox).values()) >= _LARGEST_BUNCH

    def advance_to(self, steps: int) -> None:
        """Move the clocks on, given all the steps that have been taken since time started."""
        span, self._steps = (steps - self._steps) * self._step_ns, steps
        if self.clocks.since_last_node() < _DISCOVERY:
            time.sleep(max(self._moved_at + span / 1e9 - monotonic(), 0.0))
        self._moved_at = monotonic()
        self.clocks.advance(span)

    def endure(self, waited: float) -> None:
        """Let some time pass for nodes that have now worked for so many wall seconds on one step."""
        self.clocks.standing = waited % (_STANDING + _GOING) < _STANDING

    def is_stream(self, topic: object) -> bool:
        """Note a stray, and return whether they keep coming while the clocks stand. DDS resends a few by real time."""
        recent = [each for each in self._strays.get(topic, ()) if each > monotonic() - _STREAM_SPAN]
        self._strays[topic] = recent = [*recent, monotonic()] if self.clocks.standing else recent
        return len(recent) >= _A_STREAM
