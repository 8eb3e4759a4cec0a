from dataclasses import replace
from math import pi

import pytest
from formats.writing.round_trips import differences, round_trip, write
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pytest import approx

from bandstand import build
from bandstand.formats.reading import read
from bandstand.geometry.pose import Pose
from bandstand.scene.dynamics import Physics, Surface
from bandstand.scene.model import Axis, JointDescription, ModelDescription, Safety
from bandstand.scene.node import Node
from bandstand.scene.single_model import laid_out
from bandstand.scene.world import Ambience, Atmosphere, Fog, Location
from bandstand.support.errors import Findings, InputError

BALL = build.sphere(0.1)
A, B = build.link("a", BALL), build.link("b", BALL, pose=(0, 1, 0))


def test_a_world_with_everything_comes_back_the_same(tmp_path):
    Image.new("RGB", (3, 3)).save(tmp_path / "map.png")
    shapes = (
        build.box(1, 2, 3, color="#10203040", friction=0.3, restitution=0.5, pose=(1, 2, 3, 0.1, pi / 2, 0.3)),
        build.capsule(0.1, 1, texture=tmp_path / "map.png"),
        build.cone(1, 2),
        build.ellipsoid(1, 2, 3),
        build.extrusion([(0, 0), (4, 0), (0, 4)], 1, holes=[[(1, 1), (2, 1), (1, 2)]]),
    )
    eye = build.sensor("eye", "camera", build.plugin("libeye.so", "eye", gain={"@unit": "dB", "#text": 3}), topic="x")
    body = build.link("body", shapes, eye, build.light("lamp", "spot", intensity=2), gravity=False, self_collide=True)
    surface = Surface(
        mu2=0.5, fdir1=(1, 0, 0), fdir1_link="a", slip1=0.1, kp=1e5, kd=2, collide_bitmask=3, solref=(1, 2)
    )
    body = replace(
        body, collisions=(replace(body.collisions[0], surface=surface),), extensions=(Node("bandstand:x", "1"),)
    )
    lead = build.joint("lead", "revolute", body, A, limits=(-1, 2), effort=3, velocity=4, damping=5, stiffness=6)
    follow = build.joint("follow", "prismatic", body, "inner::b", axis=(1, 1, 0), mimic=lead, multiplier=2, offset=1)
    inner = build.model("inner", B, pose=(0, 0, 1, 0, 0, 1))
    robot = build.model("robot", body, A, inner, lead, follow, build.frame("tip", A, pose=(1, 0, 0)), pose=(5, 0, 0))
    land = build.model("land", build.terrain(tmp_path / "map.png", 9, 9, 1), static=True)
    world = replace(
        build.world("all", robot, land, build.joint("tie", "fixed", "world", "robot::body"), build.plugin("libw.so")),
        physics=Physics(step=0.002, solver="cg", iterations=7, density=1.2, max_correcting_velocity=3),
        wind=(1, 2, 3),
        ambience=Ambience(sky=True, fog=Fog(end=7)),
        atmosphere=Atmosphere(pressure=9e4),
        location=Location(latitude=0.5, longitude=-1, elevation=10, heading=0.1),
    )
    back, findings = round_trip(world, tmp_path / "out.sdf")
    assert (list(differences(world, back)), findings) == ([], [])


@given(st.tuples(*[st.sampled_from([0, 1e-7, 0.3, pi / 2, -pi / 2, pi / 2 - 1e-6, pi, 1234.56789])] * 6))
def test_any_pose_is_kept(tmp_path_factory, numbers):
    model = build.model("m", BALL, pose=numbers)
    assert not list(differences(model, round_trip(model, tmp_path_factory.mktemp("pose") / "m.sdf")[0]))


@pytest.mark.parametrize(("part", "version"), [(BALL, "1.7"), (build.capsule(1, 1), "1.8"), (build.cone(1, 1), "1.11")])
def test_the_version_is_the_oldest_that_holds_the_model(tmp_path, part, version):
    write(build.model("m", part, build.plugin("libmine.so", cone=1)), tmp_path / "m.sdf")
    assert f'<sdf version="{version}">' in (tmp_path / "m.sdf").read_text()


def test_names_and_parameters_stay_text(tmp_path):
    odd = """<a b="c">&amp; é ]]> ${x} '"""
    model = build.model(odd, build.link(odd, BALL), build.plugin("libmine.so", odd, note=odd))
    assert not list(differences(model, round_trip(model, tmp_path / "m.sdf")[0]))


def test_a_character_that_xml_lacks_is_refused(tmp_path):
    with pytest.raises(InputError, match="XML cannot hold"):
        write(ModelDescription(name="bell\a", links=(A,)), tmp_path / "m.sdf")
    assert not list(tmp_path.iterdir())


def test_a_joint_with_its_links_name_is_renamed_for_its_plugin_too(tmp_path):
    plugin = build.plugin("libmine.so", joint_name="b", link_name="b")
    model = ModelDescription(name="m", links=(A, B), joints=(build.joint("b", "revolute", A, B),), plugins=(plugin,))
    back, (finding,) = round_trip(model, tmp_path / "m.sdf")
    assert [back.joints[0].name, *(node.text for node in back.plugins[0].parameters.children)] == [
        "b_joint",
        "b_joint",
        "b",
    ]
    assert "written as 'b_joint'" in finding


def test_a_joint_whose_child_is_the_world_is_turned_round(tmp_path):
    joint = JointDescription(
        name="j", type="revolute", parent="b", child="world", pose=Pose((0, 0, 3)), axes=(Axis(lower=0, upper=1),)
    )
    back, _ = round_trip(
        ModelDescription(name="m", pose=Pose((2, 0, 0)), links=(B,), joints=(joint,)), tmp_path / "m.sdf"
    )
    (turned,) = back.joints
    assert (turned.parent, turned.axes[0].direction, turned.axes[0].upper) == ("world", (0, 0, -1), 1)
    assert (laid_out(back).links[0].pose @ turned.pose).xyz == approx((0, 0, 3))


def test_a_urdf_robot_is_written_as_gazebo_can_run_it(tmp_path):
    wheel = replace(B, visuals=(replace(B.visuals[0], name=B.collisions[0].name),))
    joints = build.joint("foot", "fixed", "footprint", A), build.joint("axle", "continuous", A, wheel)
    back, (finding,) = round_trip(build.model("m", build.link("footprint"), A, wheel, joints), tmp_path / "m.sdf")
    assert (back.joints[1].type, back.joints[1].axes) == ("revolute", (Axis(),))
    assert 0 < back.links[0].inertial.mass < 1e-6
    assert "'footprint' got 1e-08 kg" in finding
    assert back.links[2].visuals[0].name != back.links[2].collisions[0].name


def test_a_planar_joint_becomes_two_slides_and_a_hinge(tmp_path):
    model = ModelDescription(
        name="m",
        links=(A, B),
        joints=(JointDescription(name="j", type="planar", parent="a", child="b", axes=(Axis(),)),),
    )
    back, (finding,) = round_trip(model, tmp_path / "m.sdf")
    assert [(joint.type, joint.axes[0].direction) for joint in back.joints] == [
        ("prismatic", (1, 0, 0)),
        ("prismatic", (0, 1, 0)),
        ("revolute", (0, 0, 1)),
    ]
    assert "no planar joint" in finding


def test_what_sdf_has_no_place_for_is_reported(tmp_path):
    joint = JointDescription(
        name="j", type="revolute", parent="a", child="b", axes=(Axis(safety=Safety(), initial_position=1),)
    )
    safety, start = write(ModelDescription(name="m", links=(A, B), joints=(joint,)), tmp_path / "m.sdf")
    assert ("<safety_controller>" in safety, "start at 0, not at 1" in start) == (True, True)


def test_an_actor_keeps_its_script(tmp_path):
    waypoint = "<waypoint><time>2</time><pose>1 0 0 0 0 1</pose></waypoint>"
    script = f'<script><loop>false</loop><trajectory id="3" type="walk" tension="0.5">{waypoint}</trajectory></script>'
    world = read(
        f'<sdf version="1.9"><world name="w"><actor name="a"><link name="l"/>{script}</actor></world></sdf>', Findings()
    )
    assert len(world.actors[0].trajectories[0].waypoints) == 1
    assert not list(differences(world, round_trip(world, tmp_path / "w.sdf")[0]))


def test_a_file_that_a_plugin_names_is_reported_as_not_copied(tmp_path):
    (tmp_path / "gains.yaml").write_text("")
    model = build.model("m", BALL, build.plugin("libmine.so", parameters=tmp_path / "gains.yaml"))
    (finding,) = write(model, tmp_path / "m.sdf")
    assert "gains.yaml, which is not copied" in finding
