"""Which of a lidar's beams come back: not those from surfaces that are too dark, too far or too slanted."""

from dataclasses import dataclass
from math import cos, inf, pi
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array
from bandstand.scene.layout import Layout
from bandstand.scene.model import VisualDescription
from bandstand.sensors.noise.parameters import ErrorSettings, Preset
from bandstand.support.errors import Findings

if TYPE_CHECKING:
    from bandstand.render.rays import Hits

_DARKEST = 0.02
"""Even black paint returns a little."""


@dataclass(frozen=True, kw_only=True)
class LidarErrors(ErrorSettings):
    """The errors that make a lidar lose beams."""

    white_range: float = setting(
        inf, unit="m", above=0, doc="How far it sees white head on. Otherwise, this × √(reflectance × cos incidence)."
    )
    max_incidence: float = setting(
        pi / 2, unit="rad", at_least=0, at_most=1.5708, doc="Beams further than this from a surface's normal are lost."
    )
    beam_dropout: float = setting(0.0, at_least=0, at_most=1, doc="The chance that any one beam is lost.")

    @property
    def depend_on_surfaces(self) -> bool:
        """Whether a return depends on its surface's colour or slant, which takes longer to find."""
        return self.white_range < inf or self.max_incidence < pi / 2


PRESETS = {
    "hokuyo_urg_04lx_ug01": Preset(
        {"stddev": 0.01, "proportional_stddev": 0.01, "precision": 0.001, "white_range": 5.6, "max_incidence": 1.4},
        "Hokuyo's specification, as quoted in public source code: 5.6 m on white paper, and an accuracy of ±30 mm up "
        "to 1 m and ±3% beyond, each taken as three deviations. Whole millimetres: Hokuyo's SCIP 2.0 protocol. "
        "Kneip, Tâche, Caprari and Siegwart (ICRA 2009) report that the URG-04LX fails on dark surfaces and at high "
        "incidence; the limit of 80° is an estimate.",
    ),
}


def reflectances(layout: Layout, findings: Findings) -> Array:
    """Return how light each link is: the mean diffuse colour of its visuals. A last entry stands for no link."""
    from bandstand.render.surfaces import material_of, parts_of

    def lightness(visual: VisualDescription) -> float:
        parts = () if visual.material else parts_of(visual, findings)
        return float(np.mean([material_of(visual, part).diffuse[:3] for part in parts or (None,)]))

    links = [np.mean([lightness(visual) for visual in placed.link.visuals] or [1.0]) for placed in layout.links]
    return np.clip([*links, 1.0], _DARKEST, 1.0)


def lost(errors: LidarErrors, hits: "Hits", directions: NDArray[np.float32], of_links: Array) -> NDArray[np.bool_]:
    """Tell for each beam whether its return is too slanted or too faint to be seen.

    A matt surface returns reflectance × cos incidence / range². One with a ``laser_retro`` counts as white.
    """
    facing = -np.einsum("ij,ij->i", hits.normals, directions)
    missing: NDArray[np.bool_] = facing < cos(errors.max_incidence)
    if errors.white_range < inf:
        reflectance = np.where(hits.retro > 0, 1.0, of_links[hits.links])
        missing |= (hits.distances / errors.white_range) ** 2 > reflectance * facing
    return missing
