"""A Gymnasium environment over any world."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from math import inf, isfinite
from typing import Any

import numpy as np

from bandstand.core.plugin_errors import PluginError
from bandstand.core.simulation import Simulation
from bandstand.experiments.randomisation import Randomisation
from bandstand.loading.load import load
from bandstand.loading.parameters import Parameters
from bandstand.support.arguments import bounded, number, whole_number
from bandstand.support.errors import InputError, SimulationError
from bandstand.support.extras import missing
from bandstand.support.finding_lines import log_findings

if not find_spec("gymnasium"):
    raise missing("learning", "learning needs Gymnasium")

import gymnasium

from bandstand.experiments.spaces import ActionVector, Observations, Observed

Judge = Callable[[Simulation, Any, Any], Any]
"""Takes the simulation, the observation after a step, and the step's action."""


class Environment(gymnasium.Env[Any, Any]):
    """Episodes in a world, each from a reset with parameters drawn afresh.

    Args:
        world: What `bandstand.load` takes, or a function that returns a simulation, which is then the environment's.
        observations: Signals by name, or functions of the simulation. As a dictionary, each with bounds or None.
        actions: Signals that can be commanded, each with its least and greatest value.
        reward: Of a step, as ``reward(sim, observation, action)``.
        terminated: Whether an episode has ended, with the same arguments.
        period: The simulated seconds for which an action holds. By default, ten steps of the physics.
        duration: The simulated seconds after which an episode is truncated, or None.
        randomise: Distributions over parameters, as `Randomisation` takes them.
        on_reset: Called with the simulation and the episode's random generator, after the randomisation.
        render_mode: ``"rgb_array"``, or None.
        options: For `bandstand.load`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        world: Any,
        *,
        observations: Sequence[Observed] | Mapping[Observed, Any],
        actions: Mapping[str, Any],
        reward: Judge,
        terminated: Judge | None = None,
        period: float | None = None,
        duration: float | None = 10.0,
        randomise: Mapping[str, Any] | Randomisation | None = None,
        on_reset: Callable[[Simulation, np.random.Generator], object] | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}.")
        for name, function in (("reward", reward), ("terminated", terminated or reward)):
            if not callable(function):
                raise InputError(f"{name} must be a function of (sim, observation, action), not {function!r}.")
        if callable(world) and options:
            raise InputError(f"a function makes the world, so give it {' and '.join(options)} itself.")
        self.randomisation = randomise if isinstance(randomise, Randomisation) else Randomisation(randomise)
        self.sim: Simulation = world() if callable(world) else load(world, **options)
        try:
            self.randomisation.check(self.sim)
            self._steps = 10 if period is None else _whole_steps(self.sim, period)
            self._observations, self._actions = Observations(self.sim, observations), ActionVector(self.sim, actions)
            if duration is not None:
                bounded(duration, "the duration", above=0)
        except BaseException:
            self.sim.close()
            raise
        log_findings(self.sim.runtime.findings.take_unshown())
        self.period = self._steps * self.sim.step_size
        self.observation_space, self.action_space = self._observations.space, self._actions.space
        self.metadata = {**self.metadata, "render_fps": 1 / self.period}
        self.render_mode, self._reward, self._terminated, self._on_reset = render_mode, reward, terminated, on_reset
        self._length = inf if duration is None else np.ceil(duration / self.period - 1e-9).item()
        self._left: float | None = None
        self._last: Any = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode: reset the world, draw its parameters, and call `on_reset`.

        Args:
            seed: Decides this episode and those that follow. By default, the sequence goes on.
            options: ``{"parameters": {...}}`` sets parameters after, and over, those drawn.

        Returns:
            The first observation, and a dictionary that has any values that were set under ``parameters``.
        """
        super().reset(seed=seed)
        sim = self.sim
        sim.reset(seed=int(self.np_random.integers(2**63)))
        values = self.randomisation.draw(sim, sim.seed) | dict((options or {}).get("parameters", {}))
        if values:
            Parameters(sim).set(values)
        if self._on_reset:
            self._on_reset(sim, self.np_random)
        self._actions.prepare()
        self._left, self._last = self._length, self._observations.read()
        return self._last, {"parameters": values} if values else {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Hold an action, clipped to its bounds, for one period.

        Args:
            action: The numbers of all `actions`, in their order and in the signals' SI units.

        Returns:
            The observation, the reward, whether the episode was terminated, whether it was truncated, and a dictionary.
                Physics that diverges truncates the episode, and the dictionary then has the reason under ``error``.

        Raises:
            SimulationError: A plugin has failed.
            InputError: The reward is not finite, or something that is observed has no value.
        """
        if self._left is None:
            raise InputError("there is no episode to step in. Call reset first.")
        sim = self.sim
        action = self._actions.give(action)
        try:
            sim.runtime.advance(self._steps)
        except SimulationError as error:
            self._left = None
            if isinstance(error, PluginError):
                raise
            warnings.warn(f"an episode ended early: {error}", stacklevel=2)
            # As a terminal state it would be worth zero, and a policy that pays costs would learn to seek it.
            return self._last, 0.0, False, True, {"error": str(error)}
        self._left -= 1
        self._last = observation = self._observations.read()
        reward = float(self._reward(sim, observation, action))
        if not isfinite(reward):
            raise InputError(f"the reward at {sim.time:g} s is {reward}, and must be a finite number.")
        ended = self._terminated is not None and bool(self._terminated(sim, observation, action))
        return observation, reward, ended, self._left <= 0, {}

    def render(self) -> Any:
        """Return a picture of the world as 480 × 640 × 3 bytes of RGB, or None without a `render_mode`."""
        from bandstand.tools.picture.views import picture

        return picture(self.sim, size=(640, 480)) if self.render_mode else None

    def close(self) -> None:
        """Close the simulation."""
        self.sim.close()

    @classmethod
    def vector(cls, count: int, world: Any, *, processes: bool = False, **keywords: Any) -> Any:
        """Return several environments as one ``gymnasium.vector.VectorEnv``.

        Args:
            count: How many.
            world: As `Environment` takes it. Each loads its own.
            processes: Run each in a process of its own. By default, all take turns in this one.
            keywords: The other arguments of `Environment`.
        """
        makers = [partial(cls, world, **keywords)] * whole_number(count, "the number of environments", at_least=1)
        if processes:
            return gymnasium.vector.AsyncVectorEnv(makers, context="spawn")
        return gymnasium.vector.SyncVectorEnv(makers)


def _whole_steps(sim: Simulation, period: float) -> int:
    steps = number(period, "the period") / sim.step_size
    if round(steps) < 1 or abs(steps - round(steps)) > 1e-6:
        raise InputError(f"the period, {period:g} s, must be a whole number of steps of {sim.step_size:g} s.")
    return round(steps)


gymnasium.register("bandstand/World-v0", entry_point=f"{__name__}:Environment")
