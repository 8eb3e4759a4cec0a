"""`NodeLockstep`, which makes the clock wait for unmodified ROS nodes, so that a run with them repeats to the bit.

After each step on which something is published, the messages go out one at a time, the clock last. After each, the
simulation waits until the nodes are idle, and until what they owe has come. Then their commands take effect, on that
very step. A command that comes at any other moment is a stray: its node goes by the wall clock. So does a node that
sleeps to let a command act, which it would never do if the clock waited for the sleep.

A tick of the clock that would make no node act is spared, where the nodes tell their timers' deadlines.

With `NodeClocks`, the nodes' wall clocks move on with each exchange, and stand still while the nodes work. Such a run
cannot repeat to the bit, so messages go out together with the next tick, and it waits once.
"""

import struct
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf
from time import monotonic

from bandstand.bridges.idleness import ProcessWatch, WatchedThread, process_name
from bandstand.bridges.node_clocks import NodeClocks
from bandstand.bridges.node_timers import NodeTimers
from bandstand.bridges.ros2.held_transport import HeldReader, HeldTransport, Outgoing, Traffic
from bandstand.bridges.ros2.node_pacer import NodePacer
from bandstand.bridges.ros2.node_settling import SETTLING, NodeSettling
from bandstand.bridges.ros2.timed_commands import CatchingUp, SleepWatch
from bandstand.bridges.ros2.transport import Transport
from bandstand.core.scheduler import Cadence, Phase
from bandstand.core.simulation import Simulation
from bandstand.messages.definitions import definitions_of
from bandstand.support.errors import Error, InputError
from bandstand.support.interruption import checkpoint

CLOCK_RATE, PATIENCE = 100.0, 30.0

_LISTENING = 0.25
"""The wall seconds for which it listens for strays, once the run is over."""
_MOST_AHEAD = 0.1
"""The simulated seconds by which a run may have passed the wall clock, when a node turns out to go by that."""
_STRAYS_PATIENCE = 0.1
"""The wall seconds of each wait, once that has happened. A loop that has no time to spare would never be idle."""
_A_STREAM = 5
"""So many commands on one topic, over a wait of `SETTLING`, are no answer to one message."""
_MOST_ROUNDS = 1000
_GLANCING = 0.02
"""The wall seconds for which the CPU time of paced nodes may stand in for a look at each thread."""
_SHORTEST_SLEEP, _SHORTEST_PACED_SLEEP, _LONGEST_SLEEP = 2e-5, 1e-4, 2e-3
"""Between two looks at busy nodes. Those of a paced stack work side by side, and each look takes a core from them."""


class NodeError(Error):
    """A node has fallen behind, or does not answer. The test is at fault then, and not the robot."""


@dataclass(frozen=True, slots=True, kw_only=True)
class NodeReport:
    """How a run with ROS nodes went.

    Attributes:
        rate: The simulated seconds for each wall second, without the nodes' start.
        lags: For each command topic, the most simulated seconds from a command's stamp to its effect. One without a
            stamp counts from the last message that the nodes were sent.
        repeatable: Whether every command came while the clock waited for it, so that none's step hung on wall time.
        doubt: Why it is not repeatable, if it is not.
    """

    rate: float
    lags: Mapping[str, float] = field(default_factory=dict)
    repeatable: bool = True
    doubt: str = ""

    def __str__(self) -> str:
        lags = ", ".join(f"{topic} {lag * 1000:.3g} ms" for topic, lag in self.lags.items()) or "no commands"
        repeating = "repeatable" if self.repeatable else f"not repeatable, since {self.doubt}"
        return f"{self.rate:.3g}× real time with the nodes; lag: {lags}; {repeating}."


class NodeLockstep:
    """Is the simulation's gate. Make it before the nodes of the bridge, which then pass through it.

    Args:
        sim: The simulation, with which it closes.
        clock_rate: How often ``/clock`` ticks, in hertz. The nodes' timers can be no finer.
        patience: The wall seconds after which a node that is still busy, or owes an answer, is a `NodeError`.
        answers: For a command topic, the topic to each of whose messages it owes one answer.
        clocks: The wall clocks of the nodes, if they are to follow simulated time. They close with it.

    Attributes:
        settling: What decides when time may start.
    """

    def __init__(
        self,
        sim: Simulation,
        *,
        clock_rate: float = CLOCK_RATE,
        patience: float = PATIENCE,
        answers: Mapping[str, str] | None = None,
        clocks: NodeClocks | None = None,
    ) -> None:
        self._sim, self.clock_rate, self._patience, self._answers = sim, clock_rate, patience, dict(answers or {})
        self._pacer = NodePacer(clocks, sim.runtime.step_ns, clock_rate) if clocks else None
        self._outrun: NodeError | None = None
        self._watch = ProcessWatch(sleep_is_rest=bool(clocks)) if ProcessWatch.is_possible() else None
        self._traffic, self._servers = Traffic(self._note_command), list[Callable[[], object]]()
        self.settling = NodeSettling(self._traffic, self._watch, patience)
        self._timers, self._told, self._told_at = NodeTimers(), 0, 0.0
        self._catching_up: CatchingUp | None = None
        self._visited_at = self._began = monotonic()
        self._started = self._ticked = self._has_strays = self._clock_was_heard = False
        self._doubt, self._lags, self._sent_at, self._first_step = "", dict[str, float](), 0, 0
        runtime = sim.runtime
        self._tick = runtime.scheduler.task(self._note_tick, Cadence(clock_rate, runtime.step_ns), Phase.UPDATE)
        runtime.scheduler.start(self._tick)
        runtime.control.gate = self
        runtime.control.attach(self)

    def watch(self, process: int) -> None:
        """Wait for a process too, and for all that it starts."""
        if self._watch:
            self._watch.add(process)

    def admit(self, transport: Transport, serve: Callable[[], object]) -> Transport:
        """Return what a node of the bridge must use for its `transport`. `serve` takes in its commands and requests."""
        held = HeldTransport(transport, self._traffic)
        self._servers.append(lambda: held in self._traffic.transports and serve())
        if transport.process:
            self.watch(transport.process)
        return held

    @property
    def running(self) -> bool:
        """Whether time passes, so that the nodes of the bridge must leave their work to `exchange`."""
        return self._started and not self._sim.runtime.control.paused

    def is_open(self) -> bool:
        """Return whether time may start: the nodes are there, and have rested and not changed for a while."""
        if not self._started:
            if self.settling.is_over():
                self._begin()
            self._visited_at = self._began = monotonic()
            self._first_step = self._sim.runtime.control.steps_driven
        self._hold(self.running)
        return self._started

    def is_due(self) -> bool:
        """Return whether the step that has just been taken must be followed by an `exchange`."""
        outbox = self._traffic.outbox
        if outbox and self._pacer and not self._answers:
            return self._ticked or self._pacer.is_pressing(outbox)
        return self._ticked or bool(outbox)

    def exchange(self) -> None:
        """Give the nodes this step's messages, and take their commands and requests, until neither side has more."""
        traffic, self._ticked = self._traffic, False
        self._clock_was_heard = self._clock_was_heard or any(w.is_clock and w.listeners() for w in traffic.writers)
        self._look_for_strays()
        if self._catching_up:
            self._catching_up.keep_pace()
        if self._pacer:
            self._pacer.advance_to(self._sim.runtime.control.steps_driven - self._first_step)
            if not traffic.outbox:
                self._wait({})
        for _ in range(_MOST_ROUNDS):
            if self._pacer:  # a filter that gets a scan before its transform may drop it
                traffic.outbox.sort(key=lambda each: not each.topic.endswith("/tf"))
            traffic.outbox.sort(key=lambda each: each.is_clock)
            while traffic.outbox:
                self._send(traffic.outbox.pop(0))
            for serve in self._servers:
                serve()
            if not traffic.outbox:
                return
        raise NodeError(f"the nodes and the simulation answer each other without end, at {self._sim.time:g} s.")

    def between_steps(self) -> None:
        """Notice nodes that join a run, and let messages pass freely while time stands still."""
        self._hold(self.running)
        if self._catching_up and (self._catching_up.is_done or not self.running):
            self._stop_catching_up()
        if self.running and self._pacer and self._watch:
            self._watch.reconsider_restless()
        elif self.running:
            for (what, topic), number in self._traffic.peers():
                if number > self.settling.peers.get((what, topic), 0):
                    self._doubt = self._doubt or f"a node {what} {topic} at about {self._sim.time:g} s"
        elif self._started:  # nor does a pause count in the rate
            self._began += monotonic() - self._visited_at
        if self._pacer and not self.running:
            self._pacer.clocks.standing = False
        self._visited_at = monotonic()

    def report(self) -> NodeReport:
        """Return how the run has gone so far."""
        wall, doubt = monotonic() - self._began, self._doubt
        if not doubt and not self._watch and self._lags.keys() - self._answers.keys():
            doubt = "only Linux tells when nodes are idle"
        if not doubt and self._watch and (restless := self._watch.restless()):
            doubt = f"a thread of {process_name(restless[0].process)} never rests, so the clock cannot wait for it"
        if not doubt and self._pacer:
            doubt = "the nodes' own timers began before time did"
        if not doubt and self._lags and not self._clock_was_heard:
            doubt = "no node has use_sim_time, so any time that they read is the wall's"
        rate = self._simulated() / wall if wall else 0.0
        return NodeReport(rate=rate, lags=dict(self._lags), repeatable=not doubt, doubt=doubt)

    def finish(self) -> NodeReport:
        """End a run: listen a little for commands that it has outrun, which are a `NodeError`, and then report."""
        rate, ahead = self.report().rate, self._ahead()
        if not self._has_strays:
            if self._pacer:
                self._pacer.clocks.standing = True
            time.sleep(_LISTENING)
            if stray := next((each for each in self._traffic.readers if each.pull()), None):
                self._note_stray(stray, ahead)
        if self._outrun:
            raise self._outrun
        return replace(self.report(), rate=rate)

    def close(self) -> None:
        """Let time pass freely again."""
        runtime = self._sim.runtime
        runtime.control.detach(self)
        runtime.scheduler.stop(self._tick)
        runtime.control.gate = None
        self._traffic.release()
        self._stop_catching_up()
        if self._pacer:
            self._pacer.clocks.close()
        if self._watch:
            self._watch.close()
            self._watch = None

    def _note_tick(self) -> None:
        self._ticked = True

    def _simulated(self) -> float:
        return (self._sim.runtime.control.steps_driven - self._first_step) * self._sim.step_size

    def _ahead(self) -> float:
        return self._simulated() - (monotonic() - self._began)

    def _hold(self, wanted: bool) -> None:
        if wanted:
            self._traffic.holding = True
        else:
            self._traffic.release()

    def _stop_catching_up(self) -> None:
        if self._catching_up:
            self._catching_up.close()
            self._catching_up = None

    def _begin(self) -> None:
        if self._watch:
            self._watch.adopt_habits()
        for command, sensed in self._answers.items():
            if command not in (topics := [each.topic for each in self._traffic.readers]):
                raise InputError(f"{command} cannot owe an answer: the simulation takes commands on {topics}.")
            if not any(each.topic == sensed and each.listeners() for each in self._traffic.writers):
                raise NodeError(f"{command} owes an answer to {sensed}, to which no node subscribes.")
        for reader in () if self._pacer else self.settling.unprovoked():
            self._note_stray(reader, 0.0)
        self._started = True

    def _send(self, outgoing: Outgoing) -> None:
        """Send one message, and wait for what it provokes. Whoever hears it has the time that every tick would give."""
        traffic, now = self._traffic, self._sim.runtime.time_ns
        spared, traffic.spared, self._sent_at = traffic.spared, None, now
        if outgoing.is_clock and self._can_spare(now):
            traffic.spared = outgoing
            return
        if spared and (not outgoing.is_clock or sum(self._clock_listeners()) > 1):  # one may hear from another first
            spared.send()
            self._wait({})
        owed = self._owed_for(outgoing.topic)
        outgoing.send()
        if owed or not ((self._has_strays or self._pacer) and traffic.outbox):
            self._wait(owed)
        if spared or outgoing.is_clock:
            self._told, self._told_at = now if outgoing.is_clock else self._told, monotonic()

    def _can_spare(self, now: int) -> bool:
        """A node may also look at its clock by the wall's, so it gets as many ticks a wall second as at real time."""
        if not self._watch or self._pacer or self._has_strays or (self._sim.runtime.control.rate or inf) <= 1:
            return False
        listeners, is_fresh = self._clock_listeners(), monotonic() < self._told_at + 1 / self.clock_rate
        if not is_fresh or len(listeners) != 1:
            return False
        return self._told < now < self._timers.next_deadline(self._watch.processes, listeners[0])

    def _clock_listeners(self) -> list[int]:
        return [number for each in self._traffic.writers if each.is_clock and (number := each.listeners())]

    def _owed_for(self, topic: str) -> dict[HeldReader, int]:
        """Return the count that each reader must reach, once a message has been sent."""
        owing = (each for each in self._traffic.readers if self._answers.get(each.topic) == topic)
        return {each: each.count + 1 for each in owing} if self._answers else {}

    def _busy(self) -> WatchedThread | str | None:
        """The order matters: what a node has sent wakes its receiver here before the node rests."""
        busy = self._watch and self._watch.busy()
        return busy or ("receiving" if any(each.is_receiving() for each in self._traffic.transports) else None)

    def _wait(self, owed: Mapping[HeldReader, int]) -> None:
        began, counts = monotonic(), None
        shortest = _SHORTEST_PACED_SLEEP if self._pacer else _SHORTEST_SLEEP
        sleeps = SleepWatch(each for each in self._traffic.readers if each.topic not in self._answers)
        if self._pacer:
            time.sleep(shortest)
        while True:
            glances = self._pacer and monotonic() < began + _GLANCING
            busy = "working" if glances and self._watch and self._watch.seems_working() else self._busy()
            sleeper = busy if isinstance(busy, WatchedThread) and not self._pacer and busy.is_napping() else None
            if not self._has_strays and (timed := sleeps.timed(sleeper, at_once=not self._clock_was_heard)):
                self._note_stray(timed, 0.0 if self._clock_was_heard else self._ahead())
                self._catching_up = CatchingUp(self._sim, timed, *sleeps.slept_on[timed])
            for reader in owed:
                reader.pull()
            unpaid = [reader for reader, count in owed.items() if reader.count < count]
            waited = monotonic() - began
            if not (busy or unpaid) or self._sim.runtime.control.interrupted:
                return
            if self._has_strays and (sleeper or waited > _STRAYS_PATIENCE) and not unpaid:
                return
            if waited > SETTLING:
                counts = counts or {each: each.count for each in self._traffic.readers}
                self._endure(waited, busy, unpaid, counts)
            time.sleep(min(max(waited / 20, shortest), _LONGEST_SLEEP))

    def _endure(self, waited: float, busy: object, unpaid: list[HeldReader], counts: Mapping[HeldReader, int]) -> None:
        """See whether a long wait can still end."""
        checkpoint()
        if self._pacer:
            self._pacer.endure(waited)
        for reader, count in counts.items():
            if not self._pacer and reader.pull() and reader.count >= count + _A_STREAM:
                self._note_stray(reader, self._ahead())
        if waited > self._patience and (unpaid or isinstance(busy, WatchedThread)):
            when = f"at {self._sim.time:g} s, after a wait of {self._patience:g} s"
            if isinstance(busy, WatchedThread) and not unpaid:  # or else it may be one that only stirs by chance
                raise NodeError(f"{process_name(busy.process)} has not finished its work {when}.")
            topic = unpaid[0].topic
            raise NodeError(f"{_publisher(unpaid[0])} has not answered {self._answers[topic]} on {topic} {when}.")
        if waited > 2 * self._patience:
            raise NodeError(f"the nodes have not come to rest at {self._sim.time:g} s, after a wait of {waited:.0f} s.")

    def _look_for_strays(self) -> None:
        if not any(each.has_arrivals() for each in self._traffic.transports):
            return
        for reader in self._traffic.readers:
            if reader.pull() and not self._has_strays and (not self._pacer or self._pacer.is_stream(reader)):
                self._note_stray(reader, self._ahead())
        for server in self._traffic.servers:
            if server.pull() and not self._pacer:
                self._doubt = self._doubt or f"{server.service} was called by the wall clock at {self._sim.time:g} s"

    def _note_stray(self, reader: HeldReader, ahead: float) -> None:
        """Hold the run to the wall clock from now on. If it has already run ahead of that, it is worthless."""
        control, self._has_strays = self._sim.runtime.control, True
        self._doubt = f"{_publisher(reader)} publishes {reader.topic} by the wall clock"
        control.rate = min(control.rate or inf, 1.0)
        if ahead > _MOST_AHEAD and self._pacer:  # it may be someone's joystick, so only a test ends in an error
            self._outrun = NodeError(f"the node fell behind: {self._doubt}, and its clock cannot be paced.")
        elif ahead > _MOST_AHEAD:
            raise NodeError(
                f"the node fell behind: {self._doubt}, and the run was {ahead:.3g} s ahead of that. Run at real time, "
                "or start the node with use_sim_time:=true, or say which topic it answers."
            )

    def _note_command(self, reader: HeldReader, data: bytes) -> None:
        now, stamp = self._sim.runtime.time_ns, _stamp(reader.kind, data)
        lag = (now - (stamp if 0 < stamp <= now else self._sent_at)) / 1e9 if self._started else 0.0
        self._lags[reader.topic] = max(self._lags.get(reader.topic, 0.0), lag)


def _publisher(reader: HeldReader) -> str:
    return next((f"the node {each.node}" for each in reader.publishers() if each.node), "a node")


def _stamp(kind: str, data: bytes) -> int:
    """Return the nanoseconds in a message's header, or 0. A trajectory's stamp is its start, and not its age."""
    with suppress(InputError, struct.error, IndexError):
        if definitions_of(kind)[kind].fields[0].type == "std_msgs/msg/Header" and "Trajectory" not in kind:
            seconds, nanoseconds = struct.unpack_from("<iI", data, 4)
            return int(seconds * 10**9 + nanoseconds)
    return 0
