"""Turns findings into a few lines for a person: repeats folded, paths short, and what changes behaviour first."""

import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import get_args

from bandstand.support.errors import Finding, Impact, Kind, that_matter
from bandstand.support.phrases import counted

_LINES_SHOWN, _PLACES_SHOWN = 8, 30
_LONGEST_PATH = 40
_KINDS: tuple[Kind, ...] = ("ignored", "repaired", "suspicious", "approximated")

_PARTICULAR = re.compile(
    r"""
    Did\ you\ mean\ .* | <[^<>]*>                          # these make it another finding
    | (?P<path> (?<!\S)/\S*[^\s.,:] )
    | (?P<name> (?<!\w)'[^']*'(?!\w) | (?<!\S)[^\s'<]*(?:::|/)\S*[^\s.,:] )
    | (?P<number> (?<![\w.])-?\d(?:[\d,.]*\d)?(?:e[-+]?\d+)? )
    """,
    re.VERBOSE,
)
"""What may differ between two findings that say the same: quoted and scoped names, paths and numbers."""


@dataclass(frozen=True, slots=True)
class Digest:
    """What is shown of many findings: one for each line, and a sentence that counts those left out, if any are."""

    findings: list[Finding]
    rest: str

    def lines(self) -> list[str]:
        """Return it as plain text."""
        return [*map(str, self.findings), *filter(None, [self.rest])]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def finding_lines(findings: Iterable[Finding], *, lead: Impact = "behaviour", whole: bool = False) -> list[str]:
    """Return the lines that tell a user of `findings`. Those with no impact are only counted, in the last line.

    Args:
        findings: In the order in which they arose.
        lead: The impact that bears most on the caller's result, which comes first.
        whole: Give every line and every place. Otherwise the last line counts what is past the first few.
    """
    return digest(findings, lead=lead, whole=whole).lines()


def log_findings(findings: Iterable[Finding], *, lead: Impact = "behaviour", whole: bool = False) -> None:
    """Give `finding_lines` to the logger ``bandstand`` as one warning, which by default goes to standard error."""
    if (shown := digest(findings, lead=lead, whole=whole)).lines():
        logging.getLogger("bandstand").warning(shown)


def digest(findings: Iterable[Finding], *, lead: Impact = "behaviour", whole: bool = False) -> Digest:
    """Rank, fold and cut findings. The arguments are those of `finding_lines`."""
    findings = list(dict.fromkeys(findings))
    mattering = ranked(findings, lead)
    groups, tails = _repeats(mattering), _tails(mattering)
    kept = groups if whole else groups[:_LINES_SHOWN]
    lines = [_as_one(group, tails, whole=whole) for group in kept]
    cut = sum(map(len, groups[len(kept) :]))
    return Digest(
        [replace(each, file=tails[each.file]) for each in lines], left_out(cut, len(findings) - len(mattering))
    )


def ranked(findings: Iterable[Finding], lead: Impact = "behaviour") -> list[Finding]:
    """Return the findings that have an impact: first those whose impact is `lead`, and then by impact and by kind."""
    impacts = get_args(Impact)
    return sorted(
        that_matter(findings),
        key=lambda each: (each.impact != lead, impacts.index(each.impact), _KINDS.index(each.kind)),
    )


def folded(findings: Iterable[Finding]) -> list[Finding]:
    """Return one finding for each set of repeats, in the order given. Its message ends with all the other places."""
    findings = list(findings)
    tails = _tails(findings)
    return [_as_one(group, tails, whole=True) for group in _repeats(findings)]


def left_out(cut: int, without_impact: int) -> str:
    """Return the sentence that says how to see the findings that are not shown, or nothing if all are."""
    parts = [counted(cut, "more finding")] if cut else []
    if without_impact:
        parts.append(f"{counted(without_impact, 'setting')} that Gazebo ignores too or that only ODE needs")
    return f"Not shown: {', and '.join(parts)}. 'bandstand check --full' lists all." if parts else ""


def short_path(file: str) -> str:
    """Return a path from the working folder, if it lies beneath it."""
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_absolute() and path.is_relative_to(Path.cwd()) else file


def _repeats(findings: Iterable[Finding]) -> list[list[Finding]]:
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        wording = _PARTICULAR.sub(
            lambda match: f"\0{match.lastgroup}" if match.lastgroup else match[0], finding.message
        )
        groups.setdefault((finding.kind, finding.impact, wording), []).append(finding)
    return list(groups.values())


def _as_one(group: Sequence[Finding], tails: Mapping[str, str], *, whole: bool) -> Finding:
    """Return the first of a group, followed by what the others are about and where they are."""
    first, *others = group
    if not others:
        return first
    listed = list(zip(_subjects(group)[1:], others, strict=True))[: None if whole else _PLACES_SHOWN]
    about: dict[str, list[Finding]] = {}
    for subject, finding in listed:
        about.setdefault(subject, []).append(finding)
    at: dict[str, list[str]] = {}
    for subject, alike in about.items():
        at.setdefault(_places(alike, first.file, tails), []).append(_tail(subject, 1))
    parts = [
        f"{subjects} ({places})" if (subjects := ", ".join(names)) and places else subjects or places
        for places, names in at.items()
    ]
    where = ", ".join(filter(None, [*parts, "..." * (len(listed) < len(others))]))
    return replace(first, message=f"{first.message} [{len(others):,} more like it{': ' * bool(where)}{where}]")


def _subjects(group: Sequence[Finding]) -> Sequence[str]:
    """Return, for each of a group, the first name in which their messages differ, or nothing."""
    names = [[match["name"] for match in _PARTICULAR.finditer(each.message) if match["name"]] for each in group]
    return next((column for column in zip(*names, strict=False) if len(set(column)) > 1), [""] * len(group))


def _places(findings: Iterable[Finding], own_file: str, tails: Mapping[str, str]) -> str:
    """Return such as ``lines 3, 9; other.sdf:4``, where lines with no file are those of `own_file`."""
    lines: dict[str, set[int]] = {own_file: set()}
    for finding in findings:
        lines.setdefault(finding.file, set()).update(filter(None, [finding.line]))
    numbers = {file: ", ".join(map(str, sorted(own))) for file, own in lines.items()}
    here = numbers.pop(own_file)
    places = [here and f"line{'s' * (len(lines[own_file]) > 1)} {here}"]
    places += [f"{tails[file]}:{own}" if own else tails[file] for file, own in numbers.items()]
    return "; ".join(filter(None, places))


def _tails(findings: Iterable[Finding]) -> dict[str, str]:
    """Return a short name for each file: the end of a long path, with enough folders to tell it from the others."""
    paths = {file: short_path(file) for file in {each.file for each in findings}}
    tails: dict[str, str] = {}
    for folders in range(1, max((len(PurePath(path).parts) for path in paths.values()), default=0) + 2):
        holders: dict[str, list[str]] = {}
        for file, path in paths.items():
            holders.setdefault(_tail(path, folders), []).append(file)
        tails = {files[0]: tail for tail, files in holders.items() if len(files) == 1} | tails
    return paths | tails


def _tail(path: str, folders: int) -> str:
    """Cut a long path or URI, which may be quoted, to its file and so many folders."""
    parts = re.split(rf"[/{re.escape(os.sep)}]", path)
    if len(path) <= _LONGEST_PATH or len(parts) <= folders + 2:
        return path
    return "'" * path.startswith("'") + "/".join(["...", *parts[-folders - 1 :]])
