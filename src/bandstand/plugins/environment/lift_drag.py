"""The lift and drag plugin, for wings, fins and blades."""

from dataclasses import dataclass
from math import pi
from typing import TYPE_CHECKING

import numpy as np

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, same, setting
from bandstand.geometry.pose import Vector
from bandstand.plugins.environment.wind import InWind
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.plugins.environment.air_kernels import WindModel


@dataclass(frozen=True, kw_only=True)
class LiftDragSettings:
    link_name: str = setting(doc="The link that carries the surface.")
    area: float = setting(1.0, unit="m²", at_least=0, doc="Of the surface.")
    air_density: float = setting(1.2041, unit="kg/m³", at_least=0, doc="Of the air or water.")
    cp: Vector = setting((0.0, 0.0, 0.0), unit="m", doc="The centre of pressure, in the link's frame.")
    forward: Vector = setting((1.0, 0.0, 0.0), doc="The way it flies, in the link's frame.")
    upward: Vector = setting((0.0, 0.0, 1.0), doc="The way it lifts, in the link's frame.")
    radial_symmetry: bool = setting(False, doc="Whether it lifts alike all round `forward`, as a rocket's body does.")
    a0: float = setting(0.0, unit="rad", doc="The angle of attack when it moves straight forward.")
    alpha_stall: float = setting(pi / 2, unit="rad", at_least=0, doc="The angle of attack at which it stalls.")
    cla: float = setting(1.0, unit="1/rad", doc="The slope of the lift coefficient over the angle of attack.")
    cda: float = setting(0.01, unit="1/rad", doc="The slope of the drag coefficient.")
    cla_stall: float = setting(0.0, unit="1/rad", doc="The slope of the lift coefficient in a stall.")
    cda_stall: float = setting(1.0, unit="1/rad", doc="The slope of the drag coefficient in a stall.")
    control_joint_name: str = setting("", doc="The joint of a flap or rudder.")
    control_joint_rad_to_cl: float = setting(4.0, unit="1/rad", doc="What its angle adds to the lift coefficient.")
    cma: float = setting(0.0, unit="m/rad", doc="The slope of the pitching moment's coefficient.")
    cma_stall: float = setting(0.0, unit="m/rad", doc="The same in a stall.")
    cm_delta: float = setting(0.0, unit="m/rad", doc="What the control joint's angle adds to that coefficient.")
    reversible: bool = setting(False, doc="Whether it also makes forces when it moves backwards.")
    feels_wind: bool = setting(True, doc="Whether its airspeed counts the wind.")


_SHARED = same(
    *("link_name", "area", "air_density", "cp", "forward", "upward", "radial_symmetry", "a0", "alpha_stall"),
    *("cla", "cda", "cla_stall", "cda_stall", "control_joint_name", "control_joint_rad_to_cl"),
)
_NO_MOMENT = NoEffect("Gazebo Classic applies no pitching moment.")


class LiftDrag(InWind):
    """A wing, fin or blade. Each force is ½ ρ v² A times a coefficient that is linear in the angle of attack.

    In Classic's spelling it ignores the wind, and makes forces when it moves backwards too.
    """

    Settings = LiftDragSettings
    spellings = (
        Spelling(
            "gz-sim",
            "gz-sim-lift-drag-system",
            {**_SHARED, **same("cma", "cma_stall", "cm_delta", "reversible")},
            name="LiftDrag",
        ),
        Spelling(
            "Classic",
            "libLiftDragPlugin.so",
            {**_SHARED, "cma": _NO_MOMENT, "cma_stall": _NO_MOMENT},
            {"reversible": True, "feels_wind": False},
        ),
    )
    settings: LiftDragSettings

    def setup(self) -> None:
        settings = self.settings
        self._link = self.model.link(self._within_model(settings.link_name))
        control = settings.control_joint_name
        self._joints = [self.model.joint(self._within_model(control))] if control else []
        if not (
            any(settings.forward) if settings.radial_symmetry else np.cross(settings.forward, settings.upward).any()
        ):
            raise InputError("<forward> and <upward> must be two directions, neither zero nor along one line.")

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.air_kernels import Aerofoil, CoefficientSlopes, lift_and_drag

        wing = self.settings
        forward, upward = (np.divide(each, np.linalg.norm(each) or 1.0) for each in (wing.forward, wing.upward))
        aerofoil = Aerofoil(
            wind=self.wind_model(),
            centre_of_pressure=wing.cp,
            forward=tuple(forward),
            upward=tuple(upward),
            half_density_area=wing.air_density * wing.area / 2,
            attack_at_rest=wing.a0,
            stall_angle=wing.alpha_stall,
            lift=CoefficientSlopes(wing.cla, wing.cla_stall),
            drag=CoefficientSlopes(wing.cda, wing.cda_stall),
            moment=CoefficientSlopes(wing.cma, wing.cma_stall),
            control_lift=wing.control_joint_rad_to_cl,
            control_moment=wing.cm_delta,
            radially_symmetric=wing.radial_symmetry,
            reversible=wing.reversible,
        )
        self.set_effect("air", lift_and_drag, links=[self._link], joints=self._joints, values=packed(aerofoil))

    def wind_model(self) -> "WindModel":
        from bandstand.plugins.environment.air_kernels import WindModel

        return super().wind_model() if self.settings.feels_wind else WindModel()

    def _within_model(self, name: str) -> str:
        """Gazebo Classic's files often scope a name with their own model's."""
        own = self.model.description.name
        return name if own in self.model.models else name.removeprefix(f"{own}::")
