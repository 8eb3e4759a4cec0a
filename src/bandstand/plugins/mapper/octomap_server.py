"""`OctomapServer`, the simulator's side of the stand-in for ROS 1's ``octomap_server_node``."""

from collections import deque
from collections.abc import Callable
from colorsys import hsv_to_rgb
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from time import monotonic
from types import SimpleNamespace
from typing import Any

import numpy as np

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.ros1.with_rospy import Ros1Publisher, Ros1Subscription, RospyNode, offer
from bandstand.bridges.ros2.naming import Naming
from bandstand.bridges.ros2.node import Makers, RosNode
from bandstand.bridges.ros2.publishers import now
from bandstand.bridges.ros2.session import BridgeSession
from bandstand.bridges.ros2.transport import Qos
from bandstand.core.bus import USER
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Pose
from bandstand.mapping.filters import Scan
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.messages import Header, Point, PointCloud2, Vector3
from bandstand.messages.std_msgs import ColorRGBA
from bandstand.plugins.control.transforms import TransformBuffer
from bandstand.plugins.mapper import map_messages
from bandstand.plugins.mapper.octomap_parameters import OctomapParameters
from bandstand.plugins.mapper.scans import scan_of
from bandstand.support.errors import Findings
from bandstand.support.finding_lines import finding_lines

_MARKERS = "occupied_cells_vis_array"
_CUBE_LIST = 6
_MOST_WAITING = 5
_PERIOD = 1.0
"""The least wall seconds between two publications of the map."""
_PATIENCE = 5.0
"""The simulated seconds after which it says why nothing has been mapped."""


class OctomapServer(RosNode):
    """Maps the clouds on ``cloud_in`` where ROS's TF puts them, for as long as the program stays connected.

    A simulated sensor's clouds are taken from the bus, and so do not travel through ROS.
    """

    def __init__(self, sim: Simulation, connection: LocalConnection) -> None:
        self._connection, self._node, self._topic = connection, RospyNode(connection), connection.greeting["cloud"]
        self._parameters = OctomapParameters.read(self._node.node_name, self._node.parameter("~"), found := Findings())
        for line in finding_lines(found, whole=True):
            connection.say("warning", line)
        self._settings, self._transforms = self._parameters.settings(), TransformBuffer()
        self._filters, self._map = self._settings.filters(), self._first_map()
        self._waiting: deque[PointCloud2] = deque(maxlen=_MOST_WAITING)
        self._source: Any = None
        self._from_bus, self._changed, self._next_publication = False, self._map.bounds is not None, 0.0
        self._time, self._complain_at = sim.time, sim.time + _PATIENCE
        super().__init__(BridgeSession(sim, self._node, Naming(), partial(connection.say, "warning"), as_gazebo=True))

    def open(self, opened: ExitStack) -> None:
        qos, heights = Qos(depth=1, latched=self._parameters.latch), self._settings.grid_heights
        makers: dict[tuple[str, str], Callable[[OccupancyMap, Header], Any]] = {
            ("octomap_binary", "octomap_msgs/Octomap"): partial(map_messages.octomap, binary=True),
            ("octomap_full", "octomap_msgs/Octomap"): partial(map_messages.octomap, binary=False),
            ("octomap_point_cloud_centers", "sensor_msgs/PointCloud2"): map_messages.centres,
            ("projected_map", "nav_msgs/OccupancyGrid"): partial(map_messages.grid, heights=heights),
            (_MARKERS, "visualization_msgs/MarkerArray"): self._markers,
        }
        self._outputs: dict[str, tuple[Ros1Publisher, Callable[[OccupancyMap, Header], Any]]] = {}
        for (topic, kind), make in makers.items():
            with self.session.surviving(topic):
                self._outputs[topic] = (
                    opened.enter_context(closing(Ros1Publisher(self.session, topic, kind, qos))),
                    make,
                )
        self._listeners = [
            opened.enter_context(closing(Ros1Subscription(self.session, topic, "tf2_msgs/TFMessage", hear)))
            for topic, hear in (
                ("/tf", self._hear_transforms),
                ("/tf_static", partial(self._hear_transforms, static=True)),
            )
        ]
        opened.callback(lambda: self._source and self._source.close())
        self._marked: object = None

    def services(self) -> Makers:
        offered = offer(self.session, "~reset", "std_srvs/Empty", self._reset)
        for name, binary in (("octomap_binary", True), ("octomap_full", False)):
            offered |= offer(self.session, name, "octomap_msgs/GetOctomap", partial(self._get, binary))
        return offered

    def survey(self) -> None:
        super().survey()
        runtime = self.session.sim.runtime
        channel = runtime.channels.get(self._topic)
        simulated = bool(channel and channel.publishers and channel.type is PointCloud2)
        if not self._source or simulated != self._from_bus:
            if self._source:
                self._source.close()
            self._from_bus, self._source = simulated, None
            if channel and simulated:
                self._source = runtime.bus.subscribe(channel, self._waiting.append, USER)
            else:
                with self.session.surviving(self._topic):
                    self._source = Ros1Subscription(
                        self.session, "cloud_in", "sensor_msgs/PointCloud2", self._waiting.append
                    )

    def between_steps(self) -> None:
        if self._connection.closed:
            self.close()
            return
        super().between_steps()
        if monotonic() >= self._next_publication:
            self._publish()

    def serve(self) -> None:
        super().serve()
        before, self._time = self._time, self.session.sim.time
        if self._time < before:
            self._transforms.forget_moving()
            self._waiting.clear()
        for subscription in (*self._listeners, *([self._source] if self._source and not self._from_bus else ())):
            subscription.attend()
        self._map_what_is_placed()

    def _first_map(self) -> OccupancyMap:
        greeting, settings = self._connection.greeting, self._settings
        if not (file := next(iter(greeting["arguments"]), self._parameters.map_file)):
            return settings.empty_map()
        sensor_model = {"hit": settings.hit, "miss": settings.miss, "clamp": settings.clamp}
        return OccupancyMap.load(Path(greeting["folder"], file), **sensor_model)

    def _hear_transforms(self, message: Any, *, static: bool = False) -> None:
        self._transforms.hear(message, static=static)

    def _map_what_is_placed(self) -> None:
        """A cloud waits until TF has reached its stamp, and gives way to newer ones."""
        frame = self._settings.frame_id
        for _ in range(len(self._waiting)):
            header = (cloud := self._waiting.popleft()).header
            time = header.stamp.seconds
            pose = self._transforms.pose(frame, header.frame_id, time)
            if pose and self._transforms.known_until(frame, header.frame_id) >= time:
                self._changed, self._complain_at = True, float("inf")
                with self.session.surviving(f"a cloud on {self._topic}"):
                    self._filters.fuse(self._map, self._cropped(scan_of(cloud), pose), pose)
            else:
                self._waiting.append(cloud)
        if self.session.sim.time > self._complain_at and self._map.bounds is None:
            self.session.warn(
                f"nothing is mapped: TF does not join {self._waiting[-1].header.frame_id!r} to {frame!r}, the frame_id."
                if self._waiting
                else f"nothing is mapped: no cloud has come on {self._topic}. Remap cloud_in to a PointCloud2."
            )

    def _cropped(self, scan: Scan, map_from_sensor: Pose) -> Scan:
        lower, upper = self._parameters.box
        if np.isinf((lower, upper)).all():
            return scan
        points = map_from_sensor.apply(scan.rays)
        inside = ((points >= lower) & (points <= upper)).all(axis=1)
        return Scan(scan.rays[inside], scan.depths[inside])

    def _publish(self) -> None:
        """Markers cost by the cell, and so are made only for a subscriber."""
        self._next_publication, version = monotonic() + _PERIOD, (id(self._map), self._map.revision)
        for topic, (publisher, make) in self._outputs.items():
            if topic == _MARKERS:
                due = publisher.listeners() > 0 and self._marked != version
                self._marked = version if due else self._marked
            else:
                due = self._changed and (self._parameters.latch or publisher.listeners() > 0)
            if due:
                with self.session.surviving(topic):
                    publisher.publish(make(self._map, self._header()))
        self._changed = False

    def _markers(self, space: OccupancyMap, header: Header) -> Any:
        kind, cells = self._outputs[_MARKERS][0].type, space.occupied()
        layers, layer_of = np.unique(cells[:, 2], return_inverse=True)
        colors = [ColorRGBA(*hsv_to_rgb(hue, 1.0, 1.0), 1.0) for hue in np.linspace(0.8, 0.0, len(layers))]
        marker = kind.inner["Marker"](header=header, ns="map", type=_CUBE_LIST, scale=Vector3(*[space.resolution] * 3))
        marker.points, marker.colors = [Point(*each) for each in cells.tolist()], [colors[each] for each in layer_of]
        marker.color = ColorRGBA(1.0, 1.0, 1.0, 1.0)
        return kind.make([marker])

    def _get(self, binary: bool, _: Any) -> Any:
        return SimpleNamespace(map=map_messages.octomap(self._map, self._header(), binary=binary))

    def _reset(self, _: Any) -> None:
        self._map, self._changed = self._settings.empty_map(), True
        self._publish()

    def _header(self) -> Header:
        return Header(now(self.session), self._settings.frame_id)
