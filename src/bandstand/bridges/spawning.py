"""Spawns models for the clients of bridges, and places them as each Gazebo would.

A client on the network may read only the server's search path, and may run no code.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from bandstand.core.handles.appearance import Light
from bandstand.core.handles.model import Model
from bandstand.core.plugin import ON_REQUEST
from bandstand.core.simulation import Simulation
from bandstand.formats import markup
from bandstand.formats.confinement import OUT_OF_REACH, confined, within_reach
from bandstand.formats.context import TEXT
from bandstand.formats.packages import is_file, is_folder
from bandstand.formats.reading import read
from bandstand.geometry.pose import Pose
from bandstand.scene.dialect import library_name
from bandstand.scene.model import LightDescription, ModelDescription, PluginRequest
from bandstand.scene.node import Node
from bandstand.scene.world import World
from bandstand.support.errors import Finding, Findings, InputError, Source
from bandstand.support.finding_lines import finding_lines, log_findings

Place = Callable[[ModelDescription], tuple[ModelDescription, dict[str, Any]]]
"""Takes a model as it was read, and returns what to spawn, with keywords for `Simulation.spawn`."""

AS_GAZEBO: dict[str, Any] = {"activate": ON_REQUEST}
"""The keywords with which a model starts only what Gazebo would start."""


class Spawned(NamedTuple):
    """A new model or light, and the lines that tell of all its own findings."""

    model: Model | Light
    lines: list[str]

    @property
    def answer(self) -> str:
        """What to tell the client that asked for it."""
        return "\n".join((f"Spawned {self.model.name!r}.", *self.lines))


def spawn_reporting(sim: Simulation, source: str, *, own: bool = False, **options: Any) -> Spawned:
    """Do `spawn_confined`, and log the model's findings, even those that an earlier copy of it had.

    If the request is the user's `own`, and not from the network, it may name any file, and its sender shows them.
    """
    findings = sim.runtime.findings
    log_findings(findings.take_unshown())
    known = set(findings)
    with findings.listening() as heard:
        model = _spawn(sim, source, any_path=True, **options) if own else spawn_confined(sim, source, **options)
    its_own = _own(heard, known, model.description if isinstance(model, Model) else ())
    findings.take_unshown()
    log_findings(() if own else its_own, whole=True)
    return Spawned(model, finding_lines(its_own, whole=True))


def spawn_confined(sim: Simulation, source: str, **options: Any) -> Any:
    """Spawn a model from text, a URI, or a path within the search path. `options` are `Simulation.spawn`'s.

    Or they are one `Place`, as ``place``, which gives those. Then it may be a light too. Either's handle is returned.
    """
    folders = sim.runtime.finder.search_path()
    with confined(folders):
        if source.lstrip("\ufeff \t\r\n").startswith("<"):
            _refuse_files_in_mjcf(source)
            return _spawn(sim, source, **options)
        if source.startswith(("model://", "package://", "https://", "http://")):
            return _spawn(sim, source, **options)
        for path in (*(folder / source for folder in folders), Path(source).absolute()):
            if within_reach(path) and (is_file(path) or is_folder(path)):
                return _spawn(sim, path, **options)
    raise InputError(f"cannot find {source[:200]!r}. {OUT_OF_REACH}")


def free_name(sim: Simulation, name: str, first: int) -> str:
    """Return a name, with the lowest number from `first` that makes it differ from every model's and light's."""
    taken = {*sim.models, *sim.lights}
    return next(each for number in count(first) if (each := f"{name}_{number}") not in taken) if name in taken else name


def exactly_at(name: str, pose: Pose) -> Place:
    """Return bandstand's own way: the pose replaces the file's, and the model starts as `Simulation.spawn` has it."""
    return lambda model: (model, {"name": name or None, "pose": pose})


def as_gz_places(sim: Simulation, name: str, pose: Pose | None, *, rename: bool) -> Place:
    """Return gz-sim's way: a pose replaces the file's, and a name that is taken is refused unless it may `rename`."""

    def place(model: ModelDescription) -> tuple[ModelDescription, dict[str, Any]]:
        wanted = name or model.name
        return model, {"name": free_name(sim, wanted, 0) if rename else wanted, "pose": pose, **AS_GAZEBO}

    return place


def as_classic_places(name: str, pose: Pose, namespace: str, *, ros_1: bool = False) -> Place:
    """Return ``gazebo_ros``'s way: the file's pose counts from `pose`, and a namespace replaces each plugin's own.

    In ROS 1, only plugins that have no namespace get it.
    """

    def additions(request: PluginRequest) -> tuple[Node, ...]:
        if not ros_1:
            return (Node("ros", children=(Node("namespace", namespace),)),) if namespace else ()
        if request.parameters.find_all("robotNamespace") or "gazebo_ros" not in request.filename:
            return ()
        unset = name if library_name(request.filename) == "gazebo_ros_control" else ""
        return (Node("robotNamespace", namespace or unset),)

    def place(model: ModelDescription) -> tuple[ModelDescription, dict[str, Any]]:
        placed = _with_additions(model, additions)
        return placed, {"name": name or None, "pose": pose @ model.pose, **AS_GAZEBO}

    return place


def _with_additions(
    model: ModelDescription, additions: Callable[[PluginRequest], tuple[Node, ...]]
) -> ModelDescription:
    """Return a model with more parameters in each of its plugins."""

    def moved(requests: tuple[PluginRequest, ...]) -> tuple[PluginRequest, ...]:
        nodes = (replace(each.parameters, children=(*each.parameters.children, *additions(each))) for each in requests)
        return tuple(replace(each, parameters=node) for each, node in zip(requests, nodes, strict=True))

    def carrying(part: Any) -> Any:
        return replace(part, sensors=tuple(replace(each, plugins=moved(each.plugins)) for each in part.sensors))

    return replace(
        model,
        plugins=moved(model.plugins),
        links=tuple(map(carrying, model.links)),
        joints=tuple(map(carrying, model.joints)),
        models=tuple(_with_additions(each, additions) for each in model.models),
    )


def _spawn(sim: Simulation, source: str | Path, *, place: Place | None = None, **options: Any) -> Model | Light:
    """Gazebo takes a world's only model for the model, so that is read first."""
    if place is None:
        return sim.spawn(source, **options)
    findings = Findings()
    found: Any = read(source, findings, sim.runtime.finder.options.for_model(any_path=options.get("any_path")))
    if isinstance(found, World) and len(found.models) == 1:
        (found,) = found.models
    elif isinstance(found, World) and len(found.lights) == 1 and not (found.models or found.actors):
        sim.runtime.refuse_if_strict(findings)
        light = add_light(sim, found.lights[0], place)
        sim.runtime.findings.extend(findings)
        return light
    if isinstance(found, ModelDescription):
        found, placing = place(found)
        options |= placing
    sim.runtime.refuse_if_strict(findings)
    model = sim.spawn(found, **options)
    sim.runtime.findings.extend(findings)
    return model


def add_light(sim: Simulation, light: LightDescription, place: Place) -> Light:
    """Add a light to the world, with the name and the pose that a model with its own would get."""
    placing = place(ModelDescription(name=light.name, pose=light.pose))[1]
    name = placing["name"] or free_name(sim, light.name, 0)
    if name in sim.models or name in sim.lights or "::" in name:
        raise InputError(f"a light cannot be named {name!r}. Choose a name that is free, without '::' in it.")
    added = replace(light, name=name, pose=placing["pose"] or light.pose)
    sim.runtime.set_lights((*sim.runtime.layout.world.lights, added))
    return sim.light(name)


def _refuse_files_in_mjcf(text: str) -> None:
    """MuJoCo opens an MJCF file's assets itself, wherever they are."""
    if markup.first_tag(text) != "mujoco":
        return
    nodes = [markup.parse(text, TEXT).node()]
    for node in nodes:
        nodes += node.children
        if any(name.startswith("file") for name in node.attributes):
            raise InputError(
                "MJCF that is sent as text cannot name files. Put it on the server's search path.", node.source
            )


def _own(heard: Iterable[Finding], known: Collection[Finding], model: object) -> list[Finding]:
    """The engine says again what it has said of the rest of the world, which is not the new model's.

    Models that came as text share their file's name, so those are told apart by the names that a finding quotes.
    """
    own = list(heard)
    marks = set(_marks(model)) if any(each in known for each in own) else set()

    def concerns_model(finding: Finding) -> bool:
        quoted = re.findall(r"'([^' ]+)'", finding.message)[:1] if finding.file == TEXT else []
        placed = Source(finding.file, finding.line) in marks or finding.file in marks
        return placed and all(name.rpartition("::")[2] in marks for name in quoted)

    return [each for each in own if each not in known or concerns_model(each)]


def _marks(part: object) -> Iterator[Source | str]:
    """Yield the place, the names and the files of each part of a description."""
    if isinstance(part, Source):
        yield part
    elif isinstance(part, str | Path):
        yield str(part).rpartition("::")[2]
    elif is_dataclass(part) or isinstance(part, tuple):
        for inner in part if isinstance(part, tuple) else (getattr(part, each.name) for each in fields(part)):
            yield from _marks(inner)
