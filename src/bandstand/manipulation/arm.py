"""`Arm`: the interface by which a script plans, moves, picks and places."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import pi
from pathlib import Path
from typing import Any, Self

import numpy as np

from bandstand.core.handles.model import Model
from bandstand.core.randomness import generator
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Array, Pose
from bandstand.manipulation.drivers.base import Driver
from bandstand.manipulation.drivers.local import LocalDriver
from bandstand.manipulation.execution import TOLERANCE, WATCH_EVERY, braking_if_blocked, controllers_of, follow
from bandstand.manipulation.goals import Goal, direction, named_poses, posture_of, target_of
from bandstand.manipulation.gripper_commands import GripperCommander
from bandstand.manipulation.held_object import GraspMonitor
from bandstand.manipulation.move_group import MoveGroup, MoveGroupOptions, Names
from bandstand.manipulation.pick_place import PickPlacePlan, PickPlaceRequest, plan_pick, plan_place, standoff
from bandstand.manipulation.planning.collision_free_paths import checked, end_of, postures, require_clear_start, route
from bandstand.manipulation.planning.curves import Curve, arc, backwards, straight
from bandstand.manipulation.planning.ik import IkSolver, Target
from bandstand.manipulation.planning.scene import PlanningScene
from bandstand.manipulation.planning.time_parameterisation import time_parameterised
from bandstand.manipulation.results import Drop, Grip, ManipulationError, Trajectory
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.support.arguments import bounded, is_list, vector, whole_number
from bandstand.support.errors import Finding, InputError

DOWN = (0.0, 0.0, -1.0)
TIMEOUT = 5.0

_SLIPPED = 0.001
"""How far, in metres or radians, an object may shift in the gripper before its placing is planned again."""


class Arm:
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

    def __init__(
        self,
        sim: Simulation,
        model: str | Model,
        *,
        srdf: str | Path | None = None,
        joint_limits: str | Path | None = None,
        group: str | Sequence[str] | None = None,
        tool: str | None = None,
        grip: str | None = None,
        speed: float | None = None,
        margin: float | None = None,
        ros2: bool | str = False,
    ) -> None:
        model = sim.model(model.name if isinstance(model, Model) else model)
        self._speed = None if speed is None else _share(speed)
        margin = None if margin is None else bounded(margin, "the margin", at_least=0, at_most=10)
        options = MoveGroupOptions(
            srdf=srdf, joint_limits=joint_limits, group=group, tool=tool, grip=grip, margin=margin
        )
        self._driver = driver = _driver(sim, model, ros2)
        try:
            self._move_group = move_group = MoveGroup(sim, model, driver.controllers(), options)
        except BaseException:
            driver.close()
            raise
        name = f"grasp monitor of {move_group.joints[-1]}"
        known = sim.plugins.get(f"{model.name}::{name}")
        self._monitor = (
            known if isinstance(known, GraspMonitor) else sim.add_plugin(GraspMonitor(), model=model, name=name)
        )
        self._gripper = GripperCommander(move_group, driver, self._monitor)
        driver.on_joint_state = self._gripper.on_joint_state

    @property
    def joints(self) -> list[str]:
        """The names of its joints, in the order of every array of positions."""
        return list(self._move_group.joints)

    @property
    def positions(self) -> Array:
        """The present position of each of `joints`, in radians or metres."""
        self._driver.refresh()
        return self._move_group.joint_group.positions

    @property
    def pose(self) -> Pose:
        """Where the tool is, in the world."""
        self._driver.refresh()
        tool = self._move_group.robot.tool
        return self._move_group.sim.runtime.engine.link_pose(tool.link) @ tool.pose

    @property
    def time(self) -> float:
        """The seconds on the robot's clock."""
        self._driver.refresh()
        return self._driver.time

    @property
    def named_poses(self) -> dict[str, dict[str, float]]:
        """The SRDF's poses by name, each with positions by joint."""
        return named_poses(self._move_group)

    @property
    def width(self) -> float:
        """The gap between the fingers, in metres."""
        self._driver.refresh()
        return self._gripper.width()

    @property
    def held(self) -> str | None:
        """The model in the gripper. Plans carry it along."""
        self._driver.refresh()
        return self._monitor.state.object

    @property
    def drop(self) -> Drop | None:
        """What the gripper has lost since it last took hold, and when."""
        self._driver.refresh()
        return self._monitor.state.drop

    @property
    def findings(self) -> list[Finding]:
        """Whatever the SRDF and the joint limits ask for and do not get."""
        return list(self._move_group.findings)

    def avoid(self, occupancy: Any, *, margin: float | None = None) -> None:
        """Keep clear of the occupied cells of an `OccupancyMap`, or of a `Mapper`'s live one. None stops that.

        Args:
            occupancy: The map or the mapper, in the world's frame.
            margin: The metres to keep from its cells. By default, the arm's own margin.
        """
        if not isinstance(occupancy, OccupancyMap | None) and not hasattr(type(occupancy), "map"):
            raise InputError(f"avoid takes an OccupancyMap, a Mapper or None, not {occupancy!r}.")
        self._move_group.map_margin = None if margin is None else bounded(margin, "the margin", at_least=0, at_most=10)
        self._move_group.obstacles = occupancy

    def ik(self, goal: Pose | Iterable[float], *, ignore: Names = (), seed: int = 0) -> dict[str, float]:
        """Return positions, by joint, that put the tool at a pose or a point and hit nothing. Nothing moves.

        Args:
            goal: A `Pose` of the tool, or a point at which it may have any orientation.
            ignore: Models or links that the arm may hit.
            seed: Chooses the random postures that are tried after the present one.

        Raises:
            ManipulationError: The goal is out of reach, or every solution collides.
        """
        solver = IkSolver(self._scene(ignore), target_of(goal))
        for positions in filter(
            solver.is_clear, solver.solutions(self._move_group.joint_group.positions, self._random(seed))
        ):
            return dict(zip(self._move_group.joints, positions.tolist(), strict=True))
        raise solver.failure()

    def plan(
        self, goal: Goal, *, speed: float | None = None, ignore: Names = (), timeout: float = TIMEOUT, seed: int = 0
    ) -> Trajectory:
        """Return a clear path to a pose or point of the tool, positions by joint, or a named pose. Nothing moves.

        Args:
            goal: A `Pose`, a point, a dictionary of positions by joint, or the name of one of `named_poses`.
            speed: The share of the joints' limits for this move, from 0.001 to 1.
            ignore: Models or links that the arm may hit.
            timeout: The seconds of processor time for the search.
            seed: Decides the path, together with the simulation's seed.

        Returns:
            A timed path from where the arm is, for `execute`.

        Raises:
            ManipulationError: The goal is out of reach, an end collides, or the search runs out of time.
        """
        limits, timeout = self._limits(speed), bounded(timeout, "the timeout", above=0, at_most=1e6)
        scene, start, random = self._scene(ignore), self._move_group.joint_group.positions, self._random(seed)
        require_clear_start(scene, start)
        if isinstance(goal, str | Mapping):
            goals = [posture_of(self._move_group, goal, start)]
        else:
            goals = postures(scene, start, target_of(goal), random)
        return time_parameterised(self._move_group.joints, start, route(scene, start, goals, random, timeout), *limits)

    def plan_straight(
        self,
        goal: Pose | Iterable[float] | None = None,
        *,
        by: Iterable[float] | None = None,
        speed: float | None = None,
        ignore: Names = (),
    ) -> Trajectory:
        """Return the path on which the tool goes in a line: to a pose, or unturned to a point or `by` an offset.

        Args:
            goal: A `Pose`, towards which the tool turns evenly, or a point.
            by: An offset in the world's axes, in metres, in place of a goal.
            speed: As for `plan`.
            ignore: As for `plan`.

        Raises:
            ManipulationError: The line meets an obstacle, a joint's limit, a singularity or the end of the arm's reach.
        """
        if (goal is None) == (by is None):
            raise InputError("a straight move needs either a goal or by=, an offset in the world's axes.")
        limits, scene, start = self._limits(speed), self._scene(ignore), self._move_group.joint_group.positions
        require_clear_start(scene, start)
        matrix = scene.tool_at(start)
        if isinstance(goal, Pose):
            matrix = goal.matrix
        else:
            matrix[:3, 3] = matrix[:3, 3] + vector(by, "by") if goal is None else target_of(goal).matrix[:3, 3]
        curves = straight(scene, start, Target(matrix), loosely=not isinstance(goal, Pose))
        return time_parameterised(self._move_group.joints, start, checked(scene, curves), *limits)

    def execute(self, trajectory: Trajectory) -> None:
        """Run a trajectory that starts where the arm is. It is not checked again for collisions."""
        if not isinstance(trajectory, Trajectory) or list(trajectory.joints) != self._move_group.joints:
            raise InputError(f"execute takes what this arm's plan returns, not {trajectory!r}.")
        errors = np.abs(trajectory.positions[0] - self.positions)
        if errors.max() > TOLERANCE:
            name = self._move_group.joints[errors.argmax()]
            raise InputError(f"the trajectory starts {errors.max():.3g} away from where {name!r} is. Plan again.")
        follow(self._move_group, self._driver, trajectory)

    def move_to(
        self,
        goal: Goal,
        *,
        speed: float | None = None,
        ignore: Names = (),
        timeout: float = TIMEOUT,
        seed: int = 0,
        replan: float = 0.0,
    ) -> list[Trajectory]:
        """Plan and execute, and return the trajectories that were begun.

        Args:
            goal: A `Pose`, a point, a dictionary of positions by joint, or the name of one of `named_poses`.
            speed: As for `plan`.
            ignore: As for `plan`.
            timeout: As for `plan`, for each search.
            seed: As for `plan`.
            replan: If not zero, the arm watches the way ahead, brakes for what comes into it and plans again. With no
                path it waits, and after so many seconds in all it gives up.
        """
        driver, begun = self._driver, list[Trajectory]()
        goal = goal if isinstance(goal, str | Mapping | Pose) else target_of(goal).matrix[:3, 3]
        driver.refresh()
        replan = bounded(replan, "replan", at_least=0, at_most=1e6)
        end = driver.time + replan
        while True:
            try:
                begun.append(self.plan(goal, speed=speed, ignore=ignore, timeout=timeout, seed=seed))
            except ManipulationError as error:
                if error.reason == "unreachable" or driver.time >= end:
                    raise
                driver.wait(2 * WATCH_EVERY)
                continue
            watch = partial(braking_if_blocked, partial(self._scene, ignore), begun[-1]) if replan else None
            if follow(self._move_group, driver, begun[-1], watch):
                return begun
            if driver.time >= end:
                raise ManipulationError("no_path", f"the way was still being blocked after {replan:g} s.")

    def move_straight(
        self,
        goal: Pose | Iterable[float] | None = None,
        *,
        by: Iterable[float] | None = None,
        speed: float | None = None,
        ignore: Names = (),
    ) -> None:
        """Move the tool in a line: execute what `plan_straight` returns for the same arguments.

        Args:
            goal: A `Pose`, towards which the tool turns evenly, or a point in the world, in metres.
            by: An offset in the world's axes, in metres, in place of a goal.
            speed: As for `plan`.
            ignore: As for `plan`.
        """
        self.execute(self.plan_straight(goal, by=by, speed=speed, ignore=ignore))

    def open(self, width: float | None = None) -> None:
        """Open the fingers, fully or to a width in metres, or turn a cup's suction off."""
        self._gripper.open(None if width is None else bounded(width, "the width", at_least=0, at_most=1e6))

    def close(self, force: float | None = None) -> Grip:
        """Close, with so many newtons on each pad or of suction. Without a force, the controller chooses.

        Returns:
            The model that the gripper then holds, if any, and the gap that is left.
        """
        return self._gripper.close(None if force is None else bounded(force, "the force", above=0, at_most=1e6))

    def pick(
        self,
        model: str | Model,
        *,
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
        """Open, come to within `distance` of a model, go straight in along `approach`, close, and lift it.

        All is planned before anything moves.

        Args:
            model: The model to take, or its name.
            force: In newtons on each pad, or of suction. By default, friction can carry ten times the weight.
            at: The point at which to take it. By default, its centre of mass.
            approach: The direction in which the gripper points and moves in.
            across: The direction in which the fingers close. By default, where the model is narrowest.
            opening: How far the fingers open first, in metres. By default, fully.
            distance: The length of the approach, in metres. By default 10 cm, and less for an arm under 80 cm long.
            lift: A height or an offset, in metres, with the same default.
            speed: As for `plan`.
            ignore: As for `plan`.
            timeout: As for `plan`.
            seed: As for `plan`.

        Returns:
            The model that the gripper holds, and the gap between the fingers.

        Raises:
            ManipulationError: The model is too wide, no grasp can be reached, or the gripper closes and misses it.
        """
        thing = self._move_group.sim.model(model.name if isinstance(model, Model) else model)
        if self.held:
            raise InputError(f"the gripper already holds {self.held!r}. Place it, or open the gripper.")
        request = self._request(thing.name, approach, distance, ignore, timeout, seed)
        force, limits = (
            None if force is None else bounded(force, "the force", above=0, at_most=1e6),
            self._limits(speed),
        )
        opening = None if opening is None else bounded(opening, "the opening", above=0, at_most=1e6)
        closing = None if across is None else direction(across, "across")
        if closing is not None and abs(closing @ request.approach) > 0.99:
            raise InputError("fingers close across the approach, so across= cannot lie along it.")
        lift = standoff(request.scene) if lift is None else lift
        up = vector(lift, "lift") if is_list(lift) else (0, 0, bounded(lift, "lift", at_least=0, at_most=1e6))
        point = thing.center_of_mass if at is None else np.array(vector(at, "at"))
        axes = thing.pose.rotation.T
        plan = plan_pick(request, point=point, axes=axes, across=closing, opening=opening, lift=np.array(up, float))
        force = force or self._gripper.force_for(thing, plan.width)
        self._gripper.check_force(force, plan.width)
        self._gripper.open(opening)
        self._run(plan.travel + plan.way_in, limits)
        grip = self._gripper.close(force, thing.name, plan.width)
        if grip.object != thing.name:
            raise ManipulationError("missed", f"the gripper has closed, and does not hold {thing.name!r}.")
        self._run(plan.way_out, limits)
        return grip

    def place(
        self,
        goal: Pose | Iterable[float],
        *,
        approach: Iterable[float] = DOWN,
        distance: float | None = None,
        speed: float | None = None,
        ignore: Names = (),
        timeout: float = TIMEOUT,
        seed: int = 0,
    ) -> None:
        """Bring the held model to within `distance` of a pose, put it there along `approach`, let go, and back away.

        Args:
            goal: A `Pose` of the model. Given a point, it keeps its orientation if it can, and otherwise turns about
                the approach.
            approach: The direction in which the model moves in.
            distance: The length of the approach and of the retreat, in metres, with the default of `pick`.
            speed: As for `plan`.
            ignore: As for `plan`.
            timeout: As for `plan`.
            seed: As for `plan`.

        Raises:
            ManipulationError: The model has been dropped, or cannot be brought there.
        """
        name, limits = self._require_held(), self._limits(speed)
        thing, turns = self._move_group.sim.model(name), not isinstance(goal, Pose)
        wanted = goal if isinstance(goal, Pose) else Pose(vector(goal, "a goal that is no Pose"), thing.pose.wxyz)

        def planned() -> PickPlacePlan:
            request, width = self._request(name, approach, distance, ignore, timeout, seed), self._gripper.width()
            return plan_place(
                request, world_from_object=thing.pose.matrix, wanted=wanted.matrix, turns=turns, width=width
            )

        plan, in_hand = planned(), self.pose.inverse() @ thing.pose
        self._run(plan.travel, limits)
        self._require_held()
        if not np.allclose((self.pose @ in_hand).matrix, thing.pose.matrix, rtol=0, atol=_SLIPPED):
            try:
                plan = planned()
            except ManipulationError as error:
                if error.reason != "unreachable":  # an arm with few joints cannot undo a tilt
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

    def wait(self, seconds: float) -> None:
        """Let so many seconds pass on the robot's clock."""
        self._driver.wait(bounded(seconds, "the time to wait", at_least=0))

    def disconnect(self) -> None:
        """Leave ROS 2. A ``with`` block does so at its end."""
        self._driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.disconnect()

    def __repr__(self) -> str:
        return f"<Arm of {self._move_group.model.name!r}, {len(self._move_group.joints)} joints>"

    def _scene(self, ignore: Names) -> PlanningScene:
        return self._move_group.scene(ignore=ignore, held=self.held)

    def _random(self, seed: int) -> np.random.Generator:
        return generator(self._move_group.sim.seed, f"planning {whole_number(seed, 'the seed')}")

    def _limits(self, speed: float | None) -> tuple[Array, Array]:
        limits, share = self._move_group.limits, self._speed if speed is None else _share(speed)
        return limits.velocity * (share or limits.scales[0]), limits.acceleration * (share or limits.scales[1])

    def _run(self, curves: list[Curve], limits: tuple[Array, Array]) -> None:
        if curves:
            follow(
                self._move_group,
                self._driver,
                time_parameterised(self._move_group.joints, curves[0].points[0], curves, *limits),
            )

    def _request(
        self, name: str, approach: Any, distance: float | None, ignore: Names, timeout: float, seed: int
    ) -> PickPlaceRequest:
        move_group, hand, scene = self._move_group, self._gripper.hand, self._scene(ignore)
        controllers_of(move_group, self._driver)
        links = move_group.links_of(name)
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
            distance=standoff(scene) if distance is None else bounded(distance, "distance", at_least=0, at_most=10),
            random=self._random(seed),
            timeout=bounded(timeout, "the timeout", above=0, at_most=1e6),
        )

    def _require_held(self) -> str:
        if name := self.held:
            return name
        if drop := self.drop:
            raise ManipulationError("dropped", f"{drop.object!r} was dropped at {drop.time:.3f} s.")
        raise InputError("the gripper holds nothing. Pick something up first.")


def _share(speed: float) -> float:
    return bounded(speed, "speed, a share of the joints' limits,", at_least=0.001, at_most=1)


def _driver(sim: Simulation, model: Model, ros2: bool | str) -> Driver:
    if ros2 is False:
        return LocalDriver(sim, model)
    from bandstand.manipulation.drivers.ros2 import Ros2Driver

    return Ros2Driver(model, ros2 if isinstance(ros2, str) else "")
