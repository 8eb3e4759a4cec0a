"""The writer of SDF, in the oldest version that can hold the model or world."""

from dataclasses import fields, replace
from math import degrees
from pathlib import Path

from bandstand.formats.export.bundle import Bundle
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.writing.assets import Assets, AssetsInPlace
from bandstand.formats.writing.joints import in_series, turned_round
from bandstand.formats.writing.markup import document, element, group, leaf, optional, rounded
from bandstand.formats.writing.naming import with_legal_names
from bandstand.formats.writing.sdf_parts import Parts, light, pose, without
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.actor import Actor, ActorTrajectory
from bandstand.scene.dynamics import Physics
from bandstand.scene.layout import scoped
from bandstand.scene.model import WORLD, FrameDescription, JointDescription, LinkDescription, ModelDescription
from bandstand.scene.node import Node
from bandstand.scene.world import Ambience, Atmosphere, Location, World
from bandstand.support.errors import Findings

_OLDEST = 7
"""SDFormat 1.7 is the newest that Gazebo Classic reads."""
_SINCE = {
    **dict.fromkeys(("capsule", "ellipsoid", "intensity", "light_on"), 8),
    **dict.fromkeys(("mimic", "screw_thread_pitch"), 10),
    "cone": 11,
}
_TOKEN = Inertial(mass=1e-8, moments=(1e-12, 1e-12, 1e-12))
_SOLVER_SETTINGS = [
    one.name for one in fields(Physics) if one.compare and one.name not in ("step", "max_correcting_velocity")
]


def sdf_text(description: ModelDescription | World, bundle: Bundle, findings: Findings) -> str:
    """Return the document. The files that it names go into `bundle`, and what it cannot hold into `findings`."""
    return _text(description, Assets(bundle, findings), findings)


def sdf_text_in_place(description: ModelDescription | World, findings: Findings) -> str:
    """Return a document that names its meshes and images where they lie, for which nothing is written."""
    text = _text(description, AssetsInPlace(bundle := Bundle(Path("printed.sdf")), findings), findings)
    if bundle.assets():
        findings.ignored(
            description.source,
            f"the files in {bundle.folder} are named but not written. 'bandstand convert' does that.",
        )
    return text


def _text(description: ModelDescription | World, assets: Assets, findings: Findings) -> str:
    writer = _SdfWriter(assets, findings)
    if isinstance(description, World):
        root = writer.world(with_legal_names(description, findings))
    else:
        root = writer.model(with_legal_names(description, findings), IDENTITY)
    return document(element("sdf", root, version=f"1.{_version(root)}"))


def _version(node: Node) -> int:
    if node.tag == "plugin":
        return _OLDEST
    needs = [_SINCE.get(node.tag, _OLDEST), *map(_version, node.children)]
    references = (node.attributes.get(key, "") for key in ("attached_to", "canonical_link"))
    if any("::" in name for name in (*references, node.text if node.tag in ("parent", "child") else "")):
        needs.append(8)
    if node.tag == "world" and node.find("joint"):
        needs.append(10)
    return 11 if "optimization" in node.attributes else max(needs)


class _SdfWriter:
    """Builds the elements of a world and its models."""

    def __init__(self, assets: Assets, findings: Findings) -> None:
        self._assets, self._findings = assets, findings
        self._parts = Parts(assets, findings)

    def world(self, world: World) -> Node:
        """Return the ``<world>`` element."""
        physics = _physics(world.physics)
        carriers, joints = self._joints(world, IDENTITY)
        wind = element("wind", leaf("linear_velocity", world.wind)) if any(world.wind) else None
        return element(
            "world",
            physics,
            leaf("gravity", world.gravity),
            optional("magnetic_field", world.magnetic_field, World(name="").magnetic_field),
            wind,
            _atmosphere(world.atmosphere),
            _scene(world.ambience),
            _location(world.location) if world.location else None,
            *map(self._parts.plugin, world.plugins),
            *map(light, world.lights),
            *(self.model(model, IDENTITY) for model in world.models),
            *(
                self.model(ModelDescription(name=link.name, links=(replace(link, name="link"),)), IDENTITY)
                for link in carriers
            ),
            *joints,
            *map(_frame, world.frames),
            *map(self._actor, world.actors),
            *without(world.extensions, physics),
            name=world.name or "default",
        )

    def model(self, model: ModelDescription, world_from_parent: Pose) -> Node:
        """Return a ``<model>`` element, with the models inside it."""
        world_from_model = world_from_parent @ model.pose
        carriers, joints = self._joints(model, world_from_model)
        is_first = bool(model.links) and model.canonical_link == model.links[0].name
        return element(
            "model",
            pose(model.pose),
            optional("static", model.static or not _links(model), False),
            *map(self._parts.link, (*self._weighed(model), *carriers)),
            *(self.model(inner, world_from_model) for inner in model.models),
            *joints,
            *map(_frame, model.frames),
            *map(self._parts.plugin, model.plugins),
            *model.control,
            *model.extensions,
            name=model.name,
            canonical_link=None if is_first else model.canonical_link or None,
        )

    def _weighed(self, model: ModelDescription) -> tuple[LinkDescription, ...]:
        """Neither Gazebo can simulate a link that has no mass, even one that is fixed to another."""
        massless = [] if model.static else [link for link in model.links if not link.inertial.mass]
        if not massless:
            return model.links
        others = f" and {len(massless) - 1} more" if len(massless) > 1 else ""
        message = f"Gazebo needs a mass on every link, so {massless[0].name!r}{others} got {_TOKEN.mass:g} kg."
        self._findings.approximated(massless[0].source, message)
        return tuple(link if link.inertial.mass else replace(link, inertial=_TOKEN) for link in model.links)

    def _joints(
        self, whole: ModelDescription | World, world_from_whole: Pose
    ) -> tuple[list[LinkDescription], list[Node]]:
        """Return the joints, and any links that must be added for them."""
        poses = {name: link.pose for name, link in _links(whole).items()} if whole.joints else {}
        poses[WORLD] = world_from_whole.inverse()
        names = UniqueNames((*poses, *(item.name for item in (*whole.joints, *whole.frames, *whole.models))))
        carriers: list[LinkDescription] = []
        joints: list[JointDescription] = []
        for joint in whole.joints:
            if joint.child == WORLD:
                joint = turned_round(joint, poses[joint.parent].inverse() @ poses[WORLD])
            if joint.type == "floating":
                message = f"SDF has no floating joint, so {joint.name!r} is left out. Its child is just as free."
                self._findings.approximated(joint.source, message)
            elif joint.type == "planar":
                message = f"SDF has no planar joint, so {joint.name!r} becomes two slides and a hinge."
                self._findings.approximated(joint.source, message)
                links, series = in_series(joint, poses[joint.child], names.claim)
                carriers += links
                joints += series
            else:
                joints.append(joint)
        return carriers, list(map(self._parts.joint, joints))

    def _actor(self, actor: Actor) -> Node:
        skin = None
        if actor.skin:
            filename = leaf("filename", self._assets.mesh(actor.skin, actor.source))
            skin = element("skin", filename, optional("scale", actor.skin_scale, 1))
        animations = []
        for animation in actor.animations:
            if animation.path is None:
                self._findings.ignored(
                    animation.source, f"animation {animation.name!r} has no file, so it is left out."
                )
                continue
            filename = leaf("filename", self._assets.mesh(animation.path, animation.source))
            options = optional("scale", animation.scale, 1), optional("interpolate_x", animation.interpolate_x, False)
            animations.append(element("animation", filename, *options, name=animation.name))
        timing = leaf("loop", actor.loop), leaf("delay_start", actor.delay_start), leaf("auto_start", actor.auto_start)
        return element(
            "actor",
            pose(actor.pose),
            skin,
            *animations,
            element("script", *timing, *map(_trajectory, actor.trajectories)),
            *map(self._parts.link, actor.links),
            *map(self._parts.plugin, actor.plugins),
            name=actor.name,
        )


def _links(whole: ModelDescription | World) -> dict[str, LinkDescription]:
    """Return every link inside a model or world by its scoped name, with its pose in that frame."""
    links = {link.name: link for link in whole.links} if isinstance(whole, ModelDescription) else {}
    for inner in whole.models:
        for name, link in _links(inner).items():
            links[scoped(inner.name, name)] = replace(link, pose=inner.pose @ link.pose)
    return links


def _frame(frame: FrameDescription) -> Node:
    attached_to = None if frame.link in ("", WORLD) else frame.link
    return element("frame", pose(frame.pose), name=frame.name, attached_to=attached_to)


def _trajectory(trajectory: ActorTrajectory) -> Node:
    waypoints = (
        element("waypoint", leaf("time", point.time), leaf("pose", rounded((*point.pose.xyz, *point.pose.rpy))))
        for point in trajectory.waypoints
    )
    kind = trajectory.animation or "none"
    return element("trajectory", *waypoints, id=trajectory.id, type=kind, tension=trajectory.tension or None)


def _physics(physics: Physics) -> Node:
    correction = optional("contact_max_correcting_vel", physics.max_correcting_velocity)
    return element(
        "physics",
        leaf("max_step_size", physics.step),
        optional("real_time_factor", physics.real_time_factor, Physics().real_time_factor),
        optional("real_time_update_rate", physics.real_time_update_rate, Physics().real_time_update_rate)
        or leaf("real_time_update_rate", round(1 / physics.step, 6)),
        group("ode", group("constraints", correction)),
        *(optional(f"bandstand:{name}", getattr(physics, name), getattr(Physics(), name)) for name in _SOLVER_SETTINGS),
        type="ode",
    )


def _atmosphere(air: Atmosphere) -> Node | None:
    names = ("temperature", "pressure", "temperature_gradient")
    return group(
        "atmosphere",
        *(optional(name, getattr(air, name), getattr(Atmosphere(), name)) for name in names),
        type="adiabatic",
    )


def _scene(ambience: Ambience) -> Node:
    names = ("color", "type", "start", "end", "density")
    fog = element("fog", *(leaf(name, getattr(ambience.fog, name)) for name in names)) if ambience.fog else None
    return element(
        "scene",
        leaf("ambient", ambience.ambient),
        leaf("background", ambience.background),
        leaf("shadows", ambience.shadows),
        element("sky") if ambience.sky else None,
        fog,
    )


def _location(location: Location) -> Node:
    latitude, longitude, heading = rounded(map(degrees, (location.latitude, location.longitude, location.heading)))
    return element(
        "spherical_coordinates",
        leaf("surface_model", "EARTH_WGS84"),
        leaf("latitude_deg", latitude),
        leaf("longitude_deg", longitude),
        leaf("elevation", location.elevation),
        leaf("heading_deg", heading),
    )
