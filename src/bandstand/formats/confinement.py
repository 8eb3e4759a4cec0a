"""Limits what a description may reach when it comes from someone other than the user, such as a client on a socket.

Inside `confined`, a description can name only files in certain folders, sees no environment variables, downloads
nothing, and has its plugins marked as unable to run code.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

OUT_OF_REACH = "A client can use only files on the server's search path. Start the server with --search FOLDER."

_folders: ContextVar[tuple[Path, ...] | None] = ContextVar("folders", default=None)


@contextmanager
def confined(folders: Iterable[Path]) -> Iterator[None]:
    """Let what is read inside the block name only files in `folders`."""
    token = _folders.set(tuple(folders))
    try:
        yield
    finally:
        _folders.reset(token)


def is_confined() -> bool:
    """Whether the caller is inside `confined`."""
    return _folders.get() is not None


def within_reach(path: Path) -> bool:
    """Whether a path may be read: always, unless it is outside the folders of `confined`.

    Links that the user has put in a folder count as part of it, as in a ROS workspace. Their parents do not.
    """
    if (folders := _folders.get()) is None:
        return True
    if "\0" in str(path):
        return False
    if ".." not in path.parts and any(map(path.absolute().is_relative_to, folders)):
        return True
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)
