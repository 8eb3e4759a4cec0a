"""The inertial measurement unit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from math import pi
from typing import ClassVar, Literal

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, same, setting
from bandstand.geometry.pose import IDENTITY, Pose, Vector, multiply, rotate
from bandstand.geometry.pose import Quaternion as Rotation
from bandstand.messages import Imu, Quaternion, Vector3
from bandstand.physics.engine import FrameState
from bandstand.sensors.base import OutletSettings, SensorPlugin, SensorSettings
from bandstand.sensors.instrument import Instrument
from bandstand.sensors.noise.model import Noise

_EAST_NORTH_UP_FROM = {"ENU": (0, 0, 0), "NWU": (0, 0, pi / 2), "NED": (pi, 0, pi / 2)}
"""The roll, pitch and yaw of each geographic frame."""


@dataclass(frozen=True, kw_only=True)
class ImuSettings(SensorSettings):
    gyroscope_x: Noise | None = setting(None, tag="imu/angular_velocity/x/noise", unit="rad/s")
    gyroscope_y: Noise | None = setting(None, tag="imu/angular_velocity/y/noise", unit="rad/s")
    gyroscope_z: Noise | None = setting(None, tag="imu/angular_velocity/z/noise", unit="rad/s")
    accelerometer_x: Noise | None = setting(None, tag="imu/linear_acceleration/x/noise", unit="m/s²")
    accelerometer_y: Noise | None = setting(None, tag="imu/linear_acceleration/y/noise", unit="m/s²")
    accelerometer_z: Noise | None = setting(None, tag="imu/linear_acceleration/z/noise", unit="m/s²")
    gyroscope: Noise = setting(Noise(), tag="imu/noise/rate", unit="rad/s", doc="SDF 1.5's noise for all three axes.")
    accelerometer: Noise = setting(Noise(), tag="imu/noise/accel", unit="m/s²", doc="SDF 1.5's, likewise.")
    enable_orientation: bool = setting(True, tag="imu/enable_orientation", doc="Whether it reports an orientation.")
    localization: Literal["CUSTOM", "ENU", "NED", "NWU", "GRAV_UP", "GRAV_DOWN"] = setting(
        "CUSTOM", tag="imu/orientation_reference_frame/localization", doc="What its orientation is measured against."
    )
    custom_rpy: Vector = setting(
        (0.0, 0.0, 0.0), tag="imu/orientation_reference_frame/custom_rpy", unit="rad", doc="Turns a `CUSTOM` reference."
    )
    custom_parent: str = setting(
        "",
        tag="imu/orientation_reference_frame/custom_rpy/@parent_frame",
        doc="What it turns from: `world`, a link, or by default the sensor as it starts.",
    )
    gravity_x: Vector = setting(
        (1.0, 0.0, 0.0), tag="imu/orientation_reference_frame/grav_dir_x", doc="The x axis for `GRAV_UP`, `GRAV_DOWN`."
    )
    gravity_parent: str = setting(
        "", tag="imu/orientation_reference_frame/grav_dir_x/@parent_frame", doc="The frame of that axis, likewise."
    )
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        **SensorSettings.extra_parameters,
        "imu/topic": "topic",
        "imu/noise/type": NoEffect("There is no other.", only=("gaussian",)),
    }

    def noises(self) -> list[Noise]:
        """Return the noise of the gyroscope's x, y and z, and then of the accelerometer's."""
        gyroscope = (self.gyroscope_x, self.gyroscope_y, self.gyroscope_z)
        accelerometer = (self.accelerometer_x, self.accelerometer_y, self.accelerometer_z)
        return [axis or self.gyroscope for axis in gyroscope] + [axis or self.accelerometer for axis in accelerometer]


@dataclass(frozen=True, kw_only=True)
class ImuOutletSettings(OutletSettings):
    initial_orientation_as_reference: bool = setting(True, doc="If false, orientation is against the world's frame.")
    update_rate: float = setting(0.0, unit="Hz", at_least=0, doc="A rate below the sensor's own.")
    stddev: float = setting(0.0, at_least=0, doc="White noise on every axis, on top of the sensor's.")


IMU_CHANNELS = tuple(f"{quantity}.{axis}" for quantity in ("angular_velocity", "linear_acceleration") for axis in "xyz")


class ImuReadout:
    """Turns the motion of a frame into `Imu` messages: angular velocity, and acceleration less gravity."""

    def __init__(self, instrument: Instrument, *, has_orientation: bool = True) -> None:
        self._instrument, self._has_orientation = instrument, has_orientation
        self._noises: Mapping[str, Noise] | None = None

    def message(self, state: FrameState, reference: Rotation, frame_id: str) -> Imu:
        """`reference` is the rotation from the world to the frame that the orientation is measured against."""
        instrument = self._instrument
        wx, wy, wz = state.angular_velocity
        ax, ay, az = state.linear_acceleration
        w, x, y, z = quaternion = state.quaternion
        gx, gy, gz = rotate((w, -x, -y, -z), instrument.world.gravity)
        ax, ay, az = ax - gx, ay - gy, az - gz
        if not instrument.exact:
            wx, wy, wz, ax, ay, az = instrument.spoil(wx, wy, wz, ax, ay, az)
        if self._noises is not instrument.noises:
            self._find_covariances()
        w, x, y, z = multiply(reference, quaternion) if self._has_orientation else IDENTITY.wxyz
        of_orientation, of_rates, of_acceleration = self._covariances
        header, rates, acceleration = instrument.header(frame_id), Vector3(wx, wy, wz), Vector3(ax, ay, az)
        return Imu(header, Quaternion(x, y, z, w), of_orientation, rates, of_rates, acceleration, of_acceleration)

    def _find_covariances(self) -> None:
        self._noises = self._instrument.noises
        covariances = np.zeros((3, 9))
        covariances[1:, ::4] = np.reshape([noise.variance() for noise in self._noises.values()], (2, 3))
        covariances[0, 0] = 0 if self._has_orientation else -1
        covariances.flags.writeable = False
        self._covariances = tuple(covariances)


class ImuSensor(SensorPlugin):
    """A gyroscope and an accelerometer, which reads +g upwards at rest. Orientation is against its first pose."""

    types = ("imu",)
    default_topic = "imu"
    channels = IMU_CHANNELS
    Settings = ImuSettings
    OutletSettings = ImuOutletSettings
    spellings = (
        Spelling(
            "ROS 2",
            "libgazebo_ros_imu_sensor.so",
            {"frame_name": "frame_id", **same("initial_orientation_as_reference")},
            {"initial_orientation_as_reference": False},
        ),
        Spelling(
            "ROS 1",
            "libgazebo_ros_imu_sensor.so",
            {
                "topicName": "topic",
                "frameName": "frame_id",
                "updateRateHZ": "update_rate",
                "gaussianNoise": "stddev",
                "initialOrientationAsReference": "initial_orientation_as_reference",
                "bodyName": NoEffect("The sensor's own link is measured, as in Gazebo."),
                "xyzOffset": NoEffect("Gazebo does not use it."),
                "rpyOffset": NoEffect("It is zero.", only=("0 0 0", "0.0 0.0 0.0")),
            },
            {"topic": "imu_data", "update_rate": 1.0, "initial_orientation_as_reference": False},
        ),
    )
    settings: ImuSettings

    def described_noises(self) -> dict[str, Noise]:
        return dict(zip(IMU_CHANNELS, map(self.with_outlet_noise, self.settings.noises()), strict=True))

    def setup(self) -> None:
        self._readout = ImuReadout(self, has_orientation=self.settings.enable_orientation)
        for outlet in self.outlets:
            relative = outlet.settings.initial_orientation_as_reference
            self.output(outlet, Imu, partial(self._measure, relative, outlet.frame_id))

    def start(self) -> None:
        self.state = self._reference().inverse().wxyz

    def _measure(self, relative: bool, frame_id: str) -> Imu:
        return self._readout.message(self.frame.motion(), self.state if relative else IDENTITY.wxyz, frame_id)

    def _reference(self) -> Pose:
        settings, world = self.settings, self.world
        if settings.localization == "CUSTOM":
            return self._parent(settings.custom_parent) @ Pose.from_xyz_rpy(0, 0, 0, *settings.custom_rpy)
        if settings.localization in _EAST_NORTH_UP_FROM:
            world_from_east_north_up = Pose.from_xyz_rpy(yaw=-world.location.heading if world.location else 0)
            return world_from_east_north_up @ Pose.from_xyz_rpy(0, 0, 0, *_EAST_NORTH_UP_FROM[settings.localization])
        z = np.array(world.gravity) * (-1 if settings.localization == "GRAV_UP" else 1)
        y = np.cross(z, rotate(self._parent(settings.gravity_parent).wxyz, settings.gravity_x))
        if np.linalg.norm(y) < 1e-9:
            self.findings.repaired(
                self.source, f"{self.name} needs a <grav_dir_x> across gravity. It uses the world's."
            )
            return IDENTITY
        axes = np.array([np.cross(y, z), y, z])
        return Pose.from_matrix((axes / np.linalg.norm(axes, axis=1, keepdims=True)).T)

    def _parent(self, name: str) -> Pose:
        if name in ("", "world"):
            return IDENTITY if name else self.frame.pose
        return (self.model.link(name) if name in self.model.links else self.sim.link(name)).pose
