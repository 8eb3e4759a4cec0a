"""Turns true values into a sensor's readings, by its channels' noise and faults."""

from collections.abc import Hashable, Mapping, Sequence
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.core.plugin import Plugin
from bandstand.core.scheduler import Cadence
from bandstand.geometry.pose import Array
from bandstand.sensors.noise.model import QUIET, NoiseSource
from bandstand.sensors.noise.parameters import ErrorParameters, Fault
from bandstand.support.errors import InputError

Held = Mapping[tuple[Fault, Hashable], Any]
"""For each stuck fault, what the sensor read as it stuck: whole messages, or the values of some channels."""


class Readings:
    """Applies one set of `ErrorParameters`. A sensor gets a new one whenever they change."""

    def __init__(self, plugin: Plugin, cadence: Cadence, parameters: ErrorParameters, held: Held) -> None:
        self._plugin, self._cadence, self._parameters, self._held = plugin, cadence, parameters, held
        self._sources: dict[tuple[str, str, int], tuple[list[str], NoiseSource]] = {}
        self._faults = [
            (fault, fault.steps(plugin.sim.step_size), parameters.channels(fault.channel))
            for fault in sorted(parameters.faults, key=lambda fault: (fault.type == "stuck", -fault.start))
            if fault.channel or fault.type == "offset"
        ]
        self.exact = not self._faults and all(noise == QUIET for noise in parameters.noises.values())
        """Whether every channel reads the truth."""
        self.seen: dict[Hashable, Array] | None = None
        """While it is a dictionary, it gathers what is read."""

    def of_numbers(self, truth: Sequence[float], channel: str, stream: str) -> list[float]:
        """Spoil one value for each of some channels."""
        names, source = self._sources.get((channel, stream, 1)) or self._source(channel, stream, 1)
        if len(truth) != len(names):
            raise InputError(f"{self._plugin.name} gives {len(truth)} values for the channels {names}. Give one each.")
        if source.additive and not self._faults:
            return list(map(add, truth, source.offsets(self._cadence.index(self._plugin.sim.steps)).ravel().tolist()))
        readings: list[float] = self.of(np.array(truth)[:, None], channel, stream).ravel().tolist()
        return readings

    def _source(self, channel: str, stream: str, width: int) -> tuple[list[str], NoiseSource]:
        names = self._parameters.channels(channel)
        noises = [self._parameters.noises[name] for name in names]
        source = NoiseSource(self._plugin, f"{channel}/{stream}", noises, self._cadence.period, width)
        return self._sources.setdefault((channel, stream, width), (names, source))

    def of(self, truth: NDArray[Any], channel: str, stream: str) -> Array:
        """Spoil some channels, whose true values are the rows of an array."""
        key, steps = (channel, stream, truth.shape[1]), self._plugin.sim.steps
        names, source = self._sources.get(key) or self._source(*key)
        reading = source.apply(truth, self._cadence.index(steps))
        for fault, during, channels in self._faults:
            if steps in during:
                self._fail(reading, fault, [name in channels for name in names], self._held.get((fault, key)))
        if self.seen is not None:
            self.seen[key] = reading.copy()
        return reading

    @staticmethod
    def _fail(reading: Array, fault: Fault, rows: Sequence[bool], held: Array | None) -> None:
        if fault.type == "offset":
            reading[np.array(rows)] += fault.value
        elif held is not None:
            reading[np.array(rows)] = held[np.array(rows)]
