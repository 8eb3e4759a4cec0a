"""``bandstand noise``: measures a sensor's noise from a log, and prints it as SDF."""

from math import inf
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from bandstand.cli import output, values
from bandstand.cli.logs import LogOptions, check_output, number, show_remarks
from bandstand.cli.options import OUT, Flag, Json
from bandstand.support.figures import FIGURE_ENDINGS
from bandstand.support.storage import replacing, together


def noise(
    log: str,
    /,
    *signals: str,
    out: Annotated[str | None, OUT] = None,
    plot: str | None = None,
    start: Annotated[str, Parameter(name="--from", show_default=False)] = "0",
    end: Annotated[str | None, Parameter(name="--to")] = None,
    force: Flag = False,
    json: Json = False,
    reading: Annotated[LogOptions | None, Parameter(name="*", group=Group("Reading the log", sort_key=1))] = None,
) -> None:
    """Measure a sensor's noise from a log of it at rest, as SDF noise parameters.

    Args:
        log: CSV, TSV, MCAP, or a ROS 1 or ROS 2 bag.
        signals: Their names, or what those begin with, such as /imu. By default an IMU's and a magnetometer's, or all.
        out: Write the SDF to this .sdf or .xml file, and not to standard output.
        plot: Draw the Allan deviations in this .png or .svg file.
        start: Leave out so much of the log's start, such as 30s.
        end: Stop so far into the log.
        force: Replace those files if they exist.
    """
    from bandstand.reality.noise.measuring import measure_noise

    check_output(out, (".sdf", ".xml"), [log], force)
    check_output(plot, FIGURE_ENDINGS, [log], force)
    first, last = values.duration(start, "--from"), inf if end is None else values.duration(end, "--to")
    measured = measure_noise((reading or LogOptions()).read(log), signals, start=first, end=last)
    show_remarks(measured.findings, measured.warnings)
    with together():
        if out:
            with replacing(Path(out)) as scratch:
                scratch.write_text(measured.sdf(), encoding="utf-8")
        if plot:
            measured.plot(plot)
    if json:
        output.print_json(measured.to_dict())
        return
    figures = ("rate", "stddev", "density", "dynamic_bias_stddev", "dynamic_bias_correlation_time", "bias_instability")
    rows = (
        (name, each.unit, *(number(getattr(each, one) or None) for one in figures))
        for name, each in measured.signals.items()
    )
    columns = ("signal", "unit", "Hz", "stddev", "density (/√Hz)", "drift (/√s)", "correlation (s)", "instability")
    output.table(columns, rows, numbers_from=2)
    output.results.print()
    if not out:
        output.results.print(measured.sdf(), end="")
    for file in filter(None, (out, plot)):
        output.results.print(f"Wrote {file}")
