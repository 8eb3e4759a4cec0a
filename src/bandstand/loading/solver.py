"""The step and the solver's settings, as a caller puts them in place of a file's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from bandstand.formats.settings import Converted, own_parameters, setting, settings_from
from bandstand.scene.dynamics import FrictionCone, Integrator, Solver
from bandstand.scene.values import parse_numbers
from bandstand.scene.world import World
from bandstand.support.arguments import number
from bandstand.support.errors import NOWHERE, InputError

SHORTEST_STEP, LONGEST_STEP = 1e-7, 1.0


@dataclass(frozen=True, kw_only=True)
class SolverSettings:
    """What ``solver=`` may set. None leaves a setting as the file has it."""

    integrator: Integrator | None = setting(None, doc="How a step is taken.")
    solver: Solver | None = setting(None, doc="How contacts and limits are solved.")
    iterations: int | None = setting(None, at_least=1, doc="The most that the solver takes in a step.")
    tolerance: float | None = setting(None, at_least=0, doc="At which it stops sooner.")
    cone: FrictionCone | None = setting(None, doc="The shape of the friction cone.")
    impratio: float | None = setting(None, above=0, doc="How much stiffer friction is than the normal force.")
    noslip_iterations: int | None = setting(None, at_least=0, doc="Passes that stop creep on pyramids.")
    density: float | None = setting(None, unit="kg/m³", at_least=0, doc="Of the medium. It causes drag.")
    viscosity: float | None = setting(None, unit="Pa s", at_least=0, doc="Of the medium.")
    solref: tuple[float, ...] | None = setting(None, doc="MuJoCo's two numbers, for surfaces that give none.")
    solimp: tuple[float, ...] | None = setting(None, doc="MuJoCo's three to five numbers, likewise.")


def _numbers(name: str, counts: tuple[int, ...]) -> Converted:
    def convert(parts: tuple[str, ...]) -> tuple[float, ...]:
        return parse_numbers(" ".join(parts), counts, name, NOWHERE)

    return Converted(name, convert, "", read_as=tuple[str, ...])


_PARAMETERS = {
    **own_parameters(SolverSettings),
    "solref": _numbers("solref", (2,)),
    "solimp": _numbers("solimp", (3, 4, 5)),
}


def with_solver(world: World, step: float | None, solver: Mapping[str, object]) -> World:
    """Return the world with these settings, and a step of whole nanoseconds, which is what the clock counts."""
    seconds = world.physics.step if step is None else number(step, "the step")
    if not SHORTEST_STEP <= seconds <= LONGEST_STEP:
        bounds = f"from {SHORTEST_STEP:g} to {LONGEST_STEP:g} s"
        source = world.physics.source if step is None else NOWHERE
        raise InputError(f"the step must be {bounds}, not {seconds:g} s. Gazebo's default is 0.001.", source)
    settings = settings_from(SolverSettings, solver, owner="the solver", parameters=_PARAMETERS)
    given = {name: value for name, value in vars(settings).items() if value is not None}
    return replace(world, physics=replace(world.physics, step=round(seconds * 1e9) / 1e9, **given))
