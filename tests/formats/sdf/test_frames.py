from math import pi

import pytest
from formats.samples import BOX, clean, link_pose, model, refusal, with_finding, world
from pytest import approx

from bandstand.scene.single_model import laid_out

TURNED = f"<pose>1 0 0 0 0 {pi / 2}</pose>"


def hinge(axis="<xyz>1 0 0</xyz>", parent="a", child="b", more=""):
    ends = f"<parent>{parent}</parent><child>{child}</child>"
    return f'<joint name="j" type="revolute">{ends}<axis>{axis}</axis>{more}</joint>'


@pytest.mark.parametrize(
    "pose",
    [
        TURNED,
        '<pose degrees="true">1 0 0 0 0 90</pose>',
        '<pose rotation_format="quat_xyzw">1 0 0 0 0 2 2</pose>',
    ],
)
def test_a_pose_is_relative_to_the_frame_that_it_names_whatever_the_order(pose):
    read = clean(model(f'<link name="b"><pose relative_to="f">2 0 0 0 0 0</pose></link><frame name="f">{pose}</frame>'))
    assert read.links[0].pose.xyz == approx((1, 2, 0))


def test_the_parts_of_a_link_may_be_relative_to_other_frames():
    collision = f'<collision name="c"><pose relative_to="__model__"/>{BOX}</collision>'
    sensor = '<sensor name="s" type="imu"><pose relative_to="a">0 0 1 0 0 0</pose></sensor>'
    link = clean(model(f'<link name="a"/><link name="b">{TURNED}{collision}{sensor}</link>')).links[1]
    assert link.collisions[0].pose.xyz == approx((0, 1, 0))
    assert link.sensors[0].pose.xyz == approx((0, 1, 1))


def test_a_frame_moves_with_the_link_at_the_end_of_its_attachments():
    frames = '<frame name="g" attached_to="f"><pose>1 0 0 0 0 0</pose></frame><frame name="f" attached_to="j"/>'
    joint = hinge(more="<pose>0 0 1 0 0 0</pose>")
    read = clean(model(f'<link name="a"/><link name="b">{TURNED}</link>{joint}{frames}<frame name="h"/>'))
    assert [(frame.name, frame.link) for frame in read.frames] == [("g", "b"), ("f", "b"), ("h", "a")]
    assert read.frames[0].pose.xyz == approx((1, 0, 1))


def test_a_joint_may_name_frames_and_nested_links():
    inner = f'<model name="n">{TURNED}<link name="b"/><frame name="f"><pose>1 0 0 0 0 0</pose></frame></model>'
    (joint,) = clean(model(f'<link name="a"/>{inner}{hinge(parent="__model__", child="n::f")}')).joints
    assert (joint.parent, joint.child, joint.pose.xyz) == ("a", "n::b", approx((1, 0, 0)))


@pytest.mark.parametrize(
    ("version", "axis", "expected"),
    [
        ("1.4", "<xyz>1 0 0</xyz>", (0, -1, 0)),
        ("1.5", "<xyz>1 0 0</xyz>", (1, 0, 0)),
        ("1.6", "<xyz>1 0 0</xyz><use_parent_model_frame>1</use_parent_model_frame>", (0, -1, 0)),
        ("1.7", '<xyz expressed_in="a">5 0 0</xyz>', (0, -1, 0)),
    ],
)
def test_an_axis_is_in_the_frame_that_its_version_of_sdf_says(version, axis, expected):
    read = clean(model(f'<link name="a"/><link name="b">{TURNED}</link>{hinge(axis)}', version))
    assert read.joints[0].axes[0].direction == approx(expected)


def test_a_placement_frame_goes_where_the_pose_says():
    read = clean(
        model(f'<pose>0 0 5 0 0 0</pose><link name="a">{TURNED}</link>', attributes='name="m" placement_frame="a"')
    )
    assert link_pose(read, "m::a").xyz == approx((0, 0, 5))
    assert link_pose(read, "m::a").rpy == approx((0, 0, 0))


def test_the_canonical_link_may_be_nested():
    body = '<link name="a"/><model name="n"><link name="b"/></model><frame name="f"/>'
    read = clean(model(body, attributes='name="m" canonical_link="n::b"'))
    assert read.canonical_link == read.frames[0].link == "n::b"


def test_a_static_model_may_have_frames_and_no_link():
    read = clean(
        world(
            '<model name="m"><static>1</static><pose>0 0 1 0 0 0</pose><frame name="f">' + TURNED + "</frame></model>"
        )
    )
    assert laid_out(read).frames["m::f"].pose.xyz == (1, 0, 1)


def test_a_chain_of_frames_may_be_longer_than_the_stack():
    frames = "".join(f'<frame name="f{i}" attached_to="f{i + 1}"><pose>1 0 0 0 0 0</pose></frame>' for i in range(3000))
    assert clean(model(f'<link name="f3000"/>{frames}')).frames[0].pose.xyz == (3000, 0, 0)


def test_the_old_spellings_have_no_effect_from_sdf_1_7_as_in_libsdformat():
    links = f'<link name="a">{TURNED}</link><link name="b"><pose frame="a"/></link>'
    assert clean(model(links, "1.6")).links[1].pose.xyz == (1, 0, 0)
    assert with_finding(model(links, "1.7"))[0].links[1].pose.xyz == (0, 0, 0)
    axis = hinge("<xyz>1 0 0</xyz><use_parent_model_frame>1</use_parent_model_frame>")
    read, _ = with_finding(model(f'<link name="a"/><link name="b">{TURNED}</link>{axis}', "1.7"))
    assert read.joints[0].axes[0].direction == (1, 0, 0)


def test_an_old_file_may_name_a_frame_that_gazebo_never_looked_for():
    read, finding = with_finding(model('<link name="a"><pose frame="odom">1 0 0 0 0 0</pose></link>', "1.5"))
    assert (read.links[0].pose.xyz, finding.kind) == ((1, 0, 0), "ignored")


@pytest.mark.parametrize(("version", "numbers"), [("1.4", "1 2 3"), ("1.6", "1 2 3 0 0 0 0")])
def test_old_poses_may_have_the_wrong_count(version, numbers):
    read, finding = with_finding(model(f'<link name="a"><pose>{numbers}</pose></link>', version))
    assert (read.links[0].pose.xyz, finding.kind) == ((1, 2, 3), "repaired")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('<link name="base"/><link name="a">\n<pose relative_to="bass"/></link>', "Did you mean 'base'?"),
        ('<link name="a">\n<pose relative_to="b"/></link><link name="b"><pose relative_to="a"/></link>', "a -> b -> a"),
        ('<link name="a"/>\n<frame name="f" attached_to="f"><pose relative_to="a"/></frame>', "f -> f"),
        ('<link name="a"/>\n<link name="a"/>', "two links are named 'a'"),
        ('<link name="a">\n<pose>1 2 3</pose></link>', "needs 6 numbers"),
        ('<link name="a">\n<pose>0 0 0 0 0 0 1</pose></link>', "quat_xyzw"),
        ('<link name="a">\n<pose rotation_format="quat_xyzw">0 0 0 0 0 0 0</pose></link>', "cannot be zero"),
        (f'<link name="a"/><link name="forearm"/>\n{hinge(child="forarm")}', "Did you mean 'forearm'?"),
        (f'<link name="b"/>\n{hinge()}', "names the parent link 'a', which does not exist"),
        (f'<link name="a"/>\n{hinge(child="a")}', "to itself"),
        (f'<link name="a"/><link name="b"/>\n{hinge("<xyz>0 0 0</xyz>")}', "axis of joint 'j' is zero"),
        ("\n<link/>", "needs the attribute name"),
    ],
)
def test_a_broken_graph_is_refused_with_its_line(body, words):
    error = refusal(model(body))
    assert (error.source.line, words in error.message) == (2, True), error
