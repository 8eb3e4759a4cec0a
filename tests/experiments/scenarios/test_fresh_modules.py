"""No trial sees what another left in a module of the user's."""

import sys
from contextlib import closing

import pytest

from bandstand.experiments.scenarios.user_code import Function, UserFunctions
from bandstand.support.errors import NOWHERE

COUNTER = "calls = []\ndef count(sim):\n    calls.append(1)\n    return len(calls)\n"


@pytest.fixture
def trials(tmp_path, monkeypatch):
    """Return what a function gives in each of three trials."""

    def run(home, files, between=lambda: None):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.syspath_prepend(tmp_path / "site-packages")
        function, found = Function(tmp_path / home if home.endswith(".py") else home, "count", NOWHERE), []
        finders = list(sys.meta_path)
        with closing(UserFunctions(tmp_path / "case")) as code:
            for trial in range(3):
                code.begin_trial()
                if trial:
                    between()
                found.append(code.caller(function, None, {})())
        assert sys.meta_path == finders
        return found

    return run


def test_a_module_beside_the_file_starts_afresh_and_ignores_edits(trials, tmp_path):
    files = {"case/code.py": "from tally import count", "case/tally.py": COUNTER}
    assert trials("case/code.py", files, lambda: (tmp_path / "case/tally.py").write_text("half a line")) == [1, 1, 1]


@pytest.mark.parametrize("folder", ["case", "site-packages"])
def test_so_does_the_package_in_which_a_function_is_named(trials, folder):
    files = {
        "__init__": "KEEP_BETWEEN_TRIALS = True",
        "main": "from . import tally\ncount = tally.count",
        "tally": COUNTER,
    }
    assert trials("robot_x.main", {f"{folder}/robot_x/{name}.py": text for name, text in files.items()}) == [1, 1, 1]


def test_a_module_may_ask_to_be_kept(trials):
    files = {"case/code.py": "from policy import count", "case/policy.py": f"KEEP_BETWEEN_TRIALS = True\n{COUNTER}"}
    assert trials("case/code.py", files) == [1, 2, 3]
