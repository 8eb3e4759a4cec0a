from dataclasses import replace
from math import pi

import mujoco
import numpy as np
from PIL import Image
from pytest import approx

from bandstand import build
from bandstand.formats.export.bundle import Bundle
from bandstand.formats.mjcf.writing import mjcf_text
from bandstand.support.errors import Findings


def written(description, folder):
    """Return what plain MuJoCo makes of the output once it has been moved, and the findings."""
    bundle, findings = Bundle(folder / "first" / "out.xml"), Findings()
    bundle.save(mjcf_text(description, bundle, findings), force=False)
    (folder / "first").rename(folder / "moved")
    model = mujoco.MjModel.from_xml_path(str(folder / "moved" / "out.xml"))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data, [finding.message for finding in findings]


def pendulum(*extras, **joint):
    bob = build.link("bob", build.sphere(0.05, mass=2), *extras, pose=(123.456789, 0, 1))
    return build.model(
        "pendulum", bob, build.joint("pivot", "revolute", "world", bob, pose=(0, 0, 1), axis=(0, 1, 0), **joint)
    )


def test_a_lone_model_keeps_its_names_poses_masses_and_limits(tmp_path):
    model, data, findings = written(pendulum(limits=(-1, 2), effort=30), tmp_path)
    assert data.body("bob").xpos == approx((123.456789, 0, 1), abs=1e-9)
    assert (model.body("bob").mass[0], *model.joint("pivot").range) == approx((2, -1, 2))
    assert model.actuator("pivot").ctrlrange == approx((-30, 30))
    assert findings == []


def test_a_motors_control_is_the_joints_effort(tmp_path):
    model, data, _ = written(pendulum(), tmp_path)
    data.ctrl[0] = 3
    mujoco.mj_forward(model, data)
    assert data.qacc[0] == approx(3 / (2 * 1**2 + 0.4 * 2 * 0.05**2))


def test_a_box_comes_to_rest_on_the_ground_in_plain_mujoco(tmp_path):
    model, data, _ = written(build.world("yard", build.model("crate", build.box(1, 1, 1), pose=(0, 0, 0.6))), tmp_path)
    mujoco.mj_step(model, data, 1000)
    assert data.body("crate::link").xpos == approx((0, 0, 0.5), abs=1e-3)


def test_visuals_keep_their_colour_and_texture_and_do_not_collide(tmp_path):
    Image.new("RGB", (4, 4), (0, 0, 255)).save(tmp_path / "blue.bmp")
    looks = (
        build.cone(1, 1, color="red", collides=False),
        build.box(1, 1, 1, texture=tmp_path / "blue.bmp", collides=False),
    )
    model, _, _ = written(pendulum(looks), tmp_path)
    cone = model.geom("bob::cone_visual")
    assert (cone.contype[0], cone.conaffinity[0], *model.mat_rgba[cone.matid[0]]) == (0, 0, 1, 0, 0, 1)
    assert model.tex_data[:3].tolist() == [0, 0, 255]


def test_sensors_point_the_same_way(tmp_path):
    view = {"horizontal_fov": pi / 2, "image": {"width": 64, "height": 64}}
    sensors = build.sensor("eye", "camera", camera=view), build.sensor("chip", "imu", pose=(0, 0, 0, pi / 2, 0, 0))
    model, data, _ = written(pendulum(sensors), tmp_path)
    assert -data.camera("bob::eye").xmat.reshape(3, 3)[:, 2] == approx(np.array((1, 0, 0)))
    assert model.camera("bob::eye").fovy[0] == approx(90)
    assert data.sensor("bob::chip::accelerometer").data == approx((0, 9.81, 0), abs=1e-6)


def test_a_starting_position_becomes_a_keyframe(tmp_path):
    plain = pendulum()
    joint = replace(plain.joints[0], axes=(replace(plain.joints[0].axes[0], initial_position=0.5),))
    model, _, _ = written(replace(plain, joints=(joint,)), tmp_path)
    assert model.key("start").qpos == approx([0.5])


def test_what_mjcf_cannot_hold_is_reported(tmp_path):
    robot = pendulum(build.sensor("laser", "lidar"), build.sphere(0.1, restitution=0.5), velocity=3)
    _, _, findings = written(build.extend(robot, build.plugin("libmine.so")), tmp_path)
    for lost in ("plugin 'libmine.so'", "no lidar sensor", "velocity limit of joint 'pivot'", "restitution"):
        assert sum(lost in message for message in findings) == 1
