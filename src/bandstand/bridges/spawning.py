"""Spawns models for a client of a bridge, which may read only the server's search path and may run no code."""

from pathlib import Path
from typing import Any

from bandstand.core.handles.model import Model
from bandstand.core.simulation import Simulation
from bandstand.formats import markup
from bandstand.formats.confinement import OUT_OF_REACH, confined, within_reach
from bandstand.formats.context import TEXT
from bandstand.formats.packages import is_file, is_folder
from bandstand.support.errors import InputError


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
