from math import pi

import pytest
from helpers.small_worlds import box, lidar, rover, turntable, twist, world
from pytest import approx

import bandstand
from bandstand import Gains, InputError, Pose


def test_a_model_knows_its_parts():
    robot = bandstand.load(world(rover(on_base=lidar(pose="0.1 0 0.2 0 0 0"), pose=f"1 0 0 0 0 {pi / 2}"))).model(
        "rover"
    )
    assert (list(robot.links), list(robot.joints)) == (["base", "left", "right"], ["left_joint", "right_joint"])
    assert robot.mass == approx(3.4)
    assert robot.link("left").pose.position == approx([0.85, 0, 0.05])
    assert robot.sensors["sensor"].pose.position == approx([1, 0.1, 0.2])


def test_nested_models_and_frames_have_scoped_names():
    frame = "<frame name='corner' attached_to='link'><pose>0.1 0.1 0.1 0 0 0</pose></frame>"
    sim = bandstand.load(world(box("outer", "0 0 1 0 0 0", inside=box("inner", "1 0 0 0 0 0", inside=frame))))
    assert list(sim.model("outer").links) == ["link", "inner::link"]
    assert sim.model("outer").models["inner"].pose.position == approx([1, 0, 1])
    assert sim.frame("outer::inner::corner").pose.position == approx([1.1, 0.1, 1.1])


def test_a_wrong_name_is_answered_with_the_right_one():
    sim = bandstand.load(world(rover()))
    with pytest.raises(InputError, match="Did you mean 'rover::base'"):
        sim.link("base")
    with pytest.raises(InputError, match=r"model 'rover' has no joint 'lefty_joint'. Did you mean 'left_joint'"):
        sim.model("rover").joint("lefty_joint")


@pytest.mark.parametrize("static", [False, True])
def test_set_pose_moves_a_model_and_what_a_lidar_sees_of_it(static):
    probe = box("probe", static=True, on_link=lidar())
    sim = bandstand.load(world(probe, box("target", "1 0 0.1 0 0 0", static=static)))
    assert sim.read("/scan").ranges[0] == approx(0.9)
    sim.model("target").set_pose(Pose.from_xyz_rpy(3, 0, 0.1))
    assert sim.read("/scan").ranges[0] == approx(2.9)


def test_an_effort_accelerates_a_joint_by_its_inertia():
    sim = bandstand.load(world(turntable()))
    pivot = sim.joint("table::pivot")
    pivot.command(effort=1)
    sim.run(1)
    assert (pivot.effort, pivot.acceleration, pivot.velocity) == approx((1, 2, 2))
    assert pivot.position == approx(1, rel=2e-3)  # the integrator is half a step ahead
    pivot.release()
    sim.run(1)
    assert pivot.child.angular_velocity == approx([0, 0, 2])


def test_a_joint_goes_to_a_position_by_servo_or_by_pid():
    sim = bandstand.load(world(turntable()))
    pivot = sim.joint("table::pivot")
    pivot.command(position=1, max_velocity=2)
    sim.run(0.25)
    assert pivot.position == approx(0.5, rel=0.02)
    pivot.command(position=-1, gains=Gains(p=50, d=10))
    sim.run(3)
    assert pivot.position == approx(-1, abs=1e-6)


def test_a_command_takes_over_from_a_drive_until_its_next_message():
    sim = bandstand.load(world(rover()))
    wheel = sim.joint("rover::left_joint")
    wheel.command(velocity=2.0)
    sim.run(0.5)
    assert wheel.velocity == approx(2, rel=1e-3)
    sim.publish("/cmd_vel", twist(0.2))
    sim.run(0.5)
    assert wheel.velocity == approx(4, rel=1e-3)


@pytest.mark.parametrize(
    "command",
    [{}, {"position": 1, "effort": 1}, {"velocity": float("nan")}, {"effort": "1"}, {"velocity": 1, "max_effort": -1}],
)
def test_a_command_that_makes_no_sense_is_refused(command):
    with pytest.raises(InputError, match="joint 'table::pivot'"):
        bandstand.load(world(turntable())).joint("table::pivot").command(**command)


def test_a_wrong_key_among_handles_is_answered_with_the_nearest():
    with bandstand.load('<sdf version="1.9"><model name="crate"><link name="lid"/></model></sdf>') as sim:
        with pytest.raises(bandstand.Error, match="Did you mean 'crate'"):
            sim.models["crat"]
        with pytest.raises(KeyError, match="Did you mean 'lid'"):
            sim.models["crate"].links["lids"]
