"""Wireless networks and RFID."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import dist, inf, log10, pi
from typing import TypeVar

import numpy as np

from bandstand.formats.settings import setting
from bandstand.geometry.pose import Pose
from bandstand.messages.bandstand_msgs import sensing
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.sensors.noise.parameters import ErrorSettings
from bandstand.sensors.ray_casting import looking_past
from bandstand.support.errors import InputError

S = TypeVar("S", bound=SensorPlugin)

_SPEED_OF_LIGHT = 299_792_458.0
_THINNEST_WALL = 1e-3
_MOST_SURFACES = 200


def _working(sensor: SensorPlugin, kind: type[S]) -> Iterator[S]:
    return (each for each in sensor.sim.plugins.values() if isinstance(each, kind) and not each.dead)


@dataclass(frozen=True, kw_only=True)
class TransceiverSettings(SensorSettings):
    essid: str = setting("wireless", tag="transceiver/essid", doc="The name of a transmitter's network.")
    frequency: float = setting(2442.0, tag="transceiver/frequency", unit="MHz", above=0, doc="A transmitter's.")
    power: float = setting(14.5, tag="transceiver/power", unit="dBm", doc="A transmitter's.")
    gain: float = setting(2.5, tag="transceiver/gain", unit="dBi", doc="Of the antenna, alike in all directions.")
    min_frequency: float = setting(2412.0, tag="transceiver/min_frequency", unit="MHz", above=0, doc="A receiver's.")
    max_frequency: float = setting(2484.0, tag="transceiver/max_frequency", unit="MHz", above=0, doc="Likewise.")
    sensitivity: float = setting(-90.0, tag="transceiver/sensitivity", unit="dBm", doc="The least that it hears.")


@dataclass(frozen=True, kw_only=True)
class WirelessErrors(ErrorSettings):
    """How a signal fades with distance and behind obstacles."""

    path_loss_exponent: float = setting(2.0, at_least=0, at_most=20, doc="2 is free space. Gazebo Classic takes 6.")
    wall_loss: float = setting(6.0, unit="dB", at_least=0, doc="For each solid in the way.")


class WirelessTransmitter(SensorPlugin):
    """An access point. It has no topic: receivers hear it, unless it is dead."""

    types = classic_types = ("wireless_transmitter",)
    Settings = TransceiverSettings

    def setup(self) -> None:
        pass


class WirelessReceiver(SensorPlugin):
    """The networks that it hears, at power + gains − 20 log(4π / λ) − 10 n log(distance) − walls × wall loss."""

    types = classic_types = ("wireless_receiver",)
    default_topic = "transceiver"
    channels = ("signal_level",)
    message_type = sensing.WirelessNodes
    Settings = TransceiverSettings
    Errors = WirelessErrors
    settings: TransceiverSettings

    def setup(self) -> None:
        if self.settings.min_frequency > self.settings.max_frequency:
            raise InputError("its <min_frequency> is above its <max_frequency>, so it would hear nothing.")
        super().setup()

    def measure(self, frame_id: str) -> sensing.WirelessNodes:
        settings, heard = self.settings, []
        for transmitter in _working(self, WirelessTransmitter):
            if settings.min_frequency <= (frequency := transmitter.settings.frequency) <= settings.max_frequency:
                (level,) = self.spoil(self._level(transmitter), stream=transmitter.name)
                if level >= settings.sensitivity:
                    heard.append(sensing.WirelessNode(transmitter.settings.essid, frequency, level))
        return sensing.WirelessNodes(self.header(frame_id), heard)

    def _level(self, transmitter: WirelessTransmitter) -> float:
        sent: TransceiverSettings = transmitter.settings
        errors: WirelessErrors = self.error_settings
        distance = max(dist(self.frame.pose.xyz, transmitter.frame.pose.xyz), 1.0)
        first_metre = 20 * log10(4 * pi * sent.frequency * 1e6 / _SPEED_OF_LIGHT)
        walls = errors.wall_loss and errors.wall_loss * self._walls(transmitter)
        loss = first_metre + 10 * errors.path_loss_exponent * log10(distance) + walls
        return sent.power + sent.gain + self.settings.gain - loss

    def _walls(self, transmitter: WirelessTransmitter) -> int:
        """Count the solids on the straight line, each of which the line enters and leaves."""
        start = self.frame.pose.position
        line = transmitter.frame.pose.position - start
        if (length := float(np.linalg.norm(line))) < _THINNEST_WALL:
            return 0
        origin, direction, reached, surfaces = Pose(start), (line / length)[None].astype(np.float32), 0.0, 0
        with looking_past(self.sim, self.frame, transmitter.frame) as caster:
            while surfaces < _MOST_SURFACES:
                reached = float(caster.cast(origin, direction, reached + _THINNEST_WALL, length - _THINNEST_WALL)[0])
                if reached == inf:
                    break
                surfaces += 1
        return (surfaces + 1) // 2


class RfidTag(SensorPlugin):
    """A tag, known by its scoped name. It has no topic: readers find it, unless it is dead."""

    types = classic_types = ("rfidtag",)

    def setup(self) -> None:
        pass


@dataclass(frozen=True, kw_only=True)
class RfidSettings(SensorSettings):
    range: float = setting(5.0, tag="bandstand:range", unit="m", above=0, doc="The default is Gazebo Classic's.")


class RfidReader(SensorPlugin):
    """The tags within its range, through anything, nearest first."""

    types = classic_types = ("rfid",)
    default_topic = "rfid"
    channels = ("distance",)
    message_type = sensing.RfidTags
    Settings = RfidSettings

    def measure(self, frame_id: str) -> sensing.RfidTags:
        here, found = self.frame.pose.xyz, []
        for tag in _working(self, RfidTag):
            (distance,) = self.spoil(dist(here, tag.frame.pose.xyz), stream=tag.name)
            if distance <= self.settings.range:
                found.append(sensing.RfidTag(tag.name, max(distance, 0.0)))
        return sensing.RfidTags(self.header(frame_id), sorted(found, key=lambda tag: tag.distance))
