"""Carries out the overlays that descriptions bring along. See `formats.overlay`."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from bandstand.core.overrides import Key
from bandstand.core.simulation import Simulation
from bandstand.scene.model import OVERLAY, ModelDescription
from bandstand.scene.node import Node
from bandstand.scene.values import parse_boolean, parse_duration, parse_number, parse_numbers
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError

if TYPE_CHECKING:
    from bandstand.loading.parameters import Parameter, Parameters

STATES = ("position", "velocity", "rpy", "linear_velocity", "angular_velocity")
"""What `Parameters` can set of a joint or a model, and no reset can keep."""
_KIND = re.compile(r"([a-z]+:(?!:))?(.*)", re.DOTALL)


def overlays_of(description: World | ModelDescription) -> list[Node]:
    """Return the overlays that a description carries, innermost first."""
    return [each for each in description.extensions if each.tag == OVERLAY]


def physics_of(description: World | ModelDescription) -> tuple[float | None, dict[str, object]]:
    """Return the step and the solver's settings that its overlays ask for."""
    step, solver = None, dict[str, object]()
    for node in (node for overlay in overlays_of(description) for node in overlay.find_all("physics")):
        solver |= node.attributes
        if "step" in solver:
            step = parse_duration(str(solver.pop("step")), "the step", node.source)
    return step, solver


def apply_overlays(
    sim: Simulation, description: World | ModelDescription, findings: Findings, *, spawned: bool, for_good: bool = True
) -> None:
    """Set their parameters, by default for good. A model that is spawned changes nothing but itself."""
    for overlay in overlays_of(description):
        from bandstand.loading.parameters import Parameters

        parameters, values = Parameters(sim), {}
        for node in overlay.children:
            name = node.attributes.get("name", "")
            if isinstance(description, ModelDescription) and node.tag == "set":
                own = next(_within(parameters, name, overlay.attributes.get("of", ""), description.name), None)
            else:
                own = None
            if spawned and own is None:
                what = f"{name!r} is no parameter of this model" if name else "the step and the solver are the world's"
                findings.ignored(node.source, f"{what}, and a model that is spawned leaves the world as it is.")
            elif node.tag == "set":
                values[own or name] = _value(parameters.find(own or name, node.source)[0], node)
        try:
            with sim.runtime.overrides.for_good() if for_good else nullcontext():
                parameters.set(values)
                if not spawned:
                    _describe_scene(sim)
        except InputError as error:
            raise InputError(error.message, overlay.source) from None


def _describe_scene(sim: Simulation) -> None:
    """Make an edit of the scene part of the world's description, since a reset drops every edit of a look."""
    if (edited := sim.runtime.looks.get(("ambience", ""))) is not None:
        sim.runtime.overrides.apply({Key("world", "", "ambience"): edited})


def _within(parameters: "Parameters", name: str, written: str, model: str) -> Iterator[str]:
    """Yield the name of a parameter as one of a certain model, which its file calls `written`."""
    match = _KIND.fullmatch(name)
    assert match
    kind, rest = match[1] or "", match[2]
    renamed = [model + rest.removeprefix(written)] if rest.startswith((f"{written}.", f"{written}::")) else []
    for candidate in (*renamed, f"{model}::{rest.removeprefix('*::')}", f"{model}::*::{rest}"):
        try:
            parameters.find(kind + candidate)
        except InputError:
            continue
        yield kind + candidate


def _value(parameter: "Parameter", node: Node) -> Any:
    text, what = node.attributes.get("value", ""), repr(node.attributes["name"])
    if parameter.kind in ("light", "visual") or (parameter.kind in ("joint", "model") and parameter.quantity in STATES):
        raise InputError(f"{what} is a state or a look, which an overlay does not hold.", node.source)
    if parameter.quantity == "heat_signature":
        raise InputError(f"{what} names a file, which an overlay does not. Name it in the model.", node.source)
    if parameter.components:
        return parse_numbers(text, (len(parameter.components),), what, node.source)
    if parameter.type is str:
        return text
    return (parse_boolean if parameter.type is bool else parse_number)(text, what, node.source)
