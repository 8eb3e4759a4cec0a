"""Every type of joint as a series of hinges, slides and balls, and the equations that tie them together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isfinite
from typing import Literal

import numpy as np

from bandstand.geometry.pose import Array, Vector, rotate
from bandstand.physics.gear_curves import Cubic, hermite_pieces, value_and_slope
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.dialect import gazebo_of, shown_gazebo
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedJoint, scoped
from bandstand.scene.model import Axis, Mimic
from bandstand.support.errors import Findings, InputError, suggest

AxisKey = tuple[int, int]
"""The index of a joint, and of an axis within it."""


@dataclass(frozen=True, slots=True)
class Dof:
    """One hinge, slide or ball of the series that makes a joint."""

    kind: Literal["hinge", "slide", "ball"]
    axis: Axis


@dataclass(frozen=True, slots=True)
class Coupling:
    """The sum of each axis's position times its factor stays at `total`. The first axis follows the others."""

    factors: dict[AxisKey, float]
    total: float = 0.0
    curve: tuple[Cubic, ...] = ()
    """If given, the first axis is at this function of the second, and the fields above hold with that one at zero."""

    def tangent(self, position_of: Callable[[AxisKey], float]) -> "Coupling":
        """Return the straight coupling that holds while the axes are at some positions."""
        if not self.curve:
            return self
        follower, leader = self.factors
        value, slope = value_and_slope(self.curve, position := position_of(leader))
        return Coupling({follower: 1.0, leader: -slope}, value - slope * position)


def binds_speed(layout: Layout, joint: int) -> bool:
    """Tell whether a joint's velocity limits hold against any load, as in gz-sim. In Classic they only cut efforts."""
    return gazebo_of(layout, layout.joints[joint].model) == "gz-sim"


def dofs_of(placed: PlacedJoint) -> list[Dof]:
    """Return a joint's freedoms from its parent to its child. Their indices are those of its axes."""
    joint = placed.joint
    first, second = (*joint.axes, Axis(), Axis(direction=(0.0, 1.0, 0.0)))[:2]
    match joint.type:
        case "revolute":
            return [Dof("hinge", first)]
        case "continuous":
            return [Dof("hinge", _unlimited(first))]
        case "prismatic":
            return [Dof("slide", first)]
        case "ball":
            return [Dof("ball", first)]
        case "universal" | "revolute2":
            return [Dof("hinge", first), Dof("hinge", second)]
        case "screw":
            return [Dof("hinge", first), Dof("slide", Axis(direction=first.direction))]
        case "planar":
            along, across = _tangents(first.direction)
            slides = [Dof("slide", replace(first, direction=direction)) for direction in (along, across)]
            return [*slides, Dof("hinge", _unlimited(first))]
        case _:
            return []


def couplings(tree: Tree, findings: Findings) -> list[Coupling]:
    """Return the equations of screws, gearboxes, mimic joints, and axes whose limits leave no room."""
    found = []
    for index, placed in enumerate(tree.layout.joints):
        if placed.joint.type == "gearbox":
            found += _gearbox(tree, index, findings)
        if index not in tree.joint_branches:
            continue
        if placed.joint.type == "screw":
            found.append(Coupling({(index, 1): 1.0, (index, 0): -placed.joint.thread_pitch / (2 * np.pi)}))
        for number, joint_dof in enumerate(dofs_of(placed)):
            if joint_dof.kind == "ball":
                continue
            if joint_dof.axis.mimic:
                found += _mimic(tree, (index, number), joint_dof.axis.mimic, findings)
            if joint_dof.axis.lower == joint_dof.axis.upper:
                found.append(Coupling({(index, number): 1.0}, joint_dof.axis.lower))
            elif joint_dof.axis.zero_velocity and shown_gazebo(tree.layout, placed.model) == "gz-sim":
                found.append(Coupling({(index, number): 1.0}, joint_dof.axis.initial_position))
    return found


def following(axes: tuple[AxisKey, ...], equations: list[Coupling]) -> dict[AxisKey, Array]:
    """Return some axes, and those that follow them, each as a factor for each of the former and then a constant.

    An axis that follows along a curve has no such factors, and is left out.
    """
    rows = dict(zip(axes, np.eye(len(axes), len(axes) + 1), strict=True))
    for _ in equations:
        for coupling in equations:
            (follower, own), *others = coupling.factors.items()
            if follower not in rows and others and not coupling.curve and all(key in rows for key, _ in others):
                rows[follower] = np.sum([-factor / own * rows[key] for key, factor in others], axis=0)
                rows[follower][-1] += coupling.total / own
    return rows


def is_limited(axis: Axis) -> bool:
    """Tell whether an axis has a lower or an upper limit of position."""
    return isfinite(axis.lower) or isfinite(axis.upper)


def _unlimited(axis: Axis) -> Axis:
    return replace(axis, lower=-np.inf, upper=np.inf)


def _tangents(normal: Vector) -> tuple[Vector, Vector]:
    """Return two directions that make a right-handed frame with a normal: x and y for z."""
    nearest = np.eye(3)[(int(np.argmax(np.abs(normal))) + 1) % 3]
    along = nearest - nearest @ normal * np.array(normal)
    along /= np.linalg.norm(along)
    (ax, ay, az), (bx, by, bz) = along.tolist(), np.cross(normal, along).tolist()
    return (ax, ay, az), (bx, by, bz)


def _mimic(tree: Tree, follower: AxisKey, mimic: Mimic, findings: Findings) -> list[Coupling]:
    placed, names = tree.layout.joints[follower[0]], tree.layout.joint_index
    name = scoped(placed.model, mimic.joint)
    if name not in names:
        message = f"joint {placed.joint.name!r} mimics {mimic.joint!r}, which does not exist. {suggest(name, names)}"
        raise InputError(message, placed.joint.source)
    leader, total = (names[name], mimic.axis), mimic.offset - mimic.multiplier * mimic.reference
    if leader == follower:
        findings.ignored(placed.joint.source, f"joint {placed.joint.name!r} mimics itself. Name another joint.")
        return []
    leading = dofs_of(tree.layout.joints[leader[0]]) if leader[0] in tree.joint_branches else []
    if mimic.axis >= len(leading) or leading[mimic.axis].kind == "ball":
        return [Coupling({follower: 1.0}, total)]  # such a leader stays at zero
    return [Coupling({follower: 1.0, leader: -mimic.multiplier}, total)]


def _gearbox(tree: Tree, index: int, findings: Findings) -> list[Coupling]:
    """The child's angle about the first axis is minus the ratio times the parent's about the second, as in Classic."""
    placed = tree.layout.joints[index]
    joint = placed.joint
    reference = tree.layout.link_index.get(scoped(placed.model, joint.gearbox_reference), WORLD_INDEX)
    child, parent = (
        _summed((1.0, _turning_about(tree, link, direction)), (-1.0, _turning_about(tree, reference, direction)))
        for link, axis in zip((placed.child, placed.parent), (*joint.axes, Axis(), Axis()), strict=False)
        for direction in [rotate(tree.joint_pose(index, WORLD_INDEX).wxyz, axis.direction)]
    )
    if joint.gearbox_curve:
        if len(child) == len(parent) == 1 and child.keys() != parent.keys():
            [(follower, share)], [leader] = child.items(), parent
            curve = hermite_pieces([(x, y / share, slope / share) for x, y, slope in joint.gearbox_curve])
            value, slope = value_and_slope(curve, 0.0)
            return [Coupling({follower: 1.0, leader: -slope}, value, curve)]
        remedy = "Join each of its links to its reference body by one revolute joint."
        findings.ignored(joint.source, f"gearbox {joint.name!r} keeps its fixed ratio. {remedy}")
    if not (factors := _summed((1.0, child), (joint.gearbox_ratio, parent))):
        findings.ignored(
            joint.source,
            f"gearbox {joint.name!r} couples nothing. Join its links to its reference body by revolute joints, "
            "and give the child's axis as <axis> and the parent's as <axis2>.",
        )
    return [Coupling(factors)] if factors else []


def _summed(*terms: tuple[float, dict[AxisKey, float]]) -> dict[AxisKey, float]:
    """Return a weighted sum of factors by axis, without those that cancel."""
    factors: dict[AxisKey, float] = {}
    for weight, shares in terms:
        for key, share in shares.items():
            factors[key] = factors.get(key, 0.0) + weight * share
    return {key: factor for key, factor in factors.items() if abs(factor) > 1e-9}


def _turning_about(tree: Tree, link: int, direction: Vector) -> dict[AxisKey, float]:
    """Return how far each hinge above a link turns it about a direction in the world."""
    shares = {}
    for branch in tree.ancestry(link):
        if branch.joint is not None:
            orientation = tree.joint_pose(branch.joint, WORLD_INDEX).wxyz
            for number, joint_dof in enumerate(dofs_of(tree.layout.joints[branch.joint])):
                if joint_dof.kind == "hinge":
                    share = float(np.dot(rotate(orientation, joint_dof.axis.direction), direction))
                    shares[branch.joint, number] = -share if branch.reversed else share
    return shares
