"""Figures in the style of ``bandstand plot``, written whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bandstand.support.storage import replacing, require_ending
from bandstand.tools.plot.drawing import STYLE, save


@contextmanager
def figure(path: Path, title: str, inches: tuple[float, float]) -> Iterator[Figure]:
    require_ending(path, (".png", ".svg"))
    with matplotlib.rc_context(STYLE), replacing(path) as scratch:  # type: ignore[arg-type]
        canvas = Figure(inches, layout="constrained")
        yield canvas
        save(canvas, title, scratch)
