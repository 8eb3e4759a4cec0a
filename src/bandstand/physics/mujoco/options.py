"""A world's solver settings as MuJoCo's options."""

from math import inf
from typing import Any

import mujoco

from bandstand.scene.dynamics import Physics
from bandstand.scene.mjcf import MjcfModel
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError, suggest

CONTACT_IMPEDANCE = (0.99, 0.99, 0.001, 0.5, 2.0)
JOINT_IMPEDANCE = (0.9999, 0.9999, 0.001, 0.5, 2.0)

_CHOICES = {
    "integrator": {
        "implicitfast": mujoco.mjtIntegrator.mjINT_IMPLICITFAST,
        "implicit": mujoco.mjtIntegrator.mjINT_IMPLICIT,
        "euler": mujoco.mjtIntegrator.mjINT_EULER,
        "rk4": mujoco.mjtIntegrator.mjINT_RK4,
    },
    "solver": {
        "newton": mujoco.mjtSolver.mjSOL_NEWTON,
        "cg": mujoco.mjtSolver.mjSOL_CG,
        "pgs": mujoco.mjtSolver.mjSOL_PGS,
    },
    "cone": {"elliptic": mujoco.mjtCone.mjCONE_ELLIPTIC, "pyramidal": mujoco.mjtCone.mjCONE_PYRAMIDAL},
}
"""The first of each is the default."""
_NUMBERS = {
    "iterations": (100, 1, 10**6),
    "tolerance": (1e-8, 0, 1),
    "impratio": (100.0, 1e-3, 1e6),
    "noslip_iterations": (0, 0, 10**6),
    "density": (0.0, 0, inf),
    "viscosity": (0.0, 0, inf),
}
"""The default, the least and the greatest."""


def contact_reference(physics: Physics) -> tuple[float, float]:
    """Return the ``solref`` of a rigid contact: critically damped, and as quick as the step allows up to 4 ms."""
    return max(0.004, 2 * physics.step), 1.0


def joint_reference(physics: Physics) -> tuple[float, float]:
    """Return the ``solref`` of limits, equalities and dry friction, which stop a velocity within one step."""
    return 2 * physics.step, 1.0


def solver_setting(physics: Physics, name: str) -> Any:
    """Return a number of the solver's, or the `solref` or `solimp` of contacts, given or not."""
    if (given := getattr(physics, name)) is not None:
        return given
    if name == "impratio" and physics.cone == "pyramidal":
        return 1.0
    return (
        contact_reference(physics) if name == "solref" else CONTACT_IMPEDANCE if name == "solimp" else _NUMBERS[name][0]
    )


def options_of_file(record: MjcfModel, world: World) -> dict[str, Any]:
    """Return the fields of the ``MjOption`` for a model from MJCF: its file's, but for what the world states."""
    physics, options = world.physics, dict(record.options)
    options |= {"timestep": physics.step, "gravity": world.gravity, "magnetic": world.magnetic_field}
    for name in (*_CHOICES, *_NUMBERS):
        stated, is_medium = getattr(physics, name), name in ("density", "viscosity")
        if stated is not None and (stated or record.world or not is_medium):
            options[name] = int(_CHOICES[name][stated]) if name in _CHOICES else stated
    if record.world and any(world.gravity):  # a file that switches gravity off is read as having none
        options["disableflags"] &= ~int(mujoco.mjtDisableBit.mjDSBL_GRAVITY)
    return options


def configure(option: Any, world: World, findings: Findings) -> None:
    """Fill an ``MjOption`` from a world's settings. A setting that is out of range is an `InputError`."""
    physics = world.physics
    if not 0 < physics.step < inf:
        raise InputError(f"the step must be a time above zero, not {physics.step}.", physics.source)
    option.timestep, option.gravity = physics.step, world.gravity
    for name, choices in _CHOICES.items():
        choice = getattr(physics, name) or next(iter(choices))
        if choice not in choices:
            raise InputError(f"there is no {name} {choice!r}. {suggest(choice, choices)}", physics.source)
        setattr(option, name, choices[choice])
    for name, (default, least, greatest) in _NUMBERS.items():
        value = solver_setting(physics, name)
        if not least <= value <= greatest or value == inf:
            raise InputError(f"{name} must be finite, from {least:g} to {greatest:g}, not {value}.", physics.source)
        setattr(option, name, type(default)(value))
    option.fricmix = mujoco.mjtFricMix.mjFRICMIX_MIN
    option.disableflags = int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)
    # Sleep is on only because MuJoCo then skips what is static. Moving bodies are told never to sleep.
    option.enableflags = int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    if physics.solver != "pgs":
        option.enableflags |= int(mujoco.mjtEnableBit.mjENBL_PRIMALNOSLIP)
    if physics.integrator == "rk4" and (
        world.joints or len(world.models) > 1 or any(each.joints for each in world.models)
    ):
        findings.approximated(
            physics.source,
            "RK4 is for smooth motion. A step with a contact, a limit, dry friction or a stiff command is first order.",
        )
    if physics.cone == "pyramidal":
        if physics.noslip_iterations:
            message = "no-slip iterations also take the give out of a PID loop near its effort limit."
            findings.approximated(physics.source, message)
        return
    if physics.solver in ("cg", "pgs"):
        message = f"{physics.solver} is one of MuJoCo's own solvers, which run only on the pyramidal cone."
        findings.ignored(physics.source, message)
    if physics.noslip_iterations:
        message = "no-slip iterations run only on the pyramidal cone. On the elliptic one, what sticks does not creep."
        findings.ignored(physics.source, message)
