"""Calibrates against logs: reads the runs, fits, finds the intervals, validates, and writes the results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bandstand.core.simulation import Simulation
from bandstand.loading.parameters import Parameters
from bandstand.reality.calibration import metrics, plausibility, unit_checks
from bandstand.reality.calibration.channels import channels_of
from bandstand.reality.calibration.dispatch import Dispatcher
from bandstand.reality.calibration.job import CalibrationJob
from bandstand.reality.calibration.metrics import Evidence
from bandstand.reality.calibration.model import CalibratedModel, select_parameters, signals_of
from bandstand.reality.calibration.optimisation import Search, best_of
from bandstand.reality.calibration.outputs import names_for, source_of, write_model
from bandstand.reality.calibration.playback import is_open
from bandstand.reality.calibration.replay import Setup, bias_targets
from bandstand.reality.calibration.result import Calibration, shown
from bandstand.reality.calibration.runs import Run, RunReader, refuse_overlap
from bandstand.reality.calibration.uncertainty import assess
from bandstand.reality.calibration.undriven import undriven_joints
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
    plausibility.refuse_unsupported(spec, sim, channels)
    reader = RunReader(spec, channels, findings)
    fitted, held_out = reader.runs(spec.fit), reader.runs(spec.validate)
    refuse_overlap(fitted, held_out)
    _refuse_too_long((*fitted, *held_out), sim.step_size)
    for doubt in unit_checks.slow_clock(spec, fitted):
        job.progress.say(f"warning: {doubt}")
    windows = windows_of(fitted, channels, spec.window, spec.where("window"))
    checks = windows_of(held_out, channels, spec.validation_window, spec.where("validation_window"))
    first_values = selection.of_model({each.name: each.value_at(each.first_place) for each in selection.unknowns})
    undriven = undriven_joints(spec, sim, Setup(model, channels, tuple(windows)), (*fitted, *held_out), first_values)
    original = source_of(model, sim)
    checkpoint = job.checkpoint(
        _contents(windows),
        sim,
        [*(file for run in (*fitted, *held_out) for file in run.files), *filter(None, [original])],
        names_for(str(original or model.file)),
    )

    setup = Setup(model, channels, (*windows, *checks), undriven.released)
    with Dispatcher(
        setup, selection, len(windows), fit_initial=spec.fit_initial, workers=job.workers, progress=job.progress
    ) as dispatcher:
        either_way = any(map(is_open, channels.inputs))
        search = partial(Search, spec, checkpoint=checkpoint, either_way=either_way, progress=job.progress)
        holding = {search(dispatcher.problem(each), name=" ".join(each)): each for each in undriven.choices}
        if not (fits := best_of(list(holding))):
            raise InputError(
                f"no values within the bounds could be replayed: {dispatcher.last_failure}", spec.where("parameters")
            )
        job.progress.update(label="Finding the intervals")
        (chosen, descent, errors), point = fits[0], fits[0].descent.point
        rivals = [assess(each.search.problem, each.descent.point, each.errors, either_way=either_way) for each in fits]
        low, high = np.min([each.low for each in rivals], axis=0), np.max([each.high for each in rivals], axis=0)
        uncertainty = replace(rivals[0], low=low, high=high)
        estimates = metrics.estimates(selection.unknowns, point.places, uncertainty.low, uncertainty.high)
        values = {name: each.value for name, each in estimates.items()}
        job.progress.update(label="Validating")

        def evidence(runs: list[Run], own: list[Window], first: int) -> Evidence:
            replayed = dispatcher.open_loop(
                range(first, first + len(own)), [{}, values], held=point.held, held_joints=holding[chosen]
            )
            return Evidence.of(channels.outputs, _names(runs), own, replayed)

        seen, unseen = evidence(fitted, windows, 0), evidence(held_out, checks, len(windows)) if checks else None

    fit, validation, runs = seen.gap(), unseen.gap() if unseen else None, (*fitted, *held_out)
    sim.reset()
    Parameters(sim).set(selection.of_model(values))
    failures = [*metrics.failures(fit, validation, 0.02 * (unseen or seen).spread())]
    failures += plausibility.past_limits(sim, channels.outputs, runs)
    if not descent.settled:
        failures.append(
            f"the fit had not settled after {counted(descent.iterations, 'iteration')}. Raise 'iterations'."
        )
    warnings = []
    if chosen.problem.fits_poorly(errors):
        failures.insert(0, _POOR_FIT)
        warnings += [*unit_checks.large_columns(channels, fitted), *unit_checks.slow_clock(spec, fitted)]
    warnings += undriven.warnings(holding[chosen], decided=len(fits) == 1)
    warnings += [*metrics.doubts(selection.unknowns, point.places, uncertainty), *metrics.verdict(validation)]
    warnings += [*plausibility.past_limits(sim, channels.inputs, runs), *_lost_candidates(dispatcher)]
    found = Calibration(
        parameters=estimates,
        fit=fit,
        validation=validation,
        warnings=(*failures, *warnings),
        failures=tuple(failures),
        method=spec.method or "least-squares",
        evaluations=dispatcher.replays,
        files={} if failures else write_model(model, sim, selection.of_model(values), checkpoint),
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


def _lost_candidates(dispatcher: Dispatcher) -> Iterator[str]:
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
