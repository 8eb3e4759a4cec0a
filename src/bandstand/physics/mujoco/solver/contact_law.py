"""How a contact yields, bounces, slips and is carried along: Gazebo's rules for surfaces, as a constraint's numbers.

A spring k beside a damper c, integrated implicitly, has the compliance 1 / (h (c + h k)), and asks for the velocity
k × depth / (c + h k). A rigid contact is a very stiff one of these.
"""

from math import inf, sqrt
from typing import Any

from bandstand.geometry.pose import Vector
from bandstand.physics.mujoco.c_api import OPTIONS, option_at, spatial_at
from bandstand.physics.mujoco.effect_kernels import carried_motion, surface_velocity
from bandstand.physics.mujoco.kernel_records import REACH, geom_at, surface_at
from bandstand.physics.mujoco.solver.records import BOX, ELLIPSE
from bandstand.physics.mujoco.solver.rows import NONE, Rows, added, keep, times
from bandstand.physics.mujoco.tyre_kernels import pivoting_slips, rolling_slips
from bandstand.physics.native import doubles, ints
from bandstand.physics.vectors import cross, dot, plus, vector_at
from bandstand.support.jit import inlined

_RIGID = 100.0
"""A contact spring counts as rigid when its period is this much, squared, below the step."""
_MOST_STIFFENING = 1e3
_LEAST_INVERSE_MASS = 1e-15
"""MuJoCo's own."""
_BORNE = 10.0
"""A rigid contact is as stiff as that of a body this many times lighter than the heaviest that may rest on it."""
_HARD_BLOW, _IMPACT_GIVE = 0.005, 1e-4
"""A contact that bounces, or closes by so many metres in a step, keeps only this share of its speed."""
_PATCH_ANGLE = 1e-3
"""The roll, in radians, after which two rigid surfaces touch with other points."""
_LIFTING_TIME, _FASTEST_LIFT = 0.025, 1.0
"""An overlap too deep to part within this many seconds is lifted out besides, at up to so many m/s."""
_ZERO = (0.0, 0.0, 0.0)


@inlined
def shape_contact(
    context: Any, model: Any, data: Any, constraint: Any, contact: Any, velocity: Rows, heaviest: float
) -> None:
    """Set what a contact's rows should do, from their `velocity` before the step, and how its normal yields.

    The other rows are left with the compliance of friction that sticks. `heaviest` is the greatest floating mass in
    the island.
    """
    step, stiffer = context.step, option_at(context.model + OPTIONS, 0).impratio
    constraint.rubs, constraint.least, constraint.most, constraint.lift = contact.dim > 1, 0.0, inf, 0.0
    if contact.efc_address >= 0:  # a soft body's, whose row MuJoCo has made
        give, wanted = doubles(data.efc_R)[contact.efc_address], step * doubles(data.efc_aref)[contact.efc_address]
        keep(constraint.bias, (-wanted, velocity[1], velocity[2], velocity[3]))
        keep(constraint.compliance, (give, give / stiffer, give / stiffer, 1.0))
        return
    velocity = added(velocity, _carried(context, model, data, contact), 1.0)
    one, other = surface_at(context.surfaces, contact.geom[0]), surface_at(context.surfaces, contact.geom[1])
    inverse_mass, whole, loose, last = _LEAST_INVERSE_MASS, _LEAST_INVERSE_MASS, False, -1
    for side in range(2):
        body = ints(model.geom_bodyid)[contact.geom[side]]
        root, own = ints(model.body_rootid)[body], doubles(model.body_invweight0)[2 * body]
        # All contacts of a vehicle are equally stiff, or casters on its chassis would take the load off its wheels.
        floats = ints(model.body_dofnum)[root] == 6
        whole += 1 / doubles(model.body_subtreemass)[root] if floats else own
        inverse_mass, loose, last = inverse_mass + own, (loose or floats) and root != last, root
    speed = min(one.max_correcting_velocity, other.max_correcting_velocity)
    stiffness, slack = inf, 0.0
    if one.tuned or other.tuned:
        give, wanted = _mujocos_own(contact, inverse_mass, velocity[0], step)
        grip, speed = give / stiffer, inf
    else:
        pad = geom_at(context.geoms, contact.geom[0]).finger or geom_at(context.geoms, contact.geom[1]).finger
        borne = inverse_mass if pad or not heaviest else min(whole, _BORNE / heaviest)
        impedance, lag = contact.solimp[0], contact.solref[0]
        grip = borne * (1 - impedance) / impedance
        stiffness = 1 / (grip * lag * lag)
        give, wanted = _spring(stiffness, 2 * lag * stiffness, -contact.dist, slack, speed, step)
        grip /= stiffer
        if contact.dist >= REACH or -velocity[0] * step > _HARD_BLOW:  # or a share of its travel would go through
            give = min(give, _IMPACT_GIVE * inverse_mass)
    if max(one.tuned, other.tuned) < 2:
        # ODE's rules: springs in series, dampers side by side, and the lesser bounce.
        if (one.compliance + other.compliance) * _RIGID > step * step * inverse_mass:
            stiffness, slack = 1 / (one.compliance + other.compliance), min(one.min_depth, other.min_depth)
            give, wanted = _spring(stiffness, one.kd + other.kd, -contact.dist, slack, speed, step)
        restitution, threshold = (
            min(one.restitution, other.restitution),
            min(one.bounce_threshold, other.bounce_threshold),
        )
        if restitution > 0 and -velocity[0] > max(threshold, contact.dist / step):
            give, wanted = min(give, _IMPACT_GIVE * inverse_mass), max(wanted, -restitution * velocity[0])
    unexplained = -contact.dist - slack - constraint.impulse[0] / (step * stiffness)  # by the load that it bears
    if loose:  # what only joints can part is left to the spring, which respects their limits and motors
        constraint.lift = min(max(unexplained / _LIFTING_TIME - speed, 0.0), _FASTEST_LIFT)
    keep(constraint.bias, (velocity[0] - wanted, velocity[1], velocity[2], velocity[3]))
    keep(constraint.compliance, (give, grip, grip, 1.0))


@inlined
def _spring(
    stiffness: float, damping: float, depth: float, slack: float, speed: float, step: float
) -> tuple[float, float]:
    """Return the compliance of a spring and damper, and the velocity that they ask for, which is at most `speed`.

    They bear nothing until the overlap is `slack` deep. A gap may close within the step.
    """
    force, damping = stiffness * max(depth - slack, 0.0), damping + step * stiffness
    wanted = min(force / damping, speed)
    damping = min(max(damping, force / speed), _MOST_STIFFENING * damping)
    return 1 / (step * damping), wanted + min(depth, 0.0) / step


@inlined
def _mujocos_own(contact: Any, inverse_mass: float, velocity: float, step: float) -> tuple[float, float]:
    """Return the compliance and the velocity that ``solref`` and ``solimp`` ask for, by MuJoCo's manual."""
    least, most = min(max(contact.solimp[0], 1e-4), 0.9999), min(max(contact.solimp[1], 1e-4), 0.9999)
    width, middle, power = contact.solimp[2], min(max(contact.solimp[3], 1e-4), 0.9999), max(contact.solimp[4], 1.0)
    share = min(abs(contact.dist) / width, 1.0) if width > 0 else 0.5
    if width > 0 and share <= middle:
        share = share**power / middle ** (power - 1)
    elif width > 0:
        share = 1 - (1 - share) ** power / (1 - middle) ** (power - 1)
    impedance = least + share * (most - least)
    stiffness, damping = -contact.solref[0] / most**2, -contact.solref[1] / most
    if contact.solref[0] > 0:
        lag = max(contact.solref[0], 2 * step)
        stiffness, damping = 1 / (most * lag * contact.solref[1]) ** 2, 2 / (most * lag)
    wanted = velocity - step * (damping * velocity + stiffness * impedance * contact.dist)
    return inverse_mass * (1 - impedance) / impedance, wanted


@inlined
def shape_friction(context: Any, model: Any, data: Any, constraint: Any, contact: Any) -> None:
    """Set a contact's cone, and add slip to the compliance of its tangents.

    Friction that sticks gives only to a change from the last step's impulse, like a stiff spring. What is held
    therefore never creeps.
    """
    if not constraint.rubs:
        return
    mu, mu2, torsion = contact.friction[0], contact.friction[1], contact.friction[2]
    keep(constraint.cone, (0.0, 1 / (mu * mu), 1 / (mu2 * mu2), 1 / (torsion * torsion) if contact.dim > 3 else 0.0))
    grip = constraint.compliance[1]
    turn = grip * (min(max(mu, mu2), 1.0) / torsion) ** 2 if contact.dim > 3 else 1.0
    keep(
        constraint.bias,
        added(
            constraint.bias,
            times((0.0, grip, grip, turn), constraint.impulse),
            -_unrolled(context, model, data, contact),
        ),
    )
    slips, grained = NONE, False
    if contact.efc_address < 0:
        one, other = surface_at(context.surfaces, contact.geom[0]), surface_at(context.surfaces, contact.geom[1])
        belted = geom_at(context.geoms, contact.geom[0]).belted or geom_at(context.geoms, contact.geom[1]).belted
        grained = belted or max(one.direction_body, other.direction_body) >= 0
        share = contact.mu / context.step  # slip is for the force of the whole pair, and `mu` counts its points
        first, second = share * (one.slip1 + other.slip1), share * (one.slip2 + other.slip2)
        creepage, spin_slip = rolling_slips(context, model, data, contact, constraint.impulse[0])
        slips = (0.0, first + creepage, second + creepage, spin_slip)
    if grained and mu != mu2:
        first, second, kept = pivoting_slips(context, model, data, contact, constraint.impulse)
        constraint.shape, slips, torsion = BOX, (0.0, slips[1] + first, slips[2] + second, slips[3]), kept * torsion
    elif not (contact.dim == 3 and mu == mu2 and slips[1] == slips[2]):
        constraint.shape = ELLIPSE
    keep(constraint.compliance, added((constraint.compliance[0], grip, grip, turn), slips, 1.0))
    keep(constraint.friction, (0.0, mu, mu2, torsion))


@inlined
def _unrolled(context: Any, model: Any, data: Any, contact: Any) -> float:
    """Return the share of a contact's strain that outlasts the step. Rolling brings fresh surfaces, which have none."""
    if contact.efc_address >= 0:
        return 0.0
    first, second = ints(model.geom_bodyid)[contact.geom[0]], ints(model.geom_bodyid)[contact.geom[1]]
    rolling = cross(
        plus(spatial_at(data.cvel, first)[0], spatial_at(data.cvel, second)[0], -1.0), vector_at(contact.frame, 0)
    )
    return 1 / (1 + context.step * sqrt(dot(rolling, rolling)) / _PATCH_ANGLE)  # type: ignore[no-any-return]


@inlined
def _carried(context: Any, model: Any, data: Any, contact: Any) -> Rows:
    """Return how much faster than the Jacobian says the second surface of a contact moves against the first.

    Conveyors and scripted links move so. So does a point that swings round during the step.
    """
    point, normal = vector_at(contact.pos, 0), vector_at(contact.frame, 0)
    both_move = geom_at(context.geoms, contact.geom[0]).moves and geom_at(context.geoms, contact.geom[1]).moves
    drift, parting = _ZERO, 0.0
    for side in range(2):
        geom, sign = geom_at(context.geoms, contact.geom[side]), 2.0 * side - 1
        body = ints(model.geom_bodyid)[contact.geom[side]]
        if both_move:
            drift = plus(drift, _swerve(context, model, data, body, point), sign * context.step / 2)
        if geom.slides:
            drift = plus(drift, surface_velocity(data, geom, body, point, plus(_ZERO, normal, -sign)), sign)
        if context.carried:
            carried = carried_motion(context, model, data, body, point)[0]
            drift, parting = plus(drift, carried, sign), parting + sign * dot(carried, normal)
    if contact.dim == 1:
        return parting, 0.0, 0.0, 0.0
    return parting, dot(drift, vector_at(contact.frame, 3)), dot(drift, vector_at(contact.frame, 6)), 0.0


@inlined
def _swerve(context: Any, model: Any, data: Any, body: int, point: Vector) -> Vector:
    """Return J̇ q̇: the acceleration of a point of a body if no joint's velocity changes.

    In a step the point moves by h J q̇ + h² J̇ q̇ / 2. Friction that matched two bodies' velocities alone would let the
    second term add up, to 0.4 mm in one shake of an arm.
    """
    body, tree = ints(model.body_weldid)[body], ints(model.body_treeid)[body]
    arm = plus(point, vector_at(doubles(data.subtree_com), 3 * ints(model.body_rootid)[body]), -1.0)
    spin, velocity = spatial_at(data.cvel, body)
    if context.balanced and ints(model.body_dofnum)[body] == 6 == ints(model.tree_dofnum)[tree]:
        return cross(spin, cross(spin, arm))  # `free_bodies` moves its centre of mass in a straight line
    angular = linear = _ZERO
    dof = ints(model.body_dofadr)[body] + ints(model.body_dofnum)[body] - 1
    while dof >= 0:
        turning, moving = spatial_at(data.cdof_dot, dof)
        angular, linear = plus(angular, turning, doubles(data.qvel)[dof]), plus(linear, moving, doubles(data.qvel)[dof])
        dof = ints(model.dof_parentid)[dof]
    return plus(plus(linear, cross(angular, arm), 1.0), cross(spin, plus(velocity, cross(spin, arm), 1.0)), 1.0)
