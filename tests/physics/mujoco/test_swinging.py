"""What turns fast stops at thin things, strikes as mechanics says, and passes what it would not touch."""

from dataclasses import replace
from itertools import product
from math import ceil

import numpy as np
import pytest
from physics.meshes import held, sheet
from physics.rigs import Rig, at, ball, body, joint, link, surface
from pytest import approx

from bandstand.geometry.inertia import Inertial
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.scene.model import ModelDescription
from bandstand.scene.shapes import Box, Capsule

ZERO = (0.0, 0.0, 0.0)
REACH, THICKNESS, INERTIA = 0.5, 0.01, 0.02
STEPS = [0.001, 0.004, 0.01]
OBSTACLES = {
    "shelf": body("obstacle", Box((0.4, 0.4, 0.002)), at(0.6, 0, -0.001), static=True),
    "sheet": body("obstacle", sheet(0.4), at(0.6), static=True),
    "rod": body("obstacle", Box((0.006, 0.4, 0.006)), at(0.45, 0, -0.003), static=True),
}


def boxes(*placed):
    """One mesh of boxes, each given by its size and its centre."""
    corners = np.array(list(product((-0.5, 0.5), repeat=3)))
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    faces = np.array([face for a, b, c, d in sides for face in ((a, b, c), (a, c, d))])
    vertices = np.vstack([corners * size + centre for size, centre in placed])
    return held(vertices, np.vstack([faces + 8 * index for index in range(len(placed))]))


BAR = Box((2 * REACH, THICKNESS, THICKNESS))
CROSS = boxes(
    (BAR.size, ZERO), ((THICKNESS, THICKNESS, 0.2), (0, 0, 0.105)), ((THICKNESS, THICKNESS, 0.2), (0, 0, -0.105))
)
FORK = boxes((BAR.size, (0, 0.03, 0)), (BAR.size, (0, -0.03, 0)), ((THICKNESS, 0.05, THICKNESS), ZERO))


def swinging(shape, obstacle, step, speed, raised, *, hinged=True, centre=0.0):
    """A shape that turns about the y axis, whose tip comes down at `speed` from the angle `raised`."""
    part = link("bar", shape, at(centre), touch=surface(0))
    part = replace(part, inertial=Inertial(mass=0.2, center=(-centre, 0.0, 0.0), moments=(INERTIA,) * 3))
    joints = (joint("pivot", "world", "bar", pose=at(-centre)),) if hinged else ()
    model = ModelDescription(name="bar", pose=at(0, 0, 0, 0, -raised, 0), links=(part,), joints=joints)
    rig = Rig(MujocoEngine, model, obstacle, gravity=ZERO, step=step)
    if hinged:
        rig.engine.set_joint_state(0, 0.0, speed / REACH)
    else:
        rig.engine.set_velocity([0], ZERO, (0.0, speed / REACH, 0.0), ZERO)
    rig.engine.advance(ceil(raised * REACH / speed / step) + 3)
    return rig


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("obstacle", OBSTACLES)
@pytest.mark.parametrize(
    ("shape", "centre"),
    [(BAR, 0.0), (Box((REACH, THICKNESS, THICKNESS)), REACH / 2), (CROSS, 0.0)],
    ids=["hinged in the middle", "hinged at the end", "a concave mesh"],
)
def test_a_hinged_bar_stops_where_it_touches(shape, centre, obstacle, step):
    for speed, raised in product((2, 5, 10, 20), (0.5, 0.57, 0.66)):
        rig = swinging(shape, OBSTACLES[obstacle], step, speed, raised, centre=centre)
        height = (raised - rig.angle()) * 0.45
        assert -0.001 < height < THICKNESS, (speed, raised)  # it touches at half its thickness
        assert rig.rate() < 0.01, (speed, raised)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_the_end_of_a_tumbling_stick_stays_above_what_it_hits(obstacle, step):
    for speed, raised in product((2, 5, 10, 20), (0.5, 0.57, 0.66)):
        rig = swinging(BAR, OBSTACLES[obstacle], step, speed, raised, hinged=False)
        assert rig.pose("bar").apply((0.45, 0, 0))[2] > -0.001, (speed, raised)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("speed", [5, 20])
def test_a_bat_gives_a_ball_the_speed_of_an_impact_without_bounce(step, speed):
    mass, arm = 0.2, 0.3
    rig = swinging(BAR, ball("ball", at(arm, 0, -0.015), 0.01, mass=mass), step, speed, 0.57)
    # They go on together, with the bat's angular momentum about its pivot. That the ball slides outward costs nothing.
    place, momentum = rig.position("ball"), mass * rig.velocity("ball")
    total = INERTIA * speed / REACH
    assert INERTIA * rig.rate() + np.cross(place, momentum)[1] == approx(total, rel=0.01)
    energy = (INERTIA * rig.rate() ** 2 + momentum @ momentum / mass) / 2
    assert energy == approx(total**2 / (INERTIA + mass * arm**2) / 2, rel=0.05)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    ("shape", "obstacle"),
    [
        (BAR, body("duct", Box((0.01, 0.4, 0.4)), at(REACH + 0.007), static=True)),
        (BAR, body("cover", Box((2.0, 0.01, 2.0)), at(0, 0.011), static=True)),
        (FORK, body("peg", Capsule(0.005, 0.02), at(0.45), static=True)),
    ],
    ids=["2 mm beyond its tip", "1 mm beside it", "between a fork's tines"],
)
def test_it_is_not_slowed_by_what_it_just_misses(shape, obstacle, step):
    rig = swinging(shape, obstacle, step, 20, 0.57)
    rig.run(0.5)
    assert rig.rate() == approx(20 / REACH)


@pytest.mark.parametrize("step", STEPS)
def test_a_spinning_puck_crosses_the_seams_of_a_floor(step):
    slabs = [body(f"slab{i}", Box((0.1, 1.0, 0.1)), at(i / 10, 0, -0.05), static=True) for i in range(-2, 15)]
    puck = body("puck", Box((0.2, 0.05, 0.01)), at(z=0.005), touch=surface(0))
    rig = Rig(MujocoEngine, puck, *slabs, step=step)
    rig.run(0.2)
    rig.engine.set_velocity([0], (1.0, 0.0, 0.0), (0.0, 0.0, 60.0), (0.0, 0.0, 0.005))
    rig.run(1.0)
    assert rig.velocity("puck") == approx((1, 0, 0), abs=0.005)
