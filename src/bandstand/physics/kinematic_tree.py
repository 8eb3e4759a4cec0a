"""The links and joints of a layout as a forest, which is what an engine in joint coordinates needs.

A joint that would close a loop leads to a *stand-in* instead: a copy of a link on its far side, which takes a share
of that link's mass and is welded to it. So a joint of any type can close a loop, and keeps its limits and commands.
"""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass
from heapq import heappop, heappush

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.layout import WORLD_INDEX, Layout

_UNCONSTRAINING = ("floating", "gearbox")
"""Joints that hold no link in place. A gearbox is a coupling between other joints."""


@dataclass(frozen=True, slots=True)
class Branch:
    """How one body hangs in the forest. Its frame is its link's."""

    link: int
    parent: int = WORLD_INDEX
    joint: int | None = None
    """None for a root, which is free unless its link is grounded."""
    reversed: bool = False
    """Whether the body is on the side of the joint's parent."""
    stand_in: bool = False


class Partition:
    """Disjoint sets of integers."""

    def __init__(self) -> None:
        self._above: dict[int, int] = {}

    def __getitem__(self, member: int) -> int:
        """Return the least member of the same set."""
        while (above := self._above.get(member, member)) != member:
            self._above[member] = member = self._above.get(above, above)
        return member

    def join(self, one: int, other: int) -> None:
        """Merge the sets of two members."""
        least, greatest = sorted((self[one], self[other]))
        self._above[greatest] = least


class Tree:
    """A spanning forest that keeps every fixed joint it can, and follows joints from parent to child where it can.

    The joints that are `omitted` hold nothing in place, as floating ones do not.
    """

    def __init__(self, layout: Layout, omitted: Container[int] = ()) -> None:
        self.layout, self._omitted = layout, omitted
        self.grounded = {index for index, placed in enumerate(layout.links) if placed.static or placed.link.kinematic}
        """The links that no force moves."""
        self.branches: list[Branch] = []
        """Parents come before their children, and stand-ins last."""
        self.link_branches: dict[int, Branch] = {}
        self.rigid = Partition()
        """Sets of links that fixed joints hold together. All that cannot move are in the set `WORLD_INDEX`."""
        self._joints_at: dict[int, list[int]] = defaultdict(list)
        for index, placed in enumerate(layout.joints):
            if placed.joint.type not in _UNCONSTRAINING and index not in omitted:
                self._joints_at[placed.parent].append(index)
                self._joints_at[placed.child].append(index)
        self._span()
        self._close_loops()
        self.joint_branches = {branch.joint: branch for branch in self.branches if branch.joint is not None}
        """Joints that are absent have nothing to move."""
        self._copies = Counter(branch.link for branch in self.branches)

    def mass_share(self, link: int) -> float:
        """Return how much of a link's mass and inertia each of its bodies has."""
        return 1 / self._copies[link]

    def is_free(self, branch: Branch) -> bool:
        """Tell whether a branch is a floating base, with six degrees of freedom."""
        return branch.joint is None and branch.link not in self.grounded

    def ancestry(self, link: int) -> list[Branch]:
        """Return the branches from a link up to its root."""
        path = []
        while link != WORLD_INDEX:
            path.append(self.link_branches[link])
            link = path[-1].parent
        return path

    def described_pose(self, link: int) -> Pose:
        """Return a link's pose in the world as it is described. The world's own is the identity."""
        return IDENTITY if link == WORLD_INDEX else self.layout.links[link].pose

    def joint_pose(self, joint: int, link: int) -> Pose:
        """Return a joint's frame in that of a link, or of the world, with every joint at zero."""
        placed = self.layout.joints[joint]
        if link == placed.child:
            return placed.joint.pose
        return self.described_pose(link).inverse() @ self.described_pose(placed.child) @ placed.joint.pose

    def _span(self) -> None:
        for link in sorted(self.grounded):
            self._add(Branch(link))
            self.rigid.join(link, WORLD_INDEX)
        self._grow([WORLD_INDEX, *sorted(self.grounded)])
        children = {self.layout.joints[joint].child for joints in self._joints_at.values() for joint in joints}
        for link in sorted(range(len(self.layout.links)), key=children.__contains__):
            if link not in self.link_branches:
                self._add(Branch(link))
                self._grow([link])

    def _grow(self, roots: list[int]) -> None:
        """Prim's algorithm."""
        frontier: list[tuple[bool, bool, bool, int, int, int]] = []

        def reach_from(link: int) -> None:
            for index in self._joints_at.get(link, ()):
                placed = self.layout.joints[index]
                backwards = placed.child == link
                far = placed.parent if backwards else placed.child
                heappush(
                    frontier, (placed.joint.type != "fixed", backwards, placed.joint.type == "ball", index, link, far)
                )

        for root in roots:
            reach_from(root)
        while frontier:
            moves, backwards, _, joint, near, far = heappop(frontier)
            if far != WORLD_INDEX and far not in self.link_branches:
                self._add(Branch(far, near, joint, backwards))
                if not moves:
                    self.rigid.join(near, far)
                reach_from(far)

    def _add(self, branch: Branch) -> None:
        self.branches.append(branch)
        self.link_branches[branch.link] = branch

    def _close_loops(self) -> None:
        spanning = {branch.joint for branch in self.branches}
        for index, placed in enumerate(self.layout.joints):
            if index in spanning or index in self._omitted or placed.joint.type in _UNCONSTRAINING:
                continue
            if self.rigid[placed.parent] == self.rigid[placed.child]:
                continue
            backwards = self.rigid[placed.child] == WORLD_INDEX
            near, far = (placed.child, placed.parent) if backwards else (placed.parent, placed.child)
            fixed_to_far = (link for link in self.link_branches if self.rigid[link] == self.rigid[far])
            heaviest = max(fixed_to_far, key=lambda link: self.layout.links[link].link.inertial.mass)
            self.branches.append(Branch(heaviest, near, index, backwards, stand_in=True))
