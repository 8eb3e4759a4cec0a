"""Publishers of the topics that the bridge makes itself, such as the clock. They work only while ROS listens."""

from collections.abc import Callable
from time import monotonic

from bandstand.bridges.ros2.routes import CLOCK, Route
from bandstand.bridges.ros2.session import BridgeSession
from bandstand.bridges.ros2.transport import Qos
from bandstand.core.scheduler import Cadence, Phase
from bandstand.messages import Message, Time
from bandstand.messages.cdr import encode
from bandstand.messages.classes import message_class

CLOCK_RATE = 200.0
_CLOCK_REPEAT = 0.1
"""In wall seconds, while time stands still, for nodes that start then."""

Measure = Callable[[Time], Message]


def now(session: BridgeSession) -> Time:
    """Return simulated time as a stamp."""
    return Time(*divmod(session.sim.runtime.time_ns, 10**9))


class PeriodicPublisher:
    """Publishes what `measure` returns for the present stamp, at `rate` Hz of simulated time."""

    def __init__(
        self,
        session: BridgeSession,
        topic: str,
        kind: str,
        rate: float,
        measure: Measure,
        qos: Qos,
        phase: Phase = Phase.MEASURE,
    ) -> None:
        self._session, self._measure = session, measure
        self._told, self._told_at = -1, 0.0
        self._writer = session.transport.writer(topic, kind, qos)
        self._task = session.sim.runtime.scheduler.task(self.send, Cadence(rate, session.sim.runtime.step_ns), phase)

    def survey(self) -> None:
        """Start publishing if the topic has a subscriber, and otherwise stop."""
        scheduler = self._session.sim.runtime.scheduler
        (scheduler.start if self._writer.listeners() else scheduler.stop)(self._task)

    def send(self) -> None:
        """Measure and publish one message now."""
        self._writer.send(encode(self._measure(now(self._session))))
        self._told, self._told_at = self._session.sim.steps, monotonic()

    def catch_up(self) -> None:
        """Publish if steps have been taken since the last message."""
        if self._task.running and self._told != self._session.sim.steps:
            self.send()

    def close(self) -> None:
        """Stop, and withdraw the topic."""
        self._session.sim.runtime.scheduler.stop(self._task)
        self._writer.close()


class ClockPublisher(PeriodicPublisher):
    """Publishes ``/clock``: before the messages that are due with it, and after every stretch of steps."""

    def __init__(self, session: BridgeSession, route: Route) -> None:
        qos = Qos(depth=route.publisher_queue or 10, reliable=route.reliable is not False)
        rate = session.lockstep.clock_rate if session.lockstep else session.clock_rate or CLOCK_RATE
        super().__init__(session, route.ros, CLOCK, rate, message_class(CLOCK), qos, Phase.UPDATE)

    def catch_up(self) -> None:
        """Publish if steps have been taken since the last message, or if time has stood still for a while."""
        session = self._session
        if session.clock_rate and not (session.lockstep or session.sim.runtime.control.paused):
            return
        if monotonic() > self._told_at + _CLOCK_REPEAT:
            self._told = -1
        super().catch_up()


class LatchedPublisher:
    """Publishes one message, which subscribers get whenever they come, and again when `version` changes."""

    def __init__(
        self, session: BridgeSession, topic: str, kind: str, measure: Measure, version: Callable[[], object]
    ) -> None:
        self._session, self._topic, self._measure, self._version = session, topic, measure, version
        self._writer = session.transport.writer(topic, kind, Qos(depth=1, latched=True))
        self._sent: object = None

    def survey(self) -> None:
        """Publish if the topic has a subscriber, and the present version has not been sent."""
        if self._sent is not (version := self._version()) and self._writer.listeners():
            self._sent = version
            with self._session.surviving(self._topic):
                self._writer.send(encode(self._measure(now(self._session))))

    def close(self) -> None:
        """Withdraw the topic."""
        self._writer.close()
