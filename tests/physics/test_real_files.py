"""Real robots and worlds, against what Gazebo measures and what geometry says."""

from dataclasses import replace
from math import remainder, tau

import numpy as np
import pytest
from helpers.real_files import manifest, reading
from physics.rigs import Rig, at, is_dart
from pytest import approx

from bandstand.formats.builtin import ground_plane
from bandstand.formats.options import ReaderOptions
from bandstand.formats.reading import read
from bandstand.physics.commands import Gains, Pid, Velocity
from bandstand.scene.layout import Layout
from bandstand.scene.world import World
from bandstand.support.errors import Findings

BURGERS = ["turtlebot3_classic-burger", "turtlebot3_gz-burger", "turtlebot3_ros1-burger"]


@pytest.fixture
def open_rig(engine_class, shared):
    return lambda path: Rig(engine_class, Layout(read(shared / "gazebo" / path, Findings())))


def entry(corpus, name):
    found = manifest(corpus)[name]
    return read(
        corpus / found["path"], Findings(), ReaderOptions.from_keywords(skip_missing=True, **reading(corpus, found))
    )


def burger_in(engine_class, corpus, robot, world=None, pose=None):
    world = entry(corpus, world) if world else World(name="flat", models=(ground_plane(),))
    burger = replace(entry(corpus, robot), name="burger", pose=pose or at(z=0.01))
    return Rig(engine_class, Layout(replace(world, models=(*world.models, burger))))


def drive(rig, speed, turn):
    for side, sign in (("left", -1), ("right", 1)):
        rig.command(f"wheel_{side}_joint", Velocity((speed + sign * turn * 0.08) / 0.033, max_effort=20))


def test_boxes_slide_or_stick_on_inclines_as_in_gazebo(open_rig, measured):
    rig = open_rig("behaviour/incline.sdf")
    boxes = [index for index, placed in enumerate(rig.layout.links) if not placed.static]
    start = rig.engine.link_poses()[0][boxes]
    rig.run(1.5)
    distances = np.linalg.norm(rig.engine.link_poses()[0][boxes] - start, axis=1)
    assert distances == approx([case["distance_at_1p5s"] for case in measured["incline"]], rel=2e-3, abs=1e-4)


def test_pendulums_with_damping_and_friction_swing_as_in_gazebo(open_rig, measured):
    rig, pendulum = open_rig("behaviour/pendulum.sdf"), measured["pendulum"]
    for sample, time in enumerate(pendulum["t"]):
        rig.engine.advance(round(time * 1000) - rig.engine.steps)
        for joint, case in enumerate(pendulum["cases"].values()):
            assert 1 + rig.engine.joint_position(joint) == approx(case["angle"][sample], abs=1e-3), (time, case)


@pytest.mark.parametrize("name", ["rover", "rover_sphere_wheels"])
def test_the_rover_follows_the_ideal_path(open_rig, measured, name):
    rig = open_rig(f"behaviour/{name}.sdf")
    rig.command("left_joint", Velocity((0.2 - 0.5 * 0.11) / 0.05))
    rig.command("right_joint", Velocity((0.2 + 0.5 * 0.11) / 0.05))
    rig.run(10)
    x, y, yaw = measured[name]["ideal_at_10"]
    assert rig.position("base")[:2] == approx((x, y), abs=0.01)  # the wheels skid as they start, in Gazebo too
    assert rig.pose("base").rpy[2] == approx(yaw, abs=0.025)


def test_the_arm_comes_to_rest_where_both_gazebos_put_it(open_rig):
    rig = open_rig("worlds/gz/arm.sdf")
    for plugin in rig.layout.models["arm"].model.plugins:
        settings = {node.tag: node.text for node in plugin.parameters.children}
        gains = Gains(p=float(settings["p_gain"]), d=float(settings["d_gain"]), effort_min=-150, effort_max=150)
        rig.command(settings["joint_name"], Pid(float(settings["initial_position"]), gains))
    rig.run(10)
    assert rig.position("l6") == approx((0.556898, 0.528780, 0.481556), abs=2e-6)


@pytest.mark.parametrize("robot", BURGERS)
@pytest.mark.parametrize(("speed", "turn"), [(0.2, 0.0), (0.0, 1.5), (0.15, -0.7)])
def test_a_burger_drives_and_turns_as_commanded(engine_class, corpus, robot, speed, turn):
    rig = burger_in(engine_class, corpus, robot)
    rig.run(0.3)
    drive(rig, speed, turn)
    rig.run(1.0)
    before = rig.pose("base_footprint")
    speeds = rig.trace(1.0, lambda: rig.state("base_footprint").linear_velocity[0])
    share, least = (0.15, 0.01) if is_dart(engine_class) else (0.01, 1e-3)  # on DART a dragging caster makes it hop
    assert speeds.mean() == approx(speed, rel=share, abs=least)
    assert remainder(rig.pose("base_footprint").rpy[2] - before.rpy[2], tau) == approx(turn, rel=share, abs=least)


@pytest.mark.parametrize("robot", BURGERS)
def test_a_burger_spawned_inside_the_ground_is_not_thrown(engine_class, corpus, robot):
    rig = burger_in(engine_class, corpus, robot, pose=at(z=-0.015))
    heights = rig.trace(2.0, lambda: rig.position("base_footprint")[2])
    assert heights.max() < heights[-1] + 0.003
    if not is_dart(engine_class):  # on which overlaps part at 1 mm/s
        assert max(contact.depth for contact in rig.engine.contacts()) < 0.001


@pytest.mark.parametrize("robot", BURGERS)
def test_a_burger_is_stopped_by_a_wall_of_its_world(engine_class, corpus, robot):
    rig = burger_in(engine_class, corpus, robot, "turtlebot3_classic-turtlebot3_world", at(-2, -0.5, 0.01, yaw=tau / 2))
    drive(rig, 0.2, 0.0)
    rig.run(5.0)
    nearest = -2.4 if is_dart(engine_class) else -2.5
    assert -2.85 < rig.position("base_footprint")[0] < nearest  # unhindered, it would reach -3
    if not is_dart(engine_class):  # on which a wheel can climb the wall, as docs/engines.md says
        assert rig.pose("base_footprint").rotation[2, 2] > 0.99
