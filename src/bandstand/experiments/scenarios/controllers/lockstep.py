"""Runs a scenario whose controller is a lock-step client, which moves time."""

from collections.abc import Callable
from contextlib import ExitStack
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any

from bandstand.bridges.lockstep.server import LockstepServer
from bandstand.bridges.lockstep.session import LockstepSession
from bandstand.bridges.lockstep.wire import TOKEN_VARIABLE
from bandstand.core.signals import Change
from bandstand.core.simulation import Simulation
from bandstand.experiments.scenarios.controllers.process import Process
from bandstand.experiments.scenarios.controllers.spec import ControllerSpec
from bandstand.experiments.scenarios.timeline import Timeline
from bandstand.support.errors import Error, InputError

_LAST_WORDS = 10.0
"""The wall seconds that a client gets, after the last step, to leave or to ask for more."""


class _Session(LockstepSession):
    """It takes no step past the scenario's last, and keeps what goes wrong in one."""

    def __init__(self, timeline: Timeline, abandoned: Callable[[], bool]) -> None:
        super().__init__(timeline.sim, abandoned)
        self._timeline, self.end, self.met, self.wants_more = timeline, timeline.end, False, False
        self.problem: Exception | None = None

    def begin(self, *, binary_numbers: bool) -> bytes:
        self.met = True
        return super().begin(binary_numbers=binary_numbers)

    def _change(self, changes: list[Change], command: dict[str, Any], duration: float | None, *, risky: bool) -> None:
        for action in self._timeline.before_setting if risky else ():
            action()
        super()._change(changes, command, duration, risky=risky)

    def _take(self, steps: int) -> bool:
        left = self.end - self._sim.steps
        self.wants_more |= steps > 0 and not left
        try:
            return super()._take(min(steps, left))
        except Exception as error:
            self.problem, self._sim.runtime.control.interrupted = self.problem or error, True
            return False

    def op_reset(self, seed: Any = None) -> None:
        """Many clients begin with a reset. Before the first step it has nothing to undo but the randomisation."""
        if self._sim.steps:
            raise InputError("a scenario is one run, so it cannot be reset.")

    def op_restore(self, snapshot: Any) -> None:
        raise InputError("a scenario is one run, so it cannot go back to a snapshot.")


class _ClientWatchdog:
    """Ends the serving once the client has finished, has failed, or wants steps past the scenario's last."""

    def __init__(self, sim: Simulation, session: _Session, process: Process) -> None:
        self._sim, self._session, self._process = sim, session, process
        self._leave_at = inf

    def between_steps(self) -> None:
        if not self._session.met:
            self._process.still_starting("connect")
        elif self._session.wants_more or monotonic() > self._leave_at or self._has_finished():
            self._sim.runtime.control.interrupted = True
        elif self._sim.steps >= self._session.end:
            self._leave_at = min(self._leave_at, monotonic() + _LAST_WORDS)

    def _has_finished(self) -> bool:
        try:
            return self._process.has_finished()
        except Error as error:
            self._session.problem = error
            return True

    def close(self) -> None:
        self._sim.runtime.control.interrupted = False
        self._sim.runtime.control.detach(self)


def run_in_lockstep(timeline: Timeline, controller: ControllerSpec, folder: Path, log: Path | None) -> None:
    """Serve up to the last step. If the client leaves before, and without an error, its last commands hold."""
    sim, end = timeline.sim, timeline.end
    sim.step(0)
    with ExitStack() as opened:
        server = LockstepServer(sim, "127.0.0.1", 0)
        opened.callback(server.close)
        session = server.session = _Session(timeline, server.client_has_gone)
        facts = {"port": server.port, "seed": sim.seed, "duration": round(end * sim.step_size, 9)}
        process = Process(controller, folder, facts, {TOKEN_VARIABLE: None}, log)
        opened.callback(process.close)
        sim.runtime.control.attach(watcher := _ClientWatchdog(sim, session, process))
        opened.callback(watcher.close)
        server.serve()
        if session.problem:
            raise session.problem
    sim.step(end - sim.steps)
