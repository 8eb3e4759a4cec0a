"""Gazebo's command lines. The flags and their meanings are those that `gz sim --help` and `gzserver --help` list."""

import shlex

import pytest

from bandstand.bridges.stand_ins.arguments import read_command
from bandstand.support.errors import InputError


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gz sim -r w.sdf --render-engine-gui ogre2", {"world": "w.sdf", "paused": False, "window": True, "unmet": ()}),
        ("gz sim -rs", {"world": "", "paused": False, "window": False, "server": True}),
        ("gz sim w.sdf", {"paused": True}),
        ("gz sim -g -v2 --force-version 8", {"server": False, "window": True}),
        ("gz sim -g -s", {"server": True, "window": False}),
        ("gz sim -v w.sdf -r", {"world": "w.sdf", "paused": False}),
        ("gz sim -r -v 4 'my world.sdf' --gui-config a.config", {"world": "my world.sdf", "unmet": ()}),
        ("ign gazebo w.sdf -v4 --seed=3 --iterations 10 -z 500", {"seed": 3, "steps": 10, "update_rate": 500}),
        ("gz sim --initial-sim-time 0.0 --headless-rendering", {"unmet": ()}),
        ("gazebo --verbose -s libgazebo_ros_init.so w.world", {"world": "w.world", "window": True, "paused": False}),
        (
            "gzserver w.world '' -u -sa.so '-s b.so'",
            {"paused": True, "window": False, "system_plugins": ("a.so", "b.so")},
        ),
        ("gzserver --ros-args --params-file p -- w.world -o fast", {"world": "w.world", "profile": "fast"}),
        ("gzserver --ros-args -r a:=b", {"world": "", "ros_arguments": ("--ros-args", "-r", "a:=b"), "unmet": ()}),
        ("gzclient --gui-client-plugin=libgazebo_ros_eol_gui.so", {"server": False}),
    ],
)
def test_flags_mean_what_they_do_to_gazebo(line, expected):
    command = read_command(shlex.split(line))
    assert {name: getattr(command, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("gz sim --record", "--record"),
        ("gz sim --initial-sim-time 5", "--initial-sim-time"),
        ("gazebo -e bullet", "--physics"),
    ],
)
def test_a_flag_that_is_not_met_is_reported(line, flag):
    (sentence,) = read_command(line.split()).unmet
    assert sentence.startswith(f"{flag} is ignored")


@pytest.mark.parametrize("line", ["gz sim --fast", "gz sim --seed x", "gz sim --playback log", "gzserver --iters -1"])
def test_what_cannot_be_done_is_refused(line):
    with pytest.raises(InputError):
        read_command(line.split())


@pytest.mark.parametrize(
    ("line", "distribution", "release"),
    [("gzserver", "humble", "classic"), ("ign gazebo", "humble", "fortress"), ("gz sim", "jazzy", "harmonic")],
)
def test_the_program_and_the_ros_beside_it_tell_which_gazebo_would_run(monkeypatch, line, distribution, release):
    monkeypatch.setenv("ROS_DISTRO", distribution)
    assert read_command(line.split()).release == release
