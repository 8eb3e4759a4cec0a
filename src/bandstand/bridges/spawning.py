"""Spawns models for a client of a bridge, which may read only the server's search path and may run no code."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bandstand.core.handles.model import Model
from bandstand.core.simulation import Simulation
from bandstand.formats import markup
from bandstand.formats.confinement import OUT_OF_REACH, confined, within_reach
from bandstand.formats.context import TEXT
from bandstand.formats.packages import is_file, is_folder
from bandstand.scene.model import ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import Finding, InputError, Source
from bandstand.support.finding_lines import finding_lines, log_findings


class Spawned(NamedTuple):
    """A new model, and the lines that tell of all its own findings."""

    model: Model
    lines: list[str]

    @property
    def answer(self) -> str:
        """What to tell the client that asked for it."""
        return "\n".join((f"Spawned {self.model.name!r}.", *self.lines))


def spawn_reporting(sim: Simulation, source: str, **options: Any) -> Spawned:
    """Do `spawn_confined`, and log the model's findings, even those that an earlier copy of it had."""
    findings, before = sim.runtime.findings, sim.runtime.layout.world
    log_findings(findings.take_unshown())
    known = set(findings)
    with findings.listening() as heard:
        model = spawn_confined(sim, source, **options)
    own = _own(heard, known, before, model.description)
    findings.take_unshown()
    log_findings(own, whole=True)
    return Spawned(model, finding_lines(own, whole=True))


def spawn_confined(sim: Simulation, source: str, **options: Any) -> Model:
    """Spawn a model from text, a URI, or a path within the search path. `options` are `Simulation.spawn`'s."""
    folders = sim.runtime.finder.search_path()
    with confined(folders):
        if source.lstrip("\ufeff \t\r\n").startswith("<"):
            _refuse_files_in_mjcf(source)
            return sim.spawn(source, **options)
        if source.startswith(("model://", "package://", "https://", "http://")):
            return sim.spawn(source, **options)
        for path in (*(folder / source for folder in folders), Path(source).absolute()):
            if within_reach(path) and (is_file(path) or is_folder(path)):
                return sim.spawn(path, **options)
    raise InputError(f"cannot find {source[:200]!r}. {OUT_OF_REACH}")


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


def _own(heard: Iterable[Finding], known: Collection[Finding], before: World, model: ModelDescription) -> list[Finding]:
    """The engine says again what it has said of the rest of the world, which is not the new model's."""
    own = list(heard)
    if any(each in known for each in own):
        elsewhere = set(_sources(before)) - set(_sources(model))
        own = [each for each in own if each not in known or Source(each.file, each.line) not in elsewhere]
    return own


def _sources(part: object) -> Iterator[Source]:
    """Yield the place of each part of a description."""
    if isinstance(part, Source):
        yield part
    elif is_dataclass(part) or isinstance(part, tuple):
        for inner in part if isinstance(part, tuple) else (getattr(part, each.name) for each in fields(part)):
            yield from _sources(inner)
