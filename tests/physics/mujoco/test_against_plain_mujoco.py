"""The step loop and the broad phase are our own, so they are held to MuJoCo's where the two should agree."""

import mujoco
import numpy as np
import pytest
from physics.rigs import Rig, X, Y, Z, at, ball, body, ground, joint, link, rover, surface
from pytest import approx

from bandstand.physics.commands import Effort
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.physics.mujoco.translation import MujocoTranslation
from bandstand.scene.model import ModelDescription
from bandstand.scene.shapes import Box, Capsule, Cylinder, Ellipsoid, Sphere
from bandstand.support.errors import Findings

SHAPES = (Box((0.2, 0.15, 0.1)), Sphere(0.08), Capsule(0.05, 0.2), Cylinder(0.07, 0.2), Ellipsoid((0.1, 0.07, 0.05)))


def plain(rig):
    """The same description, compiled for MuJoCo's own pipeline, and with the same state."""
    model = MujocoTranslation(rig.layout, Findings()).spec.compile()
    model.opt.enableflags = 0
    data = mujoco.MjData(model)
    data.qpos, data.qvel = rig.engine._compiled.data.qpos, rig.engine._compiled.data.qvel
    return model, data


def overlaps(model, data):
    """How deep each pair of geoms overlaps, by their names."""
    deepest = {}
    for (one, other), gap in zip(data.contact.geom, data.contact.dist, strict=True):
        pair = frozenset((model.geom(one).name, model.geom(other).name))
        deepest[pair] = max(deepest.get(pair, 0.0), -gap)
    return deepest


@pytest.mark.parametrize("seed", range(3))
def test_the_broad_phase_finds_the_overlaps_that_mj_collision_finds(seed):
    """Forty shapes and a robot start in one another, and are thrown about, so pairs are found anew many times."""
    random = np.random.default_rng(seed)

    def somewhere():
        return at(*random.uniform((-0.5, -0.5, 0), (0.5, 0.5, 0.5)), *random.uniform(-3, 3, 3))

    things = [body(f"thing{i}", SHAPES[i % len(SHAPES)], somewhere(), static=i % 7 == 0) for i in range(40)]
    rig = Rig(MujocoEngine, ground(), rover(), *things)
    for thing in things:
        rig.engine.set_velocity([rig.link(thing.name)], tuple(random.uniform(-2, 2, 3)), (0, 0, 0), (0, 0, 0))
    (model, data), compiled, compared = plain(rig), rig.engine._compiled, 0
    for _ in range(20):
        data.qpos = compiled.data.qpos  # a step finds the contacts of where it starts
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        rig.engine.advance(1)
        theirs, ours = overlaps(model, data), overlaps(compiled.model, compiled.data)
        # Of curved shapes, each finds the depth by iteration, to within a share of it.
        for pair in theirs.keys() | ours.keys():
            assert ours.get(pair, 0.0) == approx(theirs.get(pair, 0.0), rel=0.02, abs=2e-5), sorted(pair)
        compared += sum(depth > 1e-4 for depth in theirs.values())
        rig.engine.advance(9)
    assert compared > 100


def arm(base="world"):
    """Three hinges, one of them on a spring, and a slide."""
    links = [link(f"l{i}", pose=at(0.3 * i, 0, 1), mass=1 + i, center=(0.15, 0.02, 0)) for i in range(5)]
    joints = [
        joint("j0", base, "l0", direction=Z),
        joint("j1", "l0", "l1", direction=Y),
        joint("j2", "l1", "l2", direction=X),
        joint("j3", "l2", "l3", direction=Y, spring_stiffness=5.0, spring_reference=0.3),
        joint("j4", "l3", "l4", "prismatic", X, spring_stiffness=200.0),
    ]
    return ModelDescription(name="arm", links=tuple(links), joints=tuple(joints[0 if base else 1 :]))


@pytest.mark.parametrize("integrator", ["euler", "implicit", "rk4"])
@pytest.mark.parametrize("base", ["world", ""], ids=["fixed", "floating"])
def test_without_constraints_the_loop_is_mj_step_to_rounding(base, integrator):
    rig = Rig(MujocoEngine, arm(base), integrator=integrator)
    rig.command("j1", Effort(2.0))
    model, data = plain(rig)
    data.qfrc_applied[model.joint("arm::j1").dofadr] = 2.0
    rig.engine.advance(500)
    mujoco.mj_step(model, data, 500)
    assert np.abs(data.qvel).max() > 1
    assert rig.engine._compiled.data.qpos == approx(data.qpos, abs=1e-9)
    assert rig.engine._compiled.data.qvel == approx(data.qvel, abs=1e-9)


def test_a_ball_on_a_surface_with_mujocos_own_settings_rises_and_settles_as_under_mj_step():
    """It is damped enough to stay in touch. Ours would also feel a gap of up to 0.1 mm, which MuJoCo's does not."""
    touch = {"solref": (0.02, 1.0), "solimp": (0.9, 0.95, 0.001)}
    rig = Rig(MujocoEngine, ground(mu=0, **touch), ball(pose=at(z=0.049), touch=surface(0, **touch)))
    model, data = plain(rig)
    heights = []
    for _ in range(300):
        rig.engine.advance(1)
        mujoco.mj_step(model, data)
        heights.append((rig.position("ball")[2], data.qpos[2]))
    ours, theirs = np.transpose(heights)
    assert np.ptp(theirs) > 5e-4
    assert ours == approx(theirs, abs=1e-6)
