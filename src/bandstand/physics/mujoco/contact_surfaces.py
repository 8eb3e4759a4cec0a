"""Surfaces as the records that the contact kernels read."""

from typing import Any

from bandstand.geometry.pose import IDENTITY, rotate
from bandstand.physics.mujoco.geoms import RIGID_KP, with_defaults
from bandstand.physics.mujoco.translation import MujocoTranslation
from bandstand.scene.dynamics import Surface
from bandstand.scene.layout import scoped
from bandstand.support.errors import Findings, InputError, suggest

CORRECTING_VELOCITY = 0.2
"""The fastest, in m/s, that an overlap is pushed apart. A body that leaves at this speed rises 2 mm."""
_SLOWEST_CORRECTION = 0.001
_DEFAULT_KD = 1.0
"""SDFormat's."""


def surface_record(translation: MujocoTranslation, link: int, collision: int, surface: Surface) -> dict[str, Any]:
    """Return the fields of a `SURFACE`."""
    own = surface.solref is not None or surface.solimp is not None
    surface = with_defaults(surface, translation.layout.world.physics)
    limits = (surface.max_correcting_velocity, translation.layout.world.physics.max_correcting_velocity)
    speed = min(limit for limit in (*limits, CORRECTING_VELOCITY) if limit is not None)
    explicit = surface.solref is not None or surface.solimp is not None
    soft = surface.kp is not None and 0 < surface.kp < RIGID_KP and not explicit
    body, direction = _friction_direction(translation, link, collision, surface)
    patch = surface.torsional_use_patch_radius
    return {
        "tuned": explicit + own,
        "mask": surface.collide_bitmask,
        "ghost": surface.collide_without_contact,
        "direction_body": body,
        "direction": direction,
        "mu": surface.mu,
        "mu2": surface.mu2,
        "slip1": surface.slip1,
        "slip2": surface.slip2,
        "torsion": surface.torsional_coefficient,
        "patch_radius": surface.torsional_patch_radius if patch else 0.0,
        "surface_radius": 0.0 if patch else surface.torsional_surface_radius,
        "compliance": 1 / surface.kp if soft and surface.kp else 0.0,
        "kd": _DEFAULT_KD if surface.kd is None else surface.kd,
        "min_depth": surface.min_depth,
        "restitution": surface.restitution,
        "bounce_threshold": surface.bounce_threshold,
        "max_correcting_velocity": max(speed, _SLOWEST_CORRECTION),
    }


def report_surface(surface: Surface, cone: str | None, findings: Findings) -> None:
    """Add a finding for whatever a surface asks for and does not get on this friction cone."""
    soft = surface.kp is not None and surface.kp < RIGID_KP
    if cone == "pyramidal" and (lost := _beyond_pyramids(surface) + ["kp"] * soft):
        findings.ignored(surface.source, f"{', '.join(lost)} need the elliptic friction cone, not the pyramidal one.")
    if (soft or surface.restitution) and (surface.solref or surface.solimp):
        findings.ignored(surface.source, "kp, kd and restitution give way to solref and solimp. Leave those out.")
    elif surface.kp is not None and surface.kp <= 0:
        findings.repaired(surface.source, f"a kp of {surface.kp:g} would bear no load, so the surface is rigid.")


def _beyond_pyramids(surface: Surface) -> list[str]:
    asked = {
        "slip": surface.slip1 > 0 or surface.slip2 > 0,
        "restitution": surface.restitution > 0,
    }
    return [name for name, wanted in asked.items() if wanted]


def _friction_direction(
    translation: MujocoTranslation, link: int, collision: int, surface: Surface
) -> tuple[int, tuple[float, ...]]:
    """Return the body that `fdir1` turns with, or -1 without one, and the direction in that body's frame."""
    if surface.fdir1 is None or not any(surface.fdir1):
        return -1, (0.0, 0.0, 0.0)
    layout = translation.layout
    link_from_frame = layout.links[link].link.collisions[collision].pose
    if surface.fdir1_link:
        name = scoped(layout.links[link].model, surface.fdir1_link)
        if name not in layout.link_index:
            message = f"fdir1 is expressed in the link {name!r}, which does not exist."
            raise InputError(f"{message} {suggest(name, layout.link_index)}", surface.source)
        link, link_from_frame = layout.link_index[name], IDENTITY
    if link in translation.link_bodies:
        return translation.link_bodies[link].id, rotate(link_from_frame.wxyz, surface.fdir1)
    return 0, rotate((layout.links[link].pose @ link_from_frame).wxyz, surface.fdir1)
