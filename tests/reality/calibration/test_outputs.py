"""What is written is the least change, and loads as the model that was fitted."""

import difflib
from pathlib import Path

import pytest
import yaml
from helpers.swinging import URDF
from pytest import approx

import bandstand
from bandstand.experiments.randomisation import Randomisation
from bandstand.loading.parameters import Parameters
from bandstand.reality import calibrate
from bandstand.reality.calibration import report
from bandstand.reality.calibration.checkpoint import Checkpoint
from bandstand.reality.calibration.model import CalibratedModel
from bandstand.reality.calibration.outputs import write_model

EXAMPLES = Path(__file__).parents[3] / "examples" / "calibration"
SDF = """<sdf version='1.9'>
\t<world name='lab'>
\t\t<model name='cart'>
\t\t\t<link name='body'><inertial><pose>0 0 0 0 0 0.5</pose><mass>2</mass></inertial></link>
\t\t\t<link name='wheel'>
\t\t\t\t<pose relative_to='axle'/>
\t\t\t\t<collision name='tyre'><geometry><sphere><radius> 0.1 </radius></sphere></geometry></collision>
\t\t\t</link>
\t\t\t<joint name='axle' type='revolute'>
\t\t\t\t<pose relative_to='body'>0 0.2 0 0 0 0</pose>
\t\t\t\t<parent>body</parent><child>wheel</child>
\t\t\t\t<axis><xyz>0 1 0</xyz></axis>
\t\t\t</joint>
\t\t</model>
\t</world>
</sdf>
"""


def written(file, values):
    model = CalibratedModel(str(file), {"args": {}, "search": [], "step": None, "solver": {}, "ground": False})
    checkpoint = Checkpoint(file.parent / "out", "", force=False, restart=False)
    with model.load() as sim:
        files = write_model(model, sim, values, checkpoint)
    with bandstand.load(files["corrected"], ground=False) as sim:
        sim.reset()
        assert {name: Parameters(sim).get(name) for name in values} == approx(values)
    return files


def changed_lines(old, new):
    return [line for line in difflib.ndiff(old.splitlines(), new.splitlines()) if line[0] in "+-"]


def test_only_the_fitted_numbers_change_in_a_file_as_windows_saves_it(lab):
    original = b"\xef\xbb\xbf" + URDF.replace("drawing", "dessin à l'échelle").replace("\n", "\r\n").encode()
    (lab.folder / "pendulum.urdf").write_bytes(original)
    found = calibrate(lab.logs().config(), report=False)
    damping, mass = (each.value for each in found.parameters.values())
    expected = original.replace(b'damping="0.01"', b'damping="%r"' % damping).replace(
        b'value="1.0"', b'value="%r"' % mass
    )
    assert found.files["corrected"].read_bytes() == expected
    assert "overlay" not in found.files
    assert (lab.folder / "pendulum.urdf").read_bytes() == original


def test_the_ranges_are_a_randomisation(lab):
    found = calibrate(lab.logs().config(), report=False)
    with bandstand.load(found.files["corrected"]) as sim:
        Randomisation(yaml.safe_load(found.files["ranges"].read_text())["randomise"]).apply(sim, 3)
        mass = found.parameters["arm.mass"]
        assert mass.low - 1e-6 <= sim.link("pendulum::arm").mass <= mass.high + 1e-6


def test_urdf_gets_wheels_surfaces_and_missing_elements(tmp_path):
    file = tmp_path / "robot.urdf"
    file.write_text((EXAMPLES / "diff_drive.urdf").read_text())
    values = {
        "robot.wheel_separation": 0.21,
        "left_wheel.radius": 0.041,
        "left.damping": 0.5,
        "base_link.friction": 0.1,
    }
    values |= {"left_wheel.restitution": 0.3, "right.spring_stiffness": 2.0, "left_wheel.center_of_mass.y": 0.01}
    files = written(file, values)
    assert "overlay" not in files
    removed = [
        line[1:].strip() for line in changed_lines(file.read_text(), files["model"].read_text()) if line[0] == "-"
    ]
    assert removed == [
        "<mu1>0</mu1>",
        "<mu2>0</mu2>",
        '<geometry><sphere radius="0.042"/></geometry>',
        '<origin xyz="0 0.1 0.042"/>',
        '<origin xyz="0 -0.1 0.042"/>',
    ]


def test_sdf_holds_a_turned_inertia_a_joints_place_and_gravity(tmp_path):
    (file := tmp_path / "lab.sdf").write_text(SDF)
    values = {"body.inertia.ixx": 0.7, "body.center_of_mass.x": 0.05, "axle.origin.y": 0.25, "axle.friction": 0.1}
    files = written(file, values | {"wheel.radius": 0.11, "wheel.kp": 1e5, "gravity.z": -9.81})
    text = files["model"].read_text()
    assert "overlay" not in files
    assert "<radius> 0.11 </radius>" in text
    assert "\n\t\t<gravity>0 0 -9.81</gravity>\n\t</world>" in text


def test_what_urdf_cannot_hold_is_in_an_overlay(lab):
    files = written(lab.folder / "pendulum.urdf", {"pivot.damping": 0.2, "pivot.armature": 0.01, "gravity.z": -9.81})
    assert files["corrected"] == files["overlay"]
    assert changed_lines(URDF, files["model"].read_text()) == [
        '-     <dynamics damping="0.01"/>',
        '+     <dynamics damping="0.2"/>',
    ]


def test_xacro_gets_an_overlay_alone_which_keeps_its_arguments(lab):
    text = URDF.replace(
        'name="pendulum">', 'name="pendulum" xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arg name="m" default="3"/>'
    )
    (lab.folder / "pendulum.urdf.xacro").write_text(text.replace('value="1.0"', 'value="$(arg m)"'))
    file = lab.logs().config(model="pendulum.urdf.xacro", args={"m": 1.2}, parameters={"pivot.damping": [0, 0.5]})
    files = calibrate(file, report=False).files
    assert "model" not in files
    with bandstand.load(files["overlay"]) as sim:
        assert sim.link("pendulum::arm").mass == 1.2
        assert sim.joint("pendulum::pivot").description.axes[0].damping == approx(0.08, rel=0.02)


def test_meshes_are_still_found_from_the_copy(lab):
    (lab.folder / "part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    visual = '<visual><geometry><mesh filename="part.obj"/></geometry></visual></link>'
    (file := lab.folder / "pendulum.urdf").write_text(URDF.replace("</link>", visual))
    assert 'filename="../part.obj"' in written(file, {"arm.mass": 2.0})["model"].read_text()


@pytest.mark.parametrize(
    "data", [URDF.encode("utf-16"), URDF.replace('"0.01"/>', "0.01 />").encode()], ids=["UTF-16", "bare"]
)
def test_a_file_that_cannot_be_edited_safely_gets_an_overlay(tmp_path, data):
    (file := tmp_path / "pendulum.urdf").write_bytes(data)
    assert set(written(file, {"pivot.damping": 0.2})) == {"corrected", "overlay"}


def test_the_reports_changes_do_not_mix_up_two_parts_that_are_alike():
    wheel = ["<mass>1</mass>", *(f"<line{number}/>" for number in range(9))]
    old, new = ["left", *wheel, "right", *wheel], ["left", "<mass>2</mass>", *wheel[1:], "right", *wheel, "more"]
    assert list(report.changed_lines(old, new)) == ["line 2", "-<mass>1</mass>", "+<mass>2</mass>", "line 23", "+more"]
