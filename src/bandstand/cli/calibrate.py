"""``bandstand calibrate``: fits a model to logs, and prints the parameters and the errors."""

from typing import TYPE_CHECKING, Annotated

from bandstand.cli import output
from bandstand.cli.main import FAILED
from bandstand.cli.options import OUT, Flag, Json, RunCode, Workers

if TYPE_CHECKING:
    from bandstand.reality.calibration.result import Calibration

_FILES = {
    "model": "the changed model",
    "overlay": "all changes, to load in place of the model",
    "parameters": "the values, for a grasp file",
    "ranges": "ranges for randomisation",
    "report": "the report",
}


def calibrate(
    file: str,
    /,
    *,
    out: Annotated[str | None, OUT] = None,
    seed: int | None = None,
    workers: Workers = None,
    restart: Flag = False,
    force: Flag = False,
    run_code: RunCode = False,
    json: Json = False,
) -> int | None:
    """Fit a model's parameters to logs of the real robot, and check the fit on runs that it never saw.

    Args:
        file: A YAML file that names the model, the signals, the parameters and the logs.
        out: The folder for the results. By default NAME-calibrated, beside NAME.yaml. An interrupted fit resumes there.
        seed: Decides the candidates of a search, in place of the file's.
        restart: Start again, and do not resume.
        force: Replace files in that folder that no calibration wrote, or that were changed since.
    """
    from bandstand.reality.calibration import calibrating

    found = calibrating.calibrate(
        file,
        out=out,
        seed=seed,
        workers=workers,
        restart=restart,
        force=force,
        run_code=run_code or None,
        progress=True,
    )
    for warning in (each for each in found.warnings if each not in found.failures):
        output.warning(warning)
    if json:
        output.print_json(found.to_dict())
    else:
        _print(found)
    for failure in found.failures:
        output.error(failure)
    if found.failures:
        output.remarks.print("The fit failed, so these values are written to no model.")
    return None if found.passed else FAILED


def _print(found: "Calibration") -> None:
    from bandstand.reality.calibration.result import digits_of, shown

    rows = []
    for name, each in found.parameters.items():
        value, low, high = (shown(number, digits_of(each)) for number in (each.value, each.low, each.high))
        rows.append((name, each.unit, shown(each.before), value, f"{low} to {high}"))
    interval = "95% interval" if found.fit.outputs else "Scores as well"
    output.table(("Parameter", "Unit", "Before", "After", interval), rows, numbers_from=2)
    rows = []
    for runs, gap in (("fitted", found.fit), ("held-out", found.validation)):
        for name, change in gap.outputs.items() if gap else ():
            rows.append((runs, name, change.unit, shown(change.before.rms, 3), shown(change.after.rms, 3)))
        if gap and not gap.outputs:
            rows.append((runs, "grasp", "", shown(1 - gap.before), shown(1 - gap.after)))
    output.results.print()
    measure = "RMS error of" if found.fit.outputs else "Score of"
    output.table(("Runs", measure, "Unit", "Before", "After"), rows, numbers_from=3)
    output.results.print()
    for role, meaning in _FILES.items():
        if role in found.files:
            output.results.print(f"Wrote {output.short_path(str(found.files[role]))}: {meaning}")
