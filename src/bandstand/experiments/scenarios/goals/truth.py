"""Checks a goal against the simulation's true state, whatever the nodes say of it."""

from math import remainder, tau
from typing import NamedTuple

import numpy as np

from bandstand.core.handles.frame import Frame
from bandstand.experiments.scenarios.events import full_name
from bandstand.experiments.scenarios.expectations.base import JudgeContext
from bandstand.experiments.scenarios.expectations.observables import Observable, Point, Setpoint, shown
from bandstand.experiments.scenarios.goals.spec import GoalSpec
from bandstand.support.errors import InputError

_WITHIN = {"navigate_to": 0.35, "move_joints": 0.01}
"""Nav2 stops within 0.25 m of a goal by its own estimate, which may be a little off."""


class Miss(NamedTuple):
    """How far something is from where it should be, with its margin and that in words."""

    distance: float
    margin: float
    words: str


class Check:
    """That something is `within` some distance of a place. With `is_heading`, whole turns do not count."""

    def __init__(
        self, context: JudgeContext, what: str, place: Point | str, within: float, *, is_heading: bool = False
    ) -> None:
        self.observable, self.within, self._is_heading = Observable(context, what), within, is_heading
        self._target = Setpoint(context, self.observable, place, "place")
        self._name = "its heading" if is_heading else what
        self._unit = " rad" if is_heading else self.observable.unit
        self.expected = f"{self._name} within {within:g}{self._unit} of {self._target.words}"

    def miss(self) -> Miss:
        """Measure it now."""
        target = np.array([self._target.other.read() if self._target.other else self._target.fixed], float)
        value = np.array([self.observable.read()], float)
        distance = float(self.observable.distances(value, target)[0])
        distance = abs(remainder(distance, tau)) if self._is_heading else distance
        words = f"{self._name} was at {shown(value[0, : target.shape[1]])}, {distance:.3g}{self._unit} away"
        return Miss(distance, 1 - distance / self.within, words)


def checks_of(spec: GoalSpec, context: JudgeContext) -> list[Check]:
    """Return what must be true once a goal has ended. One that is meant not to succeed need not have arrived."""
    within = spec.within or _WITHIN.get(spec.kind, 0.1)
    if spec.place is not None:
        return [Check(context, context.about(spec.what), spec.place, within)]
    if spec.outcome != "succeeded":
        return []
    if spec.navigate_to:
        checks = [Check(context, robot := robot_of(spec, context).name, spec.navigate_to[:2], within)]
        yaws = spec.navigate_to[2:]
        return checks + [Check(context, f"{robot}.rpy.yaw", yaw, spec.yaw_within, is_heading=True) for yaw in yaws]
    sim = context.timeline.sim
    scope = f"{sim.model(spec.what).name}::" if spec.what else ""
    joints = [each.name for each in sim.runtime.layout.joints]
    return [
        Check(context, f"{sim.joint(full_name(scope + name, joints)).name}.position", position, within)
        for name, position in (spec.move_joints or {}).items()
    ]


def robot_of(spec: GoalSpec, context: JudgeContext) -> Frame:
    """Return the frame that a navigation goal is to move."""
    observable = Observable(context, context.about(spec.what))
    if observable.signal or not observable.frame:
        raise InputError(f"'what' must be the model or the link that navigates, and {observable.name} is a signal.")
    return observable.frame
