"""What the core needs from an engine that runs MJCF's own actuators, sensors, equalities and keyframes.

Such an engine has a method ``mjcf()``, which returns an `MjcfInterface`, or None while its world has nothing from MJCF.
What it returns holds only until the engine is next used. Indices hold for as long as the layout has the same parts.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array

Indices = NDArray[np.intp]


class Control(NamedTuple):
    """One input of an actuator: its place in MuJoCo's ``ctrl``, and the range that it is clamped to."""

    place: int
    lower: float
    upper: float


class MjcfInterface(Protocol):
    """Names are scoped by their models, and are in the order of their files."""

    @property
    def controls(self) -> Mapping[str, Control]:
        """The inputs of all actuators. One of several has its own name after the actuator's, as in ``hip.vel``."""

    @property
    def sensors(self) -> Collection[str]:
        """The names of the sensors."""

    @property
    def equalities(self) -> Collection[str]:
        """The names of the equalities."""

    def read_controls(self, indices: Indices) -> Array:
        """Return some controls as a new array."""

    def write_controls(self, indices: Indices, values: Array) -> None:
        """Set some controls to finite numbers, and end the commands of the joints that their actuators drive."""

    def axes_driven_by(self, indices: Indices) -> list[tuple[int, int]]:
        """Return the joint and the axis of each hinge and slide that the actuators of some controls drive."""

    def read_sensors(self, names: Collection[str]) -> list[Array]:
        """Return what some sensors measured in the last step, or measure now if the state has been set since."""

    def set_equality(self, name: str, *, active: bool) -> None:
        """Switch an equality on or off."""

    def load_keyframe(self, models: Collection[str], name: str) -> None:
        """Give those of some models that have a keyframe its state and controls, and end their joints' commands."""


def mjcf_of(engine: Any) -> MjcfInterface | None:
    """Return an engine's side of MJCF, or None if its world has nothing from MJCF or it cannot run that."""
    interface: MjcfInterface | None = engine.mjcf() if hasattr(engine, "mjcf") else None
    return interface
