"""The wheel slip plugin, for wheels that slip in proportion to their speed."""

from dataclasses import dataclass

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import rotate
from bandstand.plugins.drives.wheels import tyre_of
from bandstand.plugins.polling import polling_rate
from bandstand.support.errors import InputError

_RATE = 50.0
_CHANGE, _CREEP = 0.02, 1e-3
"""A wheel's slip is set again when its speed has changed by this share, and by this many m/s."""


@dataclass(frozen=True, kw_only=True)
class SlippingWheel:
    """A ``<wheel>`` element."""

    link_name: str = setting(tag="@link_name", doc="The wheel.")
    slip_compliance_lateral: float = setting(0.0, at_least=0, doc="The slip ratio over the ratio of force to load.")
    slip_compliance_longitudinal: float = setting(0.0, at_least=0, doc="Likewise, along the way that it rolls.")
    wheel_normal_force: float = setting(unit="N", above=0, doc="The load that it usually bears.")
    wheel_radius: float = setting(0.0, unit="m", at_least=0, doc="By default, that of its collision.")


@dataclass(frozen=True, kw_only=True)
class WheelSlipSettings:
    wheel: tuple[SlippingWheel, ...] = setting(doc="It may repeat.")


class WheelSlip(Plugin):
    """Lets wheels slip at compliance × rim speed × force / load."""

    Settings = WheelSlipSettings
    spellings = (
        Spelling("gz-sim", "gz-sim-wheel-slip-system", name="WheelSlip"),
        Spelling("Classic", "libWheelSlipPlugin.so"),
        Spelling("ROS 2", "libgazebo_ros_wheel_slip.so"),
    )
    settings: WheelSlipSettings
    state: list[float]
    """The rim speed for which each wheel's slip is set."""

    def setup(self) -> None:
        self._wheels = [self._find(wheel) for wheel in self.settings.wheel]
        self.every(polling_rate(self, _RATE), self._follow)

    def start(self) -> None:
        self.state = [0.0] * len(self._wheels)
        for link, _, _ in self._wheels:
            link.set_surface(slip1=0.0, slip2=0.0)

    def _follow(self) -> None:
        for index, (wheel, (link, joint, radius)) in enumerate(zip(self.settings.wheel, self._wheels, strict=True)):
            lateral, longitudinal = wheel.slip_compliance_lateral, wheel.slip_compliance_longitudinal
            speed = radius * abs(joint.velocity)
            if (lateral or longitudinal) and abs(speed - self.state[index]) > _CHANGE * speed + _CREEP:
                self.state[index], scale = speed, speed / wheel.wheel_normal_force
                link.set_surface(slip1=scale * lateral, slip2=scale * longitudinal)

    def _find(self, wheel: SlippingWheel) -> tuple[Link, Joint, float]:
        link = self.model.link(wheel.link_name)
        joints = [each for each in self.model.joints.values() if each.child is link and each.description.axes]
        if not joints:
            raise InputError(f"the wheel {wheel.link_name!r} is not the child of a joint that it could spin on.")
        if not (radius := wheel.wheel_radius or (tyre_of(link) or (0.0,))[0]):
            raise InputError(f"the wheel {wheel.link_name!r} needs a <wheel_radius>, since its collisions show none.")
        if wheel.slip_compliance_lateral != wheel.slip_compliance_longitudinal:
            joint = joints[0].description
            for each in link.description.collisions:
                if each.surface.fdir1 is None:
                    axle = rotate((each.pose.inverse() @ joint.pose).wxyz, joint.axes[0].direction)
                    link.set_surface(collision=each.name, fdir1=axle)
        return link, joints[0], radius
