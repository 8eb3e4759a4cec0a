"""The statics by which generated robots are chosen, against closed forms and against the robots as built."""

import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import wheeled_robots
from helpers.wheeled_robots import GRAVITY, LAYOUTS, TOLERANCE, WheeledRobot

import bandstand

ROBOT = replace(
    WheeledRobot.drawn(0),
    layout="one ball",
    wheel_shape="sphere",
    track=0.4,
    wheel_radius=0.08,
    reach=-0.25,
    chassis_centre=(-0.08, 0.1),
    wheel_friction=0.8,
    caster_friction=0.3,
    speed=0.5,
    turn_rate=0.0,
)


def test_on_a_line_the_wheels_overcome_the_drag_of_the_caster():
    on_caster = ROBOT.centre_of_mass[0] / ROBOT.reach
    assert ROBOT.grip_needed() == pytest.approx(0.3 * on_caster / (0.8 * (1 - on_caster)))


def test_a_balanced_robot_with_slick_casters_needs_the_centripetal_force_from_half_its_weight():
    robot = replace(ROBOT, layout="level balls", chassis_centre=(0, 0.1), caster_friction=0, turn_rate=1.2)
    assert robot.grip_needed() == pytest.approx(0.5 * 1.2 / (0.8 * GRAVITY / 2))


def test_a_tall_robot_tips_on_a_fast_arc():
    # The inner wheel lifts when v w h > g b / 2, or sooner.
    assert replace(ROBOT, chassis_centre=(-0.08, 1.0), speed=1.5, turn_rate=2.0).grip_needed() == math.inf


@pytest.mark.parametrize(("grip", "holds"), [(0.85, True), (1.1, False)])
def test_the_arc_is_lost_where_statics_says(grip, holds, monkeypatch):
    for name, seconds in {"RAMP": 8.0, "SETTLED": 11.0, "END": 11.5}.items():  # so that starting takes little grip
        monkeypatch.setattr(wheeled_robots, name, seconds)
    robot = replace(ROBOT, turn_rate=1.5)
    robot = replace(robot, wheel_friction=robot.wheel_friction * robot.grip_needed() / grip)
    assert (max(map(abs, robot.errors())) <= TOLERANCE) == holds


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_robot_is_built_with_the_mass_that_statics_assumes(layout):
    robot = replace(ROBOT, layout=layout)
    with bandstand.load(robot.model()) as sim:
        links = list(sim.model("robot").links.values())
        masses = [link.mass for link in links]
        centres = [link.center_of_mass for link in links]
    assert sum(masses) == pytest.approx(robot.mass)
    # Statics leaves out a swivel's trail, which moves the centre by under a millimetre.
    assert np.average(centres, axis=0, weights=masses)[::2] == pytest.approx(robot.centre_of_mass, abs=1e-3)
