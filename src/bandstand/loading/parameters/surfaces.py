"""The parameters of collisions' surfaces, gravity and the solver."""

from dataclasses import replace
from typing import Any

from bandstand.core.overrides import Key
from bandstand.loading.parameters.base import PHYSICS, XYZ, Draft, Lookup, Quantity, Turn
from bandstand.physics.editing import check_surface
from bandstand.scene.dynamics import Physics, Surface
from bandstand.scene.shapes import Capsule, Cylinder, Shape, Sphere
from bandstand.support.errors import InputError

_SURFACE = {
    "mu": "",
    "mu2": "",
    "slip1": "m/s/N",
    "slip2": "m/s/N",
    "torsional_coefficient": "",
    "torsional_patch_radius": "m",
    "restitution": "",
    "bounce_threshold": "m/s",
    "kp": "N/m",
    "kd": "N s/m",
    "min_depth": "m",
}
_SOLVER = {"solref": ("timeconst", "dampratio"), "solimp": ("dmin", "dmax", "width")}
_BOUNCES_FROM = 0.01
"""In m/s. SDFormat's own threshold is so high that a restitution alone would do nothing."""
_GRAVITY, _DEFAULTS = Key("world", "", "gravity"), Surface()


def of_collision(link: str, number: int, shape: Shape) -> dict[str, Quantity]:
    """Return the quantities of a link's collision with the index `number`."""
    key = Key("link", link, "collisions")

    def surface(get: Lookup) -> Any:
        return get(key)[number].surface

    def change(draft: Draft, **changes: Any) -> None:
        if changes.get("restitution") and surface(draft).bounce_threshold == _DEFAULTS.bounce_threshold:
            changes["bounce_threshold"] = _BOUNCES_FROM
        if not 0 <= changes.get("restitution", 0) <= 1:
            raise InputError(f"the restitution of link {link!r} must be from 0 to 1, not {changes['restitution']:g}.")
        check_surface(changed := replace(surface(draft), **changes), f"link {link!r}")
        change_collision(draft, link, number, surface=changed)

    def plain(name: str, unit: str) -> Quantity:
        return Quantity(
            read=lambda get: getattr(surface(get), name),
            write=lambda draft, value, _: change(draft, **{name: value}),
            unit=unit,
            turn=Turn.PARTICULAR,
        )

    def solver(name: str) -> Quantity:
        def write(draft: Draft, value: tuple[float, ...], _: object) -> None:
            change(draft, **{name: value + (getattr(surface(draft), name) or ())[len(value) :]})

        return Quantity(
            read=lambda get: (getattr(surface(get), name) or _of_solver(get(PHYSICS), name))[: len(_SOLVER[name])],
            write=write,
            components=_SOLVER[name],
            turn=Turn.PARTICULAR,
        )

    quantities = {
        "friction": Quantity(read=lambda get: surface(get).mu, write=lambda draft, mu, _: change(draft, mu=mu, mu2=mu)),
        **{name: plain(name, unit) for name, unit in _SURFACE.items()},
        **{name: solver(name) for name in _SOLVER},
    }
    if isinstance(shape, Cylinder | Sphere | Capsule):
        quantities["radius"] = Quantity(
            read=lambda get: get(key)[number].shape.radius,
            write=lambda draft, radius, _: resize(draft, link, number, radius),
            unit="m",
        )
    return quantities


def resize(draft: Draft, link: str, number: int, radius: float) -> None:
    """Give a round collision another radius. The link's mass, inertia and visuals stay."""
    if radius <= 0:
        raise InputError(f"the radius of link {link!r} must be above zero, not {radius:g}.")
    shape = draft(Key("link", link, "collisions"))[number].shape
    change_collision(draft, link, number, shape=replace(shape, radius=radius))


def change_collision(draft: Draft, link: str, number: int, **changes: Any) -> None:
    """Replace fields of a link's collision with the index `number`, in a draft."""
    key = Key("link", link, "collisions")
    collisions = draft(key)
    draft.changes[key] = (*collisions[:number], replace(collisions[number], **changes), *collisions[number + 1 :])


def of_world() -> dict[str, Quantity]:
    """Return the world's gravity."""

    def write(draft: Draft, gravity: tuple[float, ...], _: object) -> None:
        draft.changes[_GRAVITY] = gravity

    return {"gravity": Quantity(read=lambda get: get(_GRAVITY), write=write, unit="m/s²", components=XYZ)}


def of_physics() -> dict[str, Quantity]:
    """Return the solver's settings, and the density and viscosity of the medium."""

    def quantity(name: str, kind: type = float, unit: str = "") -> Quantity:
        def read(get: Lookup) -> Any:
            value = _of_solver(get(PHYSICS), name)
            return value[: len(_SOLVER[name])] if name in _SOLVER else value

        def write(draft: Draft, value: Any, _: object) -> None:
            draft.changes[PHYSICS] = replace(draft(PHYSICS), **{name: value})

        return Quantity(read=read, write=write, unit=unit, type=kind, components=_SOLVER.get(name, ()))

    return {
        **{name: quantity(name) for name in ("impratio", "tolerance", *_SOLVER)},
        **{name: quantity(name, int) for name in ("iterations", "noslip_iterations")},
        "density": quantity("density", unit="kg/m³"),
        "viscosity": quantity("viscosity", unit="Pa s"),
    }


def _of_solver(physics: Physics, name: str) -> Any:
    from bandstand.physics.mujoco.options import solver_setting

    return solver_setting(physics, name)
