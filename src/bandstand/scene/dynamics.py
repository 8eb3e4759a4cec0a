"""Describes what a world asks of a physics engine: contact surfaces, and the settings of the solver."""

from dataclasses import dataclass, field
from typing import Literal

from bandstand.geometry.pose import Vector
from bandstand.support.errors import NOWHERE, Source

Integrator = Literal["euler", "implicit", "implicitfast", "rk4"]
Solver = Literal["newton", "cg", "pgs"]
FrictionCone = Literal["elliptic", "pyramidal"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Surface:
    """Contact properties, with SDFormat's meanings and defaults. None is a value that the file does not give."""

    mu: float = 1.0
    mu2: float = 1.0
    fdir1: Vector | None = None
    """The direction of `mu`, in the collision's frame unless `fdir1_link` names another."""
    fdir1_link: str = ""
    """A link of the same model, in whose frame `fdir1` stays fixed."""
    slip1: float = 0.0
    slip2: float = 0.0
    torsional_coefficient: float = 1.0
    torsional_patch_radius: float = 0.0
    torsional_surface_radius: float = 0.0
    torsional_use_patch_radius: bool = True
    restitution: float = 0.0
    bounce_threshold: float = 100000.0
    kp: float | None = None
    kd: float | None = None
    max_correcting_velocity: float | None = None
    min_depth: float = 0.0
    collide_bitmask: int = 0xFFFF
    collide_without_contact: bool = False
    solref: tuple[float, ...] | None = None
    """MuJoCo's two numbers of that name. They decide a contact in place of `kp` and `kd`."""
    solimp: tuple[float, ...] | None = None
    """MuJoCo's three to five numbers of that name."""
    source: Source = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Physics:
    """The settings of a world's solver. None leaves a choice to the engine."""

    step: float = 0.001
    """In seconds."""
    max_correcting_velocity: float | None = None
    integrator: Integrator | None = None
    solver: Solver | None = None
    iterations: int | None = None
    tolerance: float | None = None
    cone: FrictionCone | None = None
    impratio: float | None = None
    """How much stiffer friction is than the normal force."""
    noslip_iterations: int | None = None
    solref: tuple[float, ...] | None = None
    """For every surface that gives none, as is `solimp`."""
    solimp: tuple[float, ...] | None = None
    density: float = 0.0
    """Of the medium, in kg/m³. It causes drag, not buoyancy."""
    viscosity: float = 0.0
    """Of the medium, in Pa s."""
    real_time_factor: float = field(default=1.0, compare=False, repr=False)
    """The pace to which gz-sim holds the world, and so its stand-in. It changes no result."""
    real_time_update_rate: float = field(default=1000.0, compare=False, repr=False)
    """Gazebo Classic's pace, in steps a wall second."""
    source: Source = field(default=NOWHERE, compare=False)
