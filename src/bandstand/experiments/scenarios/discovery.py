"""Finds the scenario files among YAML files.

The pytest plugin imports this in every run of pytest, so it imports little.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from bandstand.support.text import decode

SUFFIXES = (".yaml", ".yml")

_KEY = r"""["']?(world|launch|goals|robots|duration|expect|commands|controller|faults|randomi[sz]e)["']? *:"""
_FIRST_LINE = re.compile(r"^(?:--- +)?( *)(?!---)([^\s#%])", re.M)
_FIRST_BYTES = 1 << 20
"""All that a scenario may have."""


def likeness(path: Path) -> int:
    """Count a scenario's main keys at the top level of a file. One that is named ``*.scenario.yaml`` has them all."""
    if path.stem.endswith(".scenario"):
        return 8
    try:
        with path.open("rb") as file:
            text = decode(file.read(_FIRST_BYTES))
    except OSError:
        return 2  # whoever reads it as a scenario says why it cannot be read
    if not (first := _FIRST_LINE.search(text)):
        return 0
    keys = set(re.findall((r"(?:^|[{,])\s*" if first[2] == "{" else f"^{first[1]}") + _KEY, text, re.M))
    return len(keys) if keys & {"world", "launch", "robots", "expect"} else 0


def scenario_files(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[Path], list[Path]]:
    """Return the files that are named and the scenarios within the folders that are, and then the other YAML there."""
    found: dict[Path, Path] = {}
    others = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.setdefault(path.absolute(), path)
        for folder, children, names in os.walk(path, onerror=_refuse) if path.is_dir() else ():
            children[:] = sorted(name for name in children if not (name.startswith(".") or _is_installed(folder, name)))
            for file in (Path(folder, name) for name in sorted(names) if name.lower().endswith(SUFFIXES)):
                if not file.exists() or (file.is_file() and likeness(file) >= 2):  # a broken link may be one
                    found.setdefault(file.absolute(), file)
                else:
                    others.append(file)
    return list(found.values()), others


def _refuse(error: OSError) -> None:
    from bandstand.support.errors import InputError

    raise InputError(f"cannot look for scenarios in {error.filename}: {error.strerror}.")


def _is_installed(folder: str, name: str) -> bool:
    return name == "node_modules" or any(Path(folder, name, mark).exists() for mark in ("pyvenv.cfg", "COLCON_IGNORE"))
