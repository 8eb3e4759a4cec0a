"""What ``robot_state_publisher`` and a joint state publisher would say of each robot."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np

from bandstand.bridges.ros2.description import DescribedTree, Description, written_urdf
from bandstand.bridges.ros2.feeds import Latched, Periodic
from bandstand.bridges.ros2.session import BridgeSession, Mirror
from bandstand.bridges.ros2.transport import Qos
from bandstand.core.handles.joint import Joint
from bandstand.core.topic_names import absolute
from bandstand.messages import Header, JointState, TFMessage, Time
from bandstand.messages.std_msgs import String
from bandstand.recording.transforms import TransformTree, trees

STATE_RATE = 50.0


class Robots:
    def __init__(self, session: BridgeSession, description: Description | None, *, publish_state: bool) -> None:
        self._session, self._description, self._publish_state = session, description, publish_state
        self._feeds: Mirror[Periodic | Latched] = Mirror(session)
        self._trees: dict[str, TransformTree | DescribedTree] = {}
        self._joints: dict[str, dict[str, Joint]] = {}
        self._structure: object = None
        self._published: Collection[str] = ()
        self._folder: TemporaryDirectory[str] | None = None
        self.texts: dict[str, str] = {}
        """The URDF of each robot that was spawned from such text, or that someone has asked for."""

    def survey(self, published: Collection[str]) -> None:
        """`published` has the topics that the robots' own plugins have in ROS."""
        self._published = published
        self._follow()
        for feed in self._feeds:
            feed.survey()

    def close(self) -> None:
        self._feeds.close()
        if self._folder:
            self._folder.cleanup()

    def _follow(self) -> None:
        session, sim = self._session, self._session.sim
        if self._structure is sim.runtime.structure:
            return
        self._structure, self._trees, self._joints = sim.runtime.structure, {}, {}
        for gone in self.texts.keys() - sim.runtime.layout.models.keys():
            del self.texts[gone]
        wanted: dict[tuple[Any, ...], Callable[[], Periodic | Latched]] = {}
        namespaces: set[str] = set()
        for tree in trees(sim):
            name, model, first = tree.model, sim.model(tree.model), tree.namespace not in namespaces
            namespaces.add(tree.namespace)
            given = self._fitting(name) if first else None
            self._trees[name] = DescribedTree(given, model) if given else tree
            self._joints[name] = {
                own: joint for own, joint in model.joints.items() if joint.type not in ("fixed", "ball", "floating")
            }
            feeds: dict[str, Callable[[str], Periodic | Latched]] = {}
            if first and self._joints[name]:
                feeds["joint_states"] = partial(self._periodic, JointState, partial(self._joint_states, name))
            if self._publish_state:
                feeds["tf_static"] = partial(self._latched, TFMessage, partial(self._static, name))
                if self._trees[name].moves:
                    feeds["tf"] = partial(self._periodic, TFMessage, partial(self._moving, name))
                if first:
                    feeds["robot_description"] = partial(self._latched, String, partial(self._urdf, name, given))
            for topic, make in feeds.items():
                ros = session.naming.ros(absolute(tree.namespace, topic))
                if topic != "joint_states" or ros not in self._published:
                    wanted[ros, name, given] = partial(make, ros)
        self._feeds.match(wanted)

    def _fitting(self, name: str) -> Description | None:
        given = self._description
        if given and (missing := given.missing_from(self._session.sim.model(name))):
            self._session.warn(f"{given.path} does not describe {name!r}, which has no joint {', '.join(missing)}.")
            return None
        return given

    def _periodic(self, kind: Any, measure: Callable[[Time], Any], topic: str) -> Periodic:
        return Periodic(self._session, topic, kind.ros_type, STATE_RATE, measure, Qos(depth=100))

    def _latched(self, kind: Any, measure: Callable[[Time], Any], topic: str) -> Latched:
        return Latched(self._session, topic, kind.ros_type, measure, lambda: self._structure)

    def _current(self) -> bool:
        """A plugin may spawn or remove a model between two surveys."""
        return self._structure is self._session.sim.runtime.structure

    def _joint_states(self, name: str, stamp: Time) -> JointState:
        joints = self._joints[name] if self._current() else {}
        columns = np.array([(each.position, each.velocity, each.effort) for each in joints.values()]).reshape(-1, 3)
        return JointState(Header(stamp), list(joints), *columns.T.copy())

    def _moving(self, name: str, stamp: Time) -> TFMessage:
        return self._trees[name].moving(stamp) if self._current() else TFMessage()

    def _static(self, name: str, stamp: Time) -> TFMessage:
        return self._trees[name].static(stamp)

    def _urdf(self, name: str, given: Description | None, _: Time) -> String:
        if not given and name not in self.texts:
            self._folder = self._folder or TemporaryDirectory(prefix="bandstand-")
            self.texts[name] = written_urdf(self._session.sim.model(name), Path(mkdtemp(dir=self._folder.name)))
        return String(given.text if given else self.texts[name])
