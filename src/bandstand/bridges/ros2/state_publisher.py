"""Publishes each robot's joint states, TF tree and URDF, in place of ``robot_state_publisher`` and its like."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np

from bandstand.bridges.ros2.description import DescribedTree, Description, written_urdf
from bandstand.bridges.ros2.publishers import LatchedPublisher, PeriodicPublisher
from bandstand.bridges.ros2.session import BridgeSession, Mirror
from bandstand.bridges.ros2.transport import Qos
from bandstand.bridges.ros2.type_mappings import with_ros_frames
from bandstand.core.handles.joint import Joint
from bandstand.core.topic_names import absolute
from bandstand.messages import Header, JointState, TFMessage, Time
from bandstand.messages.std_msgs import String
from bandstand.recording.transforms import TransformTree, trees

STATE_RATE = 50.0


class StatePublisher:
    """Keeps ``joint_states`` for each robot, and with `publish_state` also its TF and ``robot_description``."""

    def __init__(self, session: BridgeSession, description: Description | None, *, publish_state: bool) -> None:
        self._session, self._description, self._publish_state = session, description, publish_state
        self._publishers: Mirror[PeriodicPublisher | LatchedPublisher] = Mirror(session)
        self._trees: dict[str, TransformTree | DescribedTree] = {}
        self._joints: dict[str, dict[str, Joint]] = {}
        self._structure: object = None
        self._published: Collection[str] = ()
        self._folder: TemporaryDirectory[str] | None = None
        self.texts: dict[str, str] = {}
        """The URDF of each robot that was spawned from such text, or that someone has asked for."""

    def survey(self, published: Collection[str]) -> None:
        """Follow the robots that have come or gone, and the subscribers of their topics.

        `published` has the topics that the robots' own plugins have in ROS. Joint states among them are left out.
        """
        self._published = published
        self._follow()
        for publisher in self._publishers:
            publisher.survey()

    def catch_up(self) -> None:
        """Publish the present joint states and transforms, where the last ones are older than the clock."""
        for publisher in self._publishers:
            if isinstance(publisher, PeriodicPublisher):
                publisher.catch_up()

    def close(self) -> None:
        """Withdraw the topics, and delete the meshes that were written for the URDFs."""
        self._publishers.close()
        if self._folder:
            self._folder.cleanup()

    def _follow(self) -> None:
        session, sim = self._session, self._session.sim
        if self._structure is sim.runtime.structure:
            return
        self._structure, self._trees, self._joints = sim.runtime.structure, {}, {}
        for gone in self.texts.keys() - sim.runtime.layout.models.keys():
            del self.texts[gone]
        wanted: dict[tuple[Any, ...], Callable[[], PeriodicPublisher | LatchedPublisher]] = {}
        namespaces: set[str] = set()
        for tree in trees(sim):
            name, model, first = tree.model, sim.model(tree.model), tree.namespace not in namespaces
            namespaces.add(tree.namespace)
            given = self._fitting(name) if first else None
            self._trees[name] = DescribedTree(given, model) if given else tree
            self._joints[name] = {
                own: joint for own, joint in model.joints.items() if joint.type not in ("fixed", "ball", "floating")
            }
            publishers: dict[str, Callable[[str], PeriodicPublisher | LatchedPublisher]] = {}
            if first and self._joints[name]:
                publishers["joint_states"] = partial(self._periodic, JointState, partial(self._joint_states, name))
            if self._publish_state:
                publishers["tf_static"] = partial(self._latched, TFMessage, partial(self._static, name))
                if self._trees[name].moves:
                    publishers["tf"] = partial(self._periodic, TFMessage, partial(self._moving, name))
                if first:
                    publishers["robot_description"] = partial(self._latched, String, partial(self._urdf, name, given))
            for topic, make in publishers.items():
                ros = session.naming.ros(absolute(tree.namespace, topic))
                if topic != "joint_states" or ros not in self._published:
                    wanted[ros, name, given] = partial(make, ros)
        self._publishers.match(wanted)

    def _fitting(self, name: str) -> Description | None:
        given = self._description
        if given and (missing := given.missing_from(self._session.sim.model(name))):
            self._session.warn(f"{given.path} does not describe {name!r}, which has no joint {', '.join(missing)}.")
            return None
        return given

    def _periodic(self, kind: Any, measure: Callable[[Time], Any], topic: str) -> PeriodicPublisher:
        return PeriodicPublisher(self._session, topic, kind.ros_type, STATE_RATE, measure, Qos(depth=100))

    def _latched(self, kind: Any, measure: Callable[[Time], Any], topic: str) -> LatchedPublisher:
        return LatchedPublisher(self._session, topic, kind.ros_type, measure, lambda: self._structure)

    def _current(self) -> bool:
        """A plugin may spawn or remove a model between two surveys."""
        return self._structure is self._session.sim.runtime.structure

    def _joint_states(self, name: str, stamp: Time) -> JointState:
        joints = self._joints[name] if self._current() else {}
        columns = np.array([(each.position, each.velocity, each.effort) for each in joints.values()]).reshape(-1, 3)
        return JointState(Header(stamp), list(joints), *columns.T.copy())

    def _moving(self, name: str, stamp: Time) -> TFMessage:
        return with_ros_frames(self._trees[name].moving(stamp)) if self._current() else TFMessage()

    def _static(self, name: str, stamp: Time) -> TFMessage:
        return with_ros_frames(self._trees[name].static(stamp))

    def _urdf(self, name: str, given: Description | None, _: Time) -> String:
        if not given and name not in self.texts:
            self._folder = self._folder or TemporaryDirectory(prefix="bandstand-")
            self.texts[name] = written_urdf(self._session.sim.model(name), Path(mkdtemp(dir=self._folder.name)))
        return String(given.text if given else self.texts[name])
