"""The plugin that moves joints from the keyboard."""

from dataclasses import dataclass
from typing import Literal

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Int32
from bandstand.physics.commands import Gains
from bandstand.plugins.classic.names import KEY_PRESSES, classic_joint, classic_topic
from bandstand.plugins.joints.pid import Loop, command_sum, unlimited_gains
from bandstand.plugins.polling import EachStep


@dataclass(frozen=True, kw_only=True)
class KeyBinding:
    """A ``<map>`` element."""

    key: int = setting(tag="@key", doc="The key's code.")
    joint: str = setting(tag="@joint", doc="The joint that it moves.")
    type: Literal["position", "velocity", "force"] = setting(tag="@type", doc="What it commands.")
    scale: float = setting(tag="@scale", doc="The change of position, the velocity, or the effort for one step.")
    kp: float = setting(0.0, tag="@kp", doc="The proportional gain.")
    ki: float = setting(0.0, tag="@ki", doc="The integral gain.")
    kd: float = setting(0.0, tag="@kd", doc="The derivative gain.")

    def gains(self) -> Gains:
        """Return them as the engine takes them."""
        return unlimited_gains(self.kp, self.ki, self.kd)


@dataclass(frozen=True, kw_only=True)
class KeysToJointsSettings:
    map: tuple[KeyBinding, ...] = setting((), doc="It may repeat.")


@dataclass(slots=True)
class KeyedJoint:
    """What the keys have asked of one joint. The three add up."""

    position: Loop | None = None
    velocity: Loop | None = None
    push: float = 0.0
    pushed_on: int | None = None
    """The step in which the push acts."""


class KeysToJoints(Plugin):
    """Commands a joint for each key whose code comes as an `Int32` on `/gazebo/WORLD/keyboard/keypress`."""

    Settings = KeysToJointsSettings
    spellings = (Spelling("Classic", "libKeysToJointsPlugin.so"),)
    settings: KeysToJointsSettings
    state: dict[str, KeyedJoint]

    def setup(self) -> None:
        self._bindings = [(each, classic_joint(self.model, each.joint)) for each in self.settings.map]
        self.state = {joint.name: KeyedJoint() for _, joint in self._bindings}
        # A joint has one loop of each type, with the gains of the last key that names it.
        self._gains = {(joint.name, each.type): each.gains() for each, joint in self._bindings}
        self._pushes = EachStep(self, self._end_pushes, lambda: any(each.push for each in self.state.values()))
        self.subscribe(classic_topic(KEY_PRESSES), Int32, self._on_key)

    def restored(self) -> None:
        self._pushes.update()

    def _on_key(self, press: Int32) -> None:
        for binding, joint in (each for each in self._bindings if each[0].key == press.data):
            asked, gains = self.state[joint.name], self._gains[joint.name, binding.type]
            if binding.type == "position":
                asked.position = joint.position + binding.scale, gains
            elif binding.type == "velocity":
                asked.velocity = binding.scale, gains
            else:
                asked.push, asked.pushed_on = asked.push + binding.scale, self.sim.steps
            self._command(joint.name)
        self._pushes.update()

    def _end_pushes(self) -> None:
        for name, asked in self.state.items():
            if asked.push and asked.pushed_on != self.sim.steps:
                asked.push = 0.0
                self._command(name)

    def _command(self, name: str) -> None:
        asked = self.state[name]
        command_sum(self.sim.joint(name), self.sim.time, asked.position, asked.velocity, asked.push)
