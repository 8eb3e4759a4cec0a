"""Matplotlib figures in one style, saved whole or not at all. Matplotlib is imported when the first is made."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bandstand.support.storage import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FIGURE_ENDINGS = (".png", ".svg")
"""The formats that every plot can be saved in."""

_DOTS_PER_INCH = 120
_STYLE: Any = {
    # Names come from users' files, and one with dollar signs is not mathematics.
    "text.parse_math": False,
    "text.usetex": False,
    # With a fixed salt and no date, the same data gives the same SVG.
    "svg.hashsalt": "bandstand",
    "axes.grid": True,
    "grid.alpha": 0.3,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 8),  # UTM coordinates are written out
    "agg.path.chunksize": 10_000,
}
_IN_A_PAGE: Any = {"svg.fonttype": "none", "font.size": 9}


@contextmanager
def saved_figure(path: Path, inches: tuple[float, float], title: str = "") -> Iterator["Figure"]:
    """Yield an empty figure of a width and a height, and save it if the block succeeds.

    The ending of `path` gives the format. Check it first, before any slow work, with `require_ending`.
    """
    with _styled_figure(inches, _STYLE) as figure:
        yield figure
        if title:
            figure.suptitle(title)
        with replacing(path) as scratch:
            undated = {"Date": None} if path.suffix.lower() == ".svg" else None
            figure.savefig(scratch, dpi=_DOTS_PER_INCH, metadata=undated)


@contextmanager
def page_figure(inches: tuple[float, float]) -> Iterator["Figure"]:
    """Yield an empty figure for an HTML report. Call `inline_svg` before the block ends, while the style holds."""
    with _styled_figure(inches, _STYLE | _IN_A_PAGE) as figure:
        yield figure


def inline_svg(figure: "Figure") -> str:
    """Return a figure as an ``<svg>`` element."""
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def title_panel(axes: "Axes", text: str) -> None:
    """Put a small title above the left corner of one panel."""
    axes.set_title(text, loc="left", fontsize="medium")


@contextmanager
def _styled_figure(inches: tuple[float, float], style: Any) -> Iterator["Figure"]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(style):
        yield Figure(inches, layout="constrained")
