"""The impulse with which one constraint answers a velocity, and its derivative.

The normal impulse depends on the normal velocity alone (Signorini's condition), so sliding cannot lift. Friction is the
impulse in the cone that dissipates most: γᵢ = -uᵢ / (Rᵢ + κ eᵢ), where R is the compliance, e the cone's weights, and
κ is zero while the contact sticks and otherwise just large enough to bring γ onto the cone.
"""

from math import sqrt
from typing import Any

from bandstand.physics.mujoco.solver.records import BOX, CIRCLE
from bandstand.physics.mujoco.solver.rows import (
    NONE,
    Rows,
    added,
    below,
    clamped,
    inner,
    keep,
    load,
    over,
    times,
    totals,
    with_first,
)
from bandstand.support.jit import inlined

_MOST_TRIES = 40
_ON_THE_CONE = 1 + 1e-13


@inlined
def relax(constraint: Any, velocity: Rows) -> tuple[Rows, float]:
    """Return the impulse that a constraint needs if only its own mobility answers, and its κ.

    This is the proximal step of Alart and Curnier. An impulse that it leaves unchanged obeys the constraint.
    """
    wanted = added(times(constraint.mobility, constraint.impulse), velocity, -1.0)
    give = added(constraint.compliance, constraint.mobility, 1.0)
    impulse, slip = over(wanted, give), 0.0
    normal = min(max(impulse[0], constraint.least), constraint.most)
    if not (constraint.rubs and normal > 0):
        return with_first(normal, NONE), slip
    if constraint.shape == BOX:
        bound = times(constraint.friction, normal)
        return with_first(normal, clamped(impulse, bound)), slip
    for _ in range(_MOST_TRIES):
        outward = times(constraint.cone, impulse)
        square = inner(outward, impulse)
        if square <= _ON_THE_CONE * normal * normal:
            break
        if constraint.shape == CIRCLE:
            excess = sqrt(square) / normal
            impulse, slip = over(impulse, excess), (excess - 1) * give[1] / constraint.cone[1]
            break
        # Newton's method on 1 / |γ|, as for a trust region, which rises to κ without passing it.
        slip += (sqrt(square) / normal - 1) * square / inner(over(outward, added(give, constraint.cone, slip)), outward)
        impulse = over(wanted, added(give, constraint.cone, slip))
    return with_first(normal, impulse), slip


@inlined
def linearise(constraint: Any) -> None:
    """Keep the derivative G = -∂γ/∂u at the `relaxed` impulse, as diag(stiffness) - slide slideᵀ + drag (1, 0, 0, 0).

    `slide` takes out the stiffness along the direction of sliding. `drag` is the friction that more load adds, which
    is what makes G unsymmetric.
    """
    stiffness = slide = drag = load(NONE)
    if constraint.least < constraint.relaxed[0] < constraint.most:
        if constraint.rubs:
            stiffness = over(1.0, added(constraint.compliance, constraint.cone, constraint.slip))
        else:
            stiffness = with_first(1 / constraint.compliance[0], NONE)
        if constraint.rubs and constraint.shape == BOX:
            load_now = constraint.relaxed[0]
            sticks = below(constraint.relaxed, times(constraint.friction, load_now))
            drag = with_first(
                0.0, times(added(constraint.relaxed, times(constraint.relaxed, sticks), -1.0), stiffness[0] / load_now)
            )
            stiffness = times(stiffness, with_first(1.0, sticks))
        elif constraint.slip:
            outward = times(constraint.cone, constraint.relaxed)
            along = times(stiffness, outward)
            square = inner(along, outward)
            slide, drag = over(along, sqrt(square)), times(along, constraint.relaxed[0] * stiffness[0] / square)
    keep(constraint.stiffness, stiffness)
    keep(constraint.slide, slide)
    keep(constraint.drag, drag)


@inlined
def resisted(constraint: Any, velocity: Rows) -> tuple[Rows, Rows]:
    """Return G `velocity`, which is how much less impulse the constraint gives for so much more, and Gᵀ `velocity`."""
    plain = times(constraint.stiffness, velocity)
    if not (constraint.slip or constraint.shape == BOX):
        return plain, plain
    sliding, dragging = totals(times(constraint.slide, velocity), times(constraint.drag, velocity))
    plain = added(plain, constraint.slide, -sliding)
    return added(plain, constraint.drag, velocity[0]), with_first(plain[0] + dragging, plain)
