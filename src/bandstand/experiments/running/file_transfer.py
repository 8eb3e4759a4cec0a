"""Sends a job's files to another machine, and translates the paths that lead to them.

A worker that lacks any of a job's files gets all of them, in a mirror: a folder in which each lies at its whole path
from the sender's machine. So they find each other as they did there. Each `Path` in a job is unpickled as its image.
"""

import hashlib
import io
import os
import pickle
import secrets
import shutil
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from bandstand.experiments.running.serialisation import CodePickler, pack
from bandstand.formats.search import PATH_VARIABLES
from bandstand.support.errors import InputError
from bandstand.support.storage import absolute, cache_folder, file_digest

MOST_BYTES = 1 << 30
MIRROR_VARIABLE = "BANDSTAND_MIRROR"

_PACKAGE = Path(__file__).parents[2]
_MANIFESTS = ("model.config", "package.xml")


def _within(root: Path, name: str) -> Path:
    return root.joinpath(*(part for part in PurePosixPath(name.replace(":/", "/")).parts if part not in ("/", "..")))


def _placed(name: str, bundled: bool, is_folder: bool) -> Path:
    if bundled:
        return _PACKAGE / name
    if not (root := os.environ.get(MIRROR_VARIABLE)):
        return Path(name)
    if is_folder:  # one that is searched must exist, even if nothing in it was needed
        _within(Path(root), name).mkdir(parents=True, exist_ok=True)
    return _within(Path(root), name)


class _PathPickler(CodePickler):
    def reducer_override(self, thing: Any) -> Any:
        if not isinstance(thing, Path):
            return super().reducer_override(thing)
        bundled = (path := absolute(thing)).is_relative_to(_PACKAGE)
        return _placed, ((path.relative_to(_PACKAGE) if bundled else path).as_posix(), bundled, path.is_dir())


class Sealed:
    """Bytes that become the thing again only in the process that unpickles this."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._data,)


def pack_for_shipping(thing: Any) -> bytes:
    """Pickle something so that each `Path` in it leads into the receiver's mirror."""
    return pack(thing, _PathPickler)


@dataclass(frozen=True, slots=True)
class Manifest:
    """Lists the files that a job needs, and where the sender searches for models."""

    files: dict[str, str | None]
    """Each file's digest, by its whole path."""
    folders: tuple[str, ...]
    """The marks of repositories, which widen the search for models."""
    variables: dict[str, list[str]]
    """The folders that the sender's environment adds to the search."""

    @classmethod
    def of(cls, paths: Iterable[Path]) -> "Manifest":
        """Return the manifest of some files and folders.

        A folder stands for all in it. The manifests of the models and packages around a file go with it.
        """
        given = [absolute(path) for path in paths]
        files = {each for path in given for each in (path, *_contents(path)) if each.is_file()}
        above = {folder for file in files for folder in file.parents}
        files |= {folder / name for folder in above for name in _MANIFESTS if (folder / name).is_file()}
        files = {file for file in files if not file.is_relative_to(_PACKAGE)}
        if (size := sum(file.stat().st_size for file in files)) > MOST_BYTES:
            raise InputError(f"the files to send to the cluster are {size >> 20:,} MiB, past the limit of 1 GiB.")
        marks = [folder / ".git" for folder in above if os.path.exists(folder / ".git")]  # noqa: PTH110
        searched = {name: os.environ.get(name, "").split(os.pathsep) for name in PATH_VARIABLES}
        searched["GAZEBO_MODEL_PATH"].append(os.path.expanduser("~/.gazebo/models"))  # noqa: PTH111
        return cls(
            {file.as_posix(): file_digest(file) for file in sorted(files)},
            tuple(sorted(folder.as_posix() for folder in marks)),
            {name: [absolute(part).as_posix() for part in parts if part] for name, parts in searched.items()},
        )

    def archive(self) -> bytes:
        """Return the files as a zip archive, each named by its number in `files`."""
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for number, name in enumerate(self.files):
                archive.writestr(info := zipfile.ZipInfo(str(number)), Path(name).read_bytes(), zipfile.ZIP_DEFLATED, 1)
                info.external_attr = (Path(name).stat().st_mode & 0o777) << 16
        return buffer.getvalue()

    def mirror(self) -> Path:
        """Return the mirror's folder in the cache. Its name follows from its contents, so a later sweep finds it."""
        return cache_folder("shipped", hashlib.sha256(repr((self.files, self.folders)).encode()).hexdigest()[:24])

    def is_in(self, root: Path | None) -> bool:
        """Tell whether a mirror, or with None this machine itself, has every file as the sender has it."""
        return all(
            file_digest(_within(root, name) if root else Path(name)) == want for name, want in self.files.items()
        )

    def unpack(self, data: bytes) -> None:
        """Make the mirror from an archive. Workers may share a cache, so it appears whole, by a rename."""
        mirror = self.mirror()
        scratch = mirror.with_name(f".{mirror.name}.{secrets.token_hex(4)}")
        try:
            for name in self.folders:
                _within(scratch, name).mkdir(parents=True, exist_ok=True)
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                for name, info in zip(self.files, archive.infolist(), strict=True):
                    (path := _within(scratch, name)).parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(archive.read(info))
                    path.chmod(info.external_attr >> 16 | 0o600)
            if not self.is_in(scratch):
                raise InputError("a file changed while the sweep ran. Run it again.")
            if not self.is_in(mirror):
                shutil.rmtree(mirror, ignore_errors=True)
                scratch.rename(mirror)
        except OSError as error:
            if not self.is_in(mirror):
                raise InputError(
                    f"a worker cannot write to {mirror.parent}: {error}. Set its BANDSTAND_CACHE."
                ) from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def environment(self, root: Path | None) -> dict[str, str]:
        """Return the variables of a process that uses a mirror, or with None the files where they are."""
        found = {MIRROR_VARIABLE: str(root or "")}
        for variable, names in self.variables.items():
            folders = [str(_within(root, name)) if root else name for name in names]
            if joined := os.pathsep.join(filter(None, (*folders, os.environ.get(variable)))):
                found[variable] = joined
        return found


def _contents(path: Path) -> list[Path]:
    return [each for each in path.rglob("*") if not {".git", "__pycache__"} & set(each.relative_to(path).parts)]


def unmirrored(value: Any, root: Path) -> Any:
    """Return a result with the sender's own paths in its text, so that it does not show where it ran."""
    if isinstance(value, str):
        return value.replace(str(root), "")
    if type(value) is dict:
        return {key: unmirrored(item, root) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(unmirrored(item, root) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{each.name: unmirrored(getattr(value, each.name), root) for each in fields(value) if each.init}
        )
    return value
