"""Builds the TF tree of a model, as ``robot_state_publisher`` would give it, with a frame for each sensor.

Frames are named for links, without the model's name. Where a plugin already publishes a frame, as a drive does its
base under ``odom``, the tree hangs from that and leaves it out.
"""

from typing import NamedTuple

from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.messages import Header, TFMessage, Time, Transform, TransformStamped
from bandstand.recording.scenes import SensorFrame
from bandstand.scene.layout import WORLD_INDEX, PlacedFrame
from bandstand.scene.model import WORLD


class _Edge(NamedTuple):
    parent: str
    child: str
    on_parent: PlacedFrame
    on_child: PlacedFrame


class TransformTree:
    """The TF frames of one model. It holds for one layout: make it anew when models or sensors come or go."""

    def __init__(self, sim: Simulation, model: str, namespace: str, taken: set[str]) -> None:
        """`taken` has the frames of other models in the namespace, and gets this one's."""
        self._runtime, self.model, self.namespace = sim.runtime, model, namespace
        self.topic, self.static_topic = absolute(namespace, "tf"), absolute(namespace, "tf_static")
        layout, published = sim.runtime.layout, _published(sim, model, self.topic)
        placed = layout.models[model]
        own = {index: layout.links[index].name.removeprefix(f"{model}::") for index in placed.links}
        scoped = any(f"{model}/{name}" in published for name in own.values()) or not taken.isdisjoint(own.values())
        self._names = {index: f"{model}/{name}" if scoped else name for index, name in own.items()}
        self._frames = {name: PlacedFrame(index, IDENTITY) for index, name in self._names.items()}
        self._fixed: list[_Edge] = []
        self._moving: list[_Edge] = []

        # The root is the link that a plugin publishes under a frame of its own, or else the top of the joints.
        joints = [each for each in layout.joints if each.child in own and (each.parent in own or each.parent < 0)]
        roots = [name for name, parent in published.items() if parent not in self._frames]
        root = next((self._frames[name].link for name in roots if name in self._frames), None)
        if root is None:
            root = placed.frame.link
            parents = {each.child: each.parent for each in reversed(joints)}
            while root in parents:
                root = parents.pop(root)
            if roots and root != WORLD_INDEX:
                self._frames[roots[0]] = placed.frame
                self._join(roots[0], self._names[root], fixed=root == placed.frame.link)
        self._names[WORLD_INDEX] = WORLD
        self._frames.setdefault(WORLD, PlacedFrame(WORLD_INDEX, IDENTITY))

        # Join the links outward from the root, then the sensors, and leave out what plugins publish already.
        sensors = self._place_sensors(sim, root, taken)
        neighbours: dict[int, list[tuple[int, bool]]] = {index: [] for index in self._names}
        for joint in joints:
            neighbours[joint.parent].append((joint.child, joint.joint.type == "fixed"))
            neighbours[joint.child].append((joint.parent, joint.joint.type == "fixed"))
        self._grow(root, neighbours, static=placed.model.static)
        for name in sensors:
            self._join(self._names[self._frames[name].link], name, fixed=True)
        for edges in (self._fixed, self._moving):
            edges[:] = [edge for edge in edges if edge.child not in published]
        taken.update(self._frames.keys() - {WORLD})

    @property
    def moves(self) -> bool:
        """Whether `moving` has any transform."""
        return bool(self._moving)

    def static(self, stamp: Time) -> TFMessage:
        """Return the transforms across fixed joints and to sensors, for `static_topic`."""
        return self._measure(self._fixed, stamp, None)

    def moving(self, stamp: Time, poses: tuple[Array, Array] | None = None) -> TFMessage:
        """Return the transforms across the other joints for `topic`: now, or at some earlier poses of all links."""
        return self._measure(self._moving, stamp, poses)

    def _place_sensors(self, sim: Simulation, root: int, taken: set[str]) -> list[str]:
        """Put each sensor's frames at its own pose, and return those that are no link's.

        A link's frame moves to the first sensor on it that names it, unless it is the base, which odometry describes.
        """
        new, claimed = [], {self._names[root], WORLD}
        for plugin in sim.plugins.values():
            sensor = self._runtime.layout.sensors.get(plugin.host)
            if sensor is None or sensor.frame.link not in self._names:
                continue
            for name, sensor_from_frame in getattr(plugin, "header_frames", {}).items():
                link = self._frames.get(name, sensor.frame).link
                if name and name not in claimed and name not in taken and link == sensor.frame.link:
                    new += [] if name in self._frames else [name]
                    self._frames[name] = PlacedFrame(link, sensor.frame.pose @ sensor_from_frame)
                    claimed.add(name)
        return new

    def _grow(self, root: int, neighbours: dict[int, list[tuple[int, bool]]], *, static: bool) -> None:
        """Reach every link once, breadth first. One that no joint leads to hangs from the root."""
        reached = {root}
        for start in (root, *neighbours.keys() - {WORLD_INDEX}):
            if start not in reached:
                reached.add(start)
                self._join(self._names[root], self._names[start], fixed=static)
            queue = [start]
            for parent in queue:
                for child, fixed in neighbours[parent]:
                    if child not in reached and child != WORLD_INDEX:
                        reached.add(child)
                        queue.append(child)
                        self._join(self._names[parent], self._names[child], fixed=fixed or static)

    def _join(self, parent: str, child: str, *, fixed: bool) -> None:
        edge = _Edge(parent, child, self._frames[parent], self._frames[child])
        (self._fixed if fixed else self._moving).append(edge)

    def _measure(self, edges: list[_Edge], stamp: Time, poses: tuple[Array, Array] | None) -> TFMessage:
        positions, quaternions = poses or self._runtime.engine.link_poses()

        def in_world(frame: PlacedFrame) -> Pose:
            if frame.link == WORLD_INDEX:
                return frame.pose
            link = Pose.unchecked(tuple(positions[frame.link].tolist()), tuple(quaternions[frame.link].tolist()))
            return link if frame.pose is IDENTITY else link @ frame.pose

        transforms, last, parent_from_world = [], None, IDENTITY
        for parent, child, on_parent, on_child in edges:
            if on_parent is not last:
                last, parent_from_world = on_parent, in_world(on_parent).inverse()
            parent_from_child = Transform.from_pose(parent_from_world @ in_world(on_child))
            transforms.append(TransformStamped(Header(stamp, parent), child, parent_from_child))
        return TFMessage(transforms)


def trees(sim: Simulation) -> list[TransformTree]:
    """Return the tree of each robot: a model that has a sensor or a plugin, or a joint that moves.

    Those that run something come first. A later one whose links' names are taken has its own name and a slash before
    them.
    """
    layout, taken, found = sim.runtime.layout, dict[str, set[str]](), []
    running = {name.partition("::")[0] for name in sim.plugins}
    members = [each for each in sim.runtime.members if each.name in layout.models and not each.added]
    for member in sorted(members, key=lambda each: each.name not in running):
        placed, namespace = layout.models[member.name], absolute(member.options.namespace)
        jointed = not placed.model.static and any(layout.joints[each].joint.type != "fixed" for each in placed.joints)
        if placed.links and (jointed or member.name in running):
            found.append(TransformTree(sim, member.name, namespace, taken.setdefault(namespace, set())))
    return found


def sensor_frames(sim: Simulation) -> tuple[SensorFrame, ...]:
    """Return each frame that a sensor's messages name."""
    topics: dict[str, list[str]] = {}
    for name, channel in sim.runtime.channels.items():
        for publisher in channel.publishers:
            topics.setdefault(publisher.owner, []).append(name)
    found: dict[tuple[str, str], SensorFrame] = {}
    for plugin in (each for each in sim.plugins.values() if each.host in sim.runtime.layout.sensors):
        for name, pose in getattr(plugin, "header_frames", {}).items():
            found[plugin.host, name] = SensorFrame(plugin.host, name, pose, tuple(topics.get(plugin.name, ())))
    return tuple(found.values())


def _published(sim: Simulation, model: str, topic: str) -> dict[str, str]:
    """Return the parent of each frame that a model's own plugins publish."""
    parents: dict[str, str] = {}
    for name in dict.fromkeys((topic, "/tf", absolute(topic.removesuffix("tf"), "model", model, "tf"))):
        channel = sim.runtime.channels.get(name)
        for publisher in channel.publishers if channel else ():
            ours = publisher.owner.startswith(f"{model}::")
            if ours and publisher.measure and isinstance(message := publisher.measure(), TFMessage):
                parents |= {each.child_frame_id: each.header.frame_id for each in message.transforms}
    return parents
