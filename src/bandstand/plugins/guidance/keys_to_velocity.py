"""The plugin that drives a vehicle from the keyboard."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.messages import Int32, Twist, Vector3
from bandstand.plugins.classic.names import KEY_PRESSES, classic_topic


@dataclass(frozen=True, kw_only=True)
class KeyControls:
    """The codes of the keys, each of which may repeat."""

    stop: tuple[int, ...] = setting((), doc="By default, Enter (13) and the space bar (32).")
    accelerate: tuple[int, ...] = setting((), doc="By default, the up arrow (38 and 16777235).")
    decelerate: tuple[int, ...] = setting((), doc="By default, the down arrow (40 and 16777237).")
    left: tuple[int, ...] = setting((), doc="It lowers the turn rate. By default, the left arrow (37 and 16777234).")
    right: tuple[int, ...] = setting((), doc="It raises it. By default, the right arrow (39 and 16777236).")


_ARROWS = KeyControls(
    stop=(13, 32), accelerate=(38, 16777235), decelerate=(40, 16777237), left=(37, 16777234), right=(39, 16777236)
)


@dataclass(frozen=True, kw_only=True)
class KeysToVelocitySettings:
    cmd_vel_topic: str = setting("~/cmd_vel", doc="Where it publishes a `Twist`. `~` is `/gazebo/WORLD`.")
    max_linear_vel: float = setting(1.0, unit="m/s", doc="The greatest speed.")
    min_linear_vel: float | None = setting(None, unit="m/s", doc="The least. By default, as fast backwards.")
    max_angular_vel: float = setting(1.0, unit="rad/s", at_least=0, doc="The greatest turn rate, either way.")
    linear_increment: float = setting(0.5, unit="m/s", doc="For each press.")
    angular_increment: float = setting(0.5, unit="rad/s", doc="For each press.")
    key_controls: KeyControls = setting(KeyControls(), doc="If it names any key, none has its default.")
    extra_parameters: ClassVar[dict[str, Meaning]] = {"publish_as_twist": NoEffect("Every drive takes a `Twist`.")}


class KeysToVelocity(Plugin):
    """Changes a velocity command with each key whose code comes as an `Int32` on `/gazebo/WORLD/keyboard/keypress`."""

    Settings = KeysToVelocitySettings
    spellings = (Spelling("Classic", "libKeysToCmdVelPlugin.so"),)
    settings: KeysToVelocitySettings
    state: tuple[float, float]
    """The speed and the turn rate."""

    def setup(self) -> None:
        settings, self.state = self.settings, (0.0, 0.0)
        self._keys = _ARROWS if settings.key_controls == KeyControls() else settings.key_controls
        self._velocity = self.advertise(classic_topic(settings.cmd_vel_topic), Twist)
        self.subscribe(classic_topic(KEY_PRESSES), Int32, self._on_key)

    def _on_key(self, press: Int32) -> None:
        settings, keys, key, (speed, turn) = self.settings, self._keys, press.data, self.state
        faster, rightward = (
            (key in keys.accelerate) - (key in keys.decelerate),
            (key in keys.right) - (key in keys.left),
        )
        if key in keys.stop:
            speed = turn = 0.0
        elif faster or rightward:
            least = -settings.max_linear_vel if settings.min_linear_vel is None else settings.min_linear_vel
            speed = (
                np.clip(speed + faster * settings.linear_increment, least, settings.max_linear_vel) if faster else speed
            )
            turn = np.clip(
                turn + rightward * settings.angular_increment, -settings.max_angular_vel, settings.max_angular_vel
            )
        else:
            return
        self.state = (float(speed), float(turn))
        self._velocity.publish(Twist(Vector3(x=self.state[0]), Vector3(z=self.state[1])))
