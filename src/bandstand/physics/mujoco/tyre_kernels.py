"""Kernels for the friction of a tyre, which has one contact but bears evenly across its width w.

Coulomb's law on that line resists pivoting at the arm w / 4, which is a geom's `patch`.
"""

from math import sqrt
from typing import Any

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import spatial_at
from bandstand.physics.mujoco.kernel_records import geom_at
from bandstand.physics.native import doubles, ints
from bandstand.physics.vectors import cross, dot, plus, vector_at
from bandstand.support.jit import inlined

_SLIP_ANGLE = 1e-4
"""At which a tyre's force equals its load. Too small to see, it keeps two wheels on an axle from fighting."""
_FULL_SPIN = 10.0
"""A rolling tyre's whole patch slides on a curve whose radius is less than this many times its friction's arm."""
_LEAST_LOAD = 1e-12
_LEAST_SHARE = 1e-3
"""Of its friction against pivoting, a tyre that spins keeps this much, since the solver divides by it."""


@inlined
def tyre_torsion(context: Any, data: Any, contact: Any, mu: float, mu2: float) -> float:
    """Return the torque, for each newton of load, with which a contact's tyre resists pivoting, or zero without one.

    Pivoting drags the tread along its run, so it meets the friction that `mu` and `mu2` give in that direction. A wheel
    that has none in some direction stands on a roller, which pivots freely.
    """
    tyre, arm = _tyre_of(context, contact)
    if not (arm and mu != mu2 and min(mu, mu2) > 0):
        return arm * min(mu, mu2)
    first, second = _run_of(data, contact, tyre)
    weight = (first / mu) ** 2 + (second / mu2) ** 2
    return arm * (sqrt((first * first + second * second) / weight) if weight else min(mu, mu2))


@inlined
def rolling_slips(context: Any, model: Any, data: Any, contact: Any, load: float) -> tuple[float, float]:
    """Return the compliances along the ground and against pivoting that a tyre has because it rolls: the brush model.

    Its tread enters the patch unstrained, so the force grows with the angle of slip, and the torque with the curvature
    of its path, until the patch slides. `load` is its normal impulse.
    """
    tyre, arm = _tyre_of(context, contact)
    if not (arm and load > _LEAST_LOAD):
        return 0.0, 0.0
    spoke = plus(vector_at(contact.pos, 0), vector_at(doubles(data.geom_xpos), 3 * tyre), -1.0)
    rim = cross(_spin(model, data, tyre), spoke)
    speed = sqrt(dot(rim, rim))
    return _SLIP_ANGLE * speed / load, speed / (_FULL_SPIN * arm * contact.friction[2] * load)


@inlined
def pivoting_slips(context: Any, model: Any, data: Any, contact: Any, impulse: Any) -> tuple[float, float, float]:
    """Return the compliances of the tangents of a tyre that pivots, and the share that it keeps of its torque.

    At a rate Ω, one side of the tread slides forward and the other back. To pull with a share f of its friction, the
    point between them must move f w / 2 off the middle. So the middle slips at f Ω w / 2, and the torque falls to
    1 - f² of its most. This is for a box of friction: an elliptic cone ties pulling to pivoting by itself.
    `impulse` is the last step's.
    """
    tyre, arm = _tyre_of(context, contact)
    if not (arm and contact.dim > 3 and impulse[0] > _LEAST_LOAD):
        return 0.0, 0.0, 1.0
    spin = plus(_spin(model, data, contact.geom[0]), _spin(model, data, contact.geom[1]), -1.0)
    rim_speed = 2 * arm * abs(dot(spin, vector_at(contact.frame, 0)))
    first, second = _run_of(data, contact, tyre)
    first, second = first / (contact.friction[0] * impulse[0]), second / (contact.friction[1] * impulse[0])
    used = (first * impulse[1]) ** 2 + (second * impulse[2]) ** 2
    return rim_speed * first, rim_speed * second, max(1 - used, _LEAST_SHARE)


@inlined
def _tyre_of(context: Any, contact: Any) -> tuple[int, float]:
    """Return the geom of a contact's wider tyre, and the arm of its friction, which is zero if neither is a tyre."""
    one, other = geom_at(context.geoms, contact.geom[0]).patch, geom_at(context.geoms, contact.geom[1]).patch
    return contact.geom[1] if other > one else contact.geom[0], max(one, other)


@inlined
def _run_of(data: Any, contact: Any, tyre: int) -> tuple[float, float]:
    """Return how much of the direction in which a tyre rolls is along each of a contact's tangents, without sign."""
    turn = doubles(data.geom_xmat + 8 * 9 * tyre)
    axle = (turn[2], turn[5], turn[8])
    return abs(dot(axle, vector_at(contact.frame, 6))), abs(dot(axle, vector_at(contact.frame, 3)))


@inlined
def _spin(model: Any, data: Any, geom: int) -> Vector:
    return spatial_at(data.cvel, ints(model.geom_bodyid)[geom])[0]
