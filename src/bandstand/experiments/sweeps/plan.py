"""Numbers a sweep's trials. Each follows from its number alone, so neither workers nor resuming can change it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from math import prod
from typing import Any

from bandstand.experiments.running.journal import MOST_TRIALS
from bandstand.experiments.scenarios.results import ScenarioTrial
from bandstand.experiments.scenarios.spec import Scenario
from bandstand.formats.documents import Entry
from bandstand.support.errors import InputError

MOST_CELLS = 100_000


def is_of_simulator(name: str) -> bool:
    """Tell whether an axis changes how the world is simulated, and not what is in it."""
    return name in ("engine", "step") or name.startswith(("solver.", "physics.")) or name.endswith(".update_rate")


@dataclass(frozen=True, slots=True)
class SweepPlan:
    """Trials go through all cells of the grid for one draw, and then for the next. A draw has one seed in all cells."""

    seed: int
    draws: int
    axes: Mapping[str, tuple[Entry, ...]]
    fixed: Mapping[str, Any]

    @property
    def cells(self) -> int:
        """How many combinations of values the grid has."""
        return prod(map(len, self.axes.values()))

    @property
    def count(self) -> int:
        """How many trials there are in all."""
        return self.cells * self.draws

    @property
    def simulator_axes(self) -> list[str]:
        """The axes that vary how the world is simulated, and not what is in it."""
        return [name for name, values in self.axes.items() if is_of_simulator(name) and len(values) > 1]

    def places(self, index: int) -> dict[str, int]:
        """Return which value of each axis a trial has. The last axis changes fastest."""
        rest, places = index % self.cells, {}
        for name in reversed(list(self.axes)):
            rest, places[name] = divmod(rest, len(self.axes[name]))
        return dict(reversed(places.items()))

    def index_of(self, draw: int, places: Mapping[str, int]) -> int:
        """Return the number of the trial that has a draw, and these values of the axes, as `places` gives them."""
        index = draw
        for name, values in self.axes.items():
            index = index * len(values) + places[name]
        return index

    def cell(self, index: int) -> dict[str, Any]:
        """Return a trial's value on each axis."""
        return {name: self.axes[name][place].plain() for name, place in self.places(index).items()}

    def trial(self, index: int) -> ScenarioTrial:
        """Return a trial's seed and changes.

        The first draw has the scenario's own seed. The others' have 48 bits, which a spreadsheet keeps whole.
        """
        draw = index // self.cells
        seed = int.from_bytes(blake2b(f"{self.seed} {draw}".encode(), digest_size=6).digest()) if draw else self.seed
        return ScenarioTrial(seed, {**self.fixed, **self.cell(index)})

    def dry_runs(self) -> list[dict[str, Any]]:
        """Return changes that try each value of each axis once, with their lines."""
        first = {**self.fixed, **{name: values[0] for name, values in self.axes.items()}}
        return [first, *({**first, name: value} for name, values in self.axes.items() for value in values[1:])]


def plan_of(
    scenario: Scenario, trials: int | None, seed: int, grid: Mapping[str, Sequence[Any]], fixed: Mapping[str, Any]
) -> SweepPlan:
    """Return the plan of a sweep, from the scenario and the caller's options.

    An axis of `grid` replaces the file's, and a `fixed` value takes it away.
    """
    axes = {name: values for name, values in scenario.grid.items() if name not in fixed}
    for name, values in grid.items():
        entry = Entry.of(list(values) if isinstance(values, range) else values)
        axes[name] = tuple(entry.value) if isinstance(entry.value, list) else (entry,)
    for name, values in axes.items():
        if not values:
            raise InputError(f"the grid has no values for {name!r}.", scenario.where("grid"))
    plan = SweepPlan(seed, 1, axes, dict(fixed))
    if plan.cells > MOST_CELLS:
        raise InputError(
            f"the grid has {plan.cells:,} cells, past the limit of {MOST_CELLS:,}.", scenario.where("grid")
        )
    usual = 100 if not axes else 10 if scenario.randomise else 5 if plan.simulator_axes else 1
    draws = (scenario.trials or usual) if trials is None else trials
    if type(draws) is not int or not 1 <= draws * plan.cells <= MOST_TRIALS:
        each = f" in each of {plan.cells:,} cells" if axes else ""
        raise InputError(f"a sweep has from 1 to {MOST_TRIALS:,} trials, not {draws!r}{each}.")
    return SweepPlan(seed, draws, axes, dict(fixed))
