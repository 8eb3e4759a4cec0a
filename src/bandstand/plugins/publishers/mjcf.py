"""The topics of a model's MJCF actuators and sensors."""

import re
import warnings
from dataclasses import dataclass
from functools import partial

from bandstand.core.plugin import Plugin
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.settings import setting
from bandstand.messages import Float64MultiArray
from bandstand.physics.mjcf_interface import mjcf_of
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class MjcfTopicsSettings:
    update_rate: float = setting(100.0, unit="Hz", at_least=0, doc="Messages a second. Zero is one on every step.")


class MjcfTopics(Plugin):
    """Takes a model's controls from a topic, and publishes them and its sensors' readings."""

    Settings = MjcfTopicsSettings
    settings: MjcfTopicsSettings

    def setup(self) -> None:
        if not (interface := mjcf_of(self.sim.runtime.engine)):
            return  # on an engine without MJCF's actuators and sensors, which is a finding
        rate, prefix, words = self.settings.update_rate, f"{self.model.name}::", UniqueNames()
        stem = "/model/" + "/model/".join(map(_word, self.model.name.split("::")))
        if len(self.model.controls()):
            self.subscribe(f"{stem}/ctrl", Float64MultiArray, self._take)
            self.provide(f"{stem}/ctrl_state", Float64MultiArray, self._controls, rate=rate)
        for name in (name for name in interface.sensors if name.rpartition("::")[0] == self.model.name):
            topic = f"{stem}/sensordata/{words.claim(_word(name.removeprefix(prefix)))}"
            self.provide(topic, Float64MultiArray, partial(self._reading, name), rate=rate)

    def _take(self, message: Float64MultiArray) -> None:
        try:
            self.model.ctrl = message.data
        except InputError as error:
            warnings.warn(f"{self.model.name} ignores a message on its topic ctrl: {error}", stacklevel=1)

    def _controls(self) -> Float64MultiArray:
        return Float64MultiArray(data=self.model.ctrl.copy())

    def _reading(self, name: str) -> Float64MultiArray | None:
        interface = mjcf_of(self.sim.runtime.engine)
        if not interface or name not in interface.sensors:  # what it measured has been removed
            return None
        return Float64MultiArray(data=interface.read_sensors([name])[0])


def _word(name: str) -> str:
    """Return a name as ROS allows it between two slashes."""
    return re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII)
