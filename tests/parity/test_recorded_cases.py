"""The parity cases that need no Gazebo are as close to Gazebo's recordings as `cases.json` expects."""

import pytest

from benchmarks.gazebo.cases import RECORDED, Case, recorded_poses
from benchmarks.gazebo.playback import compare
from benchmarks.gazebo.verdicts import VERDICTS

CASES = Case.matching()
RECORDED_CASES = [case for case in CASES if case.record]


def each_case_that_needs(*roots):
    cases = [case for case in RECORDED_CASES if case.lacks({}) == list(roots)]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.id)


def check(case, roots):
    outcome, _ = compare(case, roots)
    assert not outcome.is_worse_than(case.expected), f"{outcome}. See: python benchmarks/parity.py --show {case.id}"


@each_case_that_needs()
def test_our_own_files_move_as_in_gazebo(case):
    check(case, {})


@each_case_that_needs("corpus")
def test_real_files_move_as_in_gazebo(case, corpus):
    check(case, {"corpus": corpus})


def test_each_case_has_one_recording_at_its_own_times():
    assert sorted(case.id for case in RECORDED_CASES) == sorted(file.stem for file in RECORDED.iterdir())
    assert [case.id for case in RECORDED_CASES if list(recorded_poses(case.id)) != list(map(str, case.times))] == []


def test_no_file_of_ours_is_missing():
    assert [case.id for case in CASES if "stage" in case.lacks({})] == []


def test_each_case_that_is_not_expected_to_agree_says_why():
    assert {case.expected for case in CASES} <= set(VERDICTS)
    assert [case.id for case in CASES if case.expected != "agree" and not case.cause] == []
