import pytest
from helpers.small_worlds import box, lidar, rover, turntable, world
from pytest import approx

import bandstand
from bandstand import InputError
from bandstand.core.signals import Signals


@pytest.fixture
def sim():
    models = (rover(on_base=lidar(pose="0 0 0.1 0 0 0")), turntable(name="v1.2"), box("crate", "2 0 0.1 0 0 0"))
    with bandstand.load(world(*models, gravity=0)) as sim:
        yield sim


def apply(changes):
    for change in changes:
        change()


def test_parts_are_found_within_a_scope_first_and_may_have_dots_in_their_names(sim):
    signals = Signals(sim, "v1.2")
    apply(signals.settings({"pivot.velocity": 2, "pivot.position": 0.5}))
    names = ("v1.2::pivot.position", "pivot[0].velocity", "disc.rpy.yaw", "disc.angular_velocity.z", "crate.pose.x")
    assert [signals.reader(name)() for name in names] == approx([0.5, 2, 0.5, 2, 2])


def test_components_of_a_force_add_up_and_end_apart(sim):
    signals = Signals(sim)
    apply(signals.settings({"crate.position.z": 3}))
    apply(signals.commands({"crate::link.force.x": 1, "crate::link.force.y": 2, "crate::link.force": (1, 0, 0)}))
    sim.run(0.1)
    apply(signals.commands({"crate::link.force.x": None}))
    sim.run(0.1)
    assert signals.reader("crate.linear_velocity")() == approx([0.3, 0.4, 0])


def test_parameters_are_set_and_read(sim):
    signals, values = Signals(sim), {"crate::link.mass": 4, "v1.2::pivot.damping": 0.3, "gravity.z": -1}
    apply(signals.settings(values))
    assert {name: signals.reader(name)() for name in values} == values
    assert sim.model("crate").mass == 4


def test_fields_of_a_topic_make_one_message_and_are_read_by_path(sim):
    signals, sent = Signals(sim), sim.collect("/cmd_vel")
    assert signals.reader("/cmd_vel.linear.x")() is None
    apply(signals.commands({"/cmd_vel.linear.x": 0.1, "/cmd_vel.angular.z": 0.2}))
    assert [(each.linear.x, each.angular.z) for each in sent] == [(0.1, 0.2)]
    assert signals.reader("/scan.ranges[0]")() == approx(1.9)


def test_a_name_follows_its_model_out_of_the_world(sim):
    signals = Signals(sim)
    signals.find("crate.mass")
    sim.remove("crate")
    with pytest.raises(InputError, match="no joint, link or model 'crate'"):
        signals.find("crate.mass")


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("crate", "needs a quantity"),
        ("crate.positon", "Did you mean 'position'"),
        ("crate.position.w", "no component 'w'"),
        ("crate::link.force", "not read"),
        ("rover::left_joint[1].position", "no axis 1"),
        ("scan", "starts with '/'"),
        ("/scan.ranges[", "cannot understand"),
        ("/scan.range_max[0]", "no list"),
        ("/scan.header.stamp.seconds_", "no field"),
    ],
)
def test_a_wrong_name_is_explained(sim, name, complaint):
    with pytest.raises(InputError, match=complaint):
        Signals(sim).reader(name)
