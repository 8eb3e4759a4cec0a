"""ROS 1's older IMU, which is a plugin of the model and not a sensor."""

from dataclasses import dataclass

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, setting
from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.messages import Imu
from bandstand.sensors.imu import IMU_CHANNELS, ImuReadout
from bandstand.sensors.instrument import ERRORS, Instrument, InstrumentSettings
from bandstand.sensors.noise.model import Noise


@dataclass(frozen=True, kw_only=True)
class LinkImuSettings(InstrumentSettings):
    link: str = setting(doc="The link that it measures.")
    topic: str = setting("/default_imu", doc="Where it publishes.")
    frame_id: str = setting("", doc="For headers. By default, the link's name.")
    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="Samples a second. Zero is one on every step.")
    stddev: float = setting(0.0, at_least=0, doc="Of the white noise on every axis.")
    xyz_offset: Vector = setting((0.0, 0.0, 0.0), unit="m", doc="Where it sits on the link.")
    rpy_offset: Vector = setting((0.0, 0.0, 0.0), unit="rad", doc="How it is turned on the link.")


class LinkImu(Instrument):
    """Publishes a link's motion as an IMU would, with its orientation against the world."""

    channels = IMU_CHANNELS
    Settings = LinkImuSettings
    spellings = (
        Spelling(
            "ROS 1",
            "libgazebo_ros_imu.so",
            {
                **ERRORS,
                "bodyName": "link",
                "topicName": "topic",
                "frameName": "frame_id",
                "updateRate": "update_rate",
                "gaussianNoise": "stddev",
                "xyzOffset": "xyz_offset",
                "rpyOffset": "rpy_offset",
                "serviceName": NoEffect("The service that it names does nothing in Gazebo."),
            },
        ),
    )
    settings: LinkImuSettings

    def described_noises(self) -> dict[str, Noise]:
        return dict.fromkeys(self.channels, Noise(stddev=self.settings.stddev))

    def setup(self) -> None:
        settings, readout = self.settings, ImuReadout(self)
        link, frame_id = self.model.link(settings.link), settings.frame_id or settings.link
        link_from_imu = Pose.from_xyz_rpy(*settings.xyz_offset, *settings.rpy_offset)
        self.report(settings.topic, Imu, lambda: readout.message(link.motion(link_from_imu), IDENTITY.wxyz, frame_id))
