"""Decides which file a recording grows in, and whether it takes the place of an older one in the end."""

import os
import sys
import threading
import warnings
from itertools import count
from pathlib import Path

from bandstand.support.errors import InputError
from bandstand.support.file_guard import check_outputs
from bandstand.support.storage import put_in_place, unwritable


class Destination:
    """The place of a new recording.

    It grows at `path`, unless a file is there. Then it grows beside that, as ``NAME.partial.mcap``, where a crash
    leaves it in plain sight and the old one whole.

    Attributes:
        path: The name that was asked for.
        growing: The file to write.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._whole_path = path, path.absolute()  # a script may change its working folder
        stems = (f"{path.stem}.partial{'' if number == 1 else f'-{number}'}" for number in count(1))
        beside = (self._whole_path.with_stem(stem) for stem in stems)
        self._replaces = os.path.lexists(path)
        self.growing = (
            next(each for each in beside if not os.path.lexists(each)) if self._replaces else self._whole_path
        )
        self._earlier_exceptions = _exceptions_in_flight()

    @property
    def kept_apart(self) -> str:
        """A sentence that says where a recording is that has not replaced the old one, or else nothing."""
        return f" The old {self.path} is as it was, and the new recording is in {self.growing.name}." * self._replaces

    def settle(self, *, ran: bool, interrupted: bool) -> None:
        """Put a finished recording in its place, unless an error ends the run. One that never began leaves nothing.

        A simulation closes its recorder without a reason, so this looks at the exception that Python is handling.

        Args:
            ran: Whether a step has been recorded.
            interrupted: Whether the run was asked to stop early.
        """
        endings = [each for each in _exceptions_in_flight() if all(each is not old for old in self._earlier_exceptions)]
        failed = any(isinstance(each, Exception) for each in endings)
        if not ran and (endings or interrupted):
            self.discard()
        elif self._replaces and failed:
            warnings.warn(f"the run failed.{self.kept_apart}", stacklevel=1)
        elif self._replaces:
            check_outputs(self._whole_path)
            try:
                with self.growing.open("r+b") as file:
                    os.fsync(file.fileno())
                put_in_place(self.growing, self._whole_path)
            except OSError as error:
                raise InputError(unwritable(self.path, error).message + self.kept_apart) from error

    def discard(self) -> None:
        """Remove the new file, so that all is as it was."""
        self.growing.unlink(missing_ok=True)


def _exceptions_in_flight() -> list[BaseException]:
    """Return the one that is being handled, and once a script has ended, the one that ended it."""
    fatal = None if threading.main_thread().is_alive() else getattr(sys, "last_value", None)
    return [each for each in (sys.exception(), fatal) if each is not None]
