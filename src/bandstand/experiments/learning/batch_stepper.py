"""Steps copies of a world together, and runs the Python that falls due in each."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from bandstand.core.plugin_errors import PluginError
from bandstand.core.simulation import Simulation
from bandstand.physics.mujoco.batch import MujocoBatch
from bandstand.physics.mujoco.batch_kernels import LEFT_OUT
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.support.errors import InputError, SimulationError

if TYPE_CHECKING:
    from bandstand.physics.mujoco.batch import ReadingTables

_LONGEST_CALL = 500
"""The steps after which Python gets a turn, in which it notices Ctrl-C."""

Errors = dict[int, SimulationError]


class Commands(Protocol):
    """What gives the copies their commands, where the compiled call does not."""

    def command(self, index: int) -> None:
        """Command one copy."""

    def refusal(self) -> InputError:
        """Return the error for an axis that needs gains and has none."""


class BatchStepper:
    """Advances simulations by the same number of steps, each to the same bits as its own `step` would.

    Where no plugin is due, one compiled call commands, steps and measures all of them. Otherwise the calls go as far as
    each copy's next task, and its Python runs between them. Copies on another engine than MuJoCo take turns.

    Attributes:
        batch: The engines, if they are all MuJoCo's.
        versions: For each copy, an object that `follow` replaces if its layout or its compiled model has changed.
        everyone: The indices of all copies.
    """

    def __init__(self, sims: Sequence[Simulation], threads: int) -> None:
        self.sims, self.runtimes = tuple(sims), [sim.runtime for sim in sims]
        engines = [runtime.engine for runtime in self.runtimes if isinstance(runtime.engine, MujocoEngine)]
        self.batch = MujocoBatch(engines, threads) if len(engines) == len(sims) else None
        self.everyone: Sequence[int] = range(len(sims))
        self.versions = [object() for _ in sims]
        self._threads = threads
        self._duties = [duty for runtime in self.runtimes for duty in runtime.duties()]
        self._layouts = [runtime.layout for runtime in self.runtimes]

    def follow(self) -> list[object]:
        """Notice what Python has changed in the copies, and return `versions`, which is a new list if anything has."""
        if self.batch:
            changed = self.batch.follow()
        else:
            before, self._layouts = self._layouts, [runtime.layout for runtime in self.runtimes]
            changed = [index for index, layout in enumerate(before) if layout is not self._layouts[index]]
        if changed:
            self.versions = list(self.versions)
            for index in changed:
                self.versions[index] = object()
        return self.versions

    def plan(self, which: Sequence[int], steps: int) -> list[int]:
        """Return the plan of a compiled call in which some copies take steps, and the others are left out."""
        if len(which) == len(self.sims):
            return [steps] * len(which)
        plan = [LEFT_OUT] * len(self.sims)
        for index in which:
            plan[index] = steps
        return plan

    def advance(
        self, which: Sequence[int], steps: int, commands: Commands, tables: "ReadingTables | None"
    ) -> tuple[Errors, Sequence[int]]:
        """Command some copies and take steps in them, just after a `follow`.

        Returns:
            The error of each copy whose physics diverged, and the others for which `tables` have yet to be filled.

        Raises:
            PluginError: A plugin has failed.
        """
        batch, runtimes = self.batch, self.runtimes
        lone = len(which) == 1
        if batch and steps <= _LONGEST_CALL and not (lone and batch.engines[which[0]].shares_steps):
            for index in which if lone or any(self._duties) else ():
                if runtimes[index].steps_alone() <= steps:
                    break
            else:
                outcomes = batch.run(self.plan(which, steps), commanding=True, tables=tables)
                if False in outcomes.values():
                    raise commands.refusal()
                return _errors(outcomes), [index for index, outcome in outcomes.items() if outcome is True]
        if not batch:
            for index in which:
                commands.command(index)
        elif batch.run(self.plan(which, 0), commanding=True):
            raise commands.refusal()
        errors: Errors = {}
        if batch and self._threads > 1 and not lone:
            self._in_rounds(batch, dict.fromkeys(which, steps), errors)
        else:
            for index in which:
                self._alone(index, steps, errors)
        return errors, [index for index in which if index not in errors]

    def _in_rounds(self, batch: MujocoBatch, left: dict[int, int], errors: Errors) -> None:
        """Take each copy's engine up to its next task, run those tasks, and go on until no steps are `left`."""
        while left:
            plan, due = [LEFT_OUT] * len(self.sims), []
            for index, steps in list(left.items()):
                if (free := self.runtimes[index].steps_alone()) <= 0:
                    self._alone(index, left.pop(index), errors)
                    continue
                plan[index] = min(free, steps, _LONGEST_CALL)
                if plan[index] == free:
                    due.append(index)
            self.follow()
            errors |= _errors(batch.run(plan))
            for index in due:
                if index not in errors:
                    self._alone(index, 0, errors)
            left = {
                index: steps - plan[index]
                for index, steps in left.items()
                if steps > plan[index] and index not in errors
            }

    def _alone(self, index: int, steps: int, errors: Errors) -> None:
        try:
            self.runtimes[index].advance(steps)
        except PluginError:
            raise
        except SimulationError as error:
            errors[index] = error


def _errors(outcomes: dict[int, SimulationError | bool]) -> Errors:
    return {index: outcome for index, outcome in outcomes.items() if not isinstance(outcome, bool)}
