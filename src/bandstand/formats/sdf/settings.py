"""Reads an SDF world's settings: physics profiles, gravity, the scene, and the place on the Earth."""

from math import radians
from typing import TypeVar, get_args

from bandstand.formats.element import Element
from bandstand.formats.sdf.appearance import color
from bandstand.formats.sdf.frames import Version
from bandstand.geometry.pose import Vector
from bandstand.scene.dynamics import FrictionCone, Integrator, Physics, Solver
from bandstand.scene.world import Ambience, Atmosphere, Fog, Location
from bandstand.support.errors import Findings, InputError, suggest

_Choice = TypeVar("_Choice", bound=str)


def choose_profile(world: Element, name: str | None) -> Element:
    """Return the ``<physics>`` that is named, or else the one marked as the default, or else the first."""
    profiles = world.all("physics") or [Element("physics", world.source)]
    names = [profile.string("@name", "default_physics") for profile in profiles]
    defaults = [profile for profile in profiles if profile.flag("@default", False)]
    if name is not None and name not in names:
        raise InputError(f"{world} has no physics profile {name!r}. {suggest(name, names)}", world.source)
    chosen = profiles[names.index(name)] if name is not None else (defaults or profiles)[0]
    for profile in profiles:
        if profile is not chosen:
            profile.settle()
    return chosen


def read_physics(profile: Element) -> Physics:
    """Return the step and the solver's settings of one ``<physics>`` profile."""
    step = profile.number("max_step_size", 0.001)
    if not 1e-9 <= step <= 1e3:
        raise InputError(
            f"<max_step_size> must be seconds above zero, as in 0.001, not {step:g}.", profile.where("max_step_size")
        )
    return Physics(
        source=profile.source,
        step=step,
        max_correcting_velocity=profile.optional_number("ode/constraints/contact_max_correcting_vel"),
        integrator=_choice(profile, "bandstand:integrator", get_args(Integrator)),
        solver=_choice(profile, "bandstand:solver", get_args(Solver)),
        iterations=_count(profile, "bandstand:iterations"),
        tolerance=profile.optional_number("bandstand:tolerance"),
        cone=_choice(profile, "bandstand:cone", get_args(FrictionCone)),
        impratio=profile.optional_number("bandstand:impratio"),
        noslip_iterations=_count(profile, "bandstand:noslip_iterations"),
        solref=profile.numbers("bandstand:solref", 2),
        solimp=profile.numbers("bandstand:solimp", (3, 4, 5)),
        density=profile.number("bandstand:density", 0.0),
        viscosity=profile.number("bandstand:viscosity", 0.0),
        real_time_factor=profile.number("real_time_factor", 1.0),
        real_time_update_rate=profile.number("real_time_update_rate", 1000.0),
    )


def read_field(
    world: Element, profile: Element, key: str, default: Vector, version: Version, findings: Findings
) -> Vector:
    """Read gravity or the magnetic field, which SDF 1.6 moved from ``<physics>`` to ``<world>``."""
    newer = world.vector(key, default)
    older = profile.vector(key, newer)
    if version < (1, 6):
        return older
    if older != newer:
        message = f"<{key}> has no effect in <physics> since SDF 1.6, in Gazebo or here. Move it to <world>."
        findings.ignored(profile.where(key), message)
    return newer


def read_ambience(scene: Element | None, findings: Findings) -> Ambience:
    """Return the ambient light, background, sky and fog of a ``<scene>``, or the defaults without one."""
    plain = Ambience()
    if scene is None:
        return plain
    fog = Fog(
        type=scene.string("fog/type", "none"),
        color=color(scene, "fog/color", (1.0, 1.0, 1.0, 1.0), findings),
        start=scene.number("fog/start", 1.0),
        end=scene.number("fog/end", 100.0),
        density=scene.number("fog/density", 1.0),
    )
    return Ambience(
        ambient=color(scene, "ambient", plain.ambient, findings),
        background=color(scene, "background", plain.background, findings),
        shadows=scene.flag("shadows", True),
        sky=scene.child("sky") is not None,
        fog=None if fog.type == "none" else fog,
        source=scene.where("shadows"),
    )


def read_location(element: Element | None) -> Location | None:
    """Return the place that ``<spherical_coordinates>`` gives, with its angles in radians."""
    if element is None:
        return None
    return Location(
        latitude=radians(element.number("latitude_deg", 0.0)),
        longitude=radians(element.number("longitude_deg", 0.0)),
        elevation=element.number("elevation", 0.0),
        heading=radians(element.number("heading_deg", 0.0)),
    )


def read_atmosphere(world: Element) -> Atmosphere:
    """Return a world's ``<atmosphere>``, with defaults for what it leaves out."""
    plain = Atmosphere()
    return Atmosphere(
        temperature=world.number("atmosphere/temperature", plain.temperature),
        pressure=world.number("atmosphere/pressure", plain.pressure),
        temperature_gradient=world.number("atmosphere/temperature_gradient", plain.temperature_gradient),
    )


def _choice(profile: Element, key: str, choices: tuple[_Choice, ...]) -> _Choice | None:
    written = profile.string(key)
    chosen = next((choice for choice in choices if choice == written.lower()), None)
    if written and chosen is None:
        raise InputError(f"<{key}> cannot be {written!r}. {suggest(written, choices)}", profile.where(key))
    return chosen


def _count(profile: Element, key: str) -> int | None:
    return profile.integer(key, 0) if profile.lookup(key) else None
