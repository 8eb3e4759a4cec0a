"""Plans a whole placing, from the travel to the retreat, and allows for an object that has tilted in the grip."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import acos, radians

import numpy as np
from scipy.spatial.transform import Rotation

from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.manipulation.gripper_geometry import Fingers
from bandstand.manipulation.pick_place import PickPlacePlan, PickPlaceRequest, first_that_works
from bandstand.manipulation.planning.collision_free_paths import checked, require_clear_start
from bandstand.manipulation.planning.curves import Curve
from bandstand.manipulation.planning.ik import IkSolver, Target
from bandstand.manipulation.planning.scene import PlanningScene
from bandstand.manipulation.results import ManipulationError

_RELEASES = (1.0, 0.01, 0.003)
"""By how much fingers open to let go, in metres: the first for which there is room."""
_SLIP, _LEVEL = radians(25), 1e-3
"""The most that an object is taken to have tilted by accident, and the least that counts as a tilt."""
_SHORT, _SHORT_IF_SEEN, _STEP = 0.003, 0.01, 0.001
"""In metres: how far short of its goal a level object may be let go, and the steps in which that is found."""
_FURTHEST_HINT = 0.3


def plan_place(
    request: PickPlaceRequest, *, world_from_object: Pose, up: Vector, goal: Pose | Array, width: float
) -> PickPlacePlan:
    """Return the first placing that is clear throughout, with room to open the fingers from `width` and retreat.

    `up` is the direction in the object's frame that was up while it rested. `goal` is a pose or a point of the object.
    """
    scene = request.scene
    require_clear_start(scene, request.start)
    start, tool = scene.tool_at(request.start), scene.robot.tool
    on_object = replace(tool, pose=tool.pose @ Pose.from_matrix(start).inverse() @ world_from_object)
    by_object = replace(scene, robot=replace(scene.robot, tool=on_object))
    radius = float(np.linalg.norm(np.vstack(request.outlines()) - world_from_object.position, axis=1).max())

    def leave(positions: Array, wider: float) -> tuple[list[Curve], float]:
        opening = min(width + wider, request.hand.stroke) if isinstance(request.hand, Fingers) else 0.0
        links, there = request.with_fingers(opening).copy(), scene.tool_at(positions)
        moved, seen = there @ np.linalg.inv(start), scene.seen
        if seen:
            seen = replace(seen, pose=Pose.from_matrix(moved) @ seen.pose)
        else:
            links[request.links] = moved @ links[request.links]
        free = replace(scene, links=links, carried=(), seen=seen)
        if collision := free.collision(positions):
            raise ManipulationError("goal_in_collision", f"as the gripper opens, {collision}.", collision.pair)
        return checked(free, request.shifted(free, positions, -request.distance * there[:3, 2], loosely=True)), opening

    def attempt(choice: tuple[bool, tuple[Array, bool, float]]) -> PickPlacePlan:
        folding, (matrix, turns, tilt) = choice
        # A tilted object reaches lower than a level one, by up to its radius times the angle.
        short = (_SHORT_IF_SEEN if scene.seen else _SHORT) + radius * tilt

        def finish(positions: Array) -> PickPlacePlan:
            positions = _settled(request, by_object, positions, short)
            way_in = request.way_in(scene, positions)
            way_out, opening = first_that_works(_RELEASES, lambda wider: leave(positions, wider))
            return PickPlacePlan(request.travel(scene, way_in, positions), way_in, way_out, opening)

        target = request.target(matrix, turns=turns)
        return first_that_works(request.postures(by_object, [target], folding=folding), finish)

    # It turns the object rather than search for a way round the arm itself, which a camera on the wrist may bar.
    options = _options(world_from_object, up, goal, few=len(request.start) < 6)
    return first_that_works(product((True,) if isinstance(goal, Pose) else (False, True), options), attempt)


def _options(held: Pose, up: Vector, goal: Pose | Array, *, few: bool) -> Iterator[tuple[Array, bool, float]]:
    """Yield the object's matrices to try, each with whether it may turn about the approach, and its unwanted tilt.

    It is set level if it can be. An arm with `few` joints would have to turn it for that, and rather lets it tip over.
    """
    is_pose = isinstance(goal, Pose)
    level = goal.matrix if isinstance(goal, Pose) else Pose(goal, held.wxyz).matrix
    wanted_up, held_up = level[2, :3].copy() if is_pose else np.array(up), held.rotation[2]
    tilt, tilted = acos(min(max(float(wanted_up @ held_up), -1.0), 1.0)), level.copy()
    if not _LEVEL < tilt < _SLIP:
        yield from ((level, turns, 0.0) for turns in ((False,) if is_pose else (False, True)))
        return
    normal = np.cross(wanted_up, held_up)
    held_from_wanted = Rotation.from_rotvec(tilt * normal / np.linalg.norm(normal)).as_matrix()
    if is_pose:
        tilted[:3, :3] = level[:3, :3] @ held_from_wanted.T
    else:
        level[:3, :3] = held.rotation @ held_from_wanted
    yield level, False, 0.0
    if not (is_pose or few):
        yield level, True, 0.0
    yield tilted, False, tilt
    if not is_pose:
        yield tilted, True, tilt
        if few:
            yield level, True, 0.0


def _settled(request: PickPlaceRequest, scene: PlanningScene, positions: Array, short: float) -> Array:
    """Return the first posture that is clear, from some positions back along the approach by up to `short` metres."""
    if (collision := scene.collision(positions)) is None:
        return positions
    matrix, back, remedy = scene.tool_at(positions), 0.0, ""
    goal, solver = matrix[:3, 3].copy(), IkSolver(scene, Target(matrix))
    while back < _FURTHEST_HINT:
        back += _STEP if back < short else max(_STEP, back / 8)
        matrix[:3, 3] = goal - back * request.approach
        solver.aim(matrix)
        if (found := solver.near(positions)) is None:
            break
        if scene.collision(positions := found) is None:
            if back < short + _STEP:
                return positions
            remedy = f" The goal is for the object's origin, and is clear at {Target(matrix)}."
            break
    remedy = remedy or " Choose another goal or approach=, or name in ignore= what it may touch."
    raise ManipulationError("goal_in_collision", f"at the goal, {collision}.{remedy}", collision.pair)
