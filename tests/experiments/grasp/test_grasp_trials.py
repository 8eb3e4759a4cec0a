from dataclasses import replace

import pytest
from pytest import approx

from bandstand import InputError
from bandstand.experiments.grasp.report import score_of
from bandstand.experiments.grasp.rig import GraspRig
from bandstand.experiments.grasp.spec import STUDY, ArmSpec, Experiment, GraspSpec, GripperSpec

EXPERIMENTS = {**STUDY, "brief": Experiment(hold=0.5), "askew": Experiment(offset=0.045, hold=0.5)}
TURN = 28.35
"""The root of 99 sin θ − 25 cos θ = 25."""


@pytest.fixture(scope="module")
def bundled():
    return GraspRig(GraspSpec(experiments=EXPERIMENTS), tracked=False)


@pytest.fixture(scope="module", params=["bundled", "real"])
def rig(request):
    if request.param == "bundled":
        return request.getfixturevalue("bundled")
    corpus = request.getfixturevalue("corpus")
    arm = corpus / "ur_description/ur_description/urdf/ur.urdf.xacro"
    gripper = corpus / "robotiq/robotiq_description"
    plan = GraspSpec(
        arm=ArmSpec(file=str(arm), args={"ur_type": "ur10", "name": "ur"}),
        gripper=GripperSpec(
            file=str(gripper / "urdf/robotiq_2f_85_gripper.urdf.xacro"),
            controllers=(gripper / "config/robotiq_controllers.yaml",),
        ),
        experiments=EXPERIMENTS,
    )
    return GraspRig(plan, tracked=False)


@pytest.mark.parametrize("name", ["centre", "left", "shake"])
def test_a_firm_grip_does_not_slip(rig, name):
    trial = rig.trial(name, 0)
    assert (trial.message, trial.dropped_after) == ("", None)
    assert max(*trial.slip, *trial.true) < 0.1
    assert rig.object_pose().xyz[2] == approx(0.275, abs=1e-3)


def test_the_block_turns_the_bar_as_far_as_geometry_says(rig):
    trial = rig.trial("collide", 0)
    assert trial.dropped_after is None
    assert (trial.true[0], trial.slip[0]) == approx((TURN, TURN), abs=1)
    assert trial.true[4] == approx(250, abs=3)


@pytest.mark.parametrize(("force", "drops"), [(4.4, True), (5.6, False)])
def test_the_bar_drops_if_friction_cannot_bear_its_weight(rig, force, drops):
    """2 mu N = m g at 4.9 N. The lift's acceleration adds a few percent."""
    trial = rig.trial("brief", 0, {GraspRig.FORCE: force})
    assert trial.message == ""
    assert (trial.dropped_after is not None) == drops


@pytest.mark.parametrize(("force", "swings"), [(15, True), (22, False)])
def test_an_off_centre_bar_swings_down_if_friction_cannot_bear_its_torque(rig, force, swings):
    """The pads, of mean radius r = 11.7 mm, need (m g / 2 mu) √(1 + (45 mm / r)²) = 19.5 N."""
    trial = rig.trial("askew", 0, {GraspRig.FORCE: force})
    assert trial.dropped_after is None
    assert trial.slip[0] > 20 if swings else trial.slip[0] < 0.1


def test_a_trial_depends_on_its_number_and_not_on_those_before_it(bundled):
    first = GraspRig(bundled.plan, tracked=False).trial("brief", 1)
    bundled.trial("collide", 0, {"object.mass": 0.3})
    assert bundled.trial("brief", 1) == first
    assert bundled.trial("brief", 2).slip != first.slip


def test_the_camera_tracks_the_turn():
    trial = GraspRig(GraspSpec(experiments={"collide": replace(STUDY["collide"], hold=0)})).trial("collide", 0)
    assert trial.tracked[0] == approx(trial.true[0], abs=0.5)
    assert trial.tracked[3:] == approx(trial.true[3:], abs=3)
    assert trial.tracked != trial.true


def test_the_score_is_an_objective_of_named_parameters(bundled):
    assert score_of(bundled, {}, experiments=["shake"]) > 0.9
    assert score_of(bundled, {"object.friction": 0.01}, experiments=["shake"]) == 0
    with pytest.raises(InputError, match="'brief' is not one of the study's"):
        score_of(bundled, {}, experiments=["brief"])
