"""`NodeSettling`, which decides for a lock-step when the nodes have finished starting, so that time may."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic

from bandstand.bridges.connection import ConnectionLostError
from bandstand.bridges.idleness import ProcessWatch
from bandstand.bridges.ros2.held_transport import HeldReader, Traffic

SETTLING = 1.0
"""The wall seconds for which nothing may change in ROS before time starts."""
_DISCOVERY = 3.0
"""The wall seconds after which Fast DDS repeats an announcement that has been missed."""
_FAST_DDS = (b"/libfastrtps", b"/libfastdds")


class NodeSettling:
    """Looks at some `traffic` and at the processes of a `watch`. What never settles is given up after `patience` s.

    Attributes:
        ready: Says whether the nodes that the run needs have appeared. By default, any will do.
        awaits_discovery: Whether time also waits for the nodes to meet. It does anyway for several on Fast DDS.
        peers: How many subscribers or publishers each topic had, when that last changed.
    """

    def __init__(self, traffic: Traffic, watch: ProcessWatch | None, patience: float) -> None:
        self._traffic, self._watch, self._patience = traffic, watch, patience
        self.ready: Callable[[], bool] = lambda: any(number for _, number in traffic.peers())
        self.awaits_discovery = False
        self.peers: dict[tuple[str, str], int] = {}
        self._arrivals: dict[HeldReader, int] = {}
        self._requests, self._nodes, self._next_look = 0, set[str](), 0.0
        self._changed_at = self._quiet_since = self._met_at = monotonic()

    def is_over(self) -> bool:
        """Take another look, and return whether the nodes are there, have met, and have rested for a while."""
        traffic, watch, now = self._traffic, self._watch, monotonic()
        peers, requests = dict(traffic.peers()), sum(each.count for each in traffic.servers)
        if not self.ready():
            self._changed_at = self._met_at = now
        elif peers != self.peers:
            self._changed_at = now
        in_time = now < self._changed_at + self._patience
        if watch:
            watch.observe()
        have_met = self._changed_at != now and self._have_met(now)
        over = now > self._quiet_since + SETTLING and (not watch or watch.has_seen_enough())
        starting = requests != self._requests or (over and watch and watch.mostly_running())
        if self._changed_at == now or (in_time and starting):
            self.peers, self._requests, self._quiet_since = peers, requests, now
            self._arrivals = {each: each.count for each in traffic.readers}
            if watch:
                watch.forget()
            return False
        return over and (have_met or not in_time)

    def unprovoked(self) -> list[HeldReader]:
        """Return the readers on which commands have kept coming while nothing was sent."""
        return [each for each in self._traffic.readers if each.count > self._arrivals.get(each, 0) + 1]

    def _have_met(self, now: float) -> bool:
        """Whether no new node has been seen for as long as two may take to discover each other, while both rest."""
        if now > self._next_look:
            self._next_look = now + _DISCOVERY / 10
            self.awaits_discovery = self.awaits_discovery or self._count_on_fast_dds() > 1
            if self.awaits_discovery and not (names := self._node_names()) <= self._nodes:
                self._nodes, self._met_at = self._nodes | names, now
        return not self.awaits_discovery or now >= self._met_at + _DISCOVERY

    def _node_names(self) -> set[str]:
        names = set[str]()
        for transport in self._traffic.transports:
            with suppress(ConnectionLostError):  # a bridge that is leaving
                names.update(name for name in transport.node_names() if "/_" not in name)
        return names

    def _count_on_fast_dds(self) -> int:
        """Our own relays are left out, since the peers of their topics show whom they have met."""
        count, own = 0, {each.process for each in self._traffic.transports}
        for process in self._watch.processes - own if self._watch else ():
            with suppress(OSError):
                libraries = Path(f"/proc/{process}/maps").read_bytes()
                count += any(name in libraries for name in _FAST_DDS)
        return count
