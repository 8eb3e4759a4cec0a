"""A `Batch` behind the vector interface of stable-baselines3, which is not Gymnasium's."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from bandstand.experiments.learning.batch import Batch
from bandstand.support.arguments import brief
from bandstand.support.errors import InputError
from bandstand.support.extras import pip_command


def for_stable_baselines(batch: Batch) -> Any:
    """Return a `batch` as a ``VecEnv`` of stable-baselines3, to give to an algorithm or to wrap in ``VecNormalize``.

    An episode that ends starts anew in the same step, as that library expects. Closing either closes both.
    """
    if not isinstance(batch, Batch):
        raise InputError(f"this takes a Batch itself, with no wrapper around it, not {brief(batch)}.")
    if not find_spec("stable_baselines3"):
        raise InputError(f"stable-baselines3 is not installed. Install it with: {pip_command('stable-baselines3')}")
    from stable_baselines3.common.vec_env import VecEnv  # type: ignore[import-not-found, unused-ignore]

    return type("BatchVecEnv", (_Adapter, VecEnv), {})(batch)


class _Adapter:
    """The methods of a ``VecEnv``. They are apart from that class so that importing them does not import PyTorch."""

    _seeds: list[int | None]
    _options: list[dict[str, Any]]

    def __init__(self, batch: Batch) -> None:
        self.batch, self._actions = batch, None
        arguments = batch.num_envs, batch.single_observation_space, batch.single_action_space
        super().__init__(*arguments)  # type: ignore[call-arg]  # that of a VecEnv
        self.metadata = batch.metadata

    def reset(self) -> Any:
        """Reset every copy, with the seeds and options that were set for the next reset."""
        count, observations = self.batch.num_envs, None
        if any(self._options):
            for index, options in enumerate(self._options):
                mask = np.arange(count) == index
                observations, _ = self.batch.reset(seed=self._seeds, options=options | {"reset_mask": mask})
        else:
            observations, _ = self.batch.reset(seed=self._seeds)
        self._seeds, self._options = [None] * count, [{} for _ in range(count)]
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, told = self.batch.step_apart(
            self._actions, AutoresetMode.SAME_STEP
        )
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": cut} for cut in (truncated & ~terminated).tolist()]
        for index, info in told.items():
            if "final_obs" in info:
                infos[index] |= info["final_info"] | {"terminal_observation": info["final_obs"]}
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def close(self) -> None:
        self.batch.close()

    def get_images(self) -> Sequence[Any]:
        return self.batch.render() or [None] * self.batch.num_envs

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Return each copy's ``sim``, or else the batch's attribute once for each."""
        chosen = self._chosen(indices)
        return [self.batch.sims[index] if attr_name == "sim" else getattr(self.batch, attr_name) for index in chosen]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise InputError(f"a batch has no environment for each copy, so {attr_name!r} cannot be set on one.")

    def env_method(self, method_name: str, *_: Any, **__: Any) -> list[Any]:
        raise InputError(f"a batch has no environment for each copy, so {method_name!r} cannot be called on one.")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._chosen(indices)]

    def _chosen(self, indices: Any) -> Any:
        return range(self.batch.num_envs) if indices is None else [indices] if isinstance(indices, int) else indices
