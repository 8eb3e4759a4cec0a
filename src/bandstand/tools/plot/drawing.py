"""Figures of series and of paths."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bandstand.geometry.pose import Array
from bandstand.support.errors import InputError
from bandstand.tools.plot.fields import Series
from bandstand.tools.plot.paths import PlottedPath

MOST_LINES, MOST_PANELS = 40, 12
_FEW = 40
"""A series with no more samples has a dot on each."""
STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.hashsalt": "bandstand",
    "axes.grid": True,
    "grid.alpha": 0.3,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "agg.path.chunksize": 10_000,
}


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
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        heights = [max(2.2, 0.2 * len(lines)) for lines in panels.values()]
        figure = Figure((9, 1.2 + sum(heights)), layout="constrained")
        rows = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for axes, (name, lines) in zip(rows, panels.items(), strict=True):
            drawn = [_line(axes, np.array(each.times), np.array(each.values, float)) for each in lines]
            axes.set_title(name, loc="left", fontsize="medium")
            if [each.name for each in lines] != [name]:
                _legend(axes, drawn, [each.name.removeprefix(name).strip(".") for each in lines])
            for time in jumps:
                axes.axvline(time, color="0.4", linestyle=":", linewidth=1)
        rows[-1].set_xlabel("simulated time (s)")
        save(figure, title, file)


def draw_tracks(tracks: Sequence[PlottedPath], outlines: Array, jumps: Sequence[float], title: str, file: Path) -> None:
    """A ring marks where each path starts, and a square where it ends. A reset or a restore breaks the line."""
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure((8, 6.5), layout="constrained")
        axes, drawn = figure.subplots(), []
        for track in tracks:
            x, y = np.insert(track.points[:, :2], np.searchsorted(track.times, jumps), np.nan, axis=0).T
            drawn.append(_line(axes, x, y))
            axes.plot(*track.points[0, :2], "o", color=drawn[-1].get_color(), markerfacecolor="none", markersize=11)
            axes.plot(*track.points[-1, :2], "s", color=drawn[-1].get_color())
        if len(outlines):
            lower, upper = axes.dataLim.get_points()
            margin = max(2.0, float((upper - lower).max()) / 2)
            axes.add_collection(LineCollection(list(outlines), colors="0.3", linewidths=1), autolim=False)
            axes.update_datalim(outlines.reshape(-1, 2).clip(lower - margin, upper + margin))
        axes.set(xlabel="x (m)", ylabel="y (m)")
        axes.set_aspect("equal", adjustable="datalim")
        _legend(axes, drawn, [each.name for each in tracks])
        save(figure, title, file)


def _line(axes: Axes, x: Array, y: Array) -> Line2D:
    return axes.plot(x, y, linewidth=1.2, marker="." if len(x) <= _FEW else "")[0]


def _legend(axes: Axes, lines: list[Line2D], labels: list[str]) -> None:
    axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")


def save(figure: Figure, title: str, file: Path) -> None:
    figure.suptitle(title)
    figure.savefig(file, dpi=120, metadata={"Date": None} if file.suffix.lower() == ".svg" else None)
