"""Reads the logs that a calibration names into runs: each channel's samples, on a clock that starts at zero."""

import glob
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandstand.formats.documents import Entry
from bandstand.geometry.pose import Array
from bandstand.reality.calibration.channels import Channels, LoggedChannel
from bandstand.reality.calibration.spec import CalibrationSpec, Column, Logs, logs_of
from bandstand.reality.logs import Log, Signal, read_log, read_runs
from bandstand.reality.logs.units import same_dimension, split_unit
from bandstand.support.errors import Findings, InputError, Source, suggest

_FLAG = re.compile(r"--(time|rate|decimal|separator)\b")
_RANGE = re.compile(r"(\d+)\s*(?:-|–|\.\.)\s*(\d+)")
_BRIDGED = 0.01
"""A gap is bridged if what that may miss is worth no more than so many seconds of the input's usual size."""
_FEWEST_IN_A_PART = 10


class ChannelSamples(NamedTuple):
    """One channel's logged values, at times in seconds."""

    times: Array
    values: Array
    """A row for each time."""


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    """One experiment in the logs, of which the part from `start` to `end`, in seconds, is used."""

    name: str
    series: dict[Column, ChannelSamples]
    """Whole, so that inputs from before the start are there for a delay to use."""
    start: float
    end: float
    files: tuple[Path, ...]
    digest: str
    """Of the outputs, by which a copy under another name is known."""
    source: Source


class RunReader:
    """Reads each file once, however many runs it has."""

    def __init__(self, spec: CalibrationSpec, channels: Channels, findings: Findings) -> None:
        self._spec, self._channels, self._findings = spec, channels, findings
        self._files: dict[Path, dict[str, Log]] = {}
        columns = [each.column for each in channels.all()]
        self._units = {**spec.units, **{name: each.unit for each in columns if each.unit for name in each.column}}

    def runs(self, entries: Sequence[Entry]) -> list[Run]:
        """Return the runs that the entries of ``fit`` or ``validate`` name."""
        try:
            return self._runs(entries)
        except InputError as error:  # a log's remedies are worded as flags, which here are keys
            message = error.message.replace("--unit NAME=UNIT", "units: {NAME: UNIT}")
            raise InputError(_FLAG.sub(r"\1:", message), error.source) from None

    def _runs(self, entries: Sequence[Entry]) -> list[Run]:
        found = []
        for logs in map(logs_of, entries):
            if not logs.file:
                raise InputError("this run names no file.", logs.source)
            for files in [logs.file] if len(logs.file) > 1 else [(each,) for each in self._matching(logs)]:
                tables = [self._open(file, logs.source, alone=len(files) == 1) for file in files]
                for label in self._chosen(logs, tables):
                    found += self._parts(files, label, [table[label] for table in tables], logs)
        return found

    def _matching(self, logs: Logs) -> list[Path]:
        path, folder = logs.file[0], Path(logs.source.file).parent
        if path.exists() or not set("*?[") & set(str(path)):
            return [path]
        pattern = path.relative_to(folder) if path.is_relative_to(folder) else path
        if not (names := sorted(glob.glob(str(pattern), root_dir=folder))):  # noqa: PTH207  # Path.glob refuses a root
            raise InputError(f"no file matches {str(path)!r}.", logs.source)
        return [folder / name for name in names]

    def _open(self, file: Path, source: Source, *, alone: bool) -> dict[str, Log]:
        if not file.exists():
            beside = sorted(each.name for each in file.parent.glob(f"*{glob.escape(file.suffix)}"))
            raise InputError(
                f"there is no log {str(file)!r}. {suggest(file.name, beside) if beside else ''}".strip(), source
            )
        if file not in self._files:
            spec = self._spec
            how: dict[str, Any] = {"time": spec.time, "rate": spec.rate, "decimal": spec.decimal}
            how |= {"separator": spec.separator, "units": self._units}
            if not alone:  # it has only some of the columns that are given units
                how["units"] = {}
                own = {*read_log(file, **how).names, spec.time}
                how["units"] = {name: unit for name, unit in self._units.items() if name in own}
            self._files[file] = (
                read_runs(file, spec.run_column, **how) if spec.run_column else {"": read_log(file, **how)}
            )
        return self._files[file]

    def _chosen(self, logs: Logs, tables: list[dict[str, Log]]) -> Iterator[str]:
        labels = [label for label in tables[0] if all(label in table for table in tables)]
        if logs.runs and not self._spec.run_column:
            raise InputError("to choose runs, give 'run_column': the column that tells them apart.", logs.source)
        if not labels:
            raise InputError("these logs have no run in common.", logs.source)
        if not logs.runs:
            yield from labels
        for wanted in logs.runs:
            matches = [wanted] if wanted in labels else []
            if not matches and (ends := _RANGE.fullmatch(wanted)):
                matches = [each for each in labels if each.isdecimal() and int(ends[1]) <= int(each) <= int(ends[2])]
            if not matches:
                raise InputError(f"{logs.file[0].name} has no run {wanted!r}. {suggest(wanted, labels)}", logs.source)
            yield from matches

    def _parts(self, files: tuple[Path, ...], label: str, logs: list[Log], chosen: Logs) -> list[Run]:
        """Return one run or, where an input has gaps that could hide much, a run for each part between those."""
        name = " + ".join(file.name for file in files) + (f", run {label}" if label else "")
        channels = self._channels
        signals = self._signals(logs)
        zero = min(each.times[0] for each in signals.values())
        series = {each.column: _series(each, signals, zero) for each in channels.all()}
        # A command that is sent now and then holds from one message to the next, and before the first there is none.
        steady = [each for each in (*channels.inputs, *channels.outputs) if each.owner or each in channels.outputs]
        latest = max(steady, key=lambda each: series[each.column].times[0])
        earliest = min(steady, key=lambda each: series[each.column].times[-1])
        first, last = series[latest.column].times[0], series[earliest.column].times[-1]
        for each in channels.inputs:
            if each not in steady and series[each.column].times[0] >= last:
                latest, first = each, series[each.column].times[0]
        if first >= last:
            ends, begins = (repr(each.column.column[0]) for each in (earliest, latest))
            fault = f"{ends} ends at {zero + last:.3f} s, and {begins} begins at {zero + first:.3f} s"
            fault = f"its signals do not overlap in time: {fault}" if ends != begins else f"{ends} has one sample"
            raise InputError(f"{name} cannot be replayed, since {fault}.", chosen.source)
        start, end = float(max(first, chosen.start)), float(min(last, chosen.end))
        if start >= end:
            raise InputError(f"{name} lasts {last:g} s, and 'from' and 'to' leave nothing of it.", chosen.source)
        digest = hashlib.sha256(b"".join(series[each.column].values.tobytes() for each in steady)).hexdigest()
        run, cuts = Run(name, series, start, end, files, digest, chosen.source), list[tuple[float, float]]()
        for each in (each for each in channels.inputs if each in steady and each.column.between != "hold"):
            column = each.column.column[0]
            gaps = [(a - zero, b - zero) for a, b in signals[column].gaps() if start < b - zero and a - zero < end]
            if not gaps:
                continue
            wide = [gap for gap in gaps if _hides_much(series[each.column], gap[1] - gap[0])]
            fault = (
                f"the input {column!r} has a gap from {(wide or gaps)[0][0]:g} to {(wide or gaps)[0][1]:g} s of {name}"
            )
            fault += f", and {len(gaps) - 1} more." if gaps[1:] else "."
            if wide and not all(one.of_joint and one.quantity == "position" for one in channels.outputs):
                remedy = "List the parts on either side with 'from' and 'to', or give 'between: hold' if it was held."
                raise InputError(f"{fault} {remedy}", chosen.source)
            done = "The replay starts again from the log after it." if wide else "It is short, and is bridged."
            self._findings.approximated(Source(str(files[0])), f"{fault} {done}")
            cuts += wide
        return _between_gaps(run, cuts, channels) if cuts else [run]

    def _signals(self, logs: list[Log]) -> dict[str, Signal]:
        names = list(dict.fromkeys(name for each in self._channels.all() for name in each.column.column))
        homes = dict.fromkeys(names, logs[0])
        for name in names if logs[1:] else ():
            having = [log for log in logs if name in log.names or name in (split_unit(each)[0] for each in log.names)]
            if not having:
                hint = suggest(name, [each for log in logs for each in log.names])
                raise InputError(f"no log of this run has the column {name!r}. {hint}", Source(str(logs[0].path)))
            homes[name] = having[0]
        signals: dict[str, Signal] = {}
        for log in logs:
            own = [name for name in names if homes[name] is log]
            signals |= dict(zip(own, log.signals(own), strict=True))
            self._findings.extend(log.findings)
        return signals


def refuse_overlap(fitted: Sequence[Run], held_out: Sequence[Run]) -> None:
    """Refuse data that is listed twice, or is both fitted and held out, even under another name."""
    by_digest: dict[str, list[Run]] = {}
    for run in (*fitted, *held_out):
        for other in by_digest.setdefault(run.digest, []):
            if max(run.start, other.start) < min(run.end, other.end):
                same = run.name if run.name == other.name else f"{run.name} has the same data as {other.name}, so it"
                if other in fitted and run in held_out:
                    reason = "Validation has to be on data that the fit never saw."
                    raise InputError(f"{same} is used for both fitting and validation. {reason}", run.source)
                raise InputError(f"{same} is listed twice. Remove one.", run.source)
        by_digest[run.digest].append(run)


def _hides_much(series: ChannelSamples, length: float) -> bool:
    """Tell whether bridging a gap would err much, by how far such a bridge misses the samples that are there."""
    times, values = series.times, series.values[:, 0]
    before, after = (np.interp(times + side * length / 2, times, values) for side in (-1, 1))
    return bool(np.std(values - (before + after) / 2) * length > _BRIDGED * np.std(values))


def _between_gaps(run: Run, gaps: Sequence[tuple[float, float]], channels: Channels) -> list[Run]:
    """Each part keeps only its own samples, so that its initial state is not estimated across a gap."""
    parts, start, inputs = [], run.start, {each.column for each in channels.inputs}
    for begins, ends in sorted([*gaps, (run.end, run.end)]):
        end, series = min(begins, run.end), dict(run.series)
        for column in series.keys() - inputs:
            times, values = series[column]
            kept = (times >= start) & (times <= end)
            series[column] = ChannelSamples(times[kept], values[kept])
        if min(len(each.times) for each in series.values()) >= _FEWEST_IN_A_PART:
            parts.append(replace(run, series=series, start=start, end=end))
        start = max(start, ends)
    if not parts:
        raise InputError(f"the gaps in its inputs leave too little of {run.name} to replay.", run.source)
    return parts


def _series(channel: LoggedChannel, signals: dict[str, Signal], zero: float) -> ChannelSamples:
    column = channel.column
    parts = [signals[name] for name in column.column]
    for part in parts if column.scale == 1 else ():
        if not same_dimension(part.unit, channel.unit):
            fault = f"{part.name!r} is in {part.unit}, and {channel.name!r} in {channel.unit}"
            raise InputError(f"{fault}. Give the column's true 'unit', or a 'scale' that converts it.", column.source)
    times = parts[0].times
    for part in parts[1:]:
        times = np.intersect1d(times, part.times)
    times = times if len(times) > 1 else parts[0].times
    logged = [
        np.interp(times, part.times, np.cumsum(part.values) if column.accumulate else part.values) for part in parts
    ]
    values = column.offset + column.scale * np.column_stack(logged)
    if channel.quantity == "orientation" and channel.components:
        lengths = np.linalg.norm(values, axis=1, keepdims=True)
        if np.abs(lengths - 1).max() > 0.1:
            raise InputError(
                f"the columns of {channel.name!r} are not a unit quaternion, as w, x, y, z.", column.source
            )
        flips = np.cumprod(np.r_[1.0, np.where(np.sum(values[1:] * values[:-1], axis=1) < 0, -1.0, 1.0)])
        values *= flips[:, None] / lengths
    elif channel.unit == "rad" and np.abs(values).max() < 2 * np.pi + 0.1:
        values = np.unwrap(values, axis=0, discont=1.5 * np.pi)
    return ChannelSamples(times - zero, values)
