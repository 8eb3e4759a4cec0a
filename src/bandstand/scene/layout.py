"""A world laid out flat: every link and joint numbered, under its scoped name, with its pose in the world.

Engines, the renderer and the core all count links and joints as a `Layout` does.
"""

from dataclasses import dataclass

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.model import (
    WORLD,
    FrameDescription,
    JointDescription,
    LinkDescription,
    ModelDescription,
    SensorDescription,
)
from bandstand.scene.world import World
from bandstand.support.errors import InputError, Source, suggest

WORLD_INDEX = -1
"""The index that stands for the world where a link's is expected."""


@dataclass(frozen=True, slots=True)
class PlacedLink:
    """A link under its scoped name. It is `static` if any model that holds it is."""

    name: str
    link: LinkDescription
    model: str
    """The scoped name of the innermost model that holds it."""
    pose: Pose
    """In the world, as described."""
    static: bool


@dataclass(frozen=True, slots=True)
class PlacedJoint:
    """A joint under its scoped name, with the indices of its two links, or `WORLD_INDEX` for the world."""

    name: str
    joint: JointDescription
    model: str
    """The scoped name of the model that holds it. Empty for a joint of the world."""
    parent: int
    child: int


@dataclass(frozen=True, slots=True)
class PlacedFrame:
    """A frame that moves with a link."""

    link: int
    pose: Pose
    """In that link's frame."""


@dataclass(frozen=True, slots=True)
class PlacedSensor:
    """A sensor under its scoped name, with its frame on the link that it moves with."""

    name: str
    sensor: SensorDescription
    model: str
    carrier: str
    """The scoped name of the link or joint that carries it."""
    frame: PlacedFrame
    joint: int | None = None
    """The index of the joint that carries it, if one does."""


@dataclass(frozen=True, slots=True)
class PlacedModel:
    """A model under its scoped name, with its frame on its canonical link."""

    name: str
    model: ModelDescription
    pose: Pose
    """In the world, as described."""
    frame: PlacedFrame
    links: range
    """The indices of its links, with those of the models inside it."""
    joints: range


class Layout:
    """The parts of a world in a fixed order: a model's own first, then those of the models inside it."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.links: list[PlacedLink] = []
        self.joints: list[PlacedJoint] = []
        self.models: dict[str, PlacedModel] = {}
        """Every model, nested ones too, by scoped name."""
        self.frames: dict[str, PlacedFrame] = {}
        """The frames that the description names explicitly."""
        self.sensors: dict[str, PlacedSensor] = {}
        self.link_index: dict[str, int] = {}
        self.joint_index: dict[str, int] = {}
        for model in world.models:
            self._add_links(model, "", IDENTITY, static=False)
        for model in world.models:
            self._add_model(model, "", IDENTITY)
        self._add_connections("", world.joints, world.frames, IDENTITY)
        for index, link in enumerate(self.links):
            self._add_sensors(link.link.sensors, link, PlacedFrame(index, IDENTITY), None)
        for index, joint in enumerate(self.joints):
            self._add_sensors(joint.joint.sensors, joint, PlacedFrame(joint.child, joint.joint.pose), index)

    def _add_sensors(
        self,
        sensors: tuple[SensorDescription, ...],
        carrier: PlacedLink | PlacedJoint,
        frame: PlacedFrame,
        joint: int | None,
    ) -> None:
        for sensor in sensors:
            name, on_link = scoped(carrier.name, sensor.name), PlacedFrame(frame.link, frame.pose @ sensor.pose)
            if name in self.sensors:
                raise InputError(f"two sensors are named {name!r}. Give each a name of its own.", sensor.source)
            self.sensors[name] = PlacedSensor(name, sensor, carrier.model, carrier.name, on_link, joint)

    def _add_links(self, model: ModelDescription, scope: str, world_from_parent: Pose, *, static: bool) -> None:
        name, world_from_model = scoped(scope, model.name), world_from_parent @ model.pose
        static = static or model.static
        for link in model.links:
            placed = PlacedLink(scoped(name, link.name), link, name, world_from_model @ link.pose, static)
            _claim(self.link_index, placed.name, "link", link.source)
            self.links.append(placed)
        for inner in model.models:
            self._add_links(inner, name, world_from_model, static=static)

    def _add_model(self, model: ModelDescription, scope: str, world_from_parent: Pose) -> None:
        name, world_from_model = scoped(scope, model.name), world_from_parent @ model.pose
        first_joint = len(self.joints)
        self._add_connections(name, model.joints, model.frames, world_from_model)
        for inner in model.models:
            self._add_model(inner, name, world_from_model)
        if name in self.models:
            raise InputError(f"two models are named {name!r}. Give each a name of its own.", model.source)
        names = _link_names(model, name)
        first_link = self.link_index[names[0]] if names else 0
        if names:
            canonical = first_link
            if model.canonical_link:
                canonical = self._link(name, model.canonical_link, f"model {name!r} names the canonical", model.source)
            frame = PlacedFrame(canonical, self.links[canonical].pose.inverse() @ world_from_model)
        else:
            frame = PlacedFrame(WORLD_INDEX, world_from_model)
        links, joints = range(first_link, first_link + len(names)), range(first_joint, len(self.joints))
        self.models[name] = PlacedModel(name, model, world_from_model, frame, links, joints)

    def _add_connections(
        self,
        scope: str,
        joints: tuple[JointDescription, ...],
        frames: tuple[FrameDescription, ...],
        world_from_scope: Pose,
    ) -> None:
        for joint in joints:
            parent = self._link(scope, joint.parent, f"joint {joint.name!r} names the parent", joint.source)
            child = self._link(scope, joint.child, f"joint {joint.name!r} names the child", joint.source)
            _claim(self.joint_index, scoped(scope, joint.name), "joint", joint.source)
            self.joints.append(PlacedJoint(scoped(scope, joint.name), joint, scope, parent, child))
        for frame in frames:
            if frame.link:
                link = self._link(scope, frame.link, f"frame {frame.name!r} is attached to the", frame.source)
                self.frames[scoped(scope, frame.name)] = PlacedFrame(link, frame.pose)
            else:
                self.frames[scoped(scope, frame.name)] = PlacedFrame(WORLD_INDEX, world_from_scope @ frame.pose)

    def _link(self, scope: str, name: str, who: str, source: Source) -> int:
        index = self.link_index.get(scoped(scope, name), WORLD_INDEX if name == WORLD else None)
        if index is None:
            prefix = scoped(scope, "")
            known = [other.removeprefix(prefix) for other in self.link_index if other.startswith(prefix)]
            raise InputError(f"{who} link {name!r}, which does not exist. {suggest(name, known)}", source)
        return index


def scoped(scope: str, name: str) -> str:
    """Join two parts of a name as Gazebo does."""
    return f"{scope}::{name}" if scope else name


def _link_names(model: ModelDescription, name: str) -> list[str]:
    own = [scoped(name, link.name) for link in model.links]
    return own + [link for inner in model.models for link in _link_names(inner, scoped(name, inner.name))]


def _claim(index: dict[str, int], name: str, kind: str, source: Source) -> None:
    if name in index:
        raise InputError(f"two {kind}s are named {name!r}. Give each a name of its own.", source)
    index[name] = len(index)
