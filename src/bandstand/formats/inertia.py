"""Makes every link's mass and inertia physically possible, changing as little as will do.

Links that fixed joints hold together are one body. A body that can move needs a mass; each of its links need not.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import pi

import numpy as np

from bandstand.geometry.inertia import Inertial, combine
from bandstand.geometry.pose import Array
from bandstand.scene.layout import scoped
from bandstand.scene.model import WORLD, Axis, JointDescription, LinkDescription, ModelDescription
from bandstand.scene.shapes import Heightmap, Mesh, Plane
from bandstand.support.errors import Findings, InputError

SDF_INERTIAL = Inertial(mass=1.0, moments=(1.0, 1.0, 1.0))
"""What SDFormat gives a link that says nothing."""
WATER = 1000.0
"""In kg/m³: SDFormat's default density."""

_LEAST_MASS = 1e-12
_LEAST_MOMENT = 1e-14
"""Just above what MuJoCo takes for zero."""
_SLENDEREST = 1e-4
"""The ratio of least to greatest moment that a repair leaves: a rod 120 times as long as it is thick."""
_ROUNDING = 1e-4
"""A fault smaller than this, against the greatest moment, comes from printing few digits, and is mended unsaid."""
_TOKEN = 1e-3
"""The mass of a link that is only a pivot between two joints, against that of the lightest link beside it."""
_POINT = 1e-3
"""The radius in metres of a point mass that is fixed to something larger."""


def repair_inertias(model: ModelDescription, findings: Findings) -> ModelDescription:
    """Return `model` with inertias that an engine can use, and a finding for each that had to change."""
    parts = {name: (link, static) for name, link, static in _links(model, "", static=False)}
    if all(_is_sound(link.inertial) for link, _ in parts.values()):
        return model
    joints = list(_joints(model, ""))
    bodies = _bodies([WORLD, *parts], [(parent, child) for joint, parent, child in joints if joint.type == "fixed"])
    held = {bodies[WORLD]} | {bodies[name] for name, (_, static) in parts.items() if static}
    solid = {bodies[name] for name, (link, _) in parts.items() if _has_mass(link) and max(link.inertial.moments) > 0}
    inertials, steady = {}, held | solid
    hinges = {child: joint for joint, _, child in joints if joint.type in ("revolute", "continuous")}
    for name, (link, static) in parts.items():
        inertials[name] = _repaired(link, hinges.get(name), findings, static=static, carried=bodies[name] in steady)
    massive = held | {bodies[name] for name, inertial in inertials.items() if inertial.mass > 0}
    massless = [name for name in parts if bodies[name] not in massive]
    for name in massless:
        link = parts[name][0]
        if inertial := _from_collisions(link, findings, meshes=True):
            inertials[name] = inertial
            massive.add(bodies[name])
            how = f"It is given that of its collision shapes in water, {inertial.mass:.3g} kg"
            findings.repaired(link.source, f"link {link.name!r} can move and has no mass. {how}. Add an <inertial>.")
    lightest = _lightest_neighbours(inertials, bodies, joints)
    for name in massless:
        if bodies[name] not in massive:
            link, mass = parts[name][0], max(_TOKEN * lightest.get(bodies[name], 1.0), 1e-6)
            inertials[name] = _ball(mass, link.inertial, max(_radius_in_water(mass), 0.01))
            massive.add(bodies[name])
            message = f"link {link.name!r} can move and has no mass. It is given {mass:.3g} kg. Add an <inertial>."
            findings.repaired(link.source, message)
    return _with_inertials(model, "", inertials)


def _has_mass(link: LinkDescription) -> bool:
    return link.inertial.mass > _LEAST_MASS


def _is_sound(inertial: Inertial) -> bool:
    moments = np.linalg.eigvalsh(inertial.tensor) if any(inertial.products) else sorted(inertial.moments)
    least, middle, greatest = moments
    margin = 1e-12 * greatest if any(inertial.products) else 0.0
    return bool(inertial.mass > _LEAST_MASS and least >= _LEAST_MOMENT and least + middle >= greatest + margin)


def _repaired(
    link: LinkDescription, hinge: JointDescription | None, findings: Findings, *, static: bool, carried: bool
) -> Inertial:
    """Mend one link, which may hang on a `hinge`. `carried` says that something else in its body resists turning."""
    inertial = link.inertial
    if _is_sound(inertial):
        return inertial
    if not _has_mass(link):
        if inertial.mass < 0:
            findings.repaired(link.source, f"link {link.name!r} has a negative mass, which is left out. Correct it.")
        return Inertial(center=inertial.center)
    moments, axes = np.linalg.eigh(inertial.tensor)
    if moments[2] < _LEAST_MOMENT:
        shaped = None if carried else _from_collisions(link, findings, meshes=False)
        if shaped:
            tensor = shaped.tensor * inertial.mass / shaped.mass + _LEAST_MOMENT * np.eye(3)
            mended, like = Inertial.from_tensor(inertial.mass, inertial.center, tensor), "its collision shapes"
        else:
            radius = _POINT if carried else _radius_in_water(inertial.mass)
            mended, like = _ball(inertial.mass, inertial, radius), f"a ball of radius {radius:.2g} m"
        if hinge and _moment_about(hinge, inertial) > max(mended.moments):  # a simple pendulum, as in Gazebo Classic
            mended, like = _ball(inertial.mass, inertial, _POINT), f"a ball of radius {_POINT:.2g} m"
        if not static:
            message = f"link {link.name!r} has a mass but no inertia. It is given that of {like}. Fill in <inertia>."
            findings.repaired(link.source, message)
        return mended
    nearest = _nearest_possible(moments)
    if moments[0] < _LEAST_MOMENT or moments[2] - moments[1] - moments[0] > _ROUNDING * moments[2]:
        fault = "one is not positive" if moments[0] < _LEAST_MOMENT else "one exceeds the sum of the other two"
        before, after = (", ".join(f"{moment:.4g}" for moment in each) for each in (moments, nearest))
        message = f"link {link.name!r} has an impossible inertia: of its principal moments {before}, {fault}."
        findings.repaired(link.source, f"{message} The nearest possible are used: {after}. Correct <inertia>.")
    return Inertial.from_tensor(inertial.mass, inertial.center, axes @ np.diag(nearest) @ axes.T)


def _moment_about(hinge: JointDescription, inertial: Inertial) -> float:
    """Return the moment of inertia that a link would have about its hinge if its mass were all at its centre."""
    arm = np.cross(hinge.pose.inverse().apply(inertial.center), (*hinge.axes, Axis())[0].direction)
    return float(inertial.mass * arm @ arm)


def _nearest_possible(moments: Array) -> Array:
    """Return positive principal moments, of which none exceeds the sum of the other two. `moments` are ascending."""
    least, middle, greatest = moments
    needed = greatest * (1 + 1e-9)
    if least >= _LEAST_MOMENT:  # Any of the three may be the wrong one: least squares.
        share = max(needed - least - middle, 0.0) / 3
        return np.array((least + share, middle + share, greatest - share))
    # Zeros were never filled in, so the moments that were stay as they are.
    floor = max(_SLENDEREST * greatest, 2 * _LEAST_MOMENT)
    middle = max(middle if middle >= _LEAST_MOMENT else needed / 2, floor)
    return np.array((max(needed - middle, floor), middle, greatest))


def _from_collisions(link: LinkDescription, findings: Findings, *, meshes: bool) -> Inertial | None:
    from bandstand.scene.mass import inertial_of

    pieces = []
    for collision in link.collisions:
        if isinstance(collision.shape, Plane | Heightmap) or (isinstance(collision.shape, Mesh) and not meshes):
            continue
        try:
            pieces.append(inertial_of(collision.shape, WATER, collision.source, findings).transformed(collision.pose))
        except InputError:
            continue  # A shape with no volume adds nothing, and a broken mesh is named by whatever needs its triangles.
    whole = combine(pieces)
    return whole if _is_sound(whole) else None


def _radius_in_water(mass: float) -> float:
    return float((3 * mass / (4 * pi * WATER)) ** (1 / 3))


def _ball(mass: float, at: Inertial, radius: float) -> Inertial:
    moment = max(0.4 * mass * radius**2, _LEAST_MOMENT)
    return Inertial(mass=mass, center=at.center, moments=(moment, moment, moment))


def _bodies(names: list[str], welds: list[tuple[str, str]]) -> dict[str, str]:
    """Map each link to one link of the rigid body that it is part of."""
    touching: dict[str, list[str]] = {name: [] for name in names}
    for first, second in welds:
        if first in touching and second in touching:
            touching[first].append(second)
            touching[second].append(first)
    bodies: dict[str, str] = {}
    for name in names:
        waiting = [name]
        while waiting:
            if (member := waiting.pop()) not in bodies:
                bodies[member] = name
                waiting += touching[member]
    return bodies


def _lightest_neighbours(
    inertials: dict[str, Inertial], bodies: dict[str, str], joints: list[tuple[JointDescription, str, str]]
) -> dict[str, float]:
    masses: dict[str, float] = {}
    for name, inertial in inertials.items():
        masses[bodies[name]] = masses.get(bodies[name], 0.0) + inertial.mass
    lightest: dict[str, float] = {}
    for _, parent, child in joints:
        for near, far in ((parent, child), (child, parent)):
            if near in bodies and (mass := masses.get(bodies.get(far, ""), 0.0)) > 0:
                lightest[bodies[near]] = min(mass, lightest.get(bodies[near], mass))
    return lightest


def _links(model: ModelDescription, scope: str, *, static: bool) -> Iterator[tuple[str, LinkDescription, bool]]:
    static = static or model.static
    yield from ((scoped(scope, link.name), link, static) for link in model.links)
    for inner in model.models:
        yield from _links(inner, scoped(scope, inner.name), static=static)


def _joints(model: ModelDescription, scope: str) -> Iterator[tuple[JointDescription, str, str]]:
    for joint in model.joints:
        parent, child = (name if name == WORLD else scoped(scope, name) for name in (joint.parent, joint.child))
        yield joint, parent, child
    for inner in model.models:
        yield from _joints(inner, scoped(scope, inner.name))


def _with_inertials(model: ModelDescription, scope: str, inertials: dict[str, Inertial]) -> ModelDescription:
    return replace(
        model,
        links=tuple(replace(link, inertial=inertials[scoped(scope, link.name)]) for link in model.links),
        models=tuple(_with_inertials(inner, scoped(scope, inner.name), inertials) for inner in model.models),
    )
