"""The texts here are what Gazebo 10's own ``gz topic`` prints and accepts."""

from math import inf

import pytest

from bandstand.messages.gz.parsing import parse
from bandstand.messages.gz.printing import as_json, as_text
from bandstand.messages.gz.schema import type_named
from bandstand.support.errors import InputError

STATISTICS = """sim_time {
  sec: 22
  nsec: 580000000
}
real_time {
  sec: 23
  nsec: 55446154
}
iterations: 2258
real_time_factor: 2.1432900874548086
step_size {
  nsec: 10000000
}
"""
POSES = """pose {
  name: "floor"
  id: 4
  position {
  }
  orientation {
    x: -8.5482507425251037e-11
    y: 0.249999994780196
    w: 1
  }
}
"""
SCENE = "ambient {\n  r: 0.4\n  g: 0.4\n  b: 0.4\n  a: 1\n}\nshadows: true\n"
TEXT = r'''data: "<sdf version=\'1.12\'>\n  \"\303\251\\"''' + "\n"


@pytest.mark.parametrize(
    ("kind", "text"), [("WorldStatistics", STATISTICS), ("Pose_V", POSES), ("Scene", SCENE), ("StringMsg", TEXT)]
)
def test_what_gazebo_prints_is_read_and_printed_alike(kind, text):
    assert as_text(kind, parse(kind, text)) == text


def test_false_prints_as_nothing():
    assert as_text("Boolean", {"data": False}) == ""


def test_json_has_camel_case_and_its_wide_integers_as_text():
    assert as_json("WorldStatistics", parse("WorldStatistics", STATISTICS)) == (
        '{"simTime":{"sec":"22","nsec":580000000},"realTime":{"sec":"23","nsec":55446154},"iterations":"2258",'
        '"realTimeFactor":2.1432900874548086,"stepSize":{"nsec":10000000}}'
    )
    axis = {"xyz": {"z": 1.0}, "limit_lower": -inf, "limit_upper": inf}
    assert as_json("Axis", axis) == '{"xyz":{"z":1},"limitLower":"-Infinity","limitUpper":"Infinity"}'
    assert as_json("JointWrench", {"body_1_wrench": {}}) == '{"body1Wrench":{}}'


@pytest.mark.parametrize(
    ("kind", "text", "fields"),
    [
        ("Twist", "linear: {x: .5}, angular <z:-1e-1f>;", {"linear": {"x": 0.5}, "angular": {"z": -0.1}}),
        ("Actuators", "velocity:[700, 0] velocity: 3 # more", {"velocity": [700, 0, 3]}),
        ("Entity", "name: 'a#' \"\\x62\\143\", type: MODEL id: 0x10", {"name": "a#bc", "type": 2, "id": 16}),
        ("Pose_V", "pose: [{name: 'é'}, {}]", {"pose": [{"name": "é"}, {}]}),
        ("Empty", " ", {}),
        ("Boolean", "data: True", {"data": True}),
    ],
)
def test_each_spelling_of_the_text_format_is_read(kind, text, fields):
    assert parse(kind, text) == fields


@pytest.mark.parametrize(
    ("kind", "text", "complaint"),
    [
        ("Double", "dat: 1", "Did you mean 'data'"),
        ("Double", "data:", "ends where"),
        ("Int32", "data: 1.5", "not a whole number"),
        ("UInt32", "data: -1", "out of range"),
        ("Entity", "type: MODLE", "Did you mean 'MODEL'"),
        ("Entity", "name: box", "between quotes"),
        ("Entity", "name: 'box", "closing"),
        ("Actuators", "velocity: [1, 2", "ends where"),
        ("Twist", "linear: 1", "between braces"),
    ],
)
def test_bad_text_is_refused_with_its_cause(kind, text, complaint):
    with pytest.raises(InputError, match=complaint):
        parse(kind, text)


def test_each_gazebo_s_name_for_a_type_is_known():
    assert {type_named(f"{package}.Twist") for package in ("gz.msgs", "ignition.msgs", "ign_msgs")} == {"Twist"}
