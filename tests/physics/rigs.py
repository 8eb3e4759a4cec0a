"""Small worlds for testing engines, and an engine that answers to names."""

import re
from dataclasses import replace
from functools import partial, wraps
from math import pi

import numpy as np
import pytest

from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import IDENTITY, Pose, rotate
from bandstand.scene.dynamics import Physics, Surface
from bandstand.scene.layout import Layout
from bandstand.scene.model import Axis, Collision, JointDescription, LinkDescription, ModelDescription
from bandstand.scene.shapes import Box, Cylinder, Plane, Sphere
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError

G = 9.8
X, Y, Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
at = Pose.from_xyz_rpy


def surface(mu=1.0, **fields):
    return Surface(**{"mu": mu, "mu2": mu, **fields})


def link(name, shape=None, pose=IDENTITY, mass=1.0, touch=None, center=(0.0, 0.0, 0.0), **fields):
    """A uniform solid. Without a shape, it has the inertia of a ball of 5 cm and collides with nothing."""
    match shape:
        case Box((x, y, z)):
            moments = ((y * y + z * z) / 12, (x * x + z * z) / 12, (x * x + y * y) / 12)
        case Cylinder(radius, length):
            moments = (radius**2 / 4 + length**2 / 12,) * 2 + (radius**2 / 2,)
        case _:
            moments = (0.4 * getattr(shape, "radius", 0.05) ** 2,) * 3
    inertial = Inertial(mass=mass, center=center, moments=tuple(mass * moment for moment in moments))
    collisions = (Collision(name="shape", shape=shape, surface=touch or Surface()),) if shape else ()
    return LinkDescription(name=name, pose=pose, inertial=inertial, collisions=collisions, **fields)


def joint(name, parent, child, type="revolute", direction=Y, pose=IDENTITY, **axis):
    axes = () if type in ("fixed", "floating") else (Axis(direction=direction, **axis),)
    return JointDescription(name=name, type=type, parent=parent, child=child, pose=pose, axes=axes)


def body(name, shape, pose=IDENTITY, static=False, **fields):
    return ModelDescription(name=name, pose=pose, static=static, links=(link("link", shape, **fields),))


def ground(pose=IDENTITY, **fields):
    return body("ground", Plane(), pose, static=True, touch=surface(**fields))


def cube(name="cube", pose=None, side=0.1, **fields):
    return body(name, Box((side,) * 3), pose or at(z=side / 2), **fields)


def ball(name="ball", pose=None, radius=0.05, **fields):
    return body(name, Sphere(radius), pose or at(z=radius), **fields)


def pendulum(name="pendulum", **axis):
    """1 kg hanging 0.5 m below a pivot about y. Its inertia about the pivot is `PENDULUM_INERTIA`."""
    bob = link("bob", center=(0.0, 0.0, -0.5))
    return ModelDescription(name=name, pose=at(z=1), links=(bob,), joints=(joint("pivot", "world", "bob", **axis),))


PENDULUM_INERTIA = 0.25 + 0.001


def flywheel(inertia=0.01, **axis):
    disc = replace(link("disc"), inertial=Inertial(mass=1.0, moments=(inertia,) * 3))
    return ModelDescription(name="flywheel", links=(disc,), joints=(joint("pivot", "world", "disc", **axis),))


def rover(name="rover", pose=IDENTITY, mu=1.0):
    """Two wheels of 5 cm radius, 22 cm apart, and a frictionless caster."""
    wheels = [
        link(side, Cylinder(0.05, 0.02), at(0, y, 0.05, -pi / 2), 0.25, surface(mu))
        for side, y in (("left", 0.11), ("right", -0.11))
    ]
    links = (
        link("base", Box((0.3, 0.2, 0.1)), at(-0.05, 0, 0.08), 4.4),
        *wheels,
        link("caster", Sphere(0.025), at(-0.17, 0, 0.025), 0.1, surface(0)),
    )
    joints = [joint(wheel.name, "base", wheel.name, direction=Z) for wheel in wheels]
    return ModelDescription(
        name=name, pose=pose, links=links, joints=(*joints, joint("mount", "base", "caster", "fixed"))
    )


def layout(*models, gravity=(0.0, 0.0, -G), joints=(), **physics):
    return Layout(World(name="test", models=models, joints=joints, gravity=gravity, physics=Physics(**physics)))


class Rig:
    def __init__(self, engine_class, *models, **settings):
        self.layout = models[0] if isinstance(models[0], Layout) else layout(*models, **settings)
        self.findings = Findings()
        self.engine = engine_class(self.layout, self.findings)

    def rebuild(self, *models, **settings):
        self.layout = layout(*models, **settings)
        self.engine.rebuild(self.layout, self.findings)

    def link(self, name):
        """The index of a link by the end of its scoped name, or of a model's first link."""
        if name in self.layout.models:
            return self.layout.models[name].links[0]
        return _only(self.layout.link_index, name)

    def joint(self, name):
        return _only(self.layout.joint_index, name)

    def run(self, seconds):
        self.engine.advance(round(seconds / self.layout.world.physics.step))

    def trace(self, seconds, reading):
        """Take a reading after each step."""
        readings = []
        for _ in range(round(seconds / self.layout.world.physics.step)):
            self.engine.advance(1)
            readings.append(reading())
        return np.array(readings)

    def command(self, name, command, axis=0):
        self.engine.command(self.joint(name), command, axis)

    def angle(self, name="pivot", axis=0):
        return self.engine.joint_position(self.joint(name), axis)

    def rate(self, name="pivot", axis=0):
        return self.engine.joint_velocity(self.joint(name), axis)

    def effort(self, name="pivot"):
        return self.engine.joint_effort(self.joint(name))

    def pose(self, name):
        return self.engine.link_pose(self.link(name))

    def position(self, name):
        return self.pose(name).position

    def state(self, name, frame=IDENTITY):
        return self.engine.frame_state(self.link(name), frame)

    def velocity(self, name):
        """In the world's axes."""
        state = self.state(name)
        return np.array(rotate(state.quaternion, state.linear_velocity))

    def bits(self):
        return b"".join(array.tobytes() for array in self.engine.link_poses())

    def messages(self):
        return "\n".join(finding.message for finding in self.findings)


def is_dart(engine_class):
    return engine_class.__name__ == "DartEngine"


def refusing(engine_class, words):
    """Return an engine that raises a finding with some words in it."""

    def build(layout, findings):
        engine = engine_class(layout, findings)
        for finding in findings:
            if words in finding.message:
                raise InputError(finding.message)
        return engine

    return build


def declined(case, engine_class, words):
    """Assert that an engine meets a case with a finding, or an error, that has some words in it."""
    with pytest.raises(InputError, match=re.escape(words)):
        case(refusing(engine_class, words))


def beyond_dart(words):
    """Mark a test of what DART cannot do. There, it asserts that DART says so."""

    def mark(test):
        @wraps(test)
        def marked(engine_class, **others):
            if is_dart(engine_class):
                declined(partial(test, **others), engine_class, words)
            else:
                test(engine_class, **others)

        return marked

    return mark


def _only(index, name):
    (found,) = [number for scoped, number in index.items() if scoped == name or scoped.endswith(f"::{name}")]
    return found
