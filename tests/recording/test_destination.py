"""A recording that is forced over an old one takes its place only once it is finished."""

import subprocess
import sys

import pytest
from helpers.small_worlds import box, world

import bandstand
from bandstand.recording.reading import Recording

WORLD = world(box("crate", "0 0 1 0 0 0"))


@pytest.fixture
def old(tmp_path):
    (tmp_path / "run.mcap").write_text("old")
    return tmp_path / "run.mcap"


def end_of(path):
    with Recording(path) as recording:
        return recording.end


def record_until(path, seconds, ending):
    with bandstand.load(WORLD) as sim:
        bandstand.record(sim, path, force=True)
        sim.run(seconds)
        raise ending


def test_the_old_one_stays_until_the_new_one_is_closed_or_stopped_by_ctrl_c(old):
    with bandstand.load(WORLD) as sim, bandstand.record(sim, old, force=True):
        sim.run(1)
        assert old.read_text() == "old"
        assert end_of(old.with_name("run.partial.mcap")) >= 0.8
    assert (end_of(old), list(old.parent.iterdir())) == (1, [old])
    with pytest.raises(KeyboardInterrupt):
        record_until(old, 0.5, KeyboardInterrupt)
    assert (end_of(old), list(old.parent.iterdir())) == (0.5, [old])


def test_each_run_that_fails_is_kept_beside_it(old):
    for name, seconds in (("run.partial.mcap", 0.1), ("run.partial-2.mcap", 0.2)):
        with pytest.warns(UserWarning, match=name), pytest.raises(ValueError, match="mine"):
            record_until(old, seconds, ValueError("mine"))
        assert (old.read_text(), end_of(old.with_name(name))) == ("old", seconds)


@pytest.mark.parametrize("ending", [ValueError, KeyboardInterrupt])
def test_a_run_that_never_began_leaves_nothing(old, ending):
    for path in (old, old.with_name("new.mcap")):
        with pytest.raises(ending):
            record_until(path, 0, ending)
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


def test_an_error_from_before_the_recording_is_not_its_failure(old):
    try:
        raise ValueError
    except ValueError:
        with bandstand.load(WORLD) as sim:
            bandstand.record(sim, old, force=True)
            sim.run(0.1)
    assert end_of(old) == 0.1


@pytest.mark.parametrize("ending", ["os._exit(9)", "1 / 0"])
def test_a_script_that_crashes_leaves_both(old, ending):
    script = f"import os, sys, bandstand\nsim = bandstand.load({WORLD!r})\n"
    script += f"bandstand.record(sim, sys.argv[1], force=True)\nsim.run(1)\n{ending}"
    assert subprocess.run([sys.executable, "-c", script, old], capture_output=True, check=False).returncode
    assert old.read_text() == "old"
    assert end_of(old.with_name("run.partial.mcap")) >= 0.8
