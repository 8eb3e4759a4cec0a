"""Engines by name, built in and installed."""

import sys

import pytest

import bandstand
from bandstand.bundled import ROOM, ROVER
from bandstand.loading.engines import engine_named


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a package that has one module and one engine."""

    def install(module, text):
        (tmp_path / f"{module}.py").write_text(text)
        (info := tmp_path / f"{module}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[bandstand.engines]\nmine = {module}:Mine\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install


def test_another_package_adds_an_engine_by_entry_point(install):
    install("sound", "from bandstand.physics.mujoco.engine import MujocoEngine\nclass Mine(MujocoEngine): pass")
    assert engine_named("mine").__module__ == "sound"
    with pytest.raises(bandstand.InputError, match="'mine'"):
        engine_named("mime")


@pytest.mark.parametrize(
    ("module", "text", "words"), [("hollow", "class Mine: pass", "lacks rebuild"), ("needy", "import absent", "absent")]
)
def test_a_broken_engine_is_refused_with_the_reason(install, module, text, words):
    install(module, text)
    with pytest.raises(bandstand.InputError, match=words):
        engine_named("mine")


def test_a_missing_extra_is_answered_with_the_command_that_installs_it(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("bandstand.physics.dart")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "dartpy", None)
    with pytest.raises(bandstand.InputError, match=r"bandstand\[dart\] with: .*pip install .*dartpy"):
        engine_named("dart")


def test_sensors_and_plugins_give_the_same_story_on_both_engines():
    pytest.importorskip("dartpy", reason="the extra 'dart' is not installed")
    stories = []
    for engine in ("mujoco", "dart"):
        sim = bandstand.load(ROOM, engine=engine)
        bot = sim.spawn(ROVER, name="bot", pose=bandstand.Pose((0, -1.5, 0)))
        sim.publish("/cmd_vel", {"linear": {"x": 0.2}, "angular": {"z": 0.3}}, rate=10)
        sim.run(2.0)
        stories.append((*bot.pose.position, sim.read("/scan").ranges.min(), sim.read("/odom").pose.pose.position.x))
    assert stories[0][0] > 0.3
    assert stories[1] == pytest.approx(stories[0], abs=0.01)
