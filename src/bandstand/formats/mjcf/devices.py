"""The sensors, cameras and lights of a compiled model, by the body that carries each."""

from collections import defaultdict
from math import atan, radians, tan
from typing import Any

import mujoco

from bandstand.formats.export.names import UniqueNames
from bandstand.formats.mjcf.document import MjcfDocument
from bandstand.formats.mjcf.shapes import color, vector
from bandstand.geometry.pose import Pose
from bandstand.scene.model import LightDescription, SensorDescription
from bandstand.scene.node import Node
from bandstand.support.errors import Findings, Source

CAMERA_FROM_SENSOR = Pose(quaternion=(0.5, -0.5, 0.5, 0.5))
"""MuJoCo's cameras look along -z with y up, and SDFormat's along x with z up."""

_SITE_FROM_BEAM = Pose(quaternion=(1, 0, -1, 0))
_LONGEST_BEAM = 1000.0
_SENSOR_TYPES = {"accelerometer": "imu", "gyro": "imu", "magnetometer": "magnetometer", "rangefinder": "lidar"}
_READ_FROM_HANDLES = ("joint", "frame", "ball", "actuator", "velocimeter", "clock")


def sensors_by_body(document: MjcfDocument, findings: Findings) -> dict[int, list[SensorDescription]]:
    """Return the cameras and sensors on each body, by its index. A sensor with no counterpart is a finding."""
    model, names = document.model, UniqueNames()
    sensors: dict[int, list[SensorDescription]] = defaultdict(list)
    for camera in document.spec.cameras:
        name = names.claim(camera.name or "camera")
        sensors[model.cam_bodyid[camera.id]].append(_camera(model, camera.id, name, document.node(camera).source))
    made = set()
    for sensor in document.spec.sensors:
        node, site = document.node(sensor), int(model.sensor_objid[sensor.id])
        kind = _SENSOR_TYPES.get(node.tag)
        if kind is None or sensor.objtype != mujoco.mjtObj.mjOBJ_SITE:
            remedy = " Read it from the joint or link instead." if node.tag.startswith(_READ_FROM_HANDLES) else ""
            findings.ignored(node.source, f"a <{node.tag}> sensor has no counterpart.{remedy}")
            continue
        if lost := [key for key in ("cutoff", "delay", "interval") if key in node.attributes]:
            findings.ignored(
                node.source, f"the sensor's {', '.join(lost)} has no effect: its readings are exact and prompt."
            )
        if (kind, site) not in made:
            made.add((kind, site))
            name = names.claim((model.site(site).name if kind == "imu" else sensor.name) or kind)
            sensors[model.site_bodyid[site]].append(_at_site(model, site, kind, name, node.source))
    return sensors


def lights_by_body(document: MjcfDocument) -> dict[int, list[LightDescription]]:
    """Return the lights on each body, by its index. Body 0 is the world."""
    model, names = document.model, UniqueNames()
    lights: dict[int, list[LightDescription]] = defaultdict(list)
    for light in document.spec.lights:
        kind, cone = mujoco.mjtLightType(light.type).name, 2 * radians(light.cutoff)
        constant, linear, quadratic, _ = (*map(float, light.attenuation), 0)
        lights[model.light_bodyid[light.id]].append(
            LightDescription(
                name=names.claim(light.name or "light"),
                source=document.node(light).source,
                type="directional" if kind.endswith("DIRECTIONAL") else "spot" if kind.endswith("SPOT") else "point",
                pose=Pose(model.light_pos[light.id]),
                direction=vector(model.light_dir[light.id]),
                diffuse=color(light.diffuse),
                specular=color(light.specular),
                on=bool(light.active),
                cast_shadows=bool(light.castshadow),
                range=float(light.range),
                attenuation=(constant, linear, quadratic),
                spot=(0.0, cone, 1.0) if kind.endswith("SPOT") else (0.0, 0.0, 0.0),
            )
        )
    return lights


def _camera(model: mujoco.MjModel, index: int, name: str, source: Source) -> SensorDescription:
    width, height = model.cam_resolution[index].tolist()
    if width <= 1 and height <= 1:
        width, height = 640, 480
    across = 2 * atan(tan(radians(model.cam_fovy[index]) / 2) * width / max(height, 1))
    camera = {"horizontal_fov": across, "image": {"width": width, "height": height}, "clip": {"near": 0.01, "far": 100}}
    return SensorDescription(
        name=name,
        source=source,
        type="camera",
        pose=Pose(model.cam_pos[index], model.cam_quat[index]) @ CAMERA_FROM_SENSOR,
        parameters=_node("sensor", {"update_rate": 30, "camera": camera}, source),
    )


def _at_site(model: mujoco.MjModel, site: int, kind: str, name: str, source: Source) -> SensorDescription:
    pose, parameters = Pose(model.site_pos[site], model.site_quat[site]), {}
    if kind == "lidar":
        beam = {"samples": 1, "min_angle": 0, "max_angle": 0}
        pose = pose @ _SITE_FROM_BEAM
        parameters = {"lidar": {"scan": {"horizontal": beam}, "range": {"min": 0, "max": _LONGEST_BEAM}}}
    return SensorDescription(
        name=name, source=source, type=kind, pose=pose, parameters=_node("sensor", parameters, source)
    )


def _node(tag: str, value: Any, source: Source) -> Node:
    if isinstance(value, dict):
        return Node(tag, children=tuple(_node(key, inner, source) for key, inner in value.items()), source=source)
    return Node(tag, str(value), source=source)
