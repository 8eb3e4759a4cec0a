"""Runs scenarios as tests, each in a worker, and keeps a recording and a replay of those that fail."""

import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from bandstand.experiments.running import Pool, TrialOutcome
from bandstand.experiments.running.timeout import PREPARING_SECONDS
from bandstand.experiments.scenarios.results import Result, ScenarioTrial, result_of
from bandstand.experiments.scenarios.spec import Scenario, read_scenario
from bandstand.support.arguments import whole_number
from bandstand.support.errors import Error, Finding, Findings, InputError, Source
from bandstand.support.file_guard import check_outputs, guarding_files, note_inputs, reserve
from bandstand.support.finding_lines import log_findings
from bandstand.support.storage import replacing
from bandstand.support.yaml_tree import Entry, parse_yaml

OUT = Path("bandstand-results")


@dataclass(frozen=True, slots=True)
class Case:
    """A scenario, and what came of it."""

    scenario: Scenario
    trial: ScenarioTrial
    result: Result
    left: dict[str, str] = field(default_factory=dict)
    """Where its "recording", "replay" and "log" are, or why there is none."""

    def explain(self) -> str:
        """Say what went wrong, what there is to look at, and how to repeat it."""
        lines = dict(self.left)
        if self.result.fingerprint:
            lines["fingerprint"] = self.result.fingerprint
        lines["repeat"] = repeat_command(self.scenario, self.trial)
        if self.result.ros and not self.result.ros["repeatable"]:
            lines["note"] = "This run depended on wall time, so another may differ."
        details = (f"{name:<12}{text}" for name, text in lines.items())
        return "\n".join((self.result.explain(self.scenario.source.file), *details))


def repeat_command(scenario: Scenario, trial: ScenarioTrial) -> str:
    """Return the shell command that runs this trial again."""
    file = scenario.source.file
    words = ["bandstand", "test", f"./{file}" if file.startswith("-") else file, "--seed", str(trial.seed)]
    for name, value in trial.changes.items():
        words += ["--set", f"{name}={as_yaml(value)}"]
    if scenario.timeout and "timeout" not in scenario.lines:
        words += ["--timeout", f"{scenario.timeout:g}s"]
    return shlex.join([*words, "--run-code"] if scenario.run_code else words)


def as_yaml(value: Any) -> str:
    """Write a value so that ``--set`` reads the same one back."""
    if isinstance(value, str) and re.fullmatch(r"\w[\w./-]*", value) and parse_yaml(value).value == value:
        return value
    return json.dumps(value, default=str, ensure_ascii=False)


class Suite:
    """Runs scenarios on a pool that lasts until it is closed. What failures leave goes into the folder `out`."""

    def __init__(self, *, workers: int | None = None, out: Path = OUT, record: bool = False) -> None:
        self._pool = Pool(_call, workers=workers, timeout=PREPARING_SECONDS)
        self._out, self._record_all = out, record
        self._stems: dict[str, str] = {}
        self.findings = Findings()
        """Of all the dry runs and trials so far."""

    def dry_run(self, entries: Sequence[tuple[Scenario, ScenarioTrial]]) -> tuple[list[Finding], list[Error]]:
        """Return the findings of their files that are new to this suite, and what is wrong with any of them."""
        errors: list[Error] = []
        for scenario, _ in entries:
            self._stem(scenario)
            note_inputs(scenario.files)
        outcomes = self._pool.map((_dry_run, scenario, trial) for scenario, trial in entries)
        check_outputs()
        for outcome in outcomes:  # one that hangs or crashes here does so again in its trial, and is reported there
            if isinstance(outcome.value, Error):
                errors.append(outcome.value)
            else:
                self.findings.extend(outcome.value or ())
        return self.findings.take_unshown(), errors

    def run(self, entries: Sequence[tuple[Scenario, ScenarioTrial]]) -> Iterator[tuple[int, Case]]:
        """Yield each case with its index: those that need nothing kept as they finish, and then the rest."""
        with tempfile.TemporaryDirectory(prefix="bandstand-test-") as scratch:
            stems = [self._stem(scenario) for scenario, _ in entries]
            tasks = ((_run_trial, *entry, Path(scratch, stem)) for entry, stem in zip(entries, stems, strict=True))
            kept: dict[int, Case] = {}
            for outcome in self._pool.stream(enumerate(tasks)):
                scenario, trial = entries[outcome.index]
                self.findings.extend((outcome.value or {}).get("findings", ()))
                case = Case(scenario, trial, result_of(outcome, trial.seed))
                if case.result.passed and not self._record_all:
                    yield outcome.index, case
                else:
                    kept[outcome.index] = replace(case, left=self._keep(Path(scratch), stems[outcome.index]))
        recordings = [
            (index, self._out / f"{stems[index]}.mcap") for index, case in kept.items() if "recording" in case.left
        ]
        for outcome in self._pool.stream((index, (write_replay, path)) for index, path in recordings):
            kept[outcome.index].left["replay"] = _page_or_reason(outcome)
        yield from kept.items()

    def _stem(self, scenario: Scenario) -> str:
        """Name and reserve what a scenario may leave. Those of one name in different folders must not share files."""
        file = scenario.source.file
        if file not in self._stems:
            plain = re.sub(r"[^\w.-]", "_", Path(file).stem)[:100]
            numbered = (plain if number == 1 else f"{plain}-{number}" for number in range(1, len(self._stems) + 2))
            taken = {stem.casefold() for stem in self._stems.values()}
            self._stems[file] = next(stem for stem in numbered if stem.casefold() not in taken)
            reserve(self._out / f"{self._stems[file]}{ending}" for ending in (".mcap", ".log", ".html"))
        return self._stems[file]

    def _keep(self, scratch: Path, stem: str) -> dict[str, str]:
        left = {}
        for what, name in (("recording", f"{stem}.mcap"), ("log", f"{stem}.log")):
            if (scratch / name).is_file() and (scratch / name).stat().st_size:
                try:
                    with replacing(self._out / name) as copy:
                        shutil.move(scratch / name, copy)
                    left[what] = str(self._out / name)
                except InputError as error:
                    left[f"no {what[:6]}"] = str(error)
        return left

    def close(self) -> None:
        """End the workers."""
        self._pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _page_or_reason(outcome: TrialOutcome) -> str:
    return f"none: {outcome.message}" if outcome.failure else str(outcome.value)


def _call(_: None, task: tuple[Any, ...]) -> Any:
    return task[0](*task[1:])


def _dry_run(scenario: Scenario, trial: ScenarioTrial) -> list[Finding] | Error:
    from bandstand.experiments.scenarios.dry_run import dry_run
    from bandstand.experiments.scenarios.setup import ScenarioWorld

    with closing(ScenarioWorld(scenario)) as world:
        try:
            return dry_run(world, trial.changes).findings
        except InputError as error:
            return error if error.source.file else InputError(error.message, Source(scenario.source.file))


def _run_trial(scenario: Scenario, trial: ScenarioTrial, stem: Path) -> dict[str, Any]:
    from bandstand.experiments.scenarios.run import run_trial
    from bandstand.experiments.scenarios.setup import ScenarioWorld

    with closing(ScenarioWorld(scenario)) as world:
        found = run_trial(world, trial, recording=Path(f"{stem}.mcap"), log=Path(f"{stem}.log"))
    return {"result": found.result.plain(), "findings": list(world.findings)}


def write_replay(path: Path) -> Path:
    """Write the page that plays a recording, beside it, and return its path."""
    from bandstand.recording.reading import Recording
    from bandstand.viewer.serving import require_viser

    require_viser()
    from bandstand.viewer.replaying import write_html

    with Recording(path) as recording:
        write_html(recording, page := path.with_suffix(".html"), force=True)
    return page


@guarding_files()
def run_scenario(
    file: str | os.PathLike[str],
    *,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    record: str | os.PathLike[str] | None = None,
    run_code: bool | None = None,
) -> Result:
    """Run a scenario once in this process, where a debugger can follow it and no time limit holds.

    Args:
        file: The scenario's YAML file. docs/scenarios.md has its keys.
        seed: In place of the file's.
        set: Values in place of the file's, by name: of a parameter, ``engine``, ``step``, ``solver.X``,
            ``controller.X`` or ``launch.X``.
        record: An MCAP file to write.
        run_code: As for `bandstand.load`: whether the code that the world and its models name runs.

    Returns:
        Its status and verdicts. An unmet expectation or a run that breaks off is a result, and raises nothing.

    Raises:
        InputError: The scenario, or a file that it names, is wrong.
    """
    from bandstand.experiments.scenarios.dry_run import dry_run
    from bandstand.experiments.scenarios.run import run_trial
    from bandstand.experiments.scenarios.setup import ScenarioWorld

    trial = trial_of(scenario := read_scenario(file, run_code), seed, set or {})
    with closing(ScenarioWorld(scenario)) as world:
        world.findings.extend(dry_run(world, trial.changes).findings)
        log_findings(world.findings.take_unshown())
        result = run_trial(world, trial, recording=None if record is None else Path(record)).result
        log_findings(world.findings.take_unshown())
        return result


def trial_of(scenario: Scenario, seed: int | None, changes: Mapping[str, Any]) -> ScenarioTrial:
    """Return the trial that has this seed, or else the scenario's own, and these changes."""
    seed = scenario.seed if seed is None else whole_number(seed, "the seed", at_least=0)
    return ScenarioTrial(seed, Entry.of(changes).plain())
