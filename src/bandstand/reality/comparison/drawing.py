"""Draws a comparison of two logs as one figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from bandstand.geometry.pose import Array
from bandstand.reality.comparison.differences import PathError, ResponseError, SignalError
from bandstand.reality.logs.signals import GAP
from bandstand.support.figures import FIGURE_ENDINGS, saved_figure, title_panel
from bandstand.support.storage import require_ending
from bandstand.tools.plot.drawing import MOST_PANELS

_REAL = {"color": "0.15", "linewidth": 1.0, "label": "real"}
_SIMULATED = {"color": "tab:orange", "linewidth": 1.2, "label": "simulated"}


def draw(
    file: Path,
    title: str,
    all_signals: Mapping[str, SignalError],
    all_paths: Mapping[str, PathError],
    all_responses: Mapping[str, ResponseError],
    start: float,
) -> None:
    """Give each path, response and signal a row of two panels. Of too many signals, draw the worst.

    `start` is the simulated log's time, in seconds, that is drawn as 0.
    """
    require_ending(file, FIGURE_ENDINGS)
    ranked = sorted(all_signals, key=lambda name: -_share(all_signals[name]))[:MOST_PANELS]
    signals = [(name, each) for name, each in all_signals.items() if name in ranked]
    paths, responses = list(all_paths.items())[:4], list(all_responses.items())[:4]
    heights = [3.6] * len(paths) + [2.4] * len(responses) + [1.9] * len(signals)
    if len(signals) < len(all_signals):
        title += f": the {len(signals)} of {len(all_signals)} signals that differ most"
    with saved_figure(file, (11, 0.8 + sum(heights)), title) as canvas:
        rows = iter(canvas.subplots(len(heights), 2, squeeze=False, height_ratios=heights))
        for name, route in paths:
            _path(next(rows), name, route)
        for name, response in responses:
            _response(next(rows), name, response)
        for name, signal in signals:
            _signal(next(rows), name, signal, start)
        canvas.axes[0].legend(fontsize="small")


def _share(error: SignalError) -> float:
    return error.rmse / (float(max(np.ptp(error.real), np.ptp(error.simulated))) or error.rmse or 1)


def _both(axes: Axes, real: tuple[Array, Array], simulated: tuple[Array, Array]) -> None:
    axes.plot(*real, **_REAL)  # type: ignore[arg-type]
    axes.plot(*simulated, **_SIMULATED)  # type: ignore[arg-type]


def _signal(row: Sequence[Axes], name: str, error: SignalError, start: float) -> None:
    left, right = row
    steps = np.diff(error.times)
    gaps = np.flatnonzero(steps > GAP * np.median(steps)) + 1 if len(steps) else np.empty(0, int)
    times, ours, theirs = (np.insert(each, gaps, np.nan) for each in (error.times - start, error.simulated, error.real))
    _both(left, (times, theirs), (times, ours))
    right.plot(times, ours - theirs, color="tab:red", linewidth=1)
    title_panel(left, f"{name} ({error.unit})" if error.unit else name)
    title_panel(right, f"simulated − real: RMSE {error.rmse:.3g} {error.unit}")
    for axes in (left, right):
        axes.set_xlabel("time (s)", fontsize="small")


def _path(row: Sequence[Axes], name: str, error: PathError) -> None:
    left, right = row
    _both(left, tuple(error.real.T[:2]), tuple(error.simulated.T[:2]))
    left.plot(*error.real[0, :2], "o", color="0.15", markerfacecolor="none", markersize=10)
    left.set(xlabel="x (m)", ylabel="y (m)")
    left.set_aspect("equal", adjustable="datalim")
    travelled = np.cumsum(np.linalg.norm(np.diff(error.real, axis=0, prepend=error.real[:1]), axis=1))
    right.plot(travelled, np.linalg.norm(error.simulated - error.real, axis=1), color="tab:red", linewidth=1)
    right.set(xlabel="along the real path (m)", ylim=(0, None))
    title_panel(left, f"{name}, from above")
    title_panel(right, f"distance between them: APE {error.ape:.3g} m")


def _response(row: Sequence[Axes], name: str, error: ResponseError) -> None:
    left, right = row
    hertz = error.frequencies
    _both(left, (hertz, error.real.gain_db), (hertz, error.simulated.gain_db))
    _both(right, (hertz, np.degrees(error.real.phase)), (hertz, np.degrees(error.simulated.phase)))
    title_panel(left, f"{name} over {error.input}: gain (dB)")
    title_panel(right, "phase (°)")
    for axes in (left, right):
        axes.set(xscale="log", xlabel="frequency (Hz)")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
