"""Episodes in copies of a world: resets, steps, rewards and endings, for one environment and for a batch alike."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from inspect import signature
from math import ceil, inf, isfinite
from typing import Any

import numpy as np

from bandstand.core.plugin_errors import PluginError
from bandstand.core.simulation import Simulation
from bandstand.experiments.learning.actions import ActionVector
from bandstand.experiments.learning.batch_stepper import BatchStepper
from bandstand.experiments.learning.copies import Copies
from bandstand.experiments.learning.observations import Observations, Observed, one_of
from bandstand.experiments.randomisation import Randomisation
from bandstand.geometry.pose import Array
from bandstand.loading.load import load, load_again
from bandstand.loading.parameters import Parameters
from bandstand.physics.commands import Gains
from bandstand.support.arguments import bounded, brief, flag, number
from bandstand.support.errors import InputError, nearest, suggest
from bandstand.support.finding_lines import log_findings
from bandstand.support.threads import thread_count

Judge = Callable[[Any, Any, Any], Any]
"""Takes a simulation, its observation after a step and the step's action, or else `Copies` and those of all."""
OnReset = Callable[[Simulation, np.random.Generator], object]


class Episodes:
    """Copies of a world, each in an episode of its own. `Environment` says what the arguments mean.

    The task's functions take `Copies` and whole arrays if `whole_arrays` is set, and else one simulation at a time.
    """

    def __init__(
        self,
        count: int,
        world: Any,
        options: dict[str, Any],
        *,
        whole_arrays: bool,
        threads: int | None,
        observations: Sequence[Observed] | Mapping[Observed, Any],
        actions: Mapping[str, Any],
        reward: Judge,
        terminated: Judge | None,
        gains: Gains | Mapping[str, Gains] | None,
        normalise: bool,
        period: float | None,
        duration: float | None,
        randomise: Mapping[str, Any] | Randomisation | None,
        on_reset: OnReset | None,
        render_mode: str | None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}.")
        for name, function in (("reward", reward), ("terminated", terminated or reward)):
            if not callable(function):
                takes = "copies, observations, actions" if whole_arrays else "sim, observation, action"
                raise InputError(f"{name} must be a function of ({takes}), not {function!r}.")
        if not (on_reset is None or callable(on_reset)):
            raise InputError(f"on_reset must be a function of (sim, random), not {brief(on_reset)}.")
        for name in options.keys() - signature(load).parameters.keys():
            close = nearest(name, [*signature(Episodes).parameters, *signature(load).parameters])
            hint = suggest(name, close) if close else "Beside the task's, only those of bandstand.load are taken."
            raise InputError(f"there is no argument {name!r}. {hint}")
        if callable(world) and options:
            raise InputError(f"a function makes the world, so give it {' and '.join(options)} itself.")
        if duration is not None:
            bounded(duration, "the duration", above=0)
        threads, normalise = thread_count(threads), flag(normalise, "normalise")
        with ExitStack() as unless_made:
            first = unless_made.enter_context(_made_by(world) if callable(world) else load(world, **options))
            self.sims: tuple[Simulation, ...] = (first,)
            self.randomise_by(randomise)
            self._steps = 10 if period is None else _whole_steps(first, period)
            another = partial(_made_by, world) if callable(world) else partial(load_again, first)
            self.sims += tuple(unless_made.enter_context(another()) for _ in range(count - 1))
            if len({*self.sims}) < count or any(sim.step_size != first.step_size for sim in self.sims):
                raise InputError("the world's function must return a new simulation each time, with the same step.")
            self._stepper = BatchStepper(self.sims, threads)
            self.actions = ActionVector(self._stepper, actions, gains, normalise=normalise)
            if self.actions.lacks_gains and not on_reset:
                raise self.actions.refusal()
            self.copies = Copies(self._stepper, self.actions)
            self.observations = Observations(self._stepper, self.copies, observations, whole_arrays=whole_arrays)
            unless_made.pop_all()
        log_findings(first.runtime.findings.take_unshown())
        self.period, self.everyone = self._steps * first.step_size, self._stepper.everyone
        self._reward, self._terminated, self._on_reset = reward, terminated, on_reset
        self._judge = self._judge_all if whole_arrays else self._judge_each
        self._length = inf if duration is None else ceil(duration / self.period - 1e-9)
        self._left = [0.0] * count
        self._stopped = set(self.everyone)
        """The copies that need a reset before they can step."""

    def randomise_by(self, randomise: Mapping[str, Any] | Randomisation | None) -> None:
        """Have the coming resets draw from these distributions, unless they are refused."""
        randomisation = randomise if isinstance(randomise, Randomisation) else Randomisation(randomise)
        randomisation.check(self.sims[0])
        self.randomisation = randomisation

    def reset(self, randoms: Mapping[int, np.random.Generator], options: Any) -> tuple[Any, dict[int, dict[str, Any]]]:
        """Start an episode in each copy that is given a generator: reset it, draw its parameters and call `on_reset`.

        Returns:
            The observations of all copies, and Gymnasium's info for each of those in which any parameter was set.
        """
        infos, chosen = {}, (options or {}).get("parameters", {})
        if not isinstance(chosen, Mapping):
            raise InputError(f"the parameters of a reset are values by name, not {brief(chosen)}.")
        self._stopped.update(randoms)
        for index, random in randoms.items():
            sim = self.sims[index]
            sim.reset(seed=int(random.integers(2**63)))
            values = self.randomisation.draw(sim, sim.seed) | dict(chosen)
            if values:
                Parameters(sim).set(values)
                infos[index] = {"parameters": values}
            self.actions.begin(index)
            if self._on_reset:
                self._on_reset(sim, random)
                self.actions.restore_gains(index)
            self.actions.check(index)
            self._left[index] = self._length
        self.observations.reader.read(list(randoms))
        self._stopped.difference_update(randoms)
        return self.observations.of_all(), infos

    def step(self, actions: Array, which: Sequence[int]) -> tuple[Any, Any, Any, list[bool], dict[int, dict[str, Any]]]:
        """Hold a row of `actions` for one period in each of some copies.

        Returns:
            For all copies the observations, the rewards, and whether each was terminated and was truncated. A copy that
                did not step has no reward and no ending. Last comes Gymnasium's info for each copy that has any.
        """
        if self._stopped and not self._stopped.isdisjoint(which):
            raise InputError("there is no episode to step in. Call reset first.")
        stepper, reader, left = self._stepper, self.observations.reader, self._left
        self.actions.take(actions, which)
        versions = stepper.follow()
        self.actions.follow(versions)
        reader.follow(versions)
        try:
            errors, unmeasured = stepper.advance(which, self._steps, self.actions, reader.tables)
        except PluginError:
            self._stopped.update(which)
            raise
        truncated, infos = [False] * len(left), {}
        if errors:
            which = [index for index in which if index not in errors]
            self._stopped.update(errors)
            for index, error in errors.items():
                warnings.warn(f"an episode ended early: {error}", stacklevel=3)
                # As a terminal state it would be worth zero, and a policy that pays costs would learn to seek it.
                truncated[index], infos[index] = True, {"error": str(error)}
        for index in which:
            left[index] -= 1
            truncated[index] = left[index] <= 0
        reader.read(which, unmeasured)
        observations = self.observations.of_all()
        rewards, ended = self._judge(which, observations, self.actions.latest.copy())
        return observations, rewards, ended, truncated, infos

    def picture(self, index: int) -> Any:
        """Return a picture of a copy as 480 × 640 × 3 bytes of RGB."""
        from bandstand.tools.picture.views import picture

        return picture(self.sims[index], size=(640, 480))

    def close(self) -> None:
        """Close all simulations."""
        self._stopped.update(self.everyone)
        with ExitStack() as closing:
            for sim in self.sims:
                closing.callback(sim.close)

    def _judge_each(self, which: Sequence[int], observations: Any, actions: Array) -> tuple[list[float], list[bool]]:
        rewards, ended = [0.0] * len(actions), [False] * len(actions)
        for index in which:
            arguments = self.sims[index], one_of(observations, index), actions[index]
            reward = self._reward(*arguments)
            try:
                rewards[index] = float(reward)
            except (TypeError, ValueError):
                raise self._not_finite(index, brief(reward)) from None
            if not isfinite(rewards[index]):
                raise self._not_finite(index, reward)
            ended[index] = self._terminated is not None and bool(self._terminated(*arguments))
        return rewards, ended

    def _judge_all(self, which: Sequence[int], observations: Any, actions: Array) -> tuple[Any, Any]:
        stepped = np.zeros(len(actions), bool)
        stepped[slice(None) if len(which) == len(actions) else list(which)] = True
        arguments = self.copies, observations, actions
        rewards = np.where(stepped, _one_each("reward", self._reward(*arguments), len(actions)), 0.0)
        if not (finite := np.isfinite(rewards)).all():
            raise self._not_finite(int(finite.argmin()), rewards[finite.argmin()])
        ended = (
            self._terminated is not None and _one_each("terminated", self._terminated(*arguments), len(actions)) != 0
        )
        return rewards, stepped & ended

    def _not_finite(self, index: int, reward: object) -> InputError:
        whose = f" of copy {index}" if len(self.sims) > 1 else ""
        return InputError(f"the reward{whose} at {self.sims[index].time:g} s is {reward}, and must be a finite number.")


def _made_by(function: Callable[[], object]) -> Simulation:
    if not isinstance(sim := function(), Simulation):
        raise InputError(f"the world's function must return what bandstand.load gives, not {brief(sim)}.")
    return sim


def _one_each(name: str, given: Any, count: int) -> Array:
    """One number for all is refused, since that is what a sum that lacks its axis gives."""
    values = np.asarray(given)
    if values.shape != (count,) or values.dtype.kind not in "fiub":
        what = f"the shape {values.shape}" if values.dtype.kind in "fiub" else brief(given)
        raise InputError(f"{name} must return an array with one value for each of {count} copies, not {what}.")
    return values.astype(float)


def _whole_steps(sim: Simulation, period: float) -> int:
    steps = number(period, "the period") / sim.step_size
    if round(steps) < 1 or abs(steps - round(steps)) > 1e-6:
        raise InputError(f"the period, {period:g} s, must be a whole number of steps of {sim.step_size:g} s.")
    return round(steps)
