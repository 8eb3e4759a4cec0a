"""`run_grasps`: runs all the trials of a grasp file, and saves their tables."""

import csv
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bandstand.experiments.grasp.report import summary
from bandstand.experiments.grasp.rig import GraspRig, GraspTrial
from bandstand.experiments.grasp.spec import GraspSpec, read_grasp_spec
from bandstand.experiments.running import Pool, run_trials
from bandstand.formats.documents import Entry, parse
from bandstand.formats.documents.sections import keys_of
from bandstand.support.errors import InputError
from bandstand.support.file_guard import check_outputs, guarding_files
from bandstand.support.finding_lines import log_findings
from bandstand.support.stopwatch import Stopwatch
from bandstand.support.storage import replacing, reserve_outputs, together
from bandstand.support.threads import core_count

_TRIALS = "trials.csv"
_MOTION = [f"{kind}_{axis}_{unit}" for kind, unit in (("rotation", "deg"), ("displacement", "mm")) for axis in "xyz"]


@guarding_files()
def run_grasps(
    file: str | os.PathLike[str] | None = None,
    *,
    only: Sequence[str] | None = None,
    trials: int | None = None,
    seed: int | None = None,
    grip: float | None = None,
    workers: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    run_code: bool | None = None,
) -> dict[str, Any]:
    """Run the experiments of a grasp file, or the five bundled ones.

    Args:
        file: A YAML file of experiments. docs/grasp.md has its keys.
        only: The names of the experiments to run. By default, all.
        trials: How many of each experiment, in place of the file's.
        seed: Decides the scatter in placement and the camera's noise, in place of the file's.
        grip: The newtons on each pad, in place of the file's ``force``.
        workers: How many processes; by default one for each core. With 0 all runs in this one.
        out: A new or empty folder for a table of the trials and the tracked paths.
        progress: Show a bar on standard error.
        run_code: As for `bandstand.load`: whether the code that the world and its models name runs.

    Returns:
        What ``bandstand grasp --json`` prints. Under ``experiments``, each has its mean rotation in degrees and
            displacement in millimetres, its drops and failures, and any score.
    """

    def show_findings(rig: GraspRig) -> None:
        log_findings(rig.findings)

    plan = changed(read_grasp_spec(file, run_code), only, trials=trials, seed=seed, force=grip)
    folder = None if out is None else Path(out)
    return run_plan(plan, workers=workers, out=folder, ready=show_findings, progress="Grasping" if progress else None)


def changed(plan: GraspSpec, experiments: Sequence[str] | None, **values: float | None) -> GraspSpec:
    """Return a plan with fewer experiments, and with values that are checked as the file's are."""
    keys = keys_of(GraspSpec)
    given = {
        key: parse(Entry.of(v), keys[key].type, repr(key), keys[key]) for key, v in values.items() if v is not None
    }
    plan = replace(plan, **given)
    if "force" in given:
        plan = replace(plan, experiments={name: replace(each, force=None) for name, each in plan.by_name.items()})
    return plan.only([experiments] if isinstance(experiments, str) else list(experiments)) if experiments else plan


def run_plan(
    plan: GraspSpec,
    *,
    workers: int | None,
    out: Path | None,
    ready: Callable[[GraspRig], None],
    progress: str | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Run every trial of a plan, and return what `run_grasps` does.

    `ready` gets this process's rig before any trial. With no workers, that is the one in which they run.
    """
    if out and out.exists() and not (out.is_dir() and (force or not any(out.iterdir()))):
        raise InputError(f"{out} exists and is not an empty folder. Name another, or write into it with --force.")
    tasks = [(name, number) for name in plan.by_name for number in range(plan.trials)]
    if out:
        paths = [*(f"{name}_{number}.csv" for name, number in tasks), *(f"{name}.png" for name in plan.by_name)]
        reserve_outputs((out / name for name in (_TRIALS, *(paths if plan.tracking_spec else ()))), force=True)
    workers = min(core_count() if workers is None else workers, len(tasks))

    def work(rig: GraspRig, task: tuple[str, int]) -> GraspTrial:
        trial = rig.trial(*task)
        return trial if out else replace(trial, track=None)

    with Stopwatch() as stopwatch, (rig := GraspRig(plan)).sim:
        check_outputs()
        ready(rig)
        alone = workers in (0, 1)
        with Pool(work, rig, workers=0) if alone else Pool(work, plan, setup=GraspRig, workers=workers) as pool:
            outcomes = run_trials(pool, len(tasks), item_of=tasks.__getitem__, progress=progress)
    trials = [
        GraspTrial(experiment=name, number=number, reason=each.failure, message=each.message)
        if each.failure
        else each.value
        for (name, number), each in zip(tasks, outcomes, strict=True)
    ]
    results = {name: summary(plan, name, [t for t in trials if t.experiment == name]) for name in plan.by_name}
    wall = stopwatch.seconds
    if out:
        _save(trials, out)
    simulated = sum(trial.seconds for trial in trials)
    return {"version": 1, "seed": plan.seed, "simulated_s": simulated, "wall_s": wall, "experiments": results}


@together()
def _save(trials: Sequence[GraspTrial], folder: Path) -> None:
    """Write a row for each trial, a table of each tracked path, and a picture of each experiment's first."""
    blank = [""] * len(_MOTION)
    with replacing(folder / _TRIALS) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        tracked = [f"tracked_{name}" for name in _MOTION]
        writer.writerow(
            ["experiment", "trial", "failure", "dropped_after_s", "slip_deg", "slip_mm", *_MOTION, *tracked]
        )
        for each in trials:
            motions = *(each.slip or blank[:2]), *(each.true or blank), *(each.tracked or blank)
            writer.writerow([each.experiment, each.number, each.reason, each.dropped_after, *motions])
    for each in trials:
        if each.track:
            each.track.save(folder / f"{each.experiment}_{each.number}.csv")
            if each.number == 0 and each.track.poses:
                each.track.save(folder / f"{each.experiment}.png")
