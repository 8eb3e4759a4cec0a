"""Finds an arm's hand and the joints that carry it, and the positions of those that bring it nearest to a pose.

The planner's inverse kinematics gives an exact answer or none, from any posture. A hand that is being dragged needs the
nearest one that it can reach from where it is, so this is plain damped least squares.
"""

import numpy as np

from bandstand.core.handles.group import JointGroup
from bandstand.core.handles.link import Link
from bandstand.geometry.pose import Array, Pose
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedJoint

_SINGLE_AXIS = ("revolute", "continuous", "prismatic")
_FEWEST_JOINTS = 3
"""Of an arm. Wheels, and a camera's pan and tilt, have fewer."""
_ITERATIONS, _LONGEST_STEP, _CLOSE_ENOUGH = 40, 0.3, 1e-4


def chain_to(layout: Layout, link: str) -> list[str]:
    """Return the names of the joints that move a link and can be commanded, from its model's base outwards."""
    return [each.name for each in _moving_joints(layout, layout.link_index[link]) if not each.joint.axes[0].mimic]


def hand_of(layout: Layout, model: str) -> str:
    """Return the link that ends a model's longest chain, or the palm where fingers branch off it. Empty for no arm."""
    chains = [_moving_joints(layout, index) for index in layout.models[model].links]
    longest = max(chains, key=len, default=[])
    for length in range(_FEWEST_JOINTS, len(longest) + 1):
        beyond = {chain[length].name for chain in chains if chain[length:] and chain[length - 1] is longest[length - 1]}
        if len(beyond) != 1:
            return layout.links[longest[length - 1].child].name
    return ""


def reach(group: JointGroup, hand: Link, goal: Pose, start: Array) -> Array:
    """Return the positions within the joints' limits, near `start`, that bring a hand nearest to a pose in the world.

    With fewer than six joints, the position counts for nearly everything.
    """
    lever = 0.3 if len(start) >= 6 else 0.01  # the metres that one radian of error is worth
    weights = np.array([1, 1, 1, lever, lever, lever])
    positions, best, least = start, start, np.inf
    for _ in range(_ITERATIONS):
        pose = group.forward_kinematics(hand, positions)
        w, *axis = (goal @ pose.inverse()).wxyz
        error = weights * np.array([*(goal.position - pose.position), *np.copysign(2, w) * np.array(axis)])
        if (size := float(np.linalg.norm(error))) < least:
            best, least = positions, size
        if size < _CLOSE_ENOUGH:
            break
        jacobian = weights[:, None] * group.jacobian(hand, positions)
        # Damping that grows with the error, as Sugihara's does, keeps the arm calm when the goal is out of reach.
        step = np.linalg.solve(jacobian.T @ jacobian + (size**2 / 2 + 1e-4) * np.eye(len(start)), jacobian.T @ error)
        positions = np.clip(positions + step / max(np.abs(step).max() / _LONGEST_STEP, 1.0), *group.limits)
    return best


def _moving_joints(layout: Layout, link: int) -> list[PlacedJoint]:
    holders = {joint.child: joint for joint in reversed(layout.joints) if joint.joint.type != "floating"}
    found = []
    while link != WORLD_INDEX and not layout.links[link].static and (joint := holders.pop(link, None)):
        found += [joint] if joint.joint.type in _SINGLE_AXIS else []
        link = joint.parent
    return found[::-1]
