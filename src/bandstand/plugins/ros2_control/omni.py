"""The controller of a base with three or more omni wheels, spaced evenly round a circle."""

from dataclasses import dataclass
from math import inf, tau

import numpy as np

from bandstand.formats.settings import setting
from bandstand.plugins.control.ramps import linear_map
from bandstand.plugins.control.vehicle_kinematics import Planar
from bandstand.plugins.ros2_control.mobile import MobileController, MobileSettings
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class OmniWheelSettings(MobileSettings):
    wheel_names: tuple[str, ...] = setting(doc="The wheels' joints, anticlockwise. Their axes point outwards.")
    wheel_offset: float = setting(unit="rad", doc="From the base's x axis to the first wheel.")
    robot_radius: float = setting(unit="m", above=0, doc="From the centre to each wheel.")
    wheel_radius: float = setting(unit="m", above=0, doc="Of the wheels.")
    cmd_vel_timeout: float = setting(0.5, unit="s", at_least=0, doc="After so long without a command, it stops.")
    pose_covariance_diagonal: tuple[float, ...] = setting(
        (0.0,) * 6, tag="diagonal_covariance.pose", doc="Six variances."
    )
    twist_covariance_diagonal: tuple[float, ...] = setting((0.0,) * 6, tag="diagonal_covariance.twist", doc="Likewise.")


class OmniWheelController(MobileController):
    """Takes `~/cmd_vel`, and publishes `~/odom` and `/tf`.

    The wheel at the angle θ has a rim speed of x sin θ − y cos θ − ω R.
    """

    Settings = OmniWheelSettings
    command_topic, odometry_topic, own_tf_topic = "cmd_vel", "odom", ""
    limited = ("linear.x", "linear.y", "angular.z")
    reference_names = ("linear/x/velocity", "linear/y/velocity", "angular/z/velocity")
    read_only = ("wheel_*", "robot_radius", "tf_frame_*", "*_frame_id", "diagonal_*", "open_loop", "enable_*", "cmd_*")
    settings: OmniWheelSettings

    def configure(self) -> None:
        super().configure()
        settings = self.settings
        if (count := len(settings.wheel_names)) < 3:
            raise InputError(f"{self.name!r} needs at least three 'wheel_names'.", self.source)
        self.wheels = [self.take(name, "velocity") for name in settings.wheel_names]
        self.timeout = settings.cmd_vel_timeout or inf
        angles = settings.wheel_offset + np.arange(count) * tau / count
        rims = np.stack([np.sin(angles), -np.cos(angles), np.full(count, -settings.robot_radius)], axis=1)
        self._spins = rims / settings.wheel_radius
        self._motions = np.linalg.pinv(self._spins)

    def frame_prefix(self) -> str:
        return self.settings.tf_frame_prefix or "~"

    def motion(self, *wheels: float) -> Planar:
        return Planar(*(self._motions @ wheels).tolist())

    def actuate(self) -> None:
        spins = linear_map(lambda *velocity: (self._spins @ velocity).tolist(), *self.state.plans)
        for wheel, spin in zip(self.wheels, spins, strict=True):
            wheel.command("velocity", spin)
