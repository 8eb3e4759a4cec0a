"""The ready-made randomisations of a data set, each of which suits any world."""

from collections.abc import Callable, Iterator, Sequence
from math import pi
from typing import Any

from bandstand.core.handles.appearance import current
from bandstand.core.simulation import Simulation
from bandstand.experiments.randomisation import Randomisation
from bandstand.scene.layout import WORLD_INDEX
from bandstand.scene.shapes import Heightmap, Mesh
from bandstand.support.errors import InputError, suggest

_Rules = Iterator[tuple[str, Any]]

USUAL = ("lights", "colors", "poses")


def _lights(sim: Simulation) -> _Rules:
    yield "scene.ambient", {"scale": [0.6, 1.4]}
    yield "scene.background", [0.1, 1]
    if sim.lights:
        yield "light:*.intensity", {"scale": [0.6, 1.3]}
        yield "light:*.color", {"add": [-0.15, 0.1]}
        yield "light:*.direction", {"add": [[-0.5, -0.5, -0.01], [0.5, 0.5, -0.01]]}
    for name, light in sim.lights.items():
        if current(light).type != "directional" and "::" not in name:
            yield f"light:{name}.position", {"add": [[-0.5, -0.5, 0], [0.5, 0.5, 0]]}


def _colors(sim: Simulation) -> _Rules:
    """Paint and pattern what is no mesh."""
    for name, visual in sim.visuals.items():
        if not isinstance(current(visual).shape, Mesh | Heightmap):
            yield f"visual:{name}.color", [0.2, 1]
            yield f"visual:{name}.texture", "patterns"


def _materials(sim: Simulation) -> _Rules:
    """Give everything, meshes too, another colour, pattern and finish."""
    if sim.visuals:
        yield "visual:*.color", [0.1, 1]
        yield "visual:*.texture", "patterns"
        yield "visual:*.roughness", [0.15, 1]
        yield "visual:*.metalness", {"choice": [0, 0, 0, 1]}


def _poses(sim: Simulation) -> _Rules:
    """Nudge and turn the models that are free to move."""
    layout = sim.runtime.layout
    held = {end for placed in layout.joints for end in (placed.parent, placed.child) if not placed.model}
    held |= {placed.child for placed in layout.joints if placed.parent == WORLD_INDEX}
    for name in sim.models:
        links = layout.models[name].links
        if links and not any(index in held or layout.links[index].static for index in links):
            yield f"model:{name}.position", {"add": [[-0.1, -0.1, 0], [0.1, 0.1, 0]]}
            yield f"model:{name}.rpy.yaw", [-pi, pi]


_VARIATIONS: dict[str, Callable[[Simulation], _Rules]] = {
    "lights": _lights,
    "colors": _colors,
    "materials": _materials,
    "poses": _poses,
}


def variations_from(names: Sequence[str]) -> tuple[str, ...]:
    """Return the names of ready-made randomisations in their own order, and refuse any other name but ``nothing``."""
    given = {"colors" if name == "colours" else name for name in names} - {"nothing"}
    if unknown := sorted(map(str, given - _VARIATIONS.keys())):
        raise InputError(f"cannot vary {unknown[0]!r}. {suggest(unknown[0], [*_VARIATIONS, 'nothing'])}")
    return tuple(name for name in _VARIATIONS if name in given)


def ready_made(sim: Simulation, names: Sequence[str]) -> Randomisation:
    """Return the randomisation that some of them make together in a simulation."""
    return Randomisation({pattern: rule for name in names for pattern, rule in _VARIATIONS[name](sim)})
