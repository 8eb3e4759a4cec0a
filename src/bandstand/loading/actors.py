"""Actors as static models that a plugin carries about, which handles, sensors and viewers treat like any other."""

from contextlib import suppress
from dataclasses import replace

from bandstand.geometry.material import Material
from bandstand.geometry.pose import IDENTITY, Pose, PoseLike, as_pose
from bandstand.scene.actor import SKIN, Actor, ActorTrajectory, Skin, can_be_skin
from bandstand.scene.dialect import Gazebo, gazebo_of_world, is_for_gz_sim
from bandstand.scene.model import LinkDescription, ModelDescription, PluginRequest, VisualDescription
from bandstand.scene.node import Node
from bandstand.scene.shapes import Capsule
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError

_FIGURE = {
    "head": (0.0, 0.57, 0.1, 0.04),
    "trunk": (0.0, 0.14, 0.16, 0.32),
    "left_arm": (0.21, 0.08, 0.045, 0.52),
    "right_arm": (-0.21, 0.08, 0.045, 0.52),
    "left_leg": (0.09, -0.53, 0.07, 0.8),
    "right_leg": (-0.09, -0.53, 0.07, 0.8),
}
"""Upright capsules, as y, z, radius and length. Like Gazebo's skins, it faces x, with its hips 1 m above its feet."""
_HIPS = 1.0
_LAST_OF_CLASSIC = (1, 7)
_CLOTH = Material(ambient=(0.25, 0.4, 0.55, 1.0), diffuse=(0.25, 0.4, 0.55, 1.0))


def with_actors_as_models(world: World, findings: Findings) -> World:
    """Return a world in which each actor has become a model, placed as the world's own Gazebo would place it."""
    names = {model.name for model in world.models}
    for_gz_sim = is_for_gz_sim(world)
    for actor in world.actors:
        if actor.name in names:
            raise InputError(f"there is already a model or actor named {actor.name!r}. Rename one.", actor.source)
        names.add(actor.name)
    too_new = (world.sdf_version or (0, 0)) > _LAST_OF_CLASSIC and not world.gazebo
    models = (
        as_model(each, findings) if for_gz_sim else _as_in_classic(each, findings, too_new=too_new)
        for each in world.actors
    )
    return replace(world, models=(*world.models, *models), actors=())


def spawned_actor(file: World, world: World | None, pose: PoseLike | None, findings: Findings) -> ModelDescription:
    """Return the one actor of a `file` as a model for a `world`, where it is given a `pose` or keeps its own.

    It is placed as in gz-sim, unless the world is Classic's and the file is not known to be gz-sim's.
    """
    (actor,) = file.actors
    if world is None or gazebo_of_world(world) != "Classic" or (not world.gazebo and gazebo_of_world(file) == "gz-sim"):
        return as_model(actor, findings)
    actor = actor if pose is None else replace(actor, pose=as_pose(pose, "pose="))
    return _as_in_classic(actor, findings, too_new=False)


def _as_in_classic(actor: Actor, findings: Findings, *, too_new: bool) -> ModelDescription:
    """Classic's waypoints are in the world's frame, and on the ground, as its animations lift the hips.

    In a file that is `too_new` for Classic, waypoints at the height of the hips show that gz-sim's posing is meant.
    """
    actor = replace(actor, trajectories=tuple(_with_z_up(each, actor) for each in actor.trajectories))
    heights = [waypoint.pose.xyz[2] for each in actor.trajectories for waypoint in each.waypoints]
    if heights and actor.pose != IDENTITY:
        message = f"the waypoints of actor {actor.name!r} are in the world's frame, as in Gazebo Classic."
        findings.approximated(actor.source, f"{message} To count them from its <pose>, add gz-sim's physics system.")
    actor_from_world = actor.pose.inverse()
    trajectories = tuple(
        replace(each, waypoints=tuple(replace(point, pose=actor_from_world @ point.pose) for point in each.waypoints))
        for each in actor.trajectories
    )
    hips = _HIPS * actor.skin_scale
    lift = hips if heights and min(heights) < hips / 2 else 0.0
    if too_new and heights and not lift:
        return as_model(replace(actor, trajectories=trajectories), findings, repeat_delay=True)
    from_zero = tuple(map(_from_time_zero, trajectories))
    return as_model(replace(actor, trajectories=from_zero), findings, gazebo="Classic", lift=lift, repeat_delay=True)


def _from_time_zero(trajectory: ActorTrajectory) -> ActorTrajectory:
    """Classic takes the first waypoint to be at zero, whatever its time."""
    first = tuple(replace(point, time=min(point.time, 0.0)) for point in trajectory.waypoints[:1])
    return replace(trajectory, waypoints=first + trajectory.waypoints[1:])


def _with_z_up(trajectory: ActorTrajectory, actor: Actor) -> ActorTrajectory:
    """Classic reads the waypoints of captured motion in the capture's axes, where y is up for Gazebo's skins."""
    from bandstand.geometry.files.rigs import is_capture, read_rig

    files = [each.path for each in actor.animations if each.name == trajectory.animation and each.path]
    if actor.skin and files and is_capture(files[0]):
        with suppress(InputError):  # it is reported when the skin is posed
            turn = Pose.from_matrix(read_rig(actor.skin, actor.source, skin=True).skeleton.rest[0, :3, :3])
            points = (replace(point, pose=turn @ point.pose @ turn.inverse()) for point in trajectory.waypoints)
            return replace(trajectory, waypoints=tuple(points))
    return trajectory


def as_model(
    actor: Actor, findings: Findings, *, gazebo: Gazebo = "gz-sim", lift: float = 0.0, repeat_delay: bool = False
) -> ModelDescription:
    """Return an actor as a static model with a script. `lift` is the height of its skin above its origin, in metres."""
    links = tuple(map(_intangible, actor.links))
    if has_skin := actor.skin or actor.animations or not links:
        visuals = _skin(actor, gazebo, lift, findings)
        links += (LinkDescription(name=SKIN, source=actor.source, pose=Pose((0, 0, lift)), visuals=visuals),)
    scripts = (_script(actor, repeat_delay),) if has_skin or any(each.waypoints for each in actor.trajectories) else ()
    return ModelDescription(
        name=actor.name, source=actor.source, pose=actor.pose, static=True, links=links, plugins=scripts + actor.plugins
    )


def _intangible(link: LinkDescription) -> LinkDescription:
    """As in Gazebo, an actor pushes nothing. Rays still meet the collisions that it has."""
    collisions = (replace(each, surface=replace(each.surface, collide_bitmask=0)) for each in link.collisions)
    return replace(link, collisions=tuple(collisions))


def _skin(actor: Actor, gazebo: Gazebo, lift: float, findings: Findings) -> tuple[VisualDescription, ...]:
    scale, source = actor.skin_scale, actor.source
    if actor.skin:
        if not can_be_skin(actor.skin):
            message = f"the limbs of actor {actor.name!r} are not animated, and keep their rest pose: its skin"
            advice = f"{actor.skin.name} is not COLLADA. Export it as .dae, with its armature."
            findings.approximated(source, f"{message} {advice}", impact="appearance")
        shape = Skin(actor.skin, (scale, scale, scale), animations=actor.animations, gazebo=gazebo, lift=lift)
        return (VisualDescription(name=SKIN, source=source, shape=shape),)
    findings.approximated(
        source,
        f"actor {actor.name!r} has no skin: it is a plain figure, whose limbs are not animated.",
        impact="appearance",
    )
    return tuple(
        VisualDescription(
            name=name, source=source, shape=Capsule(radius, length), pose=Pose((0, y, z)), material=_CLOTH
        )
        for name, (y, z, radius, length) in _FIGURE.items()
    )


def _script(actor: Actor, repeat_delay: bool) -> PluginRequest:
    def leaf(tag: str, *values: object) -> Node:
        return Node(tag, " ".join(map(str, values)), source=actor.source)

    def path(trajectory: ActorTrajectory) -> Node:
        waypoints = tuple(
            Node("waypoint", children=(leaf("time", each.time), leaf("pose", *each.pose.xyz, *each.pose.rpy)))
            for each in trajectory.waypoints
        )
        return Node(
            "trajectory",
            attributes={"tension": str(trajectory.tension), "type": trajectory.animation},
            children=waypoints,
        )

    timing = (leaf("loop", actor.loop), leaf("delay_start", actor.delay_start), leaf("auto_start", actor.auto_start))
    parameters = Node("plugin", children=(*timing, leaf("repeat_delay", repeat_delay), *map(path, actor.trajectories)))
    return PluginRequest(name="script", source=actor.source, filename="bandstand-script", parameters=parameters)
