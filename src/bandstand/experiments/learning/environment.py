"""A Gymnasium environment over any world."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.experiments.learning.batch import Batch
from bandstand.experiments.learning.episodes import Episodes, Judge, OnReset
from bandstand.experiments.learning.observations import Observed, one_of
from bandstand.experiments.learning.task import EpisodeSetup
from bandstand.experiments.randomisation import Randomisation
from bandstand.physics.commands import Gains
from bandstand.support.arguments import whole_number

_ONLY_COPY = (0,)


class Environment(EpisodeSetup, gymnasium.Env[Any, Any]):
    """Episodes in a world, each from a reset with parameters drawn afresh.

    Args:
        world: What `bandstand.load` takes, or a function that returns a simulation, which is then the environment's.
        observations: Signals by name or pattern, ``"action"`` for the last action, a `HeightScan`, or functions of the
            simulation. As a dictionary, each with bounds or None.
        actions: Signals that can be commanded, by name or pattern, each with its least and greatest value, or None for
            the description's limits. A joint also takes ``p_gain`` and ``d_gain``.
        reward: Of a step, as ``reward(sim, observation, action)``.
        terminated: Whether an episode has ended, with the same arguments.
        gains: For the joints whose position or velocity is an action: one `Gains` for all, or one for each name or
            pattern. Without gains, here or from `on_reset`, an ideal motor follows the action.
        normalise: Has each number of an action run from -1 to 1 across its bounds.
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
        gains: Gains | Mapping[str, Gains] | None = None,
        normalise: bool = False,
        period: float | None = None,
        duration: float | None = 10.0,
        randomise: Mapping[str, Any] | Randomisation | None = None,
        on_reset: OnReset | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._episodes = episodes = Episodes(
            1,
            world,
            options,
            whole_arrays=False,
            threads=1,
            observations=observations,
            actions=actions,
            reward=reward,
            terminated=terminated,
            gains=gains,
            normalise=normalise,
            period=period,
            duration=duration,
            randomise=randomise,
            on_reset=on_reset,
            render_mode=render_mode,
        )
        self.sim: Simulation = episodes.sims[0]
        self.period, self.render_mode = episodes.period, render_mode
        self.observation_space, self.action_space = episodes.observations.space, episodes.actions.space
        self.metadata = {**self.metadata, "render_fps": 1 / self.period}
        self._shape = episodes.actions.latest.shape

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode: reset the world, draw its parameters, and call `on_reset`.

        Args:
            seed: Decides this episode and those that follow. By default, the sequence goes on.
            options: ``{"parameters": {...}}`` sets parameters after, and over, those drawn.

        Returns:
            The first observation, and a dictionary that has any values that were set under ``parameters``.
        """
        super().reset(seed=seed)
        observations, infos = self._episodes.reset({0: self.np_random}, options)
        return one_of(observations, 0), infos.get(0, {})

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Hold an action, clipped to its bounds, for one period.

        Args:
            action: The numbers of all `actions`, in their order, and in the signals' SI units unless normalised.

        Returns:
            The observation, the reward, whether the episode was terminated, whether it was truncated, and a dictionary.
                Physics that diverges truncates the episode, and the dictionary then has the reason under ``error``.

        Raises:
            SimulationError: A plugin has failed.
            InputError: The reward is not finite, or something that is observed has no value.
        """
        try:
            row = np.array(action, float).reshape(self._shape)
        except (TypeError, ValueError):
            raise self._episodes.actions.misshapen(action) from None
        observations, rewards, terminated, truncated, infos = self._episodes.step(row, _ONLY_COPY)
        return one_of(observations, 0), rewards[0], terminated[0], truncated[0], infos.get(0, {})

    def render(self) -> Any:
        """Return a picture of the world as 480 × 640 × 3 bytes of RGB, or None without a `render_mode`."""
        return self._episodes.picture(0) if self.render_mode else None

    def close(self) -> None:
        """Close the simulation."""
        self.sim.close()

    @classmethod
    def vector(cls, count: int, world: Any, *, processes: bool = False, **keywords: Any) -> Any:
        """Return several environments as one ``gymnasium.vector.VectorEnv``.

        Their physics steps as a `Batch`, and the task's functions are called for one environment at a time.

        Args:
            count: How many.
            world: As `Environment` takes it.
            processes: Run each in a process of its own, which pays where most of a step is Python.
            keywords: The other arguments of `Environment`.
        """
        if cls is Environment and not processes:
            return _OneAtATime(count, world, **keywords)
        makers = [partial(cls, world, **keywords)] * whole_number(count, "the number of environments", at_least=1)
        if processes:
            return gymnasium.vector.AsyncVectorEnv(makers, context="spawn")
        return gymnasium.vector.SyncVectorEnv(makers)  # a subclass may have a step or a reset of its own


class _OneAtATime(Batch):
    """A batch whose task's functions each take one simulation, as those of an `Environment` do."""

    _WHOLE_ARRAYS = False


gymnasium.register("bandstand/World-v0", entry_point=f"{__name__}:Environment")
