"""The planning scene: the world at one moment, with what moves with which joint and what must stay apart."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.manipulation.limits import JointLimits
from bandstand.manipulation.planning.chain import PlanningChain, frames_at
from bandstand.manipulation.planning.chain_kernels import Segments
from bandstand.manipulation.planning.clearance_kernels import (
    GIVE,
    MAP,
    CollisionPairs,
    MapCells,
    PlacedGeoms,
    first_collision,
    measure_gaps,
)
from bandstand.manipulation.planning.collision_geoms import CollisionGeometry
from bandstand.manipulation.planning.occupancy_obstacles import NO_CELLS, unexplained
from bandstand.manipulation.results import SeenObject
from bandstand.mapping.occupancy import OccupancyMap
from bandstand.physics.mujoco.c_api import SET_LOG_HANDLER, quiet_handler, struct_address, symbol_address
from bandstand.scene.layout import PlacedFrame

MAP_NAME, SEEN_NAME = "the occupancy map", "the seen object"
TOUCH = 0.0005
"""The overlap, in metres, up to which two things only touch, as one that rests on another does."""

_SEEN_SLACK = 0.001
"""In metres: by how much a seen object may overlap what it rests on or leans against, since it is an estimate."""
_ENDLESS_TRAVEL = 20.0
"""In metres, for a slide without limits."""


def assured_gaps(margins: Array) -> Array:
    """Return the gaps that a motion keeps everywhere, if it has been checked with some margins."""
    return np.maximum(margins / 2, margins - GIVE)


@dataclass(frozen=True, kw_only=True, eq=False)
class RobotModel:
    """The kinematics, limits, collision geometry and allowed collisions, which stay the same from plan to plan."""

    chain: PlanningChain
    geometry: CollisionGeometry
    limits: JointLimits
    tool: PlacedFrame
    margin: float
    skipped: Array
    """For each two links, whether they may overlap."""
    snug: Array
    """For each two links that are built to be near, the lesser margin that they keep. Otherwise infinite."""


@dataclass(frozen=True, slots=True)
class PathCollision:
    """The names of two things that collide, and where on a path."""

    pair: tuple[str, str]
    along: float = 0.0
    """The row of the path, with a fraction."""

    def __str__(self) -> str:
        return " hits ".join(map(quoted, self.pair))


def quoted(name: str) -> str:
    """Return a link's or a model's name for a sentence, where the map and a seen object need no quotes."""
    return name if name in (MAP_NAME, SEEN_NAME) else repr(name)


@dataclass(frozen=True, kw_only=True, eq=False)
class PlanningScene:
    """Answers questions of kinematics and collision for any positions of the planned joints."""

    robot: RobotModel
    links: Array
    """The matrix of every link in the world, and last the world's own."""
    ignored: Collection[int] = ()
    carried: Collection[int] = ()
    """The links that move with the tool."""
    carried_from: Array | None = None
    """The joints' positions at which they are picked up, if those are not the ones in `links`."""
    touching: tuple[Collection[int], Collection[int]] = ((), ())
    """Links that may overlap one another: a gripper's, and those of what it takes."""
    occupancy: OccupancyMap | None = None
    map_margin: float = 0.0
    seen: SeenObject | None = None
    """An object that is known only as a sensor has seen it. It has the geometry's `seen_link` for its link."""

    @property
    def segments(self) -> Segments:
        """The chain as the kernels take it, with the other joints where they are in `links`."""
        return self._posed[0]

    @cached_property
    def tool(self) -> tuple[int, Array]:
        """The segment that carries the tool, and the tool's matrix in that segment's frame."""
        frame = self.robot.tool
        segment = int(self.robot.chain.segment_of[frame.link])
        return segment, self._posed[1][segment] @ self.links[frame.link] @ frame.pose.matrix

    @cached_property
    def reach(self) -> float:
        """The length of the arm from its first joint to the tool, in metres."""
        segment, tool = self.tool
        offsets = self.segments.offsets[self.robot.chain.ancestry(segment)[:-1], :3, 3]
        return max(float(np.linalg.norm(offsets, axis=1).sum() + np.linalg.norm(tool[:3, 3])), 0.1)

    def tool_at(self, positions: Array) -> Array:
        """Return the tool's 4×4 pose in the world at some positions of the joints."""
        segment, tool = self.tool
        return np.asarray(frames_at(self.segments, positions)[segment] @ tool)

    def gaps(self, positions: Array) -> Array:
        """Return the gap of each of `pairs`."""
        gaps = np.empty(len(self.pairs.margins))
        measure_gaps(self.segments, self._placed(), self._cells, self.pairs, positions, gaps)
        return gaps

    def collision(self, positions: Array, room: float = -TOUCH) -> PathCollision | None:
        """Return the deepest overlap at some positions, if there is one. With `room`, a narrower gap counts as one."""
        gaps = self.gaps(positions) - np.minimum(self.pairs.margins, room + TOUCH)
        return PathCollision(self._names(int(gaps.argmin()))) if gaps.min(initial=0) < -TOUCH else None

    def spacing(self, ends: Sequence[Array], lessen: Callable[[Array], Array] = np.asarray) -> CollisionPairs:
        """Return the pairs with their margins, perhaps lessened, for motions between ends that may be tighter."""
        tightest = np.min([self.gaps(end) for end in ends], axis=0)
        margins = lessen(self.pairs.margins)
        margins = np.where(margins > 0, margins, -TOUCH / 5)
        eased = np.minimum(margins, np.where(tightest > TOUCH, lessen(tightest / 2), tightest.clip(max=0)) - TOUCH / 5)
        return self.pairs._replace(margins=margins, eased=eased, ends=np.array(ends))

    def path_collision(self, path: Array, spacing: CollisionPairs) -> PathCollision | None:
        """Return where the line through some rows of positions first comes too near to anything, if it does."""
        pair, along = first_collision(self.segments, self._placed(), self._cells, spacing, np.ascontiguousarray(path))
        return PathCollision(self._names(pair), along) if pair >= 0 else None

    def links_near(self, positions: Array, own: Collection[int], within: float) -> list[int]:
        """Return the links that come within a distance of some others, the nearest first."""
        gaps, ends = self.gaps(positions), self.robot.geometry.links[self.pairs.geoms]
        near = [pair for pair in np.argsort(gaps) if gaps[pair] < within and self.pairs.geoms[pair, 1] != MAP]
        return [int(ends[pair, 1]) for pair in near if ends[pair, 0] in own]

    @cached_property
    def pairs(self) -> CollisionPairs:
        """The pairs of geoms that must stay apart, each with its margin and how fast its gap can close."""
        robot, bodies, links = self.robot, self._bodies, self.robot.geometry.links
        heeded = ~np.isin(links, list(self.ignored))
        heeded[-1] = self.seen is not None
        moving = bodies.moving[heeded[bodies.moving]]
        levers = self._levers()
        # Pair each moving geom with all that it could reach, once, but for those that are allowed to overlap.
        others = np.flatnonzero(heeded & ((bodies.segments >= 0) | self._in_range()))
        one, other = (each.ravel() for each in np.meshgrid(moving, others, indexing="ij"))
        ends = [[np.isin(links[geoms], list(side)) for side in self.touching] for geoms in (one, other)]
        meant = (ends[0][0] & ends[1][1]) | (ends[0][1] & ends[1][0])
        kept = (bodies.segments[one] > bodies.segments[other]) & ~robot.skipped[links[one], links[other]] & ~meant
        one, other = one[kept], other[kept]
        # A joint that carries both does not change their gap.
        apart = np.where((levers[one] > 0) & (levers[other] > 0), 0.0, levers[one] + levers[other])
        apart = np.minimum(apart, self._levers_back()[other])
        margins = np.minimum(robot.snug[links[one], links[other]], robot.margin)
        if len(self._cells.centres):
            one, other = np.append(one, moving), np.append(other, np.full(len(moving), MAP))
            apart, margins = (
                np.vstack((apart, levers[moving])),
                np.append(margins, np.full(len(moving), self.map_margin)),
            )
        gearing = np.abs(robot.chain.gearing[:, :-1])
        return CollisionPairs(
            geoms=np.column_stack((one, other)),
            levers=apart @ gearing,
            margins=margins,
            eased=margins,
            ends=np.empty((0, gearing.shape[1])),
            easing=max(20 * robot.margin, 0.05),
            slack=np.empty(len(one)),
            rates=np.empty(len(one)),
            positions=np.empty(gearing.shape[1]),
        )

    @cached_property
    def _posed(self) -> tuple[Segments, Array]:
        return self.robot.chain.posed(self.links)

    @cached_property
    def _in_world(self) -> Array:
        geometry = self.robot.geometry
        poses: Array = self.links[geometry.links] @ geometry.poses
        if self.seen:
            poses[-1] = self.seen.pose.matrix
            self._size_seen()
        return poses

    def _size_seen(self) -> None:
        if self.seen:
            self.robot.geometry.resize_seen(np.maximum(np.divide(self.seen.size, 2) - _SEEN_SLACK, _SEEN_SLACK / 2))

    @cached_property
    def _bodies(self) -> PlacedGeoms:
        geometry, segment_from_world = self.robot.geometry, self._posed[1]
        segments, carried = self.robot.chain.segment_of[geometry.links], np.isin(geometry.links, list(self.carried))
        segments[carried] = self.tool[0]
        poses = segment_from_world[segments] @ self._in_world
        if self.carried_from is not None:
            frame = frames_at(self.segments, self.carried_from)[self.tool[0]]
            poses[carried] = np.linalg.inv(frame) @ self._in_world[carried]
        return PlacedGeoms(
            segments=segments,
            poses=poses,
            box_centres=geometry.box_centres,
            half_sizes=geometry.half_sizes,
            radii=geometry.radii,
            planes=geometry.planes,
            moving=np.flatnonzero(segments >= 0),
            positions=geometry.data.geom_xpos,
            rotations=geometry.data.geom_xmat.reshape(-1, 3, 3),
            function=symbol_address("mj_geomDistance"),
            model=struct_address(geometry.model),
            data=struct_address(geometry.data),
            set_log_handler=symbol_address(SET_LOG_HANDLER),
            log_handler=quiet_handler(),
        )

    def _placed(self, *, afresh: bool = False) -> PlacedGeoms:
        """Return the bodies. All scenes share MuJoCo's data, so those that stand still may have to be put back."""
        bodies, geometry = self._bodies, self.robot.geometry
        if afresh or geometry.placed is not self._in_world:
            bodies.positions[:], bodies.rotations[:] = self._in_world[:, :3, 3], self._in_world[:, :3, :3]
            geometry.placed = self._in_world
            self._size_seen()
        return bodies

    @cached_property
    def _cells(self) -> MapCells:
        if self.occupancy is None:
            return NO_CELLS
        return unexplained(self.occupancy, self.robot.geometry, self._placed(afresh=True), seen=self.seen is not None)

    def _levers(self) -> Array:
        """Return, for each geom and segment, how fast any point of the one can go for a unit of the other's speed."""
        bodies, chain = self._bodies, self.robot.chain
        levers = np.zeros((len(bodies.radii), len(chain.parents)))
        for geom in bodies.moving.tolist():
            offset, beyond = self._centres[geom], bodies.radii[geom]
            for segment in chain.ancestry(bodies.segments[geom]):
                levers[geom, segment] = 1.0 if chain.slides[segment] else beyond + np.hypot(offset[0], offset[1])
                beyond += np.sqrt(offset @ offset) + self._travel[segment]
                offset = self.segments.offsets[segment, :3, 3]
        return levers

    def _levers_back(self) -> Array:
        """Return the same as seen from each later segment. A hinge near a small base barely changes a gap to it."""
        bodies, chain = self._bodies, self.robot.chain
        levers = np.full((len(bodies.radii), len(chain.parents)), np.inf)
        furthest = np.full((len(bodies.radii), len(chain.parents) + 1), np.inf)
        for segment, (parent, joint) in enumerate(zip(chain.parents, self.segments.offsets, strict=True)):
            own, offsets = (bodies.segments == parent) & ~bodies.planes, (self._centres - joint[:3, 3]) @ joint[:3, :3]
            beyond = furthest[:, parent] + np.linalg.norm(joint[:3, 3])
            if not chain.slides[segment]:
                levers[:, segment] = np.where(own, np.hypot(offsets[:, 0], offsets[:, 1]) + bodies.radii, beyond)
            furthest[:, segment] = np.where(own, np.linalg.norm(offsets, axis=1) + bodies.radii, beyond)
            furthest[:, segment] += self._travel[segment]
        return levers

    @cached_property
    def _centres(self) -> Array:
        """Of each geom's box, in its segment's frame."""
        poses = self._bodies.poses
        return np.asarray(np.einsum("gij,gj->gi", poses[:, :3, :3], self._bodies.box_centres) + poses[:, :3, 3])

    @cached_property
    def _travel(self) -> Array:
        """How far each segment can slide from zero."""
        limits, chain = self.robot.limits, self.robot.chain
        furthest = np.maximum(np.abs(limits.lower), np.abs(limits.upper))
        furthest[np.isinf(furthest)] = _ENDLESS_TRAVEL
        return np.asarray(chain.slides * (np.abs(chain.gearing) @ np.append(furthest, 1.0)))

    def _in_range(self) -> Array:
        """Return whether each geom is near enough to the arm's root ever to be reached."""
        bodies, offsets, roots = self._bodies, self.segments.offsets[:, :3, 3], self.robot.chain.parents < 0
        extents = np.linalg.norm(bodies.box_centres, axis=1) + bodies.radii
        own = np.linalg.norm(bodies.poses[bodies.moving, :3, 3], axis=1) + extents[bodies.moving]
        longest = np.linalg.norm(offsets[~roots], axis=1).sum() + self._travel.sum() + own.max(initial=0)
        away = np.linalg.norm(self._in_world[:, None, :3, 3] - offsets[roots], axis=2).min(axis=1)
        return np.asarray(bodies.planes | (away < longest + extents + self.robot.margin))

    def _names(self, pair: int) -> tuple[str, str]:
        names, owners = [*(each.name for each in self.robot.chain.layout.links), SEEN_NAME], self.robot.geometry.links
        one, other = self.pairs.geoms[pair]
        return names[owners[one]], MAP_NAME if other == MAP else names[owners[other]]
