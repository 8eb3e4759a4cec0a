import pytest
from helpers.swinging import URDF
from pytest import approx

import bandstand
from bandstand import build
from bandstand.loading.parameters import Parameters
from bandstand.tools.check.checker import check
from bandstand.tools.convert import convert

SETS = '<physics step="2ms"/>\n<set name="pivot.armature" value="0.1"/>\n<set name="gravity.z" value="-1"/>\n'
SETS += '<set name="pendulum::arm.center_of_mass" value="0 0 -0.4"/>'


@pytest.fixture
def overlay(tmp_path):
    def write(body=SETS, attributes='version="1" model="pendulum.urdf"'):
        (tmp_path / "pendulum.urdf").write_text(URDF)
        (tmp_path / "mine.xml").write_text(f"<overlay {attributes}>\n{body}\n</overlay>")
        return tmp_path / "mine.xml"

    return write


def acceleration(sim, model):
    joint = sim.joint(f"{model}::pivot")
    joint.command(effort=1.0)
    sim.step()
    return joint.acceleration


def test_its_values_outlast_a_reset_and_a_trials_changes(overlay):
    with bandstand.load(overlay()) as sim:
        Parameters(sim).set({"pivot.armature": 5.0})
        sim.reset()
        assert (sim.step_size, sim.gravity[2], sim.findings) == (0.002, -1, [])
        assert acceleration(sim, "pendulum") == approx(1 / (0.01 + 0.4**2 + 0.1), rel=1e-3)


def test_a_spawn_changes_its_own_model_alone_and_says_so(overlay):
    file = overlay()
    with bandstand.load(build.world("lab", [])) as sim:
        sim.spawn(file.with_name("pendulum.urdf"))
        Parameters(sim).set({"pivot.damping": 3.0})
        sim.spawn(file, name="mine")
        sim.reset()
        assert acceleration(sim, "mine") == approx(1 / (0.01 + 0.4**2 + 0.1), rel=1e-3)
        assert acceleration(sim, "pendulum") == approx(1 / (0.01 + 0.3**2), rel=1e-3)
        assert sim.gravity[2] == -9.8
        assert [(each.kind, each.line) for each in sim.findings] == [("ignored", 2), ("ignored", 4)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (['<set name="pivot.dampin" value="1"/>'], "mine.xml:2: .*damping"),
        (['<set name="pivot.damping" value="-1"/>'], "mine.xml:1: .*zero or more"),
        (['<set name="pivot.position" value="1"/>'], "is a state"),
        (['<sett name="pivot.damping"/>'], "Did you mean 'set'"),
        (["", 'version="2" model="pendulum.urdf"'], "Upgrade"),
        (["", 'model="mine.xml"'], "lead back"),
        (["", 'model="gone.urdf"'], "mine.xml:1: cannot find"),
    ],
)
def test_mistakes_are_named(overlay, arguments, message):
    with pytest.raises(bandstand.Error, match=message):
        bandstand.load(overlay(*arguments))


def test_check_and_convert_make_its_changes(overlay, tmp_path):
    heavy = overlay('<set name="arm.mass" value="3"/><set name="pivot.damping" value="0.5"/>')
    assert not convert(heavy, tmp_path / "out.urdf").findings
    text = (tmp_path / "out.urdf").read_text()
    assert '<mass value="3"' in text and 'damping="0.5"' in text and "overlay" not in text
    assert not check(heavy)
    wheel = overlay('<set name="left_wheel.mass" value="5000"/>', 'model="bandstand://rover"')
    assert any(each.kind == "suspicious" and "'left_wheel'" in each.message for each in check(wheel))


def test_convert_names_the_changes_that_a_model_cannot_hold(overlay, tmp_path):
    converted = convert(overlay(), tmp_path / "out.sdf")
    assert any("the world's gravity or physics" in each.message for each in converted.findings)
    assert "0 0 -0.4 " in (tmp_path / "out.sdf").read_text()
    with bandstand.load(tmp_path / "out.sdf") as copy, bandstand.load(overlay()) as original:
        assert acceleration(copy, "pendulum") == approx(acceleration(original, "pendulum"))
