"""A layout as DART's skeletons.

Each link that no force moves is an immobile skeleton, and each subtree that is free, or jointed to such a link or to
the world, a mobile one. A joint of several axes is a series of joints of one, with weightless bodies between them.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, product
from math import inf, pi
from operator import or_
from typing import Any

import dartpy
import numpy as np

from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import Array, Pose
from bandstand.physics.collision_filter import collision_groups, jointed_pairs
from bandstand.physics.dart.shapes import isometry, shape_of
from bandstand.physics.dofs import AxisKey, Dof, binds_speed, dofs_of, is_limited
from bandstand.physics.kinematic_tree import Branch, Tree
from bandstand.physics.wheels import is_wheel
from bandstand.scene.layout import WORLD_INDEX
from bandstand.scene.shapes import Cylinder
from bandstand.support.errors import Findings, InputError

_WEIGHTLESS = 1e-15
"""The least mass and moment, since DART complains of zero."""
_JOINT_TYPES = {"hinge": "Revolute", "slide": "Prismatic", "ball": "Ball"}


@dataclass(frozen=True, slots=True)
class BranchSkeleton:
    """What stands for a branch."""

    skeleton: Any
    body: Any
    joint: Any
    """The first of the series that leads to the body."""
    dofs: range
    """Its place among the coordinates of all mobile skeletons. Those of a free body are a turn and then a shift."""


@dataclass(frozen=True, slots=True)
class Coordinate:
    """Where an axis is among DART's generalised coordinates."""

    joint: Any
    dof: int
    scale: float = 1.0
    """The axis's position for a unit of the coordinate. It is 1 but for the slide of a screw."""


class DartTranslation:
    """Builds the skeletons, and tells which of their bodies and joints stands for what."""

    def __init__(self, tree: Tree, findings: Findings) -> None:
        self.tree, self._findings = tree, findings
        self.parts: dict[Branch, BranchSkeleton] = {}
        self.skeletons: list[Any] = []
        self.mobile: list[tuple[Any, slice]] = []
        """The skeletons that have coordinates, each with its place among them."""
        self.coordinates: dict[AxisKey, Coordinate] = {}
        """Of hinges and slides."""
        self.collisions: dict[str, tuple[int, int]] = {}
        """The link, and the collision within it, of each shape by its name."""
        self.dof_links: list[int] = []
        subtrees = defaultdict(list)
        roots: dict[Branch, Branch] = {}
        for branch in tree.branches:
            roots[branch] = branch if self.is_root(branch) else roots[tree.link_branches[branch.parent]]
            subtrees[roots[branch]].append(branch)
        for branches in subtrees.values():
            self._add_skeleton(branches)
        self.links = [self.parts[tree.link_branches[link]] for link in range(len(tree.layout.links))]
        self.excluded = sorted(set(self._excluded()))
        """The pairs of links that never collide, beyond those that DART itself leaves out."""

    def is_root(self, branch: Branch) -> bool:
        """Tell whether a branch is the first of its skeleton."""
        return branch.parent == WORLD_INDEX or branch.parent in self.tree.grounded

    def inertia_estimates(self) -> tuple[Array, Array]:
        """Return the diagonals of the mass matrix and its inverse. A coordinate that moves nothing is refused."""
        inertias, mobilities = np.zeros((2, len(self.dof_links)))
        for skeleton, dofs in self.mobile:
            matrix = skeleton.getMassMatrix()
            inertias[dofs] = np.diag(matrix)
            if not inertias[dofs].min() > 100 * _WEIGHTLESS:
                placed = self.tree.layout.links[self.dof_links[dofs.start + int(np.argmin(inertias[dofs]))]]
                raise InputError(f"link {placed.name!r} moves, so it needs a mass and an inertia.", placed.link.source)
            mobilities[dofs] = np.diag(np.linalg.pinv(matrix, hermitian=True))
        return inertias, mobilities

    def set_inertia(self, branch: Branch, body: Any, added: Array | float = 0.0) -> None:
        """Give a body its link's mass and inertia, with any inertia that a rotor adds."""
        inertial = self.tree.layout.links[branch.link].link.inertial
        share = self.tree.mass_share(branch.link)
        _set_inertial(
            body, Inertial.from_tensor(inertial.mass * share, inertial.center, inertial.tensor * share + added)
        )

    def _add_skeleton(self, branches: list[Branch]) -> None:
        skeleton, start = dartpy.dynamics.Skeleton(str(len(self.skeletons))), len(self.dof_links)
        self.skeletons.append(skeleton)
        for branch in branches:
            before = len(self.dof_links)
            if branch.joint is None:
                joint, body = _add_pair(skeleton, "Free", None)
                self.dof_links += [branch.link] * 6 if self.tree.is_free(branch) else []
            else:
                joint, body = self._add_joints(skeleton, branch, branch.joint)
            self.parts[branch] = BranchSkeleton(skeleton, body, joint, range(before, len(self.dof_links)))
            self.set_inertia(branch, body)
            body.setGravityMode(self.tree.layout.links[branch.link].link.gravity)
            if not branch.stand_in:
                self._add_shapes(body, branch.link)
        if len(self.dof_links) > start:
            self.mobile.append((skeleton, slice(start, len(self.dof_links))))
        skeleton.setMobile(branches[0].link not in self.tree.grounded)

    def _add_joints(self, skeleton: Any, branch: Branch, index: int) -> tuple[Any, Any]:
        placed = self.tree.layout.joints[index]
        body = None if self.is_root(branch) else self.parts[self.tree.link_branches[branch.parent]].body
        screw, sign = placed.joint.type == "screw", -1 if branch.reversed else 1
        series = []
        for number, joint_dof in list(enumerate(dofs_of(placed)))[: 1 if screw else None][::sign]:
            joint, body = _add_pair(skeleton, "Screw" if screw else _JOINT_TYPES[joint_dof.kind], body)
            _configure(joint, joint_dof, sign)
            if joint_dof.kind != "ball" and joint_dof.axis.velocity < inf and binds_speed(self.tree.layout, index):
                joint.setVelocityLowerLimit(0, -joint_dof.axis.velocity)
                joint.setVelocityUpperLimit(0, joint_dof.axis.velocity)
                joint.setLimitEnforcement(True)
            if joint_dof.kind != "ball":
                self.coordinates[index, number] = Coordinate(joint, len(self.dof_links))
            if screw:
                joint.setPitch(placed.joint.thread_pitch)
                self.coordinates[index, 1] = Coordinate(
                    joint, len(self.dof_links), placed.joint.thread_pitch / (2 * pi)
                )
            self.dof_links += [branch.link] * joint.getNumDofs()
            series.append(joint)
        if not series:
            joint, body = _add_pair(skeleton, "Weld", body)
            series.append(joint)
        series[-1].setTransformFromChildBodyNode(isometry(self.tree.joint_pose(index, branch.link)))
        series[0].setTransformFromParentBodyNode(isometry(self.described_mount(branch)))
        return series[0], body

    def described_mount(self, branch: Branch) -> Pose:
        """Return a branch's joint's frame on its parent, or the pose of a link that has no joint."""
        if branch.joint is None:
            return self.tree.described_pose(branch.link)
        on_link = self.tree.described_pose(branch.link) @ self.tree.joint_pose(branch.joint, branch.link)
        return self.tree.described_pose(branch.parent).inverse() @ on_link

    def _add_shapes(self, body: Any, link: int) -> None:
        for index, collision in enumerate(self.tree.layout.links[link].link.collisions):
            if collision.surface.collide_without_contact:
                continue
            if isinstance(collision.shape, Cylinder) and is_wheel(self.tree, link, collision):
                self._findings.approximated(
                    collision.source,
                    f"the wheel {self.tree.layout.links[link].link.name!r} collides as a thin disc, with one patch of "
                    "contact. A rigid cylinder would stand on both rims, and turn at the wrong rate.",
                    impact="minor",
                )
                collision = replace(collision, shape=Cylinder(collision.shape.radius, collision.shape.length / 100))
            shape = shape_of(collision, moves=self.tree.rigid[link] != WORLD_INDEX, findings=self._findings)
            if shape is not None:
                node = body.createShapeNode(shape, f"{link} {index}")
                self.collisions[node.getName()] = link, index
                node.setRelativeTransform(isometry(collision.pose))
                node.createCollisionAspect()
                dynamics = node.createDynamicsAspect()
                dynamics.setFrictionCoeff(collision.surface.mu)
                dynamics.setRestitutionCoeff(collision.surface.restitution)

    def _excluded(self) -> Iterator[tuple[int, int]]:
        tree, groups = self.tree, collision_groups(self.tree)
        solid = sorted({link for link, _ in self.collisions.values()})
        by_group, by_mask, by_skeleton = defaultdict(list), defaultdict(list), defaultdict(set)
        for link in solid:
            collisions = tree.layout.links[link].link.collisions
            by_group[groups[link]].append(link)
            by_mask[reduce(or_, (collision.surface.collide_bitmask for collision in collisions))].append(link)
            by_skeleton[self.links[link].skeleton].add(groups[link])
        for skeleton, members in by_skeleton.items():
            skeleton.setSelfCollisionCheck(len(members) > 1)
            skeleton.setAdjacentBodyCheck(True)
        yield from jointed_pairs(tree, groups)
        for group, links in by_group.items():
            yield from combinations(links, 2) if group else ()
        for (one, some), (other, others) in product(by_mask.items(), repeat=2):
            yield from () if one & other else product(some, others)
        still = [link for link in solid if tree.rigid[link] == WORLD_INDEX]
        yield from product([link for link in still if link not in tree.grounded], still)


def _add_pair(skeleton: Any, kind: str, parent: Any) -> tuple[Any, Any]:
    joint, body = getattr(skeleton, f"create{kind}JointAndBodyNodePair")(parent)
    joint.setName(f"joint{skeleton.getNumJoints()}")
    body.setName(f"body{skeleton.getNumJoints()}")
    _set_inertial(body, Inertial())
    return joint, body


def _set_inertial(body: Any, inertial: Inertial) -> None:
    body.setMass(max(inertial.mass, _WEIGHTLESS))
    body.setLocalCOM(inertial.center)
    body.setMomentOfInertia(*(max(moment, _WEIGHTLESS) for moment in inertial.moments), *inertial.products)


def _configure(joint: Any, joint_dof: Dof, sign: int) -> None:
    axis = joint_dof.axis
    for dof in range(joint.getNumDofs()):
        joint.setDampingCoefficient(dof, axis.damping)
        joint.setCoulombFriction(dof, axis.friction)
        joint.setSpringStiffness(dof, axis.spring_stiffness)
    if joint_dof.kind == "ball":
        return
    joint.setAxis(sign * np.array(axis.direction, float))
    joint.setRestPosition(0, axis.spring_reference)
    if is_limited(axis) and axis.lower < axis.upper:
        joint.setPositionLowerLimit(0, axis.lower)
        joint.setPositionUpperLimit(0, axis.upper)
        joint.setLimitEnforcement(True)
