"""The part of `Arm` that connects to a robot, tells where it is, plans and moves."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from bandstand.core.handles.model import Model
from bandstand.core.randomness import generator
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Array, Pose
from bandstand.manipulation.drivers.base import Driver
from bandstand.manipulation.drivers.local import LocalDriver
from bandstand.manipulation.execution import TOLERANCE, WATCH_EVERY, braking_if_blocked, follow
from bandstand.manipulation.goals import Goal, Place, is_posture, named_poses, pose_or_point, posture_of, target_of
from bandstand.manipulation.gripper_commands import GripperCommander
from bandstand.manipulation.held_object import GraspMonitor
from bandstand.manipulation.move_group import MoveGroup, MoveGroupOptions, Names
from bandstand.manipulation.planning.collision_free_paths import checked, postures, require_clear_start, route
from bandstand.manipulation.planning.curves import Curve, straight
from bandstand.manipulation.planning.ik import IkSolver, Target
from bandstand.manipulation.planning.scene import PlanningScene
from bandstand.manipulation.planning.time_parameterisation import time_parameterised
from bandstand.manipulation.results import Drop, ManipulationError, Trajectory
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.support.arguments import bounded, flag, vector, whole_number
from bandstand.support.errors import Finding, InputError

TIMEOUT = 5.0


class ArmMoves:
    """An arm without its skills. `Arm` explains the arguments."""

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

    def ik(self, goal: Place, *, ignore: Names = (), seed: int = 0) -> dict[str, float]:
        """Return positions, by joint, that put the tool at a pose or a point and hit nothing. Nothing moves.

        Args:
            goal: A `Pose` of the tool, or a point at which it may have any orientation.
            ignore: Models or links that the arm may hit.
            seed: Chooses the random postures that are tried after the present one.

        Raises:
            ManipulationError: The goal is out of reach, or every solution collides.
        """
        solver = IkSolver(self._scene(ignore), target_of(pose_or_point(goal)))
        for positions in filter(
            solver.is_clear, solver.solutions(self._move_group.joint_group.positions, self._random(seed))
        ):
            return dict(zip(self._move_group.joints, positions.tolist(), strict=True))
        raise solver.failure()

    def plan(
        self,
        goal: Goal,
        *,
        speed: float | None = None,
        ignore: Names = (),
        timeout: float = TIMEOUT,
        seed: int = 0,
        upright: bool = False,
    ) -> Trajectory:
        """Return a clear path to a pose or point of the tool, positions by joint, or a named pose. Nothing moves.

        Args:
            goal: A `Pose`, a point, a dictionary of positions by joint, or the name of one of `named_poses`.
            speed: The share of the joints' limits for this move, from 0.001 to 1.
            ignore: Models or links that the arm may hit.
            timeout: The seconds of processor time for the search.
            seed: Decides the path, together with the simulation's seed.
            upright: Lets the tool, and so what it holds, turn only about the vertical.

        Returns:
            A timed path from where the arm is, for `execute`.

        Raises:
            ManipulationError: The goal is out of reach, an end collides, or the search runs out of time.
        """
        limits, timeout = self._limits(speed), bounded(timeout, "the timeout", above=0, at_most=1e6)
        scene, start, random = self._scene(ignore), self._move_group.joint_group.positions, self._random(seed)
        require_clear_start(scene, start)
        upright = flag(upright, "upright=")
        if is_posture(goal, self.joints):
            goals = [posture_of(self._move_group, goal, start)]
        else:
            target = target_of(place := pose_or_point(goal, len(start)))
            if upright and not isinstance(place, Pose):
                target = Target(Pose(place, self.pose.wxyz).matrix).turning_about(np.array((0.0, 0.0, 1.0)))
            goals = postures(scene, start, target, random)
        curves = route(scene, start, goals, random, timeout, upright=upright)
        return time_parameterised(self._move_group.joints, start, curves, *limits)

    def plan_straight(
        self,
        goal: Place | None = None,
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
        place = matrix[:3, 3] + vector(by, "by") if goal is None else pose_or_point(goal, len(start))
        if isinstance(place, Pose):
            matrix = place.matrix
        else:
            matrix[:3, 3] = place
        curves = straight(scene, start, Target(matrix), loosely=not isinstance(place, Pose))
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
        upright: bool = False,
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
            upright: As for `plan`.
        """
        driver, begun = self._driver, list[Trajectory]()
        goal = goal if is_posture(goal, self.joints) else pose_or_point(goal, len(self.joints))
        driver.refresh()
        replan = bounded(replan, "replan", at_least=0, at_most=1e6)
        end = driver.time + replan
        while True:
            try:
                begun.append(self.plan(goal, speed=speed, ignore=ignore, timeout=timeout, seed=seed, upright=upright))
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
        goal: Place | None = None,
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
        return self._move_group.scene(ignore=ignore, held=self.held, seen=self._monitor.state.seen)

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


def _share(speed: float) -> float:
    return bounded(speed, "speed, a share of the joints' limits,", at_least=0.001, at_most=1)


def _driver(sim: Simulation, model: Model, ros2: bool | str) -> Driver:
    if ros2 is False:
        return LocalDriver(sim, model)
    from bandstand.manipulation.drivers.ros2 import Ros2Driver

    return Ros2Driver(model, ros2 if isinstance(ros2, str) else "")
