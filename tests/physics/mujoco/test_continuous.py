"""Thin and small things stop at thin and open surfaces, and nothing catches on seams."""

from itertools import product

import numpy as np
import pytest
from physics.meshes import cup, held, sheet
from physics.rigs import Rig, at, ball, body, surface
from PIL import Image
from pytest import approx

from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.scene.shapes import Box, Capsule, Cylinder, Heightmap, Sphere

ZERO = (0.0, 0.0, 0.0)
THINGS = {
    "card": Box((0.085, 0.054, 0.0008)),
    "phone": Box((0.15, 0.07, 0.008)),
    "pellet": Sphere(0.003),
    "pen": Cylinder(0.004, 0.14),
    "coin": Cylinder(0.012, 0.002),
    "pill": Capsule(0.005, 0.05),
    "cup": cup(),
}


@pytest.fixture(params=["shelf", "sheet", "crumpled sheet", "terrain"])
def floor(request, tmp_path):
    random = np.random.default_rng(0)
    if request.param == "terrain":
        Image.fromarray(random.integers(0, 255, (33, 33), np.uint8)).save(tmp_path / "terrain.png")
        return Heightmap(tmp_path / "terrain.png", (12.0, 12.0, 0.02))
    if request.param == "crumpled sheet":
        (flat,) = sheet(12, 20).parts
        return held(flat.vertices + np.outer(random.uniform(0, 0.02, len(flat.vertices)), (0, 0, 1)), flat.faces)
    return Box((12.0, 12.0, 0.002)) if request.param == "shelf" else sheet(12)


@pytest.mark.parametrize("thing", THINGS)
@pytest.mark.parametrize("step", [0.001, 0.004, 0.01])
def test_nothing_passes_through(floor, thing, step):
    random = np.random.default_rng(1)
    thrown = body("thing", THINGS[thing], mass=0.02, center=(0.0, 0.0, 0.04 if thing == "cup" else 0.0))
    rig = Rig(MujocoEngine, body("floor", floor, static=True), thrown, step=step)
    for speed, tilted in product((0, 4, 10, 20), (0, 1, 1)):
        rig.engine.reset()
        rig.engine.displace([1], at(*random.uniform(0.2, 0.5, 3), *random.uniform(-3, 3, 3) * tilted))
        heading = np.array([*random.uniform(-0.3, 0.3, 2) * tilted, -1])
        rig.engine.set_velocity([1], tuple(speed * heading / np.linalg.norm(heading)), ZERO, ZERO)
        rig.run(0.6)
        assert rig.position("thing")[2] > -0.005, (speed, tilted)


@pytest.mark.parametrize("step", [0.001, 0.01])
def test_a_pellet_stops_at_a_thin_wall_and_flies_past_its_edge(step):
    wall = body("wall", Box((0.002, 1.0, 1.0)), at(1.05), static=True)
    pellets = [ball(name, at(0, y), 0.003, mass=0.001) for name, y in (("hit", 0.49), ("missed", 0.51))]
    rig = Rig(MujocoEngine, wall, *pellets, gravity=ZERO, step=step)
    for index in (1, 2):
        rig.engine.set_velocity([index], (20.0, 0.0, 0.0), ZERO, ZERO)
    rig.run(0.2)
    assert rig.position("hit")[0] == approx(1.05 - 0.001 - 0.003, abs=1e-3)
    assert rig.position("missed") == approx((4.0, 0.51, 0))


@pytest.mark.parametrize("step", [0.001, 0.004, 0.01])
@pytest.mark.parametrize("shape", [Box((0.1, 0.1, 0.02)), Cylinder(0.04, 0.02)])
@pytest.mark.parametrize("speed", [0.05, 0.5, 2.1, 10.0])
def test_a_puck_crosses_the_seams_of_a_floor_as_if_there_were_none(shape, step, speed):
    slabs = [body(f"slab{i}", Box((0.1, 1.0, 0.1)), at(i / 10, 0, -0.05), static=True) for i in range(-1, 110)]
    rig = Rig(MujocoEngine, body("puck", shape, at(z=0.01), touch=surface(0)), *slabs, step=step)
    rig.run(0.2)
    rig.engine.set_velocity([0], (speed, 0.0, 0.0), ZERO, ZERO)
    rig.run(min(5.0, 10 / speed))
    assert rig.velocity("puck")[0] == approx(speed, rel=0.005)


@pytest.mark.parametrize("speed", [0.05, 10.0])
def test_a_step_of_half_a_millimetre_is_no_seam(speed):
    slabs = [body(f"slab{i}", Box((1.0, 1.0, 0.1)), at(i, 0, 0.0006 * i - 0.05), static=True) for i in range(2)]
    rig = Rig(MujocoEngine, body("puck", Box((0.3, 0.3, 0.01)), at(0.3, 0, 0.005), touch=surface(0)), *slabs)
    rig.run(0.2)
    rig.engine.set_velocity([0], (speed, 0.0, 0.0), ZERO, ZERO)
    rig.run(0.1 / speed)
    assert rig.velocity("puck")[0] < 0.05 * speed
