"""Checks for joints, angles and models that are legal, and probably not what was meant."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import isfinite, pi, radians, remainder, tau

from bandstand.geometry.pose import Pose
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.layout import Layout, PlacedLink
from bandstand.scene.model import Axis, JointDescription, ModelDescription, Named, noun_for
from bandstand.support.errors import Findings

_ROUND_DEGREES = (30, 45, 60, 90, 120, 135, 180, 270, 360)
_DISGUISES = {
    round(disguise, 7): angle
    for angle in _ROUND_DEGREES
    for disguise in (abs(remainder(angle, tau)), pi - abs(remainder(angle, tau)))
}
"""What each becomes, but for its sign, when it is taken as radians and read back from an orientation."""
_LIMIT_SLACK = 1e-3


def check_angles(layout: Layout, findings: Findings) -> None:
    """Report poses whose angles look like degrees that were written as radians."""
    for item, pose in _posed(layout):
        if pose.wxyz[0] != 1 and (found := [_DISGUISES[key] for key in _keys(pose) if key in _DISGUISES]):
            findings.suspicious(
                item.source,
                f"{noun_for(item)} {item.name!r} is turned by {found[0]} radians. "
                f"If that is meant as degrees, write {radians(found[0]):.5g}.",
            )


def _keys(pose: Pose) -> list[float]:
    return [round(abs(angle), 7) for angle in pose.rpy.tolist()]


def _posed(layout: Layout) -> Iterator[tuple[Named, Pose]]:
    """Yield each thing that has a pose, in the frame in which a file most likely wrote it."""
    parents = {joint.child: joint.parent for joint in layout.joints if joint.parent >= 0}
    for index, placed in enumerate(layout.links):
        link = placed.link
        yield link, layout.links[parents[index]].pose.inverse() @ placed.pose if index in parents else link.pose
        yield from ((part, part.pose) for part in link.collisions)
        yield from ((part, part.pose) for part in link.visuals)
        yield from ((part, part.pose) for part in link.sensors)
    yield from ((placed.model, placed.model.pose) for placed in layout.models.values())


def check_limits(layout: Layout, findings: Findings) -> None:
    """Report joint limits that look like a mistake."""
    for placed in layout.joints:
        for axis in placed.joint.axes:
            if problem := _limit_problem(placed.joint, axis):
                findings.suspicious(placed.joint.source, f"joint {placed.joint.name!r} {problem}")


def _limit_problem(joint: JointDescription, axis: Axis) -> str:
    if joint.type not in ("revolute", "prismatic", "universal", "revolute2") or axis.lower > axis.upper:
        return ""
    limits, widest = f"{axis.lower:g} to {axis.upper:g}", max(abs(axis.lower), abs(axis.upper))
    if joint.type != "prismatic" and isfinite(widest) and 20 <= widest <= 360 and widest % 5 == 0 and widest % 100:
        return (
            f"has limits of {limits} radians. If they are meant as degrees, write {radians(axis.lower):.5g} and "
            f"{radians(axis.upper):.5g}."
        )
    if not axis.mimic and not axis.lower - _LIMIT_SLACK <= axis.initial_position <= axis.upper + _LIMIT_SLACK:
        return (
            f"starts at {axis.initial_position:g}, outside its limits of {limits}, and is pushed into them. "
            "Start it inside them with joint_positions=, or correct the limits."
        )
    return ""


def check_loose_links(layout: Layout, findings: Findings) -> None:
    """Find a link with no joint in a model whose other links have some. A model with no joints is a set of things."""
    jointed = {link for joint in layout.joints for link in (joint.parent, joint.child)}
    for index, placed in enumerate(layout.links):
        if (
            index not in jointed
            and not placed.static
            and placed.link.gravity
            and layout.models[placed.model].model.joints
        ):
            message = (
                f"no joint holds link {placed.link.name!r}, so it falls off its model. Add one, such as a fixed one."
            )
            findings.suspicious(placed.link.source, message)


def check_ghosts(tree: Tree, findings: Findings) -> None:
    """Find what is seen and will fall for ever."""
    layout = tree.layout
    pieces: dict[int, list[PlacedLink]] = defaultdict(list)
    for index, placed in enumerate(layout.links):
        if tree.is_free(base := tree.ancestry(index)[-1]):
            pieces[base.link].append(placed)
    has_floor = any(layout.links[index].link.collisions for index in tree.grounded)
    for root, links in pieces.items():
        placed = layout.links[root]
        holder = layout.models[placed.model.partition("::")[0]]
        falls = has_floor and any(layout.world.gravity) and any(one.link.gravity for one in links)
        ghost = any(one.link.visuals for one in links) and not any(one.link.collisions for one in links)
        if falls and ghost and not holder.model.plugins:
            findings.suspicious(
                placed.link.source,
                f"link {placed.link.name!r} is free and nothing on it collides, so it falls through the ground. "
                "Give it a collision or a joint, or make its model static.",
            )


def check_twins(layout: Layout, findings: Findings) -> None:
    """Find models that were pasted twice. Nothing shows it, and they cost twice the time."""
    first: dict[ModelDescription, ModelDescription] = {}
    for model in layout.world.models:
        twin = first.setdefault(replace(model, name=""), model)
        if twin is not model and any(link.collisions or link.visuals for link in model.links):
            message = f"model {model.name!r} is a copy of {twin.name!r} in the very same place. Move it or delete it."
            findings.suspicious(model.source, message)
