"""Gazebo's demo worlds of air, water, actors, joints and shapes do what they are there to show.

Figures marked gz-sim were measured in gz-sim 10, on the same file and with the same command.
"""

from math import atan2, cos, exp, pi, sin

import numpy as np
import pytest
from helpers.small_worlds import box, sdf
from pytest import approx

import bandstand


def heights(sim, *names):
    return [sim.model(name).pose.xyz[2] for name in names]


def sampled(sim, measure, seconds, count=100):
    return np.array([sim.run(seconds / count) or measure() for _ in range(count)])


def test_the_rotor_spins_up_against_its_drag_and_lifts_its_box(demo):
    sim = demo("gz_sim-lift_drag")
    rotor = sim.joint("lift_drag_demo_model::rod_1_joint")
    sim.publish("/model/lift_drag_demo_model/joint/rod_1_joint/cmd_force", {"data": 0.7})
    assert sampled(sim, lambda: rotor.velocity, 6, 2) == approx((283.08, 412.55), rel=2e-3)  # gz-sim
    assert heights(sim, "lift_drag_demo_model") == approx([0], abs=1e-3)
    sim.run(2)  # the blades' lift, 6.02e-4 ω², passes the weight at 424 rad/s
    assert heights(sim, "lift_drag_demo_model")[0] > 0.1


def test_submarines_float_sink_and_rise_and_the_propeller_drives_one(demo):
    sim = demo("gz_sim-buoyancy")
    sim.run(0.1)
    assert sim.model("submarine").linear_velocity == approx((0, 0, 0), abs=1e-6)
    assert sim.model("submarine_sinking").linear_momentum[2] < -100
    assert sim.model("submarine_buoyant").linear_momentum[2] > 100
    sim.reset()
    sim.publish("/model/submarine/joint/propeller_joint/cmd_force", {"data": 1.2})
    sim.run(6)
    assert sim.joint("submarine::propeller_joint").velocity == approx(2.0888, rel=2e-3)  # gz-sim
    assert sim.link("submarine::body").pose.xyz == approx((-0.0055, 0.6402, -0.0069), abs=1e-3)  # gz-sim


def test_the_wind_bends_the_chain_and_a_message_turns_it(demo):
    sim = demo("gz_sim-wind")
    tip = sim.link("wind_model::sphere_10")
    in_gz_sim = np.array([(-0.0053, 0.0995, 0.5847), (-0.0143, 0.1593, 0.6083)])
    assert sampled(sim, lambda: tip.pose.xyz, 6, 2) == approx(in_gz_sim, abs=1e-3)
    sim.publish("/world/wind_demo/wind/", {"linear_velocity": {"x": -50, "y": 50}, "enable_wind": True})
    sim.run(6)
    x, y, z = sampled(sim, lambda: tip.pose.xyz, 4).mean(axis=0)
    assert np.degrees(atan2(y, x)) == approx(135 - 45 * exp(-8 / 30) + 5 * sin(2 * pi * 14 / 20), abs=3)
    assert z > 0.8


def test_actors_walk_their_squares_in_view_of_the_camera(demo):
    sim = demo("gz_sim-actor")
    before = sim.read("/camera").to_array()
    walker = sim.models["actor_walking"]
    assert sampled(sim, lambda: walker.pose.xyz[:2], 8, 4) == approx(np.array([(5, 4), (5, 6), (3, 6), (3, 4)]))
    assert sim.models["actor_talking"].pose.xyz == approx((2, -2, 1))
    sim.reset()
    sim.remove("actor_talking")
    assert (sim.read("/camera").to_array() != before).any(axis=2).sum() > 30

    sim = demo("gz_sim-test-actor_trajectory")
    corners = sampled(sim, lambda: sim.models["animated_box"].pose.xyz[:2], 5, 5)
    assert corners == approx(np.array([(-1, 1), (1, 1), (1, -1), (-1, -1), (-1, 1)]))


@pytest.mark.parametrize("name", ["gz_sim", "gz_sim_fortress"])
def test_the_rotor_goes_to_each_position(demo, name):
    sim = demo(f"{name}-joint_position_controller")
    rotor = sim.joint("joint_position_controller_demo::j1")
    for target, in_gz_sim in ((-1, (-0.891, -1.023)), (1, (0.743, 1.007))):
        sim.publish("/rotor_cmd", {"data": target})
        assert sampled(sim, lambda: rotor.position, 2, 2) == approx(in_gz_sim, abs=0.01)  # its D term kicks at a jump


def test_rotors_of_nested_models_each_follow_their_own_topic(demo):
    sim = demo("gz_sim-nested_model_joint_positions")
    owners = ["model1", "model2", "model2::model21", "model3", "model3::model31", "model3::model32"]
    owners += ["model4::model41", "model4::model42"]
    for number, owner in enumerate(owners):
        sim.publish(f"/{owner.rpartition('::')[2]}/cmd_rotor", {"data": 1 - number / 10})
    sim.run(2)
    means = sampled(sim, lambda: [sim.joint(f"{owner}::rotor_joint").position for owner in owners], 2).mean(axis=0)
    assert means == approx(1 - np.arange(8) / 10, abs=0.03)


def test_mimicking_pendulums_swing_together_and_free_ones_do_not(demo):
    sim = demo("gz_sim-mimic_fast_slow_pendulums_world")
    bases = [f"pendulum_with_base{ending}" for ending in ("", "_mimic_slow_follows_fast", "_mimic_fast_follows_slow")]
    joints = [[sim.joint(f"{base}::{speed}_joint") for speed in ("slow", "fast")] for base in bases]
    angles = sampled(sim, lambda: [[joint.position for joint in pair] for pair in joints], 3)
    apart = np.abs(angles[..., 0] - angles[..., 1]).max(axis=0)
    assert apart[0] > 0.1 and apart[1:].max() < 1e-3
    assert np.ptp(angles, axis=0).min() > 0.1


def test_a_pendulum_on_the_world_swings_from_level_to_level(demo):
    sim = demo("gz_sim-world_joint")
    joint = sim.joint("pendulum::world_joint")
    pivot = joint.pose.xyz
    assert np.ptp(sampled(sim, lambda: joint.position, 6, 600)) == approx(pi, abs=0.02)
    assert joint.pose.xyz == approx(pivot)


def test_a_model_fixed_to_the_world_does_not_fall(demo):
    sim = demo("gz_sim-test-fixed_world_joint")
    base = sim.joint("joint_controller_demo::world_fixed").child
    before = base.pose.matrix
    sim.run(1)
    assert base.pose.matrix == approx(before)


def test_pendulums_of_one_shape_swing_differently_by_their_densities(demo):
    sim = demo("gz_sim-auto_inertia_pendulum")
    joints = [sim.joint(f"{name}::upper_joint") for name in ("pendulum", "pendulum2")]
    in_gz_sim = np.array([(-1.423, -1.170), (-3.119, -2.976), (-2.012, -2.655), (-0.090, -0.655)])
    assert sampled(sim, lambda: [joint.position for joint in joints], 2, 4) == approx(in_gz_sim, abs=0.015)


def test_round_shapes_roll_down_the_slope(demo):
    sim = demo("gz_sim-rolling_shapes")
    sim.run(1.5)
    for name, radius in (("sphere", 0.5), ("cylinder", 0.5), ("capsule", 0.2)):
        model = sim.model(name)
        assert model.linear_velocity[0] < -0.5
        assert np.linalg.norm(model.linear_velocity) == approx(radius * abs(model.angular_velocity[1]), rel=0.02)


def test_shapes_stand_on_the_ground_and_one_can_be_moved(demo):
    sim = demo("gz_sim-shapes")
    sim.model("box").set_pose(bandstand.Pose((0, 0, 5)))
    sim.run(0.5)
    assert heights(sim, *list(sim.models)[1:]) == approx([5 - 9.8 * 0.5**2 / 2, *[0.5] * 5], abs=5e-3)


def test_bitmasks_let_green_fall_through_red_and_not_yellow(demo):
    sim = demo("gz_sim-shapes_bitmask")
    sim.run(3)
    assert heights(sim, "redBox", "greenBox", "yellowBox") == approx([0.5, 0.5, 1.5], abs=0.01)


def test_polylines_fall_and_come_to_rest_on_the_ground(demo):
    sim = demo("gz_sim-polylines")
    sim.run(6)
    for name in ("triangle", "pentagon", "cube", "letter"):
        model = sim.model(name)
        assert model.contacts() and np.linalg.norm(model.linear_velocity) < 0.01
        assert min(each.position[2] for each in model.contacts()) == approx(0, abs=0.01)


def test_a_nested_model_rests_where_its_parent_puts_it(demo):
    sim = demo("gz_sim-nested_model")
    sim.run(1)
    assert [link.pose.xyz[2] for link in sim.model("model_00").links.values()] == approx([0.5, 0.5], abs=1e-3)


def test_a_model_spawned_into_the_empty_world_lands(demo):
    sim = demo("gz_sim-empty")
    sim.spawn(sdf(box("spawned_model")), pose=bandstand.Pose((0, 0, 10)))
    sim.run(3)
    assert heights(sim, "spawned_model") == approx([0.1], abs=1e-3)


def test_classics_arm_waves_along_its_cosines(demo):
    sim = demo("gazebo_models-simple_arm_gripper")
    sim.run(2)
    arm = sim.model("simple_arm_gripper::simple_arm")
    angles = [
        arm.joint(f"arm_{name}_joint").position for name in ("shoulder_pan", "elbow_pan", "wrist_lift", "wrist_roll")
    ]
    assert angles == approx([cos(2), -cos(2), -0.35 + 0.45 * cos(1), -2.9 * cos(6)], abs=0.01)
