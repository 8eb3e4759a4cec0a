"""Joints restated as others that allow the same motion, for formats that lack a type or need a direction."""

from collections.abc import Callable
from dataclasses import replace
from math import inf, tau

import numpy as np

from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import IDENTITY, Pose, Vector
from bandstand.scene.model import Axis, JointDescription, JointType, LinkDescription, Mimic

CARRIER = Inertial(mass=1e-6, moments=(1e-9, 1e-9, 1e-9))
"""Of a link that only stands between two joints. Gazebo drops a link without mass."""


def turned_round(joint: JointDescription, parent_from_child: Pose) -> JointDescription:
    """Swap parent and child. With the axes opposite and in the other order, every position keeps its meaning."""
    axes = tuple(replace(axis, direction=_plain(np.negative(axis.direction))) for axis in reversed(joint.axes))
    return replace(joint, parent=joint.child, child=joint.parent, pose=parent_from_child @ joint.pose, axes=axes)


def in_series(
    joint: JointDescription, model_from_child: Pose, claim: Callable[[str], str]
) -> tuple[list[LinkDescription], list[JointDescription]]:
    """Split a joint with several freedoms into joints with one each, and the links between them.

    The first keeps the joint's name. `claim` makes a new name distinct.
    """
    dofs = _dofs(joint)
    links, joints, parent = [], [], joint.parent
    for index, (kind, axis) in enumerate(dofs, 1):
        part = JointDescription(
            name=joint.name if index == 1 else claim(f"{joint.name}_{index}"),
            source=joint.source,
            type=kind,
            parent=parent,
            child=joint.child,
            pose=joint.pose,
            axes=(axis,),
        )
        if index < len(dofs):
            parent = claim(f"{joint.name}_carrier_{index}")
            links.append(
                LinkDescription(name=parent, source=joint.source, pose=model_from_child @ joint.pose, inertial=CARRIER)
            )
            part = replace(part, child=parent, pose=IDENTITY)
        joints.append(part)
    joints[0] = replace(joints[0], sensors=joint.sensors, extensions=joint.extensions)
    return links, joints


def _dofs(joint: JointDescription) -> list[tuple[JointType, Axis]]:
    first, second = (*joint.axes, Axis(), Axis(direction=(0.0, 1.0, 0.0)))[:2]
    if joint.type == "ball":
        return [("continuous", replace(first, direction=_plain(direction))) for direction in np.eye(3)]
    if joint.type == "screw":
        advance = Mimic(joint=joint.name, multiplier=joint.thread_pitch / tau)
        return [("revolute", first), ("prismatic", Axis(direction=first.direction, mimic=advance))]
    if joint.type == "planar":
        normal = np.array(first.direction)
        across = np.cross(normal, np.eye(3)[(int(np.argmax(np.abs(normal))) + 1) % 3])
        across /= np.linalg.norm(across)
        along = replace(first, direction=_plain(np.cross(across, normal)))
        turn = replace(first, lower=-inf, upper=inf)
        return [("prismatic", along), ("prismatic", replace(first, direction=_plain(across))), ("continuous", turn)]
    return [("revolute", first), ("revolute", second)]


def _plain(direction: np.ndarray) -> Vector:
    x, y, z = direction.tolist()
    return (x, y, z)
