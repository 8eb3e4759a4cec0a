"""The gripper action controllers, which close until they arrive, or stall on an object and go on squeezing it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar, Literal

import numpy as np

from bandstand.core.actions import Ending
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.messages import Action, JointState, Message
from bandstand.messages.control_msgs import GripperCommand, ParallelGripperCommand
from bandstand.plugins.ros2_control.controller import Controller, ControllerSettings
from bandstand.plugins.ros2_control.gains import read_gains
from bandstand.support.errors import InputError

QUICKEST_STROKE = 0.2
"""In seconds, where nothing gives a speed. Joints' own limits often allow a finger to cross an object in a step."""

log = logging.getLogger("bandstand")


@dataclass(frozen=True, kw_only=True)
class GripperSettings(ControllerSettings):
    joint: str = setting(doc="The driven joint. The other fingers mimic it.")
    interface_name: Literal["position", "effort"] = setting("position", doc="An effort interface needs `gains`.")
    goal_tolerance: float = setting(0.01, at_least=0, doc="Within this of its goal, it has arrived.")
    max_effort: float = setting(0.0, at_least=0, doc="For goals that give none. Zero is the joint's own limit.")
    max_velocity: float = setting(0.0, at_least=0, doc="Likewise.")
    max_effort_interface: str = setting("", doc="Under Gazebo's plugins, a position obeys `max_effort` only with this.")
    allow_stalling: bool = setting(False, doc="Whether a goal that stalls has succeeded.")
    stall_velocity_threshold: float = setting(0.001, at_least=0, doc="Below this speed it stands still.")
    stall_timeout: float = setting(1.0, unit="s", at_least=0, doc="After standing still for so long, it has stalled.")
    action_monitor_rate: float = setting(20.0, unit="Hz", above=0, doc="How often the goal is checked.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        name: NoEffect("Every simulated joint has them.")
        for name in ("state_interfaces", "command_interfaces", "max_velocity_interface")
    }


@dataclass(slots=True)
class GripperState:
    """The goal in progress, if there is one, and the time at which the fingers last moved."""

    goal: int | None = None
    position: float = 0.0
    max_effort: float = inf
    last_moved: float = 0.0


class GripperController(Controller):
    """Serves `~/gripper_cmd`."""

    Settings = GripperSettings
    action: ClassVar[type[Action]] = GripperCommand
    live = ("max_effort_interface",)
    settings: GripperSettings

    def configure(self) -> None:
        gains = self.parameters.take(f"gains.{self.parameters.text('joint')}")
        loop = read_gains(gains, self.manager.release, self.findings)
        super().configure()
        interface = self.settings.interface_name
        self._servo = self.take(self.settings.joint, interface, may_chain=interface == "position")
        self._joint = self._servo.joint
        self._gains = loop.gains() if interface == "effort" else None
        if self._gains and not self._gains.p:
            raise InputError(f"{self.name!r} needs 'gains.{self.settings.joint}.p'.", self.source)
        self._limits_effort = bool(
            self._gains or self.settings.max_effort_interface or not self.manager.settings.in_gazebo
        )
        self._has_warned = False

    def connect(self) -> None:
        self._server = self.serve_action("gripper_cmd", self.action, self._accept, self._cancel)
        self.every(self.settings.action_monitor_rate, self._monitor)

    def activate(self) -> None:
        self.state = GripperState()
        self._servo.command("position", self._joint.position, self._gains)

    def deactivate(self) -> None:
        self._finish("aborted")

    def _targets_of(self, goal: Any) -> tuple[float, float, float]:
        """Return a goal's position, greatest effort and greatest speed. Zero leaves a limit to the settings."""
        return goal.command.position, goal.command.max_effort, 0.0

    def _feedback(self) -> Message:
        return GripperCommand.Feedback(self._joint.position, self._joint.effort)

    def _result(self, stalled: bool, reached: bool) -> Message:
        return GripperCommand.Result(self._joint.position, self._joint.effort, stalled, reached)

    def _accept(self, number: int, goal: Any) -> None:
        position, effort, speed = self._targets_of(goal)
        axis, settings = self._joint.description.axes[0], self.settings
        effort = max(effort, 0.0) or settings.max_effort or inf
        if effort < inf and not self._limits_effort:
            self._warn_of_effort()
            effort = inf
        speed = abs(speed) or settings.max_velocity or (axis.upper - axis.lower) / QUICKEST_STROKE
        self._finish("canceled")
        self.state = GripperState(number, position, effort, self.sim.time)
        self._servo.command("position", position, self._gains, max_effort=effort, max_velocity=speed)

    def _warn_of_effort(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning(
                f"{self.name!r} commands positions, so as in Gazebo it squeezes with the joint's whole effort. "
                f"To have max_effort hold, give it 'max_effort_interface: {self.settings.joint}/effort'."
            )

    def _cancel(self, _: int) -> None:
        self._servo.command("position", self._joint.position, self._gains, max_effort=self.state.max_effort)
        self._finish("canceled")

    def _monitor(self) -> None:
        grip, settings, now = self.state, self.settings, self.sim.time
        if (goal := grip.goal) is None:
            return
        if abs(self._joint.velocity) > settings.stall_velocity_threshold:
            grip.last_moved = now
        if abs(grip.position - self._joint.position) < max(settings.goal_tolerance, 1e-9):
            self._finish("succeeded", reached=True)
        elif now - grip.last_moved > settings.stall_timeout:
            self._finish("succeeded" if settings.allow_stalling else "aborted", stalled=True)
        else:
            self._server.feedback(goal, self._feedback())

    def _finish(self, status: Ending, *, stalled: bool = False, reached: bool = False) -> None:
        goal, self.state.goal = self.state.goal, None
        if goal is not None:
            self._server.finish(goal, status, self._result(stalled, reached))


class ParallelGripperController(GripperController):
    """The same, with goals that are joint states."""

    action = ParallelGripperCommand
    read_only = ("joint", "action_monitor_rate")

    def _targets_of(self, goal: Any) -> tuple[float, float, float]:
        command, joint = goal.command, self.settings.joint
        if len(command.position) != 1 or command.name not in ([], [joint]):
            raise InputError(f"command needs one position, for the joint {joint!r}.")
        position, effort, speed = (
            float(next(iter(each), 0)) for each in (command.position, command.effort, command.velocity)
        )
        return position, effort, speed

    def _feedback(self) -> Message:
        return ParallelGripperCommand.Feedback(self._measure())

    def _result(self, stalled: bool, reached: bool) -> Message:
        return ParallelGripperCommand.Result(self._measure(), stalled, reached)

    def _measure(self) -> JointState:
        readings = np.array([[self._joint.position], [self._joint.velocity], [self._joint.effort]])
        return JointState(self.manager.header(), [self.settings.joint], *readings)
