"""Finds the files that a description's URIs and paths name. docs/files.md gives the order of the search."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from bandstand.formats.packages import (
    Package,
    Survey,
    is_file,
    is_folder,
    listing,
    loosely,
    read_package,
    similar_file,
    survey,
)
from bandstand.formats.uris import split_uri
from bandstand.support.errors import InputError, nearest
from bandstand.support.phrases import first_few
from bandstand.support.reach import in_package, is_crowded, packages_around
from bandstand.support.storage import absolute

GAZEBO_PATHS = (
    "GZ_SIM_RESOURCE_PATH",
    "IGN_GAZEBO_RESOURCE_PATH",
    "GAZEBO_MODEL_PATH",
    "GAZEBO_RESOURCE_PATH",
    "GZ_FILE_PATH",
    "IGN_FILE_PATH",
    "SDF_PATH",
)
_ROS_PREFIXES = ("AMENT_PREFIX_PATH", "COLCON_PREFIX_PATH", "CMAKE_PREFIX_PATH")
PATH_VARIABLES = (*GAZEBO_PATHS, *_ROS_PREFIXES, "ROS_PACKAGE_PATH")
_LEVELS = 3
"""How many folders above a file that is in no package are tried."""


@dataclass(frozen=True, slots=True)
class Found:
    """The file or folder that a URI was taken to mean."""

    path: Path
    doubt: str = ""
    """How it differs from what the file names, if it does."""


@dataclass(frozen=True, slots=True)
class _Places:
    """One stage of the search."""

    folders: tuple[Path, ...]
    """A name is tried directly in each."""
    trees: tuple[Path, ...]
    """Packages and models are looked for at any depth in each."""


class Finder:
    """Searches for one reading of a file, and remembers what it has seen of the disk."""

    def __init__(self, search: Sequence[str | Path], hints: Sequence[Path] = ()) -> None:
        """`search` are the user's folders. `hints` are searched next, but only a file has named them."""
        folders = tuple(absolute(os.path.expanduser(folder)) for folder in (*search, *hints))  # noqa: PTH111
        for given, folder in zip((*search, *hints), folders, strict=True):
            if not is_folder(folder):
                raise InputError(f"cannot search {given}, which is not a folder.")
        self._given = _Places(folders, folders)
        self._environment = _from_environment()
        self.named_folders = (*folders[: len(search)], *self._environment.folders)
        """The folders that the user has put on the search path, by an option or an environment variable."""
        self._packages_found: set[Path] = set()
        self._near: dict[Path, _Places] = {}
        self._surveys: dict[Path, Survey] = {}
        self._found: dict[tuple[str, tuple[Path, ...], bool], Found | None] = {}
        self._explained: dict[tuple[str, tuple[Path, ...]], str] = {}

    def find(self, uri: str, near: tuple[Path, ...], *, guess: bool = True) -> Found | None:
        """Return the file or folder that `uri` means, in a file that is in the first of the folders `near`.

        With `guess`, a file that is not where it is said to be is also looked for around that folder.
        """
        key = (uri, near, guess)
        if key not in self._found:
            self._found[key] = self._find(uri.strip(), near, guess)
        return self._found[key]

    def package(self, name: str, near: tuple[Path, ...]) -> Path | None:
        """Return the folder of the ROS package `name`, if the search finds one."""
        folder = next(self._named(name, near, package=True), None)
        if folder and Path(name).name == name != "..":
            self._packages_found.add(folder)
        return folder

    def finds_package_of(self, path: Path, near: tuple[Path, ...]) -> bool:
        """Whether a file is part of a package or a model that the search finds by its name."""
        for folder in packages_around(path):
            package = read_package(folder)
            found = self._named(package.name if package else folder.name, near, package=bool(package))
            if folder in self._packages_found or any(each.samefile(folder) for each in found):
                self._packages_found.add(folder)
                if in_package(path, folder):
                    return True
        return False

    def search_path(self, near: tuple[Path, ...]) -> tuple[Path, ...]:
        """Return the folders that the user has named, with those of `near` and their packages, but no guesses."""
        packages = (next(filter(None, map(read_package, (each, *each.parents))), None) for each in near)
        own = [*near, *(folder for package in packages if package for folder in (package.folder, *package.exports))]
        return (*self._given.folders, *(each for each in own if not is_crowded(each)), *self._environment.folders)

    def shallow(self, name: str, near: tuple[Path, ...]) -> Path | None:
        """Return a model's folder if it can be found without a walk."""
        candidates = (folder / name for places in self._stages(near) for folder in places.folders)
        return next((folder for folder in candidates if is_file(folder / "model.config")), None)

    def models(self, near: tuple[Path, ...]) -> dict[str, Path]:
        """Return the folder of every model that can be found, by name."""
        found: dict[str, Path] = {}
        for places in self._stages(near):
            surveys = [self._survey(tree) for tree in places.trees]
            stores = [store for each in surveys for package in each.packages for store in _stores(package)]
            listed = [folder / entry.name for folder in (*places.folders, *stores) for entry in listing(folder, 2000)]
            for folder in (*listed, *(model for each in surveys for model in each.models)):
                if is_file(folder / "model.config"):
                    found.setdefault(folder.name, folder)
        return found

    def explain(self, uri: str, near: tuple[Path, ...]) -> str:
        """Say where `uri` was looked for, and what to do."""
        if (uri, near) not in self._explained:
            self._explained[uri, near] = self._explain(uri, near)
        return self._explained[uri, near]

    def _explain(self, uri: str, near: tuple[Path, ...]) -> str:
        scheme, name, rest = split_uri(uri.strip())
        if not name and _is_absolute(rest):
            return f"Correct the path.{similar_file(Path(rest))}"
        if name and rest and (folder := next(self._named(name, near, package=scheme == "package"), None)):
            return f"Found {name!r} at {folder}, which has no {rest}.{similar_file(folder / rest)}"
        stages = self._stages(near)
        folders = list(dict.fromkeys(folder for places in stages for folder in (*places.folders, *places.trees)))
        looked = first_few(folders, 12)
        if not name:
            remedy = similar_file(near[0] / rest) or " Correct the path, or add a folder with --search."
            return f"Looked in {looked}.{remedy}"
        known = [entry.name for folder in folders for entry in listing(folder, 2000) if is_folder(folder / entry.name)]
        known += [package.name for found in self._surveys.values() for package in found.packages]
        hint = "".join(f" Did you mean {other!r}?" for other in nearest(name, known) if other != name)
        return f"Looked in {looked}.{hint} Add the folder that holds {name!r} with --search."

    def _find(self, uri: str, near: tuple[Path, ...], guess: bool) -> Found | None:
        for spelling in dict.fromkeys((uri, unquote(uri), uri.replace("\\", "/"))):
            scheme, name, rest = split_uri(spelling)
            for base in self._bases(scheme, name, rest, near):
                if os.path.exists(base / rest):  # noqa: PTH110 - never raises
                    return Found(absolute(base / rest))
        if (
            not name
            and "/" in rest
            and not _is_absolute(rest)
            and (found := self._find(f"model://{rest}", near, False))
        ):
            return found
        if (
            not name
            and rest
            and "/" not in rest
            and not guess
            and (found := self._find(f"model://{rest}", near, False))
        ):
            return found
        for base in self._bases(scheme, name, rest, near):
            if path := _in_any_case(base, rest):
                return Found(path, "its letter case differs")
        for places in self._stages(near) if name else ():
            for folder in places.folders:
                if path := _in_any_case(folder, f"{name}/{rest}"):
                    return Found(path, "its letter case differs")
        return self._guess(rest, near) if guess and scheme != "fuel" else None

    def _bases(self, scheme: str, name: str, rest: str, near: tuple[Path, ...]) -> Iterator[Path]:
        if scheme == "fuel":
            for places in self._stages(near):
                for folder in places.folders:
                    yield from (folder / each.name for each in listing(folder) if loosely(each.name) == loosely(name))
        elif name:
            yield from self._named(name, near, package=scheme == "package")
        elif _is_absolute(rest):
            yield Path(Path(rest).anchor or near[0])
        elif rest and scheme != "remote":
            yield from near
            yield from (folder for places in self._stages(near) for folder in places.folders)

    def _named(self, name: str, near: tuple[Path, ...], *, package: bool) -> Iterator[Path]:
        """Yield the folders that a model or package called `name` may be, likeliest first."""
        # A Fuel cache keeps a model in a folder for each version, under its name in lower case.
        yield from (folder for folder in near if folder.name.isdigit() and loosely(folder.parent.name) == loosely(name))
        for places in self._stages(near):
            direct = [folder / name for folder in places.folders if is_folder(folder / name)]
            sure = [folder for folder in direct if not package or is_file(folder / "package.xml")]
            yield from sure
            for tree in places.trees:
                found = self._survey(tree)
                yield from (each.folder for each in found.packages if each.name == name)
                if not package:
                    yield from (folder for folder in found.models if folder.name == name)
                    stores = (store for each in found.packages for store in _stores(each))
                    yield from (store / name for store in stores if is_folder(store / name))
            yield from (folder for folder in direct if folder not in sure)

    def _guess(self, rest: str, near: tuple[Path, ...]) -> Found | None:
        """Try the end of a path around the file: its folder was renamed, or the path is from another machine."""
        parts = [part for part in rest.split("/") if part not in ("", ".", "..")]
        around = [folder for start in near for folder in (start, *start.parents[:2]) if not is_crowded(folder)]
        for first in range(max(len(parts) - 8, 0), max(len(parts) - 1, min(len(parts), 1))):
            for folder in around:
                if (path := _in_any_case(folder, "/".join(parts[first:]))) and is_file(path):
                    return Found(path, "it is not where the file says")
        return None

    def _stages(self, near: tuple[Path, ...]) -> list[_Places]:
        for folder in near:
            if folder not in self._near:
                self._near[folder] = _around(folder)
        return [self._given, *(self._near[folder] for folder in near), self._environment]

    def _survey(self, tree: Path) -> Survey:
        if tree not in self._surveys:
            self._surveys[tree] = survey(tree)
        return self._surveys[tree]


def _is_absolute(path: str) -> bool:
    return path.startswith("/") or PureWindowsPath(path).is_absolute()


def _stores(package: Package) -> tuple[Path, ...]:
    return (*package.exports, package.folder / "models")


def _around(start: Path) -> _Places:
    """Return the places near a file: its folder, its package, that one's neighbours, its repository and workspace."""
    above = [start, *(folder for folder in start.parents if not is_crowded(folder))]
    package = next(filter(None, map(read_package, above)), None)
    levels = above.index(package.folder) + 1 if package else _LEVELS
    folders = [each for folder in above[: levels + 1] for each in (folder, folder / "models")]
    trees = [package.folder, *above[levels : levels + 1]] if package else []
    repository = next((folder for folder in above[:8] if os.path.exists(folder / ".git")), None)  # noqa: PTH110
    if repository:
        trees += [repository, repository.parent] if package else [repository]
    if package:
        folders += package.exports
        trees += [folder for folder in above[levels : levels + 4] if folder.name == "src"]
    trees = [tree for tree in trees if not is_crowded(tree) or (package and tree == package.folder)]
    return _Places(_existing(folders), _existing(trees))


def _from_environment() -> _Places:
    def paths(*variables: str) -> list[Path]:
        return [absolute(part) for name in variables for part in os.environ.get(name, "").split(os.pathsep) if part]

    trees = paths("ROS_PACKAGE_PATH")
    shares = [prefix / "share" for prefix in paths(*_ROS_PREFIXES)]
    home = Path(os.path.expanduser("~"), ".gazebo", "models")  # noqa: PTH111
    return _Places(_existing([*paths(*GAZEBO_PATHS), *trees, *shares, home]), _existing(trees))


def _existing(folders: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(folder for folder in dict.fromkeys(folders) if is_folder(folder))


def _in_any_case(base: Path, rest: str) -> Path | None:
    """Follow a path as Windows and macOS would, blind to letter case and to how an accent is encoded."""
    path = base
    for part in filter(None, rest.split("/")):
        if not os.path.exists(path / part):  # noqa: PTH110
            wanted = _folded(part)
            part = next((entry.name for entry in listing(path) if _folded(entry.name) == wanted), "")
            if not part:
                return None
        path /= part
    return absolute(path)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
