"""A description as a tree of entries, for people and for JSON."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import isfinite

from bandstand.loading.matching import fate
from bandstand.physics.kinematic_tree import Branch, Tree
from bandstand.scene.layout import PlacedModel, scoped
from bandstand.scene.model import (
    Collision,
    JointDescription,
    ModelDescription,
    Named,
    PluginRequest,
    SensorDescription,
    VisualDescription,
)
from bandstand.scene.world import World
from bandstand.support.errors import NOWHERE, Source

Fact = str | float | bool | list[str] | None


@dataclass(frozen=True, slots=True)
class TreeEntry:
    """One thing in a file. Links hang under the joints that move them."""

    kind: str
    """``world``, ``model``, ``link``, ``joint``, ``frame``, ``sensor``, ``plugin``, ``light`` or ``actor``."""
    name: str
    source: Source = NOWHERE
    facts: Mapping[str, Fact] = field(default_factory=dict)
    children: list["TreeEntry"] = field(default_factory=list)

    def walk(self) -> Iterator["TreeEntry"]:
        """Yield this entry and all under it."""
        waiting = [self]
        while waiting:
            yield (entry := waiting.pop())
            waiting += reversed(entry.children)


class ContentsTree:
    """Lists a description's parts as nested entries, along its kinematic tree."""

    def __init__(self, tree: Tree, running: Container[str]) -> None:
        """`running` holds the scoped names of the sensors that run."""
        self._tree, self._layout, self._running = tree, tree.layout, running
        self._branches: dict[str, list[Branch]] = defaultdict(list)
        for branch in tree.link_branches.values():
            self._branches[self._layout.links[branch.link].model].append(branch)
        self._shown_joints: set[int] = set()

    def of(self, description: World | ModelDescription) -> TreeEntry:
        """Return the entry of the whole world or model, with all others below it."""
        if isinstance(description, ModelDescription):
            return self._model(self._layout.models[description.name])
        models = [self._model(self._layout.models[model.name]) for model in description.models]
        own_joints = (index for index, placed in enumerate(self._layout.joints) if not placed.model)
        children = [
            *models,
            *map(self._joint, own_joints),
            *(_entry("frame", frame, {"link": frame.link}) for frame in description.frames),
            *(_entry("light", light, {"type": light.type}) for light in description.lights),
            *(_entry("actor", actor, {}) for actor in description.actors),
            *_plugins(description.plugins, in_model=False),
        ]
        return _entry("world", description, {"step": description.physics.step}, children)

    def _model(self, placed: PlacedModel) -> TreeEntry:
        model, layout = placed.model, self._layout
        children: list[TreeEntry] = []
        shown: dict[int, TreeEntry] = {}
        for branch in self._branches[placed.name]:
            entry = shown[branch.link] = self._link(branch.link)
            if branch.joint is not None and layout.joints[branch.joint].model == placed.name:
                self._shown_joints.add(branch.joint)
                joint = self._joint(branch.joint)
                joint.children.append(entry)
                entry = joint
            (shown[branch.parent].children if branch.parent in shown else children).append(entry)
        children += [self._model(layout.models[scoped(placed.name, inner.name)]) for inner in model.models]
        own = placed.joints[: len(model.joints)]
        children += [self._joint(index) for index in own if index not in self._shown_joints]
        children += [_entry("frame", frame, {"link": frame.link}) for frame in model.frames]
        children += _plugins(model.plugins, in_model=True)
        links = [layout.links[index] for index in placed.links]
        static = all(link.static for link in links)
        mass = None if static else sum(link.link.inertial.mass for link in links if not link.static)
        return _entry("model", model, {"static": static, "mass": mass}, children)

    def _link(self, index: int) -> TreeEntry:
        placed = self._layout.links[index]
        link = placed.link
        facts: dict[str, Fact] = {
            "mass": None if placed.static else link.inertial.mass,
            "collisions": _shape_names(link.collisions),
            "visuals": _shape_names(link.visuals),
        }
        children = [
            *self._sensors(link.sensors, placed.name),
            *(_entry("light", light, {"type": light.type}) for light in link.lights),
            *(entry for visual in link.visuals for entry in _plugins(visual.plugins, in_model=True)),
        ]
        return _entry("link", link, facts, children)

    def _joint(self, index: int) -> TreeEntry:
        placed = self._layout.joints[index]
        joint = placed.joint
        facts: dict[str, Fact] = {"type": joint.type, "parent": joint.parent, "child": joint.child, **_limits(joint)}
        return _entry("joint", joint, facts, self._sensors(joint.sensors, placed.name))

    def _sensors(self, sensors: Iterable[SensorDescription], carrier: str) -> Iterator[TreeEntry]:
        for sensor in sensors:
            runs = scoped(carrier, sensor.name) in self._running
            plugins = _plugins(sensor.plugins, in_model=True, sensor_type=sensor.type)
            yield _entry("sensor", sensor, {"type": sensor.type, "status": "runs" if runs else "does not run"}, plugins)


def _entry(kind: str, item: Named, facts: Mapping[str, Fact], children: Iterable[TreeEntry] = ()) -> TreeEntry:
    return TreeEntry(kind, item.name, item.source, facts, list(children))


def _plugins(requests: Iterable[PluginRequest], *, in_model: bool, sensor_type: str = "") -> Iterator[TreeEntry]:
    for request in requests:
        status = fate(request, in_model=in_model, sensor_type=sensor_type)
        yield _entry("plugin", request, {"filename": request.filename, "status": status})


def _shape_names(parts: Iterable[Collision | VisualDescription]) -> list[str]:
    return [type(part.shape).__name__.lower() for part in parts]


def _limits(joint: JointDescription) -> dict[str, Fact]:
    if not joint.axes or joint.type == "fixed":
        return {}
    axis = joint.axes[0]
    limits = {"lower": axis.lower, "upper": axis.upper, "effort": axis.effort, "velocity": axis.velocity}
    bounded: dict[str, Fact] = {key: value if isfinite(value) else None for key, value in limits.items()}
    return bounded | {"mimic": axis.mimic.joint if axis.mimic else None}
