"""Actors: people and things that follow a script, and that no force moves."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.model import LinkDescription, ModelDescription, Named, PluginRequest
from bandstand.scene.shapes import Mesh

SKIN = "skin"
"""The name of the link that carries an actor's skin, once the actor has become a model."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Waypoint:
    """Where an actor is at one time of a trajectory."""

    time: float
    """Seconds from the start of its trajectory."""
    pose: Pose


@dataclass(frozen=True, slots=True, kw_only=True)
class ActorTrajectory:
    """One stretch of an actor's script: a spline through timed waypoints."""

    id: int = 0
    animation: str = ""
    """The name of the animation that plays along it."""
    tension: float = 0.0
    """Of the spline through the waypoints: 0 is Catmull-Rom, and 1 goes straight from each to the next."""
    waypoints: tuple[Waypoint, ...] = ()
    """In order of time."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Animation(Named):
    """A file of skeletal animation that an actor names."""

    path: Path | None = None
    """None if the file was not found."""
    scale: float = 1.0
    interpolate_x: bool = False
    """Whether the distance walked, and not the time, decides how far it has played."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Skin(Mesh):
    """A mesh that an actor's animations move. Whatever does not animate it takes it for the mesh at rest."""

    animations: tuple[Animation, ...] = ()
    gazebo: Literal["gz-sim", "Classic"] = "gz-sim"
    """The Gazebo whose way of posing it follows."""
    lift: float = 0.0
    """The metres by which its link is above the actor's frame, so that at rest it stands on the ground."""


class Cue(NamedTuple):
    """What an actor's limbs are doing at one time."""

    animation: str
    """Its name. Without one, the actor plays what its Gazebo would."""
    time: float
    """Seconds since the animation began."""
    distance: float | None = None
    """Metres along its waypoints, or None if it follows none."""
    steered: bool = False
    """Whether a plugin decides the pose of its hips."""


def skin_of(model: ModelDescription) -> Skin | None:
    """Return the skin of a model that was an actor, if it has one."""
    shapes = (visual.shape for link in model.links for visual in link.visuals)
    return next((shape for shape in shapes if isinstance(shape, Skin)), None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Actor(Named):
    """SDF's ``<actor>``: its looks, and the script that it follows after `delay_start` seconds."""

    pose: Pose = IDENTITY
    """In the world."""
    skin: Path | None = None
    skin_scale: float = 1.0
    animations: tuple[Animation, ...] = ()
    trajectories: tuple[ActorTrajectory, ...] = ()
    """In order of id, which is the order in which they play."""
    loop: bool = True
    delay_start: float = 0.0
    auto_start: bool = True
    links: tuple[LinkDescription, ...] = ()
    """What an actor without a skin looks like. Their poses are in the actor's frame."""
    plugins: tuple[PluginRequest, ...] = ()


def can_be_skin(path: Path) -> bool:
    """Tell whether a mesh is in the one format whose skeleton and weights are read, which is COLLADA."""
    return path.suffix.lower() == ".dae"
