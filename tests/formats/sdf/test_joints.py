from math import inf, pi

from formats.samples import BOX, clean, model, refusal, with_finding, world
from pytest import approx

from bandstand.scene.model import Axis
from bandstand.scene.single_model import laid_out


def jointed(more="", kind="revolute", version="1.6", parent="a", child="b", name="j"):
    joint = f'<joint name="{name}" type="{kind}"><parent>{parent}</parent><child>{child}</child>{more}</joint>'
    return model(f'<link name="a"/><link name="b"/>{joint}', version)


def limited(**limits):
    return f"<axis><limit>{''.join(f'<{key}>{value}</{key}>' for key, value in limits.items())}</limit></axis>"


def test_sdfs_ways_to_say_no_limit_all_become_infinite():
    assert clean(jointed(limited(lower="-1e+16", upper="1.79769e+308", effort=-1, velocity="inf"))).joints[0].axes == (
        Axis(),
    )
    assert clean(jointed(limited(lower=0, upper=1), "continuous")).joints[0].axes == (Axis(),)


def test_a_limit_of_zero_effort_is_one_that_nobody_filled_in():
    read, finding = with_finding(jointed(limited(effort=0)))
    assert (read.joints[0].axes[0].effort, finding.kind) == (inf, "repaired")


def test_a_hinge_locked_by_its_limits_is_how_old_files_fix_a_link():
    (axis,) = clean(jointed(limited(lower=0, upper=0, effort=0, velocity=0))).joints[0].axes
    assert (axis.lower, axis.upper) == (0, 0)


def test_each_type_has_as_many_axes_as_it_uses():
    counts = {"fixed": 0, "ball": 0, "prismatic": 1, "universal": 2, "revolute2": 2}
    assert {kind: len(clean(jointed(kind=kind)).joints[0].axes) for kind in counts} == counts
    assert clean(jointed("<axis><xyz>0 0 0</xyz></axis>", "fixed")).joints[0].axes == ()
    assert "Did you mean 'revolute'" in refusal(jointed(kind="revolut")).message


def test_the_old_thread_pitch_is_radians_a_metre_and_left_handed():
    assert clean(jointed(f"<thread_pitch>{2000 * pi}</thread_pitch>", "screw")).joints[0].thread_pitch == approx(-0.001)


def test_a_joint_keeps_its_name_when_a_link_has_it_too():
    assert clean(jointed(name="b")).joints[0].name == "b"


def test_the_world_as_a_child_becomes_the_parent():
    read, _ = with_finding(jointed(child="world"))
    (joint,) = read.joints
    assert (joint.parent, joint.child, joint.axes[0].direction) == ("world", "a", (0, 0, -1))


def test_a_link_named_world_is_the_world():
    joint = '<link name="a"/><joint name="j" type="fixed"><parent>world</parent><child>a</child></joint>'
    assert [each.parent for each in laid_out(clean(model(f'<link name="world"/>{joint}'))).joints] == [-1]
    read = clean(model(f'<link name="world"><visual name="v">{BOX}</visual></link>{joint}'))
    assert [each.parent for each in laid_out(read).joints] == [-1, -1]
    assert len(read.links[0].visuals) == 1


def test_gazebo_classics_loose_names_for_links_still_work():
    assert clean(jointed(parent="m::a")).joints[0].parent == "a"
    joint = '<joint name="j" type="fixed"><parent>table::top</parent><child>a</child></joint>'
    arm = f'<model name="arm"><link name="a"/>{joint}</model>'
    layout = laid_out(clean(world(f'{arm}<model name="table"><link name="top"/></model>', "1.6")))
    assert [(each.name, layout.links[each.parent].name) for each in layout.joints] == [("arm::j", "table::top")]
    assert "'table::top', which does not exist" in refusal(world(arm, "1.6")).message


def test_a_mimic_of_no_joint_is_reported():
    read, finding = with_finding(jointed('<axis><mimic joint="absent"/></axis>', version="1.11"))
    assert read.joints[0].axes[0].mimic is None
    assert "'absent', which does not exist" in finding.message


QUARTER_TURN = f"<pose>0 0 0 {pi / 2} 0 0</pose>"


def test_a_universal_joint_with_no_axes_turns_about_its_parents_y_and_its_childs_x():
    first, second = clean(jointed(QUARTER_TURN, "universal")).joints[0].axes
    assert (*first.direction, *second.direction) == approx((0, 0, -1, 1, 0, 0))


def test_classic_gives_the_axes_of_a_revolute2_joint_in_the_models_frame():
    axes = f"{QUARTER_TURN}<axis><xyz>1 0 0</xyz></axis><axis2><xyz>0 1 0</xyz></axis2>"
    assert clean(jointed(axes, "revolute2")).joints[0].axes[1].direction == approx((0, 0, -1))
    assert clean(jointed(axes, "revolute2", "1.7")).joints[0].axes[1].direction == approx((0, 1, 0))
