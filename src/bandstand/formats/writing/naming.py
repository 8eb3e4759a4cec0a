"""Names that today's SDFormat accepts. Old files have others: with ``::`` in them, reserved, or used twice."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from bandstand.formats.export.names import UniqueNames
from bandstand.scene.layout import scoped
from bandstand.scene.model import (
    WORLD,
    Collision,
    JointDescription,
    LinkDescription,
    ModelDescription,
    Named,
    PluginRequest,
    SensorDescription,
)
from bandstand.scene.node import Node
from bandstand.scene.world import World
from bandstand.support.errors import Findings

_Named = TypeVar("_Named", bound=Named)
_Whole = TypeVar("_Whole", ModelDescription, World)


@dataclass
class Renaming:
    """The new scoped name for each old one, as seen from one model or world. Those that stay may be left out."""

    links: dict[str, str] = field(default_factory=dict)
    joints: dict[str, str] = field(default_factory=dict)

    def link(self, name: str) -> str:
        """Return the new name of a link, which may be its old one."""
        return self.links.get(name, name)

    def applied(self, whole: _Whole) -> _Whole:
        """Return a model or world whose own parts refer to links and joints by their new names."""
        changed = replace(
            whole,
            joints=tuple(map(self._joint, whole.joints)),
            frames=tuple(replace(frame, link=self.link(frame.link)) for frame in whole.frames),
            plugins=self._plugins(whole.plugins),
        )
        if isinstance(changed, World):
            return changed
        return replace(
            changed,
            links=tuple(map(self._link, changed.links)),
            control=tuple(map(self._node, changed.control)),
            canonical_link=self.link(changed.canonical_link),
        )

    def _joint(self, joint: JointDescription) -> JointDescription:
        axes = tuple(
            replace(axis, mimic=replace(axis.mimic, joint=self.joints[axis.mimic.joint]))
            if axis.mimic and axis.mimic.joint in self.joints
            else axis
            for axis in joint.axes
        )
        return replace(
            joint,
            parent=self.link(joint.parent),
            child=self.link(joint.child),
            gearbox_reference=self.link(joint.gearbox_reference),
            axes=axes,
            sensors=self._sensors(joint.sensors),
        )

    def _link(self, link: LinkDescription) -> LinkDescription:
        return replace(
            link, collisions=tuple(map(self._collision, link.collisions)), sensors=self._sensors(link.sensors)
        )

    def _collision(self, collision: Collision) -> Collision:
        surface = collision.surface
        return replace(collision, surface=replace(surface, fdir1_link=self.link(surface.fdir1_link)))

    def _sensors(self, sensors: Iterable[SensorDescription]) -> tuple[SensorDescription, ...]:
        return tuple(replace(sensor, plugins=self._plugins(sensor.plugins)) for sensor in sensors)

    def _plugins(self, plugins: Iterable[PluginRequest]) -> tuple[PluginRequest, ...]:
        return tuple(replace(plugin, parameters=self._node(plugin.parameters)) for plugin in plugins)

    def _node(self, node: Node) -> Node:
        """A parameter names a joint or a link if its tag says so, as in ``<left_joint>`` or ``<bodyName>``."""
        tag = node.tag.lower()
        names: Mapping[str, str] = (
            self.joints if "joint" in tag else self.links if "link" in tag or "body" in tag else {}
        )
        attributes = {
            key: names.get(value, value) if key == "name" else value for key, value in node.attributes.items()
        }
        children = tuple(map(self._node, node.children))
        return replace(node, text=names.get(node.text, node.text), attributes=attributes, children=children)


def with_legal_names(whole: _Whole, findings: Findings) -> _Whole:
    """Return a description in which every name is legal, and every reference follows."""
    named = whole if isinstance(whole, World) else distinct([whole], "model", findings)[0]
    return _scope(named, findings)[0]


def distinct(
    items: Iterable[_Named], kind: str, findings: Findings, names: UniqueNames | None = None
) -> tuple[_Named, ...]:
    """Rename those of `items` whose names are illegal, or are among `names` already."""
    items, names = tuple(items), UniqueNames() if names is None else names
    renamed = []
    for item in items:
        wanted = item.name.replace("::", "__") or kind
        if wanted.startswith("__") and wanted.endswith("__"):
            wanted = wanted.strip("_") or kind
        name = names.claim(f"{wanted}_{kind}" if wanted in names or wanted == WORLD else wanted)
        if item.name and name != item.name:
            findings.repaired(
                item.source,
                f"{kind} {item.name!r} is written as {name!r}: a name cannot be reserved, hold '::', or be used twice.",
            )
        renamed.append(item if name == item.name else replace(item, name=name))
    return tuple(renamed)


def _scope(whole: _Whole, findings: Findings) -> tuple[_Whole, Renaming]:
    """Links, models, joints and frames share their names. In a clash the first of those keeps its own."""
    names, renaming = UniqueNames(), Renaming()
    if isinstance(whole, ModelDescription):
        links = distinct(whole.links, "link", findings, names)
        renaming.links = {old.name: new.name for old, new in zip(whole.links, links, strict=True)}
        whole = replace(whole, links=tuple(_with_distinct_parts(link, findings) for link in links))
    models = []
    for old, new in zip(whole.models, distinct(whole.models, "model", findings, names), strict=True):
        model, inner = _scope(new, findings)
        models.append(model)
        for outer, table in ((renaming.links, inner.links), (renaming.joints, inner.joints)):
            outer.update({scoped(old.name, before): scoped(new.name, after) for before, after in table.items()})
    joints = distinct(whole.joints, "joint", findings, names)
    renaming.joints.update({old.name: new.name for old, new in zip(whole.joints, joints, strict=True)})
    joints = tuple(replace(joint, sensors=distinct(joint.sensors, "sensor", findings)) for joint in joints)
    whole = replace(whole, models=tuple(models), joints=joints, frames=distinct(whole.frames, "frame", findings, names))
    if isinstance(whole, World):
        actors = distinct(whole.actors, "actor", findings, names)
        whole = replace(whole, actors=actors, lights=distinct(whole.lights, "light", findings, names))
    return renaming.applied(whole), renaming


def _with_distinct_parts(link: LinkDescription, findings: Findings) -> LinkDescription:
    """Many files give a visual or a sensor its collision's name.

    Topics and frames go by a sensor's name, so that stays. Nothing refers to a visual, and only a contact sensor to a
    collision, so renaming those is no finding.
    """
    names = UniqueNames()
    if any(sensor.type == "contact" for sensor in link.sensors):
        collisions = distinct(link.collisions, "collision", findings, names)
        sensors = distinct(link.sensors, "sensor", findings, names)
    else:
        sensors = distinct(link.sensors, "sensor", findings, names)
        collisions = distinct(distinct(link.collisions, "collision", findings), "collision", Findings(), names)
    return replace(
        link,
        collisions=collisions,
        sensors=sensors,
        lights=distinct(link.lights, "light", findings, names),
        visuals=distinct(link.visuals, "visual", Findings(), names),
    )
