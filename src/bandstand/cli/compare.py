"""``bandstand compare``: prints how far a simulated log is from a real one, and checks thresholds."""

from math import atan2, degrees, hypot, inf
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from bandstand.cli import output, values
from bandstand.cli.logs import LogOptions, check_output, number, show_remarks
from bandstand.cli.options import OUT, Flag, Json
from bandstand.scene.values import parse_number
from bandstand.support.errors import NOWHERE, InputError
from bandstand.support.figures import FIGURE_ENDINGS

if TYPE_CHECKING:
    from bandstand.reality.comparison.differences import PathError
    from bandstand.reality.comparison.results import Comparison

Several = Annotated[list[str] | None, Parameter(show_default=False)]
_SHARED_OPTIONS = ("--time", "--rate", "--decimal")


def compare(
    simulated: Annotated[str, Parameter(name="SIM")],
    real: str,
    /,
    *,
    signal: Several = None,
    path: Several = None,
    chirp: str | None = None,
    align: Annotated[str, Parameter(allow_leading_hyphen=True)] = "auto",
    frame: str = "none",
    start: Annotated[str, Parameter(name="--from", show_default=False)] = "0",
    end: Annotated[str | None, Parameter(name="--to")] = None,
    rpe_interval: str = "1s",
    threshold: Several = None,
    plot: Annotated[str | None, OUT, Parameter(alias="--plot")] = None,
    force: Flag = False,
    json: Json = False,
    of_real: Annotated[LogOptions | None, Parameter(name="*", group=Group("Reading REAL", sort_key=1))] = None,
    sim: Annotated[LogOptions | None, Parameter(group=Group("Reading SIM", sort_key=2))] = None,
) -> int:
    """Measure how far a simulated log is from a real one.

    Args:
        simulated: The simulation's log: CSV, TSV, MCAP, or a ROS 1 or ROS 2 bag.
        real: The real robot's log, in any of those forms.
        signal: A signal to compare, as NAME or as SIM=REAL. May repeat. By default, all that the logs name alike.
        path: A path to compare, such as x,y,yaw or /odom, or two as SIM=REAL. May repeat.
        chirp: The input that sweeps in frequency, as NAME or as SIM=REAL. By default one is looked for.
        align: How to match the clocks: clock, start, signal, or what the real clock reads at the simulation's 0.
        frame: How to match the frames of paths, if the logs have different ones: start, fit, or auto for either.
        start: Leave out so much of the time that the logs share, such as 2s.
        end: Stop so far into the time that the logs share.
        rpe_interval: The time over which relative pose error is taken.
        threshold: Exit with status 1 beyond this. A number holds every RMSE and APE; angle=0.1, lag=0.02 and
            angle.bias=0.01 hold less. May repeat.
        plot: Draw the comparison in this .png or .svg file.
        force: Replace that file if it exists.
    """
    from bandstand.reality.comparison import comparing

    check_output(plot, FIGURE_ENDINGS, (simulated, real), force)
    parts = (text.rpartition("=") for text in threshold or ())
    thresholds = {name: parse_number(limit, "the number in --threshold", NOWHERE) for name, _, limit in parts}
    try:
        result = comparing.compare(
            (sim or LogOptions()).read(simulated),
            (of_real or LogOptions()).read(real),
            signals=dict(map(_pair, signal or ())),
            paths=dict(map(_pair, path or ())),
            chirp=_pair(chirp) if chirp else None,
            align=align if align.isalpha() else _seconds(align),
            frame=frame,
            start=values.duration(start, "--from"),
            end=inf if end is None else values.duration(end, "--to"),
            rpe_interval=values.duration(rpe_interval, "--rpe-interval"),
        )
    except InputError as error:
        message = error.message
        for option in _SHARED_OPTIONS if output.short_path(error.source.file) == output.short_path(simulated) else ():
            message = message.replace(option, f"--sim.{option[2:]}")
        raise InputError(message, error.source) from None
    breaches = result.breaches(thresholds)
    show_remarks(result.findings, result.warnings)
    if plot:
        result.plot(plot)
    if json:
        output.print_json(
            result.to_dict() | {"passed": not breaches, "breaches": [each._asdict() for each in breaches]}
        )
    else:
        _print(result)
        if plot:
            output.results.print(f"\nWrote {plot}")
        if thresholds and not breaches:
            output.results.print("\nWithin every threshold.")
    for breach in breaches:
        output.error(str(breach))
    return int(bool(breaches))


def _pair(text: str) -> tuple[str, str]:
    simulated, _, real = text.partition("=")
    return simulated, real or simulated


def _seconds(text: str) -> float:
    return values.duration(text.removeprefix("-"), "--align") * (-1 if text.startswith("-") else 1)


def _print(result: "Comparison") -> None:
    clocks = f", with the real clock {abs(result.offset):.15g} s {'ahead' if result.offset > 0 else 'behind'}"
    output.results.print(f"Compared {result.end - result.start:.4g} s{clocks if result.offset else ''}.")
    if result.signals:
        output.results.print()
        rows = (
            (name, each.unit, *map(number, (each.rmse, each.max_error, each.bias, each.lag and round(each.lag, 6))))
            for name, each in result.signals.items()
        )
        output.table(("signal", "unit", "RMSE", "largest error", "bias", "lag (s)"), rows, numbers_from=2)
    if result.paths:
        output.results.print()
        columns = ("path", "APE (m)", "largest", "APE (rad)", "RPE (m)", "RPE (rad)", "DTW (m)", "length (m)")
        measures = ("ape", "ape_max", "ape_rotation", "rpe", "rpe_rotation", "dtw", "length")
        paths = ((name, *(number(getattr(each, one)) for one in measures)) for name, each in result.paths.items())
        output.table(columns, paths, numbers_from=1)
        notes = [f"RPE is over {each.rpe_interval:.3g} s." for each in result.paths.values()]
        notes += filter(None, (_moved(name, each) for name, each in result.paths.items()))
        output.results.print("\n".join(dict.fromkeys(notes)))
    if result.responses:
        first = next(iter(result.responses.values()))
        span = f"from {first.frequencies[0]:.3g} to {first.frequencies[-1]:.3g} Hz"
        output.results.print(f"\nFrequency response to {first.input}, {span}:")
        responses = (
            (name, *map(number, (each.gain_error, each.phase_error, each.simulated.bandwidth, each.real.bandwidth)))
            for name, each in result.responses.items()
        )
        heads = ("signal", "gain error (dB)", "phase error (rad)", "bandwidth (Hz): simulated", "real")
        output.table(heads, responses, numbers_from=1)


def _moved(name: str, path: "PathError") -> str:
    distance, sine = hypot(*path.translation), hypot(*path.quaternion[1:])
    if max(distance, sine) < 1e-9:
        return ""
    how = "start on the real one" if path.frame == "start" else "fit the real one best"
    angle = degrees(2 * atan2(sine, path.quaternion[0]))
    return f"The simulated {name} was moved {distance:.3g} m and turned {angle:.3g}° to {how}."
