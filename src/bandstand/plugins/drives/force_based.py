"""Hector's force-based move and its copies, which push a base about in place of its mecanum wheels."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, same, setting
from bandstand.messages import Odometry, TFMessage
from bandstand.plugins.classic.names import merged_inertial
from bandstand.plugins.control.odometry import Motion, OdometryWriter, planar_pose, true_motion
from bandstand.plugins.control.vehicle_kinematics import Planar
from bandstand.plugins.drives import base

_SURE, _UNKNOWN = 1e-3, 1e12
"""Variances, as the real plugin reports them."""


@dataclass(frozen=True, kw_only=True)
class ForceBasedSettings(base.DriveSettings):
    rate: float = setting(20.0, unit="Hz", at_least=0, doc="Of odometry and transforms. Zero is none.")
    x_velocity_p_gain: float = setting(1e4, unit="N s/m", at_least=0, doc="Forwards.")
    y_velocity_p_gain: float = setting(1e4, unit="N s/m", at_least=0, doc="Sideways.")
    yaw_velocity_p_gain: float = setting(100.0, unit="N m s/rad", at_least=0, doc="About the vertical.")


_PARAMETERS: dict[str, Meaning] = {
    **{tag: meaning for tag, meaning in base.ROS_1_DRIVE.items() if tag != "updateRate"},
    **same("x_velocity_p_gain", "y_velocity_p_gain", "yaw_velocity_p_gain"),
    "odometryRate": "rate",
    "publishOdometryTf": "publish_tf",
}


class ForceBasedMove(base.Drive):
    """Pushes the link of the base frame in proportion to the velocity that it lacks, so that obstacles stop it.

    Its odometry is the true motion from where it started.
    """

    Settings = ForceBasedSettings
    spellings = (
        Spelling("ROS 1", "libgazebo_ros_force_based_move.so", _PARAMETERS),
        Spelling(
            "ROS 1",
            "libridgeback_ros_force_based_move.so",
            {**_PARAMETERS, "cmdVelTimeOut": base.TIMEOUT},
            {"timeout": 0.25},
        ),
        Spelling(
            "ROS 1",
            "librobotnik_force_based_move.so",
            {**_PARAMETERS, "commandWatchdog": base.TIMEOUT},
            {"timeout": 2.0},
        ),
    )
    settings: ForceBasedSettings

    def setup(self) -> None:
        self._link = self.model.link(self.settings.base_frame)
        self.connect(reckon=self._travelled)

    def start(self) -> None:
        super().start()
        pose = self._link.pose
        self.state.reckoning.pose = Planar(*pose.xyz[:2], float(pose.rpy[2]))

    def drive(self, forward: float, sideways: float, turn: float) -> None:
        """A gain is cut to what reaches the velocity in one step, since more would overshoot or diverge."""
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.drives.kernels import VelocityPush, push_to_velocity

        settings, model, step = self.settings, self.model, self.sim.step_size
        most, most_round = model.mass / step, float(model.inertia[2, 2]) / step
        gains = (
            min(settings.x_velocity_p_gain, most),
            min(settings.y_velocity_p_gain, most),
            min(settings.yaw_velocity_p_gain, most_round),
        )
        centre = merged_inertial(model, settings.base_frame).center
        push = VelocityPush((forward, sideways, turn), gains, centre, self.sim.time + (settings.timeout or inf))
        self.set_effect("push", push_to_velocity, links=[self._link], values=packed(push))

    def publish_odometry(self, motion: Callable[[], Motion]) -> None:
        settings = self.settings
        straight, turning = (
            OdometryWriter(
                self,
                settings.odometry_frame,
                self.base_frame,
                (_SURE, _SURE, _UNKNOWN, _UNKNOWN, _UNKNOWN, yaw),
                (_SURE, _SURE, _SURE, _UNKNOWN, _UNKNOWN, yaw),
            )
            for yaw in (0.01, 100.0)
        )

        def odometry() -> Odometry:
            pose, velocity = motion()
            return (straight if abs(velocity.yaw) < 1e-4 else turning).odometry(pose, velocity)

        if settings.rate:
            self.report(settings.odometry_topic, Odometry, odometry, rate=settings.rate)
        if settings.rate and settings.publish_tf:
            self.report(settings.tf_topic, TFMessage, lambda: straight.transform(motion()[0]), rate=settings.rate)

    def _travelled(self) -> Motion:
        pose, velocity = true_motion(self._link)
        moved = planar_pose(*self.state.reckoning.pose).inverse() @ pose
        return planar_pose(*moved.xyz[:2], float(moved.rpy[2])), velocity
