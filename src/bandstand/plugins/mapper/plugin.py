"""The plugin that fuses sensors' scans into an occupancy map as the simulation runs."""

import warnings
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from math import floor, inf
from typing import Any

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.mapping.bodies import Clearance, LinkVolume
from bandstand.mapping.filters import Scan
from bandstand.mapping.log_odds import OCCUPIED
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.mapping.voxelisation import solids_of
from bandstand.messages import CameraInfo, Image, OccupancyGrid, Octomap, PointCloud2, TFMessage
from bandstand.messages.std_srvs import Empty
from bandstand.plugins.control.transforms import TransformBuffer
from bandstand.plugins.mapper import map_messages
from bandstand.plugins.mapper.scans import KINDS, info_topics, scan_of
from bandstand.plugins.mapper.settings import MapperSettings
from bandstand.plugins.mapper.sources import ScanSource, sources
from bandstand.support.arguments import bounded
from bandstand.support.errors import InputError, suggest

_REMEMBERED_SECONDS = 2.0
_PATIENCE = 2.0
"""Simulated seconds after which a topic that has brought nothing to map is reported."""


@dataclass
class _State:
    map: OccupancyMap
    transforms: TransformBuffer = field(default_factory=TransformBuffer)
    infos: dict[str, CameraInfo] = field(default_factory=dict)
    turns: dict[tuple[str, str], int] = field(default_factory=dict)
    """For each topic and frame: the period of `max_rate` in which its last scan was taken."""
    history: deque[tuple[float, dict[str, Pose]]] = field(default_factory=deque)
    """Past poses of links and sensors, for scans that arrive late."""
    map_from_world: Pose = IDENTITY


class Mapper(Plugin):
    """Fuses depth cameras, clouds and lidars into an occupancy map, from which robots keep themselves out.

    It publishes `octomap_binary`, `octomap_full`, `octomap_point_cloud_centers` and `projected_map`, as
    `octomap_server` does, and the service `octomap_server/reset` empties the map.
    """

    Settings = MapperSettings
    spellings = (Spelling("bandstand", "bandstand-mapper"),)
    needs_model = False
    settings: MapperSettings
    state: _State

    @property
    def map(self) -> OccupancyMap:
        """The map so far. A reset or a restore puts another in its place."""
        return self.state.map

    @property
    def topics(self) -> list[str]:
        """The topics that it maps."""
        return list(self._heard)

    def clearances(self, *, within: float = inf, ignoring: OccupancyMap | None = None) -> dict[str, Clearance]:
        """Return the distance and direction to the nearest obstacle from each link of its robots, by scoped name.

        Args:
            within: How far to look, in metres. A link with nothing so near has an infinite distance.
            ignoring: A map, such as the empty room's, whose occupied cells are no obstacles.
        """
        within = bounded(within, "within", above=0, infinite=True)
        obstacles = self.map.occupied()
        if ignoring is not None:
            obstacles = obstacles[ignoring.state(obstacles) != OCCUPIED]
        return {
            link.name: body.clearance(self.state.map_from_world @ link.pose, obstacles, within)
            for link, body in self._bodies()
        }

    def setup(self) -> None:
        settings = self.settings
        self.state, self._filters = _State(settings.empty_map()), settings.filters()
        self._frame = settings.frame_id or ("odom" if settings.poses == "tf" else "world")
        self._own = (self.model.name,) if hasattr(self, "model") else ()
        self._heard: list[str] = []
        self._remembered: set[float | None] = set()
        self._shapes: dict[str, tuple[Any, LinkVolume | None]] = {}
        self._warned: set[str] = set()
        for topic in settings.topics:
            self._listen(self.resolve(topic))
        if settings.poses == "tf":
            for topic in dict.fromkeys(map(self.resolve, ("tf", "/tf", "tf_static", "/tf_static"))):
                self.subscribe(topic, TFMessage, partial(self._hear_transforms, topic.endswith("static")))
        rate = settings.publish_rate
        self.provide("octomap_binary", Octomap, partial(self._octomap, True), rate=rate)
        self.provide("octomap_full", Octomap, partial(self._octomap, False), rate=rate)
        self.provide("octomap_point_cloud_centers", PointCloud2, self._centres, rate=rate)
        self.provide("projected_map", OccupancyGrid, self._grid, rate=rate)
        if self.resolve("octomap_server/reset") not in self.sim.services:
            self.serve("octomap_server/reset", Empty, self._empty)
        self.every(1 / _PATIENCE, self._check_names)
        self.world_changed()

    def world_changed(self) -> None:
        self._sources = list(sources(self.sim))
        self._robot_bodies: list[tuple[Link, LinkVolume]] | None = None
        for source in self._sources if not self.settings.topics else ():
            if not self._own or source.sensor.host.startswith(f"{self._own[0]}::"):
                self._listen(source.best_topic)
        for source in self._sources:
            rate = source.sensor.settings.update_rate or None
            if rate not in self._remembered and not source.topics.keys().isdisjoint(self._heard):
                self._remembered.add(rate)
                self.every(rate, self._remember)

    def _listen(self, topic: str) -> None:
        if topic in self._heard:
            return
        known = self.sim.topics.get(topic)
        if known and known.type and known.type not in KINDS:
            raise InputError(f"{topic} carries {known.type.ros_type}. Give a depth image, a point cloud or a scan.")
        self._heard.append(topic)
        self.subscribe(topic, None, partial(self._hear, topic))
        if self.settings.topics and not (known and known.publishers):
            for name in info_topics(topic):
                self.subscribe(name, None, partial(self._hear_info, name))

    def _hear_transforms(self, static: bool, message: TFMessage) -> None:
        self.state.transforms.hear(message, static=static)

    def _hear_info(self, topic: str, message: CameraInfo) -> None:
        self.state.infos[topic] = message

    def _hear(self, topic: str, message: Any) -> None:
        if not isinstance(message, KINDS):
            raise InputError(f"{topic} carries {message.ros_type}. Give a depth image, a point cloud or a scan.")
        state, frame, time = self.state, message.header.frame_id, message.header.stamp.seconds or self.sim.time
        if self.settings.max_rate:
            turn = floor(time * self.settings.max_rate + 1e-9)
            if state.turns.get((topic, frame)) == turn:
                return
            state.turns[topic, frame] = turn
        found = [each for each in self._sources if topic in each.topics]
        if len(found) > 1:
            found = [each for each in found if frame in each.sensor.header_frames]
        if len(found) > 1:
            self._warn(f"several sensors publish on {topic} in one frame, so it is not mapped. Give each a namespace.")
        elif placed := self._from_sensor(found[0], message, time) if found else self._foreign(topic, message, time):
            bodies = [
                (body, state.map_from_world @ self._pose_at(time, link.name, link.pose))
                for link, body in self._bodies()
            ]
            self._filters.fuse(state.map, *placed, bodies)

    def _from_sensor(self, source: ScanSource, message: Any, time: float) -> tuple[Scan, Pose] | None:
        sensor = source.sensor
        if self.settings.poses == "tf":
            top = sensor.host.partition("::")[0]
            if (map_from_world := self._believed(top, time)) is None:
                self._warn(
                    f"no transform leads from {self._frame!r} to {top!r}, so its scans are not mapped.", patient=True
                )
                return None
            self.state.map_from_world = map_from_world
        return source.scan(message), self.state.map_from_world @ self._pose_at(time, sensor.host, source.pose)

    def _believed(self, name: str, time: float) -> Pose | None:
        """Return where TF puts the world, by the first frame that is a link of a model, or else is its base."""
        transforms, model = self.state.transforms, self.sim.model(name)
        frames, links = list(transforms.beneath(self._frame)), model.links
        for frame in frames:
            if (link := links.get(frame.removeprefix(f"{name}/"))) and (
                pose := transforms.pose(self._frame, frame, time)
            ):
                return pose @ self._pose_at(time, link.name, link.pose).inverse()
        ends = [each for each in frames if not any(each in transforms.ancestry(other)[1:] for other in frames)]
        if len(ends) == 1 and (pose := transforms.pose(self._frame, ends[0], time)):
            return pose @ self._pose_at(time, name, model.pose).inverse()
        return None

    def _foreign(self, topic: str, message: Any, time: float) -> tuple[Scan, Pose] | None:
        """Place what no simulated sensor sent: by TF, or at the link, sensor or model that its frame names."""
        frame, infos = message.header.frame_id, self.state.infos
        info = next((infos[name] for name in info_topics(topic) if name in infos), None)
        if isinstance(message, Image) and info is None:
            self._warn(f"{topic} is not mapped until {info_topics(topic)[0]} has a message.", patient=True)
            return None
        pose = self.state.transforms.pose(self._frame, frame, time)
        for name in (*(f"{own}::{frame}" for own in self._own), frame) if pose is None else ():
            try:
                pose = self.state.map_from_world @ self.sim.frame(name).pose
                break
            except InputError:
                continue
        if pose is None:
            self._warn(
                f"{topic} is not mapped: its frame, {frame!r}, is no scoped name and not joined to {self._frame!r}."
            )
            return None
        return scan_of(message, info), pose

    def _remember(self) -> None:
        """Note true poses as sensors measure, if any of them delivers late."""
        history, now = self.state.history, self.sim.time
        errors = [source.sensor.error_settings for source in self._sources]
        if not (longest := max((each.latency + each.jitter for each in errors), default=0.0)):
            history.clear()
            return
        poses = {source.sensor.host: source.pose for source in self._sources}
        poses |= {link.name: link.pose for link, _ in self._bodies()}
        if self.settings.poses == "tf":
            for name in {source.sensor.host.partition("::")[0] for source in self._sources}:
                model = self.sim.model(name)
                poses |= {each.name: each.pose for each in (model, *model.links.values())}
        history.append((now, poses))
        while history[0][0] < now - longest - _REMEMBERED_SECONDS:
            history.popleft()

    def _pose_at(self, time: float, name: str, now: Pose) -> Pose:
        if not self.state.history or time >= self.sim.time:
            return now
        return min(self.state.history, key=lambda entry: abs(entry[0] - time))[1].get(name, now)

    def _bodies(self) -> list[tuple[Link, LinkVolume]]:
        if self._robot_bodies is None:
            self._robot_bodies, present = [], self.sim.models
            names = [name for name in (*self._own, *self.settings.robots) if name.partition("::")[0] in present]
            for link in {link.name: link for name in names for link in self.sim.model(name).links.values()}.values():
                shapes = (link.description.collisions, link.description.visuals)
                if self._shapes.get(link.name, (None,))[0] != shapes:
                    solids = solids_of(link.description, "both", self.findings)
                    solids = [each for each in solids if not each.is_plane]
                    self._shapes[link.name] = (shapes, LinkVolume(solids, self.settings.padding) if solids else None)
                if body := self._shapes[link.name][1]:
                    self._robot_bodies.append((link, body))
        return self._robot_bodies

    def _check_names(self) -> None:
        topics, models = self.sim.topics, self.sim.models
        for topic in self._heard if self.settings.topics else ():
            if not (topics[topic].publishers or topics[topic].count):
                offered = [name for name, info in topics.items() if info.publishers and info.type in KINDS]
                self._warn(f"nothing publishes on {topic}. {suggest(topic, offered)}")
        for name in self.settings.robots:
            if name.partition("::")[0] not in models:
                self._warn(f"there is no robot {name!r} to keep out of the map. {suggest(name, models)}")

    def _warn(self, message: str, *, patient: bool = False) -> None:
        if message not in self._warned and not (patient and self.sim.time < _PATIENCE):
            self._warned.add(message)
            warnings.warn(f"{self.source.prefix()}{self.name}: {message}", stacklevel=1)

    def _empty(self, _: Any) -> Any:
        self.state.map = self.settings.empty_map()
        return Empty.Response()

    def _octomap(self, binary: bool) -> Octomap:
        return map_messages.octomap(self.map, self.header(self._frame), binary=binary)

    def _centres(self) -> PointCloud2:
        return map_messages.centres(self.map, self.header(self._frame))

    def _grid(self) -> OccupancyGrid:
        return map_messages.grid(self.map, self.header(self._frame), self.settings.grid_heights)
