"""Prints for every command: results on standard output, and findings and errors on standard error."""

import logging
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from bandstand.support.errors import Finding, Impact, Source
from bandstand.support.finding_lines import Digest, digest
from bandstand.support.finding_lines import short_path as short_path
from bandstand.support.json_text import to_json
from bandstand.support.progress import error_console

results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
remarks = error_console()

_COLORS = {"repaired": "cyan", "approximated": "yellow", "ignored": "magenta", "suspicious": "red"}
_kept_for_json: list[TextIO] = []


def error(message: str) -> None:
    """Print an error on standard error."""
    remarks.print(Text.assemble(("error: ", "bold red"), message))


def warning(message: str) -> None:
    """Print a warning on standard error."""
    remarks.print(Text.assemble(("warning: ", "yellow"), message))


def finding_text(finding: Finding) -> Text:
    """Return a finding as one coloured line, with its file and line."""
    place = Source(short_path(finding.file), finding.line).prefix()
    return Text.assemble((place, "dim"), (f"{finding.kind}: ", _COLORS[finding.kind]), finding.message)


def summarize_findings(findings: Iterable[Finding], *, lead: Impact = "behaviour", whole: bool = False) -> None:
    """Show findings on standard error, as `finding_lines` ranks, folds and cuts them."""
    _print_digest(digest(findings, lead=lead, whole=whole))


def _print_digest(shown: Digest) -> None:
    for finding in shown.findings:
        remarks.print(finding_text(finding))
    if shown.rest:
        remarks.print(shown.rest, style="dim")


def table(columns: Sequence[str], rows: Iterable[Sequence[str]], *, numbers_from: int | None = None) -> None:
    """Print a table. Its cells are never cut short, and those from a column on are set to the right."""
    shown = Table(box=None, pad_edge=False, header_style="bold")
    for index, column in enumerate(columns):
        numeric = numbers_from is not None and index >= numbers_from
        shown.add_column(column, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        shown.add_row(*map(Text, row))
    wide = Console(width=10_000, markup=False, highlight=False, emoji=False)
    (results if results.is_terminal else wide).print(shown, soft_wrap=False)


def print_result(facts: dict[str, Any]) -> None:
    """Print what ``--json`` asks for."""
    print_json({"version": 1, **facts})


def print_written(file: object, *, json: bool, **facts: Any) -> None:
    """End a command whose result is one file."""
    if json:
        print_result({"files": [str(file)], **facts})
    else:
        results.print(f"Wrote {file}")


def print_json(value: Any) -> None:
    """Print one line of JSON. It has no word for NaN or infinity, so they become null."""
    stream = _kept_for_json[-1] if _kept_for_json else sys.stdout
    stream.write(to_json(value))
    stream.flush()


@contextmanager
def only_json() -> Iterator[None]:
    """Keep standard output for `print_json`. What a user's plugin or controller prints goes to standard error."""
    _kept_for_json.append(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _kept_for_json.pop()


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.msg, Digest):
            _print_digest(record.msg)
        else:
            remarks.print(record.getMessage(), style="dim")


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Show the library's warnings and log as remarks, without the place in the code that they come from."""
    logger, handler = logging.getLogger("bandstand"), _Remarks()
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warning(str(message))
            yield
    finally:
        logger.removeHandler(handler)
