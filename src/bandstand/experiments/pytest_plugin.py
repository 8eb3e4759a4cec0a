"""The ``simulation`` fixture, and scenario files as tests.

pytest imports this in every project that has bandstand installed, so the simulator waits until a test needs it.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from bandstand.experiments.scenarios.discovery import SUFFIXES, likeness

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation
    from bandstand.experiments.scenarios.suite import Suite

_SUITE: "pytest.StashKey[Suite]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add ``--bandstand-out`` and ``--bandstand-seed``."""
    group = parser.getgroup("bandstand", "robot simulation")
    group.addoption("--bandstand-out", metavar="DIR", help="Where failed scenarios leave their recordings.")
    group.addoption("--bandstand-seed", metavar="N", type=int, help="The seed of scenarios and of the fixture.")


def pytest_configure(config: pytest.Config) -> None:
    """Declare the marker ``scenario``."""
    config.addinivalue_line("markers", "scenario: a bandstand scenario file.")


@pytest.fixture
def simulation(request: pytest.FixtureRequest) -> Iterator[Callable[..., "Simulation"]]:
    """`bandstand.load`, which also looks beside the test's file, and closes the simulation when the test ends."""
    with ExitStack() as opened:

        def load(source: Any, **options: Any) -> "Simulation":
            from os.path import exists

            import bandstand

            if isinstance(source, str | Path) and exists(beside := request.path.parent / source):  # noqa: PTH110
                source = beside
            options.setdefault("seed", request.config.getoption("--bandstand-seed") or 0)
            return opened.enter_context(bandstand.load(source, **options))

        yield load


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Collect a YAML file if it is a scenario.

    Other projects have YAML of their own, so a file must look much like a scenario, or a little and be meant.
    """
    if file_path.suffix not in SUFFIXES:
        return None
    meant = file_path.name.startswith("test_") or parent.session.isinitpath(file_path)
    return ScenarioFile.from_parent(parent, path=file_path) if likeness(file_path) >= (2 if meant else 3) else None


class ScenarioFile(pytest.File):
    """A scenario's file, which holds one test."""

    def collect(self) -> Iterator[pytest.Item]:
        item = ScenarioItem.from_parent(self, name=self.path.stem)
        item.add_marker("scenario")
        yield item


class ScenarioItem(pytest.Item):
    """A test that runs a scenario, and fails with its explanation.

    One whose ROS nodes fell behind is no failure. It is skipped, and then raises in its teardown, which is an error.
    """

    _inconclusive = ""

    def runtest(self) -> None:
        problem = self._problem()
        if self._inconclusive:
            pytest.skip("inconclusive: the nodes fell behind or were not ready.")
        if problem:
            pytest.fail(problem, pytrace=False)

    def teardown(self) -> None:
        problem, self._inconclusive = self._inconclusive, ""
        if problem:
            pytest.fail(problem, pytrace=False)

    def _problem(self) -> str:
        from bandstand.experiments.scenarios.spec import read_scenario
        from bandstand.experiments.scenarios.suite import trial_of
        from bandstand.support.errors import Error
        from bandstand.support.finding_lines import log_findings

        try:
            here, suite = Path.cwd(), _suite(self.config)
            scenario = read_scenario(self.path.relative_to(here) if self.path.is_relative_to(here) else self.path)
            entries = [(scenario, trial_of(scenario, self.config.getoption("--bandstand-seed"), {}))]
            findings, errors = suite.dry_run(entries)
            if errors:
                return str(errors[0])
            ((_, case),) = suite.run(entries)
            log_findings(findings + suite.findings.take_unshown())
        except Error as error:
            return str(error)
        self.user_properties.extend(case.result.properties().items())
        problem = "" if case.result.passed else f"{case.result.reason()}\n\n{case.explain()}"
        self._inconclusive = problem if case.result.inconclusive else ""
        return problem

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scenario {self.name}"


def _suite(config: pytest.Config) -> "Suite":
    """One worker serves the session, so that a scenario which hangs or crashes is only a failed test."""
    from bandstand.experiments.scenarios.suite import OUT, Suite

    if _SUITE not in config.stash:
        out = config.invocation_params.dir / (config.getoption("--bandstand-out") or OUT)
        config.stash[_SUITE] = Suite(workers=0 if config.getoption("usepdb", False) else 1, out=out)
        config.add_cleanup(config.stash[_SUITE].close)
    return config.stash[_SUITE]
