"""The mecanum drive."""

from dataclasses import dataclass

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.plugins.control.odometry import Encoders
from bandstand.plugins.control.ramps import linear_map
from bandstand.plugins.control.vehicle_kinematics import Mecanum
from bandstand.plugins.drives import base
from bandstand.plugins.drives.speed_limits import SHARED_SPEED_LIMITS, SpeedLimitSettings
from bandstand.plugins.drives.wheels import checked_radius, checked_separation, checked_wheelbase, measure_wheel

_CORNERS = ("front_left_joint", "front_right_joint", "back_left_joint", "back_right_joint")


@dataclass(frozen=True, kw_only=True)
class MecanumSettings(base.DriveSettings, SpeedLimitSettings):
    front_left_joint: tuple[str, ...] = setting(doc="The joint of a wheel at this corner. It may repeat.")
    front_right_joint: tuple[str, ...] = setting(doc="Likewise.")
    back_left_joint: tuple[str, ...] = setting(doc="Likewise.")
    back_right_joint: tuple[str, ...] = setting(doc="Likewise.")
    wheel_separation: float = setting(1.0, unit="m", above=0, doc="Between the left and right wheels' centres.")
    wheelbase: float = setting(1.0, unit="m", above=0, doc="Between the front and back axles.")
    wheel_radius: float = setting(0.2, unit="m", above=0, doc="Of every wheel.")


class MecanumDrive(base.Drive):
    """Moves in any direction on four wheels with rollers at 45°, for which their `fdir1`, `mu` and `mu2` stand."""

    Settings = MecanumSettings
    spellings = (
        Spelling(
            "gz-sim",
            "gz-sim-mecanum-drive-system",
            {
                **same(*_CORNERS, "wheel_separation", "wheelbase", "wheel_radius"),
                **base.GZ_DRIVE,
                **SHARED_SPEED_LIMITS,
            },
            base.GZ_DEFAULTS,
            name="MecanumDrive",
        ),
    )
    settings: MecanumSettings

    def setup(self) -> None:
        settings = self.settings
        self._corners = [[self.model.joint(name) for name in getattr(settings, corner)] for corner in _CORNERS]
        firsts = [joints[0] for joints in self._corners]
        front_left, front_right, back_left, _ = wheels = [measure_wheel(joint) for joint in firsts]
        separation = checked_separation(self, settings.wheel_separation, front_left, front_right)
        wheelbase = checked_wheelbase(self, settings.wheelbase, front_left, back_left)
        self._vehicle = Mecanum((separation + wheelbase) / 2, checked_radius(self, settings.wheel_radius, *wheels))
        self._limits = settings.limits("linear"), settings.limits("linear"), settings.limits("angular")
        self.connect(Encoders(firsts, self._vehicle.motion, self.drifted))

    def drive(self, forward: float, sideways: float, turn: float) -> None:
        spins = linear_map(self._vehicle.wheels, *self.plan((forward, sideways, turn), self._limits))
        for joints, spin in zip(self._corners, spins, strict=True):
            for joint in joints:
                joint.command(velocity=spin)
