"""`Batch`: many copies of a world behind Gymnasium's vector interface."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bandstand.core.simulation import Simulation
from bandstand.experiments.learning.copies import Copies
from bandstand.experiments.learning.episodes import Episodes, Judge, OnReset
from bandstand.experiments.learning.observations import Observed, one_of
from bandstand.experiments.learning.task import EpisodeSetup
from bandstand.experiments.randomisation import Randomisation
from bandstand.physics.commands import Gains
from bandstand.support.arguments import brief, whole_number
from bandstand.support.errors import InputError


class Batch(EpisodeSetup, VectorEnv[Any, Any, Any]):
    """Copies of a world that step in one compiled call on all cores, each with its own parameters, sensors and resets.

    After ``reset(seed=s)``, copy i gives the same bits as an `Environment` does after ``reset(seed=s + i)``.

    Args:
        count: How many copies.
        world: What `bandstand.load` takes, which is read once, or a function that returns a new simulation.
        observations: As for `Environment`, but that a function takes `Copies` and returns a row for each.
        reward: Of a step, as ``reward(copies, observations, actions)``. It returns an array with one for each copy.
        terminated: Whether each copy's episode has ended, with the same arguments.
        actions, gains, normalise, period, duration, randomise, on_reset, render_mode: As for `Environment`.
        autoreset_mode: When a copy whose episode has ended starts the next: ``"NextStep"``, ``"SameStep"``, or
            ``"Disabled"`` for when you reset it. These are the values of Gymnasium's ``AutoresetMode``.
        threads: How many may step copies. By default ``BANDSTAND_THREADS``, or else one for each core.
        options: For `bandstand.load`.
    """

    _WHOLE_ARRAYS = True

    def __init__(
        self,
        count: int,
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
        autoreset_mode: str | AutoresetMode = "NextStep",
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self.closed = True  # until there is something to close
        self.num_envs = whole_number(count, "the number of environments", at_least=1)
        try:
            self._mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = ", ".join(repr(mode.value) for mode in AutoresetMode)
            raise InputError(f"autoreset_mode must be one of {modes}, not {brief(autoreset_mode)}.") from None
        self._episodes = episodes = Episodes(
            self.num_envs,
            world,
            options,
            whole_arrays=self._WHOLE_ARRAYS,
            threads=threads,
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
        self.closed, self.render_mode, self.period = False, render_mode, episodes.period
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": 1 / self.period, "autoreset_mode": self._mode}
        self.single_observation_space, self.single_action_space = episodes.observations.space, episodes.actions.space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._randoms = [np_random()[0] for _ in episodes.everyone]
        self._ended = np.zeros(self.num_envs, bool)

    @property
    def sims(self) -> tuple[Simulation, ...]:
        """The simulation of each copy."""
        return self._episodes.sims

    @property
    def copies(self) -> Copies:
        """What the rewards are given, which reads a signal of every copy."""
        return self._episodes.copies

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode in every copy.

        Args:
            seed: One for each copy, or that of the first, after which they count up. By default, each sequence goes on.
            options: As for `Environment.reset`. ``{"reset_mask": booleans}`` resets only some copies.

        Returns:
            The observations, and a dictionary of arrays that has any values that were set under ``parameters``.
        """
        count = self.num_envs
        seeds: Any = (
            [None] * count if seed is None else seed if np.iterable(seed) else np.arange(count, dtype=object) + seed
        )
        mask = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
        if len(seeds) != count or mask.shape != (count,) or mask.dtype != bool:
            raise InputError(f"a list of seeds, and a reset_mask of booleans, need one for each of {count} copies.")
        for index in np.flatnonzero(mask).tolist():
            if seeds[index] is not None:
                self._randoms[index] = np_random(whole_number(seeds[index], "a seed", at_least=0))[0]
        observations, infos = self._restart(mask, options)
        return observations, self._stacked(infos)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Hold each copy's action, clipped to its bounds, for one period, and reset copies as `autoreset_mode` says.

        Args:
            actions: A row for each copy, as `Environment.step` takes one.

        Returns:
            Arrays of the observations, the rewards, whether each episode was terminated and whether it was truncated,
                and a dictionary of arrays. Physics that diverges truncates that copy's episode alone.

        Raises:
            SimulationError: A plugin has failed.
            InputError: A reward is not finite, or something that is observed has no value.
        """
        *results, infos = self.step_apart(actions, self._mode)
        return (*results, self._stacked(infos))  # type: ignore[return-value]

    def step_apart(self, actions: Any, mode: AutoresetMode) -> tuple[Any, Any, Any, Any, dict[int, dict[str, Any]]]:
        """Do as `step` does with `actions` in any `mode`, and return a dictionary for each copy that has any info."""
        episodes, waiting = self._episodes, self._ended
        try:
            rows = np.array(actions, float, order="C")
        except (TypeError, ValueError):
            rows = np.zeros(0)
        if rows.shape[:1] != (self.num_envs,) or rows.size != episodes.actions.latest.size:
            shape = " × ".join(map(str, episodes.actions.latest.shape))
            raise InputError(f"the actions must be {shape} numbers, with a row for each copy, not {brief(actions)}.")
        if (any_waiting := bool(waiting.any())) and mode is AutoresetMode.DISABLED:
            raise InputError(f"the episode of copy {waiting.argmax()} has ended. Reset it, with a reset_mask.")
        which = np.flatnonzero(~waiting).tolist() if any_waiting else episodes.everyone
        observations, rewards, terminated, truncated, infos = episodes.step(rows.reshape(self.num_envs, -1), which)
        terminated, ran_out = np.array(terminated), np.array(truncated)
        self._ended = terminated | ran_out
        if mode is AutoresetMode.SAME_STEP and self._ended.any():
            waiting, any_waiting = waiting | self._ended, True
            for index in np.flatnonzero(self._ended).tolist():
                infos[index] = {"final_obs": one_of(observations, index), "final_info": infos.get(index, {})}
        if any_waiting:
            observations, started = self._restart(waiting, None)
            for index, info in started.items():
                infos[index] = infos.get(index, {}) | info
        return observations, np.asarray(rewards), terminated, ran_out, infos

    def render(self) -> Any:
        """Return a picture of each copy as 480 × 640 × 3 bytes of RGB, or None without a `render_mode`."""
        return tuple(map(self._episodes.picture, self._episodes.everyone)) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        """Close the simulations. Gymnasium's ``close`` calls it."""
        self._episodes.close()

    def _restart(self, mask: Any, options: Any) -> tuple[Any, dict[int, dict[str, Any]]]:
        randoms = {index: self._randoms[index] for index in np.flatnonzero(mask).tolist()}
        self._ended = self._ended & ~mask
        return self._episodes.reset(randoms, options)

    def _stacked(self, infos: dict[int, dict[str, Any]]) -> dict[str, Any]:
        stacked: dict[str, Any] = {}
        for index, info in infos.items():
            self._add_info(stacked, info, index)
        return stacked
