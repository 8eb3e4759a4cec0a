"""Moves one skeleton by a clip that was made for another, as Gazebo does."""

import numpy as np

from bandstand.geometry.mesh import unit
from bandstand.geometry.pose import Array
from bandstand.geometry.pose_arrays import matrices, rigid_parts, turns
from bandstand.geometry.skeleton import NO_BONE, Clip, Skeleton

_NO_LENGTH = 1e-3
"""Gazebo aligns no bone that is this short along every axis."""


def counterparts(skin: Skeleton, other: Skeleton) -> list[int]:
    """Return for each bone of a skin the one that moves it, or `NO_BONE`.

    Bones pair up by name. Where some names are missing, two skeletons that branch alike pair up in order.
    """
    numbers = {name: number for number, name in enumerate(other.names)}
    by_name = [numbers.get(name, NO_BONE) for name in skin.names]
    return list(range(len(by_name))) if NO_BONE in by_name and skin.parents == other.parents else by_name


def branch_alike(skin: Skeleton, other: Skeleton, pairs: list[int]) -> bool:
    """Tell whether every bone of a skin has a counterpart that hangs from the counterpart of its parent."""
    expected = [NO_BONE, *(pairs[parent] for parent in skin.parents[1:])]
    return NO_BONE not in pairs and [other.parents[each] for each in pairs] == expected


def copied(clip: Clip, skin: Skeleton, pairs: list[int], scale: float = 1.0) -> Clip:
    """Return a clip in which each bone takes the pose of its counterpart, with lengths scaled, or else rests."""
    moved, (positions, quaternions) = (np.array(pairs) != NO_BONE)[:, None], rigid_parts(skin.rest)
    return Clip(
        clip.times,
        np.where(moved, clip.positions[:, pairs] * scale, positions),
        np.where(moved, clip.quaternions[:, pairs], quaternions),
    )


def aligned(clip: Clip, offsets: Array, skin: Skeleton, *, own_lengths: bool) -> Clip:
    """Return captured motion in the frames of a skin's bones.

    In a capture every bone rests with the world's axes, at one of `offsets` from its parent. The clip and the offsets
    are in the order of the skin's bones. With `own_lengths`, bones keep the lengths that they have in the skin.
    """
    positions = clip.positions.copy()
    if own_lengths:
        positions[:, 1:] = unit(positions[:, 1:]) * np.linalg.norm(skin.rest[1:, :3, 3], axis=1, keepdims=True)
    before, after = _aligners(offsets, skin)
    return Clip(clip.times, *rigid_parts(before @ matrices(positions, clip.quaternions) @ after))


def _aligners(offsets: Array, skin: Skeleton) -> tuple[Array, Array]:
    """Return the rotations that go before and after each captured pose.

    From the root outwards, each captured bone that has one child is turned until it points as the skin's does.
    """
    placed, count = skin.chained(skin.rest), len(skin.names)
    local, in_skin = skin.rest.copy(), placed.copy()
    local[:, :3, 3] = in_skin[:, :3, 3] = 0
    before, turned, in_capture = (np.tile(np.eye(4), (count, 1, 1)) for _ in range(3))
    before[0] = turned[0] = local[0]
    for bone, parent in enumerate(skin.parents):
        above = np.eye(4) if parent == NO_BONE else in_capture[parent]
        frame, children = above @ turned[bone], skin.children(bone)
        if len(children) == 1:
            captured = frame[:3, :3] @ offsets[children[0]]
            wanted = placed[children[0], :3, 3] - placed[bone, :3, 3]
            if min(np.abs(captured).max(), np.abs(wanted).max()) > _NO_LENGTH:
                axis = np.cross(unit(captured), unit(wanted))
                turn = turns(axis, np.arcsin(np.linalg.norm(axis).clip(0, 1)))  # as in Gazebo, a right angle at most
                before[children[0]], turned[bone] = in_skin[bone].T @ turn @ frame, frame.T @ turn @ frame
        in_capture[bone] = above @ turned[bone]
    after = (before @ turned).transpose(0, 2, 1) @ local
    after[0] = np.eye(4)
    return before, after
