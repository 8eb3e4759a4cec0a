"""Speeds that change within limits, planned once for each command as profiles that the engine follows by itself."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from math import comb, copysign, exp, factorial, inf, isinf, sqrt

from bandstand.physics.commands import Profile

AT_REST = Profile((0.0,), ((0.0,),))

_SAMPLES = 16
"""Into how many straight lines `sampled_map` cuts each part of a ramp."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RampLimits:
    """The least and greatest velocity, acceleration and jerk. Each pair has zero between its two."""

    velocity: tuple[float, float] = (-inf, inf)
    acceleration: tuple[float, float] = (-inf, inf)
    jerk: tuple[float, float] = (-inf, inf)


def ramp(previous: Profile, now: float, target: float, limits: RampLimits) -> Profile:
    """Plan the quickest change from where `previous` is now to a steady `target`.

    With a limit on jerk it is an S-curve: the acceleration rises to a peak, holds there, and falls to zero.
    """
    target = min(max(target, limits.velocity[0]), limits.velocity[1])
    velocity, acceleration, *_ = *_piece_from(previous, now), 0.0
    easing = _magnitude(limits.jerk, -acceleration)
    coasting = acceleration * abs(acceleration) / (2 * easing) if easing else 0.0
    sign = copysign(1.0, target - velocity - coasting)
    change, first = sign * (target - velocity), sign * acceleration
    most, rise, fall = (
        _magnitude(limits.acceleration, sign),
        _magnitude(limits.jerk, sign),
        _magnitude(limits.jerk, -sign),
    )
    if not (most and rise and fall):
        return Profile((now,), ((velocity,),))
    # Rising from `first` to a peak p and falling to zero changes the speed by (p² − first²) / 2 rise + p² / 2 fall.
    slowness = 1 / (2 * rise) + 1 / (2 * fall)
    peak = min(most, sqrt(max(change + first**2 / (2 * rise), 0.0) / slowness) if slowness else inf)
    if isinf(peak) or peak == 0:
        return Profile((now,), ((target,),))
    hold = (change + first**2 / (2 * rise) - peak**2 * slowness) / peak
    starts, pieces = [], []
    for duration, slope, jerk in (((peak - first) / rise, first, rise), (hold, peak, 0.0), (peak / fall, peak, -fall)):
        if duration > 1e-12:
            starts.append(now)
            pieces.append((velocity, sign * slope, sign * jerk / 2))
            now, velocity = now + duration, velocity + sign * (slope + jerk * duration / 2) * duration
    return Profile((*starts, now), (*pieces, (target,)))


def timed_out(plan: Profile, deadline: float, limits: RampLimits) -> Profile:
    """Follow a plan until a deadline, and from there come to rest within the limits."""
    if isinf(deadline):
        return plan
    kept = bisect_left(plan.starts, deadline)
    stop = ramp(plan, deadline, 0.0, replace(limits, velocity=(-inf, inf)))
    return Profile(plan.starts[:kept] + stop.starts, plan.pieces[:kept] + stop.pieces)


def linear_map(function: Callable[..., Sequence[float]], *plans: Profile) -> list[Profile]:
    """Return exactly what a linear function, such as a vehicle's `wheels`, makes of some profiles."""
    starts, pieces = _common_starts(plans), []
    for start in starts:
        powers = zip_longest(*[_piece_from(plan, start) for plan in plans], fillvalue=0.0)
        pieces.append(zip(*[function(*coefficients) for coefficients in powers], strict=True))
    return [Profile(starts, each) for each in zip(*pieces, strict=True)]


def sampled_map(function: Callable[..., Sequence[float]], *plans: Profile) -> list[Profile]:
    """Return what any function makes of some profiles: exactly where they are steady, elsewhere in straight lines."""
    breaks, starts = _common_starts(plans), []
    pieces: list[list[tuple[float, ...]]] = []
    for start, end in zip(breaks, (*breaks[1:], inf), strict=True):
        if isinf(end) or all(not any(_piece_from(plan, start)[1:]) for plan in plans):
            starts.append(start)
            pieces.append([(value,) for value in function(*[plan.at(start) for plan in plans])])
            continue
        span = (end - start) / _SAMPLES
        times = [start + (index + 0.5) * span for index in range(_SAMPLES)]
        # Each line goes through two points inside its span, since the function may jump at either end of a ramp.
        for middle in times:
            early, late = (function(*[plan.at(middle + side * span / 4) for plan in plans]) for side in (-1, 1))
            starts.append(middle - span / 2)
            pieces.append([((3 * a - b) / 2, 2 * (b - a) / span) for a, b in zip(early, late, strict=True)])
    return [Profile(tuple(starts), each) for each in zip(*pieces, strict=True)]


def lagged(goal: Profile, now: float, value: float, gain: float) -> Profile:
    """Return the solution of dx/dt = gain × (goal − x) from a value.

    Along a piece g it is g − g' / gain + g'' / gain² − … + c exp(−gain t). The exponential is cut into Taylor series.
    """
    first = bisect_right(goal.starts, now)
    breaks = [now, *map(float, goal.starts[first:])]
    decay = [(-gain) ** power / factorial(power) for power in range(6)]
    starts, pieces = [], []
    for start, end, piece in zip(
        breaks, (*breaks[1:], inf), (_piece_from(goal, now), *goal.pieces[first:]), strict=True
    ):
        steady = list(map(float, piece))
        for power in range(len(steady) - 1, 0, -1):
            steady[power - 1] -= power * steady[power] / gain
        error, elapsed = value - steady[0], 0.0
        while start + elapsed < end:
            left = error * exp(-gain * elapsed)
            series = [left * each for each in decay] if abs(left) > 1e-6 else []
            starts.append(start + elapsed)
            pieces.append(tuple(map(sum, zip_longest(series, _shifted(steady, elapsed), fillvalue=0.0))))
            elapsed += 0.5 / gain if series else inf
        if not isinf(end):
            value = Profile((start,), (tuple(steady),)).at(end) + error * exp(-gain * (end - start))
    return Profile(tuple(starts), tuple(pieces))


def integral(plan: Profile, start: float, end: float) -> float:
    """Return the distance that a plan of speeds covers between two times."""
    breaks = [start, *(each for each in plan.starts if start < each < end), end]
    return sum(
        coefficient * (later - earlier) ** (power + 1) / (power + 1)
        for earlier, later in pairwise(breaks)
        for power, coefficient in enumerate(_piece_from(plan, earlier))
    )


def _common_starts(plans: Sequence[Profile]) -> tuple[float, ...]:
    first = max(plan.starts[0] for plan in plans)
    return tuple(sorted({start for plan in plans for start in plan.starts if start >= first}))


def _piece_from(profile: Profile, time: float) -> tuple[float, ...]:
    """Return the piece in force at a time, as a polynomial of the time since then."""
    index = max(bisect_right(profile.starts, time) - 1, 0)
    return _shifted(profile.pieces[index], max(time - profile.starts[index], 0.0))


def _shifted(piece: Sequence[float], shift: float) -> tuple[float, ...]:
    """Return a polynomial of t as one of t − `shift`."""
    if len(piece) == 1 or not shift:
        return tuple(piece)
    return tuple(sum(comb(n, k) * piece[n] * shift ** (n - k) for n in range(k, len(piece))) for k in range(len(piece)))


def _magnitude(bounds: tuple[float, float], direction: float) -> float:
    return bounds[1] if direction >= 0 else -bounds[0]
