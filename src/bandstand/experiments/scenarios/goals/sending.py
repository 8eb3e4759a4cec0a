"""Sends a scenario's goals as their turns come, and judges each when it has ended."""

from collections.abc import Sequence
from math import inf

from bandstand.bridges.ros2.callers import CallingNode
from bandstand.bridges.ros2.node_lockstep import NodeError, NodeLockstep
from bandstand.bridges.ros2.transport import Discovery
from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.experiments.scenarios.expectations.base import JudgeContext, Judgement
from bandstand.experiments.scenarios.goals.requests import (
    ActionGoal,
    Answer,
    Navigation,
    Publication,
    Request,
    ServiceCall,
    joint_motion,
)
from bandstand.experiments.scenarios.goals.spec import GoalSpec
from bandstand.experiments.scenarios.goals.truth import Check, checks_of, robot_of
from bandstand.experiments.scenarios.timeline import located
from bandstand.geometry.pose import Pose
from bandstand.support.errors import suggest

_ROUNDING = 1e-9
_RESULTS = "/_action/get_result"


class ScenarioGoal:
    """One goal of one run.

    Attributes:
        judgement: What came of it, once it has ended.
    """

    def __init__(self, spec: GoalSpec, request: Request) -> None:
        self.spec, self.request = spec, request
        self.checks: list[Check] = []
        self.judgement: Judgement | None = None
        self.is_due = self.is_sent = False
        self._began, self._answered_at = 0.0, 0.0
        self._answer: Answer | None = None

    @property
    def expected(self) -> str:
        """What must come of it, in words."""
        limit = f" in {self.spec.timeout:g} s" if self.spec.timeout else ""
        truly = " and ".join(each.expected for each in self.checks)
        if self.spec.move_joints and len(self.checks) > 1:
            truly = f"each joint within {self.checks[0].within:g} of its position"
        return f"{self.request.expected}{limit}{f', leaving {truly}' if truly else ''}"

    def advance(self, now: float) -> None:
        """Do what is due at a time: send it, look for its answer, or check the truth."""
        request, self.is_due = self.request, True
        if not self.is_sent:
            if request.is_heard():
                request.send()
                self.is_sent, self._began = True, now
            else:
                request.was_early = True
            return
        if self._answer is None:
            self._began = self._began if request.is_taken_up else now
            self._answer, self._answered_at = request.answer() or self._timed_out(now), now
        if self._answer and now + _ROUNDING >= self._answered_at + self.spec.settle:
            self.judgement = self._judged(self._answer, now)

    def unfinished(self, now: float) -> Judgement:
        """Return the judgement of one that the run's end has cut short."""
        if not self.is_sent:
            return Judgement(False, "the run ended before its turn came", now, None, -1.0)
        return self._judged(Answer(False, "it was still under way at the run's end"), now)

    def _timed_out(self, now: float) -> Answer | None:
        if now + _ROUNDING < self._began + (self.spec.timeout or inf):
            return None
        self.request.cancel()
        return Answer(False, f"it had not ended after {self.spec.timeout:g} s")

    def _judged(self, answer: Answer, now: float) -> Judgement:
        misses = [each.miss() for each in self.checks]
        if not misses:
            return Judgement(answer.as_expected, answer.words, now, None, 1.0 if answer.as_expected else -1.0)
        worst = min(misses, key=lambda each: each.margin)
        happened = (
            f"{answer.words}, {'but in truth' if answer.as_expected and worst.margin < 0 else 'and'} {worst.words}"
        )
        margin = worst.margin if answer.as_expected else min(worst.margin, -1.0)
        value = (misses[0] if self.spec.navigate_to else worst).distance
        return Judgement(margin >= 0, happened, now, value if value < inf else None, margin)


class GoalSender:
    """A node that has its clients from before time starts, so that no goal's step hangs on discovery.

    Args:
        sim: The simulation.
        specs: The scenario's goals.
        map_origin: The pose in the world of the map on which Nav2 plans.
        discovery, lockstep: Those of the trial's nodes.
    """

    def __init__(
        self, sim: Simulation, specs: Sequence[GoalSpec], map_origin: Pose, discovery: Discovery, lockstep: NodeLockstep
    ) -> None:
        self._sim, self._map_origin, self._localised = sim, map_origin, set[str]()
        self._node = CallingNode("bandstand_goals", discovery, lockstep, self._attend)
        self.close = self._node.close
        self.goals: list[ScenarioGoal] = []
        try:
            for spec in specs:
                with located(spec.where(spec.kind)):
                    self.goals.append(ScenarioGoal(spec, self._request(spec)))
        except BaseException:
            self.close()
            raise

    def awaited(self) -> ScenarioGoal | None:
        """Return a goal that is due at time zero, and that nothing would yet hear."""
        due = (each for index, each in enumerate(self.goals) if each.spec.at == 0 or not (index or each.spec.at))
        return next((each for each in due if not each.request.is_heard()), None)

    def hint(self, goal: ScenarioGoal) -> str:
        """Return the names that may have been meant, for a goal that nothing hears."""
        if goal.spec.publish:
            return ""
        own = {each.request.name for each in self.goals if not each.request.is_heard()}
        names = self._node.services()
        if isinstance(goal.request, ActionGoal):
            names = [name.removesuffix(_RESULTS) for name in names if name.endswith(_RESULTS)]
        others = [name for name in names if name not in own]
        return suggest(goal.request.name, others) if others else ""

    def begin(self, context: JudgeContext) -> None:
        """Find what each goal's truth is about."""
        for goal in self.goals:
            with located(goal.spec.source):
                goal.checks = checks_of(goal.spec, context)
                if isinstance(goal.request, Navigation):
                    goal.request.robot = robot_of(goal.spec, context)

    def ended_at(self) -> float | None:
        """Return when the last goal ended, or None if one has not."""
        times = [each.judgement.time for each in self.goals if each.judgement]
        return max(times) if len(times) == len(self.goals) else None

    def doubt(self) -> str:
        """Return why the run may not repeat, if a goal gives a reason."""
        late = [each.request.name for each in self.goals if each.request.was_early and each.is_sent]
        return f"{late[0]} became ready only while time passed" if late else ""

    def finish(self) -> None:
        """Judge the goals that have not ended. If the nodes were too late for one, raise a `NodeError`."""
        now, left = self._sim.time, [each for each in self.goals if not each.judgement]
        for goal in left:
            name, source = goal.request.name, goal.spec.source
            if goal.is_due and not goal.is_sent and goal.request.was_early:
                raise NodeError(f"nothing listened on {name} in all of {now:g} s. {self.hint(goal)}".strip(), source)
            if goal.request.was_early and not goal.request.is_taken_up:
                raise NodeError(f"{name} accepted no goal in all of {now:g} s, so it never became active.", source)
        if left and (doubt := self.doubt()):
            remedy = "Raise 'duration', and give the goal a 'timeout' at which it fails"
            raise NodeError(f"{doubt}, which may have left a goal too little time. {remedy}.", left[0].spec.source)
        for goal in left:
            goal.judgement = goal.unfinished(now)

    def _request(self, spec: GoalSpec) -> Request:
        if spec.navigate_to:
            first = (namespace := absolute(spec.namespace)) not in self._localised
            self._localised.add(namespace)
            return Navigation(self._node, spec, self._sim, self._map_origin, first and spec.initial_pose)
        if spec.send_goal is not None:
            return ActionGoal(self._node, spec, absolute(spec.send_goal), spec.type, spec.goal or {})
        if spec.move_joints:
            return joint_motion(self._node, spec)
        return Publication(self._node, spec) if spec.call is None else ServiceCall(self._node, spec)

    def _attend(self) -> None:
        now, free = self._sim.time, True
        for goal in self.goals:
            if not goal.judgement and (free if goal.spec.at is None else now + _ROUNDING >= goal.spec.at):
                with located(goal.spec.source):
                    goal.advance(now)
            free = goal.judgement is not None
