"""A case's messages and lights are compared, so that one that is wrong cannot agree."""

from copy import deepcopy

import pytest

from benchmarks.gazebo.cases import Case, recorded_poses
from benchmarks.gazebo.playback import compare
from benchmarks.gazebo.signals import unlike_signals

STATUS = "/model/gate/performer_detector/status"


@pytest.mark.parametrize(
    ("id", "spoil"),
    [
        ("own-gz-performers", lambda ours: ours["2"]["heard"][STATUS].pop()),
        ("own-gz-performers", lambda ours: ours["1"]["heard"][STATUS].extend(ours["2"]["heard"][STATUS])),
        ("own-gz-performers", lambda ours: ours["2"]["heard"][STATUS][0]["header"]["stamp"].update(nsec=0)),
        ("own-gz-performers", lambda ours: ours["2"]["heard"][STATUS][0].update(name="other")),
        ("own-classic-contain", lambda ours: ours["0.1"]["heard"]["/thin/contain"][0].update(data=True)),
        ("own-classic-lights", lambda ours: ours["0.31"]["lights"].update({"beacon::link::flash": [0, 0, 0]})),
        ("own-classic-lights", lambda ours: ours["2.5"]["glows"].clear()),
    ],
)
def test_one_wrong_message_or_colour_is_noticed(id, spoil):
    (case,) = Case.matching([id])
    ours, theirs = deepcopy(compare(case, {})[1]), recorded_poses(id)
    assert list(unlike_signals(case, ours, theirs, 0.001)) == []
    spoil(ours)
    assert len(list(unlike_signals(case, ours, theirs, 0.001))) == 1
