"""An incremental encoder, as on a wheel."""

from dataclasses import dataclass
from functools import partial
from math import pi

import numpy as np

from bandstand.formats.settings import setting
from bandstand.messages import Int32, JointState
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class EncoderSettings(SensorSettings):
    resolution: float = setting(
        4096.0, tag="encoder/resolution", above=0, at_most=1e12, doc="Ticks a turn, or a metre of a prismatic joint."
    )


class Encoder(SensorPlugin):
    """Its joint's position in whole ticks, and its velocity. The count on `ticks` wraps as a 32-bit counter does."""

    types = ("encoder",)
    default_topic = "encoder"
    channels = ("position", "velocity")
    Settings = EncoderSettings

    def setup(self) -> None:
        joint = self.holding_joint()
        if joint is None or joint.type not in ("revolute", "continuous", "prismatic", "screw"):
            raise InputError(
                "an encoder belongs inside a revolute, continuous, prismatic or screw <joint>, or on its child."
            )
        self._joint, self._tick = joint, (1 if joint.type == "prismatic" else 2 * pi) / self.settings.resolution
        for outlet in self.outlets:
            self.output(outlet, JointState, partial(self.measure, outlet.frame_id))
            self.output(outlet, Int32, self._counter, f"{outlet.settings.topic}/ticks")

    def measure(self, frame_id: str) -> JointState:
        ticks, velocity = self._read()
        name = self._joint.description.name
        return JointState(self.header(frame_id), [name], np.array([ticks * self._tick]), np.array([velocity]))

    def _counter(self) -> Int32:
        return Int32((self._read()[0] + 2**31) % 2**32 - 2**31)

    def _read(self) -> tuple[int, float]:
        position, velocity = self.spoil(self._joint.position, self._joint.velocity)
        return round(position / self._tick), velocity
