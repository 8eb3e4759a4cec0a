"""The writer of URDF. What URDF lacks and Gazebo has goes into ``<gazebo>`` elements."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from math import inf, isfinite
from typing import TypeVar

from bandstand.formats.export.bundle import Bundle
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.writing import sdf_parts
from bandstand.formats.writing.assets import Assets
from bandstand.formats.writing.markup import document, element, group, is_identity, leaf, optional, rounded
from bandstand.formats.writing.naming import with_legal_names
from bandstand.formats.writing.urdf_tree import UrdfTree, as_robot
from bandstand.geometry.material import Material
from bandstand.geometry.pose import Pose
from bandstand.scene import shapes
from bandstand.scene.model import (
    WORLD,
    Axis,
    Collision,
    JointDescription,
    LinkDescription,
    ModelDescription,
    VisualDescription,
    noun_for,
)
from bandstand.scene.node import Node
from bandstand.scene.world import World
from bandstand.support.errors import Findings

_UNLIMITED = 1e16
"""URDF has no infinity, and insists on limits. SDFormat has long used this number for none."""

_Part = TypeVar("_Part", Collision, VisualDescription)


def urdf_text(description: ModelDescription | World, bundle: Bundle, findings: Findings) -> str:
    """Return the document. The files that it names go into `bundle`, and what it cannot hold into `findings`."""
    if isinstance(description, World):
        _report_world(description, findings)
        robot = as_robot(with_legal_names(description, findings), findings)
    else:
        robot = as_robot(with_legal_names(description, findings), findings)
    return document(_UrdfWriter(robot, Assets(bundle, findings), findings).root())


def _report_world(world: World, findings: Findings) -> None:
    plain = World(name="")
    for item in (*world.lights, *world.plugins, *world.actors):
        kind = noun_for(item)
        findings.ignored(item.source, f"URDF has no world to hold the {kind} {item.name!r}. Write SDF to keep it.")
    kept = ("name", "source", "models", "joints", "frames", "lights", "plugins", "actors")
    lost = [
        one.name.replace("_", " ").replace("ambience", "scene")
        for one in fields(World)
        if one.name not in kept and getattr(world, one.name) != getattr(plain, one.name)
    ]
    if lost:
        findings.ignored(world.source, f"URDF has no world to hold its {', '.join(lost)}. Write SDF to keep them.")


def _origin(pose: Pose) -> Node | None:
    return None if is_identity(pose) else element("origin", xyz=rounded(pose.xyz), rpy=rounded(pose.rpy))


def _finite(limit: float) -> float:
    return max(-_UNLIMITED, min(limit, _UNLIMITED))


def _with_collisions(node: Node, names: dict[str, str]) -> Node:
    text = names.get(node.text, node.text) if node.tag == "collision" else node.text
    return replace(node, text=text, children=tuple(_with_collisions(child, names) for child in node.children))


def _alike(parts: Iterable[_Part], options: Callable[[_Part], Node | None]) -> list[tuple[Node | None, list[_Part]]]:
    groups: dict[Node | None, list[_Part]] = {}
    for part in parts:
        groups.setdefault(options(part), []).append(part)
    return list(groups.items())


class _UrdfWriter:
    """Builds the elements of one robot."""

    def __init__(self, robot: UrdfTree, assets: Assets, findings: Findings) -> None:
        self._robot, self._assets, self._findings = robot, assets, findings
        self._sdf = sdf_parts.Parts(assets, findings)
        self._materials: dict[Node, str] = {}
        self._material_names = UniqueNames()
        self._extensions: list[Node | None] = []
        self._named_by_joints = {name for joint in robot.loops for name in (joint.parent, joint.child)}

    def root(self) -> Node:
        """Return the ``<robot>`` element."""
        robot, model = self._robot, self._robot.model
        links = [node for link in robot.links.values() for node in self._link(link)]
        joints = list(map(self._joint, robot.joints))
        whole = group(
            "gazebo",
            sdf_parts.pose(model.pose),
            optional("static", model.static, False),
            *map(self._loop, robot.loops),
            *map(self._sdf.plugin, model.plugins),
            *model.extensions,
        )
        return element("robot", *links, *joints, *model.control, *self._extensions, whole, name=model.name)

    def _link(self, link: LinkDescription) -> Iterator[Node]:
        """A ``<gazebo>`` element speaks for all shapes of a link, so those that differ go onto links fixed to it."""
        collisions = _alike(link.collisions, lambda part: group("collision", *self._sdf.collision_options(part)))
        visuals = _alike(link.visuals, self._visual_options)
        for index in range(max(len(collisions), len(visuals), 1)):
            contact, solid = collisions[index] if index < len(collisions) else (None, [])
            look, seen = visuals[index] if index < len(visuals) else (None, [])
            name = self._robot.names.claim(f"{link.name}_part") if index else link.name
            drawn = [node for part in seen for node in self._shapes("visual", part, self._material(part))]
            solids = [(part.name, node) for part in solid for node in self._shapes("collision", part, None)]
            inertial = None if index else self._inertial(link)
            yield element("link", inertial, *drawn, *(node for _, node in solids), name=name)
            own = [] if index else self._link_options(link, solids)
            self._extensions.append(group("gazebo", contact, look, *own, reference=name))
            if index:
                ends = element("parent", link=link.name), element("child", link=name)
                yield element("joint", *ends, name=self._robot.names.claim(f"{name}_fixed"), type="fixed")

    def _link_options(self, link: LinkDescription, solids: list[tuple[str, Node]]) -> list[Node | None]:
        # A contact sensor picks a collision by the name that Gazebo gives it.
        names = {
            old: f"{node.attributes['name']}_collision{f'_{index}' if index else ''}"
            for index, (old, node) in reversed(list(enumerate(solids)))
        }
        sensors = [_with_collisions(self._sdf.sensor(sensor), names) for sensor in link.sensors]
        others = {collision.name for collision in link.collisions} - names.keys()
        for sensor in link.sensors:
            if any(node.text in others for node in sensor.parameters.find_all("contact/collision")):
                message = f"the collision that sensor {sensor.name!r} watches has moved to a link of its own."
                self._findings.ignored(sensor.source, f"{message} Move the sensor there.")
        return [
            *sdf_parts.link_options(link),
            group("inertial", sdf_parts.added_mass(link)),
            *sensors,
            *map(sdf_parts.light, link.lights),
            *link.batteries,
            *link.extensions,
        ]

    def _inertial(self, link: LinkDescription) -> Node | None:
        if not link.inertial.mass:
            return None
        inertia = element("inertia", **sdf_parts.inertia_entries(link.inertial))
        return element(
            "inertial", _origin(Pose(link.inertial.center)), element("mass", value=link.inertial.mass), inertia
        )

    def _visual_options(self, visual: VisualDescription) -> Node | None:
        material = visual.material
        plain = material and Material(name=material.name, ambient=material.diffuse, diffuse=material.diffuse)
        full = self._sdf.material(material, visual.source) if material and material != plain else None
        return group("visual", full, *self._sdf.visual_options(visual))

    def _material(self, visual: VisualDescription) -> Node | None:
        if visual.material is None:
            return None
        texture = visual.material.texture
        image = element("texture", filename=self._assets.image(texture)) if texture else None
        look = element("material", element("color", rgba=visual.material.diffuse), image)
        if look not in self._materials:
            self._materials[look] = self._material_names.claim(visual.material.name.rpartition("/")[2] or "color")
        return replace(look, attributes={"name": self._materials[look]})

    def _shapes(self, tag: str, part: Collision | VisualDescription, material: Node | None) -> Iterator[Node]:
        # Gazebo adds this ending to the name again.
        stem = re.sub(rf"(?<=.)_{tag}(_\d+)?$", "", part.name)
        for index, (shape, offset) in enumerate(self._geometry(part)):
            name = f"{stem}_end_{index}" if index else stem
            origin = _origin(part.pose @ Pose((0, 0, offset)))
            yield element(tag, origin, element("geometry", shape), material, name=name)

    def _geometry(self, part: Collision | VisualDescription) -> list[tuple[Node, float]]:
        """Return the shapes that make up a part, each with its offset along z."""
        match part.shape:
            case shapes.Box(size):
                return [(element("box", size=size), 0.0)]
            case shapes.Sphere(radius):
                return [(element("sphere", radius=radius), 0.0)]
            case shapes.Cylinder(radius, length):
                return [(element("cylinder", radius=radius, length=length), 0.0)]
            case shapes.Capsule(radius, length):
                end = element("sphere", radius=radius)
                return [(element("cylinder", radius=radius, length=length), 0.0), (end, -length / 2), (end, length / 2)]
            case shapes.Mesh(path, scale, submesh, _, optimization):
                if optimization:
                    self._findings.ignored(
                        part.source, f"URDF cannot ask for a mesh's {optimization.replace('_', ' ')}."
                    )
                if not submesh:
                    uri = self._assets.mesh(path, part.source, part.shape.reach)
                    return [(element("mesh", filename=uri, scale=None if scale == (1, 1, 1) else scale), 0.0)]
            case shapes.Plane(_, (width, depth)) if isinstance(part, Collision):
                message = f"URDF has no plane, so this one becomes a mesh that ends after {width:g} × {depth:g} m."
                self._findings.approximated(part.source, message)
            case _:
                message = f"URDF has no {type(part.shape).__name__.lower()}, so this one becomes a mesh."
                self._findings.approximated(part.source, message)
        return [(element("mesh", filename=self._assets.triangulated(part.shape, part.source)), 0.0)]

    def _joint(self, joint: JointDescription) -> Node:
        parent, child = self._robot.links[joint.parent], self._robot.links[joint.child]
        kind: str = joint.type
        axis = joint.axes[0] if joint.axes and kind not in ("fixed", "floating") else None
        if axis and kind in ("revolute", "continuous"):
            kind = "revolute" if kind == "revolute" and (isfinite(axis.lower) or isfinite(axis.upper)) else "continuous"
        has_mass = child.inertial.mass > 0 and parent.inertial.mass > 0
        is_needed = (has_mass and not child.merged_into) or bool(joint.sensors) or joint.child in self._named_by_joints
        self._extensions.append(
            group(
                "gazebo",
                leaf("preserveFixedJoint", True) if kind == "fixed" and joint.parent != WORLD and is_needed else None,
                optional("springStiffness", axis.spring_stiffness, 0) if axis else None,
                optional("springReference", axis.spring_reference, 0) if axis else None,
                *map(self._sdf.sensor, joint.sensors),
                *joint.extensions,
                reference=joint.name,
            )
        )
        return element(
            "joint",
            element("parent", link=joint.parent),
            element("child", link=joint.child),
            _origin(parent.pose.inverse() @ child.pose),
            *(self._axis(joint, kind, axis) if axis else ()),
            name=joint.name,
            type=kind,
        )

    def _axis(self, joint: JointDescription, kind: str, axis: Axis) -> Iterator[Node]:
        yield element("axis", xyz=rounded(axis.direction))
        power = {"effort": _finite(axis.effort), "velocity": 0 if axis.zero_velocity else _finite(axis.velocity)}
        if kind in ("revolute", "prismatic") or (kind == "planar" and (axis.lower, axis.upper) != (-inf, inf)):
            yield element("limit", lower=_finite(axis.lower), upper=_finite(axis.upper), **power)
        elif isfinite(axis.effort) or isfinite(axis.velocity) or axis.zero_velocity:
            yield element("limit", **power)
        if axis.damping or axis.friction:
            yield element("dynamics", damping=axis.damping, friction=axis.friction)
        if safety := axis.safety:
            yield element(
                "safety_controller",
                soft_lower_limit=safety.lower if isfinite(safety.lower) else None,
                soft_upper_limit=safety.upper if isfinite(safety.upper) else None,
                k_position=safety.position_gain,
                k_velocity=safety.velocity_gain,
            )
        if mimic := axis.mimic:
            leader = f"{mimic.joint}_2" if mimic.axis else mimic.joint
            offset = mimic.offset - mimic.multiplier * mimic.reference
            yield element("mimic", joint=leader, multiplier=mimic.multiplier, offset=offset)
        if axis.initial_position:
            self._sdf.report_start(joint, axis)

    def _loop(self, joint: JointDescription) -> Node | None:
        if joint.type in ("floating", "planar") or joint.child == WORLD:
            self._findings.ignored(joint.source, f"joint {joint.name!r} closes a loop, which URDF cannot hold.")
            return None
        self._findings.approximated(
            joint.source,
            f"joint {joint.name!r} does not fit into URDF's tree. It is written inside <gazebo>, where only Gazebo "
            "and bandstand see it.",
        )
        return self._sdf.joint(joint)
