"""A model's or a link's true pose and velocity, as odometry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, same, setting
from bandstand.geometry.pose import Pose, Vector, conjugate, multiply, rotate
from bandstand.messages import Odometry, TFMessage, Twist, Vector3
from bandstand.plugins.control.odometry import OdometryWriter
from bandstand.sensors.instrument import ERRORS, Instrument, InstrumentSettings
from bandstand.sensors.noise.model import Noise

_ZERO = (0.0, 0.0, 0.0)
_ZEROS = ("0 0 0", "0.0 0.0 0.0")


@dataclass(frozen=True, kw_only=True)
class TruthSettings(InstrumentSettings):
    gaussian_noise: float = setting(0.0, at_least=0, doc="The deviation of the white noise on every velocity.")


class _Truth(Instrument):
    """The base of plugins that publish true motion, with white noise on the velocities."""

    channels = tuple(f"{part}.{axis}" for part in ("linear", "angular") for axis in "xyz")
    settings: Any

    def described_noises(self) -> Mapping[str, Noise]:
        return dict.fromkeys(self.channels, Noise(stddev=self.settings.gaussian_noise))

    def writer(self, frame_id: str, child_frame_id: str) -> OdometryWriter:
        """Return a writer of odometry whose variances are those of the noise."""
        variances = (self.settings.gaussian_noise**2,) * 6
        return OdometryWriter(self, frame_id, child_frame_id, variances, variances)

    def twist(self, linear: Sequence[float], angular: Sequence[float]) -> Twist:
        """Return true velocities as a message, with their noise."""
        read = self.spoil(*linear, *angular)
        return Twist(Vector3(*read[:3]), Vector3(*read[3:]))


@dataclass(frozen=True, kw_only=True)
class OdometryPublisherSettings(TruthSettings):
    odom_frame: str = setting("{model}/odom", doc="The name that the world's frame goes by.")
    robot_base_frame: str = setting("{model}/base_footprint", doc="The name that the model's frame goes by.")
    update_rate: float = setting(50.0, tag="odom_publish_frequency", unit="Hz", at_least=0, doc="Zero is every step.")
    odom_topic: str = setting("/model/{model}/odometry", doc="Where it publishes.")
    odom_covariance_topic: str = setting("/model/{model}/odometry_with_covariance", doc="Likewise, with covariances.")
    tf_topic: str = setting("/model/{model}/pose", doc="Where the same pose is published as a transform.")
    dimensions: int = setting(
        2, at_least=2, at_most=3, doc="With 2, it leaves out height, climb, roll and pitch rates."
    )
    xyz_offset: Vector = setting(_ZERO, unit="m", doc="Of the frame that it measures, in the model's.")
    rpy_offset: Vector = setting(_ZERO, unit="rad", doc="Likewise.")


class OdometryPublisher(_Truth):
    """Publishes a model's true pose in the world, and its velocity in its own axes."""

    Settings = OdometryPublisherSettings
    spellings = (Spelling("gz-sim", "gz-sim-odometry-publisher-system", name="OdometryPublisher"),)
    settings: OdometryPublisherSettings

    def setup(self) -> None:
        settings, frames = self.settings, (self.settings.odom_frame, self.settings.robot_base_frame)
        self._offset = Pose.from_xyz_rpy(*settings.xyz_offset, *settings.rpy_offset)
        plain, with_covariance = OdometryWriter(self, *frames), self.writer(*frames)
        self.report(settings.odom_topic, Odometry, lambda: plain.odometry(*self._motion()))
        wide = self.report(settings.odom_covariance_topic, Odometry, lambda: with_covariance.odometry(*self._motion()))
        self.gz_types = {wide.topic: "OdometryWithCovariance"}
        self.report(settings.tf_topic, TFMessage, lambda: plain.transform(self._motion()[0]))

    def _motion(self) -> tuple[Pose, Twist]:
        state = self.model.motion(self._offset)
        if self.settings.dimensions == 3:
            return Pose(state.position, state.quaternion), self.twist(state.linear_velocity, state.angular_velocity)
        pose = Pose((*state.position[:2], 0.0), state.quaternion)
        level = Pose.from_xyz_rpy(yaw=pose.rpy[2]).wxyz
        forward, sideways, _ = rotate(conjugate(level), rotate(state.quaternion, state.linear_velocity))
        return pose, self.twist((forward, sideways, 0.0), (0.0, 0.0, state.angular_velocity[2]))


@dataclass(frozen=True, kw_only=True)
class P3dSettings(TruthSettings):
    body_name: str = setting(doc="The link that it measures.")
    frame_name: str = setting("world", doc="A link of the same model to measure from, or `world` or `map`.")
    topic: str = setting("odom", doc="Where it publishes.")
    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Zero is every step.")
    xyz_offset: Vector = setting(_ZERO, unit="m", doc="Added to the position, in the axes that it measures from.")
    rpy_offset: Vector = setting(_ZERO, unit="rad", doc="Turns the orientation, about those axes.")


class P3d(_Truth):
    """Publishes a link's true pose and velocity, both in the axes of the world or of another link."""

    Settings = P3dSettings
    spellings = (
        Spelling(
            "ROS 2",
            "libgazebo_ros_p3d.so",
            {
                "xyz_offsets": "xyz_offset",
                "rpy_offsets": "rpy_offset",
                **same("body_name", "frame_name", "update_rate", "xyz_offset", "rpy_offset", "gaussian_noise"),
                **ERRORS,
            },
        ),
        Spelling(
            "ROS 1",
            "libgazebo_ros_p3d.so",
            {
                "bodyName": "body_name",
                "frameName": "frame_name",
                "topicName": "topic",
                "updateRate": "update_rate",
                "xyzOffset": "xyz_offset",
                "rpyOffset": "rpy_offset",
                **dict.fromkeys(
                    ("xyzOffsets", "rpyOffsets"), NoEffect("Gazebo reads it only without the last s.", only=_ZEROS)
                ),
                "gaussianNoise": "gaussian_noise",
                **ERRORS,
            },
        ),
    )
    settings: P3dSettings

    def setup(self) -> None:
        settings, frame = self.settings, self.settings.frame_name
        self._link, self._reference = self.model.link(settings.body_name), None
        if frame.lstrip("/") not in ("world", "map"):
            self._reference = self.model.links.get(frame)
            if self._reference is None:
                message = f"{self.name} measures from {frame!r}, which is no link of its model, and so from the world."
                self.findings.repaired(self.source, message)
        self._turn = Pose.from_xyz_rpy(0, 0, 0, *settings.rpy_offset).wxyz
        self._writer = self.writer(frame, settings.body_name)
        self.report(settings.topic, Odometry, self._measure)

    def _measure(self) -> Odometry:
        link, reference = self._link, self._reference
        pose, linear, angular = link.pose, link.linear_velocity, link.angular_velocity
        if reference:
            pose, rotation = reference.pose.inverse() @ pose, reference.pose.rotation
            linear = (linear - reference.linear_velocity) @ rotation
            angular = (angular - reference.angular_velocity) @ rotation
        pose = Pose(np.add(pose.xyz, self.settings.xyz_offset), multiply(self._turn, pose.wxyz))
        return self._writer.odometry(pose, self.twist(linear.tolist(), angular.tolist()))
