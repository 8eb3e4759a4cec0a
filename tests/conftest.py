import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("BANDSTAND_SHARED") or Path(__file__).parents[2] / "shared")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_needless_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_needless_skip((yield))


def _fail_needless_skip(report):
    """A test that cannot find the shared folder, though it is there, would otherwise go unnoticed for good."""
    if report.skipped and SHARED.is_dir() and isinstance(report.longrepr, tuple) and "shared" in report.longrepr[2]:
        report.outcome, report.longrepr = "failed", f"{report.longrepr[2]}, but {SHARED} is there."
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of real files and Gazebo's measurements, which is not part of the project."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("needs the shared folder of real files: set BANDSTAND_SHARED")
    return SHARED


@pytest.fixture(scope="session")
def corpus(shared):
    return shared / "corpus"


@pytest.fixture(scope="session")
def measured(shared):
    """What both Gazebos did in the worlds of behaviour."""
    return json.loads((shared / "gazebo/behaviour/measured.json").read_text())


@pytest.fixture(params=["mujoco", "dart"])
def engine_name(request):
    if request.param == "dart":
        pytest.importorskip("dartpy", reason="the extra 'dart' is not installed")
    return request.param
