"""Kinematics and dynamics of a chosen set of axes, worked out on copies of the skeletons."""

from typing import Any

import numpy as np

from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.physics.checks import one_each
from bandstand.physics.dart.world import DartWorld, pose_of
from bandstand.physics.dofs import following
from bandstand.physics.engine import Axes
from bandstand.scene.layout import WORLD_INDEX


class DartChain:
    """Some axes, and the others that follow them. It lasts until a mount or a rotor changes.

    Its methods are the `Engine`'s of the same names, for these axes.
    """

    def __init__(self, dart: DartWorld, axes: Axes) -> None:
        self._dart = dart
        self.slots = np.array([dart.motors.slot(*key) for key in axes], np.intp)
        self.dofs = dart.motors.dofs[self.slots]
        rows = following(axes, dart.motors.couplings)
        self._moved = [dart.translation.coordinates[key].dof for key in rows]
        self._table = np.reshape(list(rows.values()), (len(rows), len(axes) + 1))
        self._spread = np.zeros((len(dart.positions), len(axes)))
        """From the velocities of the chosen axes to all of DART's."""
        self._spread[self._moved] = self._table[:, :-1]
        self._skeletons = [(each, dofs) for each, dofs in dart.translation.mobile if self._spread[dofs].any()]
        self._copies: dict[Any, Any] = {}

    def link_pose(self, positions: Array, link: int) -> Pose:
        found = self._body(positions, link)
        return pose_of(found[0]) if found else self._dart.link_pose(link)

    def jacobian(self, positions: Array, link: int, point: Vector) -> Array:
        if not (found := self._body(positions, link)):
            return np.zeros((6, len(self.slots)))
        body, copy, spread = found
        return np.roll(copy.getWorldJacobian(body, point), 3, axis=0) @ spread  # type: ignore[no-any-return]

    def mass_matrix(self, positions: Array) -> Array:
        matrix = np.zeros((len(self.slots),) * 2)
        for copy, spread in self._posed(positions).values():
            matrix += spread.T @ copy.getMassMatrix() @ spread
        return matrix

    def inverse_dynamics(self, positions: Array, velocities: Array, accelerations: Array) -> Array:
        efforts = np.zeros(len(self.slots))
        velocities = one_each(velocities, len(efforts), "velocities")
        accelerations = one_each(accelerations, len(efforts), "accelerations")
        for copy, spread in self._posed(positions).values():
            copy.setVelocities(spread @ velocities)
            copy.setAccelerations(spread @ accelerations)
            copy.computeInverseDynamics(False, True, True)
            efforts += copy.getForces() @ spread
        return efforts

    def _body(self, positions: Array, link: int) -> tuple[Any, Any, Array] | None:
        """Return a link's body, its skeleton and their spread, unless the axes do not move it."""
        posed = self._posed(positions)
        if link == WORLD_INDEX or (part := self._dart.translation.links[link]).skeleton not in posed:
            return None
        copy, spread = posed[part.skeleton]
        return copy.getBodyNode(part.body.getIndexInSkeleton()), copy, spread

    def _posed(self, positions: Array) -> dict[Any, tuple[Any, Array]]:
        whole = self._dart.positions.copy()
        whole[self._moved] = (
            self._table[:, :-1] @ one_each(positions, len(self.slots), "positions") + self._table[:, -1]
        )
        posed = {}
        for skeleton, dofs in self._skeletons:
            if (copy := self._copies.get(skeleton)) is None:
                self._copies[skeleton] = copy = skeleton.clone()
                copy.setTimeStep(1e-300)  # DART adds the step times the damping and the springs to the inertia
            copy.getRootJoint().setTransformFromParentBodyNode(skeleton.getRootJoint().getTransformFromParentBodyNode())
            copy.setPositions(whole[dofs])
            posed[skeleton] = copy, self._spread[dofs]
        return posed
