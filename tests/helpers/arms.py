"""The bundled arm among a few things."""

from math import pi

import numpy as np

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


def hobby_arm(joints=5):
    """Return a small arm that points along x, with five joints or four. One jaw turns against a fixed one."""

    def limb(name, x, length, *more):
        bar = build.box(length - 0.03, 0.02, 0.02, pose=(length / 2, 0, 0), mass=0.08)
        return build.link(name, bar, *more, pose=(x, 0, 0.1))

    base = build.link("base", build.box(0.06, 0.06, 0.04, pose=(0, 0, 0.02), mass=1))
    turret = build.link("turret", build.box(0.03, 0.03, 0.03, mass=0.1), pose=(0, 0, 0.06))
    fixed_jaw = build.box(0.08, 0.015, 0.006, pose=(0.06, 0, -0.015), mass=0.02)
    links = [base, turret, limb("upper", 0, 0.14), limb("fore", 0.14, 0.14), limb("wrist", 0.28, 0.04)]
    links.append(limb("palm", 0.32, 0.04, fixed_jaw))
    links.append(
        build.link("moving", build.box(0.07, 0.015, 0.006, pose=(0.035, 0, 0), mass=0.02), pose=(0.35, 0, 0.12))
    )
    axes = [(0, 0, 1), (0, 1, 0), (0, 1, 0), (0, 1, 0), (1, 0, 0), (0, -1, 0)]
    limits = [(-2, 2), (-2, 1), (-2.6, 2.6), (-2, 2), (-3, 3), (-0.45, 1.5)]
    hinges = [
        build.joint(f"j{n + 1}", "revolute", links[n], links[n + 1], axis=axis, limits=span, effort=5, velocity=3)
        for n, (axis, span) in enumerate(zip(axes, limits, strict=True))
    ]
    if joints == 4:
        hinges[4] = build.joint("j5", "fixed", links[4], links[5])
    return build.model("arm", links, hinges)


def hand_with_thumb():
    """Return two fingers that face a thumb. Each has a knuckle, and none mimics another."""
    palm = build.link("palm", build.box(0.1, 0.06, 0.04, pose=(0, 0, 0.02), mass=0.3))
    parts = [palm]
    for name, side, y in (("thumb", 1, 0), ("index", -1, 0.018), ("middle", -1, -0.018)):
        bone = build.box(0.01, 0.016, 0.05, pose=(0, 0, 0.025), mass=0.03)
        near = build.link(name, bone, pose=(0.032 * side, y, 0.045))
        far = build.link(f"{name}_tip", bone, pose=(0.032 * side, y, 0.095))
        motor = {"axis": (0, -side, 0), "effort": 3, "velocity": 1}
        parts += [near, far, build.joint(f"{name}_root", "revolute", palm, near, limits=(-0.3, 1.2), **motor)]
        parts.append(build.joint(f"{name}_knuckle", "revolute", near, far, limits=(0, 1.5), **motor))
    return build.model("hand", parts)


def cloud_of(*boxes, noise=0.0, floor=(0.3, 1.1), top_only=False):
    """Return points 4 mm apart on a square of floor and on the tops and one side of boxes, each a pose and a size."""

    def grid(*spans):
        sides = [np.linspace(low, high, round((high - low) / 0.004) + 1) for low, high in spans]
        return np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 3)

    parts = [grid(floor, (-0.4, 0.4), (0, 0))] if floor else []
    for pose, size in boxes:
        x, y, z = ((-side / 2, side / 2) for side in size)
        faces = [grid(x, y, (z[1], z[1]))] + [grid(x, (y[0], y[0]), z)] * (not top_only)
        parts.append(Pose.of(pose).apply(np.vstack(faces)))
    points = np.vstack(parts)
    return points + np.random.default_rng(0).normal(0, noise, points.shape)


def tilt_of(pose):
    """Return the radians between a frame's z and the world's."""
    return float(np.arccos(min(pose.rotation[2, 2], 1.0)))


def turn_between(one, other):
    """In radians, for small turns."""
    return 2 * sum(part**2 for part in (one.inverse() @ other).wxyz[1:]) ** 0.5
