"""`ForceSystem`, which pushes links and joints between given times, as ``libgazebo_ros_force_system.so`` does."""

from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from bandstand.bridges.classic.force_kernels import JointAxis, TimedEffort, TimedWrench, push_joint, push_link
from bandstand.bridges.resetting import FORCE_SYSTEM
from bandstand.core.entities import WORLD_NAMES, find_joint, find_link, reference_motion
from bandstand.core.plugin import Plugin
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Vector, rotate
from bandstand.physics.effect_records import packed
from bandstand.support.errors import InputError

MOST_PENDING = 1000

_ZERO = (0.0, 0.0, 0.0)


@dataclass(slots=True)
class Pending:
    """What has not ended yet, by the scoped name of its link or joint, in the order in which it was asked for."""

    wrenches: dict[str, list[TimedWrench]] = field(default_factory=dict)
    efforts: dict[str, list[TimedEffort]] = field(default_factory=dict)


class ForceSystem(Plugin):
    """Of a link's wrenches the latest holds, and a joint's efforts add up, beside whatever else drives it.

    Times are simulated seconds. A start that has passed is now. A duration below zero has no end, and one of zero
    does nothing.
    """

    needs_model = False
    state: Pending

    @classmethod
    def of(cls, sim: Simulation) -> "ForceSystem":
        """Return the simulation's own, which is added when it is first needed."""
        found = sim.plugins.get(FORCE_SYSTEM)
        return found if isinstance(found, cls) else sim.add_plugin(cls(), name=FORCE_SYSTEM)

    def setup(self) -> None:
        self.state = Pending()

    def world_changed(self) -> None:
        layout, state = self.sim.runtime.layout, self.state
        state.wrenches = {name: each for name, each in state.wrenches.items() if name in layout.link_index}
        state.efforts = {name: each for name, each in state.efforts.items() if name in layout.joint_index}
        self.resume(state)

    def pending(self) -> Pending:
        """Return a copy of what has not ended by now."""
        kinds: tuple[dict[str, Any], ...] = (self.state.wrenches, self.state.efforts)
        return Pending(*({name: self._unended(tasks) for name, tasks in kind.items()} for kind in kinds))

    def resume(self, pending: Pending) -> None:
        """Apply what was `pending`, as after a reset."""
        for name, wrenches in list(pending.wrenches.items()):
            self._set_wrenches(name, wrenches)
        for name, efforts in list(pending.efforts.items()):
            self._set_efforts(name, efforts)

    def apply_wrench(
        self, name: str, force: Vector, torque: Vector, *, point: Vector, reference: str, start: float, duration: float
    ) -> str:
        """Push a link's centre of mass with a force in N and a torque in N m, which then keep their axes in the world.

        Args:
            name: The link's.
            force, torque: In the `reference` frame.
            point: Where in that frame the force acts, in metres. In the world, it counts from the centre of mass.
            reference: An entity's name. Classic gives the wrench the link's axes, and then takes those for the world's.
            start, duration: In seconds.

        Returns:
            A remark for the caller, or none.
        """
        link, remark = find_link(self.sim, name), ""
        if link.static or link.description.kinematic:
            raise InputError(f"the link {link.name!r} is static or kinematic, so no force moves it.")
        pushing, turning = np.array(force), np.cross(point, force) + torque
        if reference not in WORLD_NAMES:
            link_from_frame = link.pose.inverse() @ reference_motion(self.sim, reference).pose
            pushing = link_from_frame.rotation @ pushing
            turning = link_from_frame.rotation @ turning + np.cross(link_from_frame.position, pushing)
            if not np.allclose(link.pose.rotation, np.eye(3), atol=0.01):
                remark = "As in Gazebo, the wrench is turned into the link's axes, and then applied in the world's."
        new = TimedWrench(*self._span(start, duration), tuple(pushing.tolist()), tuple(turning.tolist()))
        earlier = self._unended(self.state.wrenches.get(link.name, []))
        showing = [each for each in earlier if max(each.start, self.sim.time) < new.start or each.end > new.end]
        self._set_wrenches(link.name, [*showing, new])
        return remark

    def apply_effort(self, name: str, effort: float, *, start: float, duration: float) -> str:
        """Push the joint of a `name` with an `effort` in N m or N, from `start` for a `duration`. Return any remark."""
        joint = find_joint(self.sim, name)
        if joint.type not in ("revolute", "continuous", "prismatic", "screw"):
            raise InputError(f"the joint {joint.name!r} is {joint.type}, and only one with a single axis is pushed.")
        if not joint.child or joint.child.static:
            raise InputError(f"the child of the joint {joint.name!r} cannot move.")
        most = joint.description.axes[0].effort
        new = TimedEffort(*self._span(start, duration), min(max(effort, -most), most))
        self._set_efforts(joint.name, [*self._unended(self.state.efforts.get(joint.name, [])), new])
        return "" if new.effort == effort else f"The joint's limit cuts it to {new.effort:g}."

    def clear_wrenches(self, name: str) -> None:
        """End the wrenches on the link of a `name`, and drop those that have yet to start."""
        self._set_wrenches(find_link(self.sim, name).name, [])

    def clear_efforts(self, name: str) -> None:
        """End the efforts on the joint of a scoped `name`, or on every joint that has this name of its own."""
        find_joint(self.sim, name)
        for each in [each for each in self.state.efforts if name in (each, each.rpartition("::")[2])]:
            self._set_efforts(each, [])

    def _span(self, start: float, duration: float) -> tuple[float, float]:
        start = max(start, self.sim.time)
        return start, inf if duration < 0 else start + (duration and max(duration, self.sim.step_size))

    def _unended(self, tasks: list[Any]) -> list[Any]:
        return [each for each in tasks if each.end > max(each.start, self.sim.time)]

    def _set_wrenches(self, name: str, wrenches: list[TimedWrench]) -> None:
        _check_count(wrenches, name)
        link = self.sim.link(name)
        values = packed(link.description.inertial.center, wrenches)
        self.set_effect(f"link {name}", push_link if wrenches else None, links=[link], values=values)
        self.state.wrenches[name] = wrenches

    def _set_efforts(self, name: str, efforts: list[TimedEffort]) -> None:
        _check_count(efforts, name)
        joint = self.sim.joint(name)
        frame, axis = joint.description.pose, joint.description.axes[0]
        direction = rotate(frame.wxyz, axis.direction)
        force, torque = (direction, _ZERO) if joint.type == "prismatic" else (_ZERO, direction)
        values = packed(JointAxis(frame.xyz, force, torque, axis.velocity), efforts)
        links = [link for link in (joint.child, joint.parent) if link]
        self.set_effect(f"joint {name}", push_joint if efforts else None, links=links, joints=[joint], values=values)
        self.state.efforts[name] = efforts


def _check_count(tasks: list[Any], name: str) -> None:
    if len(tasks) > MOST_PENDING:
        raise InputError(f"{MOST_PENDING:,} requests already hold for {name!r}. Clear them first.")
