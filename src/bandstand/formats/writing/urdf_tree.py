"""Restates a model or a world as the single tree of links and joints that URDF needs."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush

from bandstand.formats.export.names import UniqueNames
from bandstand.formats.writing.joints import CARRIER, in_series, turned_round
from bandstand.formats.writing.markup import is_identity
from bandstand.formats.writing.naming import Renaming
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.layout import Layout, scoped
from bandstand.scene.model import (
    WORLD,
    FrameDescription,
    JointDescription,
    JointType,
    LinkDescription,
    ModelDescription,
)
from bandstand.scene.single_model import laid_out
from bandstand.scene.world import World
from bandstand.support.errors import Findings

_IN_SERIES = {
    "ball": "three hinges, which lock when the second is at a right angle",
    "universal": "two hinges",
    "revolute2": "two hinges",
    "screw": "a hinge and a slide that mimics it",
}


@dataclass
class UrdfTree:
    """A model with no models inside it."""

    model: ModelDescription
    links: dict[str, LinkDescription] = field(default_factory=dict)
    """With their poses in the model's frame. The world is one of them if something is joined to it."""
    joints: list[JointDescription] = field(default_factory=list)
    """The tree, parents first. Each joint is at its child's origin."""
    loops: list[JointDescription] = field(default_factory=list)
    """The joints that do not fit into a tree."""
    names: UniqueNames = field(default_factory=UniqueNames)
    """Those of all links and joints."""


def as_robot(description: ModelDescription | World, findings: Findings) -> UrdfTree:
    """Flatten a model or a world, whose names must be legal, into one tree. Joints that close loops are kept apart."""
    if isinstance(description, World):
        description = ModelDescription(
            name=description.name or "world",
            source=description.source,
            models=description.models,
            joints=description.joints,
            frames=description.frames,
        )
        layout = laid_out(description)
        return _Grower(*_flattened(description, layout, findings), findings, in_world=True).robot
    layout = laid_out(replace(description, pose=IDENTITY))
    return _Grower(*_flattened(description, layout, findings), findings, in_world=False).robot


def merged(model: ModelDescription, separator: str, findings: Findings) -> ModelDescription:
    """Return a model with the parts of those inside it as its own, named with `separator` in place of ``::``."""
    return _flattened(model, laid_out(replace(model, pose=IDENTITY)), findings, separator)[0]


def _flattened(
    top: ModelDescription, layout: Layout, findings: Findings, separator: str = "__"
) -> tuple[ModelDescription, set[str]]:
    """Merge nested models into one, and tell which links are static though the whole is not."""
    names, prefix = UniqueNames(), scoped(top.name, "")
    flat = {
        name: names.claim(name.removeprefix(prefix).replace("::", separator))
        for name in (*layout.link_index, *layout.joint_index, *layout.frames)
    }
    pieces = []
    for scope, placed in sorted(layout.models.items(), key=lambda item: item[1].links.start):
        model, inside = placed.model, scoped(scope, "")
        renaming = Renaming(
            links={one.name.removeprefix(inside): flat[one.name] for one in (layout.links[i] for i in placed.links)},
            joints={one.name.removeprefix(inside): flat[one.name] for one in (layout.joints[i] for i in placed.joints)},
        )
        model = renaming.applied(model)
        pieces.append(
            replace(
                model,
                links=tuple(
                    replace(link, name=flat[inside + link.name], pose=placed.pose @ link.pose) for link in model.links
                ),
                joints=tuple(replace(joint, name=flat[inside + joint.name]) for joint in model.joints),
                frames=tuple(_placed(frame, flat[inside + frame.name], placed.pose) for frame in model.frames),
            )
        )
        if scope != top.name and model.plugins:
            message = f"the plugins of model {model.name!r} now belong to the whole robot. Check their parameters."
            findings.approximated(model.source, message)
    if top.models:
        message = "URDF has no nested models, so their parts join the robot under names such as model__link."
        findings.approximated(top.source, message)
    own = next(piece for piece in pieces if piece.models is top.models and piece.name == top.name)
    whole = replace(
        top,
        models=(),
        canonical_link=own.canonical_link,
        links=tuple(link for piece in pieces for link in piece.links),
        joints=tuple(joint for piece in pieces for joint in piece.joints),
        frames=tuple(frame for piece in pieces for frame in piece.frames),
        plugins=tuple(plugin for piece in pieces for plugin in piece.plugins),
        control=tuple(node for piece in pieces for node in piece.control),
        extensions=tuple(node for piece in pieces for node in piece.extensions),
    )
    return whole, {flat[link.name] for link in layout.links if link.static and not top.static}


def _placed(frame: FrameDescription, name: str, model_pose: Pose) -> FrameDescription:
    return replace(frame, name=name, pose=frame.pose if frame.link else model_pose @ frame.pose)


class _Grower:
    """Grows the tree from its root, one joint at a time."""

    def __init__(self, model: ModelDescription, grounded: set[str], findings: Findings, *, in_world: bool) -> None:
        self.robot = UrdfTree(model)
        self._findings = findings
        self._names = UniqueNames((WORLD, *(item.name for item in (*model.links, *model.joints, *model.frames))))
        self.robot.names = self._names
        # Gazebo moves a robot's world link with the robot, so it stands at the model's origin.
        self._links = {WORLD: LinkDescription(name=WORLD)} | {link.name: link for link in model.links}
        self._joints = [self._from_model_origin(joint) for joint in model.joints]
        self._joints_at: dict[str, list[int]] = defaultdict(list)
        for index, joint in enumerate(self._joints):
            if joint.type != "gearbox" and not {joint.parent, joint.child} <= grounded:
                self._joints_at[joint.parent].append(index)
                self._joints_at[joint.child].append(index)
        self._used: set[int] = set()
        children = {self._joints[index].child for indices in self._joints_at.values() for index in indices}
        order = sorted(
            model.links,
            key=lambda link: (link.name not in grounded, link.name in children, link.name != model.canonical_link),
        )
        root = self._plant(order, WORLD in self._joints_at or bool(grounded) or in_world)
        for link in order:
            if link.name not in self.robot.links:
                self._attach(root, link, fixed=model.static or link.name in grounded or not link.inertial.mass)
        self.robot.loops = [joint for index, joint in enumerate(self._joints) if index not in self._used]
        self._weigh_holders({link.name for link in model.links})
        for frame in model.frames:
            holder = frame.link if frame.link in self.robot.links else root
            link = LinkDescription(
                name=frame.name, source=frame.source, pose=self._pose(frame.link or WORLD) @ frame.pose
            )
            self._add(self._joint("fixed", holder, link), link)

    def _weigh_holders(self, original: set[str]) -> None:
        """Gazebo finds a link that a loop names only if it is not merged into its parent, which then needs a mass."""
        named = {name for joint in self.robot.loops for name in (joint.parent, joint.child)}
        for joint in self.robot.joints:
            if joint.child in named and joint.parent != WORLD and joint.parent not in original:
                self.robot.links[joint.parent] = replace(self.robot.links[joint.parent], inertial=CARRIER)

    def _from_model_origin(self, joint: JointDescription) -> JointDescription:
        return replace(joint, pose=self.robot.model.pose.inverse() @ joint.pose) if joint.child == WORLD else joint

    def _pose(self, name: str) -> Pose:
        return self._links[name].pose

    def _plant(self, order: list[LinkDescription], in_world: bool) -> str:
        if in_world:
            self.robot.links[WORLD] = self._links[WORLD]
            self._grow(WORLD)
            return WORLD
        if order and is_identity(order[0].pose):
            self.robot.links[order[0].name] = order[0]
            self._grow(order[0].name)
            return order[0].name
        origin = LinkDescription(name=self._names.claim("origin"))
        self.robot.links[origin.name] = self._links[origin.name] = origin
        if order:
            self._attach(origin.name, order[0], fixed=True)
        return origin.name

    def _attach(self, root: str, link: LinkDescription, *, fixed: bool) -> None:
        """Hang a link that no joint leads to from the root."""
        joint = self._joint("fixed" if fixed else "floating", root, link)
        if not fixed:
            message = (
                f"no joint leads to link {link.name!r}, so it gets a floating one, which Gazebo does not load. "
                "Write one robot at a time with --model, or write SDF."
            )
            self._findings.approximated(link.source, message)
        self._add(joint, link)
        self._grow(link.name)

    def _joint(self, kind: JointType, parent: str, child: LinkDescription) -> JointDescription:
        name = self._names.claim(f"{child.name}_{kind}")
        return JointDescription(name=name, source=child.source, type=kind, parent=parent, child=child.name)

    def _add(self, joint: JointDescription, child: LinkDescription) -> None:
        self.robot.joints.append(joint)
        self.robot.links[child.name] = self._links[child.name] = child

    def _grow(self, start: str) -> None:
        """Follow joints from parent to child where that is possible, in the order in which they are written."""
        frontier: list[tuple[bool, int, str]] = []
        reached: str | None = start
        while reached or frontier:
            for index in self._joints_at.get(reached or "", ()):
                joint = self._joints[index]
                backwards = joint.child == reached
                heappush(frontier, (backwards, index, joint.parent if backwards else joint.child))
            reached = None
            if frontier:
                backwards, index, far = heappop(frontier)
                if far not in self.robot.links:
                    self._used.add(index)
                    self._branch(self._joints[index], backwards)
                    reached = far

    def _branch(self, joint: JointDescription, backwards: bool) -> None:
        if backwards:
            joint = turned_round(joint, self._pose(joint.parent).inverse() @ self._pose(joint.child))
            message = f"joint {joint.name!r} has its parent and child swapped and its axis reversed, to fit the tree."
            self._findings.approximated(joint.source, message)
        if joint.type in _IN_SERIES:
            message = f"URDF has no {joint.type} joint, so {joint.name!r} becomes {_IN_SERIES[joint.type]}."
            self._findings.approximated(joint.source, message)
            carriers, series = in_series(joint, self._pose(joint.child), self._names.claim)
            for carrier, part in zip(carriers, series, strict=False):
                self._add(part, carrier)
            joint = series[-1]
        child = self._links[joint.child]
        if is_identity(joint.pose) or (joint.type == "fixed" and not joint.sensors):
            self._add(replace(joint, pose=IDENTITY), child)
            return
        pivot = LinkDescription(
            name=self._names.claim(f"{joint.name}_frame"), source=joint.source, pose=child.pose @ joint.pose
        )
        self._add(replace(joint, child=pivot.name, pose=IDENTITY), pivot)
        self._add(self._joint("fixed", pivot.name, child), child)
