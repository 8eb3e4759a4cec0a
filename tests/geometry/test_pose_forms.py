from math import pi
from types import SimpleNamespace

import numpy as np
import pytest
from helpers.small_worlds import box, sdf, world
from pytest import approx

import bandstand
from bandstand import InputError, Pose, build, messages
from bandstand.cli import values
from bandstand.formats.documents import sections
from bandstand.messages.conversion import to_message
from bandstand.support.yaml_tree import parse_yaml

HALF = 0.5**0.5
MATRIX = [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]
"""At (1, 2, 3), turned a quarter about z."""
TURN = messages.Quaternion(z=HALF, w=HALF)
FORMS = [
    Pose((1, 2, 3), (HALF, 0, 0, HALF)),
    (1, 2, 3, 0, 0, pi / 2),
    np.array((1, 2, 3, HALF, 0, 0, HALF)),
    MATRIX,
    np.array(MATRIX, np.float32),
    {"x": 1, "y": 2, "z": 3, "yaw": pi / 2},
    messages.Pose(messages.Point(1, 2, 3), TURN),
    messages.Transform(messages.Vector3(1, 2, 3), TURN),
    SimpleNamespace(position=SimpleNamespace(x=1, y=2, z=3), orientation=SimpleNamespace(x=0, y=0, z=HALF, w=HALF)),
    (1, 2, 3, pi / 2),
]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_pose_is_taken_everywhere(form):
    crate = build.model("crate", build.box(1, 1, 1))
    with bandstand.load(world(box("moved"), box("carried", static=True), gravity=0)) as sim:
        sim.model("moved").set_pose(form)
        found = [sim.model("moved").pose, sim.spawn(crate, pose=form).pose]
    with bandstand.load(sdf(box("lone")), pose=form, ground=False) as sim:
        found.append(sim.model("lone").pose)
        sim.model("lone").set_pose(Pose())
        states = (frame.motion(form) for frame in (sim.model("lone"), *sim.model("lone").links.values()))
        found += [Pose(state.position, state.quaternion) for state in states]
    found += [
        Pose.of(form),
        Pose() @ form,
        build.place(crate, pose=form).pose,
        bandstand.SoftBody(count=(2, 2), size=(1, 1)).model("cloth", form).pose,
    ]
    for pose in found:
        assert np.asarray(pose) == approx(np.array(MATRIX), abs=1e-7)


@pytest.mark.parametrize("form", FORMS[:6])
def test_a_field_of_a_message_takes_a_pose_in_any_form(form):
    assert np.asarray(to_message(messages.PoseStamped, {"pose": form}).pose) == approx(np.array(MATRIX), abs=1e-7)


def test_a_form_on_either_side_of_the_operator_composes_as_matrices_do():
    assert (Pose.of(MATRIX) @ (1, 0)).xyz == approx((1, 3, 3))
    assert ((1, 0) @ Pose.of(MATRIX)).xyz == approx((2, 2, 3))


@pytest.mark.parametrize(
    ("numbers", "position", "yaw"),
    [
        ([1, 2], (1, 2, 0), 0),
        ([1, 2, 3], (1, 2, 3), 0),
        ([1, 2, 3, 0.5], (1, 2, 3), 0.5),
        ([1, 2, 3, 0, 0, 0.5], (1, 2, 3), 0.5),
        ([1, 2, 3, HALF, 0, 0, HALF], (1, 2, 3), pi / 2),
    ],
)
def test_python_yaml_and_the_command_line_read_a_list_alike(numbers, position, yaw):
    words = ",".join(map(str, numbers))
    for pose in (
        Pose.of(numbers),
        sections.parse(parse_yaml(f"[{words}]", "scenario.yaml"), Pose, "the pose", sections.NO_FACTS),
        values.placement(f"robot.urdf@{words}")[1]["pose"],
        values.attachment(f"hand.urdf@flange,{words}")[0]["pose"],
    ):
        assert (*pose.xyz, *pose.rpy) == approx((*position, 0, 0, yaw))


def test_a_tilt_on_the_command_line_goes_with_a_yaw_and_not_with_a_whole_orientation():
    assert values.placement("robot.urdf@1,2,3,0.5,roll=0.1,pitch=0.2")[1]["pose"].rpy == approx((0.1, 0.2, 0.5))
    with pytest.raises(InputError, match="leave roll= out"):
        values.placement("robot.urdf@1,2,3,0,0,0.5,roll=0.1")


def test_three_numbers_or_a_point_are_a_pose_that_is_not_turned():
    assert Pose.of([1, 2, 3]) == Pose.of(messages.Point(1, 2, 3)) == Pose((1, 2, 3))
    assert Pose(messages.Point(1, 2, 3), TURN).matrix == approx(np.array(MATRIX))


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ((1, 2, 3, 4, 5), "2 or 3 or 4 or 6 or 7 finite numbers"),
        ("1 2 3", "2 or 3 or 4 or 6 or 7 finite numbers"),
        (TURN, "a list of 3 finite numbers"),
        (SimpleNamespace(x=1, y=2, theta=3), "a list of 3 finite numbers"),
        ({"yew": 1}, "Did you mean 'yaw'"),
        (np.transpose(MATRIX), "a rotation and a translation"),
        (np.diag((1, 1, -1, 1)), "a rotation and a translation"),
        (np.full((4, 4), np.nan), "finite"),
        (messages.PoseStamped(), r"Give its \.pose, if its frame is right"),
    ],
)
def test_what_is_no_pose_is_refused(value, complaint):
    with pytest.raises(InputError, match=complaint):
        Pose.of(value)
