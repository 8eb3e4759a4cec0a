"""The bundled arm among a few things."""

from math import pi

import bandstand
from bandstand import Pose, build, bundled
from bandstand.manipulation import Arm

G = 9.8


def block(name, size, at, **options):
    static = options.pop("static", False)
    return build.model(name, build.box(*size, **options), pose=at, static=static)


def cube(at=(0.7, 0.2, 0.025), **options):
    return block("cube", (0.05, 0.05, 0.05), at, **{"mass": 0.2} | options)


def wall():
    return block("wall", (0.7, 0.03, 0.7), (0.8, -0.2, 0.35), static=True)


def down(x, y, z, yaw=0.0):
    return Pose.from_xyz_rpy(x, y, z, pi, 0, yaw)


def suction_tool(**settings):
    cup = build.link("cup", build.cylinder(0.02, 0.1, pose=(0, 0, 0.05), mass=0.2, friction=0.8))
    return build.model(
        "tool", cup, build.plugin("bandstand-suction", link="cup", face=(0, 0, 0.1, 0, 0, 0), **settings)
    )


def arm_among(*things, tool=bundled.GRIPPER, seed=0, engine="mujoco", **options):
    sim = bandstand.load(build.world("cell", *things), seed=seed, engine=engine)
    sim.spawn(build.attach(bundled.ARM, tool) if tool else bundled.ARM, name="arm")
    return sim, Arm(sim, "arm", **options)


def turn_between(one, other):
    """In radians, for small turns."""
    return 2 * sum(part**2 for part in (one.inverse() @ other).wxyz[1:]) ** 0.5
