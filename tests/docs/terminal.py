"""Types the manual's commands. Ours run in this process where they can, since a new one takes seconds to start."""

import functools
import importlib
import io
import os
import re
import runpy
import shlex
import signal
import subprocess
import sys
import tomllib
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest import mock

from docs.pages import ROOT

from bandstand.cli.main import COMMANDS, main

PATIENCE = 300
FLAG = re.compile(r"--[a-z][\w.-]*\w")
_MERGED = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
_READY = re.compile(r"127\.0\.0\.1|localhost|ROS 2: on")
_QUOTED = re.compile(r"'[^']*'|\"[^\"$`]*\"")
_FUNCTIONS = "".join(
    f'{name}() {{ {shlex.quote(sys.executable)} {arguments} "$@"; }}; '
    for name, arguments in {"python": "", "bandstand": "-m bandstand", "pytest": "-m pytest"}.items()
)


def commands(text):
    """Split a script into its commands."""
    return [line for line in text.replace("\\\n", " ").splitlines() if line.strip() and line.strip()[0] != "#"]


def run(command):
    """Return a command's exit status, and all that it printed."""
    if _needs_shell(command):
        return _in_shell(command)
    match shlex.split(command, comments=True):
        case ["bandstand", "exec", *_]:  # it replaces its process, which would end the tests with its own status
            return _in_shell(command)
        case ["bandstand", *arguments]:
            return _captured(main, arguments)
        case ["python", script, *arguments] if script.endswith(".py"):
            return _captured(_script, script, arguments)
        case ["pip", "install", *requirements]:
            return _installable(requirements)
        case ["make", *arguments]:  # its targets install the project and run these very tests
            return _in_shell(shlex.join(["make", "--dry-run", "--directory", str(ROOT), *arguments]))
        case ["cd", folder]:
            os.chdir(folder)
            return 0, ""
        case ["export", assignment]:
            os.environ.update([assignment.split("=", 1)])
            return 0, ""
    return _in_shell(command)


def parse(command):
    """As `run`, but only put our part of a command through its parser, and do nothing."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    if words[:2] == ["pip", "install"] or words[0] == "make":
        return run(command)
    starts = [
        at for at, word in enumerate(words[:-1]) if word == "bandstand" and (at == 0 or words[at + 1] in COMMANDS)
    ]
    for start in starts:
        name, *arguments = words[start + 1 :]
        if name not in COMMANDS:
            return 2, f"there is no command '{name}'"
        end = next((at for at, word in enumerate(arguments) if set(word) <= set(lexer.punctuation_chars)), None)
        module = importlib.import_module(f"bandstand.cli.{name}")
        with mock.patch.object(module, name, functools.wraps(getattr(module, name))(lambda *_, **__: None)):
            status, printed = _captured(main, [name, *arguments[:end]])
        if status:
            return status, printed
    return 0, ""


@functools.cache
def flags(name):
    """Those that a command's help lists."""
    _, printed = _captured(main, [name, "--help"])
    return {"--help", "--version", *FLAG.findall(printed)}


@contextmanager
def in_background(command):
    """Start a server, and wait until it says where it listens. It must live until Ctrl-C, and then end well."""
    words = [sys.executable, "-m", *shlex.split(command, comments=True)]
    hear_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
    with subprocess.Popen(words, preexec_fn=hear_ctrl_c, **_MERGED) as process:
        try:
            printed = ""
            while not _READY.search(printed):
                printed += (line := process.stdout.readline())
                assert line, f"{command}\n{printed}"
            yield
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=1)
            assert process.returncode is None, f"{command}\n{printed}{process.stdout.read()}"
            process.send_signal(signal.SIGINT)
            printed += process.communicate(timeout=PATIENCE)[0]
        finally:
            process.kill()
    assert process.returncode in (0, 130) and "Traceback" not in printed, f"{command}\n{printed}"


def _needs_shell(command):
    return bool(re.search(r"[|&;<>$`*]|^\w+=", _QUOTED.sub("", command).split(" #")[0]))


def _in_shell(command):
    words = ["bash", "-o", "pipefail", "-c", _FUNCTIONS + command]
    done = subprocess.run(words, timeout=PATIENCE, **_MERGED)
    return done.returncode, done.stdout


def _captured(function, *arguments):
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
        try:
            status = function(*arguments)
        except SystemExit as leaving:
            status = leaving.code
    return status or 0, printed.getvalue()


def _script(path, arguments):
    folder = str(Path(path).resolve().parent)
    with mock.patch.object(sys, "argv", [path, *arguments]), mock.patch.object(sys, "path", [folder, *sys.path]):
        runpy.run_path(path, run_name="__main__")


def _installable(requirements):
    """Nothing is installed here: the extras must exist."""
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    asked = [name for each in requirements for group in re.findall(r"\[(.*?)\]", each) for name in group.split(",")]
    unknown = [name for name in asked if name not in extras]
    return (1, f"there is no extra {unknown}") if unknown else (0, "")
