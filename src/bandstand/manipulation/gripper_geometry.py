"""Measures a gripper from its collisions: where it points, how it closes, and how wide it opens."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isfinite, pi

import numpy as np

from bandstand.geometry.pose import Array, Pose
from bandstand.manipulation.drivers.base import ControllerAction
from bandstand.manipulation.planning.chain import PlanningChain, frames_at
from bandstand.manipulation.planning.collision_geoms import CollisionGeometry
from bandstand.plugins.ros2_control.finger_joints import jaw_meeting
from bandstand.scene.layout import Layout, PlacedFrame
from bandstand.support.errors import InputError

_TIP = 0.25
"""The share of the fingers' length that counts as their tips."""
_SHARES = np.linspace(0, 1, 17)
_SWING = 1.0
"""How far a finger is taken to turn each way, in radians, if its limits are too wide to mean anything."""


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
    """Two or more fingers, or one that closes on a fixed jaw, under one gripper controller or several.

    In `frame`, z points where the fingers do, the first finger closes along y, and the origin is between the pads,
    or on the face of the fixed jaw.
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
        self.is_hinged = not chain.slides.any()
        axes = [layout.joints[layout.joint_index[name]].joint.axes[0] for name in joints]
        self._efforts = np.array([axis.effort if axis.effort > 0 else inf for axis in axes])
        lower, upper = _limits(layout, joints)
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
        body = next((each.link for each in chain.tree.ancestry(palm) if geometry.of([each.link])), palm)
        clouds = self._clouds(digits, middle)
        self._ahead = self._axis_between(self._outline([body]), np.vstack(clouds)) if given is None else given[:3, 2]
        self._keep_longest(digits, clouds)
        anvil = None if given is None else given[:3, 3]
        if len(self._digits) < 2 and given is None:
            anvil = self._find_fixed_jaw(layout.joint_index[joints[0]], middle)

        # Find which limit of each joint is the open one, and the way that each finger opens.
        outwards = self._sides(middle, anvil)
        self.opened, self.closed = upper.copy(), lower.copy()
        for joint, step in enumerate(np.diag(upper - lower) / 4):
            if np.sum(self._travel(middle - step, middle + step) * outwards) < 0:
                self.opened[joint], self.closed[joint] = lower[joint], upper[joint]
        travel = self._travel(self.closed, self.opened)
        if np.linalg.norm(travel, axis=1).min() < 1e-4:
            raise InputError(f"the fingers that {joints[0]!r} moves do not close across the way that they point.")
        self._outwards = travel / np.linalg.norm(travel, axis=1)[:, None]
        self._shares_of_force = _balanced(self._outwards)

        # Measure the width along the stroke, and put the frame between the pads.
        if anvil is None:
            self._centre = self._meeting_point(self._tips(self.closed))
        else:
            self._centre = self._face_at(anvil, self._outline(rigid)) if given is None else anvil
        self._trim_stroke()
        self._widths = np.maximum.accumulate([self.width_at(self.positions_at(share)) for share in _SHARES])
        self.stroke = float(self._widths[-1])
        self.narrowest = float(self._widths[0])
        """The gap that is left when it has closed."""
        tips = max(float(np.max(tip @ self._ahead)) for tip in self._tips(self.closed))
        if given is None:
            self._centre += (tips - min(self.stroke / 5, self._length / 2) - self._centre @ self._ahead) * self._ahead
        self.depth = tips - float(self._centre @ self._ahead)
        """How far the tips reach past the frame's origin."""
        across = self._outwards[0]
        turn = np.column_stack((np.cross(across, self._ahead), across, self._ahead))
        self.frame = PlacedFrame(palm, Pose(self._centre, Pose.from_matrix(turn).wxyz))
        self.directions = self._outwards @ turn
        """From the frame's origin to each finger, in that frame."""

    def middle_at(self, positions: Array) -> float:
        """Return where the middle of the gap between two pads or jaws is, along the frame's y."""
        radii = self._radii(positions)
        return float(radii[0] - radii[1:].sum()) / 2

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
        moved = [
            np.abs(self._radii(positions + step) - self._radii(positions - step)) @ self._shares_of_force
            for step in steps
        ]
        return np.asarray(np.maximum(moved / np.abs(2 * np.diag(steps)), 1e-6))

    def _axis_between(self, start: Array, end: Array) -> Array:
        """Return the palm's axis that best leads from the middle of some points to that of others.

        Fingers hardly ever point along the axis that they turn about or slide on.
        """
        segments = self._chain.posed(self._links)[0]
        joints = np.abs(segments.frames[:-1][segments.parents < 0, :3, 2]).max(axis=0)
        offset = end.min(axis=0) + end.max(axis=0) - start.min(axis=0) - start.max(axis=0)
        axis = int((np.abs(offset) * np.where(joints > 0.9, 0.1, 1.0)).argmax())
        return np.asarray(np.eye(3)[axis] * np.sign(offset[axis]))

    def _keep_longest(self, digits: list[list[int]], clouds: list[Array]) -> None:
        depths = [cloud @ self._ahead for cloud in clouds]
        furthest = max(map(np.max, depths))
        self._length = furthest - min(map(np.min, depths))
        pairs = zip(digits, depths, strict=True)
        self._digits = [digit for digit, each in pairs if each.max() > furthest - _TIP * self._length]

    def _find_fixed_jaw(self, joint: int, middle: Array) -> Array:
        """Return the tip of what the one finger closes on, and measure that finger where the two meet."""
        meeting = jaw_meeting(self._chain.tree, joint)
        if meeting is None or not meeting.is_tip:
            raise InputError(
                "this gripper has one moving finger, and its collisions show no fixed jaw. Name a frame in grip=, on "
                "the face of that jaw, with z outwards."
            )
        shut = self._clouds(self._digits, np.append(meeting.position, middle[1:]))
        self._ahead = self._axis_between(np.vstack(shut), meeting.point[None])
        self._keep_longest(self._digits, shut)
        return meeting.point

    def _sides(self, middle: Array, anvil: Array | None) -> Array:
        """Return the side on which each finger is. Hinges tell, if they are apart, since tips may cross halfway."""
        chain, tips = self._chain, np.array([tip.mean(axis=0) for tip in self._tips(middle)])
        roots = [chain.ancestry(chain.segment_of[self._geometry.links[digit[0]]])[-1] for digit in self._digits]
        hinges = chain.posed(self._links)[0].frames[roots, :3, 3]
        sides = self._flat(hinges - hinges.mean(axis=0))
        if not chain.slides[roots].any() and np.linalg.norm(sides, axis=1).min() > self._length / 20:
            return sides
        return self._flat(tips - (tips.mean(axis=0) if anvil is None else anvil))

    def _face_at(self, tip: Array, palm: Array) -> Array:
        """Return the middle of a fixed jaw's face, near its tip."""
        across = self._outwards[0]
        axes = np.array((np.cross(across, self._ahead), across, self._ahead))
        near = palm[np.linalg.norm(palm - tip, axis=1) < 2 * _TIP * self._length] @ axes.T
        near = np.vstack((near[near[:, 2] > tip @ self._ahead - _TIP * self._length], tip @ axes.T))
        return np.asarray(((near[:, 0].min() + near[:, 0].max()) / 2, near[:, 1].max(), near[:, 2].max()) @ axes)

    def _trim_stroke(self) -> None:
        """End the stroke where the pads meet and where they are widest apart, if the limits let them go on."""
        shares = np.linspace(0, 1, 41)
        widths = np.array([self.width_at(self.positions_at(share)) for share in shares])
        widest = int(widths.argmax()) if widths[-1] < 0.98 * widths.max() else len(shares) - 1
        first = 0.0
        if (crossed := np.flatnonzero(widths[:widest] < 0)).size and widths.min() < -0.05 * widths.max():
            step = slice(crossed[-1], crossed[-1] + 2)
            first = float(np.interp(0.0, widths[step], shares[step]))
        self.closed, self.opened = self.positions_at(first), self.positions_at(shares[widest])

    def _outline(self, links: list[int]) -> Array:
        return np.vstack(
            [self._geometry.outline(geom, self._links) for geom in self._geometry.of(links)] or [np.zeros(3)]
        )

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

    def _flat(self, vectors: Array) -> Array:
        return np.asarray(vectors - np.outer(vectors @ self._ahead, self._ahead))


def _limits(layout: Layout, joints: Sequence[str]) -> tuple[Array, Array]:
    """Return the lower and upper limits of the fingers' joints. Over half a turn is a placeholder, and is narrowed."""
    limits = []
    for name in joints:
        joint = layout.joints[layout.joint_index[name]].joint
        lower, upper = joint.axes[0].lower, joint.axes[0].upper
        if joint.type != "prismatic" and upper - lower > 1.05 * pi:
            rest = min(max(0.0, lower), upper)
            lower, upper = max(lower, rest - _SWING), min(upper, rest + _SWING)
        if not isfinite(upper - lower):
            raise InputError(f"the gripper's joint {name!r} needs limits, which say how far it opens.")
        limits.append((lower, upper))
    return np.array(limits)[:, 0], np.array(limits)[:, 1]


def _balanced(outwards: Array) -> Array:
    """Return each finger's share of the greatest force, such that they cancel: two that face a thumb have half each."""
    even = np.ones(len(outwards))
    shares = even - outwards @ np.linalg.lstsq(outwards, even, rcond=0.1)[0]
    return np.asarray(shares / shares.max()) if shares.min() > 0.1 else even
