"""Measures the error of one signal, and warns where a wrong unit or sign may be behind it."""

import re
from dataclasses import replace
from math import log, pi, tau

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.comparison.differences import SignalError
from bandstand.reality.comparison.time_alignment import Overlap, lag, shared_times
from bandstand.reality.logs import Signal
from bandstand.reality.logs.units import STANDARD_GRAVITY
from bandstand.support.errors import InputError

_HEADING = re.compile(r"(^|[^a-z])(yaw|roll|pitch|heading)$", re.IGNORECASE)
_ANGLE = re.compile(r"yaw|roll|pitch|heading|theta|phi|psi|angle|pos", re.IGNORECASE)
_NEGLIGIBLE = 1e-3
"""Signals that are both smaller than this may be noise alone, whose ratio means nothing."""
_FACTORS = (
    (180 / pi, "degrees", "radians"),
    (1e3, "millimetres (or other thousandths)", "metres"),
    (1e2, "centimetres", "metres"),
    (1e6, "millionths", "whole units"),
    (STANDARD_GRAVITY, "m/s²", "g"),
    (30 / pi, "rpm", "rad/s"),
    (tau, "radians", "turns"),
    (60, "rpm", "turns a second"),
    (25.4, "millimetres", "inches"),
    (1 / 0.0254, "inches", "metres"),
    (1 / 0.3048, "feet", "metres"),
    (3.6, "km/h", "m/s"),
)
"""A factor, the unit that gives the larger numbers, and the one that gives the smaller."""
_COMMONEST = (180 / pi, 1e3, 1e2, 1e6)


def rms(values: Array) -> float:
    """Return the root mean square, without overflow."""
    largest = float(np.abs(values).max())
    return largest and largest * float(np.sqrt(np.mean(np.square(values / largest))))


def signal_error(name: str, simulated: Signal, real: Signal, overlap: Overlap) -> SignalError:
    """Return how two signals differ, at the sparser one's times within the overlap."""
    times = shared_times([simulated, real], overlap)
    if not len(times):
        raise InputError(f"the two logs do not overlap in {name!r}: there is no time at which both have it.")
    simulated, real = _unwrapped(simulated, real, times[0])
    ours, theirs = simulated.at(times), real.at(times)
    errors = ours - theirs
    worst = int(np.argmax(np.abs(errors)))
    return SignalError(
        unit=real.unit or simulated.unit,
        rmse=rms(errors),
        max_error=float(abs(errors[worst])),
        max_error_time=float(times[worst]),
        bias=float(errors.mean()),
        lag=lag(simulated, real, Overlap(times[0], times[-1])),
        samples=len(times),
        times=times,
        simulated=ours,
        real=theirs,
    )


def hides_lag(error: SignalError) -> bool:
    """Tell whether a signal has no lag because the two differ too much, where the real one's shape would show one."""
    if error.lag is not None or error.samples < 4:
        return False
    times = error.times - error.times[0]
    shape = error.real - np.polyval(np.polyfit(times, error.real, 1), times)
    size = rms(shape)
    # What is left of a constant or a ramp is rounding, or noise that changes by more than its size at each sample.
    shaped = size > max(1e-6 * rms(error.real), rms(np.diff(shape)))
    return shaped and float(np.std(error.simulated - error.real)) > size / 2


def unit_warning(name: str, error: SignalError) -> str:
    """Return a warning if the two differ by a factor that looks like a unit, or in sign."""
    ours, theirs = error.simulated, error.real
    spreads = rms(ours - ours.mean()), rms(theirs - theirs.mean())
    varies = spreads[0] > 0.02 * rms(ours) and spreads[1] > 0.02 * rms(theirs)
    sizes = spreads if varies else (rms(ours), rms(theirs))
    if min(sizes) == 0 or max(sizes) < _NEGLIGIBLE:
        return ""
    shapes = [(each - varies * each.mean()) / size for each, size in zip((ours, theirs), sizes, strict=True)]
    likeness, ratio = float(np.mean(shapes[0] * shapes[1])), sizes[1] / sizes[0]
    larger, smaller = ("real", "simulated") if ratio > 1 else ("simulated", "real")
    ratio = max(ratio, 1 / ratio)
    factor, fine, coarse = min(_FACTORS, key=lambda each: abs(log(ratio / each[0])) / _tolerance(each[0]))
    alike = (
        abs(likeness) > 0.2 if factor in _COMMONEST else abs(likeness) > 0.8 and (varies or factor == STANDARD_GRAVITY)
    )
    if alike and abs(log(ratio / factor)) < _tolerance(factor):
        return (
            f"the {larger} {name} is {ratio:.4g} times the {smaller} one, which looks like a unit: {fine} against "
            f"{coarse}. If so, give the unit of the one that is not in SI."
        )
    if likeness < -0.9 and ratio < 1.5:
        return f"the real {name} is about the negative of the simulated one. One of its axes may be reversed."
    return ""


def _tolerance(factor: float) -> float:
    """The commonest slips are named even where the model is 25% off besides."""
    return 0.25 if factor in _COMMONEST else 0.04


def _unwrapped(simulated: Signal, real: Signal, start: float) -> tuple[Signal, Signal]:
    """Undo the jumps of an angle that is kept within one turn, and let the two start in the same turn."""
    if not any(each.unit == "rad" or (not each.unit and _ANGLE.search(each.name)) for each in (simulated, real)):
        return simulated, real
    turns = [_turn(each.values) for each in (simulated, real)]
    simulated, real = (
        replace(each, values=np.unwrap(each.values, period=turn)) if turn else each
        for each, turn in zip((simulated, real), turns, strict=True)
    )
    turn = max(turns) or (tau if _HEADING.search(simulated.name) else 0)
    apart = float(real.at(start) - simulated.at(start))
    if turn and abs(apart / turn - round(apart / turn)) < 0.1:
        simulated = replace(simulated, values=simulated.values + turn * round(apart / turn))
    return simulated, real


def _turn(values: Array) -> float:
    """Return 2π or 360 if some values span that much and jump from one end to the other, and otherwise 0."""
    jump, span = float(np.abs(np.diff(values)).max(initial=0)), float(np.ptp(values))
    return next((turn for turn in (tau, 360.0) if 0.85 * turn < jump <= span < 1.001 * turn), 0.0)
