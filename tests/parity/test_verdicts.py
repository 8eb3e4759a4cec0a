import math

import pytest

from benchmarks.gazebo.cases import Case
from benchmarks.gazebo.verdicts import Outcome, judge


def pose(x=0.0, y=0.0, z=0.0, heading=0.0):
    half = math.radians(heading) / 2
    return [x, y, z, math.cos(half), 0.0, 0.0, math.sin(half)]


def path(*poses, links=None):
    return {str(time): {"models": {"bot": each}, "links": links or {}} for time, each in enumerate(poses, 1)}


def turning(*headings):
    return path(*(pose(heading=heading) for heading in headings))


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        (pose(x=0.019, heading=2.9), "agree"),
        (pose(heading=360), "agree"),
        (pose(x=0.015, y=0.015), "near"),
        (pose(heading=-3.1), "near"),
        (pose(z=0.099, heading=9.9), "near"),
        (pose(z=0.101), "differs"),
        (pose(heading=10.1), "differs"),
        (pose(x=math.nan), "differs"),
        (pose(heading=math.nan), "differs"),
    ],
)
def test_the_worst_time_decides(ours, verdict):
    assert judge(path(pose(), ours, pose()), path(pose(), pose(), pose())).verdict == verdict


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        (pose(0.5, -0.2, 0, 20), "between"),
        (pose(1.019, -0.519, 0.019, 42.9), "between"),
        (pose(-0.019, -0.2, 0, -2.9), "between"),
        (pose(0.05, -0.05, 0, 5), "near"),
        (pose(1.021, -0.2, 0, 20), "differs"),
        (pose(0.5, 0.021, 0, 20), "differs"),
        (pose(0.5, -0.2, -0.021, 20), "differs"),
        (pose(0.5, -0.2, 0, 43.1), "differs"),
        (pose(0.5, -0.2, math.nan, 20), "differs"),
    ],
)
def test_between_holds_in_every_coordinate(ours, verdict):
    assert judge(path(ours), path(pose()), path(pose(1, -0.5, 0, 40))).verdict == verdict


def test_between_holds_at_every_time():
    theirs, other = turning(0, 0), turning(20, 60)
    assert judge(turning(15, 30), theirs, other).verdict == "between"
    assert judge(turning(30, 30), theirs, other).verdict == "differs"


def test_headings_are_unwrapped():
    assert judge(turning(185), turning(160), turning(200)).verdict == "between"
    assert judge(turning(0), turning(160), turning(200)).verdict == "differs"
    # More than half a turn between samples, and in the end more than half a turn between the Gazebos.
    theirs, other = turning(200, 400, 600), turning(280, 560, 840)
    assert judge(turning(240, 480, 720), theirs, other).verdict == "between"
    assert judge(turning(240, 420, 540), theirs, other).verdict == "differs"


@pytest.mark.parametrize(
    ("link", "ours", "verdict"),
    [
        ("bot::Left_Wheel", pose(heading=90), "agree"),
        ("bot::propeller", pose(heading=90), "agree"),
        ("bot::left_wheel", pose(x=0.2), "differs"),
        ("wheelchair::seat", pose(heading=90), "differs"),
    ],
)
def test_a_spinning_link_counts_by_its_place_alone(link, ours, verdict):
    outcome = judge(path(pose(), links={link: ours}), path(pose(), links={link: pose()}), spinning=["propeller"])
    assert outcome.verdict == verdict


def test_a_model_that_bandstand_lacks_is_a_difference():
    theirs = {"1": {"models": {"bot": pose(), "crate": pose()}, "links": {}}}
    outcome = judge(path(pose()), theirs)
    assert outcome.verdict == "differs"
    assert "crate" in outcome.notes[0]


def test_a_recording_at_other_times_fails():
    assert judge(path(pose()), path(pose(), pose())).verdict == "fails"


def test_only_a_later_verdict_is_worse():
    worse = [Outcome(verdict).is_worse_than("near") for verdict in ("agree", "near", "between", "differs", "fails")]
    assert worse == [False, False, True, True, True]


def test_only_robots_have_a_twin_in_the_other_gazebo():
    ids = {"robot-gz-a-arc": "gz", "robot-classic-a-arc": "classic", "own-gz-slip": "gz"}
    twins = [Case(id, peer, "stage/flat.sdf", [1]).twin for id, peer in ids.items()]
    assert twins == ["robot-classic-a-arc", "robot-gz-a-arc", None]
