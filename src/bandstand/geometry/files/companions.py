"""Finds the files that a mesh or a material names: textures, material libraries and buffers."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from bandstand.support.file_guard import note_inputs
from bandstand.support.reach import Reach, out_of_reach

_TEXTURE_FOLDERS = (
    "../materials/textures",
    "textures",
    "../textures",
    "materials/textures",
    "../materials",
    "..",
    "../../materials/textures",
)


def find_companion(name: str, named_in: Path, reach: Reach, others: Iterable[Path] = ()) -> Path | None:
    """Look for a file where `name` says, from the file `named_in`, then in `others`, then where models keep textures.

    The name may be a URL, have backslashes or the wrong letter case, or be a path on its author's machine. A file
    that is neither in the project of `named_in` nor within `reach` is passed over.
    """
    reach = replace(reach, homes=(named_in.parent, *reach.homes))
    for path in _matches(name, named_in.parent, others):
        note_inputs([path])  # even one that is passed over must not be replaced by an output
        if reach.allows(path, named_in):
            return path
    return None


def why_refused(name: str, named_in: Path, others: Iterable[Path] = ()) -> str:
    """For a file that `find_companion` did not return, say how to allow it if it exists, and otherwise nothing."""
    return next(map(out_of_reach, _matches(name, named_in.parent, others)), "")


def _matches(name: str, folder: Path, others: Iterable[Path]) -> Iterator[Path]:
    folders = [folder, *others, *(folder / usual for usual in _TEXTURE_FOLDERS)]
    candidates = list(dict.fromkeys(_candidates(name, folders)))
    for look in (_as_spelt, _in_any_case):
        for base, parts in candidates:
            with suppress(OSError, ValueError):
                if (path := look(base, parts)).is_file():
                    tidy = Path(os.path.normpath(path))
                    yield tidy if tidy.is_file() and tidy.samefile(path) else path


def _candidates(name: str, folders: list[Path]) -> Iterator[tuple[Path, tuple[str, ...]]]:
    for spelling in (name, unquote(name)):
        scheme, _, rest = spelling.replace("\\", "/").rpartition(":/")
        parts = tuple(part for part in rest.split("/") if part)[-32:]
        if scheme in ("model", "package"):
            for parent in folders[0].absolute().parents:
                yield from ((parent, parts), (parent, parts[1:]))
        elif rest.startswith("/") or scheme:
            yield Path(f"{scheme[-1]}:/" if scheme and scheme != "file" else "/"), parts
        for start in range(len(parts)):
            yield from ((folder, parts[start:]) for folder in folders)


def _as_spelt(base: Path, parts: tuple[str, ...]) -> Path:
    return base.joinpath(*parts)


def _in_any_case(base: Path, parts: tuple[str, ...]) -> Path:
    for part in parts:
        if not (base / part).exists():
            part = min((each.name for each in base.iterdir() if _folded(each.name) == _folded(part)), default=part)
        base /= part
    return base


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
