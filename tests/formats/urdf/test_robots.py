from math import inf, pi

import pytest
from formats.samples import INERTIAL, clean, refusal, robot, with_finding
from pytest import approx

from bandstand.scene.model import Mimic, Safety
from bandstand.scene.single_model import laid_out

LIMIT = '<limit lower="-1" upper="2" effort="3" velocity="4"/>'
CUBE = '<geometry><box size="1 1 1"/></geometry>'


def link(name, body=INERTIAL):
    return f'<link name="{name}">{body}</link>'


def joint(parent, child, kind="fixed", body=""):
    return f'<joint name="{child}_joint" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{body}</joint>'


def pair(kind="revolute", body=LIMIT, more=""):
    return robot(link("a") + link("b") + joint("a", "b", kind, body) + more)


def test_origins_add_up_from_the_root_which_comes_first():
    origin = f'<origin xyz="1 0 0" rpy="0 0 {pi / 2}"/>'
    read = clean(
        robot(link("c", "") + link("b") + link("a", "") + joint("b", "c", body=origin) + joint("a", "b", body=origin))
    )
    assert [each.name for each in read.links] == ["a", "c", "b"]
    assert read.links[1].pose.xyz == approx((1, 1, 0))
    assert [each.inertial.mass for each in read.links] == [0, 0, 2]


@pytest.mark.parametrize(
    ("kind", "ranges"),
    [("revolute", [(-1, 2)]), ("prismatic", [(-1, 2)]), ("continuous", [(-inf, inf)]), ("planar", [(-inf, inf)]),
     ("fixed", []), ("floating", [])],
)  # fmt: skip
def test_all_six_types_of_joint_are_read(kind, ranges):
    (read,) = clean(pair(kind)).joints
    assert (read.type, [(axis.lower, axis.upper) for axis in read.axes]) == (kind, ranges)
    assert all((axis.direction, axis.effort, axis.velocity) == ((1, 0, 0), 3, 4) for axis in read.axes)


@pytest.mark.parametrize("declared", ["", '<link name="world"/>'])
def test_the_world_needs_no_declaring(declared):
    read = clean(robot(declared + link("a") + joint("world", "a", body='<origin xyz="0 0 1"/>')))
    assert [(each.name, each.pose.xyz) for each in read.links] == [("a", (0, 0, 1))]
    assert laid_out(read).joints[0].parent == -1


def test_mimics_and_soft_limits_are_kept():
    body = LIMIT + '<mimic joint="b_joint" multiplier="-1"/><safety_controller soft_upper_limit="1" k_velocity="5"/>'
    read, finding = with_finding(pair(more=link("c") + joint("a", "c", "revolute", body)))
    (axis,) = read.joints[1].axes
    assert (axis.mimic, axis.safety) == (Mimic(joint="b_joint", multiplier=-1), Safety(upper=1, velocity_gain=5))
    assert (axis.upper, finding.kind) == (2, "approximated")


def test_transmissions_and_ros2_control_are_handed_on():
    read = clean(pair(more='<transmission name="t"/>\n<ros2_control name="c"><joint name="b_joint"/></ros2_control>'))
    assert [(node.tag, node.source.line) for node in read.control] == [("transmission", 1), ("ros2_control", 2)]


def test_a_material_is_defined_once_and_used_by_name():
    visuals = f'<visual>{CUBE}<material name="red"/></visual>'
    visuals += f'<visual>{CUBE}<material name="red"><color rgba="1 0 0 1"/></material></visual>'
    assert [each.material.diffuse for each in clean(robot(link("a", INERTIAL + visuals))).links[0].visuals] == [
        (1, 0, 0, 1)
    ] * 2
    assert (
        "Did you mean 'red'?" in with_finding(robot(link("a", INERTIAL + visuals.replace("red", "redd", 1))))[1].message
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (robot(link("a") + link("forearm") + "\n" + joint("a", "forarm")), "Did you mean 'forearm'?"),
        (robot(link("a") + "\n" + link("b")), "no joint connects link 'b'"),
        (robot(link("a") + "\n" + link("a")), "two links are named 'a'"),
        (pair(more=link("c") + "\n" + joint("c", "b").replace("b_joint", "j")), "URDF is a tree"),
        (robot(link("a") + link("b") + "\n" + joint("a", "b") + joint("b", "a")), "in a circle"),
        (pair(body='\n<origin xyz="0,5 0 0"/>'), "the xyz of <origin>"),
        (robot(link("a", "<collision><geometry>\n<box/></geometry></collision>")), "needs the attribute size"),
    ],
)
def test_a_broken_robot_is_refused_with_its_line(text, words):
    error = refusal(text)
    assert (error.source.line, words in error.message) == (2, True), error


def test_friction_reaches_every_collision_of_its_link_and_no_other():
    solid = INERTIAL + f"<collision>{CUBE}</collision>" * 2
    gazebo = (
        '<gazebo reference="b"><mu1 value="0.2"/><kp>1e6</kp></gazebo><gazebo reference="b"><mu1>0.3</mu1></gazebo>'
    )
    a, b = clean(robot(link("a", solid) + link("b", solid) + joint("a", "b") + gazebo)).links
    assert [(each.name, each.surface.mu, each.surface.mu2, each.surface.kp) for each in b.collisions] == [
        ("b_collision", 0.3, 1, 1e6),
        ("b_collision_1", 0.3, 1, 1e6),
    ]
    assert a.collisions[0].surface.mu == 1


def test_what_gazebo_would_say_of_a_merged_link_holds_for_all_its_parts():
    gazebo = '<gazebo reference="a"><turnGravityOff>yes</turnGravityOff></gazebo>'
    assert [each.gravity for each in clean(pair("fixed", more=gazebo)).links] == [False, False]
    assert [each.gravity for each in clean(pair(more=gazebo)).links] == [False, True]
    preserve = '<gazebo reference="b_joint"><preserveFixedJoint>true</preserveFixedJoint></gazebo>'
    assert [each.gravity for each in clean(pair("fixed", more=gazebo + preserve)).links] == [False, True]


def test_sdf_in_gazebo_elements_is_read_as_sdf():
    loop = '<joint name="loop" type="ball"><parent>b</parent><child>a</child></joint>'
    gazebo = f"""<gazebo>{loop}<plugin name="p" filename="f"/></gazebo>
        <gazebo reference="b"><sensor name="s" type="imu"><pose>0 0 1 0 0 0</pose></sensor></gazebo>
        <gazebo reference="b_joint"><sensor name="w" type="force_torque"/></gazebo>"""
    read = clean(pair(more=gazebo))
    assert [(each.name, len(each.sensors)) for each in read.joints] == [("b_joint", 1), ("loop", 0)]
    assert (read.links[1].sensors[0].pose.xyz, read.links[1].sensors[0].source.line) == ((0, 0, 1), 2)
    assert read.plugins[0].name == "p"


def test_a_contact_sensor_may_use_the_name_that_merging_gives_a_collision():
    contact = "<contact><collision>a_fixed_joint_lump__b_collision_3</collision></contact>"
    gazebo = f'<gazebo reference="b"><sensor name="s" type="contact">{contact}</sensor></gazebo>'
    bumper = clean(robot(link("a") + link("b", f"<collision>{CUBE}</collision>") + joint("a", "b") + gazebo)).links[1]
    assert bumper.sensors[0].parameters.find("contact/collision").text == bumper.collisions[0].name


@pytest.mark.parametrize(
    ("gazebo", "words"),
    [
        ('<gazebo reference="b_jiont"/>', "Did you mean 'b_joint'?"),
        ('<gazebo reference="b"><mu>1</mu></gazebo>', "Did you mean <mu"),
        ('<gazebo reference="b"><selfcollide>1</selfcollide></gazebo>', "Did you mean <selfCollide>?"),
        ('<gazebo reference="b_joint"><mu1>1</mu1></gazebo>', "no effect in this <gazebo>"),
        ('<gazebo reference="b"><plugin name="p" filename="f"/></gazebo>', "no plugin in a link"),
    ],
)
def test_an_extension_that_gazebo_would_drop_is_reported(gazebo, words):
    assert words in with_finding(pair(more=gazebo))[1].message
