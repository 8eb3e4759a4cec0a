"""`WorldControl`, which pauses, steps, resets and paces a world as gz-sim's services do, and keeps its statistics."""

from collections import deque
from math import inf
from time import monotonic, time_ns

from bandstand.bridges.ros2.session import reason
from bandstand.bridges.stand_ins.gz_tools.entities import xyz
from bandstand.core.simulation import Simulation
from bandstand.core.snapshot import Snapshot
from bandstand.messages.gz.schema import Fields
from bandstand.support.arguments import bounded, vector
from bandstand.support.errors import InputError
from bandstand.support.phrases import in_words

_AT_ONCE = 0.1
"""The simulated seconds of a request that are taken before it is answered. The rest go at the world's pace."""
_LONGEST_TURN = 0.1
"""The wall seconds for which stepping goes on before all else is attended to."""
_VISITS = 50
"""Over how many visits the real-time factor is averaged."""


def time_fields(nanoseconds: int) -> Fields:
    """Return a ``gz.msgs.Time``."""
    return dict(zip(("sec", "nsec"), divmod(nanoseconds, 10**9), strict=True))


class WorldControl:
    """Steers the clock. Steps that are asked for are taken while the run itself stays paused."""

    def __init__(self, sim: Simulation) -> None:
        self._sim, self._control = sim, sim.runtime.control
        self._start: Snapshot | str
        try:
            self._start = sim.snapshot()
        except Exception as error:  # a plugin whose state cannot be saved still runs
            self._start = reason(error)
        self._steps_left, self._stepped_until = 0, 0.0
        self._visited, self._real_time = monotonic(), 0.0
        self._recent: deque[tuple[float, int]] = deque(maxlen=_VISITS)

    def control(self, request: Fields) -> None:
        """Carry out a ``gz.msgs.WorldControl``. As in Gazebo, one that does not say ``pause`` sets the world going."""
        sim, reset, paused = self._sim, request.get("reset", {}), bool(request.get("pause"))
        if request.get("seed") or (reset.get("model_only") and not reset.get("all")):
            raise InputError("neither a new seed nor model_only can be had, as in gz-sim. Ask for reset: {all: true}.")
        if reset.get("all") or reset.get("time_only"):
            if isinstance(self._start, str):
                raise InputError(f"the world cannot be reset, since its start could not be saved: {self._start}")
            sim.restore(self._start)
            self._steps_left, self._real_time = 0, 0.0
        goal = request.get("run_to_sim_time", {})
        ahead = goal.get("sec", 0) * 10**9 + goal.get("nsec", 0) - sim.runtime.time_ns
        steps = request.get("multi_step") or int(request.get("step", 0))
        if paused:
            self._steps_left = self._steps_left + steps if steps else 0
        else:
            self._steps_left = max(-(-ahead // sim.runtime.step_ns), 0)
        self._control.paused = paused or self._steps_left > 0
        self._take(max(round(_AT_ONCE / sim.step_size), 1), inf)
        self._stepped_until = monotonic()

    def set_physics(self, request: Fields) -> None:
        """Change the pace and gravity. A request for anything else that differs is refused whole."""
        step, known = self._sim.step_size, ("header", "gravity", "real_time_factor", "max_step_size", "enable_physics")
        if abs((request.get("max_step_size") or step) - step) > 1e-9:
            raise InputError(f"the step stays at {step:g} s while a world runs. Change <max_step_size> in its file.")
        if others := [name for name, value in request.items() if value and name not in known]:
            raise InputError(f"{in_words(others)} cannot change while a world runs. Gravity and real_time_factor can.")
        factor = request.get("real_time_factor")
        rate = self._control.rate if factor is None else bounded(factor, "real_time_factor", at_least=0) or None
        if "gravity" in request:
            self._sim.set_gravity(vector(xyz(request["gravity"]), "gravity"))
        self._control.rate = rate

    def stop(self, request: Fields) -> None:
        """Carry out a ``gz.msgs.ServerControl``, of which gz-sim too knows only ``stop``."""
        if not request.get("stop"):
            raise InputError("the server takes only stop: true.")
        self._control.interrupted = True

    def attend(self) -> None:
        """Keep the wall clock, and take the steps that have become due."""
        now, control = monotonic(), self._control
        self._real_time += now - self._visited if self._running else 0.0
        self._visited = now
        self._recent.append((now, control.steps_driven))
        if not control.paused:
            self._steps_left = 0
        elif self._steps_left:
            wall_step = self._sim.step_size / (control.rate or inf)
            self._stepped_until = max(self._stepped_until, now - max(2 * _LONGEST_TURN, wall_step))
            due = int((now - self._stepped_until) / wall_step + 1e-6) if wall_step else self._steps_left
            self._stepped_until += wall_step * self._take(due, _LONGEST_TURN)

    def clock(self) -> Fields:
        """Return the ``gz.msgs.Clock`` of this moment."""
        times = {"system": time_ns(), "real": round(self._real_time * 1e9), "sim": self._sim.runtime.time_ns}
        return {name: time_fields(each) for name, each in times.items()}

    def statistics(self) -> Fields:
        """Return the ``gz.msgs.WorldStatistics`` of this moment."""
        sim, clock, (then, steps) = self._sim, self.clock(), self._recent[0] if self._recent else (0.0, 0)
        factor = (self._control.steps_driven - steps) * sim.step_size / max(monotonic() - then, 1e-3)
        return {
            "sim_time": clock["sim"],
            "real_time": clock["real"],
            "paused": not self._running,
            "iterations": sim.steps,
            "real_time_factor": factor if self._running else 0.0,
            "step_size": time_fields(sim.runtime.step_ns),
            "stepping": self._steps_left > 0,
        }

    @property
    def _running(self) -> bool:
        return self._steps_left > 0 or not self._control.paused

    def _take(self, most: int, wall_seconds: float) -> int:
        wanted, taken, until = min(most, self._steps_left), 0, monotonic() + wall_seconds
        left, self._steps_left = self._steps_left, 0  # so that a failure is not met again
        while taken < wanted and monotonic() < until:
            self._sim.runtime.take_steps(steps := min(wanted - taken, 10))
            self._control.steps_driven += steps
            taken += steps
        self._steps_left = left - taken
        return taken
