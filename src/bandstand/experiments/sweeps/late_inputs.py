"""Keeps track of the files that users' code reads only once a trial runs, so that stale trials are not resumed."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bandstand.experiments.running import Journal
from bandstand.experiments.scenarios.inputs import noting_reads
from bandstand.experiments.scenarios.setup import ScenarioWorld
from bandstand.experiments.scenarios.spec import Scenario
from bandstand.support.storage import file_digest

KEY = "read"
"""Where an outcome's value has the digests of files, by name: from the scenario's folder, or else absolute."""


class SweptWorld(ScenarioWorld):
    """A worker's world, which tells of each file once, with the first trial that reads it."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._told: set[Path] = set()

    @contextmanager
    def noting_inputs(self) -> Iterator[dict[str, str | None]]:
        """Yield a dictionary that gets, at the end, the digests of the files that were first read meanwhile."""
        digests: dict[str, str | None] = {}
        scenario = self.scenario
        wanted = bool(scenario.functions or scenario.plugins)
        with noting_reads(wanted=wanted) as files:
            yield digests
        for file in {*files, *self.code.files(), *self._named_packages()} - self._told if wanted else ():
            self._told.add(file)
            if file.name != "package.xml":  # every package is looked at
                name = file.relative_to(scenario.folder) if file.is_relative_to(scenario.folder) else file
                digests[name.as_posix()] = file_digest(file)

    def _named_packages(self) -> Iterable[Path]:
        """Return the modules that have been imported from each package in which a function is named."""
        packages = {each.home.partition(".")[0] for each in self.scenario.functions if isinstance(each.home, str)}
        modules = (
            [each for name, each in list(sys.modules.items()) if name.partition(".")[0] in packages] if packages else []
        )
        return [Path(file) for each in modules if isinstance(file := getattr(each, "__file__", None), str)]


def refuse_stale_trials(journal: Journal, folder: Path) -> None:
    """Raise if a file that the journal's trials read has changed. `folder` is the scenario's.

    One outside that folder that is not there was temporary, or is on another machine.
    """
    read = {entry for outcome in journal for entry in (outcome.value or {}).get(KEY, {}).items()}
    now = {name: file_digest(folder / name) for name, _ in read}
    journal.refuse_changes(
        sorted({name for name, digest in read if now[name] != digest and (now[name] or not Path(name).is_absolute())})
    )
