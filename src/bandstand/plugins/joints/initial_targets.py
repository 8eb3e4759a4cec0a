"""Gazebo Classic's way to give joints a standing target."""

import re
from dataclasses import dataclass
from typing import Literal

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Vector
from bandstand.plugins.joints.pid import Loop, PidSettings, command_sum
from bandstand.support.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class JointTarget:
    """A ``<controller>`` element."""

    type: Literal["force", "position", "velocity"] = setting(tag="@type", doc="What the target is.")
    joint: tuple[str, ...] = setting(doc="A joint's name, or a regular expression for several. It may repeat.")
    target: float = setting(0.0, doc="The effort, position or velocity.")
    pid_gains: Vector = setting((1.0, 0.1, 0.01), doc="The proportional, integral and derivative gains.")

    def loop(self) -> Loop:
        """Return the target with its gains."""
        p, i, d = self.pid_gains
        return self.target, PidSettings(p_gain=p, i_gain=i, d_gain=d).gains()


@dataclass(frozen=True, kw_only=True)
class HeldJointsSettings:
    controller: tuple[JointTarget, ...] = setting((), doc="It may repeat.")


class HeldJoints(Plugin):
    """Holds joints at a position or velocity by PID, or applies a constant effort. On one joint the three add up."""

    Settings = HeldJointsSettings
    spellings = (Spelling("Classic", "libJointControlPlugin.so"),)
    settings: HeldJointsSettings

    def setup(self) -> None:
        self._targets: dict[str, dict[str, JointTarget]] = {}
        for controller in self.settings.controller:
            for name in (name for pattern in controller.joint for name in self._matching(pattern)):
                self._targets.setdefault(name, {})[controller.type] = controller
        for name, targets in self._targets.items():
            if "position" in targets and "velocity" in targets and any(targets["velocity"].pid_gains[1:]):
                message = f"joint {name!r} also has a position loop, so its velocity loop is only proportional."
                self.findings.approximated(self.source, message)

    def start(self) -> None:
        for name, targets in self._targets.items():
            position, velocity = (
                targets[kind].loop() if kind in targets else None for kind in ("position", "velocity")
            )
            effort = targets["force"].target if "force" in targets else 0.0
            command_sum(self.model.joint(name), self.sim.time, position, velocity, effort)

    def _matching(self, pattern: str) -> list[str]:
        movable = [name for name, joint in self.model.joints.items() if joint.type not in ("fixed", "ball", "floating")]
        try:
            names = [name for name in movable if re.fullmatch(pattern, name)]
        except re.error as error:
            raise InputError(f"<joint> {pattern!r} is not a regular expression: {error}.") from None
        if not names:
            raise InputError(f"no movable joint matches {pattern!r}. {suggest(pattern, movable)}")
        return names
