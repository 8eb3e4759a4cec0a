from dataclasses import replace

import pytest
from helpers.small_worlds import box, plugin, sdf, world
from pytest import approx

import bandstand
from bandstand import InputError
from bandstand.core.overrides import Key


def space(*contents):
    return bandstand.load(world(*contents, gravity=0, ground=False))


def test_an_initial_velocity_is_given_again_at_a_reset():
    sim = space(box("box", inside=plugin("libInitialVelocityPlugin.so", linear="1 0 0", angular="0 0 2")))
    for _ in range(2):
        sim.run(0.5)
        assert [sim.model("box").pose.xyz[0], sim.model("box").pose.rpy[2]] == approx([0.5, 1])
        sim.reset()


def test_ros_1s_force_holds():
    sim = space(box("box", inside=plugin("libgazebo_ros_force.so", bodyName="link", topicName="push")))
    sim.publish("/push", {"force": {"y": 2}})
    sim.run(1)
    assert sim.model("box").linear_velocity == approx([0, 2, 0])


def test_wrenches_add_up_and_a_wrong_name_is_answered():
    sim, topic = space(box("box"), plugin("gz-sim-apply-link-wrench-system")), "/world/test/wrench"
    push = {"entity": {"name": "box::link", "type": 3}, "wrench": {"force": {"x": 1}}}
    for each in (topic, topic, f"{topic}/persistent", f"{topic}/persistent"):
        sim.publish(each, push)
    sim.step(10)
    assert sim.model("box").linear_velocity[0] == approx(2 * 0.001 + 2 * 0.01)
    with pytest.raises(InputError, match="Did you mean 'box'"):
        sim.publish(f"{topic}/clear", {"name": "bxo", "type": 2})


def test_a_detachable_joint_waits_for_its_child_and_outlives_it():
    joint = plugin("gz-sim-detachable-joint-system", parent_link="link", child_model="load", child_link="link")
    sim = bandstand.load(world(box("hook", "0 0 3 0 0 0", static=True, inside=joint)))
    assert any("waits for a model 'load'" in each.message for each in sim.findings)
    states = sim.collect("/model/load/detachable_joint/state")
    for _ in range(2):
        load = sim.spawn(sdf(box("load", "0 0 2 0 0 0")))
        sim.run(0.5)
        assert load.pose.xyz[2] == approx(2, abs=0.005)
        sim.remove(load)
        sim.run(0.02)
    assert [each.data for each in states] == ["attached", "detached"] * 2


def test_ros_1s_gripper_holds_what_is_near_until_it_is_switched_off():
    gripper = plugin("libgazebo_ros_vacuum_gripper.so", bodyName="link", topicName="held", maxDistance=0.2)
    cup, small = box("cup", "0 0 2 0 0 0", size="0.1 0.1 0.05", static=True, inside=gripper), {"size": "0.1 0.1 0.05"}
    sim = bandstand.load(world(cup, box("near", "0 0 1.95 0 0 0", **small), box("far", "1 0 1.95 0 0 0", **small)))
    sim.call("/on")
    sim.run(0.5)
    sim.link("near::link").set_mass(0.3)  # an impulse for the old mass would throw it off
    sim.run(0.5)
    assert sim.read("/held").data
    assert [sim.model(name).pose.xyz[2] for name in ("near", "far")] == approx([1.95, 0.025], abs=0.005)
    sim.call("/off")
    sim.run(1)
    assert sim.model("near").pose.xyz[2] < 0.1


def test_a_vacuum_holds_on_when_another_model_is_replaced():
    cup = box("cup", static=True, inside=plugin("libgazebo_ros_vacuum_gripper.so", link_name="link", max_distance=2))
    sim = space(cup, box("near", "1 0 0.1 0 0 0"), box("far", "9 0 0 0 0 0"))
    sim.call("/switch", {"data": True})
    sim.remove("far")
    sim.spawn(sdf(box("far", "9 0 0 0 0 0")))
    sim.run(0.1)
    assert sim.read("/grasping").data
    assert sim.model("near").linear_velocity[0] == approx(-0.1)


def test_a_vacuum_that_is_on_lets_a_reset_undo_a_changed_mass():
    cup = box("cup", static=True, inside=plugin("libgazebo_ros_vacuum_gripper.so", bodyName="link", maxDistance=2))
    sim = space(cup, box("near", "1 0 0.1 0 0 0"))
    sim.call("/on")
    inertial = replace(sim.link("near::link").description.inertial, mass=2.0)
    sim.runtime.overrides.apply({Key("link", "near::link", "inertial"): inertial})
    sim.reset()
    sim.run(0.1)
    assert (sim.read("/grasping").data, sim.model("near").pose.xyz[0]) == (False, 1)
