"""Works out how the passive joints of a gripper's closed linkages follow the joint that drives them."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

import numpy as np
from scipy.optimize import least_squares

from bandstand.geometry.pose import Array
from bandstand.manipulation.planning.chain import PlanningChain, frames_at
from bandstand.physics.editing import with_parts
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.layout import Layout
from bandstand.scene.model import Mimic

_SAMPLES = 9
_CLOSURE, _LEAST_STIFFNESS = 1e3, 1e-6
"""The root of the stiffness, in N/m, that holds a loop shut, and what keeps a joint with no spring near its rest."""


def with_linkage_as_mimics(layout: Layout, leader: str, linked: Sequence[str]) -> Layout:
    """Return a layout in which the `linked` joints mimic a `leader`, as nearly as a line can. Names are scoped.

    Along the leader's stroke, the loops are closed with the least energy in the joints' springs, within their limits.
    That is how the fingers move while they touch nothing.
    """
    tree, index = Tree(layout), layout.joint_index
    palm = tree.joint_branches[index[leader]].parent
    carriers = {name: [each.link for each in tree.ancestry(layout.joints[index[name]].child)] for name in linked}
    linked = [name for name in linked if name != leader and palm in carriers[name]]  # not those of another hand
    chain = PlanningChain(layout, [leader, *linked])
    first, *joints = (layout.joints[index[name]].joint for name in (leader, *linked))
    if not (linked and isfinite(first.axes[0].upper - first.axes[0].lower)):
        return layout
    axes = [joint.axes[0] for joint in joints]
    lower, upper, rest, stiffness = np.transpose(
        [(axis.lower, axis.upper, axis.spring_reference, axis.spring_stiffness) for axis in axes]
    )
    segments, segment_from_world = chain.posed(np.array([*(each.pose.matrix for each in layout.links), np.eye(4)]))
    loops = [layout.joints[each.joint] for each in tree.branches if each.stand_in and each.joint is not None]
    sides = chain.segment_of[[(loop.parent, loop.child) for loop in loops]]
    pins = np.array([(tree.described_pose(loop.child) @ loop.joint.pose).matrix[:, 3] for loop in loops])

    def residuals(passive: Array, driven: float) -> Array:
        moved = (frames_at(segments, np.append(driven, passive)) @ segment_from_world)[sides]
        gaps = (moved[:, 0] - moved[:, 1]) @ pins[..., None]
        return np.append(_CLOSURE * gaps, np.sqrt(stiffness + _LEAST_STIFFNESS) * (passive - rest))

    bounds = lower - 1e-9, upper + 1e-9
    stroke, found = np.linspace(first.axes[0].lower, first.axes[0].upper, _SAMPLES), [np.clip(0.0, lower, upper)]
    for driven in stroke:
        found.append(least_squares(residuals, found[-1], bounds=bounds, args=(driven,)).x)
    mimics = (
        Mimic(joint=first.name, multiplier=float(slope), offset=float(offset))
        for slope, offset in np.polyfit(stroke, found[1:], 1).T
    )
    following = {
        name: replace(joint, axes=(replace(joint.axes[0], mimic=mimic),))
        for name, joint, mimic in zip(linked, joints, mimics, strict=True)
    }
    return with_parts(layout, {}, following)
