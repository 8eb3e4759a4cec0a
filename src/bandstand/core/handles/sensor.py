"""Handles on sensors: where they are, and their errors. What they measure is on the bus."""

from collections.abc import Mapping
from math import inf
from typing import Any, Literal

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Frame, Link
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedFrame
from bandstand.support.errors import InputError
from bandstand.support.interruption import uninterrupted


class Sensor(Frame):
    """A sensor's frame. Its scoped name is its link's or joint's with its own: ``bot::base_scan::lidar``."""

    _kind = "sensor"

    @staticmethod
    def _places(layout: Layout) -> Mapping[str, object]:
        return layout.sensors

    def _frame(self) -> PlacedFrame:
        frame: PlacedFrame = self._place.frame
        return frame

    @property
    def type(self) -> str:
        """Its type as the file spells it, such as ``gpu_lidar``."""
        return str(self._place.sensor.type)

    @property
    def link(self) -> Link | None:
        """The link that it moves with. That of a sensor on a joint is the joint's child, which may be the world."""
        index = self._frame().link
        return None if index == WORLD_INDEX else Link._find(self._world, self._layout().links[index].name)

    @property
    def joint(self) -> Joint | None:
        """The joint that carries it, if one does."""
        return None if self._place.joint is None else Joint._find(self._world, self._place.carrier)

    @property
    def errors(self) -> dict[str, Any]:
        """Every error by name, such as ``latency`` or ``angular_velocity.z.stddev``."""
        return dict(self._running().errors)

    @uninterrupted
    def set_errors(self, errors: Mapping[str, Any] | None = None, /, *, preset: str = "", **more: Any) -> None:
        """Change errors by name, after those of a preset. Snapshots keep them, and a reset leaves them.

        ``stddev`` sets that of every channel, ``angular_velocity.stddev`` that of three, and ``*.z.stddev`` that of
        those which match. If one name or value is wrong, nothing changes.

        Args:
            errors: New values by name, as `errors` lists them, in the units of what the sensor measures.
            preset: The name of a real sensor whose errors to start from.
            **more: Further values, for names that have no dot.
        """
        self._running().set_errors(errors, preset=preset, **more)

    @uninterrupted
    def add_fault(
        self,
        type: Literal["stuck", "offset", "dead"],
        *,
        start: float | None = None,
        duration: float = inf,
        channel: str = "",
        value: float = 0.0,
    ) -> None:
        """Make it fail, from now or from a simulated time.

        Args:
            type: ``stuck`` repeats one reading, ``offset`` adds `value`, and ``dead`` falls silent.
            start: In simulated seconds. The default is now.
            duration: In simulated seconds.
            channel: Limits the first two types to part of the reading, such as ``angular_velocity.z``.
            value: The offset, in the units of the reading.
        """
        self._running().add_fault(type, start=start, duration=duration, channel=channel, value=value)

    @uninterrupted
    def clear_faults(self) -> None:
        """Remove every fault, those of its file too."""
        self._running().clear_faults()

    def _running(self) -> Any:
        self._layout()
        if self._name not in self._world.instruments:
            raise InputError(f"sensor {self._name!r} is of type {self.type!r}, which is not simulated.")
        return self._world.instruments[self._name]
