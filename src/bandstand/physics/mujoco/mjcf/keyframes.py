"""Writes the values of keyframes into MuJoCo's arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bandstand.geometry.pose import Pose
from bandstand.physics.mujoco.mjcf.translation import Share
from bandstand.scene.layout import Layout
from bandstand.scene.mjcf import KeyValues

_STARTS = {"qpos": "jnt_qposadr", "qvel": "jnt_dofadr", "ctrl": "actuator_ctrladr", "act": "actuator_actadr"}
_FREE_POSITIONS = 7


def key_slices(model: Any, layout: Layout, share: Share, name: str) -> Iterator[tuple[str, slice, Any]]:
    """Yield what a model's keyframe writes: the name of one of mjData's arrays, the part of it, and the values.

    A floating base goes where the keyframe says only if the model is described where its file has it. Otherwise it
    goes back to its described place.
    """
    for array, kind, element, values in _values(share, name):
        if array in _STARTS and (made := share.made.get((kind, element))):
            start = getattr(model, _STARTS[array])[made.id]
            part = slice(start, start + len(values))
            moved_base = array == "qpos" and len(values) == _FREE_POSITIONS and not _is_in_place(layout, share)
            yield array, part, model.qpos0[part] if moved_base else values


def mocap_pose(layout: Layout, share: Share, name: str) -> tuple[int, Pose] | None:
    """Return the link of a model that is a mocap body, with its pose in a keyframe, if the model has such a link."""
    for array, kind, element, values in _values(share, name):
        if array == "mocap" and (kind, element) in share.made and _is_in_place(layout, share):
            link = layout.link_index[share.made[kind, element].name]
            return link, Pose(values[:3], values[3:])
    return None


def _values(share: Share, name: str) -> tuple[KeyValues, ...]:
    return key.values if (key := share.record.keyframe(name)) else ()


def _is_in_place(layout: Layout, share: Share) -> bool:
    return np.allclose(layout.models[share.model].pose.matrix, share.record.pose.matrix, rtol=0, atol=1e-12)
