"""Kernels that let a free rigid body keep its energy and momentum, however fast it spins.

MuJoCo's Euler step takes the gyroscopic torque at the start of the step, which adds energy, and its implicit step takes
it at the end, which removes some. These take it in the middle, by the implicit midpoint rule. They also move the body's
centre of mass in a straight line, where MuJoCo would move the origin of its frame so.
"""

from math import sqrt, tan
from typing import Any

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import data_at, inertia_at, model_at, spatial_at, versioned_kernel
from bandstand.physics.mujoco.kernel_records import context_at, free_body_at
from bandstand.physics.mujoco.solver.records import tree_at
from bandstand.physics.native import doubles, ints
from bandstand.physics.vectors import (
    conjugate,
    cross,
    dot,
    plus,
    quaternion_at,
    rotated,
    store,
    store_quaternion,
    turned,
    vector_at,
)
from bandstand.support.jit import inlined

_MOST_ITERATIONS = 10
_ZERO = (0.0, 0.0, 0.0)

Matrix = tuple[Vector, Vector, Vector]
"""Its columns."""


@versioned_kernel
def balance(address: int) -> None:
    """Mend the free bodies' accelerations before the constraints are solved."""
    context = context_at(address, 0)
    data, step = data_at(context.data, 0), context.step
    for index in range(context.free_body_count):
        free = free_body_at(context.free_bodies, index)
        spin, own = spatial_at(data.cvel, free.body)[0], inertia_at(data.crb, free.body)
        inertia = (own.xx, own.xy, own.xz), (own.xy, own.yy, own.yz), (own.xz, own.yz, own.zz)
        precession = _precession(inertia, spin, step)
        store(free.precession, 0, precession)
        more = plus(_solved(inertia, cross(spin, _times(inertia, spin))), precession, 2 / step)
        arm, accelerations = _arm(data, free.body), doubles(data.qacc_smooth)
        linear = plus(cross(spin, cross(spin, arm)), cross(more, arm), -1.0)
        angular = rotated(conjugate(quaternion_at(doubles(data.xquat), 4 * free.body)), more)
        store(accelerations, free.dof, plus(vector_at(accelerations, free.dof), linear, 1.0))
        store(accelerations, free.dof + 3, plus(vector_at(accelerations, free.dof + 3), angular, 1.0))


@versioned_kernel
def move_centres(address: int) -> None:
    """Put the free bodies where the step takes them, after MuJoCo has integrated it. Poses are still the old ones."""
    context = context_at(address, 0)
    model, data, step = model_at(context.model, 0), data_at(context.data, 0), context.step
    positions, velocities = doubles(data.qpos), doubles(data.qvel)
    for index in range(context.free_body_count):
        free = free_body_at(context.free_bodies, index)
        before, arm = quaternion_at(doubles(data.xquat), 4 * free.body), _arm(data, free.body)
        own_spin = vector_at(velocities, free.dof + 3)
        spin = mean_spin = rotated(before, own_spin)
        tree = ints(model.body_treeid)[free.body]
        if tree_at(context.trees, tree).group == tree and tree_at(context.trees, tree).first_item < 0:
            mean_spin = plus(spin, vector_at(free.precession, 0), -1.0)  # in contact, the solved spin must move it
        after = turned(before, mean_spin, step)
        velocity = plus(vector_at(velocities, free.dof), cross(spin, arm), 1.0)
        centre = plus(vector_at(doubles(data.subtree_com), 3 * free.body), velocity, step)
        arm = rotated(after, rotated(conjugate(before), arm))
        store(positions, free.qpos, plus(centre, arm, -1.0))
        store_quaternion(positions, free.qpos + 3, after)
        store(velocities, free.dof, plus(velocity, cross(rotated(after, own_spin), arm), -1.0))
        for dof in range(free.dof, free.dof + 3):  # for the wrenches in its fixed joints
            doubles(data.qacc)[dof] = (velocities[dof] - doubles(context.last_qvel)[dof]) / step


@inlined
def _arm(data: Any, body: int) -> Vector:
    return plus(vector_at(doubles(data.subtree_com), 3 * body), vector_at(doubles(data.xpos), 3 * body), -1.0)


@inlined
def _precession(inertia: Matrix, spin: Vector, step: float) -> Vector:
    """Return half the change of a spin in a step without torque, in axes that turn with the body.

    Newton's method solves 2 I d + h m × I m = 0, for the mean spin m = ω + d. Stretching h to 2 tan(h |m| / 2) / |m|
    makes the turn of the momentum in the body undo the body's own turn exactly.
    """
    change = _ZERO
    for _ in range(_MOST_ITERATIONS):
        mean = plus(spin, change, 1.0)
        half_turn, momentum = min(step * sqrt(dot(mean, mean)) / 2, 1.0), _times(inertia, mean)
        half = step / 2 * (tan(half_turn) / half_turn if half_turn > 1e-9 else 1.0)
        slope = (
            plus(inertia[0], plus(cross(mean, inertia[0]), cross((1.0, 0.0, 0.0), momentum), 1.0), half),
            plus(inertia[1], plus(cross(mean, inertia[1]), cross((0.0, 1.0, 0.0), momentum), 1.0), half),
            plus(inertia[2], plus(cross(mean, inertia[2]), cross((0.0, 0.0, 1.0), momentum), 1.0), half),
        )
        error = _solved(slope, plus(_times(inertia, change), cross(mean, momentum), half))
        change = plus(change, error, -1.0)
        if dot(error, error) <= 1e-20 * dot(spin, spin):
            return change
    return _ZERO  # it turns too far in a step to follow, and spinning on as it is keeps its energy


@inlined
def _times(matrix: Matrix, vector: Vector) -> Vector:
    return plus(plus(plus(_ZERO, matrix[0], vector[0]), matrix[1], vector[1]), matrix[2], vector[2])


@inlined
def _solved(matrix: Matrix, vector: Vector) -> Vector:
    """Apply Cramer's rule."""
    first, second, third = cross(matrix[1], matrix[2]), cross(matrix[2], matrix[0]), cross(matrix[0], matrix[1])
    return plus(_ZERO, (dot(first, vector), dot(second, vector), dot(third, vector)), 1 / dot(first, matrix[0]))
