"""Loads the model that is calibrated, and selects which of its parameters are set and which are fitted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bandstand.core.signals import Signals
from bandstand.core.simulation import Simulation
from bandstand.loading.load import load
from bandstand.loading.overlays import STATES
from bandstand.loading.parameters import Parameter, Parameters
from bandstand.reality.calibration.spec import CalibrationSpec, bounds_of, located
from bandstand.reality.calibration.unknowns import Unknown
from bandstand.scene.layout import WORLD_INDEX
from bandstand.support.errors import InputError, Source, nearest

BIAS = ".bias"


@dataclass(frozen=True, slots=True)
class CalibratedModel:
    """The model's file, and the options with which every worker loads it."""

    file: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """For `load`."""

    def load(self, **changes: Any) -> Simulation:
        """Return a new simulation of it, with any options changed."""
        return load(self.file, **{**self.options, **changes})


@dataclass(frozen=True, slots=True)
class ParameterSelection:
    """What a calibration changes."""

    unknowns: tuple[Unknown, ...]
    known: Mapping[str, Any]
    """What the file sets, before the fit and after."""
    kept: Mapping[str, Any]
    """What would follow an unknown, as an inertia follows a mass, and is to stay as it is."""
    biases: frozenset[str]
    """The unknowns that are offsets of the log, and no part of the model."""

    def of_model(self, values: Mapping[str, float]) -> dict[str, Any]:
        """Return all that is to be set in the model for some values of the unknowns."""
        own = {name: value for name, value in values.items() if name not in self.biases}
        return {**(self.kept if values else {}), **self.known, **own}

    def of_log(self, values: Mapping[str, float]) -> dict[str, float]:
        """Return the biases among some values, by their signals' names."""
        return {name.removesuffix(BIAS): value for name, value in values.items() if name in self.biases}


def load_model(spec: CalibrationSpec) -> tuple[CalibratedModel, Simulation]:
    """Load the model. One that is mounted on the world gets no ground to hit, unless the file asks for one."""
    file = spec.model_path
    options = {"search": [each.absolute() for each in spec.search], "args": dict(spec.args), "fixed": spec.fixed}
    options |= {"step": spec.step, "solver": dict(spec.solver), "seed": spec.seed, "ground": spec.ground is True}
    options |= {"run_code": spec.run_code}
    # A controller would claim the joints that the log is to drive.
    direct = spec.inputs and not any(name.startswith("/") for name in spec.inputs)
    options |= {"controllers": [each.absolute() for each in spec.controllers]}
    options |= {"activate": () if direct and spec.activate is None else spec.activate}
    model = CalibratedModel(file, options)
    try:
        sim = model.load()
        layout = sim.runtime.layout
        if spec.ground is None and not any(
            each.parent == WORLD_INDEX or layout.links[each.parent].static for each in layout.joints
        ):
            sim.close()
            model = CalibratedModel(file, options | {"ground": True})
            sim = model.load()
    except InputError as error:
        raise located(error, spec.where("model")) from None
    return replace(model, file=file if "://" in file else str(Path(file).absolute())), sim


def scope_of(sim: Simulation) -> str:
    """Return the model whose name signals may leave out: the only one that moves, or else that has joints."""
    moving = {
        name: model for name, model in sim.models.items() if not all(each.static for each in model.links.values())
    }
    names = list(moving) if len(moving) == 1 else [name for name, model in moving.items() if model.joints]
    return names[0] if len(names) == 1 else ""


def signals_of(sim: Simulation) -> Signals:
    """Return a simulation's signals, in which the name of the calibrated model may be left out."""
    return Signals(sim, scope_of(sim))


def select_parameters(
    spec: CalibrationSpec, sim: Simulation, biased: Collection[str] = (), but: Collection[str] = ()
) -> ParameterSelection:
    """Check the file's parameters against a simulation. `biased` are the signals that may have a bias."""
    parameters, unknowns, kept = Parameters(sim), [], {}
    known = {name: entry.plain() for name, entry in spec.known.items()}
    for name, entry in spec.known.items():
        _found(parameters, name, entry.source)
    biases = [name + BIAS for name in biased]
    taken: dict[str, str] = {}
    for name, entry in spec.parameters.items():
        if name in but:
            continue
        bounds = bounds_of(name, entry)
        if name in biases:
            unknowns.append(Unknown(name, *bounds.bounds, given=0.0, start=bounds.start))
            continue
        try:
            found = _found(parameters, name, entry.source)
        except InputError:
            if name.endswith(BIAS) and (close := nearest(name, biases)):
                raise entry.error(f"{name!r} is the bias of no output. Did you mean {close[0]!r}?") from None
            raise
        first = found[0]
        if first.components:
            raise entry.error(
                f"{name!r} has the parts {', '.join(first.components)}. Give each to fit a line of its own."
            )
        if first.type is not float:
            raise entry.error(
                f"{name!r} is not a quantity that varies smoothly, so it cannot be fitted. Put it under 'set'."
            )
        for each in found:
            if taken.setdefault(each.name, name) != name:
                raise entry.error(f"{name!r} and {taken[each.name]!r} both name {each.name!r}. Remove one.")
            if (each.kind, each.quantity) == ("link", "mass"):
                kept[f"link:{each.owner}.inertia"] = parameters.get(f"link:{each.owner}.inertia")
        given = [value for value in parameters.values(name).values() if value is not None]
        value = known.get(name, sum(given) / len(given) if given else None)
        grain = sim.step_size if first.quantity == "delay" else 0.0
        unknowns.append(Unknown(name, *bounds.bounds, given=value, start=bounds.start, unit=first.unit, grain=grain))
    selection = ParameterSelection(tuple(unknowns), known, kept, frozenset(biases) & spec.parameters.keys())
    try:
        parameters.set(selection.of_model({each.name: each.value_at(0.5) for each in unknowns}))
    except InputError as error:
        raise located(error, spec.where("parameters")) from None
    sim.reset()
    return selection


def _found(parameters: Parameters, name: str, source: Source) -> list[Parameter]:
    found = parameters.find(name, source)
    if found[0].kind in ("joint", "model") and found[0].quantity in STATES:
        raise InputError(f"{name!r} is a state, and no parameter of the model. Give it under 'initial'.", source)
    return found
