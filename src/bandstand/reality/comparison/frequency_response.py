"""Estimates frequency responses from a chirp, in the simulation and in reality."""

from collections.abc import Mapping
from math import inf, tau

import numpy as np
from scipy.signal.windows import tukey

from bandstand.geometry.pose import Array
from bandstand.reality.comparison.differences import Response, ResponseError
from bandstand.reality.comparison.metrics import rms
from bandstand.reality.comparison.time_alignment import Overlap
from bandstand.reality.logs import Signal
from bandstand.support.errors import InputError

Pair = tuple[Signal, Signal]

_BANDS_A_DECADE = 24
_MOST_SAMPLES = 4_000_000


def find_chirp(pairs: Mapping[str, Pair]) -> str | None:
    """Return the signal that sweeps in frequency at the steadiest amplitude in both logs, if any does."""
    wobbles = {name: max(_wobble(each) for each in pair) for name, pair in pairs.items()}
    return min((name for name in wobbles if wobbles[name] < 0.05), key=wobbles.__getitem__, default=None)


def response_error(input_name: str, inputs: Pair, outputs: Pair, overlap: Overlap) -> ResponseError | None:
    """Divide the cross spectrum by the input's own, in bands over the frequencies at which the input has power.

    Returns None if an output does not move.
    """
    signals = (*inputs, *outputs)
    start = max(overlap.start, *(each.times[0] for each in signals))
    end = min(overlap.end, *(each.times[-1] for each in signals))
    step = max(*(each.interval for each in signals), (end - start) / _MOST_SAMPLES, 1e-9)
    times = np.arange(start, end + step / 2, step)
    samples = np.array([each.at(times) for each in signals])
    if len(times) < 32 or not np.ptp(samples[:2], axis=1).all():
        raise InputError(f"{input_name!r} is no chirp: it needs at least 32 samples that vary, in both logs.")
    if not np.ptp(samples[2:], axis=1).all():
        return None
    # Taper the ends against leakage, and drop the two lowest bins, into which the mean leaks.
    spectra = np.fft.rfft((samples - samples.mean(axis=1, keepdims=True)) * tukey(len(times), 0.05))[:, 2:]
    frequencies, power = np.fft.rfftfreq(len(times), step)[2:], np.abs(spectra[:2]) ** 2
    # Keep the frequencies at which both inputs have power, in bands of equal ratio.
    shares = np.cumsum(power, axis=1) / power.sum(axis=1, keepdims=True)
    low, high = (
        max(np.searchsorted(each, 0.005) for each in shares),
        min(np.searchsorted(each, 0.98) for each in shares),
    )
    if high < low:
        raise InputError(f"{input_name!r} sweeps other frequencies in the one log than in the other.")
    bands = np.floor(_BANDS_A_DECADE * np.log10(frequencies[low : high + 1] / frequencies[low]))
    edges = np.flatnonzero(np.diff(bands, prepend=-1))

    def summed(values: np.ndarray) -> Array:
        return np.add.reduceat(values[..., low : high + 1], edges, axis=-1)

    # The H1 estimate in each band. The two phases then start in the same turn.
    centres = summed(frequencies * power[1]) / summed(power[1])
    ours, theirs = summed(spectra[2:] * spectra[:2].conj()) / summed(power)
    phases = np.unwrap(np.angle([ours, theirs]))
    phases[0] += tau * np.round((phases[1, 0] - phases[0, 0]) / tau)
    return ResponseError(
        input=input_name,
        frequencies=centres,
        simulated=_response(centres, ours, phases[0]),
        real=_response(centres, theirs, phases[1]),
        gain_error=rms(20 * np.log10(np.abs(ours / theirs))),
        phase_error=rms(np.angle(ours / theirs)),
    )


def _response(frequencies: Array, ratios: Array, phase: Array) -> Response:
    gain = 20 * np.log10(np.abs(ratios))
    corner = gain[0] - 10 * np.log10(2)
    bandwidth = None
    if len(below := np.flatnonzero(gain < corner)):
        around = [below[0], below[0] - 1]
        bandwidth = float(np.interp(corner, gain[around], frequencies[around]))
    return Response(gain_db=gain, phase=phase, bandwidth=bandwidth)


def _wobble(signal: Signal) -> float:
    """Return how much the half waves of a sweep differ in height, or infinity for what is no sweep."""
    values = signal.values - (signal.values.max() + signal.values.min()) / 2
    beyond = np.flatnonzero(np.abs(values) > np.abs(values).max() / 4)
    turns = beyond[1:][np.diff(np.sign(values[beyond])) != 0]
    if len(turns) < 12:
        return inf
    lengths = np.diff(signal.times[turns])
    quarters = [np.mean(each) for each in np.array_split(lengths, 4)]
    if abs(np.sign(np.diff(quarters)).sum()) < 3 or max(quarters) < 2 * min(quarters):
        return inf
    heights = np.maximum.reduceat(np.abs(values), turns)[:-1]
    return float(heights.std() / heights.mean())
