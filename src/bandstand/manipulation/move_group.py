"""The move group: an arm's joints, limits, tool and gripper, and the planning scenes made from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bandstand.core.handles.model import Model
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.manipulation.drivers.base import ControllerAction
from bandstand.manipulation.gripper_geometry import Cup, Fingers
from bandstand.manipulation.joints import choose_joints
from bandstand.manipulation.limits import limits_of
from bandstand.manipulation.linkages import with_linkage_as_mimics
from bandstand.manipulation.planning.allowed_collisions import with_allowed_collisions
from bandstand.manipulation.planning.chain import PlanningChain, matrices
from bandstand.manipulation.planning.collision_geoms import CollisionGeometry
from bandstand.manipulation.planning.scene import SEEN_NAME, PlanningScene, RobotModel
from bandstand.manipulation.results import SeenObject
from bandstand.manipulation.srdf import Semantics, read_srdf
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.messages.control_msgs import FollowJointTrajectory, GripperCommand
from bandstand.plugins.control.suction import SuctionSettings
from bandstand.plugins.ros2_control.finger_joints import finger_joints
from bandstand.scene.layout import PlacedFrame, scoped
from bandstand.support.errors import Findings, InputError, suggest

Names = str | Model | Iterable[str | Model]

_MARGIN = 0.01
"""As a share of the arm's reach."""


@dataclass(frozen=True, kw_only=True)
class MoveGroupOptions:
    """The keywords of `Arm` that decide what is planned for."""

    srdf: str | Path | None
    joint_limits: str | Path | None
    group: str | Sequence[str] | None
    tool: str | None
    grip: str | None
    margin: float | None


class MoveGroup:
    """The joints that are planned together, as in MoveIt. What it derives is rebuilt when the world's parts change."""

    def __init__(
        self, sim: Simulation, model: Model, controllers: list[ControllerAction], options: MoveGroupOptions
    ) -> None:
        self.sim, self.model, self._options, self._controllers = sim, model, options, controllers
        self.findings = Findings()
        self.semantics = Semantics() if options.srdf is None else read_srdf(options.srdf, model, self.findings)
        driven = [list(each.joints) for each in controllers if each.kind is FollowJointTrajectory]
        self.joints, self._tip = choose_joints(model, sim.runtime.layout, self.semantics, options.group, driven)
        self.limits = limits_of(model, self.joints, options.joint_limits, self.findings)
        self.joint_group = model.joint_group(self.joints)
        self.obstacles: Any = None
        """An occupancy map, or something that has one as its `map`."""
        self.map_margin: float | None = None
        self._built = self._build()

    @property
    def robot(self) -> RobotModel:
        """The kinematics, the collision geometry and the allowed collisions."""
        return self._current()[0]

    @property
    def hand(self) -> Fingers | Cup | None:
        """The gripper after the last joint, if there is one."""
        return self._current()[1]

    def scene(self, *, ignore: Names = (), held: str | None = None, seen: SeenObject | None = None) -> PlanningScene:
        """Return the world as it is now, without the models and links to `ignore`, and with a `held` one carried.

        If that is known only as it was `seen`, which is given in the frame of the hand, its box is carried instead.
        """
        robot, hand = self._current()
        links, ignored = self._links(), self.links_of(ignore)
        carried = self.links_of(held) if held and held != SEEN_NAME else []
        if seen and hand:
            seen = replace(seen, pose=Pose.from_matrix(links[hand.frame.link]) @ hand.frame.pose @ seen.pose)
            ignored, carried = ignored + carried, [robot.geometry.seen_link]
        space = self.obstacles if isinstance(self.obstacles, OccupancyMap | None) else self.obstacles.map
        return PlanningScene(
            robot=robot,
            links=links,
            seen=seen,
            ignored=ignored,
            carried=carried,
            touching=(hand.links if hand else (), carried),
            occupancy=space,
            map_margin=robot.margin if self.map_margin is None else self.map_margin,
        )

    def advice(self) -> str:
        """Return how to get the controllers that are missing, which depends on how the model was spawned."""
        managers = (self.sim.runtime.claimant(joint.name) for joint in self.model.joints.values())
        if any(each and each.options.plain_controllers for each in managers):
            return "controllers='auto' has started none for it, and sim.findings may say why. Name its YAML there too."
        return "Spawn it with controllers='auto' or its own YAML, and if need be activate=."

    def links_of(self, names: Names) -> list[int]:
        """Return the indices of some links, and of those of some models."""
        layout, found = self.sim.runtime.layout, list[int]()
        for each in names if isinstance(names, Iterable) and not isinstance(names, str) else [names]:
            name = str(getattr(each, "name", each))
            if name not in layout.models and name not in layout.link_index:
                known = [*layout.models, *layout.link_index]
                raise InputError(f"there is no model or link {name!r}. {suggest(name, known)}")
            found += layout.models[name].links if name in layout.models else [layout.link_index[name]]
        return found

    def _current(self) -> tuple[RobotModel, Fingers | Cup | None]:
        if self._built[0].chain.layout is not self.sim.runtime.layout:
            self._built = self._build()
        return self._built

    def _child_of(self, joint: str) -> int:
        runtime = self.sim.runtime
        return runtime.layout.joints[runtime.index_of(self.model.joint(joint))].child

    def _links(self) -> Array:
        return matrices(*self.sim.runtime.engine.link_poses())

    def _build(self) -> tuple[RobotModel, Fingers | Cup | None]:
        layout, links, options = self.sim.runtime.layout, self._links(), self._options
        chain = PlanningChain(layout, self.joint_group.names)
        last = int(chain.segment_of[self._child_of(self.joints[-1])])
        wrist = np.flatnonzero(chain.segment_of == last).tolist()
        geometry = CollisionGeometry(chain.tree, wrist if self._finger_controllers(chain, last) else ())
        hand = self._fingers(chain, geometry, links, last) or self._cup(chain, last)
        tool = self._frame(options.tool) if options.tool else hand.frame if hand else self._end(chain, last)
        if chain.segment_of[tool.link] < 0:
            raise InputError(f"the tool {options.tool!r} is not moved by the joints {', '.join(self.joints)}.")
        skipped = np.zeros((geometry.seen_link + 1,) * 2, bool)
        for pair in self.semantics.disabled:
            ends = [layout.link_index[scoped(self.model.name, name)] for name in pair]
            skipped[ends[0], ends[-1]] = skipped[ends[-1], ends[0]] = True
        snug = np.full(skipped.shape, np.inf)
        robot = RobotModel(
            chain=chain, geometry=geometry, limits=self.limits, tool=tool, margin=0, skipped=skipped, snug=snug
        )
        margin = _MARGIN * PlanningScene(robot=robot, links=links).reach if options.margin is None else options.margin
        own = layout.models[self.model.name].links
        return with_allowed_collisions(replace(robot, margin=margin), links, own, self.joint_group.positions), hand

    def _finger_controllers(self, chain: PlanningChain, last: int) -> dict[str, ControllerAction]:
        return {
            self.model.joint(name).name: each
            for each in self._controllers
            for name in each.joints
            if each.kind is not FollowJointTrajectory and chain.segment_of[self._child_of(name)] == last
        }

    def _fingers(self, chain: PlanningChain, geometry: CollisionGeometry, links: Array, last: int) -> Fingers | None:
        if not (joints := self._finger_controllers(chain, last)):
            return None
        grip = self._frame(self._options.grip) if self._options.grip else None
        layout, name = chain.layout, self.model.name
        if len(joints) == 1 and (linked := finger_joints(layout, name).linked):
            layout = with_linkage_as_mimics(layout, next(iter(joints)), [scoped(name, each) for each in linked])
        return Fingers(layout, geometry, links, list(joints.values()), list(joints), grip)

    def _cup(self, chain: PlanningChain, last: int) -> Cup | None:
        for plugin in self.sim.plugins.values():
            if isinstance(settings := plugin.settings, SuctionSettings):
                link = self.sim.runtime.index_of(plugin.model.link(settings.link))
                if chain.segment_of[link] == last:
                    controller = ControllerAction(plugin.resolve(settings.action), GripperCommand, {})
                    return Cup(controller, PlacedFrame(link, settings.face), (link,), settings.force, settings.lip)
        return None

    def _frame(self, name: str) -> PlacedFrame:
        return self.sim.runtime.placement_of(self.sim.frame(scoped(self.model.name, name)))

    def _end(self, chain: PlanningChain, last: int) -> PlacedFrame:
        """Return the group's tip, or ROS-Industrial's ``tool0``, or the furthest link that is fixed to the last."""
        rigid, placed = chain.tree.rigid, chain.layout.links
        fixed = [link for link in range(len(placed)) if rigid[link] == rigid[chain.branches[last].link]]
        named = (link for name in (self._tip, "tool0") for link in fixed if placed[link].link.name == name)
        return PlacedFrame(next(named, max(fixed, key=lambda link: len(chain.tree.ancestry(link)))), IDENTITY)
