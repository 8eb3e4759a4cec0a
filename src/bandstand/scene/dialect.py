"""Tells which Gazebo a file was written for, where the two give the same words different meanings."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from bandstand.scene.layout import Layout, PlacedModel
from bandstand.scene.model import ModelDescription, PluginRequest, SensorDescription
from bandstand.scene.world import World

Gazebo = Literal["gz-sim", "Classic"]

GZ_SIM_RELEASES = {"fortress": 6, "garden": 7, "harmonic": 8, "ionic": 9, "jetty": 10}
"""The major version of gz-sim in each release of Gazebo."""
GAZEBO_NAMES = ("classic", *GZ_SIM_RELEASES)
"""What `World.gazebo` may be."""

_LAST_OF_CLASSIC = (1, 7)
"""The last version of SDFormat that Classic reads."""

_GZ_SIM_LIBRARY = re.compile(r"gz-sim-|gz_ros2_|ign_ros2_")
_GZ_SIM_CLASS = re.compile(r"(gz::sim|ignition::gazebo)::")
_CLASSIC_LIBRARY = re.compile(
    r"(hector_)?gazebo_ros|("
    r"Actor|Actuator|ArduCopter|AttachLight|BlinkVisual|BreakableJoint|Buoyancy|Camera|CartDemo|Cessna|Contact|Contain|"
    r"DepthCamera|DiffDrive|Elevator|FiducialCamera|FlashLight|Follower|ForceTorque|GimbalSmall2d|GpuRay|"
    r"GravityCompensation|Harness|ImuSensor|InitialVelocity|JointControl|JointTrajectory|KeysToCmdVel|KeysToJoints|Led|"
    r"LensFlareSensor|LiftDrag|LinearBattery(Consumer)?|Mud|MultiCamera|PlaneDemo|Pressure|RandomVelocity|Ray|"
    r"RaySensorNoise|Rubble|SimEvents|(Simple|Wheel)TrackedVehicle|SkidSteerDrive|Sonar|Touch|Transporter|"
    r"VariableGearbox|Vehicle|WheelSlip|Wind)Plugin$"
)
"""``gazebo_ros``, and what Classic ships. Others end in ``Plugin`` too, such as ArduPilot's for gz-sim."""

_GZ_SIM_SENSORS = {
    *("gpu_lidar", "navsat", "air_pressure", "air_speed", "depth_camera", "rgbd", "rgbd_camera", "thermal"),
    *("thermal_camera", "segmentation", "segmentation_camera", "boundingbox", "boundingbox_camera"),
}
"""The types that Classic cannot run."""
_GZ_SIM_TAGS = {"gz_frame_id", "ignition_frame_id"}
_CLASSIC_SENSORS = {"ray", "gpu_ray", "gps", "multicamera"}
"""The types that are usual only in Classic's files, though gz-sim reads some of them."""


def library_name(filename: str) -> str:
    """Reduce the ways to write a library to one: ``libignition-gazebo6-x-system.so`` becomes ``gz-sim-x-system``."""
    name = re.sub(r"^lib|\.(so[.\d]*|dylib|dll)$", "", re.split(r"[/\\]", filename.strip())[-1])
    return re.sub(r"^(ignition-gazebo|ign-gazebo|gz-sim)\d*-", "gz-sim-", name)


def gazebo_of(layout: Layout, model: str) -> Gazebo:
    """Return the Gazebo that a model was written for, by its scoped name. With no sign of either, it is gz-sim."""
    return shown_gazebo(layout, model) or "gz-sim"


def shown_gazebo(layout: Layout, model: str) -> Gazebo | None:
    """Return the Gazebo to which the strongest signs point, passing over those that point to both, or else None."""
    top = _outermost(layout, model)
    return _strongest(layout.world, top.model) if top else gazebo_of_world(layout.world)


def gazebo_of_world(world: World) -> Gazebo | None:
    """Return the Gazebo to which a world's own signs point, whatever its models show, or else None."""
    return _strongest(world, ModelDescription(name=""))


def is_for_gz_sim(world: World) -> bool:
    """Tell whether a world is said to be gz-sim's, or has a plugin of gz-sim's."""
    return world.gazebo != "classic" if world.gazebo else "gz-sim" in _shown_by(world.plugins)


def gz_sim_version(layout: Layout, model: str) -> int:
    """Return the major version of gz-sim for a model: the world's, or 6 if all is spelt as Ignition, or the newest."""
    world, top = layout.world, _outermost(layout, model)
    if world.gazebo in GZ_SIM_RELEASES:
        return GZ_SIM_RELEASES[world.gazebo]
    plugins = [
        each for each in (*world.plugins, *(top.model.plugins if top else ())) if _shown_by([each]) == {"gz-sim"}
    ]
    ignition = plugins and all(re.search(r"ign(ition)?[-_:]", f"{each.filename} {each.name}") for each in plugins)
    return GZ_SIM_RELEASES["fortress" if ignition else "jetty"]


def _outermost(layout: Layout, model: str) -> PlacedModel | None:
    scopes = model.split("::")
    candidates = (layout.models.get("::".join(scopes[:depth])) for depth in range(1, len(scopes) + 1))
    return next(filter(None, candidates), None)


def _strongest(world: World, top: ModelDescription) -> Gazebo | None:
    return next((each.pop() for each in _signs(world, top) if len(each) == 1), None)


def _signs(world: World, top: ModelDescription) -> Iterator[set[Gazebo]]:
    """Yield the Gazebos to which each kind of sign points, from the strongest kind to the weakest."""
    if world.gazebo:
        yield {"Classic" if world.gazebo == "classic" else "gz-sim"}
    models = list(_with_inner(top))
    sensors = [sensor for model in models for link in model.links for sensor in link.sensors]
    sensors += [sensor for model in models for joint in model.joints for sensor in joint.sensors]
    plugins = [request for model in models for request in model.plugins]
    plugins += [request for sensor in sensors for request in sensor.plugins]
    yield _shown_by(plugins) | ({"gz-sim"} if any(map(_needs_gz_sim, sensors)) else set())
    yield _shown_by(world.plugins)
    only_transmissions = {node.tag for node in top.control} == {"transmission"}
    if only_transmissions or any(sensor.type in _CLASSIC_SENSORS for sensor in sensors):
        yield {"Classic"}
    if world.sdf_version:
        yield {"Classic" if world.sdf_version <= _LAST_OF_CLASSIC else "gz-sim"}
    # gz-sim finds a plugin by the name of its class, which is scoped. Classic takes any name.
    if any(library_name(each.filename).startswith("gazebo_") and "::" not in each.name for each in plugins):
        yield {"Classic"}


def _with_inner(model: ModelDescription) -> Iterator[ModelDescription]:
    yield model
    for inner in model.models:
        yield from _with_inner(inner)


def _shown_by(plugins: Iterable[PluginRequest]) -> set[Gazebo]:
    """Return the Gazebos whose own plugins are among these. One that is unknown shows nothing."""
    shown: set[Gazebo] = set()
    for request in plugins:
        library = library_name(request.filename)
        if _GZ_SIM_LIBRARY.match(library) or _GZ_SIM_CLASS.match(request.name):
            shown.add("gz-sim")
        elif _CLASSIC_LIBRARY.match(library):
            shown.add("Classic")
    return shown


def _needs_gz_sim(sensor: SensorDescription) -> bool:
    return sensor.type in _GZ_SIM_SENSORS or any(each.tag in _GZ_SIM_TAGS for each in sensor.parameters.children)
