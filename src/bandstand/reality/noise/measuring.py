"""`measure_noise`: chooses a log's sensor signals, and fits SDF's noise parameters to each."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from math import inf, sqrt
from pathlib import Path

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.logs import Log, Signal, read_log
from bandstand.reality.logs.ambiguous_units import settled
from bandstand.reality.logs.signals import GAP
from bandstand.reality.logs.units import parse_unit, same_dimension, split_unit
from bandstand.reality.noise.allan import Fit, allan_variance, fit, uncertainty
from bandstand.reality.noise.results import MeasuredNoise, SignalNoise
from bandstand.support.errors import NOWHERE, InputError, Source

FEWEST_SAMPLES = 100
_QUANTITIES = {
    "angular_velocity": ("rad/s", r"angular.?vel|gyr|omega|^[gw]_?[xyz]$|^w_"),
    "linear_acceleration": ("m/s²", r"acc|^a_?[xyz]$|^a_"),
    "magnetic_field": ("T", r"mag|^m_?[xyz]$"),
}
_AXIS = re.compile(r"([xyz])$|^([xyz])[_ .]?(?:acc|gyr|mag)")
_ROUGH, _UNEXPLAINED = 0.6, 1.39
"""Logarithms of a ratio of Allan variances. The second is a factor of 2 in the deviation."""
_FLAT_TO_INSTABILITY = 0.664
"""√(2 ln 2 / π): flicker noise levels the Allan deviation off at this share of the bias instability."""


def measure_noise(
    log: Log | str | Path, signals: Iterable[str] | str = (), *, start: float = 0.0, end: float = inf
) -> MeasuredNoise:
    """Fit SDF's noise model to the Allan deviation of a sensor that lay still.

    Args:
        log: A `Log`, or a file that `read_log` takes.
        signals: Names, or what they begin with, such as ``/imu``. By default those of a gyroscope, an accelerometer and
            a magnetometer or, if the log has none, all.
        start, end: The part in which it lay still, in seconds from the log's start.

    Returns:
        The noise parameters of each signal, in its SI unit, with warnings where the log does not show them well.
        Where the sensor was bumped or moved, they are those of the longest part in which it lay still.

    Raises:
        InputError: The log is too short, is not of a sensor at rest, or is of an accelerometer in an unknown unit.
    """
    if not 0 <= start < end:
        raise InputError(f"the start, {start:g} s, must be 0 or more and come before the end, {end:g} s.")
    log = log if isinstance(log, Log) else read_log(log)
    source, warnings, found, forces = Source(str(log.path)), list[str](), dict[str, SignalNoise](), []
    duration = 0.0
    for whole in log.signals(_chosen(log, [signals] if isinstance(signals, str) else list(signals))):
        kept = (whole.times >= log.start + start) & (whole.times <= log.start + end)
        if kept.sum() < FEWEST_SAMPLES:
            raise InputError(f"{whole.name!r} has {kept.sum()} samples here, and noise needs {FEWEST_SAMPLES}.", source)
        signal = replace(whole, times=whole.times[kept] - log.start, values=whole.values[kept])
        signal = _still_part(signal, source, warnings)
        noise = _noise(signal, source, warnings)
        if twin := next((name for name, each in found.items() if each.channel == noise.channel != ""), None):
            raise InputError(
                f"{twin!r} and {signal.name!r} are both {noise.channel}. Name one sensor's signals.", source
            )
        found[signal.name], duration = noise, max(duration, float(np.ptp(signal.times)))
        forces += [signal] if noise.channel.startswith("linear") else []
    gravity = float(np.linalg.norm([each.values.mean() for each in forces]))
    if len(forces) == 3 and not 9 < gravity < 10.6 and gravity > 0.5:
        fault = f"the accelerometer reads {gravity:.3g} at rest, and not 9.8 m/s²."
        if not all(each.unit for each in forces):
            raise InputError(f"{fault} Give the unit of each axis, as in --unit {forces[0].name}=g.", source)
        warnings.append(fault)
    if walks := [name for name, each in found.items() if each.dynamic_bias_correlation_time > duration]:
        warnings.append(
            f"the log is too short to show the correlation time of {', '.join(walks)}. It is written as ten times "
            "the log's length, which makes the drift a random walk."
        )
    return MeasuredNoise(
        log=str(log.path),
        duration=duration,
        signals=found,
        warnings=list(dict.fromkeys(warnings)),
        findings=list(log.findings),
    )


def _channel(name: str, unit: str = "") -> str:
    bare, spelt = split_unit(name)
    with suppress(InputError):  # reading the signal asks what its unit means
        unit = unit or parse_unit(settled(spelt, bare, NOWHERE)).si
    bare = bare.lower()
    if not (axis := _AXIS.search(bare)) or re.search(r"angular.?acc", bare):
        return ""
    by_unit = (each for each, (si, _) in _QUANTITIES.items() if unit and same_dimension(unit, si))
    by_name = (each for each, (_, words) in _QUANTITIES.items() if not unit and re.search(words, bare))
    quantity = next(chain(by_unit, by_name), "")
    return quantity and f"{quantity}.{axis[1] or axis[2]}"


def _chosen(log: Log, asked: list[str]) -> list[str]:
    names = []
    for name in asked:
        inside = [] if name in log.names else [each for each in log.names if each.startswith(name)]
        names += [each for each in inside if _channel(each)] or inside or [name]
    if not (names := names or [each for each in log.names if _channel(each)] or log.names):
        raise InputError("this holds no signal but the time.", Source(str(log.path)))
    return list(dict.fromkeys(names))


def _noise(signal: Signal, source: Source, warnings: list[str]) -> SignalNoise:
    name, values, steps = signal.name, signal.values, np.diff(signal.times)
    interval = float(steps[steps <= GAP * signal.interval].mean())
    if steps.max() > GAP * signal.interval:
        warnings.append(f"the log has gaps of up to {steps.max():.3g} s. The samples on either side are joined.")
    duration, channel = interval * len(values), _channel(name, signal.unit)
    counts, variances = allan_variance(values)
    times, model, precision = counts * interval, Fit(0, 0, inf), 0.0
    if np.ptp(values) <= 1e-12 * max(np.abs(values).max(), 1e-3):
        warnings.append(f"{name} never changes, so it shows no noise.")
    else:
        first = _past_the_filter(counts, variances)
        model, precision = fit(times[first:], variances[first:], duration, first > 0), _step(values)
        misses = np.abs(np.log(np.maximum(variances, 1e-300) / model.variance(times)))
        worst = (misses - 4 * uncertainty(times, duration))[first:].max()
        if worst > _UNEXPLAINED:
            remedy = "Was it at rest, and free of vibration? Choose a still part with --from and --to."
            raise InputError(f"white noise and a drift do not explain {name!r}. {remedy}", source)
        if worst > _ROUGH:
            warnings.append(f"white noise and a drift match the Allan deviation of {name} only to a factor of 2.")
        elif first:
            warnings.append(
                f"{name} is filtered. Its stddev matches its averages over {times[first]:.2g} s and longer."
            )
    variance = model.density**2 / interval
    if precision**2 > 4 * variance:
        warnings.append(f"{name} is rounded to {precision:.3g}, which hides most of its noise.")
    return SignalNoise(
        mean=float(values.mean()) if channel.startswith("angular") else 0.0,
        stddev=sqrt(max(variance - precision**2 / 12, 0)),  # the simulated sensor's rounding puts that share back
        dynamic_bias_stddev=model.drift,
        dynamic_bias_correlation_time=min(model.correlation_time, 10 * duration) if model.drift else 0.0,
        precision=precision,
        channel=channel,
        unit=signal.unit or (_QUANTITIES[channel.partition(".")[0]][0] if channel else ""),
        rate=1 / interval,
        density=model.density,
        bias_instability=sqrt(variances.min()) / _FLAT_TO_INSTABILITY,
        averaging_times=times,
        allan_deviation=np.sqrt(variances),
        fitted_deviation=np.sqrt(model.variance(times)),
    )


def _past_the_filter(counts: np.ndarray, variances: Array) -> int:
    """Return the first point that a sensor's own low-pass filter leaves alone: from there, it falls as white noise."""
    levels = variances * counts
    for index in np.flatnonzero(counts <= min(64, counts[-1] / 8)):
        if levels[np.searchsorted(counts, 2 * counts[index])] < 1.12 * levels[index]:
            return int(index) if levels[index] > 1.3 * levels[0] else 0
    return 0


def _step(values: Array) -> float:
    """Return the step to which readings are rounded, if it is coarse enough to matter."""
    gaps = np.diff(np.unique(values))
    steps = np.rint(gaps / gaps.min()) if gaps.min() > 0.05 * np.diff(values).std() else None
    if steps is None or len(gaps) > len(values) / 4:
        return 0.0
    step = float(gaps[steps <= 2].sum() / steps[steps <= 2].sum())
    return step if np.abs(gaps - steps * step)[steps <= 4].max() < 0.2 * step else 0.0


def _still_part(signal: Signal, source: Source, warnings: list[str]) -> Signal:
    """Return the longest part of a signal in which it never varies far more than it usually does."""
    count = len(signal.values)
    length = max(count // 200, 25)
    spreads = signal.values[: count // length * length].reshape(-1, length).std(axis=1)
    restless = np.flatnonzero(spreads > 4 * np.median(spreads))
    if not len(restless) or np.median(spreads) == 0:
        return signal
    # A motion's faint beginning and end lie in the blocks next to it.
    firsts, lasts = np.r_[0, (restless + 2) * length], np.r_[(restless - 1) * length, count]
    longest = int(np.argmax(lasts - firsts))
    kept = slice(firsts[longest], lasts[longest])
    fault = f"{signal.name} does not look at rest at {signal.times[restless[0] * length]:.4g} s"
    if kept.stop - kept.start < FEWEST_SAMPLES:
        raise InputError(f"{fault}, and never lies still for the {FEWEST_SAMPLES} samples that noise needs.", source)
    times = signal.times[kept]
    warnings.append(f"{fault}, so it is measured from {times[0]:.4g} to {times[-1]:.4g} s.")
    return replace(signal, times=times, values=signal.values[kept])
