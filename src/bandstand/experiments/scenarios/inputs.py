"""Finds the files on which a scenario's results depend, for a journal to watch and for a cluster to be sent."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from bandstand.core.simulation import Simulation
from bandstand.geometry.files import read_mesh
from bandstand.recording.provenance import named_files
from bandstand.support.errors import NOWHERE, InputError
from bandstand.support.storage import absolute, cache_folder

_MESHES = (".dae", ".obj", ".gltf", ".glb")
"""Those that can name other files."""
_PACKAGE = Path(__file__).parents[2]

_notebooks: list[dict[str, bool]] = []
"""For each file that has been opened, whether it was only read."""


@cache
def _listen() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if _notebooks and event == "open" and isinstance(arguments[0], str | os.PathLike):
            name, writing = os.fspath(arguments[0]), arguments[2] & (os.O_WRONLY | os.O_RDWR)
            _notebooks[-1][name] = not writing and _notebooks[-1].get(name, True)

    sys.addaudithook(note)


@contextmanager
def noting_reads(*, wanted: bool) -> Iterator[list[Path]]:
    """Yield a list, to which the user's files that Python reads meanwhile are added at the end.

    A description does not name all that went into it: xacro's includes, manifests and material scripts leave no trace.
    """
    files: list[Path] = []
    if wanted:
        _listen()
    _notebooks.append(opened := dict[str, bool]())
    try:
        yield files
    finally:
        _notebooks.pop()
    foreign = _foreign_folders()
    for path in (absolute(os.fsdecode(name)) for name, only_read in opened.items() if only_read):
        if path.suffix not in (".py", ".pyc") and not any(map(path.is_relative_to, foreign)) and path.is_file():
            files.append(path)
    files[:] = [path for path in files if not path.is_relative_to(_PACKAGE)]


def _foreign_folders() -> list[Path]:
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    system = ["/proc", "/sys", "/dev", "/etc", "/run", "/usr/share/zoneinfo", "/usr/lib", "/usr/share/fonts"]
    caches = [str(cache_folder()), *filter(None, [os.environ.get("NUMBA_CACHE_DIR"), sys.pycache_prefix])]
    return [absolute(folder) for folder in (*libraries, *installed, *system, *caches)]


def described_files(sim: Simulation) -> list[Path]:
    """Return what the world names, and what its meshes name. Some of it is read only once a camera looks."""
    files = [absolute(name) for name in dict.fromkeys(named_files(sim)) if os.path.isfile(name)]  # noqa: PTH113
    for path in [path for path in files if path.suffix.lower() in _MESHES]:
        with suppress(InputError):
            mesh = read_mesh(path, NOWHERE)
            textures = (part.material.texture for part in mesh.parts if part.material)
            files += [absolute(each) for each in (*mesh.companions, *textures) if isinstance(each, Path)]
    return files
