"""The wheel slip plugin, for wheels that slip in proportion to their speed."""

from dataclasses import dataclass, field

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


@dataclass(slots=True)
class WheelSlipState:
    """The rim speed for which each wheel's slip is set, and what is added to its two compliances, by its name."""

    speeds: dict[str, float] = field(default_factory=dict)
    added: dict[str, tuple[float, float]] = field(default_factory=dict)


class WheelSlip(Plugin):
    """Lets wheels slip at compliance × rim speed × force / load."""

    Settings = WheelSlipSettings
    spellings = (
        Spelling("gz-sim", "gz-sim-wheel-slip-system", name="WheelSlip"),
        Spelling("Classic", "libWheelSlipPlugin.so"),
        Spelling("ROS 2", "libgazebo_ros_wheel_slip.so"),
    )
    settings: WheelSlipSettings
    state: WheelSlipState

    def setup(self) -> None:
        self._wheels = [self._find(wheel) for wheel in self.settings.wheel]
        self.every(polling_rate(self, _RATE), self._follow)

    def start(self) -> None:
        self.state = WheelSlipState()
        for link, _, _ in self._wheels:
            link.set_surface(slip1=0.0, slip2=0.0)

    def add_compliance(self, wheel: str, lateral: float, longitudinal: float) -> None:
        """Add to the compliances that the file gives the link named `wheel`, in place of any earlier addition."""
        self.state.added[wheel], self.state.speeds[wheel] = (lateral, longitudinal), -1.0
        self._follow()

    def _follow(self) -> None:
        speeds, added = self.state.speeds, self.state.added
        for wheel, (link, joint, radius) in zip(self.settings.wheel, self._wheels, strict=True):
            name, speed = wheel.link_name, radius * abs(joint.velocity)
            more = added.get(name, (0.0, 0.0))
            lateral = max(wheel.slip_compliance_lateral + more[0], 0.0)
            longitudinal = max(wheel.slip_compliance_longitudinal + more[1], 0.0)
            slips = lateral or longitudinal or name in added
            if slips and abs(speed - speeds.get(name, 0.0)) > _CHANGE * speed + _CREEP:
                speeds[name], scale = speed, speed / wheel.wheel_normal_force
                if name in added and lateral != longitudinal:
                    _align_with_axle(link, joint)
                link.set_surface(slip1=scale * lateral, slip2=scale * longitudinal)

    def _find(self, wheel: SlippingWheel) -> tuple[Link, Joint, float]:
        link = self.model.link(wheel.link_name)
        joints = [each for each in self.model.joints.values() if each.child is link and each.description.axes]
        if not joints:
            raise InputError(f"the wheel {wheel.link_name!r} is not the child of a joint that it could spin on.")
        if not (radius := wheel.wheel_radius or (tyre_of(link) or (0.0,))[0]):
            raise InputError(f"the wheel {wheel.link_name!r} needs a <wheel_radius>, since its collisions show none.")
        if wheel.slip_compliance_lateral != wheel.slip_compliance_longitudinal:
            _align_with_axle(link, joints[0])
        return link, joints[0], radius


def _align_with_axle(link: Link, joint: Joint) -> None:
    """Make the axle the first direction of friction, for each of a wheel's collisions that has none."""
    described = joint.description
    for each in link.description.collisions:
        if each.surface.fdir1 is None:
            axle = rotate((each.pose.inverse() @ described.pose).wxyz, described.axes[0].direction)
            link.set_surface(collision=each.name, fdir1=axle)
