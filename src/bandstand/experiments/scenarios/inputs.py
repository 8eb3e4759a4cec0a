"""Finds the files on which a scenario's results depend, for a journal to watch and for a cluster to be sent."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from bandstand.support.file_guard import watching_opens
from bandstand.support.storage import absolute, cache_folder

_PACKAGE = Path(__file__).parents[2]


@contextmanager
def noting_reads(*, wanted: bool) -> Iterator[list[Path]]:
    """Yield a list, to which the user's files that Python reads meanwhile are added at the end.

    A description does not name all that went into it: xacro's includes, manifests and material scripts leave no trace.
    """
    files: list[Path] = []
    opened: dict[str, bool] = {}

    def note(name: str, writing: bool) -> None:
        opened[name] = not writing and opened.get(name, True)

    with watching_opens(note) if wanted else nullcontext():
        yield files
    foreign = _foreign_folders()
    for path in (absolute(name) for name, only_read in opened.items() if only_read):
        if path.suffix not in (".py", ".pyc") and not any(map(path.is_relative_to, foreign)) and path.is_file():
            files.append(path)
    files[:] = [path for path in files if not path.is_relative_to(_PACKAGE)]


def _foreign_folders() -> list[Path]:
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    system = ["/proc", "/sys", "/dev", "/etc", "/run", "/usr/share/zoneinfo", "/usr/lib", "/usr/share/fonts"]
    caches = [str(cache_folder()), *filter(None, [os.environ.get("NUMBA_CACHE_DIR"), sys.pycache_prefix])]
    return [absolute(folder) for folder in (*libraries, *installed, *system, *caches)]
