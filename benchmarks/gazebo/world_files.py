"""Writes the benchmark worlds, the same in each Gazebo's dialect, at a step of 1 ms.

They are written as text, and not by `bandstand.build`, so that no change to bandstand can change what is measured.
"""

import math
import os
import random
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("worlds")
GREY, ORIGIN = "0.7 0.7 0.7", (0, 0, 0)


class ArmJoint(NamedTuple):
    """A joint of the arm, with the link after it and its PD loop."""

    axis: str
    length: float
    mass: float
    p: float
    d: float
    target: float


ARM = (
    ArmJoint("0 0 1", 0.15, 3, 200, 10, 0.8),
    ArmJoint("0 1 0", 0.4, 3, 400, 20, 0.6),
    ArmJoint("0 1 0", 0.35, 2, 200, 10, 0.9),
    ArmJoint("0 0 1", 0.1, 1, 20, 0.2, -0.5),
    ArmJoint("0 1 0", 0.1, 0.7, 20, 0.2, 0.7),
    ArmJoint("0 0 1", 0.08, 0.5, 5, 0.05, 1.0),
)
ARM_EFFORT = 150

ROVERS = {
    "rover": {"rover": ("scan", "imu")},
    "cameras": {"rover": ("scan", "imu", "rgb", "depth")},
    "fleet": {f"rover{number}": ("scan",) for number in range(20)},
    "rover_nosensors": {"rover": ()},
    "rover_5khz": {"rover": ()},
}
"""By world, its rovers and their sensors. `rover_5khz` is paced at 5 kHz, for single steps in Classic."""


class Shape(NamedTuple):
    """A geometry's XML, and its principal moments of inertia for each kilogram."""

    geometry: str
    moments: Sequence[float] = ()


def world_file(name: str, dialect: str = "gz") -> Path:
    """Write a benchmark world for `gz` or `classic` into `FOLDER`, and return its path."""
    tree = ET.fromstring(f'<sdf version="1.7"><world name="default">{"".join(_world(name, dialect))}</world></sdf>')
    ET.indent(tree)
    text = ET.tostring(tree, encoding="unicode").replace(" />", "/>")
    file = FOLDER / dialect / f"{name}.sdf"
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_text(f'<?xml version="1.0" ?>\n{text}\n')
    return draft.replace(file)


def _world(name: str, dialect: str) -> Iterator[str]:
    gz, rovers = dialect == "gz", ROVERS.get(name, {})
    sensors = {sensor for each in rovers.values() for sensor in each}
    rate = 5000 if name == "rover_5khz" else 0
    pacing = _tags(max_step_size=0.001, real_time_factor=int(not gz), real_time_update_rate=rate)
    yield f'<physics name="p" type="ode">{pacing}</physics>'
    if gz:
        yield _system("physics") + _system("scene-broadcaster")
        yield _system("sensors", render_engine="ogre2") if sensors else ""
        yield _system("imu") if "imu" in sensors else ""
    yield _tags(scene=_tags(shadows="false"))
    sun = _tags(cast_shadows="false", diffuse="0.8 0.8 0.8 1", direction="-0.5 0.1 -0.9")
    yield f'<light name="sun" type="directional">{sun}</light>'
    yield _fixture("ground", ORIGIN, Shape(_tags(plane=_tags(normal="0 0 1", size="40 40"))))
    if name == "arm":
        yield _model("arm", ORIGIN, *_arm(gz))
    elif name == "pile":
        yield from _pile()
    else:
        yield from _room()
        for number, (rover, carried) in enumerate(ROVERS[name].items()):
            place = (1.3 * (number % 5 - 2), 1.3 * (number // 5) - 2.35, 0) if name == "fleet" else ORIGIN
            yield _model(rover, place, *_rover(rover, carried, gz))


def _room() -> Iterator[str]:
    """Four walls, and a ring of 20 coloured boxes."""
    for number, (x, y) in enumerate([(5, 0), (-5, 0), (0, 5), (0, -5)]):
        yield _fixture(f"wall{number}", (x, y, 0.5), _box(0.1, 10, 1) if x else _box(10, 0.1, 1))
    chance = random.Random(1)
    for number in range(20):
        color = _numbers(*(round(chance.random(), 2) for _ in range(3)))
        angle = 2 * math.pi * number / 20
        pose = (4.4 * math.cos(angle), 4.4 * math.sin(angle), 0.2, 0, 0, chance.random())
        yield _fixture(f"box{number}", pose, _box(0.4, 0.4, 0.4), color)


def _pile() -> Iterator[str]:
    """Eight layers of 25 boxes in the air, each a little out of place."""
    chance = random.Random(2)
    for number in range(200):
        x, y = (0.16 * (index % 5 - 2) + chance.uniform(-0.01, 0.01) for index in (number, number // 5))
        pose = (x, y, 0.1 + 0.16 * (number // 25), *(chance.uniform(-0.2, 0.2) for _ in range(3)))
        yield _model(f"box{number}", pose, _link("link", ORIGIN, _box(0.1, 0.1, 0.1), 0.2))


def _arm(gz: bool) -> Iterator[str]:
    """Classic's arm has no controllers in the file: the runner sends it the same gains and targets."""
    yield _link("base", (0, 0, 0.06), _cylinder(0.1, 0.1), 5) + _joint("fix", "fixed", "world", "base")
    parent, height = "base", 0.11
    stops = _tags(lower=-3, upper=3, effort=ARM_EFFORT)
    for number, joint in enumerate(ARM, 1):
        link, name = f"l{number}", f"j{number}"
        yield _link(link, (0, 0, height), _cylinder(0.04, joint.length), joint.mass, centre=(0, 0, joint.length / 2))
        yield _joint(name, "revolute", parent, link, xyz=joint.axis, limit=stops, dynamics=_tags(damping=0.1))
        if gz:
            gains = {"p_gain": joint.p, "i_gain": 0, "d_gain": joint.d, "cmd_max": ARM_EFFORT, "cmd_min": -ARM_EFFORT}
            settings = {"joint_name": name, "topic": f"/arm/{name}", **gains, "initial_position": joint.target}
            yield _system("joint-position-controller", **settings)
        parent, height = link, height + joint.length


def _rover(name: str, sensors: Sequence[str], gz: bool) -> Iterator[str]:
    carried = "".join(_sensor(name, sensor, gz) for sensor in sensors)
    body = _box(0.3, 0.2, 0.1)
    yield _link("base", (0, 0, 0.08), body, 4.4, centre=(-0.05, 0, 0), color="0.1 0.3 0.8", sensors=carried)
    for side, y in ("left", 0.11), ("right", -0.11):
        yield _link(side, (0, y, 0.05, -math.pi / 2, 0, 0), _cylinder(0.05, 0.02), 0.25, color="0.1 0.1 0.1")
        yield _joint(f"{side}_joint", "revolute", "base", side, xyz="0 0 1")
    ball = Shape(_tags(sphere=_tags(radius=0.025)), [0.4 * 0.025**2] * 3)
    yield _link("caster", (-0.17, 0, 0.025), ball, 0.1, friction=0) + _joint("caster_joint", "fixed", "base", "caster")
    wheels = {"left_joint": "left_joint", "right_joint": "right_joint"}
    if gz:
        yield _system("diff-drive", **wheels, wheel_separation=0.22, wheel_radius=0.05, topic=f"/{name}/cmd_vel")
    else:
        yield f'<plugin name="drive" filename="libDiffDrivePlugin.so">{_tags(**wheels)}</plugin>'


def _sensor(rover: str, name: str, gz: bool) -> str:
    def camera(width: int, height: int, format: str) -> str:
        image = _tags(width=width, height=height, format=format)
        return _tags(camera=_tags(horizontal_fov=1.047, image=image, clip=_tags(near=0.1, far=20)))

    beams = _tags(samples=360, resolution=1, min_angle=_numbers(-math.pi), max_angle=_numbers(math.radians(179)))
    lidar = _tags(scan=_tags(horizontal=beams), range=_tags(min=0.12, max=12, resolution=0.01))
    depth = camera(640, 480, "R_FLOAT32" if gz else "R8G8B8")
    kind, place, rate, settings = {
        "scan": ("gpu_lidar" if gz else "ray", (0, 0, 0.08), 10, _tags(lidar=lidar) if gz else _tags(ray=lidar)),
        "imu": ("imu", ORIGIN, 100, ""),
        "rgb": ("camera", (0.11, 0, 0.02), 30, camera(320, 240, "R8G8B8")),
        "depth": ("depth_camera" if gz else "depth", (0.11, 0, 0.02), 30, depth),
    }[name]
    topic = _tags(topic=f"/{rover}/{name}") if gz else ""
    common = _pose(place) + _tags(always_on="true", update_rate=rate) + topic
    return f'<sensor name="{name}" type="{kind}">{common}{settings}</sensor>'


def _box(x: float, y: float, z: float) -> Shape:
    moments = [(a * a + b * b) / 12 for a, b in ((y, z), (x, z), (x, y))]
    return Shape(_tags(box=_tags(size=_numbers(x, y, z))), moments)


def _cylinder(radius: float, length: float) -> Shape:
    across = (3 * radius**2 + length**2) / 12
    return Shape(_tags(cylinder=_tags(radius=radius, length=length)), (across, across, radius**2 / 2))


def _link(
    name: str,
    pose: Sequence[float],
    shape: Shape,
    mass: float = 0,
    *,
    centre: Sequence[float] = ORIGIN,
    color: str = GREY,
    friction: float = 1.0,
    sensors: str = "",
) -> str:
    inertial = ""
    if mass:
        ixx, iyy, izz = (_numbers(mass * moment) for moment in shape.moments)
        inertia = _tags(ixx=ixx, iyy=iyy, izz=izz, ixy=0, ixz=0, iyz=0)
        inertial = _tags(inertial=_pose(centre) + _tags(mass=mass, inertia=inertia))
    placed = _pose(centre) + _tags(geometry=shape.geometry)
    surface = _tags(surface=_tags(friction=_tags(ode=_tags(mu=friction, mu2=friction))))
    material = _tags(material=_tags(ambient=f"{color} 1", diffuse=f"{color} 1"))
    parts = f'<collision name="c">{placed}{surface}</collision><visual name="v">{placed}{material}</visual>'
    return f'<link name="{name}">{_pose(pose)}{inertial}{parts}{sensors}</link>'


def _joint(name: str, kind: str, parent: str, child: str, **axis: object) -> str:
    contents = _tags(parent=parent, child=child) + (_tags(axis=_tags(**axis)) if axis else "")
    return f'<joint name="{name}" type="{kind}">{contents}</joint>'


def _model(name: str, pose: Sequence[float], *contents: str) -> str:
    return f'<model name="{name}">{_pose(pose)}{"".join(contents)}</model>'


def _fixture(name: str, pose: Sequence[float], shape: Shape, color: str = GREY) -> str:
    return f'<model name="{name}"><static>true</static>{_pose(pose)}{_link("link", ORIGIN, shape, color=color)}</model>'


def _system(name: str, **settings: object) -> str:
    title = name.title().replace("-", "")
    return f'<plugin filename="gz-sim-{name}-system" name="gz::sim::systems::{title}">{_tags(**settings)}</plugin>'


def _pose(values: Sequence[float]) -> str:
    return _tags(pose=_numbers(*(*values, 0, 0, 0)[:6]))


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.10g}" for value in values)


def _tags(**contents: object) -> str:
    return "".join(f"<{tag}>{content}</{tag}>" for tag, content in contents.items())
