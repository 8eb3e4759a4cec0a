"""Navigation goals, against a mock of Nav2's services. The peer's ROS has no ``nav2_msgs``."""

from math import pi, sqrt
from types import SimpleNamespace

import pytest
from pytest import approx

import bandstand
from bandstand.bridges.ros2.node_lockstep import NodeError
from bandstand.experiments.scenarios.expectations.base import JudgeContext
from bandstand.experiments.scenarios.goals import sending
from bandstand.experiments.scenarios.goals.spec import GoalSpec
from bandstand.experiments.scenarios.timeline import Timeline
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages.classes import message_class

Empty = message_class("std_msgs/msg/Empty")


class Nav2:
    """Stands for the calling node and all its endpoints. It rejects goals until it is `active`."""

    def __init__(self):
        self.sent, self.active, self.status = {}, False, None

    def __call__(self, name, discovery, lockstep, attend):
        self.attend = attend
        return self

    def client(self, name, kind):
        def send(fields):
            self.sent.setdefault(name, []).append(fields)
            return 1 + self.active

        def response(ticket):
            if name.endswith("send_goal"):
                return SimpleNamespace(accepted=ticket == 2)
            return SimpleNamespace(status=self.status, result=Empty()) if ticket and self.status else None

        blank = SimpleNamespace(result=Empty())
        return SimpleNamespace(
            send=send, response=response, is_heard=lambda: True, encoded=id, taken_class=lambda: blank
        )

    publisher, next_goal_id, close = client, dict, list


@pytest.fixture
def navigating(monkeypatch):
    with bandstand.load("bandstand://rover", pose=Pose.from_xyz_rpy(1, 3, yaw=pi)) as sim:
        monkeypatch.setattr(sending, "CallingNode", nav2 := Nav2())

        def run(seconds):
            for _ in range(round(seconds * 10)):
                sim.run(0.1)
                nav2.attend()

        def start(map_origin=IDENTITY, **keys):
            sender = sending.GoalSender(sim, [GoalSpec(**keys)], map_origin, None, None)
            sender.begin(JudgeContext(Timeline(sim, 60), None, "rover", "launch", False, "mujoco"))
            return sender

        yield SimpleNamespace(sim=sim, nav2=nav2, run=run, start=start)


def test_the_true_pose_and_the_goal_go_in_the_maps_frame_until_nav2_is_active(navigating):
    navigating.start(Pose.from_xyz_rpy(1, 1, yaw=pi / 2), navigate_to=(0, 1, pi / 2), namespace="a")
    navigating.run(1.5)
    navigating.nav2.active = True
    navigating.run(3)
    initial, goals = (
        navigating.nav2.sent[f"/a/{name}"] for name in ("initialpose", "navigate_to_pose/_action/send_goal")
    )
    assert len(initial) == len(goals) == 3
    pose = initial[-1]["pose"]["pose"]
    assert pose["position"] == approx({"x": 2, "y": 0}, abs=0.002)
    assert pose["orientation"] == approx({"w": sqrt(0.5), "x": 0, "y": 0, "z": sqrt(0.5)}, abs=0.002)
    pose = goals[-1]["goal"]["pose"]["pose"]
    assert (pose["position"], pose["orientation"]["w"]) == (approx({"x": 0, "y": 1}), approx(1))


@pytest.mark.parametrize(
    ("goal", "status", "passed", "happened"),
    [
        ((1.2, 3, 3 * pi), 4, True, "it succeeded, and rover was at (1, 3), 0.2 m away"),
        ((1.5, 3), 4, False, "it succeeded, but in truth rover was at (1, 3), 0.5 m away"),
        ((1, 3, pi / 2), 4, False, "it succeeded, but in truth its heading was at"),
        ((1, 3), 6, False, "it was aborted, and rover was at (1, 3)"),
        ((1, 3), None, False, "it was still under way at the run's end"),
    ],
)
def test_both_the_stacks_word_and_the_truth_must_be_right(navigating, goal, status, passed, happened):
    navigating.nav2.active, navigating.nav2.status = True, status
    sender = navigating.start(navigate_to=goal)
    navigating.run(0.3)
    sender.finish()
    judgement = sender.goals[0].judgement
    assert (judgement.passed, judgement.happened[: len(happened)]) == (passed, happened)


def test_a_slow_start_is_never_the_robots_failure(navigating):
    sender = navigating.start(navigate_to=(5, 5), timeout=1.0)
    navigating.run(1.5)
    with pytest.raises(NodeError, match="never became active"):
        sender.finish()
    navigating.nav2.active = True
    navigating.run(1)
    with pytest.raises(NodeError, match="too little time"):
        sender.finish()
    navigating.run(1)
    sender.finish()
    assert sender.goals[0].judgement.happened.startswith("it had not ended after 1 s")
    assert len(navigating.nav2.sent["/navigate_to_pose/_action/cancel_goal"]) == 1
