"""Makes a map from a recording, or from any ROS 2 bag in MCAP."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from math import floor
from typing import Any

import numpy as np

from bandstand.geometry.pose import Pose
from bandstand.mapping.bodies import LinkVolume
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.mapping.voxelisation import SolidMesh, solids_of
from bandstand.messages import Image, LaserScan, PointCloud2
from bandstand.plugins.control.transforms import TransformBuffer
from bandstand.plugins.mapper.scans import DEPTH_ENCODINGS, KINDS, info_topics, scan_of
from bandstand.plugins.mapper.settings import MapperSettings
from bandstand.recording.reading import Recording
from bandstand.scene.layout import Layout
from bandstand.sensors.cameras.warping import OPTICAL
from bandstand.support.errors import Findings, InputError
from bandstand.tools.map.geometry import robots, solids_at

_LOOK_AHEAD = 1.0
"""Seconds of TF that are read beyond each scan, so that its pose is interpolated."""
_FIXED_FRAMES = ("map", "world", "odom")


class BagSurvey:
    """Places scans at their true poses if the recording has a scene and no frame is asked for, and otherwise by TF."""

    def __init__(self, recording: Recording, settings: MapperSettings, findings: Findings) -> None:
        self._recording, self._settings, self._findings = recording, settings, findings
        self.has_truth = recording.has_scene and not settings.frame_id
        self.topics = list(settings.topics) or self._best_topics()
        self.frame = "world" if self.has_truth else settings.frame_id
        self._transforms = TransformBuffer()
        self._bodies: dict[str, LinkVolume | None] = {}

    def make_map(self) -> OccupancyMap:
        """Fuse every scan that can be placed. Those that cannot are a finding, or an error if there is no other."""
        recording, settings = self._recording, self._settings
        space, filters, lost = settings.empty_map(), settings.filters(), Counter[tuple[str, str]]()
        turns: dict[str, object] = {}
        for topic, time, message in self._scans():
            turn = floor(time * settings.max_rate + 1e-9) if settings.max_rate else object()
            if turns.get(topic) == turn:
                continue
            turns[topic], frame = turn, message.header.frame_id
            info = self._info(topic, time) if isinstance(message, Image) else None
            scan, stamp = scan_of(message, info), message.header.stamp.seconds
            if self.has_truth:
                layout, poses = self._true_poses(time - self._delay(time, stamp))
                sender = None if info else self._measured_by(topic, frame, time - self._delay(time, stamp))
                pose = self._true_pose(sender or frame, stamp, layout, poses, optical=info is not None)
                bodies = list(self._placed_bodies(layout, poses))
            else:
                roots = self._transforms.ancestry(frame)
                self.frame = self.frame or next((each for each in _FIXED_FRAMES if each in roots), roots[-1])
                pose, bodies = self._transforms.pose(self.frame, frame, stamp), []
                pose = pose @ OPTICAL if pose and info and "::" in frame else pose
            if pose is None:
                lost[topic, frame] += 1
            else:
                filters.fuse(space, scan, pose, bodies)
        problems = [
            f"{count} messages on {topic} are not mapped: no transform joins {frame!r} to {self.frame!r}."
            for (topic, frame), count in lost.items()
        ]
        if problems and not space.revision:
            raise InputError(f"{problems[0]} Record /tf and /tf_static, or give another frame.", recording.source)
        for problem in problems:
            self._findings.ignored(recording.source, problem)
        return space

    def true_solids(self) -> list[SolidMesh]:
        """Return what was there at the end, without the robots."""
        end = self._recording.end
        layout = self._recording.scene_at(end).layout
        return solids_at(layout, self._recording.poses_at(end), "both", self._robots(layout), self._findings)

    def _best_topics(self) -> list[str]:
        """Choose one topic for each frame: a depth image, else a cloud of several rows, else a scan, else any cloud."""
        best: dict[str, tuple[int, str]] = {}
        for topic, kind in self._recording.topics.items():
            if kind in (each.ros_type for each in KINDS) and not topic.endswith("octomap_point_cloud_centers"):
                message: Any = next((entry.message for entry in self._recording.messages(topic)), None)
                if message is None or (isinstance(message, Image) and message.encoding not in DEPTH_ENCODINGS):
                    continue
                deep = isinstance(message, PointCloud2) and message.height > 1
                rank = 1 if deep else 2 if isinstance(message, LaserScan) else 3
                if isinstance(message, Image):
                    rank = 4 if self._recording.topics.keys().isdisjoint(info_topics(topic)) else 0
                best[message.header.frame_id] = min(best.get(message.header.frame_id, (5, "")), (rank, topic))
        if not best:
            raise InputError("this holds no depth image, point cloud or laser scan to map.", self._recording.source)
        return [topic for _, topic in best.values()]

    def _scans(self) -> Iterator[tuple[str, float, Any]]:
        recording = self._recording
        names = [topic for topic, kind in recording.topics.items() if kind == "tf2_msgs/msg/TFMessage"]
        names = [topic for topic in names if topic.endswith(("/tf", "/tf_static"))]
        transforms = recording.messages(names)
        waiting = next(transforms, None)
        for topic, time, message in recording.messages(self.topics):
            if not isinstance(message, KINDS):
                problem = f"{topic} carries {recording.topics[topic]}. Give a depth image, a point cloud or a scan."
                raise InputError(problem, recording.source)
            while waiting and waiting.time <= time + _LOOK_AHEAD:
                self._transforms.hear(waiting.message, static=waiting.topic.endswith("static"))
                waiting = next(transforms, None)
            yield topic, time, message

    def _info(self, topic: str, time: float) -> Any:
        recording = self._recording
        for name in info_topics(topic):
            if name in recording.topics and (info := recording.latest(name, time + _LOOK_AHEAD)):
                return info
        raise InputError(f"the depth images on {topic} need {info_topics(topic)[0]}. Record it too.", recording.source)

    def _delay(self, time: float, stamp: float) -> float:
        """Return how long after its stamp a message came. The recording's time runs on through jumps of the clock."""
        jumps = [(at, jump) for at, jump in self._recording.jumps if at < time]
        return max((jumps[-1][1]["to"] + time - jumps[-1][0] if jumps else time) - stamp, 0.0)

    def _true_poses(self, time: float) -> tuple[Layout, TransformBuffer]:
        """Return the layout, and its links' poses beneath ``world`` round a time, which becomes zero."""
        recording, poses = self._recording, TransformBuffer()
        scene, after = recording.scene_at(time), bisect_left(recording.pose_times, time - 1e-9)
        for at in recording.pose_times[max(after - 1, 0) : after + 1] or [time]:
            if recording.scene_at(at) is scene:
                for placed, position, quaternion in zip(scene.layout.links, *recording.poses_at(at), strict=True):
                    poses.add("world", placed.name, at - time, Pose(position, quaternion))
        return scene.layout, poses

    def _measured_by(self, topic: str, frame: str, time: float) -> str | None:
        """Return the sensor in whose own axes a topic's points are, whatever frame Gazebo's rules label them with."""
        scene = self._recording.scene_at(time)
        senders = [each.sensor for each in scene.sensor_frames if each.frame_id == frame and topic in each.topics]
        if len(senders) != 1:
            return None
        sensor = scene.layout.sensors[senders[0]].sensor
        return senders[0] if sensor.type.endswith(("ray", "lidar")) or not sensor.plugins else None

    def _true_pose(
        self, frame: str, stamp: float, layout: Layout, poses: TransformBuffer, *, optical: bool
    ) -> Pose | None:
        """Follow TF from the highest of a frame's ancestors that is a link, and put that where it truly was."""

        def of_sensor(name: str) -> Pose | None:
            on = layout.sensors[name].frame
            link = poses.pose("world", layout.links[on.link].name, 0) if on.link >= 0 else Pose()
            return link and link @ on.pose

        pose = None
        sensing = {name.partition("::")[0] for name in layout.sensors}
        for ancestor in reversed(self._transforms.ancestry(frame)):
            names = (ancestor.replace("/", "::", 1), *(f"{model}::{ancestor}" for model in sorted(sensing)))
            if link := next((name for name in names if name in layout.link_index), None):
                base, rest = poses.pose("world", link, 0), self._transforms.pose(ancestor, frame, stamp)
                pose = base and rest and base @ rest
                break
        if pose is None and frame in layout.sensors:
            pose = of_sensor(frame)
        for name in layout.sensors if pose and optical else ():
            if pose and (own := of_sensor(name)) and np.allclose(own.matrix, pose.matrix, atol=0.02):
                return pose @ OPTICAL  # the frame is the camera's own, which looks along x
        return pose

    def _robots(self, layout: Layout) -> list[str]:
        named = [name for name in self._settings.robots if name in layout.models]
        return [*named, *(name for name in robots(layout) if not layout.models[name].model.static)]

    def _placed_bodies(self, layout: Layout, poses: TransformBuffer) -> Iterator[tuple[LinkVolume, Pose]]:
        for placed in (layout.links[index] for name in self._robots(layout) for index in layout.models[name].links):
            if placed.name not in self._bodies:
                solids = [each for each in solids_of(placed.link, "both", self._findings) if not each.is_plane]
                self._bodies[placed.name] = LinkVolume(solids, self._settings.padding) if solids else None
            if (body := self._bodies[placed.name]) and (pose := poses.pose("world", placed.name, 0)):
                yield body, pose
