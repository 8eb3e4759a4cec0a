"""Starts, watches and ends a scenario's controller that is a process of its own."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bandstand.experiments.running.children import Child
from bandstand.experiments.scenarios.controllers.spec import ControllerSpec
from bandstand.support.errors import Error, InputError, suggest
from bandstand.support.stopwatch import Stopwatch

_TAIL_BYTES, _TAIL_LINES = 4000, 12
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_GRACE = 3.0
"""The wall seconds that it gets to end after a Ctrl-C."""


def command_files(controller: ControllerSpec, folder: Path) -> list[Path]:
    """Return the files that a command names, and what a Python script among them can import from beside itself.

    A command whose program or script is missing is refused.
    """
    words, source = controller.words({}), controller.where(controller.kind)
    if not shutil.which(_program(words[0], folder), path=controller.env.get("PATH")):
        raise InputError(f"cannot run {words[0]!r}: there is no such program, or it is not executable.", source)
    if len(words) > 1 and words[1].endswith(".py") and not (folder / words[1]).exists():
        scripts = sorted(path.name for path in folder.glob("*.py"))
        raise InputError(f"there is no {words[1]} beside the scenario. {suggest(words[1], scripts)}", source)
    named = (word.rpartition("=")[2] for word in words)
    files = [folder / word for word in named if not Path(word).is_absolute() and os.path.isfile(folder / word)]  # noqa: PTH113
    homes = {file.parent for file in files if file.suffix == ".py"}
    for home in sorted(homes):
        files += home.glob("*.py")
        files += [file for mark in home.glob("*/__init__.py") for file in mark.parent.rglob("*.py")]
    return files


def _program(word: str, folder: Path) -> str:
    return str(folder / word) if os.path.dirname(word) else word  # noqa: PTH120 - Path drops a leading ./


class Process:
    """A controller's running process.

    It runs in the scenario's folder. What it prints goes to `log`, or else is kept only to explain a failure.
    Errors call it by its `title`.
    """

    def __init__(
        self,
        controller: ControllerSpec,
        folder: Path,
        facts: Mapping[str, object],
        variables: Mapping[str, str | None],
        log: Path | None,
        title: str = "the controller",
    ) -> None:
        self._title = title
        self._source, words = controller.where(controller.kind), controller.words(facts)
        self._startup = controller.startup
        ours = {f"BANDSTAND_{name.upper()}": str(value) for name, value in facts.items()}
        merged = {**os.environ, "PYTHONUNBUFFERED": "1", **controller.env, **ours, **variables}
        self._log = log.open("w+b") if log else tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._child = Child(
                [_program(words[0], folder), *words[1:]],
                cwd=folder,
                env={name: value for name, value in merged.items() if value is not None},
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            self._log.close()
            raise InputError(f"cannot run {words[0]!r}: {error.strerror}.", self._source) from None
        self._stopwatch = Stopwatch().__enter__()

    @property
    def pid(self) -> int:
        """Its number in the system."""
        return self._child.process.pid

    def has_finished(self) -> bool:
        """Return whether it has ended well. If it has ended badly, raise that."""
        if status := self._child.process.poll():
            raise self.failure(f"{self._title} {self._child.ending()}")
        return status is not None

    def is_late(self) -> bool:
        """Whether its startup is over. Loading and compiling do not count."""
        return self._stopwatch.seconds > self._startup

    def still_starting(self, what: str, late: type[Error] = Error) -> None:
        """Raise if it can no longer do `what`, such as "connect", in time. A hint may follow that, after a full stop.

        `late` is the kind of error for a process that still runs.
        """
        what, stop, hint = what.partition(". ")
        if self.has_finished():
            raise self.failure(f"{self._title} ended, and did not {what}")
        if self.is_late():
            problem = f"{self._title} did not {what} within its startup of {self._startup:g} s"
            raise self.failure(f"{problem}{stop}{hint}", late)

    def failure(self, problem: str, kind: type[Error] = Error) -> Error:
        """Return an error that says `problem`, and quotes the last lines that the process printed."""
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        lines = _COLOURS.sub("", self._log.read().decode(errors="replace")).strip().splitlines()[-_TAIL_LINES:]
        tail = "".join(f"\n  | {line}" for line in lines)
        sentence = problem if problem.endswith("?") else f"{problem}."
        return kind(f"{sentence}{f' Its last words: {lines[-1].strip()}' if lines else ''}{tail}", self._source)

    def close(self) -> None:
        """Send it Ctrl-C, and kill it if it does not end soon."""
        self._stopwatch.__exit__()
        with self._log:
            self._child.end(_GRACE, interrupt=True)
