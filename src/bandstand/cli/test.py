"""``bandstand test``: runs scenarios, and prints which meet their expectations."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter
from rich.text import Text

from bandstand.cli import output, values
from bandstand.cli.main import BAD_INPUT, DONE, FAILED
from bandstand.cli.options import OUT, Flag, Json, RunCode, Workers
from bandstand.formats.file_formats import folder_endings
from bandstand.support.errors import Error, InputError
from bandstand.support.phrases import first_few
from bandstand.support.progress import Progress
from bandstand.support.storage import reserve_outputs

if TYPE_CHECKING:
    from bandstand.experiments.scenarios.suite import Case

Changes = Annotated[list[str] | None, Parameter(name="--set")]


def test(
    *paths: str,
    junit: Path | None = None,
    workers: Workers = None,
    out: Annotated[Path, OUT] = Path("bandstand-results"),
    seed: int | None = None,
    changes: Changes = None,
    timeout: str | None = None,
    record_all: Flag = False,
    verbose: Annotated[Flag, Parameter(name=("--verbose", "-v"))] = False,
    schema: Flag = False,
    run_code: RunCode = False,
    json: Json = False,
) -> int:
    """Run scenarios in parallel, and say which meet their expectations.

    Args:
        paths: Scenario files, or folders in which to find them.
        junit: Also write the results to this XML file, for CI.
        out: Where a failure leaves its recording and its replay page.
        seed: In place of each file's.
        changes: NAME=VALUE in place of the file's: a parameter, engine, step, solver.X, controller.X or launch.X.
            May repeat.
        timeout: The wall time after which a run counts as hung, such as 2min, in place of each file's.
        record_all: Leave a recording and a page of those that pass, too.
        verbose: List every expectation with what was measured.
        schema: Print the JSON Schema of scenario files, and run nothing.
    """
    from bandstand.experiments.scenarios.spec import read_scenario, scenario_schema
    from bandstand.experiments.scenarios.suite import Suite, trial_of

    if schema:
        output.results.print_json(data=scenario_schema(), highlight=False)
        return DONE
    files, given, limit = _files(paths, junit), values.changes(changes or [], "--set"), values.time_limit(timeout)
    reserve_outputs([junit] if junit else [], force=True)
    entries, errors = [], list[Error]()
    for file in files:
        try:
            scenario = read_scenario(file, run_code or None)
            entries.append((scenario.with_timeout(limit), trial_of(scenario, seed, given)))
        except InputError as error:
            errors.append(error)
    cases: dict[int, Case] = {}
    with Suite(workers=workers, out=out, record=record_all) as suite:
        if not errors:
            findings, errors = suite.dry_run(entries)
            output.summarize_findings(findings)
        with Progress("Running", len(entries), unit="scenarios") as progress:
            for index, case in () if errors else suite.run(entries):
                cases[index] = case
                progress.advance()
        output.summarize_findings(suite.findings.take_unshown())
    in_order = [cases[index] for index in sorted(cases)]
    passed = all(case.result.passed for case in in_order)
    for message in dict.fromkeys(map(str, errors)):
        output.error(message)
    if json and not errors:
        output.print_result({"passed": passed, "scenarios": [_data(case) for case in in_order]})
    elif not errors:
        _show(in_order, verbose=verbose)
    if junit:
        from bandstand.experiments.scenarios.junit import write_junit

        write_junit(in_order, junit, errors)
    return BAD_INPUT if errors else DONE if passed else FAILED


def _files(paths: Sequence[str], junit: Path | None) -> list[Path]:
    from bandstand.experiments.scenarios.discovery import SUFFIXES, scenario_files

    if not paths:
        raise InputError("name a scenario's file, or a folder of them, as in 'bandstand test examples/scenarios'.")
    if junit and (junit.suffix.lower() in (*SUFFIXES, ".py", *folder_endings()) or junit.is_dir()):
        raise InputError(f"--junit needs a file to write, such as results.xml, not {junit}.")
    files, others = scenario_files(paths)
    if others:
        names = first_few(others, 3)
        output.remarks.print(f"Not scenarios, so left out: {names}.", style="dim")
    if empty := [path for path in paths if not scenario_files([path])[0]]:
        raise InputError(f"there is no scenario in {', '.join(empty)}. One is a YAML file with a world and a duration.")
    return files


def _show(cases: Sequence["Case"], *, verbose: bool) -> None:
    output.table(["scenario", "result", "met", "simulated", "wall"], map(_row, cases), numbers_from=2)
    for case in cases:
        if not case.result.passed:
            output.results.print(Text(f"\n{case.result.status.upper()} {case.scenario.title}", style="bold red"))
            output.results.print(case.explain())
        elif verbose or case.left:
            output.results.print(Text(f"\nPASSED {case.scenario.title}", style="bold green"))
            for name, text in {**case.left, "fingerprint": case.result.fingerprint}.items():
                output.results.print(f"{name:<12}{text}")
        if case.result.passed and case.result.ros:
            output.results.print(f"{case.scenario.title}: {case.result.about_nodes()}")
        for each in (each for each in case.result.verdicts if each.passed and verbose):
            output.results.print(f"{'met':<12}{each.expected}: {each.happened} ({each.time:g} s)")
    counts = Counter(case.result.status for case in cases)
    words = ", ".join(f"{count} {'broke off' if status == 'error' else status}" for status, count in counts.items())
    output.results.print(Text(f"\n{words}", style="green" if set(counts) == {"passed"} else "bold red"))


def _row(case: "Case") -> list[str]:
    result = case.result
    met = f"{sum(each.passed for each in result.verdicts)}/{len(case.scenario.verdict_names)}"
    return [
        case.scenario.title,
        result.status if result.passed else result.status.upper(),
        met if result.status in ("passed", "failed") else "-",
        "-" if result.time is None else f"{result.time:g} s",
        f"{result.wall:.2f} s",
    ]


def _data(case: "Case") -> dict[str, Any]:
    from bandstand.experiments.scenarios.suite import repeat_command

    facts = {"name": case.scenario.title, "file": case.scenario.source.file, **case.result.plain()}
    return {**facts, **case.left, "repeat": repeat_command(case.scenario, case.trial)}
