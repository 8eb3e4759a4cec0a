"""The differential drive, which with several wheels a side is a skid-steer."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import dist, inf
from typing import TypeVar

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Converted, Meaning, NoEffect, Unread, same, setting
from bandstand.plugins.control.odometry import Encoders
from bandstand.plugins.control.ramps import RampLimits, linear_map
from bandstand.plugins.control.vehicle_kinematics import Differential
from bandstand.plugins.drives import base
from bandstand.plugins.drives.speed_limits import SPEED_LIMITS, SpeedLimitSettings
from bandstand.plugins.drives.wheels import check_axle, checked_radius, checked_separation, lift_limits, measure_wheel
from bandstand.scene.dialect import gazebo_of

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class DiffDriveSettings(base.DriveSettings, SpeedLimitSettings):
    left_joint: tuple[str, ...] = setting(("left_joint",), doc="The joint of a wheel on the left. It may repeat.")
    right_joint: tuple[str, ...] = setting(("right_joint",), doc="Likewise on the right.")
    left_rear_joint: tuple[str, ...] = setting((), doc="One more on the left, where a spelling names it apart.")
    right_rear_joint: tuple[str, ...] = setting((), doc="Likewise on the right.")
    wheel_separation: tuple[float, ...] = setting(
        (),
        unit="m",
        above=0,
        doc="Between the wheels' centres, for all pairs or for each. If empty, between their joints.",
    )
    wheel_radius: tuple[float, ...] = setting(
        (), unit="m", above=0, doc="For all pairs or for each. If empty, as built."
    )
    max_wheel_torque: float = setting(inf, unit="N m", at_least=0, doc="In gz-sim, the joint's own limit holds.")
    max_wheel_acceleration: float = setting(0.0, unit="m/s²", at_least=0, doc="At each wheel's rim. Zero is no limit.")
    mirrored: bool = setting(False, doc="Whether left and right are exchanged.")
    turn_gain: float = setting(1.0, above=0, doc="The wheels turn for this times the rate that is commanded.")


_DIAMETER = Converted("wheel_radius", lambda diameters: tuple(each / 2 for each in diameters), "Twice the radius.")
_ROS_DEFAULTS = {**base.ROS_DEFAULTS, "wheel_separation": (0.34,), "wheel_radius": (0.075,), "max_wheel_torque": 5.0}
_ROS_1_WHEELS: dict[str, Meaning] = {
    "wheelSeparation": "wheel_separation",
    "wheelDiameter": _DIAMETER,
}
_CLASSIC_DEFAULTS = {"topic": "/gazebo/{world}/{model}/vel_cmd", **base.NO_ODOMETRY}

_GZ = Spelling(
    "gz-sim",
    "gz-sim-diff-drive-system",
    {**same("left_joint", "right_joint", "wheel_separation", "wheel_radius"), **base.GZ_DRIVE, **SPEED_LIMITS},
    {**base.GZ_DEFAULTS, "wheel_separation": (1.0,), "wheel_radius": (0.2,), "enable_topic": "/model/{model}/enable"},
    name="DiffDrive",
)
_ROS_2 = Spelling(
    "ROS 2",
    "libgazebo_ros_diff_drive.so",
    {
        **same("left_joint", "right_joint", "wheel_separation", "max_wheel_torque", "max_wheel_acceleration"),
        "publish_wheel_tf": "publish_wheel_tf",
        "wheel_diameter": _DIAMETER,
        "command_topic": Unread("Write a remapping, `cmd_vel:=NAME`, in `<ros>`.", only=("cmd_vel", "/cmd_vel")),
        "odometry_topic": Unread("Write a remapping, `odom:=NAME`, in `<ros>`.", only=("odom", "/odom")),
        "odometry_source": base.SOURCE,
        "num_wheel_pairs": NoEffect("The joints that are named are counted."),
        **base.ROS_2_DRIVE,
    },
    {**_ROS_DEFAULTS, **base.NO_ODOMETRY},
)
_ROS_1 = Spelling(
    "ROS 1",
    "libgazebo_ros_diff_drive.so",
    {
        "leftJoint": "left_joint",
        "rightJoint": "right_joint",
        **_ROS_1_WHEELS,
        "wheelTorque": "max_wheel_torque",
        "torque": Unread("Write `<wheelTorque>`."),
        "wheelAcceleration": "max_wheel_acceleration",
        "odometrySource": base.SOURCE,
        "publishTf": ("publish_odometry", "publish_tf"),
        "publishOdomTF": "publish_tf",
        "publishWheelTF": "publish_wheel_tf",
        "publishWheelJointState": "publish_joint_states",
        "legacyMode": "mirrored",
        **base.ROS_1_DRIVE,
    },
    {**_ROS_DEFAULTS, **base.POSE_COVARIANCE},
)
_ROS_1_SKID = Spelling(
    "ROS 1",
    "libgazebo_ros_skid_steer_drive.so",
    {
        "leftFrontJoint": "left_joint",
        "rightFrontJoint": "right_joint",
        "leftRearJoint": "left_rear_joint",
        "rightRearJoint": "right_rear_joint",
        **_ROS_1_WHEELS,
        "torque": "max_wheel_torque",
        "broadcastTF": "publish_tf",
        **base.COVARIANCES,
        **base.ROS_1_DRIVE,
    },
    {
        **_ROS_DEFAULTS,
        "left_joint": ("left_front_joint",),
        "right_joint": ("right_front_joint",),
        "left_rear_joint": ("left_rear_joint",),
        "right_rear_joint": ("right_rear_joint",),
        "wheel_separation": (0.4,),
        "publish_tf": False,
        "covariance_x": 1e-4,
        "covariance_y": 1e-4,
        "covariance_yaw": 1e-2,
    },
)
_CLASSIC = Spelling(
    "Classic",
    "libDiffDrivePlugin.so",
    {**same("left_joint", "right_joint"), "torque": NoEffect("Gazebo no longer uses it."), **base.OURS},
    {**_CLASSIC_DEFAULTS, "clockwise": True},
)
_CLASSIC_SKID = Spelling(
    "Classic",
    "libSkidSteerDrivePlugin.so",
    {
        "left_front": "left_joint",
        "right_front": "right_joint",
        "left_rear": "left_rear_joint",
        "right_rear": "right_rear_joint",
        "MaxForce": NoEffect("Gazebo does not read it."),
        **base.OURS,
    },
    {
        **_CLASSIC_DEFAULTS,
        "left_joint": ("left_front",),
        "right_joint": ("right_front",),
        "left_rear_joint": ("left_rear",),
        "right_rear_joint": ("right_rear",),
        "turn_gain": 2.0,
    },
)


class DiffDrive(base.Drive):
    """Steers by the speeds of the wheels on its two sides: rim speed = v ∓ ω × separation / 2."""

    Settings = DiffDriveSettings
    spellings = (_GZ, _ROS_2, _ROS_1, _ROS_1_SKID, _CLASSIC, _CLASSIC_SKID)
    settings: DiffDriveSettings

    def setup(self) -> None:
        settings = self.settings
        left = [self.model.joint(name) for name in settings.left_joint + settings.left_rear_joint]
        right = [self.model.joint(name) for name in settings.right_joint + settings.right_rear_joint]
        if gazebo_of(self.sim.runtime.layout, self.model.name) == "Classic":
            for joint in (*left, *right):
                lift_limits(joint)
        self._axles = []
        for index in range(max(len(left), len(right))):
            wheels = measure_wheel(_nth(left, index)), measure_wheel(_nth(right, index))
            check_axle(self, *(reversed(wheels) if settings.mirrored else wheels))
            if settings.wheel_separation:
                separation = checked_separation(self, _nth(settings.wheel_separation, index), *wheels)
            else:
                anchors = dist(_nth(left, index).pose.xyz, _nth(right, index).pose.xyz)
                separation = anchors or checked_separation(self, None, *wheels)
            radius = checked_radius(self, _nth(settings.wheel_radius or (None,), index), *wheels)
            self._axles.append(Differential(separation, radius, radius))
        self._sides = (right, left) if settings.mirrored else (left, right)
        self._rims = Differential(self._axles[0].separation, 1.0, 1.0)
        self._limits = settings.limits("linear"), settings.limits("angular")
        if most := settings.max_wheel_acceleration:
            self._limits = (RampLimits(acceleration=(-most, most)),) * 2
        self.connect(Encoders([side[0] for side in self._sides], self._axles[0].motion, self.drifted), [*left, *right])

    def drive(self, forward: float, sideways: float, turn: float) -> None:
        turn *= self.settings.turn_gain
        if self.settings.max_wheel_acceleration:
            speed, _, turn_rate = linear_map(
                self._rims.motion, *self.plan(self._rims.wheels(forward, turn), self._limits)
            )
        else:
            speed, turn_rate = self.plan((forward, turn), self._limits)
        for index, axle in enumerate(self._axles):
            for joints, spin in zip(self._sides, linear_map(axle.wheels, speed, turn_rate), strict=True):
                if index < len(joints):
                    joints[index].command(velocity=spin, max_effort=self.settings.max_wheel_torque)


def _nth(items: Sequence[T], index: int) -> T:
    return items[min(index, len(items) - 1)]
