"""Every type of joint, however it hangs, against closed forms."""

from dataclasses import replace
from math import exp, pi, sin

import pytest
from physics.cases import four_bar
from physics.rigs import (
    G,
    Rig,
    X,
    Y,
    Z,
    at,
    beyond_dart,
    body,
    flywheel,
    ground,
    is_dart,
    joint,
    link,
    pendulum,
)
from pytest import approx

from bandstand.geometry.inertia import Inertial
from bandstand.physics.commands import Effort, Position, Velocity
from bandstand.scene.model import Axis, JointDescription, LinkDescription, Mimic, ModelDescription
from bandstand.scene.shapes import Box
from bandstand.support.errors import InputError

ZERO = (0.0, 0.0, 0.0)


def test_dry_friction_holds_a_pendulum_off_its_middle(engine_class):
    rig = Rig(engine_class, pendulum(initial_position=0.05, friction=0.02))
    rig.run(6.5)
    assert rig.rate() == approx(0, abs=1e-6)


def test_a_soft_spring_keeps_its_swing_and_a_very_stiff_one_is_stable(engine_class):
    soft = Rig(engine_class, flywheel(spring_stiffness=1.0, spring_reference=0.5))
    soft.run(pi / 10 * 9)
    lost = 100 * 0.001 / 2 if is_dart(engine_class) else 0  # the backward Euler method damps by ω² step / 2
    assert soft.angle() == approx(0.5 + 0.5 * exp(-lost * pi / 10 * 9), abs=1e-3)
    stiff = Rig(engine_class, flywheel(spring_stiffness=1e7, damping=100, spring_reference=0.5))
    stiff.run(0.5)
    assert stiff.angle() == approx(0.5)


def test_a_limit_holds_a_heavy_load_on_a_light_link(engine_class):
    rig = Rig(engine_class, flywheel(inertia=1e-6, lower=-0.1, upper=0.2, velocity=1.0))
    rig.command("pivot", Effort(10))
    assert rig.trace(0.5, rig.angle).max() < 0.2 + 0.001  # one step at the velocity limit
    assert rig.angle() == approx(0.2, abs=1e-5)


def test_a_joint_that_starts_outside_its_limits_is_eased_in(engine_class):
    rig = Rig(engine_class, flywheel(lower=0.5, upper=3.0, damping=0.1))
    assert rig.trace(1.0, rig.rate).max() < (10.01 if is_dart(engine_class) else 1.01)
    assert 0.5 <= rig.angle() < (1.6 if is_dart(engine_class) else 0.7)


def test_limits_with_no_room_lock_a_joint(engine_class):
    rig = Rig(engine_class, pendulum(lower=0.0, upper=0.0), gravity=(5.0, 0.0, 0.0))
    rig.run(0.5)
    assert rig.angle() == approx(0, abs=1e-6)


def test_a_joint_whose_child_is_the_world_counts_the_other_way(engine_class):
    rig = Rig(engine_class, replace(pendulum(), joints=(joint("pivot", "bob", "world", pose=at(z=1)),)))
    rig.command("pivot", Position(0.5))
    rig.run(0.1)
    assert rig.pose("bob").matrix == approx(at(z=1, pitch=-0.5).matrix, abs=1e-6)
    assert rig.effort() == approx(G * 0.5 * sin(0.5), rel=1e-4)
    assert rig.engine.joint_wrench(0).force == approx((0, 0, -G), abs=1e-3)


def test_a_massless_root_and_a_joint_between_models(engine_class):
    links = (LinkDescription(name="footprint"), link("hull", Box((1, 1, 0.2)), at(z=0.1), 50.0))
    cart = ModelDescription(name="cart", links=links, joints=(joint("mount", "footprint", "hull", "fixed"),))
    mast = body("mast", Box((0.1, 0.1, 1)), at(z=0.6))
    rig = Rig(engine_class, ground(), cart, mast, joints=(joint("lift", "cart::hull", "mast::link", "prismatic", Z),))
    rig.command("lift", Position(0.25, max_velocity=1))
    rig.run(1.0)
    assert rig.position("mast") == approx((0, 0, 0.85), abs=1e-3)


def test_a_door_on_a_static_frame_does_not_touch_it_and_moves_with_it(engine_class):
    frame, door = body("frame", Box((1, 1, 1)), static=True), body("door", Box((1, 1, 1)), at(x=0.5))
    rig = Rig(engine_class, frame, door, joints=(joint("hinge", "frame::link", "door::link", direction=Z),))
    rig.command("hinge", Velocity(1, max_effort=100))
    rig.engine.displace([0], at(z=2))
    rig.run(1.0)
    assert rig.pose("door").matrix == approx(at(0.5, 0, 2, yaw=1).matrix, abs=2e-3)


def test_a_ball_joint_swings_like_a_hinge_and_reads_as_a_rotation_vector(engine_class):
    free = replace(pendulum("free"), joints=(joint("socket", "world", "bob", "ball", pose=at(yaw=pi / 2)),))
    rig = Rig(engine_class, pendulum(), free, gravity=(3.0, 0.0, -G))
    rig.run(0.5)
    assert [rig.angle("socket", axis) for axis in range(3)] == approx((rig.angle(), 0, 0), abs=1e-9)
    assert rig.rate("socket", 0) == approx(rig.rate())


@pytest.mark.parametrize("kind", ["universal", "revolute2"])
@pytest.mark.parametrize("backwards", [False, True])
def test_the_first_of_two_axes_is_fixed_in_the_parent(engine_class, kind, backwards):
    ends = ("disc", "world") if backwards else ("world", "disc")
    cross = JointDescription(
        name="cross", type=kind, parent=ends[0], child=ends[1], axes=(Axis(direction=Z), Axis(direction=Y))
    )
    rig = Rig(engine_class, replace(flywheel(), joints=(cross,)))
    rig.command("cross", Position(0.7), 0)
    rig.command("cross", Position(0.3), 1)
    rig.run(0.1)
    expected = at(pitch=0.3, yaw=0.7)
    assert rig.pose("disc").matrix == approx((expected.inverse() if backwards else expected).matrix, abs=1e-6)


def test_a_nut_spins_down_a_screw_under_its_weight(engine_class):
    screw = replace(joint("pivot", "world", "disc", "screw", Z), thread_pitch=0.2)
    rig = Rig(engine_class, replace(flywheel(), joints=(screw,)))
    rig.run(1.0)
    lead = 0.2 / (2 * pi)
    assert rig.rate() == approx(-G * lead / (0.01 + lead**2), rel=1e-3)
    assert rig.position("disc")[2] == approx(lead * rig.angle(), abs=1e-5)


def test_a_planar_joint_leaves_only_its_plane_and_a_floating_joint_nothing(engine_class):
    puck = replace(flywheel(), name="puck", joints=(joint("table", "world", "disc", "planar", Z),))
    loose = replace(flywheel(), name="loose", joints=(joint("air", "world", "disc", "floating"),))
    rig = Rig(engine_class, puck, loose, gravity=(1.0, 2.0, -G))
    rig.run(1.0)
    assert [rig.rate("table", axis) for axis in range(3)] == approx((1, 2, 0))
    assert rig.velocity("puck") == approx((1, 2, 0))
    assert rig.velocity("loose") == approx((1, 2, -G))


@beyond_dart("couples one way")
def test_a_gearbox_turns_the_other_way_and_reflects_inertia(engine_class):
    wheel = replace(link("a"), inertial=Inertial(mass=1.0, moments=(0.01,) * 3))
    gears = JointDescription(
        name="gears",
        type="gearbox",
        parent="a",
        child="b",
        axes=(Axis(), Axis()),
        gearbox_ratio=3,
        gearbox_reference="case",
    )
    joints = (
        joint("bolt", "world", "case", "fixed"),
        joint("in", "case", "a", direction=Z),
        joint("out", "case", "b", direction=Z),
        gears,
    )
    rig = Rig(
        engine_class, ModelDescription(name="box", links=(link("case"), wheel, replace(wheel, name="b")), joints=joints)
    )
    rig.command("in", Effort(0.1))
    rig.run(1.0)
    assert (rig.rate("in"), rig.rate("out")) == approx((1, -3), rel=1e-3)


def test_a_mimic_joint_starts_in_line_and_bears_its_load_through_its_leader(engine_class):
    mimic = Mimic(joint="lead", multiplier=-2.0, offset=0.1)
    joints = (joint("lead", "world", "a", "prismatic", X), joint("follow", "world", "b", "prismatic", Z, mimic=mimic))
    rig = Rig(engine_class, ModelDescription(name="pair", links=(link("a"), link("b")), joints=joints))
    assert rig.angle("follow") == approx(0.1)
    rig.engine.set_joint_state(0, 0.1)
    assert rig.angle("follow") == approx(-0.1)
    rig.command("lead", Position(0.2, max_velocity=1))
    rig.run(0.5)
    load = 0 if "couples one way" in rig.messages() else -2 * G
    assert (rig.angle("follow"), rig.effort("lead")) == approx((-0.3, load), rel=1e-4, abs=1e-6)
    with pytest.raises(InputError, match="pair::lead"):
        lost = joint("follow", "world", "b", mimic=Mimic(joint="leed"))
        Rig(engine_class, ModelDescription(name="pair", links=(link("a"), link("b")), joints=(joints[0], lost)))


def test_a_ball_joint_closes_a_four_bar_linkage(engine_class):
    assert four_bar(engine_class, "ball") < (5e-4 if is_dart(engine_class) else 1e-4)


def test_a_joint_that_closes_a_loop_can_be_driven_and_the_mass_is_whole(engine_class):
    slides = [joint(name, "world", "disc", "prismatic", Z) for name in ("left", "right")]
    rig = Rig(engine_class, replace(flywheel(), joints=tuple(slides)))
    rig.command("right", Velocity(0.5))
    rig.run(0.2)
    assert (rig.rate("left"), rig.effort("right")) == approx((0.5, G), rel=1e-4)
