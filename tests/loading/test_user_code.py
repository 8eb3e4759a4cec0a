import pytest
from helpers.small_worlds import box, plugin, sdf, sensor, world
from pytest import approx

import bandstand
from bandstand import InputError, Plugin, PluginError, build, setting
from bandstand.cli.main import main
from bandstand.loading import user_code

PUSH = """
import pathlib, bandstand
pathlib.Path(__file__).with_name("ran").touch()

class Push(bandstand.Plugin):
    class Settings:
        force: float = 1.0

    def start(self):
        self.model.link("link").apply_wrench((self.settings.force, 0, 0))
"""


class Push(Plugin):
    replaces = "libpush.so"

    class Settings:
        force: float = setting(1.0, unit="N", above=0)

    def setup(self):
        self.state = {"before": 0, "after": 0}

    def start(self):
        self.model.link("link").apply_wrench((self.settings.force, 0, 0))

    def before_step(self):
        assert self.state["before"] == self.state["after"]
        self.state["before"] += 1

    def after_step(self):
        self.state["after"] += 1


def floating(inside=""):
    return world(box("box", inside=inside), gravity=0, ground=False)


def speed_after_a_second(sim):
    sim.run(1)
    return sim.model("box").linear_velocity[0]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "push.py").write_text(PUSH)
    (tmp_path / "world.sdf").write_text(floating(plugin("push.py", force=2)))
    return tmp_path


def test_a_world_names_a_python_file(folder):
    assert speed_after_a_second(bandstand.load(folder / "world.sdf", run_code=True)) == approx(2)


def test_it_is_not_even_imported_until_the_user_says_so(folder):
    with pytest.raises(InputError, match="--run-code, run_code=True or BANDSTAND_RUN_CODE=1") as refusal:
        bandstand.load(folder / "world.sdf")
    assert refusal.value.source.file == str(folder / "world.sdf")
    (finding,) = (each for each in bandstand.check(folder / "world.sdf") if "push.py" in each.message)
    assert "--run-code" in finding.message
    assert [main(["check", str(folder / "world.sdf"), "--strict", *flag]) for flag in ([], ["--run-code"])] == [1, 0]
    assert not (folder / "ran").exists()


def test_the_environment_allows_it_but_never_against_the_keyword_or_in_check(folder, monkeypatch):
    monkeypatch.setenv("BANDSTAND_RUN_CODE", "1")
    bandstand.check(folder / "world.sdf")
    bandstand.load(folder / "world.sdf", run_code=False)
    assert not (folder / "ran").exists()
    assert speed_after_a_second(bandstand.load(folder / "world.sdf")) == approx(2)
    for value, complaint in (("0", "--run-code"), ("perhaps", "must be 1 or 0")):
        monkeypatch.setenv("BANDSTAND_RUN_CODE", value)
        with pytest.raises(InputError, match=complaint):
            bandstand.load(folder / "world.sdf")


def test_passing_the_file_as_a_plugin_allows_that_file_alone(folder):
    assert speed_after_a_second(bandstand.load(folder / "world.sdf", plugins=[folder / "push.py"])) == approx(2)
    (folder / "other.py").write_text((folder / "push.py").read_text())
    with pytest.raises(InputError, match="--run-code"):
        bandstand.load(folder / "world.sdf", plugins=[folder / "other.py"])


def test_a_spawn_is_allowed_code_by_itself_and_a_refused_one_changes_nothing(folder):
    sim, model = bandstand.load(floating()), sdf(box("coded", inside=plugin(folder / "push.py", force=1)))
    with pytest.raises(InputError, match="--run-code"):
        sim.spawn(model, any_path=True)
    assert ("coded" in sim.models, (folder / "ran").exists()) == (False, False)
    sim.spawn(model, run_code=True)
    assert (folder / "ran").exists()


def test_check_and_convert_never_run_it(folder):
    assert main(["check", str(folder / "world.sdf")]) == 0
    assert main(["convert", str(folder / "world.sdf"), str(folder / "out/world.sdf")]) == 0
    assert speed_after_a_second(bandstand.load(folder / "world.sdf", run_code=False)) == 0
    assert not (folder / "ran").exists()


def test_a_downloaded_model_runs_code_only_when_trusted(folder, monkeypatch):
    downloads = folder / "cache/fuel/model"
    downloads.mkdir(parents=True)
    for name in ("push.py", "world.sdf"):
        (folder / name).rename(downloads / name)
    bandstand.load(floating()).step()  # compiles, if need be, into the usual cache
    monkeypatch.setenv("BANDSTAND_CACHE", str(folder / "cache"))
    with pytest.raises(InputError, match="--trust-downloads"):
        bandstand.load(downloads / "world.sdf")
    (finding,) = bandstand.load(downloads / "world.sdf", run_code=True).findings
    assert ("--trust-downloads" in finding.message, (downloads / "ran").exists()) == (True, False)
    bandstand.load(downloads / "world.sdf", trust_downloads=True)
    assert (downloads / "ran").exists()


def test_a_class_stands_in_for_a_compiled_plugin_which_otherwise_says_how():
    text = floating(plugin("libpush.so", force=3, froce=1))
    assert "replaces = 'libpush.so'" in bandstand.load(text).findings[0].message
    sim = bandstand.load(text, plugins=[Push])
    assert speed_after_a_second(sim) == approx(3)
    assert "Did you mean <force>?" in sim.findings[0].message


def test_an_installed_package_offers_a_plugin_by_entry_point(folder, monkeypatch):
    (folder / "mine-1.dist-info").mkdir()
    (folder / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (folder / "mine-1.dist-info/entry_points.txt").write_text("[bandstand.plugins]\nlibmine.so = push:Push\n")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(user_code, "_installed", user_code._installed.__wrapped__)
    text = floating(plugin("libmine.so", force=4))
    with pytest.raises(InputError, match="push:Push"):
        bandstand.load(text)
    assert not (folder / "ran").exists()
    assert speed_after_a_second(bandstand.load(text, run_code=True)) == approx(4)


def test_a_plugin_added_from_python_has_checked_settings_hooks_and_state_that_snapshots_keep():
    sim = bandstand.load(floating())
    with pytest.raises(InputError, match="must be above 0 N"):
        sim.add_plugin(Push(force=-1), model="box")
    push = sim.add_plugin(Push(force=5), model="box")
    sim.step(3)
    snapshot = sim.snapshot()
    sim.remove("box")
    sim.step(3)
    sim.restore(snapshot)
    sim.step()
    assert push.state == {"before": 4, "after": 4}
    sim.reset()
    assert (speed_after_a_second(sim), push.state["after"]) == (approx(5), 1000)


def test_an_exception_stops_the_run_with_the_plugin_the_time_and_its_own_traceback(tmp_path, capsys):
    source = "import bandstand\nclass Bad(bandstand.Plugin):\n def setup(self):\n  self.every(4, lambda: 1 / 0)\n"
    (tmp_path / "bad.py").write_text(source)
    (tmp_path / "world.sdf").write_text(floating())
    assert main(["run", str(tmp_path / "world.sdf"), "--plugin", str(tmp_path / "bad.py"), "--for", "1s"]) == 1
    printed = capsys.readouterr().err
    assert all(part in printed for part in ("'Bad' failed at 0.25 s", 'bad.py", line 4', "ZeroDivisionError"))
    assert "scheduler" not in printed
    with pytest.raises(PluginError) as caught:
        bandstand.load(floating(plugin(tmp_path / "bad.py")), run_code=True).run(1)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("source", "complaint"), [("def (", "SyntaxError"), ("x = 1", "no subclass"), (None, "cannot read")]
)
def test_a_file_that_holds_no_plugin_is_named(tmp_path, source, complaint):
    if source:
        (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=complaint):
        bandstand.load(floating(plugin(tmp_path / "mine.py")), run_code=True)


def test_a_sensor_can_be_attached_while_running_and_a_bad_one_changes_nothing():
    sim = bandstand.load(sdf(box("box", on_link=sensor("imu", topic="first"))))
    sim.run(0.5)
    before = sim.snapshot()
    with pytest.raises(InputError, match="update_rate"):
        sim.add_sensor("box::link", build.sensor("broken", "imu", update_rate=-1))
    sim.add_sensor("box::link", build.sensor("second", "imu", topic="second"))
    sim.run(0.5)
    assert sim.read("/second").linear_acceleration.z == approx(9.8, rel=1e-4)
    sim.restore(before)
    assert (list(sim.topics), list(sim.model("box").sensors)) == (["/first"], ["sensor"])
