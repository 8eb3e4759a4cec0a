"""The joint state publisher, and the joint messages that drives publish too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Converted, same, setting
from bandstand.geometry.pose import IDENTITY
from bandstand.messages import JointState, TFMessage, Transform, TransformStamped
from bandstand.scene.model import WORLD


@dataclass(frozen=True, kw_only=True)
class JointStateSettings:
    joint_name: tuple[str, ...] = setting(
        (), doc="A joint to report. It may repeat. By default, all that have an axis."
    )
    topic: str = setting("joint_states", doc="Where it publishes.")
    update_rate: float = setting(100.0, unit="Hz", at_least=0, doc="Messages a second. Zero is one on every step.")


_COMMAS = Converted(
    "joint_name", lambda text: tuple(text.replace(",", " ").split()), "A list, with commas.", read_as=str
)


class JointStatePublisher(Plugin):
    """Publishes the position, velocity and effort of joints."""

    Settings = JointStateSettings
    spellings = (
        Spelling(
            "gz-sim",
            "gz-sim-joint-state-publisher-system",
            same("joint_name", "topic", "update_rate"),
            {"topic": "/world/{world}/model/{model}/joint_state", "update_rate": 0.0},
            name="JointStatePublisher",
        ),
        Spelling("ROS 2", "libgazebo_ros_joint_state_publisher.so", same("joint_name", "update_rate")),
        Spelling(
            "ROS 1", "libgazebo_ros_joint_state_publisher.so", {"jointName": _COMMAS, "updateRate": "update_rate"}
        ),
    )
    settings: JointStateSettings

    def setup(self) -> None:
        joints = [self.model.joint(name) for name in dict.fromkeys(self.settings.joint_name)]
        joints = joints or [
            each for each in self.model.joints.values() if each.type not in ("fixed", "ball", "floating")
        ]
        self.provide(self.settings.topic, JointState, joint_state(self, joints), rate=self.settings.update_rate)


def joint_state(plugin: Plugin, joints: Sequence[Joint]) -> Callable[[], JointState]:
    """Return a function that measures joints."""
    names = [_own_name(plugin, joint) for joint in joints]

    def measure() -> JointState:
        return JointState(
            plugin.header(),
            list(names),
            np.array([joint.position for joint in joints]),
            np.array([joint.velocity for joint in joints]),
            np.array([joint.effort for joint in joints]),
        )

    return measure


def joint_transforms(
    plugin: Plugin, joints: Sequence[Joint], *, named_for_joints: bool = False
) -> Callable[[], TFMessage]:
    """Return a function that measures each joint's child link from its parent, under the link's name or the joint's."""
    rows = [(each.parent, each.child, _own_name(plugin, each if named_for_joints else each.child)) for each in joints]

    def transform(parent: Link | None, child: Link | None, name: str) -> TransformStamped:
        world_from_parent, world_from_child = (link.pose if link else IDENTITY for link in (parent, child))
        parent_from_child = Transform.from_pose(world_from_parent.inverse() @ world_from_child)
        return TransformStamped(plugin.header(_own_name(plugin, parent)), name, parent_from_child)

    return lambda: TFMessage([transform(*row) for row in rows])


def _own_name(plugin: Plugin, part: Joint | Link | None) -> str:
    return part.name.removeprefix(f"{plugin.model.name}::") if part else WORLD
