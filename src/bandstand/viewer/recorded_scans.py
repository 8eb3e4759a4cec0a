"""Places a recording's lidar points in the world, from where each lidar was when it measured."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.recording.reading import Recording
from bandstand.recording.scenes import RecordedScene, SensorFrame
from bandstand.scene.layout import WORLD_INDEX
from bandstand.support.errors import Findings
from bandstand.viewer import message_display


class RecordedScans:
    """The scans and clouds of a recording's lidars.

    Attributes:
        topics: The recorded topics whose type holds points or ranges.
        findings: Which of them could not be placed, so far.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording, self._times, self.findings = recording, cache(recording.times), Findings()
        self.topics = [topic for topic, kind in recording.topics.items() if kind in message_display.POINT_TYPES]

    def points(self, topic: str, time: float) -> Iterator[tuple[str, Array]]:
        """Yield the name and the n×3 points of each lidar that sent a topic's last messages."""
        recording, times = self._recording, self._times(topic)
        if not (after := int(np.searchsorted(times, time + 5e-10, "right"))):
            return
        taken = times[after - 1]
        shared = after > 1 and times[after - 2] == taken  # robots without namespaces publish on one topic
        messages = (
            [each.message for each in recording.messages(topic, start=taken, end=taken)]
            if shared
            else [recording.latest(topic, taken)]
        )
        scene, (positions, quaternions) = recording.scene_at(taken), recording.poses_at(taken)
        for message in messages:
            if source := self._source(scene, topic, message):
                frame = scene.layout.sensors[source.sensor].frame
                link = IDENTITY if frame.link == WORLD_INDEX else Pose(positions[frame.link], quaternions[frame.link])
                yield source.sensor, (link @ frame.pose @ source.pose).apply(message_display.points(message)[0])

    def check(self) -> None:
        """Try the first messages of each topic, so that `findings` names those that cannot be placed."""
        for topic in self.topics:
            for time in self._times(topic)[:1]:
                list(self.points(topic, time))

    def more_than(self, scans: list[str]) -> list[str]:
        """Return the other topics, but for flat clouds that repeat one of these scans."""
        first = {topic: self._recording.latest(topic, time) for topic in self.topics for time in self._times(topic)[:1]}
        frames = {message.header.frame_id for topic, message in first.items() if topic in scans}
        return [
            topic
            for topic, message in first.items()
            if message.header.frame_id not in frames or getattr(message, "height", 1) > 1
        ]

    def _source(self, scene: RecordedScene, topic: str, message: Any) -> SensorFrame | None:
        """A filtered scan has its lidar's frame on another topic. A camera's cloud is no lidar's, and no finding."""
        frame_id = message.header.frame_id
        found = [each for each in scene.sensor_frames if each.frame_id == frame_id]
        found = [each for each in found if topic in each.topics] or found
        if not scene.sensor_frames:
            found = _guessed(scene, topic, frame_id, alone=len(self.topics) == 1)
        if len(found) == 1:
            return found[0] if _is_lidar(scene, found[0].sensor) else None
        problem = (
            f"{' and '.join(each.sensor for each in found[:2])} cannot be told apart there. Give each a namespace"
            if found
            else f"no sensor is known to have their frame, {frame_id!r}"
        )
        self.findings.ignored(self._recording.source, f"the points on {topic} are not drawn: {problem}.")
        return None


def _is_lidar(scene: RecordedScene, sensor: str) -> bool:
    return scene.layout.sensors[sensor].sensor.type.endswith(("ray", "lidar"))


def _guessed(scene: RecordedScene, topic: str, frame_id: str, *, alone: bool) -> list[SensorFrame]:
    """Format 1 does not hold the sensors' frames, so take the lidars whose names share most words with a message's."""
    words = {*frame_id.replace("::", "/").split("/"), *topic.split("/")}
    scores = {name: len(words & {*name.split("::")}) for name in scene.layout.sensors if _is_lidar(scene, name)}
    best = max(0 if alone else 1, *scores.values(), 0)
    return [SensorFrame(name, frame_id, IDENTITY, (topic,)) for name, score in scores.items() if score == best]
