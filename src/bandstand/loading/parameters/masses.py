"""The parameters of mass, centre of mass and inertia, which are kept physically possible."""

from dataclasses import replace
from functools import partial

import numpy as np

from bandstand.core.overrides import Key
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import Array
from bandstand.loading.parameters.base import XYZ, Draft, Lookup, Quantity, Turn
from bandstand.physics.editing import check_inertial
from bandstand.support.errors import InputError

_ENTRIES = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
_THINNEST = 1e-6
"""The least second moment of a body that is made possible, as a share of its greatest."""


def of_link(link: str) -> dict[str, Quantity]:
    """Return a link's mass, centre of mass and inertia."""
    key = Key("link", link, "inertial")

    def write_centre(draft: Draft, centre: tuple[float, float, float], _: object) -> None:
        _put(draft, key, replace(draft(key), center=centre))

    def write_inertia(draft: Draft, entries: tuple[float, ...], given: frozenset[str]) -> None:
        if min(entries[:3]) <= 0:
            raise InputError(f"the moments of inertia of link {link!r} must be above zero, not {min(entries[:3]):g}.")
        old = draft(key)
        _put(draft, key, Inertial.from_tensor(old.mass, old.center, possible_inertia(entries, given)))

    return {
        "mass": Quantity(read=lambda get: get(key).mass, write=partial(_write_mass, key), unit="kg"),
        "center_of_mass": Quantity(read=lambda get: get(key).center, write=write_centre, unit="m", components=XYZ),
        "inertia": Quantity(
            read=lambda get: (*get(key).moments, *get(key).products),
            write=write_inertia,
            unit="kg m²",
            components=_ENTRIES,
            turn=Turn.PARTICULAR,
        ),
    }


def of_model(links: list[str]) -> dict[str, Quantity]:
    """Return the total mass of some links. Setting it scales each link by the same factor."""
    keys = [Key("link", link, "inertial") for link in links]

    def total(get: Lookup) -> float:
        return float(sum(get(key).mass for key in keys))

    def write(draft: Draft, mass: float, given: object) -> None:
        before = total(draft)
        for key in keys:
            _write_mass(key, draft, mass * (draft(key).mass / before), given)

    return {"mass": Quantity(read=total, write=write, unit="kg", turn=Turn.MODEL)} if keys else {}


def possible_inertia(entries: tuple[float, ...], given: frozenset[str]) -> Array:
    """Return a tensor that a body can have, near to ixx, iyy, izz, ixy, ixz and iyz.

    A body can have I if its second moments, Σ = tr(I) / 2 − I, are positive. The moments that are not `given` yield
    first, so that the one about a pendulum's axis can be fitted alone. Then Σ is clipped.
    """
    (xx, yy, zz, xy, xz, yz), kept = entries, [name in given for name in _ENTRIES[:3]]
    moments, margin = np.array((xx, yy, zz)), 1 + 1e3 * _THINNEST
    greatest = int(moments.argmax())
    others = [axis for axis in range(3) if axis != greatest]
    if (excess := moments[greatest] - moments[others].sum()) > 1e-9 * moments[greatest]:
        if not kept[greatest]:
            moments[greatest] = moments[others].sum() / margin
        elif free := [axis for axis in others if not kept[axis]]:
            moments[free] += margin * excess / len(free)
    tensor = np.array(((moments[0], xy, xz), (xy, moments[1], yz), (xz, yz, moments[2])))
    spreads, axes = np.linalg.eigh(np.trace(tensor) / 2 * np.eye(3) - tensor)
    if spreads[0] >= -1e-10 * spreads[2] and spreads[1] > 0:
        return tensor
    spread = axes * np.maximum(spreads, _THINNEST * spreads[2]) @ axes.T
    repaired: Array = np.trace(spread) * np.eye(3) - spread
    return repaired


def _write_mass(key: Key, draft: Draft, mass: float, _: object) -> None:
    old = draft(key)
    if mass <= 0:
        raise InputError(f"the mass of link {key.owner!r} must be above zero, not {mass:g}.")
    factor, (xx, yy, zz), (xy, xz, yz) = mass / old.mass, old.moments, old.products
    moments, products = (factor * xx, factor * yy, factor * zz), (factor * xy, factor * xz, factor * yz)
    draft.changes[key] = Inertial(mass=mass, center=old.center, moments=moments, products=products)


def _put(draft: Draft, key: Key, inertial: Inertial) -> None:
    check_inertial(inertial, f"link {key.owner!r}")
    draft.changes[key] = inertial
