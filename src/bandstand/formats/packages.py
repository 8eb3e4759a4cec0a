"""ROS packages and Gazebo model folders on the disk, found by a bounded walk."""

import os
import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from bandstand.formats import limits, markup
from bandstand.support.errors import NOWHERE, InputError, nearest

_DEPTH = 5
_ENTRIES = 50 * limits.FOLDERS
_NOT_SOURCES = {"build", "log", "devel", "node_modules", "__pycache__", "venv", "meshes", "materials", "textures"}
_EXPORTS = ("gazebo_model_path", "gazebo_media_path")


@dataclass(frozen=True, slots=True)
class Package:
    """A ROS package, by the name in its package.xml."""

    name: str
    folder: Path
    exports: tuple[Path, ...]
    """The folders that its package.xml adds to Gazebo's paths."""


@dataclass(slots=True)
class Survey:
    """The packages and model folders below one folder, nearest first."""

    packages: list[Package] = field(default_factory=list)
    models: list[Path] = field(default_factory=list)


def read_package(folder: Path) -> Package | None:
    """Return the package that `folder` is, if it is one. A broken manifest leaves it the folder's name."""
    manifest = folder / "package.xml"
    if not is_file(manifest):
        return None
    try:
        root = markup.parse(markup.read_text(manifest, str(manifest), NOWHERE), str(manifest))
    except InputError:
        return Package(folder.name, folder, ())
    exports = [
        Path(os.path.normpath(folder / part.replace("${prefix}", str(folder))))
        for element in root.walk()
        for key in _EXPORTS
        for part in element.attributes.get(key, "").split(":")
        if part
    ]
    return Package(root.string("name", folder.name), folder, tuple(exports))


def survey(top: Path) -> Survey:
    """Walk below `top`, breadth first, and not into packages or models."""
    found, waiting, entries_left = Survey(), deque([(top, 0)]), _ENTRIES
    for _ in range(limits.FOLDERS):
        if not waiting or entries_left <= 0:
            break
        folder, depth = waiting.popleft()
        if package := read_package(folder):
            found.packages.append(package)
        elif is_file(folder / "model.config"):
            found.models.append(folder)
        elif depth < _DEPTH:
            entries = listing(folder, entries_left)
            entries_left -= len(entries)
            waiting += [(folder / entry.name, depth + 1) for entry in entries if _may_hold_sources(entry)]
    return found


def listing(folder: Path, most: int = _ENTRIES) -> list[os.DirEntry[str]]:
    """Return up to `most` entries of a folder, by name. One that cannot be listed has none."""
    try:
        with os.scandir(folder) as entries:
            return sorted((entry for entry, _ in zip(entries, range(most), strict=False)), key=lambda entry: entry.name)
    except (OSError, ValueError):
        return []


def is_file(path: Path) -> bool:
    """Whether a path is an ordinary file. It never raises."""
    return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises on names that are too long or not permitted


def is_folder(path: Path) -> bool:
    """Whether a path is a folder. It never raises."""
    return os.path.isdir(path)  # noqa: PTH112 - likewise


def loosely(name: str) -> str:
    """Return a name without what tells ``Ground Plane`` from ``ground_plane``."""
    return re.sub(r"[\s_-]+", "_", name.casefold())


def similar_file(path: Path) -> str:
    """Return a sentence that offers a like name for the first part of `path` that does not exist."""
    absent = next((part for part in (path, *path.parents) if is_folder(part.parent)), path)
    names = nearest(absent.name, [entry.name for entry in listing(absent.parent, 2000)])
    instead = "" if absent == path else f" for {absent.name!r}"
    return f" Did you mean {names[0]!r}{instead}?" if names and names[0] != absent.name else ""


def _may_hold_sources(entry: os.DirEntry[str]) -> bool:
    try:
        return not entry.name.startswith(".") and entry.name not in _NOT_SOURCES and entry.is_dir()
    except OSError:
        return False
