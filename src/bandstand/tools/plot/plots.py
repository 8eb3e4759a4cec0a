"""`bandstand.plot`: draws or exports the fields of a recording."""

import warnings
from collections.abc import Sequence
from math import inf
from pathlib import Path

from bandstand.recording.reading import Recording
from bandstand.support.errors import InputError, suggest
from bandstand.support.figures import FIGURE_ENDINGS
from bandstand.support.file_guard import guarding_files, note_inputs
from bandstand.support.storage import replacing, require_ending, reserve_outputs
from bandstand.tools.plot.drawing import draw_paths, draw_series
from bandstand.tools.plot.fields import read_series
from bandstand.tools.plot.paths import outlines, read_path
from bandstand.tools.plot.tables import write_csv


@guarding_files()
def plot(
    recording: str | Path,
    fields: Sequence[str] | str,
    out: str | Path,
    *,
    from_above: bool = False,
    start: float = -inf,
    end: float = inf,
    force: bool = False,
) -> None:
    """Draw fields of a recording over time as PNG or SVG, or write them as CSV.

    Args:
        recording: An MCAP file, from `bandstand.record` or from rosbag2.
        fields: Such as ``/imu.angular_velocity.z``, ``/scan.ranges[0]``, or ``rover.position.x`` for a model's true
            pose in the world's frame.
        out: The file to write. Its extension gives the format.
        from_above: Draw paths instead, each of a model, a link, or a topic such as ``/odom``.
        start, end: The part to take, in seconds on the recording's clock.
        force: Replace the output if it exists.

    Raises:
        InputError: A field does not exist or has no values, or the output exists.
    """
    names, path = [fields] if isinstance(fields, str) else list(fields), Path(out)
    require_ending(path, (*FIGURE_ENDINGS, ".csv"))
    note_inputs([recording])
    reserve_outputs([path], force=force)
    if not start <= end:
        raise InputError(f"the start, {start:g} s, must not come after the end, {end:g} s.")
    with Recording(recording) as opened:
        if not names:
            topics = suggest("", opened.topics, shown=100)
            raise InputError(f"name a topic and a field in it, such as /imu.angular_velocity.z. {topics}")
        if not opened.finished:
            warnings.warn(f"{recording} was not closed, and holds what came up to {opened.end:g} s.", stacklevel=3)
        paths = [read_path(opened, name, start, end) for name in names] if from_above else []
        columns = [each for route in paths for each in route.columns()] or read_series(opened, names, start, end)
        jumps = [time for time, _ in opened.jumps if start <= time <= end]
        if path.suffix.lower() == ".csv":
            with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
                write_csv(columns, file)
        elif paths:
            draw_paths(paths, outlines(opened, paths), jumps, opened.path.name, path)
        else:
            draw_series(columns, jumps, opened.path.name, path)
