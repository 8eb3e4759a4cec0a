"""The kinematic chain of the planned joints, as rigid segments. Every other joint stays where it is."""

from collections.abc import Sequence

import mujoco
import numpy as np

from bandstand.geometry import pose_arrays
from bandstand.geometry.pose import Array, Pose
from bandstand.manipulation.planning.chain_kernels import Segments, place
from bandstand.physics.dofs import couplings, following
from bandstand.physics.kinematic_tree import Branch, Tree
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings, InputError

SINGLE_AXIS = ("revolute", "continuous", "prismatic")


class PlanningChain:
    """Which links move with which joint, and how mimic joints are geared. `joints` are scoped names."""

    def __init__(self, layout: Layout, joints: Sequence[str]) -> None:
        self.layout, self.tree = layout, Tree(layout)
        indices = [layout.joint_index[name] for name in joints]
        for index in indices:
            if index not in self.tree.joint_branches or self.tree.joint_branches[index].stand_in:
                raise InputError(f"cannot plan for {layout.joints[index].name!r}: it is static, or closes a loop.")
        self.equations = couplings(self.tree, Findings())
        geared = following(tuple((index, 0) for index in indices), self.equations)
        self.segment_of = np.full(len(layout.links) + 1, -1)
        """For each link, and last for the world."""
        self.branches: list[Branch] = []
        for branch in self.tree.link_branches.values():
            self.segment_of[branch.link] = self.segment_of[branch.parent]
            if (branch.joint, 0) in geared:
                self.segment_of[branch.link] = len(self.branches)
                self.branches.append(branch)
        moved = [branch.joint for branch in self.branches if branch.joint is not None]
        self.parents = self.segment_of[[branch.parent for branch in self.branches]]
        self.slides = np.array([layout.joints[joint].joint.type == "prismatic" for joint in moved])
        self.gearing = np.array([geared[joint, 0] for joint in moved])
        whole = self.gearing[:, :-1] == np.round(self.gearing[:, :-1])
        self.wraps = np.where(self.slides[:, None], self.gearing[:, :-1] == 0, whole).all(axis=0)
        ends = [
            [self._joint_frame(joint, link, branch.reversed) for link in (branch.parent, branch.link)]
            for joint, branch in zip(moved, self.branches, strict=True)
        ]
        self._on_parent, self._on_child = np.swapaxes(ends, 0, 1)

    def posed(self, links: Array) -> tuple[Segments, Array]:
        """From the matrices of all links, return the segments, and the world's pose in each segment's frame."""
        frames = np.concatenate((links[[each.link for each in self.branches]] @ self._on_child, [np.eye(4)]))
        segment_from_world = np.linalg.inv(frames)
        offsets = segment_from_world[self.parents] @ links[[each.parent for each in self.branches]] @ self._on_parent
        return Segments(self.parents, offsets, self.slides, self.gearing, frames), segment_from_world

    def ancestry(self, segment: int) -> list[int]:
        """Return a segment and all that carry it."""
        return [] if segment < 0 else [segment, *self.ancestry(self.parents[segment])]

    def _joint_frame(self, joint: int, link: int, backwards: bool) -> Array:
        direction, quaternion = np.array(self.layout.joints[joint].joint.axes[0].direction, float), np.zeros(4)
        mujoco.mju_quatZ2Vec(quaternion, -direction if backwards else direction)
        return (self.tree.joint_pose(joint, link) @ Pose(quaternion=quaternion)).matrix


def frames_at(segments: Segments, positions: Array) -> Array:
    """Return the matrix of each segment in the world, and last the world's own."""
    place(segments, positions)
    return segments.frames.copy()


def matrices(positions: Array, quaternions: Array) -> Array:
    """Return poses as 4×4 matrices, with one more at the end, the identity, for `WORLD_INDEX`."""
    return np.concatenate((pose_arrays.matrices(positions, quaternions), np.eye(4)[None]))
