"""Reads what SDF's models and worlds both hold: models, includes, joints and frames, and in a model, links."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

from bandstand.formats import limits
from bandstand.formats.context import Reading
from bandstand.formats.element import Element
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.sdf.frames import (
    FRAME_SEMANTICS,
    LEFT_OUT,
    FrameVertex,
    Placement,
    Scope,
    Version,
    read_placement,
)
from bandstand.formats.sdf.joints import OutsideParentError, checked_mimics, declare_joint, read_joint
from bandstand.formats.sdf.links import read_link
from bandstand.formats.sdf.requests import read_plugins
from bandstand.formats.sdf.state import with_joint_states
from bandstand.geometry.pose import IDENTITY
from bandstand.scene.actor import Actor
from bandstand.scene.layout import scoped
from bandstand.scene.model import (
    WORLD,
    FrameDescription,
    JointDescription,
    LightDescription,
    LinkDescription,
    ModelDescription,
    PluginRequest,
)
from bandstand.scene.node import Node
from bandstand.support.errors import InputError, Source


@dataclass(frozen=True, slots=True)
class Built:
    """A model that is resolved within itself, and not yet placed."""

    model: ModelDescription
    scope: Scope
    placement: Placement
    placement_frame: str = ""
    strays: tuple[tuple[JointDescription, InputError], ...] = ()
    """Joints whose parent is outside the model, each with the error to raise if it is nowhere."""
    depth: int = 1

    def placed(self) -> Placement:
        """Return where the model's own frame is. `placement` may be that of another frame in it."""
        if not self.placement_frame:
            return self.placement
        who = f"the placement frame of model {self.model.name!r} is"
        model_from_frame = self.scope.pose_of(self.placement_frame, who, self.placement.source)
        return replace(self.placement, pose=self.placement.pose @ model_from_frame.inverse())


class Includer(Protocol):
    """Opens the file that an ``<include>`` names."""

    def __call__(self, uri: str, source: Source, /) -> Built | LightDescription | Actor | None:
        """Return what an include names, or None if it is missing and may be."""


def read_model(element: Element, version: Version, reading: Reading, include: Includer) -> Built:
    """Read a ``<model>`` and all inside it. Its own pose is left for its parent to resolve."""
    name = element.required("@name")
    assembly = Assembly(Scope(name, version, reading.findings, world=False), reading, include)
    assembly.declare(element.all("link", "model", "include"))
    canonical = assembly.choose_canonical(element)
    assembly.connect(element.all("frame"), element.all("joint"))
    links = assembly.links(self_collide=element.flag("self_collide", False), wind=element.flag("enable_wind", False))
    for stray, _ in assembly.fixtures:
        message = f"{stray.name!r} is a light or an actor, which a model cannot hold. Include it in the world."
        reading.findings.ignored(element.source, message)
    model = ModelDescription(
        name=name,
        source=element.source,
        links=links,
        joints=assembly.joints,
        frames=assembly.frames,
        models=assembly.models(),
        plugins=(*assembly.plugins, *read_plugins(element, reading)),
        static=element.flag("static", False),
        canonical_link=canonical,
        control=(*assembly.control, *(each.node() for each in element.all("ros2_control", "transmission"))),
        extensions=(*assembly.extensions, *element.extensions()),
    )
    reading.count(1 + len(model.joints) + len(model.frames), element.source)
    if assembly.depth >= limits.INCLUDE_DEPTH:
        raise InputError(f"models are nested deeper than the limit of {limits.INCLUDE_DEPTH}.", element.source)
    placement = read_placement(element, version, reading.findings) or Placement(IDENTITY, "", element.source)
    model = with_joint_states(model, element.child("model_state"), reading.findings)
    frame = element.attribute("placement_frame")
    return Built(model, assembly.scope, placement, frame, tuple(assembly.strays), assembly.depth + 1)


class Assembly:
    """Gathers the parts of one model or world. All are declared before any is resolved, since order does not matter."""

    def __init__(self, scope: Scope, reading: Reading, include: Includer) -> None:
        self.scope = scope
        self.reading = reading
        self.joints: tuple[JointDescription, ...] = ()
        self.frames: tuple[FrameDescription, ...] = ()
        self.strays: list[tuple[JointDescription, InputError]] = []
        self.fixtures: list[tuple[LightDescription | Actor, FrameVertex]] = []
        """Included lights and actors."""
        self.plugins: list[PluginRequest] = []
        self.control: list[Node] = []
        self.extensions: list[Node] = []
        self.depth = 0
        self._include = include
        self._names = UniqueNames(first=1)
        self._links: list[tuple[Element | LinkDescription, FrameVertex]] = []
        self._models: list[tuple[ModelDescription, FrameVertex]] = []
        self._frames: list[tuple[Source, FrameVertex]] = []
        self._joints: list[JointDescription] = []
        self._inner_strays: list[tuple[JointDescription, InputError]] = []

    def declare(self, elements: list[Element]) -> None:
        """Enter links, models and includes into the scope, in the order of the file."""
        for element in elements:
            if element.tag == "link":
                self._declare_link(element)
            elif element.tag == "model":
                self.add_model(read_model(element, self.scope.version, self.reading, self._include))
            else:
                self._declare_include(element)

    def add_model(self, built: Built) -> None:
        """Enter a model into the scope. If its name is taken it gets a number, with a finding."""
        model = built.model
        if (name := self._names.claim(model.name)) != model.name:
            message = f"two models are named {model.name!r}, so this one becomes {name!r}. Give each its own name."
            self.reading.findings.repaired(model.source, message)
            model = replace(model, name=name)
        entry = self.scope.declare(name, "model", model.source, built.placed())
        entry.inner = built.scope
        if canonical := built.scope.origin.link:
            entry.link = self.scope.outer_link(name, canonical)
        self._models.append((model, entry))
        self.depth = max(self.depth, built.depth)
        for joint, error in built.strays:
            outer = replace(joint, name=scoped(name, joint.name), child=scoped(name, joint.child))
            self._inner_strays.append((outer, error))

    def choose_canonical(self, element: Element) -> str:
        """Attach the model's frame to its canonical link. Return that link's name, or nothing if it is the first."""
        entries = (entry for _, entry in (*self._links, *self._models))
        first = next((entry.link for entry in entries if entry.link), "")
        self.scope.origin.link = first
        if named := element.attribute("canonical_link"):
            link = self.scope.link_of(named, f"{element} names the canonical link", element.source)
            self.scope.origin.link = first if link == LEFT_OUT else link
        plain = self._links and self.scope.origin.link == first
        return "" if plain else self.scope.origin.link

    def connect(self, frames: list[Element], joints: list[Element]) -> None:
        """Read the frames and joints, once the links and models are declared."""
        scope, findings = self.scope, self.reading.findings
        for element in frames:
            name, attached = element.required("@name"), element.attribute("attached_to")
            if scope.version < FRAME_SEMANTICS and name in scope.entries:
                findings.ignored(element.source, f"{element} has the name of something else, so it is left out.")
                element.settle()
                continue
            placement = read_placement(element, scope.version, findings)
            self._frames.append(
                (element.source, scope.declare(name, "frame", element.source, placement, default=attached))
            )
        names = UniqueNames(first=1)
        for joint in self._joints:
            names.claim(joint.name)
        declared = []
        for element in joints:
            if (name := names.claim(wanted := element.required("@name"))) != wanted:
                findings.repaired(element.source, f"two joints are named {wanted!r}, so this one becomes {name!r}.")
            declared.append((element, declare_joint(element, name, scope)))
        for element, entry in declared:
            try:
                self._joints += filter(None, [read_joint(element, entry, scope, self.reading)])
            except OutsideParentError as error:
                self.strays.append((error.joint, InputError(error.message, error.source)))
        for joint, reason in self._inner_strays:
            if not scope.lookup(joint.parent):
                self.strays.append((joint, reason))
            elif (parent := scope.link_of(joint.parent, "", joint.source)) != LEFT_OUT:
                self._joints.append(replace(joint, parent=parent or WORLD))
        if any(axis.mimic for joint in self._joints for axis in joint.axes):
            nested = dict(each for model, _ in self._models for each in _all_joints(model, model.name))
            self._joints = checked_mimics(self._joints, nested, findings)
        self.joints, self.frames = tuple(self._joints), tuple(self._resolved_frames())

    def links(self, *, self_collide: bool, wind: bool) -> tuple[LinkDescription, ...]:
        """Read the declared links. `self_collide` and `wind` hold for those that have no setting of their own."""
        return tuple(
            replace(link, pose=self.scope.resolve(entry))
            if isinstance(link, LinkDescription)
            else read_link(link, entry, self.scope, self.reading, self_collide=self_collide, wind=wind)
            for link, entry in self._links
        )

    def models(self) -> tuple[ModelDescription, ...]:
        """Return the declared models, each with its pose in this scope's frame."""
        return tuple(replace(model, pose=self.scope.resolve(entry)) for model, entry in self._models)

    def _resolved_frames(self) -> Iterator[FrameDescription]:
        for source, entry in self._frames:
            if (link := self.scope.attachment(entry)) != LEFT_OUT:
                yield FrameDescription(name=entry.name, source=source, link=link, pose=self.scope.in_link(entry, link))

    def _declare_link(self, element: Element) -> None:
        name, source = element.required("@name"), element.source
        placement = read_placement(element, self.scope.version, self.reading.findings)
        if name == WORLD:
            # Gazebo takes this name for the world itself. Whatever the link carries is kept, fixed in place.
            self.scope.declare(WORLD, "world", source, None).link = WORLD
            if not any(child.tag in ("collision", "visual", "sensor", "light") for child in element.children):
                element.settle()
                return
            name = "world_link"
            self._joints.append(
                JointDescription(name="world_link_joint", source=source, type="fixed", parent=WORLD, child=name)
            )
        entry = self.scope.declare(name, "link", source, placement)
        entry.link = name
        self._links.append((element, entry))

    def _declare_include(self, element: Element) -> None:
        uri, source, findings = element.required("uri"), element.where("uri"), self.reading.findings
        placement, name = read_placement(element, self.scope.version, findings), element.string("name")
        included = self._include(uri, source)
        if included is None:
            self.scope.incomplete = True
            if name:
                self.scope.declare(name, "model", source, placement).link = LEFT_OUT
            element.settle()
            return
        if not isinstance(included, Built):
            fixture = replace(included, name=name or included.name)
            element.flag("static", False)
            if isinstance(fixture, Actor):
                fixture = replace(fixture, plugins=fixture.plugins + read_plugins(element, self.reading))
            placement = placement or Placement(fixture.pose, "", source)
            entry = FrameVertex(fixture.name, "include", placement.source, placement.pose, placement.relative_to)
            self.fixtures.append((fixture, entry))
            return
        model = replace(
            included.model,
            name=name or included.model.name,
            source=element.source,
            static=element.flag("static", included.model.static),
            plugins=included.model.plugins + read_plugins(element, self.reading),
            extensions=included.model.extensions + element.extensions(),
        )
        built = replace(
            included,
            model=with_joint_states(model, element.child("model_state"), findings),
            placement=placement or included.placement,
            placement_frame=element.string("placement_frame", included.placement_frame),
        )
        if element.flag("@merge", False):
            self._merge(built)
        else:
            self.add_model(built)

    def _merge(self, built: Built) -> None:
        """Take a model's parts as this one's own. A frame stands in for the model's."""
        model, inner, source = built.model, built.scope, built.model.source
        if model.links and self.scope.origin.name == WORLD:
            raise InputError(f"model {model.name!r} has links, which a world cannot hold. Remove merge.", source)
        if model.static and model.links:
            message = f"model {model.name!r} is merged, so its <static> has no effect. Say so in the outer model."
            self.reading.findings.ignored(source, message)
        proxy = self.scope.declare(f"_merged__{model.name}__model__", "frame", source, built.placed())
        proxy.link = inner.origin.link or None
        self._frames.append((source, proxy))

        def adopt(entry: FrameVertex, what: str) -> FrameVertex:
            link = inner.attachment(entry) or None
            copy = FrameVertex(
                entry.name, what, entry.source, inner.resolve(entry), proxy, link=link, inner=entry.inner
            )
            self.scope.add(copy)
            return copy

        adopted = {name: adopt(entry, entry.what) for name, entry in inner.entries.items()}
        self._links += [(link, adopted[link.name]) for link in model.links]
        self._frames += [(frame.source, adopted[frame.name]) for frame in model.frames]
        for nested in model.models:
            if self._names.claim(nested.name) != nested.name:
                raise InputError(f"merging brings in a second model named {nested.name!r}. Rename one.", source)
            entry = FrameVertex(nested.name, "model", source, nested.pose, proxy)
            self._models.append((replace(nested, static=nested.static or model.static), entry))
            entry.link = adopted[nested.name].link
        self._joints += model.joints
        self._inner_strays += built.strays
        self.scope.incomplete |= inner.incomplete
        self.depth = max(self.depth, built.depth - 1)
        self.plugins += model.plugins
        self.control += model.control
        self.extensions += model.extensions


def _all_joints(model: ModelDescription, name: str) -> Iterator[tuple[str, JointDescription]]:
    yield from ((scoped(name, joint.name), joint) for joint in model.joints)
    for inner in model.models:
        yield from _all_joints(inner, scoped(name, inner.name))
