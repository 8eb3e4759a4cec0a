"""Plans a whole pick, from the travel to the lift, before anything moves. A placing shares its steps."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.manipulation.grasps import Grasp, ObjectShape, between_fingers, facing, measured, on_surface
from bandstand.manipulation.gripper_geometry import Cup, Fingers
from bandstand.manipulation.planning.collision_free_paths import checked, require_clear_start, route
from bandstand.manipulation.planning.curves import Curve, CutShortError, backwards, straight
from bandstand.manipulation.planning.ik import IkSolver, Target, by_effort, windings
from bandstand.manipulation.planning.scene import PlanningScene, quoted
from bandstand.manipulation.results import ManipulationError
from bandstand.manipulation.seen_objects import corners

T = TypeVar("T")
U = TypeVar("U")

_POSTURES, _RESTARTS = 8, 40
_ROOM, _BACKING = 0.002, 0.002
"""In metres: that a gripper keeps from all but its object, and by which it backs off to get that."""
_NEARLY_CLOSED = 0.01
"""How much wider than the object, in metres, fingers are when all of them must still be clear of it."""
_TELLING = ("too_narrow", "too_wide", "unreachable", "goal_in_collision", "path_in_collision")
"""Of several failures, the one that got furthest is reported."""


@dataclass(frozen=True, kw_only=True, eq=False)
class PickPlaceRequest:
    """The object, the gripper and the approach of a pick or a placing, with the planning steps that both use."""

    scene: PlanningScene
    hand: Fingers | Cup
    name: str
    links: list[int]
    """The object's."""
    start: Array
    approach: Array
    standoff: float
    """The length of an approach and of a lift that the user has not given."""
    given_distance: float | None
    random: np.random.Generator
    timeout: float
    upright: bool = False

    @property
    def distance(self) -> float:
        """The length of the approach."""
        return self.standoff if self.given_distance is None else self.given_distance

    def outlines(self) -> list[Array]:
        """Return the corners of each of the object's convex parts, in the world."""
        scene, geometry = self.scene, self.scene.robot.geometry
        if scene.seen:
            return [corners(scene.seen)]
        return [geometry.outline(geom, scene.links) for geom in geometry.of(self.links)]

    def with_fingers(self, width: float | None) -> Array:
        """Return the matrices of all links, with the fingers at a width or wide open."""
        hand, links = self.hand, self.scene.links
        if isinstance(hand, Cup):
            return links
        return hand.posed(links, hand.opened if width is None else hand.positions_for(width))

    def target(self, matrix: Array, *, turns: bool) -> Target:
        """Return the target for a pose, which if it `turns` is free to turn about the approach."""
        return Target(matrix).turning_about(self.approach) if turns else Target(matrix)

    def shifted(self, scene: PlanningScene, positions: Array, shift: Array, *, loosely: bool = False) -> list[Curve]:
        """Return the straight move of the tool by an offset in the world. It is not checked for collisions."""
        matrix = scene.tool_at(positions)
        matrix[:3, 3] += shift
        try:
            return straight(scene, positions, Target(matrix), loosely=loosely)
        except CutShortError as error:
            message = f"to approach or leave {quoted(self.name)}, {error.message} A shorter distance= or lift= may do."
            raise CutShortError(error.reason, message) from None

    def way_in(self, scene: PlanningScene, positions: Array) -> list[Curve]:
        """Return the clear, straight approach that ends at some positions."""
        return checked(scene, backwards(self.shifted(scene, positions, -self.distance * self.approach)))

    def postures(self, scene: PlanningScene, targets: Iterable[Target], *, folding: bool = True) -> Iterator[Array]:
        """Yield inverse-kinematics solutions for some targets, the nearest first. They may collide.

        Where the arm would pass through itself, there is often no way round. A joint then turns the other way, or else
        that solution comes last, and only with `folding`.
        """
        solvers = [IkSolver(scene, target) for target in targets]
        found = [
            each for one in solvers for each in islice(one.solutions(self.start, self.random, _RESTARTS), _POSTURES)
        ]
        if not found:
            raise solvers[0].failure()
        layout = scene.robot.chain.layout
        own = layout.models[layout.links[scene.robot.tool.link].model.partition("::")[0]].links
        others = [link for link in range(len(layout.links)) if link not in own]
        alone = replace(scene, ignored=others, occupancy=None, seen=None)

        def is_unfolded(end: Array) -> bool:
            return not alone.path_collision(np.array((self.start, end)), alone.spacing((self.start, end)))

        folded = []
        for each in by_effort(scene.robot, found, self.start):
            if (clear := next(filter(is_unfolded, windings(scene.robot, each, self.start)), None)) is None:
                folded.append(each)
            else:
                yield clear
        if folding:
            yield from folded
        elif len(folded) == len(found):
            raise ManipulationError("unreachable", "the arm would have to pass through itself.")

    def travel(self, scene: PlanningScene, way_in: list[Curve], end: Array) -> list[Curve]:
        """Return a clear path from the start to where the approach begins, or to `end` if there is no approach."""
        goal = way_in[0].points[0] if way_in else end
        return route(scene, self.start, [goal], self.random, self.timeout, upright=self.upright)


@dataclass(frozen=True, slots=True, eq=False)
class PickPlacePlan:
    """The motions of a pick or a placing. The gripper closes or opens between the last two."""

    travel: list[Curve]
    way_in: list[Curve]
    way_out: list[Curve]
    width: float
    """Of the object in a pick, and to which the fingers open in a placing."""


def standoff(scene: PlanningScene) -> float:
    """Return the usual length of an approach and of a lift: 10 cm, but less for a small arm."""
    return min(0.1, scene.reach / 8)


def within_reach(request: PickPlaceRequest, plan: Callable[[PickPlaceRequest], PickPlacePlan]) -> PickPlacePlan:
    """Return a plan, with a standoff as short as half the usual one if the arm cannot reach further."""
    for share in (1.0, 0.75):
        with suppress(CutShortError):
            return plan(replace(request, standoff=share * request.standoff))
    return plan(replace(request, standoff=request.standoff / 2))


def plan_pick(
    request: PickPlaceRequest,
    *,
    point: Array,
    axes: Array,
    across: Array | None,
    opening: float | None,
    lift: Iterable[float] | None,
) -> PickPlacePlan:
    """Return the first pick that is clear throughout, trying the narrowest grasps and the nearest postures first.

    `axes` has the object's own axes as rows. The other keywords are those of `Arm.pick`, where `point` is `at`.
    """
    hand = request.hand
    shape = ObjectShape(request.outlines(), axes)
    rise = np.array((0, 0, request.standoff) if lift is None else lift, float)
    meant = (hand.links, request.links)
    opened = replace(request.scene, links=request.with_fingers(opening))
    require_clear_start(opened, request.start)
    near = replace(opened, touching=meant) if isinstance(hand, Cup) else opened

    def finish(positions: Array, grasp: Grasp) -> PickPlacePlan:
        closed = replace(opened, links=request.with_fingers(grasp.width), touching=meant)
        if isinstance(hand, Fingers):
            choices: list[tuple[PlanningScene, ...]] = [(near, closed)]
            if hand.is_hinged and len(hand.directions) <= 2 and not grasp.turns:
                # Hinged fingers that reach too far down meet the object's top edge first, and wedge it.
                nearly = replace(opened, links=request.with_fingers(grasp.width + _NEARLY_CLOSED))
                choices.insert(0, (near, closed, nearly))
            positions = first_that_works(choices, partial(_backed_off, request, positions, shape))
        way_in = request.way_in(near, positions)
        laden = replace(closed, carried=request.links, carried_from=positions)
        way_out = checked(laden, request.shifted(laden, positions, rise))
        return PickPlacePlan(request.travel(opened, way_in, positions), way_in, way_out, grasp.width)

    def attempt(tier: list[Grasp]) -> PickPlacePlan:
        if isinstance(hand, Fingers) and tier[0].width > (stroke := min(hand.stroke, opening or np.inf)):
            sizes = f"{1000 * tier[0].width:.1f} mm across, and the gripper opens to {1000 * stroke:.1f} mm"
            raise ManipulationError("too_wide", f"{quoted(request.name)} is {sizes}.")
        if isinstance(hand, Fingers) and tier[0].width < hand.narrowest - _ROOM:
            sizes = f"{1000 * tier[0].width:.1f} mm across, and the gripper closes to {1000 * hand.narrowest:.1f} mm"
            raise ManipulationError("too_narrow", f"{quoted(request.name)} is {sizes}.")
        targets = [request.target(each.matrix, turns=each.turns) for each in tier]
        return first_that_works(request.postures(near, targets), lambda positions: finish(positions, tier[0]))

    def tiers() -> Iterator[list[Grasp]]:
        if isinstance(hand, Cup):
            yield [on_surface(shape, point, request.approach)]
            return
        yield from between_fingers(hand, shape, point, request.approach, across)
        if across is None and len(request.start) < 6:  # such an arm cannot choose the way that its fingers face
            free = request.target(facing(point, request.approach, request.approach), turns=True)
            for positions in islice(IkSolver(near, free).solutions(request.start, request.random), 2):
                yield [replace(measured(hand, shape, near.tool_at(positions)), turns=True)]

    return first_that_works(tiers(), attempt)


def _backed_off(
    request: PickPlaceRequest, positions: Array, shape: ObjectShape, scenes: tuple[PlanningScene, ...]
) -> Array:
    """Return the deepest grasp at which the gripper has room in each scene, while its tips still have a hold."""
    assert isinstance(request.hand, Fingers)
    matrix = scenes[0].tool_at(positions)
    most = shape.extent(matrix[:3, 3], -request.approach) + 0.6 * request.hand.depth
    solver, first = IkSolver(scenes[0], Target(matrix)), None
    for _ in np.arange(0, max(most, _BACKING), _BACKING):
        solver.aim(matrix)
        if (found := solver.near(positions)) is None:
            break
        positions = found
        if not (collision := next(filter(None, (each.collision(positions, _ROOM) for each in scenes)), None)):
            return positions
        first = first or collision
        matrix[:3, 3] -= _BACKING * request.approach
    if first is None:
        raise solver.failure()
    raise ManipulationError("goal_in_collision", f"at the grasp of {quoted(request.name)}, {first}.", first.pair)


def first_that_works(choices: Iterable[T], attempt: Callable[[T], U]) -> U:
    """Return the first attempt that works. A search that has run out of time ends them all."""
    failures: list[ManipulationError] = []
    for choice in choices:
        try:
            return attempt(choice)
        except ManipulationError as error:
            if error.reason not in _TELLING:
                raise
            failures.append(error)
    raise max(failures, key=lambda each: (_TELLING.index(each.reason), isinstance(each, CutShortError)))
