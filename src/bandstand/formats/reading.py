"""Reads SDF, URDF and xacro into the description."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from bandstand.formats import markup
from bandstand.formats.context import TEXT, Reading
from bandstand.formats.description_files import description_file
from bandstand.formats.packages import is_file, similar_file
from bandstand.formats.sdf.files import Files
from bandstand.formats.search import Finder
from bandstand.scene.model import ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import NOWHERE, Findings, InputError, Source
from bandstand.support.storage import absolute


def read(
    source: str | Path,
    findings: Findings,
    *,
    search: Sequence[str | Path] = (),
    args: Mapping[str, str] | None = None,
    skip_missing: bool = False,
    download: bool = False,
    world: str | None = None,
    physics: str | None = None,
    near: Sequence[Path] = (),
) -> World | ModelDescription:
    """Read a file, a model's folder, a URI or XML text. Its content tells the format.

    `search` has more folders in which to find models and packages, and `args` has xacro's arguments. With
    `skip_missing`, an include or collision mesh that is not found is a finding instead of an error. With `download`,
    Fuel is asked for what no cache has. `world` and `physics` pick one of several by name. The folders `near` are
    searched around as the file's own is, after it.
    """
    finder = Finder([search] if isinstance(search, str | Path) else search)
    reading = Reading(findings=findings, finder=finder, args=args or {}, skip_missing=skip_missing, download=download)
    reading.further = tuple(map(absolute, near))
    files = Files(reading)
    if isinstance(source, str) and "://" in source and not _is_text(source) and (stock := files.stock(source, NOWHERE)):
        return files.finish(stock)
    text, name = _open(source, reading)
    try:
        result = files.read(text, name, world=world, physics=physics)
    except RecursionError:
        raise InputError("elements, macros and includes are nested too deeply. Flatten some.", Source(name)) from None
    reading.report_unused_args(Source(name))
    return result


def root_tag(source: str | Path) -> str:
    """Return the tag of the root element of a file or of XML text, or nothing if that takes more than a look."""
    if isinstance(source, str) and _is_text(source):
        return markup.first_tag(source)
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - unlike Path.expanduser, this cannot fail
    return markup.first_tag(markup.read_text(path, str(source), NOWHERE)) if is_file(path) else ""


def _is_text(source: str) -> bool:
    return source.lstrip("\ufeff \t\r\n").startswith("<")


def _open(source: str | Path, reading: Reading) -> tuple[str, str]:
    """Return the text to read, and the name by which to speak of it."""
    if isinstance(source, str) and _is_text(source):
        return source, TEXT
    name = os.fspath(source)
    if not name:
        raise InputError("no file is named. Give an SDF, URDF or xacro file.")
    path: Path | None = Path(os.path.expanduser(name))  # noqa: PTH111
    if "://" in name or name.startswith("$("):
        path = reading.locate(name, NOWHERE, "the file", "essential", folder=True)
    assert path is not None
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"cannot find the file {name!r}.{similar_file(path) or ' Check the path.'}")
    path = description_file(path, NOWHERE)
    return markup.read_text(path, str(path), NOWHERE), str(path)
