"""What an install promises. `.ci/wheel` and `benchmarks/install.py` make real ones."""

import ast
import os
import re
import shlex
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from helpers.straining import run_command

from bandstand.support import extras

ROOT = Path(__file__).parents[2]
SOURCES = {path: path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py")}
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]

ONLY_ON_POSIX = re.compile(
    r"""\b(import|from)\ (fcntl|resource|termios|tty|pty|pwd|grp)\b
    | \bos\.(fork|killpg|setsid|getpgid|get[e]?uid|sysconf|uname|mkfifo|pread|pwrite|sched_\w+|register_at_fork)\b
    | \bsignal\.(SIG(KILL|ALRM|HUP|USR\d|STOP|PIPE|CHLD|QUIT)|alarm|setitimer|pthread_\w+)\b
    | \b(AF_UNIX|MSG_DONTWAIT|MSG_NOSIGNAL|preexec_fn|pass_fds|process_group)\b
    | ["']/(proc|dev|sys|bin)/""",
    re.VERBOSE,
)
ASKS = re.compile(r"sys\.platform|hasattr\(os|os\.name|def is_possible")
# Code that runs only once another file has asked, and that file.
ASKED_BY = {
    "bridges/node_timers.py": "bridges/idleness.py",
    "bridges/relay": "bridges/ros2/transport.py",
    "bridges/ros2/node_settling.py": "bridges/idleness.py",
    "bridges/ros2/with_relay.py": "bridges/ros2/transport.py",
    "bridges/stand_ins": "cli/env.py",
    "cli/exec.py": "cli/env.py",
    "experiments/scenarios/launch": "experiments/scenarios/launch/checking.py",
    "tools/doctor": "tools/doctor/examination.py",
}


def test_each_extra_is_named_where_it_is_missed():
    named = {name for text in SOURCES.values() for name in re.findall(r'\bmissing\(\s*"(\w+)"', text)}
    assert named | {"dart"} == set(EXTRAS) - {"dev"}  # engines look their extras up in a table
    assert [path.name for path, text in SOURCES.items() if "pip install" in text] == ["extras.py"]


def test_the_command_for_an_extra_names_this_python_and_the_libraries(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: True)
    command = str(extras.missing("planning", "it needs them")).partition("with: ")[2]
    assert shlex.split(command) == [sys.executable, "-m", "pip", "install", *EXTRAS["planning"]]


@pytest.mark.parametrize(("uv", "expected"), [("/bin/uv", "uv pip install --python "), (None, " -m ensurepip && ")])
def test_an_environment_without_pip_gets_another_command(monkeypatch, uv, expected):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    monkeypatch.setattr("shutil.which", lambda _: uv)
    assert expected in extras.install_command("video")


def test_an_installed_wheel_finds_its_extras_in_its_metadata(tmp_path, monkeypatch):
    lines = ["Name: bandstand", "Requires-Dist: numpy>=2", "Requires-Dist: dask[distributed]>=1; extra == 'cluster'"]
    (tmp_path / "METADATA").write_text("\n".join(lines))
    monkeypatch.setattr(extras, "__file__", str(tmp_path / "site-packages/bandstand/support/extras.py"))
    monkeypatch.setattr(metadata, "distributions", lambda name: [metadata.PathDistribution(tmp_path)])
    assert extras.requirements("cluster") == ["dask[distributed]>=1"]


def test_what_only_posix_has_is_used_only_by_files_that_ask_where_they_run():
    users = [path for path, text in SOURCES.items() if ONLY_ON_POSIX.search(text)]
    assert "children.py" in [path.name for path in users]
    package = ROOT / "src/bandstand"
    askers = {package / part: package / asker for part, asker in ASKED_BY.items()}
    for path in users:
        asker = next((askers[each] for each in (path, *path.parents) if each in askers), path)
        assert ASKS.search(SOURCES[asker]), path


def test_no_text_file_is_opened_in_the_locales_encoding():
    found = []
    for path, text in SOURCES.items():
        if not re.search(r"\.(read_text|write_text|open)\(", text):
            continue
        for call in ast.walk(ast.parse(text)):
            if not isinstance(call, ast.Call) or "encoding" in [each.arg for each in call.keywords]:
                continue
            name, words = getattr(call.func, "attr", ""), [getattr(each, "value", None) for each in call.args]
            in_text_mode = name == "open" and words[:1] in (["r"], ["w"], ["a"], ["x"])
            if in_text_mode or (name, len(words)) in (("read_text", 0), ("write_text", 1)):
                found.append(f"{path}:{call.lineno}")
    assert found == []


def test_an_output_that_lacks_a_character_does_not_stop_a_command(tmp_path):
    """Windows writes to pipes in its legacy code page."""
    ending = run_command(["run", "bandstand://rover", "--for", "0s"], env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (ending.status, r"\xd7 real time" in ending.printed) == (0, True)
