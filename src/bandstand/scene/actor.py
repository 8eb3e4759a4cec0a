"""Actors: people and things that follow a script, and that no force moves."""

from dataclasses import dataclass
from pathlib import Path

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.model import LinkDescription, Named, PluginRequest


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
