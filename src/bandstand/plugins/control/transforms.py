"""A TF buffer: keeps recent transforms, and looks up one frame in another at a time."""

from bisect import bisect_left, insort
from collections.abc import Iterator

import numpy as np

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages import TFMessage

_KEPT_SECONDS = 10.0


class TransformBuffer:
    """A tree of frames, with the last ten seconds of each one's pose in its parent.

    It interpolates between samples, and carries the last motion on for at most the time between the last two.
    """

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._samples: dict[str, list[tuple[float, Pose]]] = {}
        self._static: set[str] = set()

    def hear(self, message: TFMessage, *, static: bool = False) -> None:
        """Add every transform of a message. A `static` one replaces its frame's past."""
        for each in message.transforms:
            shift, turn = each.transform.translation, each.transform.rotation
            pose = Pose((shift.x, shift.y, shift.z), (turn.w, turn.x, turn.y, turn.z))
            self.add(each.header.frame_id, each.child_frame_id, each.header.stamp.seconds, pose, static=static)

    def add(self, parent: str, child: str, time: float, parent_from_child: Pose, *, static: bool = False) -> None:
        """Add a frame's pose at a time in seconds. A new parent, or a clock that went far back, clears its past."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if static or self._parents.get(child) != parent or time < self._samples[child][-1][0] - _KEPT_SECONDS:
            self._parents[child], self._samples[child] = parent, []
        (self._static.add if static else self._static.discard)(child)
        samples = self._samples[child]
        insort(samples, (time, parent_from_child), key=lambda sample: sample[0])
        while len(samples) > 2 and samples[0][0] < time - _KEPT_SECONDS:
            del samples[0]

    def forget_moving(self) -> None:
        """Drop all but the static transforms, as is due when the clock has gone back."""
        for child in self._parents.keys() - self._static:
            del self._parents[child], self._samples[child]

    def ancestry(self, frame: str) -> list[str]:
        """Return a frame, its parent, and so on up to the root."""
        chain = [frame.lstrip("/")]
        while (parent := self._parents.get(chain[-1])) is not None and parent not in chain:
            chain.append(parent)
        return chain

    def beneath(self, frame: str) -> Iterator[str]:
        """Yield the other frames of a frame's tree."""
        root = self.ancestry(frame)[-1]
        return (each for each in self._parents if each != frame and self.ancestry(each)[-1] == root)

    def pose(self, target: str, frame: str, time: float) -> Pose | None:
        """Return `frame` in `target`, or None if nothing joins them."""
        ours, theirs = self.ancestry(frame), self.ancestry(target)
        if (common := next((each for each in ours if each in theirs), None)) is None:
            return None
        poses = [IDENTITY, IDENTITY]
        for side, chain in enumerate((theirs, ours)):
            for child in chain[: chain.index(common)]:
                poses[side] = self._at(child, time) @ poses[side]
        return poses[0].inverse() @ poses[1]

    def known_until(self, target: str, frame: str) -> float:
        """Return the time up to which every transform between two frames has been heard. Static ones hold for ever."""
        between = set(self.ancestry(target)).symmetric_difference(self.ancestry(frame)) - self._static
        return min((self._samples[each][-1][0] for each in between if each in self._samples), default=np.inf)

    def _at(self, child: str, time: float) -> Pose:
        samples = self._samples[child]
        index = min(bisect_left(samples, time, key=lambda sample: sample[0]), len(samples) - 1)
        (before, first), (after, second) = samples[max(index - 1, 0)], samples[index]
        if before == after or time == after:
            return second
        share = min((time - before) / (after - before), 2.0)
        turned = second.quaternion * np.copysign(1, first.quaternion @ second.quaternion)
        return Pose(
            first.position + share * (second.position - first.position),
            first.quaternion + share * (turned - first.quaternion),
        )
