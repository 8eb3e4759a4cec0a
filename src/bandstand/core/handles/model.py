"""Handles on models: robots, furniture and buildings."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bandstand.core.handles.base import ByName
from bandstand.core.handles.body import Body
from bandstand.core.handles.controls import MjcfParts
from bandstand.core.handles.group import JointGroup
from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.handles.sensor import Sensor
from bandstand.geometry.pose import Array, PoseLike, as_pose
from bandstand.physics.diagnostics import report_carried
from bandstand.scene.layout import Layout, PlacedFrame
from bandstand.scene.model import ModelDescription
from bandstand.support.errors import InputError
from bandstand.support.interruption import uninterrupted

_SINGLE_AXIS = ("revolute", "continuous", "prismatic", "screw")


class Model(Body, MjcfParts):
    """A model, with the models inside it. Its parts go by their names from here down: ``gripper::palm``."""

    _kind = "model"

    @staticmethod
    def _places(layout: Layout) -> Mapping[str, object]:
        return layout.models

    def _frame(self) -> PlacedFrame:
        frame: PlacedFrame = self._place.frame
        return frame

    def _mjcf_scope(self) -> tuple[str, Sequence[ModelDescription]]:
        return self._name, (self.description,)

    def _links(self) -> Sequence[int]:
        links: range = self._place.links
        return links

    @property
    def description(self) -> ModelDescription:
        """The model as it is described, with the edits that are in force."""
        model: ModelDescription = self._place.model
        return model

    @property
    def static(self) -> bool:
        """Whether all its links are static, so that no force moves it."""
        links = self._layout().links
        return all(links[index].static for index in self._place.links)

    @property
    def links(self) -> dict[str, Link]:
        """Its links, with those of the models inside it, by name."""
        names = [self._layout().links[index].name for index in self._place.links]
        return ByName({self._own(name): Link._find(self._world, name) for name in names})

    @property
    def joints(self) -> dict[str, Joint]:
        """Its joints, with those of the models inside it, by name."""
        names = [self._layout().joints[index].name for index in self._place.joints]
        return ByName({self._own(name): Joint._find(self._world, name) for name in names})

    @property
    def sensors(self) -> dict[str, Sensor]:
        """Its sensors, each by its own name, or by ``link::name`` where several share one."""
        placed = [each for name, each in self._layout().sensors.items() if name.startswith(f"{self._name}::")]
        uses = Counter(each.sensor.name for each in placed)
        names = [each.sensor.name if uses[each.sensor.name] == 1 else self._own(each.name) for each in placed]
        return ByName({name: Sensor._find(self._world, each.name) for name, each in zip(names, placed, strict=True)})

    @property
    def models(self) -> dict[str, "Model"]:
        """The models directly inside it."""
        return ByName(
            {inner.name: Model._find(self._world, inner.name, self._name) for inner in self._place.model.models}
        )

    @property
    def points(self) -> Array:
        """Where the points of a soft body are in the world, n×3, in metres."""
        points = self._engine.soft_points()
        if self._name not in points:
            raise InputError(f"model {self._name!r} is not a soft body, so it has no points. Its links have poses.")
        return points[self._name]

    def link(self, name: str) -> Link:
        """Find one of its links by its `name` within this model."""
        return Link._find(self._world, name, self._name)

    def joint(self, name: str) -> Joint:
        """Find one of its joints by its `name` within this model."""
        return Joint._find(self._world, name, self._name)

    def joint_group(self, names: Sequence[str] | None = None) -> JointGroup:
        """Return the joints with these `names` as one vector. The default is every hinge and slide that is no mimic."""
        if names is None:
            single = {name: joint for name, joint in self.joints.items() if joint.type in _SINGLE_AXIS}
            names = [name for name, joint in single.items() if not joint.description.axes[0].mimic]
        if isinstance(names, str) or not names or len(set(names)) < len(names):
            raise InputError(f"a group needs a list of one or more joints of {self._name!r}, each once, not {names!r}.")
        return JointGroup([self.joint(name) for name in names])

    @uninterrupted
    def follow(self, times: Sequence[float], poses: Sequence[PoseLike], *, loop: bool = False) -> None:
        """Carry a static or kinematic model evenly from each pose to the next.

        Args:
            times: When it is at each pose, in simulated seconds, in rising order.
            poses: Of the model in the world. With none, it stops where it is.
            loop: Whether it starts again after the last pose, or stays there.
        """
        from bandstand.physics.stock_effects import following_path

        waypoints = [as_pose(pose, "each pose of a path") for pose in poses]
        own_from_world = self.pose.inverse()
        offsets = [own_from_world @ link.pose for link in self.links.values()]
        path = following_path(self._links(), offsets, times, waypoints, loop=loop) if waypoints else None
        self._engine.set_effect(f"path {self._name}", path)
        self._world.edits += 1
        report_carried(self._world.layout, self._links() if len(waypoints) > 1 else (), self._world.findings)

    @uninterrupted
    def set_pose(self, pose: PoseLike) -> None:
        """Put the model at a `pose` in the world at once, at rest. Its joints keep their positions."""
        pose = as_pose(pose, "the pose")
        if not self._place.links:
            raise InputError(f"model {self._name!r} has no links, so there is nothing to move.")
        self._engine.displace(self._place.links, pose @ self.pose.inverse())
        self._world.edits += 1

    def _own(self, name: str) -> str:
        return name.removeprefix(f"{self._name}::")
