"""The lighter-than-air plugin, for the hull of an airship or a blimp."""

from dataclasses import dataclass

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.plugins.environment.added_mass import added_mass_of


@dataclass(frozen=True, kw_only=True)
class LighterThanAirSettings:
    link_name: str = setting(doc="The hull. Its origin is the centre of its volume, and its x points to the nose.")
    air_density: float = setting(1.225, unit="kg/m³", at_least=0, doc="Of the air.")
    eps_v: float = setting(unit="m", doc="How far behind the origin the flow separates. q and γ are taken there.")
    force_inviscid_coeff: float = setting(unit="m²", doc="Times −q sin 2γ, in the force against the cross-flow.")
    force_viscous_coeff: float = setting(unit="m²", doc="Times q sin² γ, in that force.")
    moment_inviscid_coeff: float = setting(
        0.0, unit="m³", doc="Times −q sin 2γ, in the moment that turns it broadside."
    )
    moment_viscous_coeff: float = setting(unit="m³", doc="Times q sin² γ, in that moment.")
    axial_drag_coeff: float = setting(unit="m²", doc="Times q cos² α, the drag along the hull.")


class LighterThanAirDynamics(Plugin):
    """An airship's drag in still air, from the dynamic pressure q and the angle γ of the flow to its axis."""

    Settings = LighterThanAirSettings
    spellings = (Spelling("gz-sim", "gz-sim-lighter_than_air_dynamics-system", name="LighterThanAirDynamics"),)
    settings: LighterThanAirSettings

    def setup(self) -> None:
        self._link = self.model.link(self.settings.link_name)

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.airframe_kernels import Envelope, drag_envelope

        settings, added = self.settings, added_mass_of(self._link)
        hull = Envelope(
            half_density=settings.air_density / 2,
            separation=settings.eps_v,
            inviscid_force=settings.force_inviscid_coeff,
            viscous_force=settings.force_viscous_coeff,
            inviscid_moment=settings.moment_inviscid_coeff,
            viscous_moment=settings.moment_viscous_coeff,
            axial_drag=settings.axial_drag_coeff,
            linear_mass=tuple(added[:3, :3]),
            coupling=tuple(added[:3, 3:]),
            angular_mass=tuple(added[3:, 3:]),
        )
        self.set_effect("hull", drag_envelope, links=[self._link], values=packed(hull))
