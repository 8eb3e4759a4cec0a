"""Measures a gripper from its collisions: where it points, how it closes, and how wide it opens."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isfinite

import numpy as np

from bandstand.geometry.pose import Array, Pose
from bandstand.manipulation.drivers.base import ControllerAction
from bandstand.manipulation.planning.chain import PlanningChain, frames_at
from bandstand.manipulation.planning.collision_geoms import CollisionGeometry
from bandstand.scene.layout import Layout, PlacedFrame
from bandstand.support.errors import InputError

_TIP = 0.25
"""The share of the fingers' length that counts as their tips."""
_SHARES = np.linspace(0, 1, 17)


@dataclass(frozen=True, slots=True)
class Cup:
    """A suction cup."""

    controller: ControllerAction
    frame: PlacedFrame
    """Its face, with z outwards."""
    links: tuple[int, ...]
    most_force: float
    lip: float


class Fingers:
    """Two or more fingers, under one gripper controller or several.

    In `frame`, z points where the fingers do, the first finger closes along y, and the origin is between the pads.
    """

    def __init__(
        self,
        layout: Layout,
        geometry: CollisionGeometry,
        links: Array,
        controllers: Sequence[ControllerAction],
        joints: Sequence[str],
        grip: PlacedFrame | None,
    ) -> None:
        self.controllers, self._geometry = controllers, geometry
        self._chain = chain = PlanningChain(layout, joints)
        axes = [layout.joints[layout.joint_index[name]].joint.axes[0] for name in joints]
        self._efforts = np.array([axis.effort if axis.effort > 0 else inf for axis in axes])
        lower, upper = np.array([(axis.lower, axis.upper) for axis in axes]).T
        if not isfinite(float(np.sum(upper - lower))):
            raise InputError(f"the gripper's joint {joints[0]!r} needs limits, which say how far it opens.")
        # Work in the palm's frame. A digit is all the geoms that hang from one joint on the palm.
        palm = chain.branches[0].parent
        self._links = np.linalg.inv(links[palm]) @ links
        roots = [chain.ancestry(segment)[-1] if segment >= 0 else -1 for segment in chain.segment_of[geometry.links]]
        digits = [np.flatnonzero(np.equal(roots, root)).tolist() for root in sorted(set(roots) - {-1})]
        rigid = [link for link in range(len(layout.links)) if chain.tree.rigid[link] == chain.tree.rigid[palm]]
        self.links = (*rigid, *np.flatnonzero(chain.segment_of >= 0).tolist())
        if not digits:
            raise InputError(f"the fingers that {joints[0]!r} moves have no collisions, so they can hold nothing.")

        # Find the way that the digits point, and keep as fingers those that reach to the tips.
        middle = (lower + upper) / 2
        given = None if grip is None else self._links[grip.link] @ grip.pose.matrix
        clouds = self._clouds(digits, middle)
        body = next((each.link for each in chain.tree.ancestry(palm) if geometry.of([each.link])), palm)
        self._ahead = self._approach(clouds, geometry.of([body])) if given is None else given[:3, 2]
        depths = [cloud @ self._ahead for cloud in clouds]
        furthest = max(map(np.max, depths))
        self._length = furthest - min(map(np.min, depths))
        kept = [index for index, each in enumerate(depths) if each.max() > furthest - _TIP * self._length]
        self._digits = [digits[index] for index in kept]
        if len(kept) < 2 and given is None:
            raise InputError("this gripper has one moving finger. Name a frame in grip=, at its fixed jaw, z outwards.")

        # Find which limit of each joint is the open one, and the way that each finger opens.
        centres = np.array([tip.mean(axis=0) for tip in self._tips(middle)])
        outwards = self._flat(centres - (centres.mean(axis=0) if given is None else given[:3, 3]))
        self.opened, self.closed = upper.copy(), lower.copy()
        for joint, step in enumerate(np.diag(upper - lower) / 4):
            if np.sum(self._travel(middle - step, middle + step) * outwards) < 0:
                self.opened[joint], self.closed[joint] = lower[joint], upper[joint]
        travel = self._travel(self.closed, self.opened)
        if np.linalg.norm(travel, axis=1).min() < 1e-4:
            raise InputError(f"the fingers that {joints[0]!r} moves do not close across the way that they point.")
        self._outwards = travel / np.linalg.norm(travel, axis=1)[:, None]

        # Measure the width along the stroke, and put the frame between the pads.
        shut = self._tips(self.closed)
        self._centre = self._meeting_point(shut) if given is None else given[:3, 3]
        self._widths = np.maximum.accumulate([self.width_at(self.positions_at(share)) for share in _SHARES])
        self.stroke = float(self._widths[-1])
        tips = max(float(np.max(tip @ self._ahead)) for tip in shut)
        if given is None:
            self._centre += (tips - min(self.stroke / 5, self._length / 2) - self._centre @ self._ahead) * self._ahead
        self.depth = tips - float(self._centre @ self._ahead)
        """How far the tips reach past the frame's origin."""
        across = self._outwards[0]
        turn = np.column_stack((np.cross(across, self._ahead), across, self._ahead))
        self.frame = PlacedFrame(palm, Pose(self._centre, Pose.from_matrix(turn).wxyz))
        self.directions = self._outwards @ turn
        """From the frame's origin to each finger, in that frame."""

    def positions_at(self, share: float) -> Array:
        """Return the joints' positions at a share of the way from closed to open."""
        return np.asarray(self.closed + share * (self.opened - self.closed))

    def positions_for(self, width: float) -> Array:
        """Return the joints' positions at which the gap between the pads is so many metres."""
        return self.positions_at(float(np.interp(width, self._widths, _SHARES)))

    def width_at(self, positions: Array) -> float:
        """Return the gap between two pads, or the diameter of the circle between more."""
        radii = self._radii(positions)
        return float(radii.sum() if len(radii) == 1 else 2 * radii.mean())

    def efforts(self, force: float, positions: Array) -> Array:
        """Return the effort of each joint that presses every pad with a force. They do the same virtual work."""
        if force > (most := self.most_force(positions)) * 1.001:
            raise InputError(f"the gripper's joints can press with at most {most:.4g} N on each pad, not {force:g} N.")
        return force * self._levers(positions)

    def most_force(self, positions: Array) -> float:
        """Return the newtons on each pad at which the first joint reaches its effort limit."""
        return float(np.min(self._efforts / self._levers(positions)))

    def posed(self, links: Array, positions: Array) -> Array:
        """Return the matrices of all links, with the fingers at other positions."""
        segments, segment_from_world = self._chain.posed(links)
        return np.asarray((frames_at(segments, positions) @ segment_from_world)[self._chain.segment_of] @ links)

    def _levers(self, positions: Array) -> Array:
        """Return how far all pads together move for a unit of each joint's motion."""
        steps = np.diag((self.opened - self.closed) / 200)
        moved = [np.abs(self._radii(positions + step) - self._radii(positions - step)).sum() for step in steps]
        return np.asarray(np.maximum(moved / np.abs(2 * np.diag(steps)), 1e-6))

    def _clouds(self, digits: list[list[int]], positions: Array) -> list[Array]:
        links = self.posed(self._links, positions)
        return [np.vstack([self._geometry.outline(geom, links) for geom in geoms]) for geoms in digits]

    def _tips(self, positions: Array) -> list[Array]:
        clouds = self._clouds(self._digits, positions)
        return [each[each @ self._ahead > np.max(each @ self._ahead) - _TIP * self._length] for each in clouds]

    def _radii(self, positions: Array) -> Array:
        pairs = zip(self._tips(positions), self._outwards, strict=True)
        return np.array([np.min((tip - self._centre) @ outwards) for tip, outwards in pairs])

    def _travel(self, start: Array, end: Array) -> Array:
        """Return how far the outermost point of each finger moves sideways."""
        pairs = zip(self._clouds(self._digits, start), self._clouds(self._digits, end), strict=True)
        return self._flat(np.array([(after - before)[np.argmax(after @ self._ahead)] for before, after in pairs]))

    def _meeting_point(self, tips: list[Array]) -> Array:
        """Return the point that is as far from every pad, and otherwise in the middle of the tips."""
        middle = np.mean([(tip.min(axis=0) + tip.max(axis=0)) / 2 for tip in tips], axis=0)
        radii = [np.min((tip - middle) @ outwards) for tip, outwards in zip(tips, self._outwards, strict=True)]
        shift = np.linalg.lstsq(np.column_stack((self._outwards, np.ones(len(tips)))), radii, rcond=0.1)[0]
        return np.asarray(middle + shift[:3])

    def _approach(self, clouds: list[Array], palm: list[int]) -> Array:
        """Return the palm's axis that best leads from its own middle to that of the fingers."""
        fingers = np.vstack(clouds)
        body = np.vstack([self._geometry.outline(geom, self._links) for geom in palm] or [np.zeros(3)])
        offset = (fingers.min(axis=0) + fingers.max(axis=0) - body.min(axis=0) - body.max(axis=0)) / 2
        axis = int(np.abs(offset).argmax())
        return np.asarray(np.eye(3)[axis] * np.sign(offset[axis]))

    def _flat(self, vectors: Array) -> Array:
        return np.asarray(vectors - np.outer(vectors @ self._ahead, self._ahead))
