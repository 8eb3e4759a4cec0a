"""Robots from MJCF among things that move by Gazebo's rules, and under bandstand's own commands and edits."""

import mujoco
import numpy as np
import pytest
from physics.mjcf_samples import (
    ARM,
    BOX,
    FLOOR,
    HOPPER,
    KNEE,
    SAMPLES,
    SERVOS,
    drive,
    in_mujoco,
    mjcf,
    poses_in,
    poses_of,
)
from pytest import approx

import bandstand
from bandstand import build, bundled
from bandstand.loading.parameters import Parameters
from bandstand.physics.soft_bodies import SoftBody

G = 9.81
PUCK = f'<body name="puck" pos="0 0 0.05"><freejoint/><geom {BOX} mass="1"/></body>'
TOUCH = '<sensor><touch name="sole" site="sole"/></sensor>'
PINCER = mjcf(
    '<body name="palm" pos="0 0 0.05"><joint name="lift" type="slide" armature="1"/><geom size="0.01" pos="0 0 0.1"/>'
    + "".join(
        f'<body pos="{side * 0.06} 0 0"><joint name="{name}" type="slide" axis="{-side} 0 0" armature="0.1"/>'
        '<geom type="box" size="0.01 0.03 0.03"/></body>'
        for name, side in (("left", -1), ("right", 1))
    )
    + "</body>",
    '<option integrator="implicitfast"/><equality><joint joint1="left" joint2="right"/></equality>'
    '<tendon><fixed name="both"><joint joint="left" coef="0.5"/><joint joint="right" coef="0.5"/></fixed></tendon>'
    '<actuator><position name="lift" joint="lift" kp="3000" kv="300"/>'
    '<position name="grip" tendon="both" kp="1000" kv="60"/></actuator>',
)


def gazebo_world(*contents, ground=True):
    return bandstand.load(build.world("gazebo", *contents, gravity=(0, 0, -G), step=0.002, ground=ground))


def crate(name, pose, size=0.1, mass=1.0, **surface):
    return build.model(name, build.box(size, size, size, mass=mass, **surface), pose=pose)


def slab(**surface):
    return build.model("slab", build.box(20, 20, 0.2, **surface), pose=(0, 0, -0.1), static=True)


def slid(sim, puck, speed=2.0):
    """Return the friction that stops a puck in the distance that it slides."""
    sim.run(0.1)
    puck.set_velocity((speed, 0, 0))
    sim.run(2.5)
    return speed**2 / (2 * G * puck.pose.xyz[0])


@pytest.mark.parametrize("option", ["", '<option integrator="RK4"/>', '<option cone="elliptic" iterations="2"/>'])
def test_on_gazebos_ground_a_robot_moves_as_on_mujocos_floor(option):
    _, data = in_mujoco(mjcf(FLOOR + HOPPER, KNEE + option), 300)
    with gazebo_world(crate("far", (3, 0, 0.3))) as sim:
        robot = sim.spawn(mjcf(HOPPER, KNEE + option))
        drive(sim, 300)
        assert poses_of(robot) == approx(poses_in(data), abs=1e-7)


def test_a_lone_robot_gets_its_files_step_and_a_ground():
    rest = KNEE + '<option timestep="0.004"/>'
    with bandstand.load(mjcf(HOPPER, rest), strict=True) as sim:
        drive(sim, 200)
        assert sim.step_size == 0.004
        assert poses_of(sim.model("bot")) == approx(poses_in(in_mujoco(mjcf(FLOOR + HOPPER, rest), 200)[1]), abs=1e-7)
    with gazebo_world() as sim:
        sim.spawn(mjcf(PUCK, '\n<option timestep="0.001"/>'))
        (finding,) = sim.findings
        assert (finding.line, finding.impact, "step=0.001" in finding.message) == (2, "behaviour", True)


def test_what_does_not_touch_changes_no_bit_of_the_other():
    def run(*names):
        sources = {
            "rover": bundled.ROVER,
            "crate": crate("crate", (0, 0, 0)),
            "rough": mjcf(HOPPER, KNEE + '<option iterations="1"/>'),
            "fine": mjcf(HOPPER, KNEE + '<option cone="elliptic" integrator="implicitfast"/>'),
        }
        with gazebo_world() as sim:
            for name in names:
                sim.spawn(sources[name], name=name, pose=(0, 2 * list(sources).index(name), 0.45, 0.1, 0.2, 0))
            sim.run(0.8)
            return {name: [link.pose for link in sim.model(name).links.values()] for name in names}

    assert run("rover", "rough", "crate", "fine") == run("rover", "crate") | run("rough") | run("fine")


def test_a_gazebo_robot_drives_on_an_mjcf_floor_beside_its_bodies():
    def driven(sim):
        rover = sim.spawn(bundled.ROVER, pose=(0, 2, 0.01))
        sim.publish("/cmd_vel", {"linear": {"x": 0.3}, "angular": {"z": 0.4}}, rate=10)
        sim.run(2.0)
        return rover.pose.position

    with bandstand.load(mjcf(FLOOR + HOPPER, KNEE)) as sim, gazebo_world() as plain:
        expected = driven(plain)
        assert driven(sim) == approx(expected, abs=1e-6)
        assert expected[0] > 0.3


@pytest.mark.parametrize("solver", [{}, {"cone": "pyramidal"}])
def test_a_load_from_gazebo_reaches_contacts_sensors_and_joints(solver):
    with bandstand.load(build.world("gazebo", gravity=(0, 0, -G), step=0.002), solver=solver) as sim:
        robot = sim.spawn(mjcf(HOPPER, KNEE + TOUCH))
        sim.spawn(crate("crate", (0, 0, 0.55), mass=3.0))
        sim.run(2.0)
        weight, trunk = (robot.mass + 3) * G, robot.link("trunk").mass
        assert sum(each.force[2] for each in robot.link("leg").contacts()) == approx(weight, rel=1e-3)
        assert robot.sensordata["sole"] == approx([weight], rel=1e-3)
        assert sum(each.force[2] for each in sim.model("crate").contacts()) == approx(3 * G, rel=1e-3)
        assert robot.joint("knee").wrench.force[2] == approx(-(trunk + 3) * G, rel=1e-3)


def test_a_robot_from_one_file_carries_one_from_another():
    with gazebo_world() as sim:
        robot = sim.spawn(mjcf(HOPPER, KNEE + TOUCH))
        puck = sim.spawn(mjcf(PUCK, '<option cone="elliptic"/>'), name="puck", pose=(0, 0, 0.52))
        sim.run(2.0)
        assert sum(each.force[2] for each in puck.contacts()) == approx(G, rel=1e-3)
        assert robot.sensordata["sole"] == approx([(robot.mass + 1) * G], rel=1e-3)


def test_a_gripper_lifts_a_gazebo_box_and_a_restore_keeps_every_bit():
    with gazebo_world(crate("crate", (0, 0, 0.03), size=0.06, mass=0.2)) as sim:
        gripper, box = sim.spawn(PINCER), sim.model("crate")
        gripper.ctrl = {"grip": 0.04}
        sim.run(0.5)
        snapshot, ends = sim.snapshot(), []
        for _ in range(2):
            sim.restore(snapshot)
            gripper.ctrl = {"lift": 0.1}
            sim.run(1.5)
            ends.append(box.pose)
        assert ends[0] == ends[1]
        assert box.pose.xyz[2] == approx(0.03 + 0.1 - (gripper.mass + 0.2) * G / 3000, abs=3e-3)


def test_a_conveyor_and_a_scripted_platform_carry_a_body():
    with gazebo_world(slab(), ground=False) as sim:
        puck = sim.spawn(mjcf(PUCK))
        sim.link("slab::link").set_surface_velocity((0.5, 0, 0))
        sim.run(1.0)
        assert puck.linear_momentum == approx((0.5, 0, 0), abs=1e-3)
        sim.reset()
        sim.model("slab").follow([0, 10], [(0, 0, -0.1), (0, 3, -0.1)])
        sim.run(1.0)
        assert puck.linear_momentum == approx((0, 0.3, 0), abs=1e-3)


@pytest.mark.parametrize("option", ["", 'integrator="RK4"', 'integrator="discrete"'])
@pytest.mark.parametrize(("floor", "edited", "expected"), [(100, None, 1), (0.2, None, 0.2), (100, 0.4, 0.4)])
def test_friction_is_mujocos_unless_the_floor_is_slippery_or_it_is_edited(floor, edited, expected, option):
    flat = PUCK.replace("0.1 0.07 0.05", "0.5 0.5 0.05")
    with gazebo_world(slab(friction=floor), ground=False) as sim:
        puck = sim.spawn(mjcf(flat, f'<option cone="elliptic" {option}/>'))
        if edited:
            puck.set_friction(edited)
        assert slid(sim, puck) == approx(expected, rel=0.1)


def test_a_surface_that_is_given_restitution_bounces_by_gazebos_rules():
    with gazebo_world(slab(restitution=0.8), ground=False) as sim:
        ball = sim.spawn(mjcf('<body pos="0 0 0.6"><freejoint/><geom size="0.1"/></body>'))
        ball.set_surface(restitution=0.8, bounce_threshold=0.01)
        sim.run((1 + 0.8) * (2 * 0.5 / G) ** 0.5)
        assert ball.pose.xyz[2] - 0.1 == approx(0.5 * 0.8**2, abs=0.01)


def test_a_command_takes_a_joint_from_its_actuator_until_the_control_is_next_set():
    with bandstand.load(mjcf(ARM, SERVOS + '<option integrator="implicitfast" iterations="1"/>')) as sim:
        robot = sim.model("bot")
        robot.ctrl = [0.3, 0.4]
        robot.joint("shoulder").command(position=-0.5)
        sim.run(1.0)
        assert robot.joint("shoulder").position == approx(-0.5, abs=1e-5)
        assert robot.joint("elbow").position == approx(0.4, abs=0.06)
        robot.ctrl = {"elbow": 0.0}
        sim.run(0.5)
        assert robot.joint("shoulder").position == approx(-0.5, abs=1e-5)
        robot.ctrl = {"shoulder": 0.3}
        sim.run(1.0)
        shoulder = robot.joint("shoulder")
        assert shoulder.effort == approx(30 * (0.3 - shoulder.position), abs=0.01)


def test_an_effort_and_a_wrench_act_as_mujocos_applied_forces_do():
    model, data = in_mujoco(mjcf(ARM), 0)
    data.joint("elbow").qfrc_applied, data.body("lower").xfrc_applied[3:] = 0.3, (0, -0.5, 0)
    mujoco.mj_step(model, data, 200)
    with bandstand.load(mjcf(ARM, SERVOS.replace('kp="30" kv="2"', 'kp="0"'))) as sim:
        sim.joint("bot::elbow").command(effort=0.3)
        sim.link("bot::lower").apply_wrench(torque=(0, -0.5, 0), duration=10)
        sim.step(200)
        assert sim.model("bot").joint_group().positions == approx(data.qpos, abs=1e-9)


def test_an_edited_mass_damping_and_armature_move_as_a_file_that_has_them():
    edited = ARM.replace('armature="0.02" damping="0.3"', 'armature="0.05" damping="0.7"')
    edited = edited.replace('name="lower" type', 'name="lower" mass="2" type')
    with bandstand.load(mjcf(ARM, SERVOS)) as sim:
        parameters = Parameters(sim)
        assert parameters.get("shoulder.armature") == 0.02
        parameters.set({"shoulder.armature": 0.05, "shoulder.damping": 0.7, "lower.mass": 2})
        drive(sim, 200)
        assert sim.model("bot").joint_group().positions == approx(
            in_mujoco(mjcf(edited, SERVOS), 200)[1].qpos, abs=1e-4
        )
        sim.reset()
        sim.joint("bot::shoulder").set_actuator(dead_band=0.1)
        drive(sim, 200)
        assert poses_of(sim.model("bot")) == approx(poses_in(in_mujoco(mjcf(ARM, SERVOS), 200)[1]), abs=1e-9)


def test_a_weld_holds_a_gazebo_box_on_an_arm():
    with gazebo_world(crate("crate", (0.55, 0, 0.75), mass=0.1)) as sim:
        arm, box = sim.spawn(mjcf(ARM, SERVOS)), sim.link("crate::link")
        arm.link("lower").weld(box)
        held, arm.ctrl = arm.link("lower").pose.inverse() @ box.pose, [-0.6, -0.3]
        sim.run(1.0)
        assert (arm.link("lower").pose.inverse() @ box.pose).position == approx(held.position, abs=1e-4)
        assert box.pose.xyz[2] > 0.9


def test_a_tool_on_an_arm_leaves_both_their_actuators():
    arm = build.attach(mjcf(ARM, SERVOS), mjcf('<body name="lower"><geom size="0.01"/></body>'), to="tip")
    hand = PINCER.replace("<worldbody>", "<worldbody><body>").replace("</worldbody>", "</body></worldbody>")
    camera = build.model("camera", build.box(0.02, 0.02, 0.02))
    with bandstand.load(build.attach(build.attach(arm, camera, to="root"), hand, to="tip", pose=(0.2, 0, 0))) as sim:
        robot = sim.model("bot")
        assert robot.controls().names == ("shoulder", "elbow", "lift", "grip")
        robot.ctrl = {"grip": 0.02}
        sim.run(1.0)
        assert robot.joint("left").position == approx(0.02, abs=2e-3)


def test_what_a_robot_holds_on_to_in_the_world_goes_where_it_does():
    text = SAMPLES["pulleys"].replace(FLOOR, "")
    _, data = in_mujoco(text, 200)
    with gazebo_world() as sim:
        spawned, moved = sim.spawn(text, pose=(3, 1, 2, 0, 0, 1)), sim.spawn(text)
        moved.set_pose((-3, 0, 1))
        sim.step(200)
        assert np.array([each.joint_group().positions for each in (spawned, moved)]) == approx(
            np.tile(data.qpos, (2, 1))
        )


def test_a_cloth_catches_a_body():
    with gazebo_world(SoftBody(size=(1, 1), count=(5, 5), pinned=(0, 4, 20, 24)).model("cloth", (0, 0, 1))) as sim:
        ball = sim.spawn(mjcf('<body pos="0 0 1.12"><freejoint/><geom size="0.1" mass="0.2"/></body>'))
        sim.run(1.0)
        assert 0.9 < ball.pose.xyz[2] < 1.11


def test_removing_a_body_leaves_out_what_named_it():
    with bandstand.load(SAMPLES["connections"]) as sim:
        sim.remove("b")
        sim.run(0.5)
        assert sim.model("a").pose.position == approx((0, 0, 0.1), abs=1e-3)


@pytest.mark.parametrize("feature", ["several joints and refs", "pulleys"])
def test_a_robot_can_be_made_static(feature):
    robot = build.place(build.include(SAMPLES[feature].replace(FLOOR, "")), static=True)
    with gazebo_world(robot) as sim:
        before = poses_of(sim.model("bot"))
        sim.step(10)
        assert (poses_of(sim.model("bot")) == before).all()


def test_a_gazebo_surface_takes_a_solimp_of_one_and_sinks_as_in_mujoco():
    ball = '<body pos="0 0 0.1"><freejoint/><geom size="0.1" priority="1" condim="1" solimp="0.015 1 0.023"/></body>'
    _, data = in_mujoco(mjcf(FLOOR + ball), 1000)
    with gazebo_world(build.model("ball", build.sphere(0.1), pose=(0, 0, 0.1))) as sim:
        sim.model("ball").set_surface(solref=(0.02, 1), solimp=(0.015, 1, 0.023))
        sim.step(1000)
        assert 0.1 - sim.model("ball").pose.xyz[2] == approx(0.1 - data.qpos[2], rel=0.01)


def test_a_robot_falls_by_the_gravity_that_is_set():
    with bandstand.load(mjcf(PUCK), ground=False) as sim:
        sim.set_gravity((0, 2, 0))
        sim.run(1.0)
        assert sim.model("bot").linear_momentum == approx((0, 2, 0))
