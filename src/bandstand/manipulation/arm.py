"""`Arm`: the interface by which a script plans and moves, with the skills of finding, picking and placing."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from math import pi, prod
from typing import Any

import numpy as np

from bandstand.core.handles.frame import Frame
from bandstand.core.handles.model import Model
from bandstand.geometry.pose import Array, PoseLike
from bandstand.manipulation import seen_objects
from bandstand.manipulation.arm_moves import TIMEOUT, ArmMoves
from bandstand.manipulation.execution import controllers_of
from bandstand.manipulation.goals import Place, direction, pose_or_point
from bandstand.manipulation.gripper_geometry import Fingers
from bandstand.manipulation.held_object import up_in
from bandstand.manipulation.move_group import Names
from bandstand.manipulation.pick_place import PickPlacePlan, PickPlaceRequest, plan_pick, standoff, within_reach
from bandstand.manipulation.placing import plan_place
from bandstand.manipulation.planning.collision_free_paths import checked, end_of, require_clear_start
from bandstand.manipulation.planning.curves import arc, backwards
from bandstand.manipulation.planning.scene import SEEN_NAME, quoted
from bandstand.manipulation.results import Drop, Grip, ManipulationError, SeenObject
from bandstand.messages import PointCloud, PointCloud2, PoseStamped
from bandstand.support.arguments import bounded, flag, is_list, vector, whole_number
from bandstand.support.errors import InputError

Cloud = PointCloud2 | PointCloud | Array
DOWN = (0.0, 0.0, -1.0)

_SLIPPED = 0.001
"""How far, in metres or radians, an object may shift in the gripper before its placing is planned again."""


class Arm(ArmMoves):
    """Plans for a model's arm, and moves it through its trajectory and gripper actions.

    Poses, points and directions are in the world's frame, in metres. Positions of joints are in radians or metres. A
    call that moves returns when the motion has ended, and runs the simulation meanwhile. A wrong name or number raises
    an `InputError`, and a plan or a skill that fails a `ManipulationError`.

    Args:
        sim: The simulation that holds the robot and its surroundings.
        model: The robot, or its name.
        srdf: MoveIt's SRDF file, for groups, named poses and pairs of links that may overlap.
        joint_limits: MoveIt's ``joint_limits.yaml``.
        group: A group of the SRDF, or a list of joints. By default, the trajectory controller's joints, or else the
            SRDF's first group, or else the longest chain.
        tool: The link or frame that goals are for. By default, the point between the gripper's pads.
        grip: A frame for that point, with z along the fingers. By default, it is measured from their collisions.
        speed: The share of the joints' velocity and acceleration limits that moves get unless they ask.
        margin: The metres that planned paths keep from everything. By default, 1% of the arm's length.
        ros2: True or a namespace, for a robot on ROS 2. The simulation then only shows its surroundings.
    """

    def open(self, width: float | None = None) -> None:
        """Open the fingers, fully or to a width in metres, or turn a cup's suction off."""
        self._gripper.open(None if width is None else bounded(width, "the width", at_least=0, at_most=1e6))

    def close(self, force: float | None = None) -> Grip:
        """Close, with so many newtons on each pad or of suction. Without a force, the controller chooses.

        Returns:
            The model that the gripper then holds, if any, and the gap that is left.
        """
        return self._gripper.close(None if force is None else bounded(force, "the force", above=0, at_most=1e6))

    def find(self, cloud: Cloud, *, frame: str | Frame | PoseLike | None = None) -> list[SeenObject]:
        """Return the objects that a point cloud shows within reach, the nearest to the arm's base first.

        The robot's own points are left out, and so is the table or floor. Objects that touch count as one.

        Args:
            cloud: A message of a depth camera or a lidar, or n×3 points in metres.
            frame: What the points are in: a name, a handle or a pose in the world. By default a message's own frame,
                where that is now, and for an array the world.

        Returns:
            An upright box round each, with its `pose` and `size`, which `pick` takes.
        """
        self._driver.refresh()
        return seen_objects.objects_in(self._move_group, cloud, frame)

    def pick(
        self,
        model: str | Model | SeenObject | Cloud | PoseLike | PoseStamped,
        *,
        size: Iterable[float] | None = None,
        frame: str | Frame | PoseLike | None = None,
        force: float | None = None,
        at: Iterable[float] | None = None,
        approach: Iterable[float] = DOWN,
        across: Iterable[float] | None = None,
        opening: float | None = None,
        distance: float | None = None,
        lift: float | Iterable[float] | None = None,
        speed: float | None = None,
        ignore: Names = (),
        timeout: float = TIMEOUT,
        seed: int = 0,
    ) -> Grip:
        """Open, come to within `distance` of an object, go straight in along `approach`, close, and lift it.

        All is planned before anything moves. Unless it is given as a model, the grasp, the force and the later placing
        go only by what you give, and not by where the object truly is.

        Args:
            model: What to take: a model or its name, a point cloud that shows it, one of what `find` returns, or the
                pose of its centre.
            size: With a pose, the sides of the object's box, in metres.
            frame: What a cloud or a pose is in, as for `find`.
            force: In newtons on each pad, or of suction. By default, friction can carry ten times the weight.
            at: The point at which to take it, which also chooses among a cloud's objects. By default, its centre.
            approach: The direction in which the gripper points and moves in.
            across: The direction in which the fingers close. By default, where the object is narrowest.
            opening: How far the fingers open first, in metres. By default, fully.
            distance: The length of the approach, in metres. By default 10 cm, and less for a short arm or reach.
            lift: A height or an offset, in metres, with the same default.
            speed: As for `plan`.
            ignore: As for `plan`.
            timeout: As for `plan`.
            seed: As for `plan`.

        Returns:
            The model that the gripper holds, and the gap between the fingers.

        Raises:
            ManipulationError: The object is not found or too wide, no grasp can be reached, or the gripper misses it.
        """
        point = None if at is None else np.array(vector(at, "at"))
        thing = self._object(model, size, frame, point)
        if self.held:
            raise InputError(f"the gripper already holds {self.held!r}. Place it, or open the gripper.")
        request, limits = self._request(thing, approach, distance, ignore, timeout, seed), self._limits(speed)
        force = None if force is None else bounded(force, "the force", above=0, at_most=1e6)
        opening = None if opening is None else bounded(opening, "the opening", above=0, at_most=1e6)
        closing = None if across is None else direction(across, "across")
        if closing is not None and abs(closing @ request.approach) > 0.99:
            raise InputError("fingers close across the approach, so across= cannot lie along it.")
        if lift is not None:
            lift = vector(lift, "lift") if is_list(lift) else (0, 0, bounded(lift, "lift", at_least=0, at_most=1e6))
        resting, (centre, mass, friction) = thing.pose, _centre_mass_and_friction(thing)
        if point is None or (seen_objects.is_cloud(model) and not seen_objects.contains(request.scene.seen, point)):
            point = centre
        grasp = partial(plan_pick, point=point, axes=resting.rotation.T, across=closing, opening=opening, lift=lift)
        plan = within_reach(request, grasp)
        force = force or self._gripper.force_for(mass, friction, plan.width)
        self._gripper.check_force(force, plan.width)
        self._gripper.open(opening)
        self._run(plan.travel + plan.way_in, limits)
        grip = self._gripper.close(force, request.name, plan.width)
        if grip.object is None or request.name not in (grip.object, SEEN_NAME):
            raise ManipulationError("missed", f"the gripper has closed, and does not hold {quoted(request.name)}.")
        self._monitor.state.up = up_in(resting)
        if isinstance(thing, SeenObject):
            hand, engine = request.hand, self._move_group.sim.runtime.engine
            in_hand = replace(thing, pose=(engine.link_pose(hand.frame.link) @ hand.frame.pose).inverse() @ resting)
            if isinstance(hand, Fingers):
                in_hand = seen_objects.as_gripped(in_hand, hand, self._gripper.positions(hand))
            self._monitor.state.seen = in_hand
        self._run(plan.way_out, limits)
        return grip

    def place(
        self,
        goal: Place,
        *,
        approach: Iterable[float] = DOWN,
        distance: float | None = None,
        speed: float | None = None,
        ignore: Names = (),
        timeout: float = TIMEOUT,
        seed: int = 0,
        upright: bool = False,
    ) -> None:
        """Bring the held object to within `distance` of a pose, put it there along `approach`, let go, and back away.

        If it has tilted in the grip, it is set level again, or else let go as its lowest corner touches.

        Args:
            goal: A pose of the model, or of the centre of a seen object. Given a point, it keeps its heading if it
                can, and otherwise turns about the approach.
            approach: The direction in which the object moves in.
            distance: The length of the approach and of the retreat, in metres, with the default of `pick`.
            speed: As for `plan`.
            ignore: As for `plan`.
            timeout: As for `plan`.
            seed: As for `plan`.
            upright: As for `plan`.

        Raises:
            ManipulationError: The object has been dropped, or cannot be brought there.
        """
        name, limits, state = self._require_held(), self._limits(speed), self._monitor.state
        wanted, upright = pose_or_point(goal), flag(upright, "upright=")
        thing = None if state.seen else self._move_group.sim.model(name)

        def planned() -> PickPlacePlan:
            request = replace(self._request(thing, approach, distance, ignore, timeout, seed), upright=upright)
            held = request.scene.seen or thing
            assert held is not None
            width = self._gripper.width()
            return within_reach(
                request, partial(plan_place, world_from_object=held.pose, up=state.up, goal=wanted, width=width)
            )

        plan, in_hand = planned(), self.pose.inverse() @ (thing or self).pose
        self._run(plan.travel, limits)
        self._require_held()
        if thing and not np.allclose((self.pose @ in_hand).matrix, thing.pose.matrix, rtol=0, atol=_SLIPPED):
            try:
                plan = planned()
            except ManipulationError as error:
                if error.reason != "unreachable":  # an arm with few joints cannot undo a turn
                    raise
            else:
                self._run(plan.travel, limits)
        self._run(plan.way_in, limits)
        self._require_held()
        self._gripper.open(plan.width)
        self._run(plan.way_out, limits)

    def shake(
        self,
        angle: float = pi / 6,
        *,
        axis: Iterable[float] | None = None,
        about: Iterable[float] | None = None,
        times: int = 1,
        speed: float = 1.0,
        ignore: Names = (),
    ) -> Drop | None:
        """Turn the tool by `angle` to one side and to the other, so many times, and back. Return the drop, if any.

        Args:
            angle: To each side, in radians.
            axis: The direction to turn about. By default, the one that the fingers close along.
            about: A point on that axis. By default, the tool's.
            times: How often it goes to both sides.
            speed: As for `plan`.
            ignore: As for `plan`.
        """
        times = whole_number(times, "times", at_least=1, at_most=1000)
        angle, limits = bounded(angle, "the angle, in radians,", above=0, at_most=pi), self._limits(speed)
        scene, start = self._scene(ignore), self._move_group.joint_group.positions
        require_clear_start(scene, start)
        tool = scene.tool_at(start)
        centre = tool[:3, 3] if about is None else np.array(vector(about, "about"))
        line = tool[:3, 1] if axis is None else direction(axis, "axis")
        out = arc(scene, start, centre, line, angle)
        over = checked(scene, arc(scene, end_of(out, start), centre, line, -2 * angle))
        home = arc(scene, end_of(over, start), centre, line, angle)
        self._run(out + over + (backwards(over) + over) * (times - 1) + home, limits)
        return self.drop

    def _object(self, given: Any, size: Any, frame: Any, at: Array | None) -> Model | SeenObject:
        """Return what `pick` was given, as a model or as a box in the world."""
        known, cloud = isinstance(given, str | Model | SeenObject), seen_objects.is_cloud(given)
        if (size is not None and (known or cloud)) or (frame is not None and known):
            raise InputError("size= goes only with a pose, and frame= only with a pose or a cloud.")
        if isinstance(given, str | Model):
            return self._move_group.sim.model(given.name if isinstance(given, Model) else given)
        if cloud:
            return seen_objects.chosen(self.find(given, frame=frame), at, self._gripper.hand)
        self._driver.refresh()
        pose, size = (given.pose, given.size) if isinstance(given, SeenObject) else (given, size)
        return seen_objects.at_pose(self._move_group, self._gripper.hand, pose, size, frame)

    def _request(
        self,
        thing: Model | SeenObject | None,
        approach: Any,
        distance: float | None,
        ignore: Names,
        timeout: float,
        seed: int,
    ) -> PickPlaceRequest:
        """Return the request for an object. None is a seen one that the gripper holds already."""
        move_group = self._move_group
        controllers_of(move_group, self._driver)
        hand, scene = self._gripper.hand, self._scene(ignore)
        name, links = SEEN_NAME, [scene.robot.geometry.seen_link]
        if isinstance(thing, SeenObject):
            doubles = seen_objects.doubles_of(move_group, scene, thing)
            scene = replace(scene, seen=thing, ignored=[*scene.ignored, *doubles])
        elif thing:
            name, links = thing.name, move_group.links_of(thing)
            if not scene.robot.geometry.of(links) or any(link in scene.robot.chain.tree.grounded for link in links):
                raise InputError(f"{name!r} is static or has no collision, so it cannot be picked up.")
            if name == move_group.model.name:
                raise InputError(f"{name!r} cannot pick itself up.")
        return PickPlaceRequest(
            scene=replace(scene, robot=replace(scene.robot, tool=hand.frame)),
            hand=hand,
            name=name,
            links=links,
            start=move_group.joint_group.positions,
            approach=direction(approach, "approach"),
            standoff=standoff(scene),
            given_distance=None if distance is None else bounded(distance, "distance", at_least=0, at_most=10),
            random=self._random(seed),
            timeout=bounded(timeout, "the timeout", above=0, at_most=1e6),
        )

    def _require_held(self) -> str:
        if name := self.held:
            return name
        if drop := self.drop:
            raise ManipulationError("dropped", f"{drop.object!r} was dropped at {drop.time:.3f} s.")
        raise InputError("the gripper holds nothing. Pick something up first.")


def _centre_mass_and_friction(thing: Model | SeenObject) -> tuple[Array, float, float]:
    if isinstance(thing, SeenObject):
        return thing.pose.position, seen_objects.DENSITY * prod(thing.size), seen_objects.FRICTION
    frictions = (each.surface.mu for link in thing.links.values() for each in link.description.collisions)
    return thing.center_of_mass, thing.mass, min(frictions)
