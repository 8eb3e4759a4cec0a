"""Draws the figures of ``bandstand plot``: series over time, and paths from above."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.support.errors import InputError
from bandstand.support.figures import saved_figure, title_panel
from bandstand.tools.plot.fields import Series
from bandstand.tools.plot.paths import PlottedPath

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

MOST_LINES, MOST_PANELS = 40, 12
_FEW = 40
"""A series with no more samples has a dot on each."""


def draw_series(columns: Sequence[Series], jumps: Sequence[float], title: str, file: Path) -> None:
    """Give each name that was asked for a panel. Dotted lines mark resets and restores."""
    panels: dict[str, list[Series]] = {each.group: [] for each in columns}
    for each in columns:
        panels[each.group] += [] if isinstance(each.values[0], str) else [each]
    for name, lines in panels.items():
        if not 0 < len(lines) <= MOST_LINES:
            held = f"{len(lines)} numbers, and a plot takes {MOST_LINES}" if lines else "only text"
            raise InputError(f"{name} holds {held}. Choose another field or one item, or write a .csv file.")
    if len(panels) > MOST_PANELS:
        raise InputError(f"a plot takes {MOST_PANELS} fields, not {len(panels)}. Make several, or write a .csv file.")
    heights = [max(2.2, 0.2 * len(lines)) for lines in panels.values()]
    with saved_figure(file, (9, 1.2 + sum(heights)), title) as figure:
        rows = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for axes, (name, lines) in zip(rows, panels.items(), strict=True):
            drawn = [_line(axes, np.array(each.times), np.array(each.values, float)) for each in lines]
            title_panel(axes, name)
            if [each.name for each in lines] != [name]:
                _legend(axes, drawn, [each.name.removeprefix(name).strip(".") for each in lines])
            for time in jumps:
                axes.axvline(time, color="0.4", linestyle=":", linewidth=1)
        rows[-1].set_xlabel("simulated time (s)")


def draw_paths(paths: Sequence[PlottedPath], outlines: Array, jumps: Sequence[float], title: str, file: Path) -> None:
    """Draw paths from above, each from a ring to a square, among `outlines`. A reset or a restore breaks the line."""
    from matplotlib.collections import LineCollection

    with saved_figure(file, (8, 6.5), title) as figure:
        axes, drawn = figure.subplots(), []
        for path in paths:
            x, y = np.insert(path.points[:, :2], np.searchsorted(path.times, jumps), np.nan, axis=0).T
            drawn.append(_line(axes, x, y))
            axes.plot(*path.points[0, :2], "o", color=drawn[-1].get_color(), markerfacecolor="none", markersize=11)
            axes.plot(*path.points[-1, :2], "s", color=drawn[-1].get_color())
        if len(outlines):
            lower, upper = axes.dataLim.get_points()
            margin = max(2.0, float((upper - lower).max()) / 2)
            axes.add_collection(LineCollection(list(outlines), colors="0.3", linewidths=1), autolim=False)
            axes.update_datalim(outlines.reshape(-1, 2).clip(lower - margin, upper + margin))
        axes.set(xlabel="x (m)", ylabel="y (m)")
        axes.set_aspect("equal", adjustable="datalim")
        _legend(axes, drawn, [each.name for each in paths])


def _line(axes: "Axes", x: Array, y: Array) -> "Line2D":
    return axes.plot(x, y, linewidth=1.2, marker="." if len(x) <= _FEW else "")[0]


def _legend(axes: "Axes", lines: list["Line2D"], labels: list[str]) -> None:
    axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
