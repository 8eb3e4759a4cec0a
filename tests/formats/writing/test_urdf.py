from dataclasses import replace
from math import inf, pi

import mujoco
import pytest
from formats.writing.round_trips import differences, round_trip
from pytest import approx

from bandstand import build
from bandstand.geometry.pose import Pose, rotate
from bandstand.scene.model import Axis, JointDescription, ModelDescription
from bandstand.scene.single_model import laid_out

BALL = build.sphere(0.1)
A, B, C = (build.link(name, BALL, pose=(1, y, 0, 0, 0, y)) for y, name in enumerate("abc"))


def by_name(items):
    return {item.name: item for item in items}


def test_links_keep_their_frames_though_joints_are_elsewhere(tmp_path):
    hinge = build.joint(
        "hinge", "revolute", A, B, pose=(0, 0.5, 0, pi / 2, 0, 0), limits=(-1, 2), effort=3, stiffness=4
    )
    model = build.model("m", A, B, hinge, pose=(0, 0, 7))
    back, findings = round_trip(model, tmp_path / "m.urdf")
    links, joint = by_name(back.links), by_name(back.joints)["hinge"]
    assert not list(
        differences(
            (model.pose, A.pose, B.pose, B.inertial), (back.pose, links["a"].pose, links["b"].pose, links["b"].inertial)
        )
    )
    assert not list(differences((B.pose @ hinge.pose, hinge.axes), (links[joint.child].pose @ joint.pose, joint.axes)))
    assert findings == []


def test_mujocos_own_urdf_reader_moves_a_link_about_the_right_axis(tmp_path):
    bob = build.link("bob", BALL, pose=(0, 0, 1))
    round_trip(
        build.model("m", bob, build.joint("j", "continuous", "world", bob, pose=(0, 0, 1), axis=(0, 1, 0))),
        tmp_path / "m.urdf",
    )
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "m.urdf"))
    data = mujoco.MjData(model)
    data.qpos[0] = pi / 2
    mujoco.mj_kinematics(model, data)
    assert data.geom_xpos[0] == approx((-1, 0, 2))


def test_a_joint_that_points_up_the_tree_is_turned_round_and_keeps_its_sense(tmp_path):
    joints = build.joint("ab", "fixed", A, B), build.joint("cb", "revolute", C, B, limits=(0, 1))
    back, (finding,) = round_trip(build.model("m", A, B, C, joints), tmp_path / "m.urdf")
    joint = by_name(back.joints)["cb"]
    direction = rotate(by_name(back.links)[joint.child].pose.wxyz, joint.axes[0].direction)
    assert (joint.parent, joint.axes[0].upper, "swapped" in finding) == ("b", 1, True)
    assert direction == approx((0, 0, -1))


def test_the_joint_that_closes_a_loop_is_kept_for_gazebo(tmp_path):
    joints = [build.joint(one.name + other.name, "revolute", one, other) for one, other in ((A, B), (B, C), (A, C))]
    back, (finding,) = round_trip(build.model("m", A, B, C, joints), tmp_path / "m.urdf")
    assert by_name(back.joints).keys() >= {"ab", "bc", "ac"}
    assert "does not fit" in finding


@pytest.mark.parametrize(
    ("kind", "axes", "series"),
    [
        ("ball", (), ["continuous"] * 3),
        ("universal", (Axis(direction=(1, 0, 0), lower=-1, upper=1), Axis()), ["revolute", "continuous"]),
        ("screw", (Axis(),), ["continuous", "prismatic"]),
    ],
)
def test_a_joint_with_several_freedoms_becomes_a_series(tmp_path, kind, axes, series):
    joint = JointDescription(name="j", type=kind, parent="a", child="b", axes=axes, thread_pitch=pi)
    back, (finding,) = round_trip(
        ModelDescription(name="m", links=(replace(A, pose=Pose()), B), joints=(joint,)), tmp_path / "m.urdf"
    )
    assert ([joint.type for joint in back.joints], f"no {kind} joint" in finding) == (series, True)
    assert not list(differences(B.pose, by_name(back.links)["b"].pose))
    assert kind != "screw" or back.joints[1].axes[0].mimic.multiplier == approx(0.5)


def test_a_slide_without_limits_stays_without(tmp_path):
    back, _ = round_trip(build.model("m", A, B, build.joint("j", "prismatic", A, B)), tmp_path / "m.urdf")
    axis = by_name(back.joints)["j"].axes[0]
    assert (axis.lower, axis.upper, axis.effort, axis.velocity) == (-inf, inf, inf, inf)


def test_a_caster_keeps_its_own_friction(tmp_path):
    back, findings = round_trip(
        build.model("m", build.box(1, 1, 1), build.sphere(0.1, friction=0)), tmp_path / "m.urdf"
    )
    frictions = {type(part.shape).__name__: part.surface.mu for link in back.links for part in link.collisions}
    assert (frictions, findings) == ({"Box": 1, "Sphere": 0}, [])


def test_sensors_and_plugins_are_kept_and_a_bumper_follows_its_collision(tmp_path):
    bumper = build.sensor("bumper", "contact", pose=(1, 0, 0), contact={"collision": "rim"})
    model = build.model(
        "m", build.link("a", BALL, build.sphere(1, name="rim"), bumper), build.plugin("libmine.so", k=1)
    )
    back, _ = round_trip(model, tmp_path / "m.urdf")
    (link,) = back.links
    assert not list(differences((model.plugins, bumper.pose), (back.plugins, link.sensors[0].pose)))
    assert by_name(link.collisions)[link.sensors[0].parameters.find("contact/collision").text].shape.radius == 1


def test_shapes_that_urdf_lacks_keep_their_extent(tmp_path):
    back, findings = round_trip(
        build.model("m", build.capsule(1, 2), build.cone(1, 2, visible=False)), tmp_path / "m.urdf"
    )
    kinds = [(type(part.shape).__name__, part.pose.xyz[2]) for part in back.links[0].collisions]
    assert kinds == [("Cylinder", 0), ("Sphere", -1), ("Sphere", 1), ("Mesh", 0)]
    assert findings == ["URDF has no cone, so this one becomes a mesh."]


def test_a_world_becomes_one_robot_with_what_is_static_fixed(tmp_path):
    models = build.model("post", BALL, pose=(1, 0, 0), static=True), build.model("ball", BALL, pose=(0, 0, 2))
    back, findings = round_trip(build.world("w", models, ground=False, gravity=(0, 0, -1)), tmp_path / "w.urdf")
    assert {joint.child: joint.type for joint in back.joints} == {"post__link": "fixed", "ball__link": "floating"}
    assert {link.link.name: link.pose.xyz for link in laid_out(back).links}["ball__link"] == (0, 0, 2)
    assert all(any(lost in finding for finding in findings) for lost in ("light 'sun'", "gravity", "floating"))
