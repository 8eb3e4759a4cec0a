"""`calibrate`: reads a calibration file, and fits its parameters to logs or to grasp experiments."""

from dataclasses import replace
from pathlib import Path

from bandstand.formats.documents import Entry, parse
from bandstand.formats.documents.sections import keys_of
from bandstand.reality.calibration.evolution import require_cma
from bandstand.reality.calibration.from_logs import calibrate_to_logs
from bandstand.reality.calibration.job import CalibrationJob
from bandstand.reality.calibration.model import load_model
from bandstand.reality.calibration.result import Calibration
from bandstand.reality.calibration.spec import CalibrationSpec, read_spec
from bandstand.support.consent import may_run_code
from bandstand.support.file_guard import guarding_files
from bandstand.support.finding_lines import log_findings
from bandstand.support.progress import Progress
from bandstand.support.storage import together


@guarding_files()
@together()
def calibrate(
    file: str | Path,
    *,
    out: str | Path | None = None,
    seed: int | None = None,
    workers: int | None = None,
    restart: bool = False,
    force: bool = False,
    report: bool = True,
    progress: bool = False,
    run_code: bool | None = None,
) -> Calibration:
    """Fit the parameters that a calibration file names, and write the results.

    Args:
        file: The calibration's YAML file. docs/calibration.md has its keys.
        out: The folder for the results and the progress. By default NAME-calibrated, beside the file NAME.yaml.
        seed: Decides the candidates of a search, in place of the file's.
        workers: How many processes. By default one for each core, if there is enough work; with 0, this one.
        restart: Start again, where the folder has progress on the same calibration.
        force: Replace files in the folder that no calibration wrote, or that were changed since. Inputs never are.
        report: Whether to draw the HTML report.
        progress: Whether to show progress on standard error.
        run_code: As for `bandstand.load`: whether the code that the world and its models name runs.

    Returns:
        The fitted values with their intervals, the errors before and after, warnings, and the files that were written.
    """
    spec, file = replace(read_spec(file), run_code=may_run_code(run_code)), Path(file)
    if seed is not None:
        key = keys_of(CalibrationSpec)["seed"]
        spec = replace(spec, seed=parse(Entry.of(seed), key.type, "'seed'", key))
    if spec.method == "cma-es":
        require_cma()
    folder = file.with_name(f"{file.stem}-calibrated") if out is None else Path(out)
    with Progress("Reading", unit="evaluations", shown=progress) as shown:
        job = CalibrationJob(
            spec=spec, folder=folder, workers=workers, force=force, restart=restart, report=report, progress=shown
        )
        if spec.grasp:
            from bandstand.reality.calibration.from_grasps import calibrate_to_grasps

            found = calibrate_to_grasps(job)
        else:
            model, sim = load_model(spec)
            with sim:
                found = calibrate_to_logs(job, model, sim)
    log_findings(found.findings)
    return found
