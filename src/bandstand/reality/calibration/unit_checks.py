"""Warns of logs whose times or values look as if they were in other units than SI."""

from collections.abc import Iterator, Sequence

import numpy as np

from bandstand.reality.calibration.channels import Channels
from bandstand.reality.calibration.runs import Run
from bandstand.reality.calibration.spec import CalibrationSpec

_USUAL = {
    "rad": (4 * np.pi, "degrees", "deg"),
    "rad/s": (50.0, "degrees a second or rpm", "deg/s"),
    "m": (20.0, "millimetres", "mm"),
}
"""For an SI unit: the size beyond which a column is likelier to be in another, and that other."""


def slow_clock(spec: CalibrationSpec, runs: Sequence[Run]) -> Iterator[str]:
    """Yield a warning if the samples are a second or more apart, and the time has no unit.

    Milliseconds that are read as seconds make a fit take a thousand times as long, so this is said before it.
    """
    steps = [np.median(np.diff(each.times)) for each in runs[0].series.values() if len(each.times) > 1]
    name = spec.time or "time"
    if not spec.rate and name not in spec.units and min(steps, default=0) >= 1:
        fault = f"the samples of {runs[0].name} are {min(steps):g} s apart"
        yield f"{fault}. If its times are not in seconds, say so, as in units: {{{name}: ms}}."


def large_columns(channels: Channels, runs: Sequence[Run]) -> Iterator[str]:
    """Yield a warning for each column that is so large that it looks like degrees or millimetres.

    Wheels and long paths have large numbers too, so this only serves to explain a poor fit.
    """
    for channel in (each for each in (*channels.inputs, *channels.outputs) if each.unit in _USUAL):
        most, words, unit = _USUAL[channel.unit]
        size = max(np.abs(run.series[channel.column].values).max() for run in runs)
        if size > most and not channel.column.unit:
            name = channel.column.column[0]
            fault = f"{name!r} reaches {size:.4g} {channel.unit}, which looks like {words}"
            yield f"{fault}. If so, give its unit, as in units: {{{name}: {unit}}}."
