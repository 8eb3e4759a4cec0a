"""The plugin that moves joints from the keyboard."""

from dataclasses import dataclass
from typing import Literal

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.messages import Int32
from bandstand.physics.commands import Gains
from bandstand.plugins.classic.names import KEY_PRESSES, classic_joint, classic_topic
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


@dataclass(frozen=True, kw_only=True)
class KeysToJointsSettings:
    map: tuple[KeyBinding, ...] = setting((), doc="It may repeat.")


class KeysToJoints(Plugin):
    """Commands a joint for each key whose code comes as an `Int32` on `/gazebo/WORLD/keyboard/keypress`."""

    Settings = KeysToJointsSettings
    spellings = (Spelling("Classic", "libKeysToJointsPlugin.so"),)
    settings: KeysToJointsSettings
    state: dict[str, int]
    """For each joint that a key is pushing, the step after which that ends."""

    def setup(self) -> None:
        self.state, self._pushes = {}, EachStep(self, self._end_pushes, lambda: bool(self.state))
        self._bindings = [(each, classic_joint(self.model, each.joint)) for each in self.settings.map]
        self.subscribe(classic_topic(KEY_PRESSES), Int32, self._on_key)

    def restored(self) -> None:
        self._pushes.update()

    def _on_key(self, press: Int32) -> None:
        for binding, joint in (each for each in self._bindings if each[0].key == press.data):
            gains = Gains(p=binding.kp, i=binding.ki, d=binding.kd)
            self.state.pop(joint.name, None)
            if binding.type == "position":
                joint.command(position=joint.position + binding.scale, gains=gains)
            elif binding.type == "velocity":
                joint.command(velocity=binding.scale, gains=gains)
            else:
                joint.command(effort=binding.scale)
                self.state[joint.name] = self.sim.steps + 1
        self._pushes.update()

    def _end_pushes(self) -> None:
        for name in [name for name, last in self.state.items() if last <= self.sim.steps]:
            self.sim.joint(name).release()
            del self.state[name]
