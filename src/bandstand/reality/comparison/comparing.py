"""`compare`: pairs the signals of two logs, aligns them, and measures their differences."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf, isfinite, log10
from pathlib import Path

import numpy as np

from bandstand.reality.comparison.coverage import Recorded, coverage
from bandstand.reality.comparison.differences import PathError, ResponseError, SignalError
from bandstand.reality.comparison.frequency_response import Pair, find_chirp, response_error
from bandstand.reality.comparison.metrics import hides_lag, signal_error, unit_warning
from bandstand.reality.comparison.paths import FRAMES, PathNames, key_of, path_error, path_names, path_prefixes
from bandstand.reality.comparison.results import Comparison
from bandstand.reality.comparison.time_alignment import Overlap, best_offset
from bandstand.reality.logs import Log, Signal, read_log
from bandstand.reality.logs.units import same_dimension
from bandstand.support.arguments import bounded
from bandstand.support.errors import InputError, suggest
from bandstand.support.phrases import first_few

Names = Mapping[str, str] | Iterable[str] | str
"""Names that both logs use, or the real log's name for each of the simulated one's."""

ALIGNMENTS = ("auto", "clock", "start", "signal")
_CALENDAR = 3e8
"""A clock that reads more seconds than these ten years tells the date."""
_SLOWER = {3: "milliseconds", 6: "microseconds", 9: "nanoseconds"}


def compare(
    simulated: Log | str | Path,
    real: Log | str | Path,
    *,
    signals: Names = (),
    paths: Names = (),
    chirp: str | tuple[str, str] | None = None,
    align: str | float = "auto",
    frame: str = "none",
    start: float = 0.0,
    end: float = inf,
    rpe_interval: float = 1.0,
) -> Comparison:
    """Align two logs in time and frame, and measure how they differ.

    Args:
        simulated, real: Each is a `Log`, or a file that `read_log` takes.
        signals, paths: What to compare: names that both logs use, or the real log's name for each simulated one. If
            neither is given, all that the two logs name alike. A path is its columns, as in ``x,y,yaw``, or what their
            names begin with, as in ``/odom``.
        chirp: The input that sweeps in frequency, or its name in each log. By default one is looked for.
        align: ``clock`` believes both clocks, ``start`` lets the logs start together, and ``signal`` slides them to
            where they agree best. A number is what the real clock reads when the simulated one reads 0. ``auto`` is
            ``start`` if only one log tells the date, and otherwise ``clock``. That ``start`` is a guess,
            on which no threshold is met.
        frame: ``none`` leaves a path where it is, ``start`` puts the first poses together, and ``fit`` moves it rigidly
            to where it fits best. ``auto`` is ``start`` for a path with orientations, and otherwise ``fit``.
        start, end: The part to compare, in seconds from where the logs begin to overlap.
        rpe_interval: The seconds over which relative pose error is taken.

    Returns:
        The errors of each signal, path and frequency response, in SI units.

    Raises:
        InputError: The logs share no signal or no time, or a signal measures another quantity in each.
    """
    _check(align, frame, start, end, rpe_interval)
    logs = tuple(each if isinstance(each, Log) else read_log(each) for each in (simulated, real))
    warnings: list[str] = []
    named, routes, missing = _choose(logs, _mapping(signals), _mapping(paths), warnings)
    inputs = dict([(chirp, chirp) if isinstance(chirp, str) else chirp]) if chirp else {}
    wanted = [list(inputs | named), list((inputs | named).values())]
    for route in routes.values():
        wanted = [[*names, *each.all] for names, each in zip(wanted, route, strict=True)]
    ours, theirs = (dict(zip(names, log.signals(names), strict=True)) for log, names in zip(logs, wanted, strict=True))
    alike = [*named.items(), *(each for a, b in routes.values() for each in zip(a.position, b.position, strict=False))]
    for a, b in alike:
        _refuse_unlike(ours[a], theirs[b])
    guessed = align == "auto" and (logs[0].start > _CALENDAR) != (logs[1].start > _CALENDAR)
    if guessed:
        warnings.append(
            "only one log tells the date, so the two are taken to start together. --align chooses otherwise."
        )
    offset = _offset("start" if guessed else align, logs, [(ours[a], theirs[b]) for a, b in alike])
    theirs = {name: replace(each, times=each.times - offset) for name, each in theirs.items()}

    def recorded(own: Iterable[str], other: Iterable[str]) -> tuple[Recorded, Recorded]:
        return (
            Recorded([ours[each] for each in own], [logs[0].row_times(each) for each in own]),
            Recorded([theirs[each] for each in other], [logs[1].row_times(each) - offset for each in other]),
        )

    overlap = _overlap(recorded(ours, theirs), offset, start, end, warnings)

    pairs = {name: (ours[name], theirs[other]) for name, other in (inputs | named).items()}
    errors = {name: signal_error(name, *pairs[name], overlap) for name in named}
    warnings += _doubts(errors, pairs, overlap)
    path_errors = {}
    for name, route in routes.items():
        parts = [ours[each] for each in route[0].all], [theirs[each] for each in route[1].all]
        path_errors[name], moved = path_error(name, route, parts, overlap, frame, rpe_interval)
        for each in moved if frame != "none" else ():
            if each.name in named:
                errors[each.name] = signal_error(each.name, each, pairs[each.name][1], overlap)
        warnings += _apart(name, path_errors[name])
        if not any(each in named for each in route[0].position):
            axes = zip(parts[0][:2], parts[1], strict=False)
            warnings += filter(None, (unit_warning(a.name, signal_error(a.name, a, b, overlap)) for a, b in axes))
    responses = _responses(next(iter(inputs), None), pairs, overlap)
    members = {name: recorded([name], [other]) for name, other in named.items()}
    members |= {name: recorded(own.all, other.all) for name, (own, other) in routes.items()}
    covered = {name: coverage(*each, overlap, start, end) for name, each in members.items()}
    return Comparison(
        simulated=str(logs[0].path),
        real=str(logs[1].path),
        offset=offset,
        start=overlap.start,
        end=overlap.end,
        signals=errors,
        paths=path_errors,
        responses=responses,
        shortfalls={name: each.shortfall for name, each in covered.items() if each.shortfall},
        unmatched={name: each.unmatched for name, each in covered.items() if each.unmatched},
        too_few={name: each.samples for name, each in covered.items() if each.samples},
        missing=missing,
        unmeasured=list(_unmeasured(errors, path_errors, responses, routes)),
        offset_guessed=guessed,
        warnings=warnings,
        findings=list(dict.fromkeys(each for log in logs for each in log.findings)),
    )


def _doubts(errors: Mapping[str, SignalError], pairs: Mapping[str, Pair], overlap: Overlap) -> Iterator[str]:
    yield from filter(None, (unit_warning(name, each) for name, each in errors.items()))
    for name, each in errors.items():
        if np.ptp(each.times) + 2 * max(one.interval for one in pairs[name]) < 0.8 * (overlap.end - overlap.start):
            span = f"from {each.times[0]:.6g} to {each.times[-1]:.6g} s"
            yield f"{name} is compared only {span}. One log lacks the rest of it."


def _apart(name: str, path: PathError) -> Iterator[str]:
    """Yield a warning if a path's error is there from its first point, as it is between two frames."""
    distance = float(np.linalg.norm(path.simulated[0] - path.real[0]))
    if path.frame == "none" and distance > max(path.ape / 2, 0.02 * path.length, 1e-3):
        yield (
            f"the simulated {name} starts {distance:.3g} m from the real one. If the logs have different frames, give "
            "--frame start or --frame fit."
        )


def _unmeasured(
    signals: Mapping[str, SignalError],
    paths: Mapping[str, PathError],
    responses: Mapping[str, ResponseError],
    routes: Mapping[str, tuple[PathNames, PathNames]],
) -> Iterator[str]:
    """Yield each figure that the real log has the makings of, and that the simulated one keeps from being measured."""
    yield from (f"{name}.lag" for name, each in signals.items() if hides_lag(each))
    for name, path in paths.items():
        if routes[name][1].orientation and path.ape_rotation is None:
            yield from (f"{name}.ape_rotation", f"{name}.rpe_rotation")
    for name, each in signals.items() if responses else ():
        if name not in responses and np.ptp(each.real) and not np.ptp(each.simulated):
            yield from (f"{name}.gain_error", f"{name}.phase_error")


def _responses(chirp: str | None, pairs: dict[str, Pair], overlap: Overlap) -> dict[str, ResponseError]:
    """Compare how the other signals respond to the chirp that is named, or else to one that is found."""
    swept = chirp or find_chirp(pairs)
    if chirp is not None and len(pairs) < 2:
        raise InputError(f"{swept!r} is the chirp, and no other signal is compared that could respond to it.")
    return {
        name: found
        for name, pair in pairs.items()
        if swept and name != swept and (found := response_error(swept, pairs[swept], pair, overlap))
    }


def _check(align: str | float, frame: str, start: float, end: float, interval: float) -> None:
    if align not in ALIGNMENTS and (isinstance(align, str) or not isfinite(align)):
        raise InputError(f"cannot align by {align!r}. {suggest(str(align), ALIGNMENTS)} Or give a number of seconds.")
    if frame not in FRAMES:
        raise InputError(f"cannot align frames by {frame!r}. {suggest(frame, FRAMES)}")
    if not 0 <= start < end:
        raise InputError(f"the start, {start:g} s, must be 0 or more and come before the end, {end:g} s.")
    bounded(interval, "the interval of the relative pose error", above=0, infinite=True)


def _mapping(names: Names) -> dict[str, str]:
    if isinstance(names, Mapping):
        return dict(names)
    return {name: name for name in ([names] if isinstance(names, str) else names)}


def _choose(
    logs: Sequence[Log], signals: dict[str, str], paths: dict[str, str], warnings: list[str]
) -> tuple[dict[str, str], dict[str, tuple[PathNames, PathNames]], list[str]]:
    """Return the signals and the paths to compare, and the real signals that are wanted and have no simulated one.

    A quaternion counts as part of its path, and not as four signals.
    """
    if signals or paths:
        routes = {name: (path_names(logs[0], name), path_names(logs[1], other)) for name, other in paths.items()}
        flat = [real for name, (own, real) in routes.items() if "," not in name and len(own.position) == 2]
        heights = logs[1].signals(height for each in flat for height in each.position[2:])
        return signals, routes, [each.name for each in heights if np.ptp(each.values)]
    ours, theirs = (log.fields for log in logs)
    keys = {key_of(name): name for name in theirs}
    partners = {name: name if name in theirs else keys.get(key_of(name), "") for name in ours}
    # Numbers in one log and none in the other, as after a run that diverged, must not pass in silence.
    signals = {name: other for name, other in partners.items() if other and (ours[name] or theirs[other])}
    if not signals:
        held = " ".join(f"{log.path.name} has {_listed(log.names)}." for log in logs)
        raise InputError(f"the two logs name no signal alike. {held} Pair them, as in --signal SIM=REAL.")
    for which, log, paired in (("simulated", logs[0], set(signals)), ("real", logs[1], set(signals.values()))):
        if alone := [name for name in log.names if name not in paired]:
            warnings.append(f"not compared, since only the {which} log has them: {_listed(alone)}.")
    routes = {
        name: (path_names(logs[0], each), path_names(logs[1], each)) for name, each in path_prefixes(signals).items()
    }
    missing = [name for name in logs[1].names if name not in signals.values()]
    turning = {name for route, _ in routes.values() if len(route.orientation) == 4 for name in route.orientation}
    return {name: other for name, other in signals.items() if name not in turning}, routes, missing


def _listed(names: Sequence[str]) -> str:
    return first_few([repr(name) for name in names], 6) or "no columns of numbers"


def _offset(align: str | float, logs: Sequence[Log], pairs: list[Pair]) -> float:
    if not isinstance(align, str):
        return float(align)
    if align == "signal":
        if (offset := best_offset(pairs)) is None:
            raise InputError("the signals do not fix an offset: they differ in shape, or never change. Align by start.")
        return offset
    return logs[1].start - logs[0].start if align == "start" else 0.0


def _overlap(sides: Sequence[Recorded], offset: float, start: float, end: float, warnings: list[str]) -> Overlap:
    """Return the time to compare. It begins with the first row that the logs share, even if that holds no number."""
    ours, theirs = (each.signals for each in sides)
    spans = [Overlap(side.span.start, max(each.times[-1] for each in side.signals)) for side in sides]
    first, last = float(max(span.start for span in spans)), float(min(span.end for span in spans))
    lengths = [span.end - span.start for span in spans]
    unit = ""
    longer, intervals = int(lengths[1] > lengths[0]), [each[0].interval for each in (ours, theirs)]
    if min(*lengths, *intervals) > 0:
        ratios = [log10(each[longer] / each[1 - longer]) for each in (lengths, intervals)]
        for decades in (each for each in ratios if min(ratios) > 1 and abs(each - round(each)) < 0.35):
            if round(decades) in _SLOWER:
                which = ("simulated", "real")[longer]
                unit = f"the times of the {which} log look like {_SLOWER[round(decades)]}: give their unit."
    if last <= first:
        advice = unit.capitalize() or "If their clocks differ, use --align start or --align signal."
        raise InputError(
            f"the logs do not overlap in time: the simulated one runs from {spans[0].start:.15g} to "
            f"{spans[0].end:.15g} s, and the real one from {spans[1].start + offset:.15g} to "
            f"{spans[1].end + offset:.15g} s. {advice}"
        )
    if first + start >= last:
        raise InputError(f"the logs overlap for {last - first:g} s, which ends before the start, {start:g} s.")
    if inf > end > 1.01 * (last - first) + 2 * max(each.interval for each in (*ours, *theirs)):
        raise InputError(f"the logs overlap for only {last - first:g} s, which falls short of the end, {end:g} s.")
    overlap = Overlap(first + start, min(last, first + end))
    if unit or (end == inf and last - first < max(lengths) / 2):
        warnings.append(unit or f"the logs overlap for only {last - first:.4g} s of {max(lengths):.4g} s.")
    for name, side in (("simulated", ours), ("real", theirs)):
        gaps = max(
            (np.clip(each.gaps(), *overlap).reshape(-1, 2) for each in side), key=lambda each: np.diff(each).sum()
        )
        if lost := float(np.diff(gaps).sum()):
            warnings.append(f"the {name} log has gaps of {lost:.3g} s in all, which are left out.")
    return overlap


def _refuse_unlike(simulated: Signal, real: Signal) -> None:
    if not same_dimension(simulated.unit, real.unit):
        raise InputError(
            f"the simulated {simulated.name!r} is in {simulated.unit} and the real {real.name!r} in {real.unit}, so "
            "they cannot be compared. Give the true unit with --unit, or choose other signals with --signal."
        )
