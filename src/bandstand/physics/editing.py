"""Changes to masses, surfaces, axes and gravity, as a new layout for `Engine.rebuild`.

So an edit lives in the description, where a snapshot keeps it and all else can see it.
"""

from collections.abc import Mapping
from dataclasses import replace
from math import inf, isfinite
from typing import Any

import numpy as np

from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import Vector
from bandstand.scene.dynamics import Surface
from bandstand.scene.layout import Layout, scoped
from bandstand.scene.model import Axis, JointDescription, LinkDescription, ModelDescription
from bandstand.support.arguments import vector
from bandstand.support.errors import InputError

_SURFACE_SIZES = ("mu", "mu2", "slip1", "slip2", "torsional_coefficient", "restitution", "kp", "kd", "min_depth")
_AXIS_SIZES = ("damping", "friction", "spring_stiffness")


def edited(
    layout: Layout,
    *,
    inertials: Mapping[int, Inertial] | None = None,
    surfaces: Mapping[tuple[int, int], Surface] | None = None,
    axes: Mapping[tuple[int, int], Axis] | None = None,
    gravity: Vector | None = None,
) -> Layout:
    """Return a layout with the same indices and new parameters. One that is not physical is refused by name.

    `inertials` are by link, `surfaces` by link and collision, and `axes` by joint and axis.
    """
    links: dict[str, LinkDescription] = {}
    for index, inertial in (inertials or {}).items():
        placed = layout.links[index]
        check_inertial(inertial, f"link {placed.name!r}")
        links[placed.name] = replace(placed.link, inertial=inertial)
    for (index, number), surface in (surfaces or {}).items():
        placed = layout.links[index]
        check_surface(surface, f"link {placed.name!r}")
        link = links.get(placed.name, placed.link)
        collisions = list(link.collisions)
        collisions[number] = replace(collisions[number], surface=surface)
        links[placed.name] = replace(link, collisions=tuple(collisions))
    joints: dict[str, JointDescription] = {}
    for (index, number), axis in (axes or {}).items():
        name = layout.joints[index].name
        check_axis(axis, f"joint {name!r}")
        joint = joints.get(name, layout.joints[index].joint)
        joints[name] = replace(joint, axes=(*joint.axes[:number], axis, *joint.axes[number + 1 :]))
    if gravity is None:
        return with_parts(layout, links, joints)
    return with_parts(layout, links, joints, gravity=vector(gravity, "gravity"))


def with_parts(
    layout: Layout,
    links: Mapping[str, LinkDescription],
    joints: Mapping[str, JointDescription],
    of_models: Mapping[str, Mapping[str, Any]] | None = None,
    **fields: Any,
) -> Layout:
    """Return a layout with other links and joints, by scoped name, and other `fields` of the world. It checks none.

    `of_models` has other fields for models, by their scoped names.
    """
    tops = {name.partition("::")[0] for name in (*links, *joints, *(of_models or ()))}

    def with_edits(model: ModelDescription, scope: str) -> ModelDescription:
        name = scoped(scope, model.name)
        if name.partition("::")[0] not in tops:
            return model
        return replace(
            model,
            links=tuple(links.get(scoped(name, link.name), link) for link in model.links),
            joints=tuple(joints.get(scoped(name, joint.name), joint) for joint in model.joints),
            models=tuple(with_edits(inner, name) for inner in model.models),
            **(of_models or {}).get(name, {}),
        )

    world = layout.world
    models = tuple(with_edits(model, "") for model in world.models)
    own_joints = tuple(joints.get(each.name, each) for each in world.joints)
    return Layout(replace(world, models=models, joints=own_joints, **fields))


def check_surface(surface: Surface, owner: str) -> None:
    """Refuse a surface that no engine can have. `owner` names it in the error."""
    _check_sizes(surface, _SURFACE_SIZES, owner)


def _check_sizes(part: object, names: tuple[str, ...], owner: str) -> None:
    for name in names:
        if (value := getattr(part, name)) is not None and not 0 <= value < inf:
            raise InputError(f"the {name} of {owner} must be finite and zero or more, not {value}.")


def check_axis(axis: Axis, owner: str) -> None:
    """Refuse an axis whose limits or dynamics no joint can have."""
    _check_sizes(axis, _AXIS_SIZES, owner)
    if not axis.lower <= axis.upper:
        raise InputError(f"the lower limit of {owner}, {axis.lower}, is above its upper limit, {axis.upper}.")
    if not axis.power >= 0:
        raise InputError(f"the power limit of {owner} must be zero or more.")
    if not (axis.effort >= 0 and axis.velocity >= 0):
        raise InputError(f"the effort and velocity limits of {owner} must be zero or more.")
    if not abs(np.linalg.norm(axis.direction) - 1) < 1e-6:
        raise InputError(f"the axis of {owner} must be a unit vector, not {axis.direction}.")


def check_inertial(inertial: Inertial, owner: str) -> None:
    """Refuse a mass or an inertia that no body can have."""
    if not 0 < inertial.mass < inf:
        raise InputError(f"the mass of {owner} must be finite and above zero, not {inertial.mass}.")
    if not all(map(isfinite, (*inertial.center, *inertial.moments, *inertial.products))):
        raise InputError(f"the centre of mass and the inertia of {owner} must be finite.")
    least, middle, greatest = np.linalg.eigvalsh(inertial.tensor).tolist()
    if least <= 0 or least + middle < greatest * (1 - 1e-9):
        raise InputError(
            f"no body has the inertia given for {owner}. Its principal moments, {least:.3g}, {middle:.3g} and "
            f"{greatest:.3g}, must be above zero, and none above the sum of the other two."
        )
