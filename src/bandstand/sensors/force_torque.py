"""The force-torque sensor, which measures the wrench that a joint carries."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from bandstand.core.handles.joint import Joint
from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.messages import Vector3, Wrench, WrenchStamped
from bandstand.sensors.base import SensorPlugin, SensorSettings
from bandstand.sensors.instrument import Instrument
from bandstand.sensors.noise.model import QUIET, Noise

WRENCH_CHANNELS = tuple(f"{part}.{axis}" for part in ("force", "torque") for axis in "xyz")


def carried(joint: Joint, point: Array | None = None) -> Array:
    """Return the force and torque of a joint's parent on its child, as 2×3 in the world's axes.

    The torque is about a point in the world, which is by default the joint's origin.
    """
    pose = joint.pose
    wrench: Array = np.array(joint.wrench) @ pose.rotation.T
    if point is not None:
        wrench[1] += np.cross(pose.position - point, wrench[0])
    return wrench


def wrench_message(instrument: Instrument, frame_id: str, wrench: Array, axes: Pose) -> WrenchStamped:
    """Report a wrench that is given in the world's axes in those of a frame."""
    values = instrument.spoil(*(wrench @ axes.rotation + 0.0).ravel().tolist())
    return WrenchStamped(instrument.header(frame_id), Wrench(Vector3(*values[:3]), Vector3(*values[3:])))


@dataclass(frozen=True, kw_only=True)
class ForceTorqueSettings(SensorSettings):
    frame: Literal["child", "parent", "sensor"] = setting("child", tag="force_torque/frame", doc="Whose axes it uses.")
    direction: Literal["child_to_parent", "parent_to_child"] = setting(
        "child_to_parent", tag="force_torque/measure_direction", doc="Which link's push on the other it reports."
    )
    force_x: Noise = setting(QUIET, tag="force_torque/force/x/noise", unit="N")
    force_y: Noise = setting(QUIET, tag="force_torque/force/y/noise", unit="N")
    force_z: Noise = setting(QUIET, tag="force_torque/force/z/noise", unit="N")
    torque_x: Noise = setting(QUIET, tag="force_torque/torque/x/noise", unit="N m")
    torque_y: Noise = setting(QUIET, tag="force_torque/torque/y/noise", unit="N m")
    torque_z: Noise = setting(QUIET, tag="force_torque/torque/z/noise", unit="N m")


class ForceTorque(SensorPlugin):
    """The wrench in its joint, about its own origin as in gz-sim, or about the joint's as in Gazebo Classic."""

    types = ("force_torque",)
    default_topic, classic_topic = "forcetorque", "wrench"
    channels = WRENCH_CHANNELS
    Settings = ForceTorqueSettings
    settings: ForceTorqueSettings

    def described_noises(self) -> dict[str, Noise]:
        return {channel: getattr(self.settings, channel.replace(".", "_")) for channel in self.channels}

    def setup(self) -> None:
        self._link, self._joint = self.frame.link, self.holding_joint()
        if self.frame.joint is None:
            instead = f"joint {self._joint.name!r}, which holds its link" if self._joint else "what touches its link"
            self.findings.repaired(self.source, f"{self.name} belongs inside a <joint>. It measures {instead}.")
        for outlet in self.outlets:
            self.output(outlet, WrenchStamped, partial(self._wrench, outlet.frame_id, outlet.dialect == "Classic"))

    def _wrench(self, frame_id: str, about_joint: bool) -> WrenchStamped:
        settings, joint, pose = self.settings, self._joint, self.frame.pose
        wrench = carried(joint, None if about_joint else pose.position) if joint else self._support(pose.position)
        if settings.frame != "sensor":
            link = joint.parent if joint and settings.frame == "parent" else self._link
            pose = link.pose if link else IDENTITY
        return wrench_message(self, frame_id, wrench if settings.direction == "parent_to_child" else -wrench, pose)

    def _support(self, point: Array) -> Array:
        """Return the wrench of all that touches a free link, which stands in for its parent."""
        wrench = np.zeros((2, 3))
        for contact in self._link.contacts() if self._link else ():
            wrench += np.array([contact.force, contact.torque + np.cross(contact.position - point, contact.force)])
        return wrench
