import pytest
from helpers.controlled_robots import gantry, settings
from helpers.small_worlds import box, sdf
from pytest import approx

import bandstand


def gripper(tmp_path, **parameters):
    hand = {"type": "position_controllers/GripperActionController", "joint": "a", "max_velocity": 0.2, **parameters}
    sim = bandstand.load(gantry(), controllers=settings(tmp_path, hand=hand))
    sim.spawn(sdf(box("block", "0.21 0 1 0 0 0", static=True)))
    return sim


@pytest.mark.parametrize(("allowed", "status"), [(True, "succeeded"), (False, "aborted")])
def test_it_stalls_on_an_object_and_goes_on_squeezing_with_its_effort(tmp_path, allowed, status):
    sim = gripper(tmp_path, allow_stalling=allowed, stall_timeout=0.2)
    goal = sim.send_goal("/hand/gripper_cmd", {"command": {"position": 0.2, "max_effort": 30}})
    result = goal.wait(2)
    assert (goal.status, result.stalled, result.reached_goal) == (status, True, False)
    assert (result.position, result.effort) == (approx(0.1, abs=1e-3), approx(30))
    sim.run(0.5)
    assert abs(sum(each.force[0] for each in sim.link("gantry::a_link").contacts())) == approx(30, rel=0.01)


def test_it_reaches_a_free_position_or_stops_when_cancelled(tmp_path):
    sim = gripper(tmp_path, goal_tolerance=1e-4)
    assert sim.send_goal("/hand/gripper_cmd", {"command": {"position": -0.1}}).wait(2).reached_goal
    goal = sim.send_goal("/hand/gripper_cmd", {"command": {"position": 0.1}})
    sim.run(0.5)
    goal.cancel()
    sim.run(0.5)
    assert (goal.status, sim.joint("gantry::a").position) == ("canceled", approx(0, abs=1e-3))


def test_an_effort_interface_squeezes_no_harder_than_it_is_asked(tmp_path):
    sim = gripper(tmp_path, type="effort_controllers/GripperActionController", gains={"a": {"p": 1000, "d": 200}})
    result = sim.send_goal("/hand/gripper_cmd", {"command": {"position": 0.2, "max_effort": 5}}).wait(5)
    assert (result.stalled, result.effort) == (True, approx(5))
