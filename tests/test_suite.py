"""The tests themselves run: none is hidden from pytest, and none skips for want of files that are there."""

import fnmatch
import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent


def hidden(folder, config):
    """Return the files with tests in them that pytest passes over, for their own names or those of their folders."""

    def matches(name, option):
        return any(fnmatch.fnmatch(name, pattern) for pattern in config.getini(option))

    return [
        path.relative_to(folder).as_posix()
        for path in sorted(folder.rglob("*.py"))
        if any(line.startswith(("def test_", "class Test")) for line in path.read_text(encoding="utf-8").splitlines())
        and (
            not matches(path.name, "python_files")
            or any(matches(part, "norecursedirs") for part in path.relative_to(folder).parent.parts)
        )
    ]


def test_every_file_of_tests_is_collected(pytestconfig):
    assert hidden(TESTS, pytestconfig) == []


def test_a_file_that_is_not_collected_is_noticed(tmp_path, pytestconfig):
    for name in ("build/test_links.py", "core/checks.py", "core/test_bus.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("def test_it(): ...\n")
    assert hidden(tmp_path, pytestconfig) == ["build/test_links.py", "core/checks.py"]


@pytest.mark.parametrize(("present", "outcome"), [(False, "2 skipped"), (True, "1 failed, 1 passed")])
def test_a_skip_for_want_of_the_shared_folder_fails_where_it_is_present(tmp_path, present, outcome):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/conftest.py").write_bytes((TESTS / "conftest.py").read_bytes())
    (tmp_path / "tests/test_it.py").write_text(
        "import pytest\n"
        "def test_by_the_fixture(corpus): assert corpus.is_dir()\n"
        "def test_by_a_wrong_path(): pytest.skip('needs ../shared')\n"
    )
    if present:
        (tmp_path / "shared/corpus").mkdir(parents=True)
    environment = os.environ | {"BANDSTAND_SHARED": str(tmp_path / "shared")}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests"]
    finished = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert outcome in finished.stdout.splitlines()[-1]


def test_each_folder_of_tests_mirrors_a_package():
    """The others are of the product as a whole, or are no tests."""
    others = {"docs", "examples", "helpers", "parity", "promises", "strain"}
    folders = {path.parent.relative_to(TESTS) for path in TESTS.glob("*/**/test_*.py")}
    source = TESTS.parent / "src/bandstand"
    assert sorted(str(each) for each in folders if each.parts[0] not in others and not (source / each).is_dir()) == []
