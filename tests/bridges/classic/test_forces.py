from math import pi

import pytest
from helpers.small_worlds import box, inertial, sdf, tags, turntable, world
from pytest import approx

import bandstand
from bandstand import InputError
from bandstand.bridges.classic.forces import ForceSystem
from bandstand.bridges.resetting import reset_as_gazebo

ZERO = (0.0, 0.0, 0.0)


def space(*contents):
    sim = bandstand.load(world(*contents, gravity=0, ground=False))
    return sim, ForceSystem.of(sim)


def push(forces, force, *, name="box::link", point=ZERO, reference="", start=0.0, duration=-1.0):
    return forces.apply_wrench(name, force, ZERO, point=point, reference=reference, start=start, duration=duration)


def pair(kind):
    """Two free links of 1 and 3 kg and kg m², on a joint along y."""
    links = f"<link name='a'>{inertial(1, 1)}</link><link name='b'>{inertial(3, 3)}</link>"
    ends = f"{tags(parent='a', child='b')}<pose>0 0 0 0 0 {pi / 2}</pose><axis><xyz>1 0 0</xyz></axis>"
    return f"<model name='pair'>{links}<joint name='joint' type='{kind}'>{ends}</joint></model>"


@pytest.mark.parametrize(
    ("start", "duration", "seconds"), [(1.5, 0.25, 0.25), (0, 0.25, 0.25), (0, -1, 1), (0, 0, 0), (0, 1e-9, 0.001)]
)
def test_a_wrench_gives_the_impulse_of_its_time(start, duration, seconds):
    sim, forces = space(box("box"))
    sim.run(1)
    push(forces, (2, 0, 0), start=start, duration=duration)
    sim.run(0.5)
    assert (sim.model("box").linear_velocity[0] == 0) == (start == 1.5 or not seconds)
    sim.run(0.5)
    assert sim.model("box").linear_velocity == approx((2 * seconds, 0, 0))


def test_the_latest_wrench_holds_until_it_ends_and_clearing_ends_all():
    sim, forces = space(box("box"))
    for _ in range(1100):
        push(forces, (1, 0, 0))
    push(forces, (0, 1, 0), duration=0.25)
    push(forces, (0, 0, 1), start=1.5)
    sim.run(1)
    forces.clear_wrenches("link")
    sim.run(1)
    assert sim.model("box").linear_velocity == approx((0.75, 0.25, 0))


def test_a_wrench_is_carried_from_its_frame_and_point():
    sim, forces = space(box("box", "0 0 0 0 0 0"), box("frame", f"1 0 0 0 0 {pi / 2}"))
    assert push(forces, (1, 0, 0), point=(0, 0.5, 0), reference="frame", duration=0.01) == ""
    sim.run(0.01)  # 1 N along y, at x = 0.5 m, on 1 kg and 0.01 kg m²
    assert (*sim.model("box").linear_velocity, *sim.model("box").angular_velocity) == approx((0, 0.01, 0, 0, 0, 0.5))


def test_a_links_own_frame_means_the_worlds_axes_as_in_gazebo():
    sim, forces = space(box("box", f"0 0 0 0 0 {pi / 2}"))
    assert "As in Gazebo" in push(forces, (1, 0, 0), reference="box::link")
    sim.run(1)
    assert sim.model("box").linear_velocity == approx((1, 0, 0))


@pytest.mark.parametrize(("kind", "motion"), [("revolute", "angular_velocity"), ("prismatic", "linear_velocity")])
def test_efforts_add_up_and_push_the_parent_back(kind, motion):
    sim, forces = space(pair(kind))
    forces.apply_effort("joint", 2, start=0, duration=-1)
    forces.apply_effort("pair::joint", 4, start=0.5, duration=0.25)
    sim.run(1)
    forces.clear_efforts("joint")
    sim.run(1)
    assert getattr(sim.link("pair::a"), motion) == approx((0, -3, 0), abs=1e-6)
    assert getattr(sim.link("pair::b"), motion) == approx((0, 1, 0), abs=1e-6)


def test_an_effort_keeps_the_joints_limits_and_acts_beside_its_command():
    sim, forces = space(turntable(axis=f"<limit>{tags(effort=1)}</limit>"))
    sim.joint("table::pivot").command(effort=0.5)
    assert "cuts it to 1" in forces.apply_effort("pivot", 10, start=0, duration=-1)
    sim.run(1)
    assert sim.joint("table::pivot").velocity == approx(3)


def test_requests_outlast_snapshots_resets_and_other_models_but_not_their_own():
    sim, forces = space(box("box"))
    push(forces, (1, 0, 0), start=0.5, duration=1)
    snapshot = sim.snapshot()
    for again in (lambda: sim.restore(snapshot), lambda: reset_as_gazebo(sim, keep_time=False)):
        sim.run(1)
        again()
        sim.spawn(sdf(box("other", "0 5 0 0 0 0")))
        sim.run(1)
        assert sim.model("box").linear_velocity == approx((0.5, 0, 0))
        sim.restore(snapshot)
    sim.remove("box")
    sim.spawn(sdf(box("box")))
    sim.run(1)
    assert sim.model("box").linear_velocity == approx(ZERO)


def test_what_cannot_be_pushed_is_refused():
    _, forces = space(box("box", static=True), pair("ball"))
    with pytest.raises(InputError, match="static"):
        push(forces, (1, 0, 0))
    with pytest.raises(InputError, match="'nowhere' does not exist"):
        push(forces, (1, 0, 0), name="pair::a", reference="nowhere")
    with pytest.raises(InputError, match="is ball"):
        forces.apply_effort("joint", 1, start=0, duration=1)
