"""Classic's vehicle, which is driven by the pedals and the steering wheel of its own model."""

from dataclasses import dataclass, replace
from math import inf, isfinite

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, own_parameters, setting
from bandstand.geometry.pose import Vector, rotate
from bandstand.plugins.amending import requested_settings
from bandstand.plugins.classic.names import classic_joint
from bandstand.scene.model import ModelDescription
from bandstand.support.errors import Findings, InputError

_RETURN = -0.1
"""The effort that pushes each pedal back, in N or N m."""


@dataclass(frozen=True, kw_only=True)
class VehicleSettings:
    front_left: str = setting(doc="A wheel's `revolute2` joint, whose first axis steers and whose second rolls.")
    front_right: str = setting(doc="Likewise.")
    back_left: str = setting(doc="Likewise.")
    back_right: str = setting(doc="Likewise.")
    gas: str = setting(doc="A pedal's joint. Both pedals are fully down at its upper limit.")
    brake: str = setting(doc="The other pedal's joint.")
    steering: str = setting(doc="The steering wheel's joint.")
    front_power: float = setting(0.0, unit="N m", doc="The torque on each front wheel for a pedal that is fully down.")
    rear_power: float = setting(0.0, unit="N m", doc="Likewise on each rear wheel.")
    tire_angle_range: float = setting(
        unit="rad", above=0, doc="Through which the front wheels turn, from lock to lock."
    )
    aero_load: float = setting(0.0, unit="N s²/m²", doc="Times the speed squared, it lifts the chassis.")


class Vehicle(Plugin):
    """Drives four wheels by how far two pedals are down, and turns the front ones with a steering wheel.

    As in Classic 11, the wheels turn against their joints' axes. The brake adds to the torque, and only cuts it off
    once it is as far down as the gas.
    """

    Settings = VehicleSettings
    spellings = (
        Spelling(
            "Classic",
            "libVehiclePlugin.so",
            {**own_parameters(VehicleSettings), "max_speed": NoEffect("It limits nothing in Classic 11 either.")},
        ),
    )
    settings: VehicleSettings

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        """Free the front pivots, which Gazebo steers by moving their limits."""
        steered = {name for _, own in requested_settings(cls, model) for name in (own.front_left, own.front_right)}
        joints = (
            replace(joint, axes=(replace(joint.axes[0], lower=-inf, upper=inf), *joint.axes[1:]))
            if joint.name in steered and joint.axes
            else joint
            for joint in model.joints
        )
        return replace(model, joints=tuple(joints))

    def setup(self) -> None:
        settings = self.settings
        names = (settings.front_left, settings.front_right, settings.back_left, settings.back_right)
        self._wheels = [classic_joint(self.model, name) for name in names]
        self._controls = [classic_joint(self.model, name) for name in (settings.gas, settings.brake, settings.steering)]
        if single := next((each for each in self._wheels if len(each.description.axes) != 2), None):
            raise InputError(f"the joint {single.name!r} must have two axes. Make it a revolute2.")
        (_, self._travel), _, (least, most) = (joint.limits for joint in self._controls)
        self._ratio = (most - least) / settings.tire_angle_range
        if not all(isfinite(each) and each for each in (self._travel, self._ratio)):
            raise InputError("the gas pedal needs an upper limit that is not zero, and the steering wheel two limits.")

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.drives.kernels import PedalCar, PedalReturn, follow_pedals

        settings, pedals, front = self.settings, self._controls[:2], self._wheels[:2]
        for wheel in self._wheels:
            wheel.command(effort=0.0, axis=1)
        for wheel in front:
            wheel.command(position=0.0)
        chassis = _link(front[0].parent)
        car = PedalCar(
            self._travel,
            self._ratio,
            settings.front_power,
            settings.rear_power,
            settings.aero_load,
            chassis.description.inertial.center,
            *(PedalReturn(*_return_of(pedal)) for pedal in pedals),
        )
        links = [chassis, *(_link(link) for pedal in pedals for link in (pedal.child, pedal.parent))]
        joints: list[Joint | tuple[Joint, int]] = [*self._controls, *front, *((wheel, 1) for wheel in self._wheels)]
        self.set_effect("pedals", follow_pedals, links=links, joints=joints, values=packed(car))


def _link(link: Link | None) -> Link:
    if link is None:
        raise InputError("its wheels and pedals must be joined to links of the vehicle, not to the world.")
    return link


def _return_of(pedal: Joint) -> tuple[Vector, Vector]:
    """Return the force and the torque on a pedal, in its own axes."""
    joint, nothing = pedal.description, (0.0, 0.0, 0.0)
    x, y, z = (_RETURN * part for part in rotate(joint.pose.wxyz, joint.axes[0].direction))
    return ((x, y, z), nothing) if joint.type == "prismatic" else (nothing, (x, y, z))
