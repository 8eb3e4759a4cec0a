"""A joint's velocity limit binds as in the Gazebo that its file was written for. Both were measured: docs/parity.md."""

from dataclasses import replace
from math import pi, sqrt

import numpy as np
import pytest
from physics.rigs import PENDULUM_INERTIA, G, Rig, layout, pendulum
from pytest import approx

from bandstand.scene.dialect import gazebo_of
from bandstand.scene.layout import Layout
from bandstand.scene.model import PluginRequest
from bandstand.scene.node import Node

FREE_SWING = sqrt(2 * G * 0.5 / PENDULUM_INERTIA)


def plugins(*filenames):
    return tuple(PluginRequest(name="plugin", filename=filename) for filename in filenames)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("version", "fastest"), [((1, 9), 0.5), ((1, 6), FREE_SWING)])
def test_gravity_is_held_to_the_limit_only_in_a_world_for_gz_sim(engine_class, side, version, fastest):
    world = layout(pendulum(velocity=0.5, effort=0.1, initial_position=side * pi / 2)).world
    rig = Rig(engine_class, Layout(replace(world, sdf_version=version)))
    assert np.abs(rig.trace(1.0, rig.rate)).max() == approx(fastest, rel=2e-3)
    assert rig.effort() == 0


@pytest.mark.parametrize(
    ("own", "of_world", "version", "gazebo"),
    [
        ({}, (), None, "gz-sim"),
        ({}, (), (1, 7), "Classic"),
        ({}, (), (1, 8), "gz-sim"),
        ({}, plugins("libignition-gazebo-physics-system.so"), (1, 6), "gz-sim"),
        ({}, plugins("libgazebo_ros_state.so"), None, "Classic"),
        ({"plugins": plugins("libgazebo_ros_diff_drive.so")}, (), (1, 9), "Classic"),
        ({"plugins": plugins("gz_ros2_control-system", "MyPlugin")}, (), (1, 6), "gz-sim"),
        ({"control": (Node("transmission"),)}, (), None, "Classic"),
        ({"control": (Node("transmission"), Node("ros2_control"))}, (), None, "gz-sim"),
    ],
)
def test_a_models_own_signs_count_before_its_worlds(own, of_world, version, gazebo):
    outer = replace(pendulum("outer"), models=(pendulum("inner"),), **own)
    placed = Layout(replace(layout(outer).world, plugins=of_world, sdf_version=version))
    assert gazebo_of(placed, "outer") == gazebo_of(placed, "outer::inner") == gazebo
