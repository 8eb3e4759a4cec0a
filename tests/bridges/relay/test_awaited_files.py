"""A file that another process is writing is waited for, and no other."""

import os
from types import SimpleNamespace

import pytest
from helpers.small_worlds import world

from bandstand.bridges.relay import awaited_files
from bandstand.bridges.stand_ins.resources import find_world
from bandstand.support.errors import InputError


@pytest.fixture
def clock(monkeypatch, tmp_path):
    """Each sleep takes a second of a clock of our own, and does the next of the `writes`."""
    start = tmp_path.stat().st_mtime
    clock = SimpleNamespace(writes=[], sleeps=0, time=lambda: start + clock.sleeps)

    def sleep(_):
        clock.sleeps += 1
        if clock.writes:
            (tmp_path / "w.sdf").write_text(clock.writes.pop(0))

    clock.sleep = sleep
    monkeypatch.setattr(awaited_files, "time", clock)
    return clock


def test_a_world_is_waited_for_until_it_is_whole(clock, tmp_path):
    clock.writes += ["", world()[:40], f"{world()}<!-- the end -->", "too late"]
    assert find_world(str(tmp_path / "w.sdf"), "gz-sim") == str(tmp_path / "w.sdf")
    assert clock.writes == ["too late"]


def test_a_world_that_never_comes_is_refused_after_a_wait_that_is_announced(clock, tmp_path, capsys):
    with pytest.raises(InputError, match="cannot find the world"):
        find_world(str(tmp_path / "w.sdf"), "gz-sim")
    assert (clock.sleeps, "Waiting up to 10 s" in capsys.readouterr().err) == (10, True)


def test_nothing_else_is_waited_for(clock, tmp_path):
    (broken := tmp_path / "old.sdf").write_text("<sdf>")
    os.utime(broken, (0, 0))
    for name in (broken, tmp_path, tmp_path / "no folder/w.sdf", "w.sdf", "model://box", world(), ""):
        awaited_files.await_file(str(name), print)
    assert clock.sleeps == 0
