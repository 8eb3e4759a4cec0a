"""`WorldEdits`: what gz-sim's ``UserCommands`` does to a world's models, lights and visuals."""

from dataclasses import replace
from math import degrees, isclose, radians
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from bandstand.bridges.ros2.entities import LONGEST_NAME
from bandstand.bridges.spawning import add_light, as_gz_places, spawn_reporting
from bandstand.bridges.stand_ins.gz_tools.entities import Entities, Entity, pose_from, rgba, xyz
from bandstand.bridges.stand_ins.gz_tools.scene import LIGHT_GROUPS
from bandstand.bridges.stand_ins.resources import find_resource
from bandstand.core.entities import FARTHEST
from bandstand.core.handles.appearance import current
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages.gz.schema import Fields, words_of
from bandstand.scene.geodesy import east_north_up
from bandstand.scene.model import LightDescription
from bandstand.scene.world import Location
from bandstand.support.arguments import bounded, direction
from bandstand.support.errors import InputError


class WorldEdits:
    """Each method takes the fields of a request, and raises an `InputError` if it cannot be met."""

    def __init__(self, sim: Simulation, entities: Entities) -> None:
        self._sim, self._entities = sim, entities

    def create(self, request: Fields, folder: Path | None) -> list[str]:
        """Spawn a model, a copy of one or a light, and return the lines that tell of its findings.

        `folder` is the working folder of the user's own program. A client on the network has none, and is confined.
        """
        sim, name, frame = self._sim, request.get("name", ""), request.get("relative_to") or "world"
        if "model" in request:
            raise InputError("give the model as sdf or as sdf_filename.")
        if "::" in name or name == "world" or len(name) > LONGEST_NAME:
            raise InputError(f"a name cannot be 'world', hold '::' or pass {LONGEST_NAME} characters.")
        reference = IDENTITY if frame in ("world", sim.runtime.layout.world.name) else sim.frame(frame).pose
        pose = reference @ pose_from(request.get("pose", {})) if "pose" in request or frame != "world" else None
        if "spherical_coordinates" in request:
            pose = self._on_earth(request["spherical_coordinates"]) @ Pose(quaternion=(pose or IDENTITY).wxyz)
        place = as_gz_places(sim, name, pose, rename=bool(request.get("allow_renaming")))
        if (light := request.get("light")) is not None:
            add_light(sim, _light(LightDescription(name=light.get("name") or "light"), light), place)
            return []
        if request.get("sdf") or request.get("sdf_filename") or not request.get("clone_name"):
            return spawn_reporting(sim, _source(request, folder), place=place, own=folder is not None).lines
        original = sim.model(self._top(self._entities.find({"name": request["clone_name"]}, "MODEL")))
        place = as_gz_places(sim, name, pose or original.pose, rename=bool(request.get("allow_renaming")) or not name)
        description, options = place(original.description)
        sim.spawn(description, **options)
        return []

    def remove(self, request: Fields) -> None:
        """Take a model or a light out."""
        self._sim.remove(self._top(self._entities.named(request, "MODEL", "LIGHT")))

    def set_poses(self, requests: list[Fields]) -> None:
        """Put models, at rest, or lights at these poses. If one cannot be found, none moves."""
        found = [(self._entities.find(each, "MODEL", "LIGHT"), pose_from(each)) for each in requests]
        names = [each.name if each.type == "LIGHT" else self._top(each) for each, _ in found]
        for name, (entity, pose) in zip(names, found, strict=True):
            if entity.type == "LIGHT":
                self._sim.light(name).set(pose=pose)
            else:
                self._sim.model(name).set_pose(pose)

    def set_light(self, request: Fields) -> None:
        """Change the fields of a light that the request has."""
        light = self._sim.light(self._entities.find(request, "LIGHT").name)
        self._sim.runtime.looks |= {("light", light.name): _light(current(light), request)}

    def set_visual(self, request: Fields) -> None:
        """Carry out a ``gz.msgs.Visual``, which gives its visual's colours and transparency."""
        if "geometry" in request or "pose" in request:
            raise InputError("a visual's colours and transparency can change, but not its shape or its pose.")
        name = "::".join(filter(None, (request.get("parent_name"), request.get("name"))))
        visual = self._entities.find(request | {"name": name}, "VISUAL")
        self._paint(visual, request.get("material", {}), request.get("transparency"))

    def set_color(self, request: Fields) -> None:
        """Carry out a ``gz.msgs.MaterialColor``, on the first visual of its name or on all."""
        visuals = self._entities.matching(request.get("entity", {}), "VISUAL")
        for visual in visuals if request.get("entity_match") else visuals[:1]:
            self._paint(visual, request, None)

    def switch_collision(self, request: Fields, *, on: bool) -> None:
        """Let a collision touch others as its file says, or nothing at all."""
        collision = self._entities.named(request, "COLLISION")
        link, _, name = collision.name.rpartition("::")
        mask = collision.description.surface.collide_bitmask if on else 0
        self._sim.link(link).set_surface(collision=name, collide_bitmask=mask)

    def set_location(self, request: Fields) -> None:
        """Say where on the Earth the world's origin is, or move the model that the request names to that place."""
        heading = degrees((self._sim.runtime.layout.world.location or Location()).heading)
        if "entity" in request:
            model = self._sim.model(self._top(self._entities.named(request["entity"], "MODEL")))
            model.set_pose(self._on_earth(request))
            return
        if request.get("surface_model") or not isclose(request.get("heading_deg", 0.0), heading, abs_tol=1e-6):
            raise InputError(f"the world stays on the Earth, with heading_deg: {heading:g}. Change that in its file.")
        self._sim.set_location(*(request.get(name, 0.0) for name in ("latitude_deg", "longitude_deg", "elevation")))

    def _on_earth(self, request: Fields) -> Pose:
        """Return the pose in the world of a ``gz.msgs.SphericalCoordinates``, whose heading is the yaw."""
        limits = {"latitude_deg": 90, "longitude_deg": 360, "elevation": FARTHEST, "heading_deg": 720}
        latitude, longitude, elevation, heading = (
            bounded(request.get(name, 0.0), name, at_least=-most, at_most=most) for name, most in limits.items()
        )
        origin = self._sim.runtime.layout.world.location or Location()
        place = Location(latitude=radians(latitude), longitude=radians(longitude), elevation=elevation)
        position = Pose.from_xyz_rpy(yaw=-origin.heading).apply(east_north_up(origin, place))
        if abs(position).max() > FARTHEST:
            raise InputError(f"that place is more than {FARTHEST:g} m from the world's origin.")
        return Pose(position, Pose.from_xyz_rpy(yaw=radians(heading)).wxyz)

    def _paint(self, visual: Entity, colors: Fields, transparency: float | None) -> None:
        """One colour serves here for both the diffuse and the ambient one."""
        given = {name: rgba(colors[name]) for name in ("ambient", "diffuse", "emissive") if name in colors}
        color = given.get("diffuse") or given.get("ambient")
        self._sim.visual(visual.name).set(color=color, emissive=given.get("emissive"), transparency=transparency)

    @staticmethod
    def _top(entity: Entity) -> str:
        if entity.parent:
            raise InputError(
                f"{entity.name!r} is a part of {entity.parent.name!r}. Name what is at the top of the world."
            )
        return entity.name


def _source(request: Fields, folder: Path | None) -> str:
    if text := request.get("sdf", "").lstrip("\ufeff \t\r\n"):
        if not text.startswith("<"):
            raise InputError(f"sdf must be the text of an SDF or URDF file, not {text[:80]!r}.")
        return str(text)
    if not (name := request.get("sdf_filename", "")):
        raise InputError("there is nothing to spawn. Give sdf, sdf_filename or clone_name.")
    name = url2pathname(urlparse(name).path) if name.startswith("file://") else name
    if not (found := find_resource(name, folder) if folder else name):
        raise InputError(f"cannot find {name}, from {folder} or on Gazebo's paths.")
    return str(found)


def _light(before: LightDescription, request: Fields) -> LightDescription:
    """Return a light with the fields that a ``gz.msgs.Light`` has. It is on, unless that says otherwise."""
    changes: dict[str, Any] = {"on": not request.get("is_light_off")}
    changes["cast_shadows"] = request.get("cast_shadows", before.cast_shadows)
    for name in ("range", "intensity"):
        changes[name] = bounded(request.get(name, getattr(before, name)), f"a light's {name}", at_least=0)
    for group, names in LIGHT_GROUPS.items():
        pairs = zip(names, getattr(before, group), strict=True)
        changes[group] = tuple(bounded(request.get(name, now), name, at_least=0) for name, now in pairs)
    for name in request.keys() & {"diffuse", "specular"}:
        changes[name] = tuple(bounded(each, f"a {name} colour", at_least=0) for each in rgba(request[name]))
    if "type" in request:
        changes["type"] = dict(enumerate(words_of("Light.Type"))).get(request["type"], before.type).lower()
    if any(aim := xyz(request.get("direction", {}))):
        changes["direction"] = direction(aim, "a light's direction")
    if "pose" in request:
        changes["pose"] = pose_from(request["pose"])
    return replace(before, **changes)
