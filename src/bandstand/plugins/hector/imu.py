"""Hector's IMU, whose biases also tilt the orientation that it reports."""

from dataclasses import dataclass
from functools import partial
from math import cos, hypot, sin
from typing import Any

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Unread, setting
from bandstand.geometry.pose import Array, Pose, Vector, conjugate, multiply, rotate
from bandstand.messages import Imu, Quaternion, Vector3
from bandstand.messages.hector_gazebo_plugins import SetBias
from bandstand.messages.std_srvs import Empty
from bandstand.plugins.hector.base import PARAMETERS, HectorSensor, HectorSettings, error_parameters, error_term
from bandstand.sensors.imu import IMU_CHANNELS
from bandstand.sensors.noise.model import Noise


@dataclass(frozen=True, kw_only=True)
class HectorImuSettings(HectorSettings):
    bias_topic: str | None = setting(None, doc="Where its biases are published as an `Imu`. By default, `TOPIC/bias`.")
    service: str | None = setting(None, doc="Zeroes the gyroscope's drift. By default, `TOPIC/calibrate`.")
    rpy_offset: Vector = setting((0.0, 0.0, 0.0), unit="rad", doc="How it is turned on the link.")
    stddev: float = setting(0.0, at_least=0, doc="If not zero, the white noise of both accelerations and rates.")
    rate_offset: Vector = setting(**error_term("offset", "rad/s"))
    rate_drift: Vector = setting(**error_term("drift", "rad/s"))
    rate_drift_frequency: Vector = setting(**error_term("drift_frequency"))
    rate_gaussian_noise: Vector = setting(**error_term("gaussian_noise", "rad/s"))
    rate_scale_error: Vector = setting(**error_term("scale_error"))
    accel_offset: Vector = setting(**error_term("offset", "m/s²"))
    accel_drift: Vector = setting(**error_term("drift", "m/s²"))
    accel_drift_frequency: Vector = setting(**error_term("drift_frequency"))
    accel_gaussian_noise: Vector = setting(**error_term("gaussian_noise", "m/s²"))
    accel_scale_error: Vector = setting(**error_term("scale_error"))
    yaw_offset: Vector = setting(**error_term("offset", "rad"))
    yaw_drift: Vector = setting(**error_term("drift", "rad"))
    yaw_drift_frequency: Vector = setting(**error_term("drift_frequency"))
    yaw_gaussian_noise: Vector = setting(**error_term("gaussian_noise", "rad"))
    yaw_scale_error: Vector = setting(**error_term("scale_error"))


_ZEROS = ("0", "0.0", "0 0 0", "0.0 0.0 0.0")
_OLD = ("Offset", "Drift", "DriftFrequency", "GaussianNoise")


class HectorImu(HectorSensor):
    """Publishes a link's motion with drifting biases, and its orientation against the world.

    The accelerometer's bias tilts that orientation, and the yaw's turns it. The yaw's white noise is only reported, as
    a covariance. `TOPIC/set_accel_bias` and `TOPIC/set_rate_bias` set the drifts.
    """

    channels, groups = IMU_CHANNELS, ("rate", "accel", "yaw")
    Settings = HectorImuSettings
    spellings = (
        Spelling(
            "ROS 1",
            "libhector_gazebo_ros_imu.so",
            {
                **PARAMETERS,
                "biasTopicName": "bias_topic",
                "serviceName": "service",
                "rpyOffset": "rpy_offset",
                "xyzOffset": Unread("It measures at the link's origin.", only=_ZEROS),
                "gaussianNoise": "stddev",
                **{path: meaning for group in groups for path, meaning in error_parameters(group).items()},
                "yawScaleError": Unread("It scales nothing.", only=("1", "1.0")),
                **{f"heading{term}": Unread(f"Write `<yaw{term}>`.", only=_ZEROS) for term in _OLD},
            },
            {"topic": "imu"},
        ),
    )
    settings: HectorImuSettings

    def described_noises(self) -> dict[str, Noise]:
        for model in (self.models["rate"], self.models["accel"]) if self.settings.stddev else ():
            model.white = np.full(3, self.settings.stddev)
        return super().described_noises()

    def connect(self) -> None:
        settings, topic = self.settings, self.settings.topic
        self._link_from_imu = Pose.from_xyz_rpy(0, 0, 0, *settings.rpy_offset)
        if topic:
            self.report(topic, Imu, self._measure)
        if bias_topic := (topic and f"{topic}/bias") if settings.bias_topic is None else settings.bias_topic:
            self.provide(bias_topic, Imu, self._measure_biases, rate=settings.update_rate)
        calibrate = f"{topic}/calibrate" if settings.service is None else settings.service
        services: dict[str, tuple[Any, Any]] = {
            calibrate: (Empty, self._calibrate),
            **{f"{topic}/set_{group}_bias": (SetBias, partial(self._set_bias, group)) for group in ("accel", "rate")},
        }
        for name, (kind, handler) in services.items():
            if name and self.resolve(name) not in self.sim.services:  # as in ROS 1, the first to offer one has it
                self.serve(name, kind, handler)

    def _calibrate(self, _: Empty.Request) -> Empty.Response:
        self.models["rate"].set((0.0, 0.0, 0.0))
        return Empty.Response()

    def _set_bias(self, group: str, request: SetBias.Request) -> SetBias.Response:
        self.models[group].set(request.bias.xyz)
        return SetBias.Response()

    def _bias(self, group: str) -> Array:
        bias: Array = self.models[group].present() + self.models[group].offset
        return bias

    def _orientation_error(self, world_from_imu: tuple[float, float, float, float]) -> Pose:
        """A filter that levels itself by gravity takes a horizontal bias b for a tilt of b / g."""
        x, y, _ = rotate(world_from_imu, tuple(self._bias("accel")))
        half, twice_g = self._bias("yaw")[0] / 2, 2 * hypot(*self.world.gravity) or np.inf
        return Pose(quaternion=multiply((cos(half), 0.0, 0.0, sin(half)), (1.0, y / twice_g, -x / twice_g, 0.0)))

    def _measure(self) -> Imu:
        motion, gravity = self.link.motion(self._link_from_imu), self.world.gravity
        felt = np.subtract(motion.linear_acceleration, rotate(conjugate(motion.quaternion), gravity))
        drifts = np.concatenate([self.models["rate"].present(), self.models["accel"].present()])
        values = (self.spoil(*motion.angular_velocity, *felt.tolist()) + drifts).tolist()
        w, x, y, z = multiply(self._orientation_error(motion.quaternion).wxyz, motion.quaternion)
        of_rates, of_acceleration = np.reshape([noise.variance() for noise in self.noises.values()], (2, 3))
        of_tilt = of_acceleration[:2] / hypot(*gravity) ** 2 if any(gravity) else (-1.0, -1.0)
        return Imu(
            self.header(self.frame_id),
            Quaternion(x, y, z, w),
            np.diag([*of_tilt, self.models["yaw"].white[0] ** 2]).ravel(),
            Vector3(*values[:3]),
            np.diag(of_rates).ravel(),
            Vector3(*values[3:]),
            np.diag(of_acceleration).ravel(),
        )

    def _measure_biases(self) -> Imu:
        w, x, y, z = self._orientation_error((self.link.pose @ self._link_from_imu).wxyz).wxyz
        return Imu(
            self.header(self.frame_id),
            Quaternion(x, y, z, w),
            angular_velocity=Vector3(*self._bias("rate").tolist()),
            linear_acceleration=Vector3(*self._bias("accel").tolist()),
        )
