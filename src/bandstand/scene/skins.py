"""Poses an actor's skin: finds the clip that a cue names, and places the bones as the actor's Gazebo does."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bandstand.geometry.files.rigs import is_capture, read_rig
from bandstand.geometry.pose import Array
from bandstand.geometry.retargeting import aligned, branch_alike, copied, counterparts
from bandstand.geometry.skeleton import NO_BONE, Clip, Rig
from bandstand.scene.actor import Animation, Cue, Skin, can_be_skin
from bandstand.support.errors import Findings, InputError, Source, suggest


@dataclass(frozen=True, slots=True)
class _Playable:
    """An animation, in the frames of the skin's bones."""

    clip: Clip
    timing: Clip
    """The same as its file has it, whose advance along x may time it."""
    by_distance: bool = False
    captured: bool = False


class AnimatedSkin:
    """A skin's skeleton with the actor's animations. Each file is read when it is first needed."""

    def __init__(self, skin: Skin, actor: str, source: Source, findings: Findings) -> None:
        self._skin, self._actor, self._source, self._findings = skin, actor, source, findings
        self._playable: dict[str, _Playable | None] = {}
        self.rig: Rig | None = None
        """None if the skin has no skeleton that can be read."""
        try:
            self.rig = read_rig(skin.path, source, skin=True)
        except InputError as error:
            if can_be_skin(skin.path):  # any other format was reported when the actor was read
                self._report(source, f"its skin {error.message}")

    def duration(self, animation: str) -> float:
        """Return the seconds that an animation lasts, or zero if it cannot be played."""
        return found.clip.duration if (found := self._find(animation)) else 0.0

    def bones(self, cue: Cue) -> Array:
        """Return each bone's 4×4 pose in the frame of the skin's link, at the skin's scale."""
        placed = self._placed(cue)
        placed[:, :3, 3] *= self._skin.scale
        return placed

    def deformations(self, cue: Cue) -> Array:
        """Return for each bone the 4×4 transform from where its vertices were bound to where they now are."""
        return self._placed(cue) @ self._bones_from_bound

    @cached_property
    def _bones_from_bound(self) -> Array:
        assert self.rig is not None
        return np.asarray(np.linalg.inv(self.rig.skeleton.chained(self.rig.skeleton.rest)), float)

    def _placed(self, cue: Cue) -> Array:
        assert self.rig is not None
        skeleton, skin = self.rig.skeleton, self._skin
        if (found := self._find(cue.animation)) is None:
            return skeleton.chained(skeleton.rest)
        paced = found.timing.time_at(cue.distance) if found.by_distance and cue.distance else None
        local = found.clip.at(cue.time if paced is None else paced)
        if cue.steered:
            local[0] = skeleton.rest[0]
        elif found.captured if skin.gazebo == "Classic" else cue.distance is not None:
            local[0, :3, 3] = 0
        elif cue.distance is not None:
            local[0, 0, 3] = 0  # the path takes the place of the clip's advance, but the hips still rise and sway
        if skin.lift and not cue.steered:
            local[0, 2, 3] -= skin.lift / skin.scale[2]
        return skeleton.chained(local)

    def _find(self, name: str) -> _Playable | None:
        if name not in self._playable:
            self._playable[name] = self.rig and self._open(name, self.rig)
        return self._playable[name]

    def _open(self, name: str, rig: Rig) -> _Playable | None:
        """With no name, Classic plays the animation that is first in the alphabet, and gz-sim the skin's own."""
        named = {each.name: each for each in self._skin.animations}
        own = _Playable(rig.clip, rig.clip) if rig.clip else None
        if not name and named and (self._skin.gazebo == "Classic" or not own):
            name = min(named)
        if name not in named:
            if name and named:
                played = "that of its skin" if own else "none"
                message = f"actor {self._actor!r} has no animation {name!r}, and plays {played}."
                self._findings.approximated(self._source, f"{message} {suggest(name, named)}", impact="appearance")
            return own
        animation = named[name]
        try:
            return self._fitted(animation, animation.path, rig) if animation.path else own
        except InputError as error:
            self._report(animation.source, f"its animation {error.message}")
            return None

    def _fitted(self, animation: Animation, path: Path, rig: Rig) -> _Playable:
        skeleton, classic = rig.skeleton, self._skin.gazebo == "Classic"
        other, clip, _ = rig if path == self._skin.path else read_rig(path, animation.source)
        if clip is None:
            raise InputError(f"{path} moves no bone. Export it with its key frames.")
        pairs = counterparts(skeleton, other)
        if not (branch_alike(skeleton, other, pairs) if is_capture(path) else max(pairs) != NO_BONE):
            counts = f"{len(other.names)} bones that do not fit the skin's {len(skeleton.names)}"
            raise InputError(f"{path} has {counts}. Give both the same names, or the same branches.")
        if is_capture(path):
            timing, offsets = copied(clip, skeleton, pairs, animation.scale), other.rest[pairs, :3, 3] * animation.scale
            fitted = aligned(timing, offsets, skeleton, own_lengths=classic)
            return _Playable(fitted, timing, animation.interpolate_x, captured=True)
        moved = [bone for bone, counterpart in enumerate(pairs) if bone and counterpart != NO_BONE]
        own_size = np.linalg.norm(skeleton.rest[moved, :3, 3])
        size = np.linalg.norm(other.rest[[pairs[bone] for bone in moved], :3, 3])
        converts = classic and abs(size * animation.scale - own_size) < abs(size - own_size)
        fitted = copied(clip, skeleton, pairs, animation.scale if converts else 1.0)
        return _Playable(fitted, fitted, animation.interpolate_x)

    def _report(self, source: Source, problem: str) -> None:
        message = f"the limbs of actor {self._actor!r} are not animated, and keep their rest pose: {problem}"
        self._findings.approximated(source, message, impact="appearance")
