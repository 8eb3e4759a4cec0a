"""Calibrates against logs: reads the runs, fits, finds the intervals, validates, and writes the results."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.loading.parameters import Parameters
from bandstand.reality.calibration import metrics, unit_checks
from bandstand.reality.calibration.channels import Channels, channels_of
from bandstand.reality.calibration.dispatch import Dispatcher
from bandstand.reality.calibration.job import CalibrationJob
from bandstand.reality.calibration.least_squares import Descent
from bandstand.reality.calibration.metrics import Evidence
from bandstand.reality.calibration.model import CalibratedModel, scope_of, select_parameters, signals_of
from bandstand.reality.calibration.optimisation import Search
from bandstand.reality.calibration.outputs import names_for, source_of, write_model
from bandstand.reality.calibration.playback import is_open
from bandstand.reality.calibration.replay import Setup, bias_targets
from bandstand.reality.calibration.result import Calibration, shown
from bandstand.reality.calibration.runs import Run, RunReader, refuse_overlap
from bandstand.reality.calibration.uncertainty import assess
from bandstand.reality.calibration.windows import Window, windows_of
from bandstand.support.errors import Findings, InputError
from bandstand.support.phrases import counted

MOST_STEPS = 10**8
"""In one replay of all runs. More is far likelier to be a time in the wrong unit than a wish."""
_POOR_FIT = (
    "the fit is poor: its error is over half of the log's own spread. "
    "Check the units and signs of the columns, the initial state and the bounds, or try a 'window'."
)


def calibrate_to_logs(job: CalibrationJob, model: CalibratedModel, sim: Simulation) -> Calibration:
    """Fit a model, of which `sim` is a simulation, to the job's logs, and write the results."""
    spec, findings = job.spec, Findings(sim.findings)
    channels = channels_of(spec, signals_of(sim))
    selection = select_parameters(spec, sim, [name for each in channels.outputs for name in bias_targets(each)])
    reader = RunReader(spec, channels, findings)
    fitted, held_out = reader.runs(spec.fit), reader.runs(spec.validate)
    refuse_overlap(fitted, held_out)
    _refuse_too_long((*fitted, *held_out), sim.step_size)
    for doubt in unit_checks.slow_clock(spec, fitted):
        job.progress.say(f"warning: {doubt}")
    windows = windows_of(fitted, channels, spec.window, spec.where("window"))
    checks = windows_of(held_out, channels, spec.validation_window, spec.where("validation_window"))
    original = source_of(model, sim)
    checkpoint = job.checkpoint(
        _contents(windows),
        sim,
        [*(file for run in (*fitted, *held_out) for file in run.files), *filter(None, [original])],
        names_for(str(original or model.file)),
    )

    setup = Setup(model, channels, (*windows, *checks))
    with Dispatcher(
        setup, selection, len(windows), fit_initial=spec.fit_initial, workers=job.workers, progress=job.progress
    ) as dispatcher:
        problem, either_way = dispatcher.problem(), any(map(is_open, channels.inputs))
        descent, errors = Search(spec, problem, checkpoint, either_way=either_way, progress=job.progress).best()
        if errors is None:
            raise InputError(
                f"no values within the bounds could be replayed: {dispatcher.last_failure}", spec.where("parameters")
            )
        job.progress.update(label="Finding the intervals")
        point, uncertainty = descent.point, assess(problem, descent.point, errors, either_way=either_way)
        estimates = metrics.estimates(selection.unknowns, point.places, uncertainty.low, uncertainty.high)
        values = {name: each.value for name, each in estimates.items()}
        job.progress.update(label="Validating")

        def evidence(runs: list[Run], own: list[Window], first: int) -> Evidence:
            replayed = dispatcher.open_loop(range(first, first + len(own)), [{}, values], held=point.held)
            return Evidence.of(channels.outputs, _names(runs), own, replayed)

        seen, unseen = evidence(fitted, windows, 0), evidence(held_out, checks, len(windows)) if checks else None

    validation = unseen.gap() if unseen else None
    warnings = [*metrics.doubts(selection.unknowns, point.places, uncertainty), *metrics.verdict(validation)]
    sim.reset()
    Parameters(sim).set(selection.of_model(values))
    warnings += [*_past_limits(sim, channels, (*fitted, *held_out)), *_unsupported(sim, channels)]
    if problem.fits_poorly(errors):
        warnings[:0] = [_POOR_FIT, *unit_checks.large_columns(channels, fitted), *unit_checks.slow_clock(spec, fitted)]
    warnings += _troubles(descent, dispatcher)
    found = Calibration(
        parameters=estimates,
        fit=seen.gap(),
        validation=validation,
        warnings=tuple(warnings),
        method=spec.method or "least-squares",
        evaluations=dispatcher.replays,
        files=write_model(model, sim, selection.of_model(values), checkpoint),
        findings=tuple(findings),
    )

    def page(found: Calibration) -> str:
        from bandstand.reality.calibration import report

        sections = [report.runs_section("Held-out runs", validation, unseen)] if validation else []
        sections += [report.runs_section("Fitted runs", found.fit, seen)]
        sections += [report.correlation_section(list(estimates), uncertainty.correlation)]
        return report.report(Path(model.file).name, found, sections, original)

    return job.finish(
        checkpoint, found, {name: each for name, each in estimates.items() if name not in selection.biases}, page
    )


def _troubles(descent: Descent, dispatcher: Dispatcher) -> Iterator[str]:
    if not descent.settled:
        yield f"the fit had not settled after {descent.iterations} iterations. Raise 'iterations'."
    if dispatcher.failures:
        count = counted(dispatcher.failures, "candidate")
        yield f"{count} could not be replayed, and scored worst. The last: {dispatcher.last_failure}"


def _contents(windows: Sequence[Window]) -> Iterator[bytes]:
    for window in windows:
        yield window.state.tobytes()
        yield from (np.ascontiguousarray(part).tobytes() for each in (*window.inputs, *window.outputs) for part in each)


def _names(runs: Sequence[Run]) -> list[str]:
    """Tell apart the runs that are parts of one file, or that are in files of one name."""
    names = [run.name for run in runs]
    if len(set(names)) < len(names):
        names = [f"{run.files[0].parent.name}/{run.name}, from {run.start:g} s".lstrip("/") for run in runs]
    return names if len(set(names)) == len(names) else [f"{index + 1}. {name}" for index, name in enumerate(names)]


def _refuse_too_long(runs: Sequence[Run], step: float) -> None:
    if (seconds := sum(run.end - run.start for run in runs)) / step > MOST_STEPS:
        longest = max(runs, key=lambda run: run.end - run.start)
        fault = f"the runs last {shown(seconds)} s, which is more than the limit of {MOST_STEPS:,} steps"
        remedy = (
            "If the log's times are not seconds, say so under 'units'. Or else use 'from', 'to' or a longer 'step'."
        )
        raise InputError(f"{fault}. {remedy}", longest.source)


def _past_limits(sim: Simulation, channels: Channels, runs: Sequence[Run]) -> Iterator[str]:
    """A model that stops where the real joint goes on cannot follow it, whatever is fitted."""
    for channel in (each for each in (*channels.inputs, *channels.outputs) if each.of_joint):
        signal = signals_of(sim).find(channel.name)
        if not signal.joint or channel.quantity == "voltage" or signal.axis >= len(signal.joint.description.axes):
            continue
        axis, logged = signal.joint.description.axes[signal.axis], [run.series[channel.column].values for run in runs]
        least, most = np.quantile(np.concatenate(logged), (0.002, 0.998))
        size = 0.0 if channel.quantity == "position" else getattr(axis, channel.quantity)
        lower, upper = (axis.lower, axis.upper) if channel.quantity == "position" else (-size, size)
        if max(lower - least, most - upper) > 0.02 * (most - least):
            limits = "lower and upper" if channel.quantity == "position" else f"max_{channel.quantity}"
            fault = f"the log of {channel.name} goes from {least:.3g} to {most:.3g}, past the model's limits"
            yield f"{fault}, {lower:.3g} and {upper:.3g}. Give the joint's {limits} under 'set'."


def _unsupported(sim: Simulation, channels: Channels) -> Iterator[str]:
    layout, scope = sim.runtime.layout, scope_of(sim)
    links = [layout.links[index] for index in layout.models[scope].links] if scope else []
    mounted = any(each.static for each in links) or any(each.parent < 0 for each in layout.joints)
    if (
        links
        and not mounted
        and not any(each.link.collisions for each in links)
        and all(each.of_joint for each in channels.outputs)
    ):
        yield f"nothing holds {scope!r} up, so it falls while it is replayed. If it is mounted, add 'fixed: true'."
