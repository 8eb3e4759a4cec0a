"""Draws the plots of a calibration's report, as SVG."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from bandstand.geometry.pose import Array
from bandstand.reality.calibration.channels import LoggedChannel
from bandstand.reality.calibration.metrics import Replayed
from bandstand.reality.calibration.result import Gap
from bandstand.support.figures import inline_svg, page_figure, title_panel

REAL, BEFORE, AFTER = "#222222", "#e08214", "#1f77b4"
_MOST_POINTS, _MOST_PANELS = 1500, 8
_LINES = {"log": (REAL, 2.2, 0.35), "before": (BEFORE, 0.9, 1.0), "after": (AFTER, 0.9, 1.0)}


def run_figure(outputs: Sequence[LoggedChannel], run: Sequence[Replayed]) -> str:
    """Draw each signal over time with its error beside it, and a path from above if there is one."""
    panels = [panel for number, channel in enumerate(outputs) for panel in _panels(channel, number, run)]
    named = {name: lines for name, _, _, lines in panels}
    paths = [name[:-2] for name in named if name.endswith("position.x") and f"{name[:-1]}y" in named]
    paths = [name for name in paths if len(named[f"{name}.x"]["log"]) == len(named[f"{name}.y"]["log"])][:1]
    panels = panels[:_MOST_PANELS]
    heights = [1.7] * len(panels) + [3.4] * len(paths)
    with page_figure((10, sum(heights) + 0.7)) as figure:
        grid = figure.add_gridspec(len(heights), 2, height_ratios=heights, width_ratios=(3, 2))
        for row, (name, unit, times, lines) in enumerate(panels):
            signal, error = figure.add_subplot(grid[row, 0]), figure.add_subplot(grid[row, 1])
            for label, values in lines.items():
                _draw(signal, label, times, values)
            _draw(error, "after", times, lines["after"] - lines["log"])
            title_panel(signal, name)
            signal.set_ylabel(unit)
            title_panel(error, "error after the fit")
            for axes in (signal, error) if row == len(panels) - 1 else ():
                axes.set_xlabel("time (s)")
        for name in paths:
            axes = figure.add_subplot(grid[-1, :])
            for label in _LINES:
                _draw(axes, label, named[f"{name}.x"][label], named[f"{name}.y"][label])
            axes.set(xlabel="x (m)", ylabel="y (m)")
            title_panel(axes, f"{name}, from above")
            axes.set_aspect("equal", "datalim")
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=3, frameon=False)
        return inline_svg(figure)


def runs_figure(gap: Gap) -> str:
    """Draw the error of every run, before against after."""
    before, after = np.array([(each["before"], each["after"]) for each in gap.runs.values()]).T
    with page_figure((10, 2.6)) as figure:
        axes, order = figure.add_subplot(), np.argsort(after)
        for label, values in (("before", before), ("after", after)):
            axes.plot(np.arange(len(order)) + 1, _finite(values[order]), ".", color=_LINES[label][0], label=label)
        axes.set(xlabel="runs, from best to worst", ylabel=f"RMS error ({gap.unit})" if gap.unit else "error")
        axes.set_ylim(bottom=0)
        figure.legend(loc="outside upper right", ncols=2, frameon=False)
        return inline_svg(figure)


def search_figure(names: Sequence[str], values: Array, scores: Array) -> str:
    """Draw the score of every candidate against each of its values."""
    names = names[:_MOST_PANELS]
    with page_figure((10, 2.4 * ((len(names) + 1) // 2))) as figure:
        for index, name in enumerate(names):
            axes = figure.add_subplot((len(names) + 1) // 2, min(len(names), 2), index + 1)
            axes.plot(values[:, index], _finite(scores), ".", color=AFTER)
            axes.plot(values[0, index], _finite(scores)[0], "o", color=REAL, fillstyle="none", markersize=9)
            axes.set(xlabel=name, ylabel="score")
        return inline_svg(figure)


def _panels(
    channel: LoggedChannel, number: int, run: Sequence[Replayed]
) -> list[tuple[str, str, Array, dict[str, Array]]]:
    def joined(parts: list[Array]) -> Array:
        """A row of NaN lifts the pen between windows."""
        stride = max(sum(map(len, parts)) // _MOST_POINTS, 1)
        return _finite(np.concatenate([np.r_[part[::stride], np.full_like(part[:1], np.nan)] for part in parts]))

    times = joined([each.window.outputs[number].times + each.window.start for each in run])
    logged = joined([each.window.outputs[number].values for each in run])
    errors = {side: joined([getattr(each, side)[number] for each in run]) for side in ("before", "after")}
    if channel.quantity == "orientation" and channel.components:
        angles = {side: np.linalg.norm(each, axis=1) for side, each in errors.items()}
        return [(f"{channel.name}: its angle from the log's", "rad", times, {"log": 0 * times, **angles})]
    names = [f"{channel.name}.{each}" for each in channel.components] or [channel.name]
    lines = {"log": logged, **{side: logged + each for side, each in errors.items()}}
    return [
        (name, channel.unit, times, {label: each[:, part] for label, each in lines.items()})
        for part, name in enumerate(names)
    ]


def _draw(axes: Axes, label: str, across: Array, up: Array) -> None:
    color, width, alpha = _LINES[label]
    axes.plot(across, up, color=color, linewidth=width, alpha=alpha, label=label)


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)
