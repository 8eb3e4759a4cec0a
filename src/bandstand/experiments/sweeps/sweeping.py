"""`sweep`: checks a scenario, runs the trials that the journal lacks, and writes the report."""

import base64
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import astuple
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from bandstand.experiments.running import Journal, Pool, TrialOutcome, run_trials
from bandstand.experiments.running.timeout import PREPARING_SECONDS
from bandstand.experiments.scenarios.dry_run import DryRun, drawn_in_launch, dry_run
from bandstand.experiments.scenarios.results import ScenarioTrial
from bandstand.experiments.scenarios.run import run_trial
from bandstand.experiments.scenarios.spec import Scenario, read_scenario
from bandstand.experiments.scenarios.suite import trial_of
from bandstand.experiments.sweeps import failures, late_inputs
from bandstand.experiments.sweeps.plan import SweepPlan, plan_of
from bandstand.experiments.sweeps.report import REPORT, SUMMARY, write_report
from bandstand.experiments.sweeps.summary import Summary, summarise
from bandstand.experiments.sweeps.tables import RESULTS, TIMINGS, ResultsTable
from bandstand.formats.documents import read_entry
from bandstand.support.errors import Error, Finding, Findings, InputError, Source
from bandstand.support.file_guard import guarding_files, note_inputs
from bandstand.support.finding_lines import log_findings
from bandstand.support.storage import remove_output, reserve_outputs, together

JOURNAL = "journal.jsonl"


class _Run(NamedTuple):
    trial: ScenarioTrial
    tracked: bool
    keep_as: Path | None
    """Where it leaves its files if it does not pass, without their endings."""


class _Drawing(NamedTuple):
    """Asks which parameters are drawn in the world of a launch."""

    changes: Mapping[str, Any]


@guarding_files()
def sweep(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    trials: int | None = None,
    seed: int | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    timeout: float | None = None,
    restart: bool = False,
    progress: bool = False,
    on_findings: Callable[[list[Finding]], object] | None = None,
    run_code: bool | None = None,
) -> Summary:
    """Run a scenario many times, and write a table and a report into the folder `out`. A stopped sweep resumes.

    Args:
        file: The scenario's YAML file.
        out: The folder for ``results.csv``, ``report.html``, ``summary.json`` and the journal.
        trials: The number of random draws, in each cell of the grid if there is one.
        seed: From which each trial's follows. By default, the file's.
        grid: Values to try in every combination, beside those of the file's grid.
        set: Values in place of the file's, named as in a grid.
        workers: How many processes. By default one for each core; with 0, this one.
        cluster: The address of a Dask scheduler, whose workers are used instead.
        timeout: The wall seconds after which a trial counts as hung, in place of the file's.
        restart: Discard the trials that `out` holds.
        progress: Show a bar on standard error.
        on_findings: Called before the first trial with what the world's files ask for and do not get, and after the
            last with any more that the trials brought out. By default, they are logged.
        run_code: As for `bandstand.load`: whether the code that the world and its models name runs.

    Returns:
        The success rate, the parameters that matter and the worst trials. Trials that fail raise nothing.
    """
    scenario, folder = read_scenario(file, run_code).with_timeout(timeout), Path(out)
    first = trial_of(scenario, seed, set or {})
    plan = plan_of(scenario, trials, first.seed, grid or {}, first.changes)
    for changes in plan.dry_runs():
        scenario.changed(changes)
    _refuse_to_overwrite(folder)
    reserve_outputs((folder / name for name in (JOURNAL, RESULTS, TIMINGS, REPORT, SUMMARY)), force=True)
    options: dict[str, Any] = {"setup": late_inputs.SweptWorld, "timeout": PREPARING_SECONDS}
    with ExitStack() as opened:
        pool = opened.enter_context(Pool(_work, scenario, workers=1 if cluster else workers, **options))
        checked = _dry_run(pool, scenario, plan)
        note_inputs(checked.files)
        findings, show = Findings(checked.findings), on_findings or log_findings
        show(findings.take_unshown())
        table = ResultsTable(scenario, plan, checked.drawn)
        if cluster:
            pool.close()
            files = [*checked.files, Path(file)]
            pool = opened.enter_context(Pool(_work, scenario, cluster=cluster, files=files, **options))
        journal = opened.enter_context(Journal(folder / JOURNAL, _inputs(scenario, plan, checked), restart=restart))
        late_inputs.refuse_stale_trials(journal, scenario.folder)
        _run(pool, journal, table, progress, findings, keep=scenario.has_nodes and not cluster)
        pool.close()
        if later := findings.take_unshown():
            show(later)
        summary = summarise(table, journal)
        write_report(summary, folder)
    return summary


def _refuse_to_overwrite(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"the results need a folder, and {folder} is a file.")
    for name in () if (folder / JOURNAL).exists() else (RESULTS, TIMINGS, REPORT, SUMMARY):
        if (folder / name).exists():
            raise InputError(f"{folder / name} is not from a sweep that can be resumed. Choose another folder.")


def _dry_run(pool: Pool, scenario: Scenario, plan: SweepPlan) -> DryRun:
    """Every worker gets a dry run, so that they all load the world at once."""
    wanted = plan.dry_runs()
    wanted += wanted[:1] * (min(pool.workers, plan.count) - len(wanted))
    found = _answers(pool, scenario, wanted)
    findings = list(dict.fromkeys(finding for each in found for finding in each.findings))
    launching = scenario.launch and scenario.randomise
    drawn = _answers(pool, scenario, [_Drawing(wanted[0])])[0] if launching else found[0].drawn
    return DryRun(findings, drawn, sorted({file for each in found for file in each.files}))


def _answers(pool: Pool, scenario: Scenario, wanted: Sequence[Any]) -> list[Any]:
    found = []
    for changes, outcome in zip(wanted, pool.map(wanted), strict=True):
        outcome = pool.map([changes])[0] if outcome.failure == "crashed" else outcome
        if outcome.failure:
            raise Error(f"the scenario cannot be set up: {outcome.message}", Source(scenario.source.file))
        if isinstance(outcome.value, Error):
            raise outcome.value
        found.append(outcome.value)
    return found


def _inputs(scenario: Scenario, plan: SweepPlan, checked: DryRun) -> dict[str, Any]:
    """Name all that decides the rows. A comment, a moved project or more trials changes none of it."""
    content = read_entry(scenario.source.file).plain()
    content = {key: value for key, value in content.items() if key not in ("trials", "timeout", "description")}
    grid = {name: [each.plain() for each in values] for name, values in plan.axes.items()}
    inputs: dict[str, Any] = {"the scenario": content, "the seed": plan.seed, "the grid": grid, "--set": plan.fixed}
    for file in (file for file in checked.files if file.name != "package.xml"):  # every package is looked at
        name = str(file)
        with suppress(ValueError):  # on another drive
            name = os.path.relpath(file, scenario.folder)
        inputs[name] = file
    return inputs


def _run(pool: Pool, journal: Journal, table: ResultsTable, progress: bool, findings: Findings, *, keep: bool) -> None:
    plan, folder = table.plan, journal.path.parent

    def outcomes() -> Iterator[TrialOutcome]:
        return takewhile(lambda outcome: outcome.index < plan.count, journal)

    def task_of(index: int) -> _Run:
        return _Run(plan.trial(index), bool(plan.simulator_axes), failures.stem_of(folder, index) if keep else None)

    with together():
        table.write(folder, outcomes())
        for name in () if len(journal) else (REPORT, SUMMARY):  # they tell of trials that have been discarded
            remove_output(folder / name)
        for path in () if len(journal) else failures.kept_in(folder):
            remove_output(path)
    try:
        with table.growing(folder) as add:

            def take(outcome: TrialOutcome) -> None:
                findings.extend(Finding(*each) for each in (outcome.value or {}).get("findings", ()))
                add(outcome)

            run_trials(
                pool,
                plan.count,
                item_of=task_of,
                journal=journal,
                progress=table.scenario.title if progress else None,
                on_outcome=take,
            )
    finally:
        table.write(folder, outcomes())


def _work(world: late_inputs.SweptWorld, task: _Run | _Drawing | Mapping[str, Any]) -> Any:
    if not isinstance(task, _Run):
        try:
            if isinstance(task, _Drawing):
                return drawn_in_launch(world, task.changes)
            return dry_run(world, task, list_files=True)
        except InputError as error:
            return error
    with world.noting_inputs() as read:
        found = failures.run_keeping(world, task.trial, task.keep_as) if task.keep_as else run_trial(world, task.trial)
    track = {"track": base64.b64encode(found.track.astype("<f8").tobytes()).decode(), "samples": len(found.track)}
    findings = [astuple(each) for each in world.findings.take_unshown()]
    return {
        "result": found.result.plain(),
        "findings": findings,
        **(track if task.tracked else {}),
        late_inputs.KEY: read,
    }
