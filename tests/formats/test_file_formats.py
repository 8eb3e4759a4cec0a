"""One reader and one row make a format that everything can use."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from formats.samples import clean, model, refusal, world, write
from pytest import approx

import bandstand
from bandstand import InputError, build
from bandstand.formats import file_formats
from bandstand.formats.file_formats import FORMATS, FileFormat, imported
from bandstand.support.errors import Source
from bandstand.support.storage import cache_folder

MJCF = '<mujoco model="puck"><worldbody><body><freejoint/><geom size="0.1"/></body></worldbody></mujoco>'


def read_ball(text, name, reading):
    """A ball's name, radius and mass are the first line."""
    first, *rest = text.splitlines()
    if rest:
        reading.findings.ignored(Source(name, 2), "only the first line counts.")
    title, radius, mass = first.split()
    return build.model(title, build.link("link", build.sphere(float(radius)), mass=float(mass)))


def ball_text(description, bundle, findings):
    (link,) = description.links
    return f"{description.name} {link.collisions[0].shape.radius} {link.inertial.mass}"


@pytest.fixture
def ball(monkeypatch, tmp_path):
    """A file in a format that exists only for the test."""
    monkeypatch.setitem(sys.modules, "bandstand.formats.ball", SimpleNamespace(read=read_ball, text=ball_text))
    row = FileFormat("Ball", (".ball",), reader="ball:read", writer="ball:text")
    monkeypatch.setattr(file_formats, "FORMATS", [*FORMATS, row])
    return write(tmp_path, {"toy/red.BALL": "red 0.25 2.0"})


def test_a_new_format_loads(ball):
    with bandstand.load(ball) as sim:
        sim.run(0.2)
        assert sim.model("red").pose.xyz[2] == approx(0.25, abs=1e-3)


def test_a_new_format_spawns_by_its_file_its_folder_and_a_uri(ball):
    with bandstand.load(world(""), search=ball.parents[1]) as sim:
        sources = {"file": ball, "folder": ball.parent, "uri": "model://toy"}
        assert [sim.spawn(source, name=name).link("link").mass for name, source in sources.items()] == [2, 2, 2]


def test_a_new_format_is_checked(ball):
    assert bandstand.check(ball) == []
    ball.write_text("red 0.25 2.0\nblue 1 1")
    assert [(each.file, each.line) for each in bandstand.check(ball)] == [(str(ball), 2)]


def test_a_new_format_converts_both_ways(ball, tmp_path):
    sdf = bandstand.convert(ball, tmp_path / "red.sdf").files[0]
    assert bandstand.convert(sdf, tmp_path / "back.ball").files[0].read_text() == "red 0.25 2.0"
    assert bandstand.convert(sdf, tmp_path / "back.txt", format="ball").files[0].read_text() == "red 0.25 2.0"


def test_a_new_format_takes_an_overlay(ball):
    text = '<overlay model="red.BALL"><set name="link.mass" value="3"/></overlay>'
    with bandstand.load(write(ball.parent, {"heavy.xml": text})) as sim:
        assert sim.model("red").link("link").mass == approx(3)


def test_messages_offer_a_new_format(ball, tmp_path):
    assert "overlay or Ball file" in refusal("").message
    with pytest.raises(InputError, match=r"\.ball for Ball"):
        bandstand.convert(ball, tmp_path / "red.stl")


@pytest.mark.parametrize("choice", [{"args": {"a": 1}}, {"world": "w"}, {"physics": "p"}])
def test_a_choice_that_a_format_lacks_is_refused(ball, choice):
    assert "Ball has no xacro arguments" in refusal(ball, **choice).message
    assert "MJCF has no xacro arguments" in refusal(MJCF, **choice).message


def test_the_root_element_counts_for_more_than_the_ending(ball):
    assert clean(write(ball.parent, {"m.ball": model('<link name="l"/>')})).name == "m"
    assert clean(write(ball.parent, {"m.urdf": MJCF})).name == "puck"


def test_every_function_in_the_table_exists():
    named = {function for each in FORMATS for function in (each.reader, each.writer, each.plan_reader) if function}
    assert all(callable(imported(function)) for function in named)


def test_a_uri_may_name_a_file_in_any_format(tmp_path):
    write(tmp_path, {"toys/puck.xml": MJCF, "toys/same.xml": '<overlay model="model://toys/puck.xml"/>'})
    assert clean("model://toys/puck.xml", search=tmp_path).name == "puck"
    assert clean("model://toys/same.xml", search=tmp_path).name == "puck"


def test_sdf_cannot_include_mjcf(tmp_path):
    path = write(tmp_path, {"w.sdf": world("<include><uri>puck.xml</uri></include>"), "puck.xml": MJCF})
    error = refusal(path)
    assert (error.source, "is MJCF" in error.message) == ((str(tmp_path / "puck.xml"), 1), True)


def test_a_downloaded_model_is_not_taken_for_mjcf_unless_its_file_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path))
    path = write(cache_folder("fuel"), {"puck/model.sdf": MJCF})
    assert path.is_relative_to(tmp_path)
    assert "is MJCF, which cannot be read here" in refusal(path.parent).message
    assert clean(path).name == "puck"


def test_only_the_formats_that_are_met_are_imported(tmp_path):
    script = "import bandstand, sys; bandstand.convert('bandstand://arm', sys.argv[1]); print(*sys.modules)"
    arguments = [sys.executable, "-c", script, tmp_path / "arm.sdf"]
    modules = set(subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split())
    others = ("mjcf", "overlay", "writing.urdf", "building.floor_plans")
    assert "bandstand.formats.writing.sdf" in modules
    assert not modules & {f"bandstand.formats.{name}" for name in others}
