"""``bandstand sweep``: runs a scenario many times, and prints its success rate and what matters to it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from bandstand.cli import output, values
from bandstand.cli.main import DONE, FAILED, INTERRUPTED
from bandstand.cli.options import OUT, Flag, Json, RunCode, Workers
from bandstand.cli.test import Changes
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.experiments.sweeps.summary import Summary

_WORST_SHOWN = 3


def sweep(
    scenario: Path,
    /,
    *,
    trials: int | None = None,
    workers: Workers = None,
    out: Annotated[Path | None, OUT] = None,
    seed: int | None = None,
    grid: list[str] | None = None,
    changes: Changes = None,
    cluster: str | None = None,
    timeout: str | None = None,
    restart: Flag = False,
    min_success: float = 1.0,
    run_code: RunCode = False,
    json: Json = False,
) -> int:
    """Run a scenario over a grid or random draws, and report its success rate and what matters to it.

    Args:
        scenario: A scenario's file.
        trials: The number of draws, in each cell of the grid if there is one.
        out: The folder for results.csv and the report. By default, bandstand-results/NAME. A stopped sweep resumes.
        seed: From which each trial's follows, in place of the file's.
        grid: NAME=VALUE,VALUE to try each: of a parameter, engine, step, solver.X or controller.X. May repeat.
        changes: NAME=VALUE in place of the file's, for all trials. May repeat.
        cluster: The address of a Dask scheduler, whose workers are used instead.
        timeout: The wall time after which a trial counts as hung, such as 2min, in place of the file's.
        restart: Discard the trials that the folder holds.
        min_success: Exit with status 1 if the success rate is below this, from 0 to 1. By default, all must pass.
    """
    from bandstand.experiments.scenarios import suite
    from bandstand.experiments.sweeps import report, sweeping

    if not 0 <= min_success <= 1:
        raise InputError(f"--min-success is a share from 0 to 1, such as 0.95, not {min_success:g}.")
    if cluster and workers is not None:
        output.warning("--workers has no effect with --cluster, all of whose workers are used.")
    folder = out or suite.OUT / scenario.stem
    try:
        summary = sweeping.sweep(
            scenario,
            folder,
            trials=trials,
            run_code=run_code or None,
            seed=seed,
            grid=values.changes(grid or [], "--grid", several=True),
            set=values.changes(changes or [], "--set"),
            workers=workers,
            cluster=cluster,
            timeout=values.time_limit(timeout),
            restart=restart,
            progress=True,
            on_findings=output.summarize_findings,
        )
    except KeyboardInterrupt:
        output.remarks.print("Interrupted. The finished trials are kept, and the same command goes on from there.")
        return INTERRUPTED
    if json:
        output.print_json(summary.to_dict())
    else:
        _show(summary, folder)
        output.results.print(f"\nWrote {folder / 'results.csv'} and {folder / report.REPORT}")
    if problem := _shortfall(summary, min_success):
        output.error(problem)
    return FAILED if problem else DONE


def _shortfall(summary: "Summary", min_success: float) -> str:
    """Return why the sweep has failed, or nothing."""
    if summary.statuses.keys().isdisjoint(("passed", "failed")):
        return "no trial ran to its end."
    if summary.inconclusive:
        late = f"the nodes fell behind or were not ready in {summary.inconclusive:,} of {summary.trials:,} trials"
        return f"{late}. That is an error of the test: mend it, or use fewer workers, and add --restart."
    if summary.success_rate >= min_success:
        return ""
    if min_success < 1:
        return f"the success rate is below --min-success of {min_success:.1%}."
    failed = f"{summary.trials - summary.passed:,} of {summary.trials:,} trials did not pass"
    return f"{failed}. To allow for some, give the least success rate, as in --min-success 0.95."


def _show(summary: "Summary", folder: Path) -> None:
    from bandstand.experiments.sweeps import summary_text

    output.results.print(summary_text.headline(summary), style="bold")
    if shortfalls := summary_text.shortfalls(summary):
        output.results.print(f"{', '.join(shortfalls)}.")
    for sentence in summary_text.about_nodes(summary):
        output.results.print(sentence)
    listings = [summary_text.simulators(summary)] if summary.simulators else []
    for listing in (*listings, summary_text.parameters(summary, only_those_that_matter=True)):
        output.results.print(f"\n{listing.title}", style="bold")
        output.results.print(listing.note)
        if listing.rows:
            output.table(listing.columns, listing.rows)
    if failed := [each for each in summary.worst[:_WORST_SHOWN] if each.status != "passed"]:
        output.results.print("\nWorst trials", style="bold")
    for each in failed:
        output.results.print(f"{each.trial} {each.status}: {each.reason}\n  {each.repeat}")
        if each.replay:
            output.results.print(f"  {folder / each.replay}")
