import pytest
from helpers.small_worlds import turntable, world

import bandstand
from bandstand import InputError, Plugin, SimulationError
from bandstand.messages.base import Action, Message, message
from bandstand.messages.std_srvs import SetBool


class Count(Action):
    @message
    class Goal(Message):
        to: int = 0

    @message
    class Feedback(Message):
        at: int = 0

    Result = Feedback


class Counter(Plugin):
    """Counts ten times a second, and holds the joint while it does."""

    def setup(self):
        self.server = self.serve_action("count", Count, self.accept, lambda _: self.end("canceled"))
        self.serve("echo", SetBool, lambda request: SetBool.Response(success=request.data))
        self.claim(self.model.joint("pivot"), lambda: "the counter" if self.state else None)
        self.every(10, self.tick)

    def accept(self, number, goal):
        if goal.to < 1:
            raise InputError("it counts upwards.")
        self.state = {"number": number, "to": goal.to, "at": 0}

    def tick(self):
        if self.state:
            self.state["at"] += 1
            self.server.feedback(self.state["number"], Count.Feedback(self.state["at"]))
            if self.state["at"] == self.state["to"]:
                self.end("succeeded")

    def end(self, status):
        self.server.finish(self.state["number"], status, Count.Result(self.state["at"]))
        self.state = None


@pytest.fixture
def sim():
    sim = bandstand.load(world(turntable()))
    sim.add_plugin(Counter(), model="table")
    return sim


def test_a_service_answers_at_once(sim):
    assert sim.call("/echo", {"data": True}).success
    with pytest.raises(InputError, match="Did you mean '/echo'"):
        sim.call("/eco")


def test_a_goal_gives_feedback_and_waiting_stops_when_it_ends(sim):
    heard = []
    goal = sim.send_goal("/count", {"to": 3}, on_feedback=heard.append)
    assert (goal.wait().at, goal.status, sim.time, [each.at for each in heard]) == (3, "succeeded", 0.3, [1, 2, 3])


def test_a_goal_can_be_rejected_time_out_and_be_cancelled(sim):
    with pytest.raises(InputError, match="/count rejects the goal: it counts upwards"):
        sim.send_goal("/count", {"to": 0})
    goal = sim.send_goal("/count", {"to": 100})
    with pytest.raises(SimulationError, match=r"has not ended after 0\.5"):
        goal.wait(0.5)
    goal.cancel()
    assert (goal.status, goal.result.at) == ("canceled", 5)


def test_a_restore_revives_a_goal_and_a_reset_aborts_it(sim):
    goal = sim.send_goal("/count", {"to": 5})
    sim.run(0.2)
    snapshot = sim.snapshot()
    goal.wait()
    sim.restore(snapshot)
    assert (goal.status, goal.feedback.at, goal.wait().at, sim.time) == ("executing", 2, 5, 0.5)
    goal = sim.send_goal("/count", {"to": 5})
    sim.reset()
    assert goal.status == "aborted"


def test_a_claimed_joint_refuses_commands_until_it_is_let_go(sim):
    goal, table = sim.send_goal("/count", {"to": 1}), sim.model("table")
    for command in (lambda: table.joint("pivot").command(effort=1), lambda: table.joint_group().command(effort=[1])):
        with pytest.raises(InputError, match="claimed by the counter"):
            command()
    goal.wait()
    table.joint("pivot").command(effort=1)
    sim.step()
    assert table.joint("pivot").effort == 1
