"""Kernels that keep a held body from creeping in its grip. They serve contacts between two bodies that can move."""

from typing import Any

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import gains_at, spatial_at
from bandstand.physics.native import doubles, ints
from bandstand.physics.vectors import cross, plus, vector_at
from bandstand.support.jit import inlined

_RESTING = 0.1
"""The push, in m/s², of a rigid contact that bears its body's own weight: g (1 − d) / d, at an impedance d of 0.99."""
_MOST_SQUEEZE = 100.0


@inlined
def squeeze(data: Any, row: int) -> float:
    """Return how many times harder than by its own weight a contact is pressed, from 1 to `_MOST_SQUEEZE`.

    Friction gives way at the speed h f / D, and MuJoCo scales D by the bodies' inertia. A fingertip bears far more
    than its weight, so its friction needs this factor on D to hold as well as the ground holds a box.
    """
    push = doubles(data.efc_aref)[row] + gains_at(data.efc_KBIP, row).damping * doubles(data.efc_vel)[row]
    return min(max(push / _RESTING, 1.0), _MOST_SQUEEZE)


@inlined
def swerve(model: Any, data: Any, geom: int, point: Vector) -> Vector:
    """Return J̇ q̇: the acceleration of a point of a geom's body if no joint's velocity changes.

    In a step the point moves by h J q̇ + h² J̇ q̇ / 2. Friction that matched two bodies' velocities alone would let the
    second term add up, to 0.4 mm in one shake of an arm.
    """
    body = ints(model.body_weldid)[ints(model.geom_bodyid)[geom]]
    angular = linear = (0.0, 0.0, 0.0)
    dof = ints(model.body_dofadr)[body] + ints(model.body_dofnum)[body] - 1
    while dof >= 0:
        turning, moving = spatial_at(data.cdof_dot, dof)
        angular, linear = plus(angular, turning, doubles(data.qvel)[dof]), plus(linear, moving, doubles(data.qvel)[dof])
        dof = ints(model.dof_parentid)[dof]
    arm = plus(point, vector_at(doubles(data.subtree_com), 3 * ints(model.body_rootid)[body]), -1.0)
    spin, velocity = spatial_at(data.cvel, body)
    velocity = plus(velocity, cross(spin, arm), 1.0)
    return plus(plus(linear, cross(angular, arm), 1.0), cross(spin, velocity), 1.0)
