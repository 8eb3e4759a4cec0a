"""The plugin that runs an FMU."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.formats.settings import setting
from bandstand.plugins.fmu.instance import Failure, Instance
from bandstand.plugins.fmu.ports import Ports
from bandstand.scene.node import Node
from bandstand.support.errors import NOWHERE, InputError, SimulationError


@dataclass(frozen=True, kw_only=True)
class FmuSettings:
    rate: float | None = setting(
        None, unit="Hz", above=0, doc="How often values are exchanged. By default the FMU's own step, else every step."
    )
    inputs: tuple[Node, ...] = setting((), tag="input", doc="The signal that feeds the variable in `name`.")
    outputs: tuple[Node, ...] = setting((), tag="output", doc="The signal that the variable in `name` commands.")
    parameters: tuple[Node, ...] = setting((), tag="parameter", doc="The value of the variable in `name`.")


class Fmu(Plugin):
    """Runs a co-simulation FMU of FMI 2 or 3 inside the loop, as a controller or a plant.

    At the end of each period the FMU gets its inputs, catches up with the simulation, and gives the outputs that hold
    for the next.

    Args:
        file: The ``.fmu`` file.
        inputs: The signal that feeds each input variable, such as ``{"angle": "elbow.position"}``.
        outputs: The signal that each output variable commands, sets or publishes.
        parameters: The values that variables are given before the FMU is initialised.
        rate: How often values are exchanged, in Hz. By default at the FMU's own step, or else on every step.
    """

    Settings = FmuSettings
    settings: FmuSettings
    needs_model = False

    _instance: Instance | None = None
    _moment: tuple[object, int] | None = None
    """Tells whether the FMU has moved since a snapshot: a mark of this stretch of its history, and its steps."""
    _saved: Any = None

    def __init__(
        self,
        file: str | PathLike[str],
        *,
        inputs: Mapping[str, str] | None = None,
        outputs: Mapping[str, str] | None = None,
        parameters: Mapping[str, Any] | None = None,
        rate: float | None = None,
    ) -> None:
        super().__init__(
            inputs=_nodes("input", inputs),
            outputs=_nodes("output", outputs),
            parameters=_nodes("parameter", parameters),
            rate=rate,
        )
        self._file = Path(file).absolute()

    @property
    def state(self) -> Any:
        """It lives in the FMU, which is asked for it only when a snapshot is taken."""
        if self._instance is None or self._moment is None:
            return None
        return self._moment, self._running(self._instance.save)

    @state.setter
    def state(self, saved: Any) -> None:
        self._saved = saved

    def setup(self) -> None:
        self._instance = self._fmu = Instance(self._file, self.name)
        self._moment, self._ports = None, Ports(self, self._fmu.variables)
        self._step_ns = round(self.sim.step_size * 1e9)
        self._steps = self._steps_a_period()
        self.every(Fraction(10**9, self._steps * self._step_ns), self._exchange)  # type: ignore[arg-type]

    def start(self) -> None:
        self._ports.connect(patient=True)
        try:
            self._begin()
            self._ports.give_outputs()
        except Failure as failure:
            raise InputError(f"the FMU cannot be initialised: {failure}") from None

    def restored(self) -> None:
        moment, saved = self._saved or (None, None)
        if moment == self._moment:
            return
        if moment and self._running(lambda: self._fmu.load(saved)):
            self._moment = (uuid4(), 0)
            return
        self._running(self._begin)
        if moment:
            problem = f"{self._file.name} cannot bring back its state, so a restore starts it afresh"
            remedy = "Export it with canGetAndSetFMUstate and canSerializeFMUstate."
            self.findings.approximated(self.source, f"{problem}, and the run then differs. {remedy}")

    def close(self) -> None:
        if self._instance:
            self._instance.close()
        self._instance = None

    def _steps_a_period(self) -> int:
        step, rate, fixed = self.sim.step_size, self.settings.rate, self._fmu.fixed_period
        wanted = 1 / rate if rate else self._fmu.usual_period or step
        if not 0 < wanted < 1e9:
            raise InputError(f"the FMU cannot take steps of {wanted:g} s. Give it a <rate>.")
        steps = max(round(wanted / step), 1)
        if fixed and not _is_whole(steps * step / fixed):
            problem = f"the FMU takes steps of {fixed:g} s, which do not fit in {steps * step:g} s"
            raise InputError(f"{problem}. Change its <rate> or the simulation's step.")
        if not _is_whole(wanted / step) and (rate or wanted > step):
            problem = f"{self.name} asks for {1 / wanted:g} Hz and gets {1 / (steps * step):g}"
            self.findings.approximated(self.source, f"{problem}: an FMU's period is a whole number of steps.")
        return steps

    def _begin(self) -> None:
        self._moment = (uuid4(), 0)
        last_exchange = self.sim.steps - self.sim.steps % self._steps
        self._fmu.begin(last_exchange * self._step_ns / 1e9, self._ports.set_parameters, self._ports.set_inputs)

    def _exchange(self) -> None:
        self._running(self._catch_up)

    def _catch_up(self) -> None:
        ports, steps, step_ns = self._ports, self._steps, self._step_ns
        self._moment = self._moment and (self._moment[0], self._moment[1] + 1)
        ports.connect(patient=False)
        ports.set_inputs()
        self._fmu.step((self.sim.steps - steps) * step_ns / 1e9, steps * step_ns / 1e9)
        ports.give_outputs()

    def _running(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except (Failure, InputError) as error:
            problem, source = getattr(error, "message", str(error)), getattr(error, "source", NOWHERE)
            problem = (
                f"the FMU of {self.name!r} failed at {self.sim.time:g} s: {problem.removeprefix(f'{self.name}: ')}"
            )
            raise SimulationError(problem, self.source if source == NOWHERE else source) from None


def for_file(path: Path) -> type[Fmu]:
    """Return the class for a ``<plugin>`` element that names an FMU."""

    def made(plugin: Fmu) -> None:
        Fmu.__init__(plugin, path)

    return type(Fmu.__name__, (Fmu,), {"__init__": made, "__module__": __name__})


def _nodes(tag: str, values: Mapping[str, Any] | None) -> list[Node]:
    if not isinstance(values, Mapping | None):
        raise InputError(f"{tag}s= takes a dictionary whose keys are the FMU's variables, not {values!r}.")
    texts = {name: " ".join(map(str, np.ravel(value).tolist())) for name, value in (values or {}).items()}
    return [Node(tag, text, attributes={"name": name}) for name, text in texts.items()]


def _is_whole(ratio: float) -> bool:
    return round(ratio) >= 1 and abs(ratio - round(ratio)) < 1e-6 * ratio
