"""The pose publisher, which reports the poses of a model's parts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bandstand.core.handles.frame import Frame
from bandstand.core.handles.model import Model
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Pose
from bandstand.messages import TFMessage, Transform, TransformStamped
from bandstand.scene.model import Collision, SensorDescription, VisualDescription


@dataclass(frozen=True, kw_only=True)
class PoseSettings:
    publish_link_pose: bool = setting(True, doc="Each link's, in its model.")
    publish_visual_pose: bool = setting(False, doc="Each visual's, in its link.")
    publish_collision_pose: bool = setting(False, doc="Each collision's, in its link.")
    publish_sensor_pose: bool = setting(False, doc="Each sensor's, in its link.")
    publish_nested_model_pose: bool = setting(False, doc="Each inner model's, in the one round it.")
    publish_model_pose: bool | None = setting(None, doc="The model's own. By default, with those of inner models.")
    use_pose_vector_msg: bool = setting(False, doc="Whether one `TFMessage` holds all, and not one each.")
    update_frequency: float = setting(-1.0, unit="Hz", doc="Zero or less is every step.")
    static_publisher: bool = setting(False, doc="Whether poses that cannot change go to `TOPIC_static`.")
    static_update_frequency: float | None = setting(None, unit="Hz", doc="Of those. By default, the same.")
    topic: str = setting("", doc="Where it publishes. By default `/model/MODEL/pose`.")


class _Part(NamedTuple):
    parent: str
    name: str
    pose: Callable[[], Pose]
    moves: bool


class PosePublisher(Plugin):
    """Publishes the pose of each part of a model in its parent, as a transform between their scoped names."""

    Settings = PoseSettings
    spellings = (Spelling("gz-sim", "gz-sim-pose-publisher-system", name="PosePublisher"),)
    settings: PoseSettings

    def setup(self) -> None:
        settings, model = self.settings, self.model
        self.gz_types: dict[str, str] = {}
        joints = [joint for joint in model.joints.values() if joint.type != "fixed"]
        self._moving = {link.name for joint in joints for link in (joint.parent, joint.child) if link}
        parts = list(self._parts(model))
        if settings.publish_nested_model_pose if settings.publish_model_pose is None else settings.publish_model_pose:
            outer = model.name.rpartition("::")[0]
            pose = _within(self.sim.model(outer), model) if outer else lambda: model.pose
            parts.insert(0, _Part(outer or self.world.name, model.name, pose, not model.static))
        topic = settings.topic or f"/model/{model.name.replace('::', '/model/')}/pose"
        if settings.static_publisher:
            rate = settings.static_update_frequency
            still, parts = [each for each in parts if not each.moves], [each for each in parts if each.moves]
            self._publish(f"{topic}_static", still, settings.update_frequency if rate is None else rate)
        self._publish(topic, parts, settings.update_frequency)

    def _parts(self, model: Model) -> Iterator[_Part]:
        settings, description = self.settings, model.description
        for index, described in enumerate(description.links):
            link = model.link(described.name)
            canonical = described.name == description.canonical_link if description.canonical_link else index == 0
            if settings.publish_link_pose:
                yield _Part(model.name, link.name, _within(model, link), link.name in self._moving and not canonical)
            attached: tuple[VisualDescription | Collision | SensorDescription, ...] = (
                *(described.visuals if settings.publish_visual_pose else ()),
                *(described.collisions if settings.publish_collision_pose else ()),
                *(described.sensors if settings.publish_sensor_pose else ()),
            )
            for each in attached:
                yield _Part(link.name, f"{link.name}::{each.name}", _always(each.pose), False)
        for inner in model.models.values():
            if settings.publish_nested_model_pose:
                yield _Part(model.name, inner.name, _within(model, inner), not inner.static)
            yield from self._parts(inner)

    def _publish(self, topic: str, parts: list[_Part], rate: float) -> None:
        def measure() -> TFMessage:
            return TFMessage(
                [
                    TransformStamped(self.header(each.parent), each.name, Transform.from_pose(each.pose()))
                    for each in parts
                ]
            )

        def one_by_one() -> None:
            for transform in measure().transforms:
                publisher.publish(TFMessage([transform]))

        sample = None if self.settings.use_pose_vector_msg else one_by_one
        publisher = self.provide(topic, TFMessage, measure, rate=max(rate, 0.0), sample=sample)
        self.gz_types[publisher.topic] = "Pose" if sample else "Pose_V"


def _within(parent: Frame, child: Frame) -> Callable[[], Pose]:
    return lambda: parent.pose.inverse() @ child.pose


def _always(pose: Pose) -> Callable[[], Pose]:
    return lambda: pose
