from math import cos, pi, sin

import numpy as np
import pytest
from helpers.small_worlds import box, inertial, rover, tags, turntable, world
from pytest import approx

import bandstand
from bandstand import DcMotor, InputError, Pose


def two_link_arm():
    """Two rods of 1 m along x, each with 1 kg at its end, turning about y."""
    mass = inertial(1, 1e-9).replace("<mass>", "<pose>1 0 0 0 0 0</pose><mass>")
    parts = "".join(
        f"<link name='{link}'><pose>{x} 0 0 0 0 0</pose>{mass}</link><joint name='{joint}' type='revolute'>"
        f"{tags(parent=parent, child=link)}<axis><xyz>0 -1 0</xyz></axis></joint>"
        for link, joint, parent, x in (("upper", "shoulder", "world", 0), ("lower", "elbow", "upper", 1))
    )
    tip = "<frame name='tip' attached_to='lower'><pose>1 0 0 0 0 0</pose></frame>"
    return bandstand.load(world(f"<model name='arm'>{parts}{tip}</model>", ground=False))


def test_a_two_link_arm_has_its_textbook_kinematics_and_dynamics():
    sim, a, b = two_link_arm(), 0.3, 0.9
    arm, tip = sim.model("arm").joint_group(), sim.frame("arm::tip")
    x, z = cos(a) + cos(a + b), sin(a) + sin(a + b)
    assert arm.forward_kinematics(tip, [a, b]).position == approx([x, 0, z])
    assert arm.jacobian(tip, [a, b])[[0, 2, 4]] == approx(np.array([[-z, -sin(a + b)], [x, cos(a + b)], [-1, -1]]))
    assert arm.mass_matrix([a, b]) == approx(np.array([[3 + 2 * cos(b), 1 + cos(b)], [1 + cos(b), 1]]), abs=1e-5)
    assert arm.inverse_dynamics([a, b]) == approx([9.8 * (x + cos(a)), 9.8 * cos(a + b)])
    assert arm.positions.tolist() == [0, 0]


def test_inverse_dynamics_holds_an_arm_still_and_its_shoulder_bears_the_weight():
    sim = two_link_arm()
    arm = sim.model("arm").joint_group(["elbow", "shoulder"])
    arm.command(effort=arm.inverse_dynamics())
    sim.run(0.5)
    assert (*arm.positions, *arm.efforts) == approx((0, 0, 9.8, 3 * 9.8), abs=1e-6)
    force, torque = sim.joint("arm::shoulder").wrench
    assert (*force, *torque) == approx((0, 0, 2 * 9.8, 0, -3 * 9.8, 0), abs=1e-5)


def test_a_model_has_the_mass_properties_of_its_links_together():
    arm = two_link_arm().model("arm")
    arm.joint("elbow").set_position(pi / 2)
    assert arm.center_of_mass == approx([1, 0, 0.5])
    assert arm.inertia == approx(np.diag([0.5, 0.5, 0]), abs=1e-5)


def test_a_swinging_arm_trades_potential_for_kinetic_energy():
    sim = two_link_arm()
    sim.run(0.4)
    arm = sim.model("arm")
    assert arm.potential_energy == approx(2 * 9.8 * arm.center_of_mass[2])
    assert arm.kinetic_energy == approx(-arm.potential_energy, rel=0.01)
    assert sim.energy == approx(arm.kinetic_energy + arm.potential_energy)


def test_from_a_turntable_a_still_thing_seems_to_circle_the_other_way():
    sim = bandstand.load(world(turntable(), box("post", "2 0 1 0 0 0", static=True)))
    sim.joint("table::pivot").command(velocity=3)
    sim.run(0.5)
    seen = sim.model("post").relative_to(sim.link("table::disc"), expressed_in=sim.model("post"))
    assert seen.pose.position == approx([2 * cos(1.5), -2 * sin(1.5), 0], abs=1e-3)
    assert (*seen.linear_velocity, *seen.angular_velocity) == approx((0, -6, 0, 0, 0, -3), abs=1e-6)
    assert seen.linear_acceleration == approx([-18, 0, 0], abs=1e-4)


def test_the_contacts_of_a_box_carry_its_weight_also_after_gravity_and_mass_change():
    sim = bandstand.load(world(box("box")))
    link = sim.link("box::link")
    for mass, gravity in ((1, 9.8), (3, 1.6)):
        link.set_mass(mass)
        sim.set_gravity((0, 0, -gravity))
        sim.run(0.5)
        assert sum(each.force for each in link.contacts()) == approx([0, 0, mass * gravity], abs=1e-3)
    contact = link.contacts()[0]
    assert (contact.link, contact.other, contact.collision) == ("box::link", "ground_plane::link", "shape")
    assert (*contact.normal, len(sim.contacts())) == approx((0, 0, 1, 4))


def test_wrenches_add_up_and_end_on_time():
    sim = bandstand.load(world(box("box"), gravity=0, ground=False))
    link = sim.link("box::link")
    link.apply_wrench((2, 0, 0), duration=0.5)
    link.apply_wrench((0, 1, 0), (0, 0, 0.01), name="second")
    sim.run(1)
    link.apply_wrench(name="second")
    sim.run(1)
    assert (*link.linear_momentum, *link.angular_momentum) == approx((1, 1, 0, 0, 0, 0.01), abs=1e-9)


def test_a_thrown_box_slides_as_far_as_its_new_friction_allows_and_a_restore_undoes_the_edit():
    sim = bandstand.load(world(box("box", "0 0 0.01 0 0 0", size="0.2 0.2 0.02")))
    thrown, before = sim.model("box"), sim.snapshot()
    thrown.set_friction(0.2)
    for mu in (0.2, 1):
        thrown.set_velocity((1, 0, 0))
        sim.run(1)
        assert thrown.pose.position[0] == approx(1 / (2 * mu * 9.8), rel=0.03)
        sim.restore(before)


def test_damping_and_a_motor_can_be_fitted_while_running():
    sim = bandstand.load(world(turntable()))
    pivot = sim.joint("table::pivot")
    pivot.set_dynamics(damping=4)
    pivot.set_actuator(DcMotor(resistance=1, torque_constant=2, supply_voltage=12))
    pivot.command(voltage=8)
    sim.run(2)
    assert (pivot.velocity, pivot.current) == approx((2, 4), rel=1e-3)  # k (V − k ω) / R = b ω


def test_a_welded_box_hangs_until_it_is_let_go():
    sim = bandstand.load(world(box("box", "0 0 1 0 0 0")))
    link = sim.link("box::link")
    link.weld(None)
    sim.run(1)
    assert link.pose.position[2] == approx(1, abs=1e-4)
    link.unweld(None)
    sim.run(2)
    assert link.pose.position[2] == approx(0.1, abs=1e-3)


def test_a_static_model_follows_a_path():
    sim = bandstand.load(world(box("door", static=True)))
    sim.model("door").follow([0, 2], [Pose((0, 0, 1)), Pose((4, 0, 1))])
    sim.run(0.5)
    assert sim.model("door").pose.position == approx([1, 0, 1])


@pytest.mark.parametrize(
    ("misuse", "complaint"),
    [
        (lambda robot: robot.link("base").set_mass(-1), "mass of link 'rover::base'"),
        (lambda robot: robot.set_friction(-1), "mu of link"),
        (lambda robot: robot.set_surface(slipp1=1), "Did you mean 'slip1'"),
        (lambda robot: robot.joint("left_joint").set_dynamics(lower=1, upper=0), "lower limit"),
        (lambda robot: robot.link("base").apply_wrench((0, float("nan"), 0)), "3 finite numbers"),
        (lambda robot: robot.joint_group().command(velocity=[1]), "2"),
        (lambda robot: robot.joint("left_joint").state(1), "no axis 1"),
    ],
)
def test_what_is_not_physical_is_refused_by_name(misuse, complaint):
    with pytest.raises(InputError, match=complaint):
        misuse(bandstand.load(world(rover())).model("rover"))
