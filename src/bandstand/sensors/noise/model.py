"""SDFormat's noise model, with errors that grow with the value, and the random draws behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bandstand.core.plugin import Plugin
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Array


def _samples_a_block(numbers: int) -> int:
    """Return how many samples to draw at a time: enough to spread the cost of a generator, in little memory."""
    return max(2048 // numbers, min(32768 // numbers, 32), 1)


@dataclass(frozen=True, kw_only=True)
class Noise:
    """The errors of one channel of a sensor, in the unit of its readings.

    reading = truth × (1 + scale error) + mean + bias + drift + white noise, rounded to the precision.
    """

    type: Literal["none", "gaussian", "gaussian_quantized", "custom"] = setting(
        "gaussian", tag=("@type", "type"), doc="`custom` leaves the noise to a Gazebo plugin, and adds none itself."
    )
    mean: float = setting(0.0, doc="Added to every sample: a fixed bias.")
    stddev: float = setting(0.0, at_least=0, doc="Of the white noise in each sample.")
    bias_mean: float = setting(0.0, doc="The bias is drawn once a run, and given either sign with equal chance.")
    bias_stddev: float = setting(0.0, at_least=0, doc="The spread of that bias from run to run.")
    dynamic_bias_stddev: float = setting(0.0, at_least=0, doc="The density of the noise that drives the drift, a √s.")
    dynamic_bias_correlation_time: float = setting(0.0, unit="s", at_least=0, doc="Over which the drift forgets.")
    precision: float = setting(0.0, at_least=0, doc="The step to which readings are rounded.")
    scale_error: float = setting(0.0, doc="The share by which it reads too much.")
    scale_stddev: float = setting(0.0, at_least=0, doc="The spread of that share from run to run.")
    proportional_stddev: float = setting(0.0, at_least=0, doc="Further white noise: this times the value.")
    quadratic_stddev: float = setting(0.0, at_least=0, doc="Further white noise: this times the value's square.")

    def variance(self, value: float = 0.0) -> float:
        """Return the variance of the white noise on a true value, in the square of the reading's unit."""
        growth = self.proportional_stddev**2 + (self.quadratic_stddev * value) ** 2
        return self.stddev**2 + (growth * value**2 if abs(value) < float("inf") else 0.0)

    def times(self, factor: float) -> "Noise":
        """Return the same noise for readings in a unit that makes their numbers `factor` times as large."""
        sizes = ("mean", "stddev", "bias_mean", "bias_stddev", "dynamic_bias_stddev", "precision")
        scaled = {name: getattr(self, name) * factor for name in sizes}
        return replace(self, quadratic_stddev=self.quadratic_stddev / factor, **scaled)


QUIET = Noise()


class Drift:
    """A first-order Gauss-Markov process from zero, for each of several channels.

    With correlation time τ and density σ, each sample keeps φ = exp(−dt / τ) of the last and adds noise of variance
    σ² τ (1 − φ²) / 2.
    """

    _LENGTH = 1024

    def __init__(self, plugin: Plugin, stream: str, density: Array, correlation_time: Array, period: float) -> None:
        self._plugin, self._stream = plugin, stream
        decay = period / np.maximum(correlation_time, 1e-12)
        self._kept = np.exp(-decay)
        self._step = density * np.sqrt(correlation_time * -np.expm1(-2 * decay) / 2)
        self.active = bool(self._step.any())
        self._seed, self._number, self._block = 0, -1, np.zeros((1, *density.shape))

    def at(self, index: int) -> Array:
        """Return each channel's drift at a sample, which follows from the seed and the index alone."""
        number, row = divmod(index, self._LENGTH)
        if self._seed != self._plugin.sim.seed or number < self._number:
            self._seed, self._number, self._block = self._plugin.sim.seed, -1, np.zeros_like(self._block)
        while self._number < number:
            self._number += 1
            drift = self._plugin.random(self._stream, self._number).standard_normal((self._LENGTH, *self._step.shape))
            drift *= self._step
            drift[0] += self._kept * self._block[-1]
            span = 1
            while span < len(drift):  # a prefix scan: each pass doubles how far back every sample has summed
                drift[span:] += self._kept**span * drift[:-span]
                span *= 2
            self._block = drift
        value: Array = self._block[row]
        return value


class NoiseSource:
    """Spoils readings of several channels, each with its own `Noise` and `width` values that share its bias."""

    def __init__(self, plugin: Plugin, stream: str, channels: Sequence[Noise], period: float, width: int) -> None:
        def column(name: str) -> Array:
            return np.array([[getattr(noise, name)] for noise in channels], float)

        self._plugin, self._stream, self._column = plugin, stream, column
        self._stddev, self._precision = column("stddev"), column("precision")
        self._proportional, self._quadratic = column("proportional_stddev"), column("quadratic_stddev")
        drift = column("dynamic_bias_stddev"), column("dynamic_bias_correlation_time")
        self._drift = Drift(plugin, f"{stream}/drift", *drift, period)
        self._grows = bool(self._proportional.any() or self._quadratic.any())
        self._scales = bool(column("scale_error").any() or column("scale_stddev").any())
        self._rounds = bool(self._precision.any())
        self.additive = not (self._grows or self._scales or self._rounds or self._drift.active)
        """Whether it only adds bias and white noise, which is the usual case and the quickest."""
        self._shape = (_samples_a_block(len(channels) * width), len(channels), width)
        self._seed: int | None = None
        self._number = -1

    def apply(self, truth: NDArray[Any], index: int) -> Array:
        """Return the reading of a sample, given its true values as channels × width. What is not finite stays so."""
        row = self._row(index)
        reading: Array = (truth * self._gain if self._scales else truth) + self._block[row]
        if self._grows:
            size = np.square(np.where(np.isfinite(truth), truth, 0.0))
            reading += self._normal[row] * np.sqrt(
                self._stddev**2 + size * (self._proportional**2 + size * self._quadratic**2)
            )
        if self._drift.active:
            reading += self._drift.at(index)
        if self._rounds:
            step = np.where(self._precision > 0, self._precision, 1)
            reading = np.where(self._precision > 0, np.round(reading / step) * step, reading)
        return reading

    def offsets(self, index: int) -> Array:
        """Return a sample's errors, if it is `additive`."""
        row = self._row(index)
        offsets: Array = self._block[row]
        return offsets

    def _row(self, index: int) -> int:
        number, row = divmod(index, self._shape[0])
        if self._seed != self._plugin.sim.seed:
            self._draw_run()
        if number != self._number:
            self._draw_block(number)
        return row

    def _draw_run(self) -> None:
        column, random = self._column, self._plugin.random(f"{self._stream}/run")
        bias = random.normal(column("bias_mean"), column("bias_stddev"))
        self._bias = column("mean") + bias * random.choice((-1, 1), bias.shape)
        self._gain = 1 + random.normal(column("scale_error"), column("scale_stddev"))
        self._seed, self._number = self._plugin.sim.seed, -1

    def _draw_block(self, number: int) -> None:
        self._number, self._block = number, np.broadcast_to(self._bias, self._shape)
        if self._grows or self._stddev.any():
            self._normal = self._plugin.random(f"{self._stream}/white", number).standard_normal(self._shape)
            if not self._grows:
                self._block = self._bias + self._stddev * self._normal


class Draws:
    """A few random numbers for each sample, drawn many samples at a time."""

    def __init__(self, plugin: Plugin, stream: str, count: int, *, normal: bool = False) -> None:
        self._plugin, self._stream, self._normal = plugin, stream, normal
        self._shape = (_samples_a_block(count), count)
        self._key: tuple[int, int] | None = None

    def at(self, index: int) -> Array:
        """Return a sample's numbers: uniform from 0 to 1, or standard normal. Do not change them."""
        number, row = divmod(index, self._shape[0])
        if self._key != (key := (self._plugin.sim.seed, number)):
            random = self._plugin.random(self._stream, number)
            self._key, self._block = key, (random.standard_normal if self._normal else random.random)(self._shape)
        numbers: Array = self._block[row]
        return numbers
