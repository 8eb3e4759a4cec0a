"""How closely a simulated grasp matches a real one, and the published figures of a real UR10 with a Robotiq 2F-85.

The score and the figures are from the thesis in `CREDIT`. Each side is six numbers: how far the bar turns about its x,
y and z in degrees, and how far it moves along them. x lies across its 20 mm width, y along its 50 mm height and z
along its 225 mm length.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bandstand.support.arguments import brief, flag, numbers
from bandstand.support.errors import InputError, suggest

CREDIT = (
    'J. A. Ruiz, "Towards bridging the sim to real gap for robotic manipulation through the development of a realistic '
    "simulation using Unity, MuJoCo and ROS2\", master's thesis, 2023, tables 6.1 to 6.5"
)


class Published(NamedTuple):
    """Means of ten trials. The thesis labels its displacements as millimetres, but they look like metres."""

    real: tuple[float, ...]
    simulated: tuple[float, ...]


PUBLISHED = {
    "centre": Published(
        (0.003880, 0.103902, 0.437708, 0.000249, 9.293854e-06, 0.000198), (0.000406, 0, 0, 0, 0, 5.459082e-05)
    ),
    "left": Published((0.005185, 0.143813, 0.612239, 0.000349, 1.402422e-05, 0.000239), (0, 0, 0, 0, 0, 0)),
    "right": Published((0.048808, 0.083244, 0.433778, 0.000499, 0.000121, 0.000129), (0.072503, 0, 0, 0, 0.000163, 0)),
    "shake": Published(
        (0.027583, 0.124534, 0.527753, 0.000399, 7.045771e-05, 0.000175), (0.025693, 0, 0, 0, 0.001146, 0.000709)
    ),
    "collide": Published(
        (33.619538, 1.105891, 0.710522, 0.005900, 0.191545, 0.040893), (30.451138, 0, 0, 0, 0.175236, 0.022764)
    ),
}
"""The bar was dropped in none of them."""


class Scores(NamedTuple):
    """A simulation's score and the study's own, each with both sides in one unit.

    ``as_mm`` scores as the thesis does: displacements in metres, held to limits that are meant for millimetres. Only
    that can be set beside its published totals. ``as_metres`` turns both sides into millimetres first.
    """

    as_mm: float
    as_metres: float
    study_as_mm: float
    study_as_metres: float


def grasp_score(
    simulated: ArrayLike,
    real: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    dropped: Sequence[bool] = (False, False),
    size_mm: ArrayLike = (20, 50, 225),
) -> float:
    """Return how closely a simulated grasp matches a real one, from 0 to 1.

    It is the weighted mean of six scores, each of which falls linearly with the difference on its axis.

    ================  ========  =====================
    Axis              1 up to   0 beyond
    ================  ========  =====================
    rotation x        1°        90°
    rotation y, z     1°        1°
    displacement x    0         1 mm
    displacement y    1 mm      the object's height
    displacement z    1 mm      the object's length
    ================  ========  =====================

    Args:
        simulated, real: Rotations about x, y and z in degrees, then displacements along them in millimetres. x lies
            across the object's width, y along its height and z along its length.
        weights: One for each of the six, summing to 6. By default each is 1.
        dropped: Whether the object fell in the simulation, and in reality. If only in one, the score is 0.
        size_mm: The object's width, height and length. The fingers close across the width, so it plays no part.
    """
    difference = np.abs(np.subtract(numbers(simulated, 6, "simulated"), numbers(real, 6, "real")))
    shares = np.ones(6) if weights is None else np.array(numbers(weights, 6, "weights"))
    size = np.array(numbers(size_mm, 3, "size_mm"))
    if shares.min() < 0 or abs(shares.sum() - 6) > 1e-4:
        raise InputError(f"the weights must not be negative, and must sum to 6. These sum to {shares.sum():g}.")
    if size.min() <= 0:
        raise InputError(f"each side in size_mm must be above 0, and one is {size.min():g}.")
    if np.shape(dropped) != (2,):
        raise InputError(f"dropped must be two flags, for the simulation and for reality, not {brief(dropped)}.")
    in_simulation, in_reality = (flag(each, "each part of dropped") for each in dropped)
    if in_simulation != in_reality:
        return 0.0
    full, none = np.array([1, 1, 1, 0, 1, 1]), np.array([90, 1, 1, 1, size[1], size[2]])
    falling = (none - difference) / np.where(none > full, none - full, np.inf)
    return float(np.average(np.where(difference <= full, 1, falling.clip(0)), weights=shares))


def published_scores(experiment: str, simulated: ArrayLike, dropped: bool = False) -> Scores:
    """Score six numbers, in degrees and millimetres, against the real figures of one of the study's experiments."""
    if experiment not in PUBLISHED:
        raise InputError(f"the study has no experiment {experiment!r}. {suggest(experiment, PUBLISHED)}")
    real, study = map(np.array, PUBLISHED[experiment])
    from_metres = np.array([1, 1, 1, 1000, 1000, 1000])
    return Scores(
        grasp_score(np.divide(numbers(simulated, 6, "simulated"), from_metres), real, dropped=(dropped, False)),
        grasp_score(simulated, real * from_metres, dropped=(dropped, False)),
        grasp_score(study, real),
        grasp_score(study * from_metres, real * from_metres),
    )
