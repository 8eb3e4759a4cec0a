"""Quantities that an engine may measure for many copies of a world at once, with no Python for each."""

from dataclasses import dataclass

from bandstand.physics.dofs import AxisKey
from bandstand.scene.layout import PlacedFrame

OF_AXES = ("position", "velocity", "acceleration", "effort")
OF_FRAMES = {
    "pose": 7,
    "position": 3,
    "orientation": 4,
    "rpy": 3,
    "projected_gravity": 3,
    "linear_velocity": 3,
    "angular_velocity": 3,
    "linear_acceleration": 3,
    "angular_acceleration": 3,
    "local_linear_velocity": 3,
    "local_angular_velocity": 3,
}
OF_LINKS = {"contact_force": 3, "in_contact": 1}
"""The quantities, as signals name them, with how many numbers each has."""


@dataclass(frozen=True, slots=True)
class AxisReading:
    """One of `OF_AXES`."""

    quantity: str
    axis: AxisKey


@dataclass(frozen=True, slots=True)
class FrameReading:
    """One of `OF_FRAMES`: all of it, or one component."""

    quantity: str
    frame: PlacedFrame
    component: int | None


@dataclass(frozen=True, slots=True)
class ContactReading:
    """One of `OF_LINKS`, for some links together: all of it, or one component."""

    quantity: str
    links: range
    component: int | None


@dataclass(frozen=True, slots=True)
class HeightReading:
    """A frame's height over what lies beneath each point of a grid, which turns with its yaw alone.

    The links in `unseen` do not count. Heights are kept from -`above` to `below`.
    """

    frame: PlacedFrame
    unseen: range
    x: tuple[float, ...]
    y: tuple[float, ...]
    above: float
    below: float


@dataclass(frozen=True, slots=True)
class MjcfReading:
    """The ``ctrl`` of an MJCF actuator or the ``sensordata`` of a sensor, by name: all of it, or one component."""

    quantity: str
    name: str
    component: int | None


@dataclass(frozen=True, slots=True)
class TimeReading:
    """The simulated time."""


Reading = AxisReading | FrameReading | ContactReading | HeightReading | MjcfReading | TimeReading
