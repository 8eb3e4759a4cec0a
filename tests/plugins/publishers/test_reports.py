from math import pi

import numpy as np
import pytest
from helpers.small_worlds import box, plugin, sensor, turntable, twist, world
from pytest import approx

import bandstand
from bandstand import InputError

THROWN = plugin("libInitialVelocityPlugin.so", linear="1 0 2")


def test_the_odometry_publisher_is_in_the_models_axes_and_shares_a_topic_with_poses():
    both = plugin("gz-sim-odometry-publisher-system") + plugin("gz-sim-pose-publisher-system", publish_visual_pose=True)
    sim = bandstand.load(world(box("box", f"0 0 1 0 0 {pi / 2}", inside=THROWN + both), gravity=0))
    sim.run(1)
    odometry = sim.read("/model/box/odometry")
    assert (odometry.pose.pose.position.x, odometry.pose.pose.position.z) == approx((1, 0))
    assert odometry.twist.twist.linear.xyz == approx((0, -1, 0))
    frames = [each.child_frame_id for each in sim.read("/model/box/pose").transforms]
    assert frames == ["box/base_footprint", "box::link", "box::link::shape"]


def test_p3d_is_in_the_worlds_axes_with_the_noise_that_it_is_given():
    p3d = plugin("libgazebo_ros_p3d.so", bodyName="link", topicName="truth", gaussianNoise=0.1)
    sim = bandstand.load(world(box("box", "0 0 1 0 0 1", inside=THROWN + p3d), gravity=0))
    messages = sim.collect("/truth")
    sim.run(1)
    speeds = np.array([each.twist.twist.linear.xyz for each in messages])
    assert speeds.mean(axis=0) == approx([1, 0, 2], abs=0.015)
    assert speeds.std(axis=0) == approx([0.1] * 3, rel=0.1)


@pytest.mark.parametrize("mass", [1, 0.25])
def test_a_crash_is_told_with_most_of_the_energy_of_the_fall(mass):
    monitor = plugin("gz-sim-kinetic-energy-monitor-system", link_name="link", kinetic_energy_threshold=0.1)
    sim = bandstand.load(world(box("box", "0 0 1.1 0 0 0", inside=monitor)))
    losses = sim.collect("/model/box/kinetic_energy")
    sim.run(0.3)
    sim.link("box::link").set_mass(mass)
    sim.run(0.14)
    assert not losses
    sim.run(0.2)
    assert sum(each.data for each in losses) == approx(mass * 9.8, rel=0.05)


@pytest.mark.parametrize(("others", "count"), [("", 1), (box("weight", "0 0 0.3 0 0 0"), 0)])
def test_a_touch_counts_only_while_it_touches_nothing_else(others, count):
    touch = plugin("libTouchPlugin.so", target="ground", time=0.2, namespace="box", sensor="sensor")
    sim = bandstand.load(world(box("box", on_link=sensor("contact"), inside=touch), others))
    touches = sim.collect("/box/touched")
    sim.run(0.5)
    sim.publish("/box/enable", 1)
    sim.run(0.15)
    assert not touches
    sim.run(0.5)
    assert len(touches) == count


@pytest.mark.parametrize(("collision", "count"), [("", 1), ("<collision>elsewhere</collision>", 0)])
def test_gz_sims_touch_needs_no_namespace_or_sensor_and_minds_no_other_contact(collision, count):
    values = {"target": "ground", "time": 0.2, "enabled": True, "create_contact_sensor_for_collision": True}
    touch = plugin("gz-sim-touchplugin-system", collision, **values)
    sim = bandstand.load(
        world(
            box("box", "0 0 0.1 0 0 0", size="0.2 0.2 0.2", inside=touch),
            box("lid", "0 0 0.3 0 0 0", size="0.2 0.2 0.2"),
        )
    )
    touches = sim.collect("/model/box/touch/touched")
    sim.run(0.5)
    assert len(touches) == count
    assert any("feels nothing" in each.message for each in sim.findings) == (not count)


def test_a_break_of_two_steps_starts_the_time_of_a_touch_again():
    touch = plugin("gz-sim-touchplugin-system", target="ground", time=0.2, namespace="box", enabled=True)
    sim = bandstand.load(world(box("box", on_link=sensor("contact"), inside=touch)))
    touches, model = sim.collect("/box/touched"), sim.model("box")
    sim.run(0.102)
    resting = model.pose
    model.set_pose(bandstand.Pose((0, 0, 1)))
    sim.step(2)
    model.set_pose(resting)
    sim.run(0.19)
    assert not touches
    sim.run(0.03)
    assert len(touches) == 1


def test_a_touch_of_a_few_steps_is_not_missed():
    touch = plugin("gz-sim-touchplugin-system", target="ground", time=0.001, namespace="box", enabled=True)
    sim = bandstand.load(world(box("box", on_link=sensor("contact"), inside=touch)))
    touches = sim.collect("/box/touched")
    sim.step(5)
    assert len(touches) == 1


CELL = {
    "battery_name": "cell",
    "open_circuit_voltage_constant_coef": 10,
    "capacity": 1 / 3600,
    "smooth_current_tau": 0.01,
}


def test_an_empty_battery_cuts_the_power_until_it_is_recharged_or_reset():
    values = {"voltage": 10, "power_load": 10, "fix_issue_225": True, "enable_recharge": True, "charging_time": 1e-4}
    motor = plugin("gz-sim-joint-controller-system", joint_name="pivot", initial_velocity=1)
    battery = plugin("gz-sim-linearbatteryplugin-system", **CELL, **values)
    sim = bandstand.load(world(turntable(motor + battery, axis="<dynamics><damping>5</damping></dynamics>")))
    for revive in (sim.reset, lambda: sim.call("/model/table/battery/cell/recharge/start")):
        sim.run(0.5)
        assert sim.read("/model/table/battery/cell/state").percentage == approx(50, abs=2)  # 1 A s, at 1 A
        sim.run(1.5)
        assert sim.joint("table::pivot").velocity == approx(0, abs=1e-3)
        revive()
    sim.run(0.1)
    assert sim.joint("table::pivot").velocity == approx(1, rel=1e-3)


def test_classics_consumers_add_up():
    consumer = plugin("libLinearBatteryConsumerPlugin.so", link_name="link", battery_name="cell", power_load=2)
    inside = plugin("libLinearBatteryPlugin.so", **CELL, link_name="link", resistance=1) + consumer * 2
    sim = bandstand.load(
        world(box("box", on_link="<battery name='cell'><voltage>10</voltage></battery>", inside=inside))
    )
    sim.run(0.5)
    state = sim.read("/model/box/battery/cell/state")
    assert (state.voltage * state.current, state.voltage) == approx((4, 10 - state.current), rel=1e-3)


def trigger(matches, output="linear: {x: 1.5}, angular { z: -2e-1 } # turns", **values):
    inside = f"<input type='gz.msgs.Twist' topic='/in'>{matches}</input>"
    inside += f"<output type='ignition.msgs.Twist' topic='/out'>{output}</output>"
    return bandstand.load(world(plugin("gz-sim-triggered-publisher-system", inside, **values)))


@pytest.mark.parametrize(
    ("matches", "count"),
    [
        ("", 3),
        ("<match>linear {x: 1}</match>", 1),
        ("<match field='linear.x'>1</match>", 2),
        ("<match field='linear'>x: 2</match>", 1),
        ("<match field='linear.x' tol='0.6'>1.5</match><match field='angular.z' logic_type='negative'>0</match>", 1),
    ],
)
def test_a_trigger_answers_what_matches_after_its_delay(matches, count):
    sim = trigger(matches, delay_ms=50)
    answers = sim.collect("/out")
    for message in (twist(1), twist(1, 1), twist(2)):
        sim.publish("/in", message)
    sim.step(49)
    assert not answers
    sim.step()
    assert [(each.linear.x, each.angular.z) for each in answers] == [(1.5, -0.2)] * count


@pytest.mark.parametrize(
    ("output", "complaint"),
    [("linear {x: 1", "is missing"), ("linear {x: fast}", "not a number")],
)
def test_an_output_that_cannot_be_read_is_refused(output, complaint):
    with pytest.raises(InputError, match=complaint):
        trigger("", output)


def test_a_field_that_only_gazebo_may_have_is_a_finding():
    (finding,) = trigger("", "linaer {x: 1}").findings
    assert "Did you mean 'linear'" in finding.message


def test_a_trigger_calls_a_service():
    call = "<input type='gz.msgs.Empty' topic='/go'/>"
    call += "<service name='/switch' reqType='gz.msgs.Boolean' reqMsg='data: true'/>"
    inside = plugin("gz-sim-triggered-publisher-system", call) + plugin(
        "libgazebo_ros_vacuum_gripper.so", link_name="link"
    )
    sim = bandstand.load(world(box("box", inside=inside)))
    sim.publish("/go", {})
    sim.run(0.02)
    assert not sim.call("/switch", True).success  # it is on already
