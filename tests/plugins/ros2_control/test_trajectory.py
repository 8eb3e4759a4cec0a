import numpy as np
import pytest
from helpers.controlled_robots import arm, gantry, settings, trajectory
from helpers.small_worlds import box, plugin, sdf
from pytest import approx

import bandstand
from bandstand.support.errors import InputError

ACTION = "/arm/follow_joint_trajectory"


@pytest.fixture
def make(tmp_path):
    return lambda **parameters: bandstand.load(gantry(), controllers=settings(tmp_path, arm=arm(**parameters)))


def positions(sim):
    return [sim.joint(f"gantry::{name}").position for name in "ab"]


def send(sim, *points, names="ab", **fields):
    return sim.send_goal(ACTION, {"trajectory": trajectory(*points, names=names), **fields})


@pytest.mark.parametrize(
    ("derivatives", "share"), [(0, 0.25), (1, 3 / 4**2 - 2 / 4**3), (2, 10 / 4**3 - 15 / 4**4 + 6 / 4**5)]
)
def test_it_follows_a_line_a_cubic_or_a_quintic(make, derivatives, share):
    sim = make()
    goal = send(sim, (1, [-0.2, 0.4], *[[0, 0]] * derivatives), names="ba")
    sim.run(0.25)
    assert positions(sim) == approx([0.4 * share, -0.2 * share], abs=1e-5)
    assert goal.feedback.desired.positions == approx([0.4 * share, -0.2 * share])
    assert (goal.wait().error_code, goal.status) == (0, "succeeded")
    assert 1 <= sim.time <= 1.05


@pytest.mark.parametrize(
    ("points", "names", "complaint"),
    [
        ([(1, [1, 1])], ("a", "c"), "names the joint 'c'"),
        ([(1, [1, 1])], "aa", "more than once"),
        ([(1, [1])], "a", "leaves out b"),
        ([(1, [1])], "ab", "1 positions for 2 joints"),
        ([(1, [np.nan, 1])], "ab", "not a finite number"),
        ([(1, [1e300, 1], [0, 0])], "ab", "too large"),
        ([(2, [1, 1]), (1, [0, 0])], "ab", "Times must rise"),
        ([(-1, [1, 1])], "ab", "negative"),
        ([(1, [], [0, 0])], "ab", "no positions"),
        ([(1, [1, 1], [1, 0])], "ab", "in motion"),
    ],
)
def test_a_bad_trajectory_is_rejected_and_the_arm_holds(make, points, names, complaint):
    sim = make()
    with pytest.raises(InputError, match=complaint):
        send(sim, *points, names=names)
    with pytest.raises(InputError, match=complaint):
        sim.publish("/arm/joint_trajectory", trajectory(*points, names=names))
    sim.run(0.2)
    assert positions(sim) == approx([0, 0], abs=1e-9)


def test_cancelling_stops_it_where_it_is(make):
    sim = make()
    goal = send(sim, (2, [1, 1]))
    sim.run(1)
    goal.cancel()
    sim.run(1)
    assert (goal.status, positions(sim)) == ("canceled", approx([0.5, 0.5], abs=1e-4))


def test_a_newer_goal_takes_over_and_joints_that_it_leaves_out_hold(make):
    sim = make(allow_partial_joints_goal=True)
    first = send(sim, (2, [1, 1]))
    sim.run(1)
    second = send(sim, (1, [0], [0]), names="a")
    second.wait()
    assert (first.status, second.status, positions(sim)) == ("aborted", "succeeded", approx([0, 0.5], abs=1e-4))


@pytest.mark.parametrize(
    ("constraints", "fields", "code"),
    [
        ({"a": {"trajectory": 0.1}}, {}, -4),
        ({}, {"path_tolerance": [{"name": "a", "position": 0.1}]}, -4),
        ({"a": {"goal": 0.01}, "goal_time": 0.3}, {}, -5),
        ({"a": {"trajectory": 0.1}}, {"path_tolerance": [{"name": "a", "position": -1}]}, 0),
    ],
)
def test_a_wall_in_the_way_breaks_the_tolerances_that_hold(make, constraints, fields, code):
    sim = make(constraints=constraints)
    sim.spawn(sdf(box("wall", "0.4 0 1 0 0 0", static=True)))
    assert send(sim, (1, [1, 1]), **fields).wait(3).error_code == code


def test_velocities_alone_are_integrated(make):
    sim = make(allow_integration_in_goal_trajectories=True)
    send(sim, (1, [], [0.5, 1]), (2, [], [0, 0])).wait()
    assert positions(sim) == approx([0.5, 1], abs=1e-5)


def test_a_stamp_sets_when_it_starts(make):
    sim = make()
    sim.publish("/arm/joint_trajectory", trajectory((0, [0, 0]), (1, [1, 1]), header={"stamp": 1}))
    sim.run(1.5)
    assert positions(sim) == approx([0.5, 0.5], abs=1e-4)
    assert sim.call("/arm/query_state", {"time": 1.75}).position == approx([0.75, 0.75])
    with pytest.raises(InputError, match="ended at"):
        sim.publish("/arm/joint_trajectory", trajectory((0.2, [1, 1]), header={"stamp": 1}))


def test_an_effort_interface_yields_to_a_load_as_its_gain_says(make):
    sim = make(command_interfaces=["effort"], gains={name: {"p": 200, "d": 40} for name in "ab"})
    sim.link("gantry::a_link").apply_wrench((10, 0, 0))
    send(sim, (1, [0.5, 0.5]))
    sim.run(3)
    assert positions(sim) == approx([0.5 + 10 / 200, 0.5], abs=1e-4)


def test_a_snapshot_in_mid_trajectory_gives_the_same_bits(make):
    sim = make()
    goal = send(sim, (1, [0.3, 0.6], [0, 0]))
    sim.run(0.4)
    snapshot = sim.snapshot()
    goal.wait()
    first = sim.time, positions(sim)
    sim.restore(snapshot)
    goal.wait()
    assert (sim.time, positions(sim)) == first
    sim.reset()
    sim.run(0.5)
    assert positions(sim) == approx([0, 0], abs=1e-9)


def test_gz_sims_controller_aims_at_each_point_until_its_time():
    gains = "<position_p_gain>800</position_p_gain><position_d_gain>80</position_d_gain>"
    sim = bandstand.load(gantry(plugin("gz-sim-joint-trajectory-controller-system", gains, joint_name="a")))
    sim.publish("/model/gantry/joint_trajectory", trajectory((1, [0.1]), (2, [-0.1]), names="a"))
    for expected in (0.1, -0.1):
        sim.run(1)
        assert positions(sim)[0] == approx(expected, abs=1e-4)


def test_a_pose_trajectory_jumps_from_point_to_point():
    sim = bandstand.load(gantry(plugin("libgazebo_ros_joint_pose_trajectory.so")))
    sim.publish("/set_joint_trajectory", trajectory((0.5, [1, 0.5]), (0.5, [-1, 0])))
    for expected in ([1, 0.5], [-1, 0]):
        sim.run(0.4)
        assert positions(sim) == approx(expected)
