from math import pi, radians

import mujoco
import numpy as np
import pytest
from formats.samples import with_findings as read
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.scene.layout import Layout
from bandstand.scene.model import ModelDescription
from bandstand.scene.shapes import Box, Capsule
from bandstand.scene.triangles import bounds, heights, surface
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError

ARM = """<mujoco model="arm">
  <default><joint damping="0.05"/><geom type="capsule" size="0.02" contype="0" conaffinity="0"/></default>
  <worldbody>
    <body name="upper" pos="0 0 1" euler="0 20 30">
      <joint name="pitch" axis="0 1 0" ref="15" stiffness="0.5" springref="40"/>
      <joint name="roll" axis="1 0 0" pos="0 0.02 0"/>
      <geom fromto="0 0 0 0.3 0.1 0"/>
      <frame pos="0.3 0.1 0">
        <body name="lower" zaxis="1 0 1">
          <joint name="elbow" axis="0 1 0" range="-170 170"/>
          <geom fromto="0 0 0 0 0 0.2"/>
          <site name="tip" pos="0 0 0.2"/>
        </body>
      </frame>
    </body>
  </worldbody>
  <actuator><motor joint="elbow" gear="20" ctrlrange="-1 0.5"/></actuator>
</mujoco>"""
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
BALL = '<geom size="0.1"/>'
FLOOR = '<geom name="floor" type="plane" size="1 1 1"/>'


def mjcf(bodies, rest=""):
    return f"<mujoco>\n<worldbody>{bodies}</worldbody>\n{rest}\n</mujoco>"


def test_a_chain_swings_as_it_does_in_mujoco():
    arm, _ = read(ARM)
    layout = Layout(World(name="", models=(arm,), gravity=(0, 0, -9.81)))
    engine = MujocoEngine(layout, Findings())
    engine.advance(500)
    model = mujoco.MjModel.from_xml_string(ARM)
    model.opt.timestep, data = 0.001, mujoco.MjData(model)
    mujoco.mj_step(model, data, 500)
    mujoco.mj_kinematics(model, data)
    positions = [engine.joint_position(layout.joint_index[f"arm::{name}"]) for name in ("pitch", "roll", "elbow")]
    assert positions == approx(data.qpos, abs=1e-10)
    tip = layout.frames["arm::tip"]
    assert (engine.link_pose(tip.link) @ tip.pose).position == approx(data.site("tip").xpos, abs=1e-10)


def test_defaults_degrees_and_motors_reach_the_joints():
    arm, _ = read(ARM)
    elbow = next(joint for joint in arm.joints if joint.name == "elbow")
    assert (elbow.type, elbow.source.line) == ("revolute", 10)
    assert (elbow.axes[0].upper, elbow.axes[0].damping, elbow.axes[0].effort) == approx((radians(170), 0.05, 20))
    lower = next(link for link in arm.links if link.name == "lower")
    assert lower.visuals[0].shape == Capsule(0.02, approx(0.2))
    assert lower.inertial.mass == approx(1000 * pi * 0.02**2 * (0.2 + 4 / 3 * 0.02))
    assert not lower.collisions


def test_a_robot_is_a_model_and_a_file_with_a_floor_is_a_world():
    body = f'<body name="ball"><freejoint/>{BALL}</body>'
    assert isinstance(read(mjcf(body))[0], ModelDescription)
    world, findings = read(mjcf(FLOOR + body, '<option timestep="0.004" integrator="RK4"/>'))
    assert [(model.name, model.static) for model in world.models] == [("worldbody", True), ("ball", False)]
    assert (world.physics.step, world.physics.integrator, world.gravity, findings) == (0.004, "rk4", (0, 0, -9.81), [])


@pytest.mark.parametrize(
    ("own", "expected"), [('friction="0.2"', 1), ('friction="2"', 2), ('friction="0.2" priority="1"', 0.2)]
)
def test_friction_against_the_floor_is_what_mujoco_would_use(own, expected):
    world, _ = read(mjcf(f'{FLOOR}<body><freejoint/><geom size="0.1" {own}/></body>'))
    assert min(model.links[0].collisions[0].surface.mu for model in world.models) == expected


def test_equalities_become_mimics_and_loops():
    bodies = "".join(f'<body name="{n}" pos="{i} 0 0"><joint name="{n}"/>{BALL}</body>' for i, n in enumerate("ab"))
    equalities = '<joint joint1="b" joint2="a" polycoef="0.1 -2 0 0 0"/><connect body1="a" body2="b" anchor="0 1 0"/>'
    model, _ = read(mjcf(f"<body>{BALL}{bodies}</body>", f"<equality>{equalities}</equality>"))
    joints = {joint.name: joint for joint in model.joints}
    mimic, loop = joints["b"].axes[0].mimic, joints["connect"]
    assert (mimic.joint, mimic.multiplier, mimic.offset) == ("a", -2, 0.1)
    assert (loop.type, loop.child, loop.parent, loop.pose.xyz) == ("ball", "a", "b", (0, 1, 0))


@pytest.mark.parametrize("asset", ['file="part.obj"', 'name="part" vertex="0 0 0 1 0 0 0 2 0 0 0 3"'])
def test_a_mesh_stays_where_the_file_puts_it(tmp_path, monkeypatch, asset):
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path / "meshes" / "part.obj"))  # which cannot be a folder
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes" / "part.obj").write_text(TETRAHEDRON)
    rest = f'<compiler meshdir="meshes"/><asset><mesh {asset} scale="2 2 2"/></asset>'
    (tmp_path / "m.xml").write_text(mjcf('<body><geom type="mesh" mesh="part" pos="5 0 0"/></body>', rest))
    collision = read(tmp_path / "m.xml")[0].links[0].collisions[0]
    vertices = collision.pose.apply(surface(collision.shape, collision.source, Findings())[0])
    assert (*vertices.min(axis=0), *vertices.max(axis=0)) == approx((5, 0, 0, 7, 4, 6), abs=1e-5)


def test_a_weld_between_bodies_that_cannot_move_makes_no_joint():
    world, _ = read(mjcf(f'{FLOOR}<body name="post">{BALL}</body>', '<equality><weld body1="post"/></equality>'))
    assert not Layout(world).joints


def test_a_height_field_keeps_its_orientation():
    rest = '<asset><hfield name="h" nrow="3" ncol="3" size="2 2 0.5 1" elevation="0 0 1  0 0 0  0 0 0"/></asset>'
    terrain = read(mjcf('<geom type="hfield" hfield="h"/>', rest))[0].models[0].links[0].collisions[0]
    grid = heights(terrain.shape, terrain.source, Findings())
    assert grid.heights[-1, -1] == approx(0.5)  # the first row of the text is the one at +y
    assert bounds(terrain.shape, terrain.source, Findings())[1] == approx((2, 2, 0.5))


def test_a_camera_looks_where_mujocos_does_and_a_site_carries_an_imu():
    body = f'<body>{BALL}<camera name="eye" fovy="90" resolution="100 100"/><site name="chip"/></body>'
    eye, imu = read(mjcf(body, '<sensor><gyro site="chip"/><accelerometer site="chip"/></sensor>'))[0].links[0].sensors
    assert approx(np.array([(0, 0, -1), (0, 1, 0)])) == eye.pose.rotation[:, [0, 2]].T
    assert float(eye.parameters.find("camera/horizontal_fov").text) == approx(pi / 2)
    assert (imu.name, imu.type) == ("chip", "imu")


def test_what_links_and_joints_cannot_hold_is_reported_at_its_own_file_and_line(tmp_path):
    (tmp_path / "inner.xml").write_text(
        f'<mujocoinclude>\n\n<body><joint name="j" armature="0.1" margin="0"/>{BALL}</body></mujocoinclude>'
    )
    tendon = '<tendon><fixed><joint joint="j" coef="1"/></fixed></tendon>'
    (tmp_path / "main.xml").write_text(mjcf('<include file="inner.xml"/>', tendon))
    model, findings = read(tmp_path / "main.xml")
    armature, tendon = model.mjcf[0].losses
    assert not findings
    assert (armature.file, armature.line) == (str(tmp_path / "inner.xml"), 3)
    assert armature.message.startswith("armature of <joint> has no effect")
    assert (tendon.file, tendon.line, tendon.kind) == (str(tmp_path / "main.xml"), 3, "ignored")


def test_an_attached_model_is_read_with_its_own_lines(tmp_path):
    (tmp_path / "tool.xml").write_text(mjcf('\n\n<body name="tool"><geom type="box" size="1 2 3"/></body>'))
    attach = '<body name="wrist"><attach model="tool" body="tool" prefix="my_"/></body>'
    (tmp_path / "main.xml").write_text(mjcf(attach, '<asset><model name="tool" file="tool.xml"/></asset>'))
    tool = read(tmp_path / "main.xml")[0].links[1]
    assert (tool.name, tool.collisions[0].shape, tool.source) == (
        "my_tool",
        Box((2, 4, 6)),
        (str(tmp_path / "tool.xml"), 4),
    )


def test_a_missing_mesh_stops_only_a_collision():
    text = mjcf(f'<body>{BALL}<geom type="mesh" mesh="gone" MASKS/></body>', '<asset><mesh file="gone.stl"/></asset>')
    model, (finding,) = read(text.replace("MASKS", 'contype="0" conaffinity="0"'))
    assert (len(model.links[0].visuals), "Looked for" in finding.message) == (1, True)
    with pytest.raises(InputError, match=r"cannot find 'gone\.stl'"):
        read(text.replace("MASKS", ""))
    assert len(read(text.replace("MASKS", ""), skip_missing=True)[0].links[0].collisions) == 1


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "latin-1"])
def test_any_encoding_is_read(tmp_path, encoding):
    (tmp_path / "m.xml").write_bytes(mjcf(f'<body name="épaule">{BALL}</body>').replace("\n", "\r\n").encode(encoding))
    assert read(tmp_path / "m.xml")[0].links[0].name == "épaule"


@pytest.mark.parametrize(
    ("bodies", "message"),
    [
        ('<geom sise="1"/>', "2: <geom> has no attribute 'sise'. Did you mean 'size'"),
        ("<goem/>", "2: MJCF has no element <goem>. Did you mean 'geom'"),
        ('<geom size="0,5"/>', "2: size='0,5' of <geom> cannot be read. Write decimals with a point"),
        ('<geom size="1" pos="nan 0 0"/>', "2: .*pos"),
        ("\n<body><joint/></body>", "3: MuJoCo refuses <body>: mass and inertia"),
        ('<include file="absent.xml"/>', "2: cannot find 'absent.xml'. Looked for"),
        ('<include file="m.xml"/>', "2: m.xml includes itself"),
        (f'<replicate count="1000"><replicate count="1000">{BALL}</replicate></replicate>', "more than 100,000"),
        ('</worldbody><asset><texture builtin="flat" width="99999" height="99999"/></asset><worldbody>', "samples"),
    ],
)
def test_bad_input_is_refused_with_its_line(tmp_path, bodies, message):
    (tmp_path / "m.xml").write_text(mjcf(bodies))
    with pytest.raises(InputError, match=message):
        read(tmp_path / "m.xml")


@given(
    st.integers(0, ARM.count('="') - 1), st.sampled_from(["", "0", "-1", "inf", "nan", "1e300", "0 0 0", "x", "world"])
)
def test_no_value_gives_a_traceback(position, value):
    pieces = ARM.split('"')
    pieces[2 * position + 1] = value
    try:
        description, _ = read('"'.join(pieces))
    except InputError as error:
        assert error.source.line > 0
    else:
        assert Layout(World(name="", models=(description,))).links


def test_an_exclude_between_two_models_is_lost_to_links_and_joints():
    balls = "".join(
        f'<body name="{name}" pos="0 0 {z}"><freejoint/><geom size="0.1"/></body>' for z, name in enumerate("ab")
    )
    text = f'<mujoco><worldbody>{balls}</worldbody>\n<contact><exclude body1="a" body2="b"/></contact></mujoco>'
    findings = read(text)[0].models[0].mjcf[0].losses
    assert [each.line for each in findings if "a and b collide despite" in each.message] == [2]
