"""``bandstand plot``: draws or exports the fields of a recording."""

from math import inf
from typing import Annotated

from cyclopts import Parameter

from bandstand.cli import output, values
from bandstand.cli.options import OUT, Flag, Json


def plot(
    recording: str,
    /,
    *fields: str,
    out: Annotated[str, OUT] = "plot.png",
    path: Flag = False,
    start: Annotated[str | None, Parameter(name="--from")] = None,
    end: Annotated[str | None, Parameter(name="--to")] = None,
    force: Flag = False,
    json: Json = False,
) -> None:
    """Draw fields of a recording over time, or paths from above, or export them as CSV.

    Args:
        recording: An MCAP file, from run --record or from rosbag2.
        fields: Such as /imu.angular_velocity.z, /scan.ranges[0], or rover.position.x for a model's true pose.
        out: The file to write. Its extension gives the format: .png, .svg or .csv.
        path: Draw paths from above, each of a model, a link, or a topic such as /odom.
        start: The first time to take, such as 2s.
        end: The last time to take.
        force: Replace the file if it exists.
    """
    from bandstand.tools.plot import plots

    first = -inf if start is None else values.duration(start, "--from")
    last = inf if end is None else values.duration(end, "--to")
    plots.plot(recording, fields, out, from_above=path, start=first, end=last, force=force)
    output.print_written(out, json=json)
