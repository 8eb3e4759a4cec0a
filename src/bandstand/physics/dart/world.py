"""A DART world, the state that goes with it, and its step."""

from collections.abc import Iterable
from itertools import pairwise
from math import comb
from typing import Any, NamedTuple

import dartpy
import numpy as np

from bandstand.geometry.pose import IDENTITY, Array, Pose, Vector, conjugate, rotate
from bandstand.physics import effects
from bandstand.physics.dart.forces import DartForces, read_forces
from bandstand.physics.dart.motors import ABSURD, Motors
from bandstand.physics.dart.shapes import isometry
from bandstand.physics.dart.translation import DartTranslation
from bandstand.physics.dart.unsupported import MOST_CONTACTS
from bandstand.physics.diagnostics import divergence
from bandstand.physics.dofs import AxisKey, couplings, dofs_of
from bandstand.physics.effect_table import EffectTable
from bandstand.physics.effects import Effect
from bandstand.physics.engine import FrameState
from bandstand.physics.kinematic_tree import Branch, Tree
from bandstand.physics.vectors import cross, plus, turned
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.support.errors import Findings, SimulationError

ZERO = (0.0, 0.0, 0.0)
_FASTEST = 1e6
_STATE_PARTS = tuple(
    pairwise(
        (effects.POSITION, effects.QUATERNION, effects.LINEAR_VELOCITY, effects.ANGULAR_VELOCITY, effects.STATE_COLUMNS)
    )
)
"""The columns at which each part of a link's state starts and ends, in an effect's row."""


class Twist(NamedTuple):
    """A linear and an angular velocity."""

    linear: Vector = ZERO
    angular: Vector = ZERO


class DartWorld:
    """One layout as it runs on DART."""

    def __init__(self, layout: Layout, findings: Findings) -> None:
        self.layout, self.tree, self.step = layout, Tree(layout), layout.world.physics.step
        self.translation = translation = DartTranslation(self.tree, findings)
        self.couplings = couplings(self.tree, findings)
        self.motors = Motors(translation, self.couplings)
        self.effects = EffectTable(range(len(layout.links)), self.motors.drives)
        self.world = _empty_world(layout)
        self.steps = 0
        self.positions, self.velocities, self.accelerations = np.zeros((3, len(translation.dof_links)))
        self.mounts = {
            each: translation.described_mount(each) for each in self.tree.branches if not self.tree.is_free(each)
        }
        """See `DartTranslation.described_mount`."""
        self.twists: dict[int, Twist] = {}
        """Of the grounded links that are under way, in the world's axes."""
        self.sliding: dict[int, Twist] = {}
        """Of the surfaces of grounded links, in their own axes."""
        self.welds: dict[tuple[int, int], Pose] = {}
        """The second link's pose on the first, which may be the world."""
        self._forces: DartForces | None = DartForces()
        self._accelerated = False
        self._crowded = comb(sum(len(placed.link.collisions) for placed in layout.links), 2) >= MOST_CONTACTS
        self._riders: dict[int, list[Branch]] = {link: [] for link in self.tree.grounded}
        for branch in self.tree.branches:
            if branch.parent in self._riders:
                self._riders[branch.parent].append(branch)
            if self.tree.is_free(branch):
                self.put_free(branch, self.tree.described_pose(branch.link), Twist())
        for (joint, number), coordinate in translation.coordinates.items():
            if position := dofs_of(layout.joints[joint])[number].axis.initial_position:
                self.positions[coordinate.dof] = position
        self.follow(translation.coordinates)
        self.push()
        for link in self.tree.grounded:
            self.place(self.tree.link_branches[link])
        self.forget_collisions()
        for skeleton in translation.skeletons:
            self.world.addSkeleton(skeleton)
        self.set_welds({})

    def advance(self, steps: int) -> None:
        """Take steps. If one diverges, raise a `SimulationError`."""
        motors, mobile = self.motors, self.translation.mobile
        running = [effect for _, effect in self.effects]
        pushing, scripted = [each for each in running if not each.moves], any(each.moves for each in running)
        for _ in range(steps):
            pushed = self._apply(pushing) if pushing else ()
            fault = motors.before_step(self.steps, self.positions, self.velocities, self.accelerations)
            if fault is None:
                self.world.step(False)
            for body in pushed:
                body.clearExternalForces()
            if fault is not None:
                raise self._divergence(self.translation.dof_links[fault])
            if self._crowded:
                self._require_room_for_contacts()
            if mobile:
                velocities = np.concatenate([skeleton.getVelocities() for skeleton, _ in mobile])
                if not (speeds := np.abs(velocities)).max() < _FASTEST:
                    raise self._divergence(self.translation.dof_links[int(np.argmax(speeds))])
                self.positions = np.concatenate([skeleton.getPositions() for skeleton, _ in mobile])
                self.accelerations, self.velocities = (velocities - self.velocities) / self.step, velocities
                motors.after_step(velocities)
            self.steps += 1
            self._forces, self._accelerated = None, False
            if scripted or self.twists:
                self.carry_links(self.step)

    def push(self) -> None:
        """Give DART the positions and velocities."""
        for skeleton, dofs in self.translation.mobile:
            skeleton.setPositions(self.positions[dofs])
            skeleton.setVelocities(self.velocities[dofs])
        self._accelerated = False

    def forget_collisions(self) -> None:
        """Start the detector afresh. The order of its contacts depends on its past, which cannot be saved."""
        self.world.getConstraintSolver().setCollisionDetector(dartpy.collision.OdeCollisionDetector())

    def forces(self) -> DartForces:
        """Return the contacts and joint wrenches of the last step."""
        if self._forces is None:
            self._forces = read_forces(self.world, self.translation)
        return self._forces

    def set_forces(self, forces: DartForces) -> None:
        """Report these as the last step's, as after a restore."""
        self._forces = forces

    def follow(self, leaders: Iterable[AxisKey]) -> None:
        """Bring the axes that are coupled to some that were just set into line with them, along whole chains."""
        moved = set(leaders)
        for _ in self.motors.couplings:
            for coupling in self.motors.couplings:
                follower, *others = coupling.factors
                if moved.intersection(others):
                    dof = self.translation.coordinates[follower].dof
                    state = self.motors.follower_state(coupling, self.positions, self.velocities)
                    self.positions[dof], self.velocities[dof] = state
                    moved.add(follower)

    def put_free(self, branch: Branch, pose: Pose, twist: Twist) -> None:
        """Set the coordinates of a free body, with a twist in its own axes. `push` them afterwards."""
        part = self.translation.parts[branch]
        self.positions[part.dofs] = dartpy.dynamics.FreeJoint.convertToPositions(isometry(pose))
        self.accelerations[part.dofs] = 0.0
        part.joint.setPositions(self.positions[part.dofs])
        self.set_free_twist(branch, twist)

    def set_free_twist(self, branch: Branch, twist: Twist) -> None:
        """Set the velocity of a floating base."""
        part = self.translation.parts[branch]
        part.joint.setRelativeSpatialVelocity((*twist.angular, *twist.linear))
        self.velocities[part.dofs] = part.joint.getVelocities()

    def place(self, branch: Branch) -> None:
        """Give DART a branch's mount. For a grounded link, give it also the motion and the mounts that depend on it."""
        part, mount = self.translation.parts[branch], self.mounts[branch]
        if branch.parent in self.tree.grounded:
            mount = self.link_pose(branch.parent) @ mount
        part.joint.setTransformFromParentBodyNode(isometry(mount))
        if branch.joint is None:
            # DART does not integrate an immobile skeleton, but its contacts do see the velocity.
            own, surface = (twists.get(branch.link, Twist()) for twists in (self.twists, self.sliding))
            linear, angular = np.array(own) @ mount.rotation + surface
            part.joint.setRelativeSpatialVelocity(np.concatenate((angular, linear)))
            for rider in self._riders[branch.link]:
                self.place(rider)

    def set_welds(self, welds: dict[tuple[int, int], Pose]) -> None:
        """Replace all welds. Each is a pair of links, with the second's pose in the first."""
        self.welds = dict(sorted(welds.items()))
        solver, links = self.world.getConstraintSolver(), self.translation.links
        solver.removeAllConstraints()
        for branch, part in self.translation.parts.items():
            if branch.stand_in:
                solver.addConstraint(_weld(part.body, links[branch.link].body, IDENTITY))
        for (first, second), pose in self.welds.items():
            if self.tree.rigid[first] != self.tree.rigid[second]:
                holder = None if first == WORLD_INDEX else links[first].body
                solver.addConstraint(_weld(links[second].body, holder, pose))
        pairs = solver.getCollisionOption().collisionFilter
        pairs.removeAllBodyNodePairsFromBlackList()
        for first, second in (*self.translation.excluded, *self.welds):
            if first != WORLD_INDEX:
                pairs.addBodyNodePairToBlackList(links[first].body, links[second].body)

    def link_pose(self, link: int) -> Pose:
        """Return a link's pose in the world."""
        if link == WORLD_INDEX:
            return IDENTITY
        if link in self.tree.grounded:
            return self.mounts[self.tree.link_branches[link]]
        return pose_of(self.translation.links[link].body)

    def frame_state(self, link: int, link_from_frame: Pose) -> FrameState:
        """Measure a frame that moves with a link."""
        pose = self.link_pose(link) @ link_from_frame
        velocity = spin = linear = angular = ZERO
        if link != WORLD_INDEX and link not in self.tree.grounded:
            if not self._accelerated:
                for skeleton, dofs in self.translation.mobile:
                    skeleton.setAccelerations(self.accelerations[dofs])
                self._accelerated = True
            body = self.translation.links[link].body
            velocity, spin = _moved(body.getSpatialVelocity(), link_from_frame)
            linear, angular = _moved(body.getSpatialAcceleration(), link_from_frame)
            linear = plus(linear, cross(spin, velocity), 1.0)
        if self.twists and link != WORLD_INDEX and (carrier := self.tree.ancestry(link)[-1].link) in self.twists:
            twist, inverse = self.twists[carrier], conjugate(pose.wxyz)
            carried = plus(twist.linear, cross(twist.angular, plus(pose.xyz, self.link_pose(carrier).xyz, -1.0)), 1.0)
            velocity, spin = (
                plus(velocity, rotate(inverse, carried), 1.0),
                plus(spin, rotate(inverse, twist.angular), 1.0),
            )
        return FrameState(pose.xyz, pose.wxyz, velocity, spin, linear, angular)

    def carry_links(self, elapsed: float) -> None:
        """Let grounded links coast, and then put those of effects where their kernels say."""
        moved = set(self.twists)
        for link, twist in self.twists.items():
            pose = self.link_pose(link)
            pose = Pose(plus(pose.xyz, twist.linear, elapsed), turned(pose.wxyz, twist.angular, elapsed))
            self.mounts[self.tree.link_branches[link]] = pose
        for _, effect in self.effects:
            if effect.moves:
                for link, row in zip(effect.links, self._run(effect)[0].tolist(), strict=True):
                    position, quaternion, linear, angular = (row[start:end] for start, end in _STATE_PARTS)
                    self.mounts[self.tree.link_branches[link]] = Pose(position, quaternion)
                    self.twists[link] = Twist(tuple(linear), tuple(angular))
                moved.update(effect.links)
        for link in moved:
            self.place(self.tree.link_branches[link])

    def _apply(self, pushing: list[Effect]) -> list[Any]:
        """Add the wrenches of effects to their bodies, and return those."""
        wrenches = [pair for each in pushing for pair in zip(each.links, self._run(each)[1].tolist(), strict=True)]
        for link, wrench in wrenches:
            if not sum(map(abs, wrench)) < ABSURD:
                raise self._divergence(link)
        for link, wrench in wrenches:
            body = self.translation.links[link].body
            body.addExtForce(wrench[: effects.TORQUE], ZERO, False, True)
            body.addExtTorque(wrench[effects.TORQUE :], False)
        return [self.translation.links[link].body for link, _ in wrenches]

    def _run(self, effect: Effect) -> tuple[Array, Array]:
        """Call an effect's kernel, and return its states and wrenches."""
        states = np.empty((len(effect.links), effects.STATE_COLUMNS))
        for row, link in zip(states, effect.links, strict=True):
            position, quaternion, velocity, spin, *_ = self.frame_state(link, IDENTITY)
            row[:] = (*position, *quaternion, *rotate(quaternion, velocity), *rotate(quaternion, spin))
        wrenches, axes = (
            np.zeros((len(states), effects.WRENCH_COLUMNS)),
            np.empty((len(effect.axes), effects.AXIS_COLUMNS)),
        )
        targets, slots = self.motors.drives.orders["target"], [self.motors.slot(*key) for key in effect.axes]
        for row, slot in zip(axes, slots, strict=True):
            row[:] = self.positions[self.motors.dofs[slot]], self.velocities[self.motors.dofs[slot]], targets[slot]
        effect.kernel(self.steps * self.step, self.step, states, wrenches, axes, effect.values)
        if slots:
            targets[slots] = axes[:, effects.AXIS_TARGET]
        return states, wrenches

    def _require_room_for_contacts(self) -> None:
        """Take back a step in which DART kept only one contact for each pair. Any further pairs got none."""
        found = self.world.getLastCollisionResult()
        if found.getNumContacts() >= MOST_CONTACTS:
            pairs = {
                (each.collisionObject1.getShapeFrame().getName(), each.collisionObject2.getShapeFrame().getName())
                for each in found.getContacts()
            }
            if len(pairs) >= MOST_CONTACTS:
                self.push()
                self._forces = DartForces()
                raise SimulationError(
                    f"DART ran out of room for contacts at {round((self.steps + 1) * self.step, 9):g} s: "
                    f"{MOST_CONTACTS} pairs of shapes touch. Use the engine 'mujoco'."
                )

    def _divergence(self, link: int) -> SimulationError:
        """Take back the step."""
        self.push()
        self._forces = DartForces()
        return divergence(self.layout, self.steps, link)


def pose_of(body: Any) -> Pose:
    """Return the pose in the world of one of DART's bodies."""
    return Pose.from_matrix(body.getWorldTransform().matrix())


def _moved(spatial: Array, link_from_frame: Pose) -> tuple[Vector, Vector]:
    """Return the linear and angular parts of a link's spatial vector at a frame, in its axes."""
    x, y, z, u, v, w = spatial.tolist()
    inverse = conjugate(link_from_frame.wxyz)
    return rotate(inverse, plus((u, v, w), cross((x, y, z), link_from_frame.xyz), 1.0)), rotate(inverse, (x, y, z))


def _weld(body: Any, holder: Any, holder_from_body: Pose) -> Any:
    weld = dartpy.constraint.WeldJointConstraint(*((body,) if holder is None else (body, holder)))
    weld.setRelativeTransform(isometry(holder_from_body))
    return weld


def _empty_world(layout: Layout) -> Any:
    world = dartpy.simulation.World()
    world.setGravity(layout.world.gravity)
    world.setTimeStep(layout.world.physics.step)
    sleeping = world.getDeactivationOptions()
    sleeping.mEnabled = False  # a body that sleeps reports no forces, and its timer cannot be saved
    world.setDeactivationOptions(sleeping)
    return world
