"""The force and torque in a joint or on a link, as ``gazebo_ros`` publishes them."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages import WrenchStamped
from bandstand.sensors.force_torque import WRENCH_CHANNELS, carried, wrench_message
from bandstand.sensors.instrument import ERRORS, Instrument, InstrumentSettings
from bandstand.sensors.noise.model import Noise
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class WrenchSettings(InstrumentSettings):
    joint: str = setting("", doc="Measures the child's push on the parent, in the child's axes, about the joint.")
    link: str = setting("", doc="Or measures the sum of all that acts on a link, about its centre of mass.")
    topic: str = setting("wrench", doc="Where it publishes.")
    frame_id: str = setting("", doc="For a link's headers, `world` by default. Its axes are used, if it is a link.")
    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Samples a second. Zero is one on every step.")
    stddev: float = setting(0.0, at_least=0, doc="Of the white noise on every axis.")


_ROS_1 = {**ERRORS, "topicName": "topic", "updateRate": "update_rate", "gaussianNoise": "stddev"}


class WrenchPublisher(Instrument):
    """Publishes the wrench that a joint carries, or the net wrench on a link."""

    channels = WRENCH_CHANNELS
    Settings = WrenchSettings
    spellings = (
        Spelling(
            "ROS 2",
            "libgazebo_ros_ft_sensor.so",
            {
                **ERRORS,
                "joint_name": "joint",
                "body_name": "link",
                "frame_name": "frame_id",
                "gaussian_noise": "stddev",
                **same("update_rate"),
            },
        ),
        Spelling("ROS 1", "libgazebo_ros_ft_sensor.so", {**_ROS_1, "jointName": "joint"}),
        Spelling("ROS 1", "libgazebo_ros_f3d.so", {**_ROS_1, "bodyName": "link", "frameName": "frame_id"}),
    )
    settings: WrenchSettings

    def described_noises(self) -> dict[str, Noise]:
        return dict.fromkeys(self.channels, Noise(stddev=self.settings.stddev))

    def setup(self) -> None:
        settings = self.settings
        if settings.link:
            if settings.joint:
                self.findings.ignored(self.source, f"{self.name} names a link and a joint. It measures the link.")
            frame_id = settings.frame_id or "world"
            axes = self.model.links.get(frame_id.lstrip("/"))
            measure = partial(self._on_link, self.model.link(settings.link), frame_id, axes)
        elif settings.joint:
            if settings.frame_id:
                self.findings.ignored(self.source, f"{self.name} reports in its joint's child, not in <frame_name>.")
            measure = partial(self._in_joint, self.model.joint(settings.joint))
        else:
            raise InputError("it names nothing to measure. Give it a <joint_name> or a <body_name>.")
        self.report(settings.topic, WrenchStamped, measure)

    def _in_joint(self, joint: Joint) -> WrenchStamped:
        child = joint.child
        return wrench_message(self, joint.description.child, -carried(joint), child.pose if child else IDENTITY)

    def _on_link(self, link: Link, frame_id: str, axes: Link | None) -> WrenchStamped:
        """Newton's and Euler's equations: m a, and I α + ω × I ω."""
        inertial = link.description.inertial
        motion, tensor = link.motion(Pose(inertial.center)), inertial.tensor
        torque = tensor @ motion.angular_acceleration + np.cross(
            motion.angular_velocity, tensor @ motion.angular_velocity
        )
        wrench = np.array([inertial.mass * np.array(motion.linear_acceleration), torque]) @ link.pose.rotation.T
        return wrench_message(self, frame_id, wrench, axes.pose if axes else IDENTITY)
