"""Chooses where a camera's ``<save>`` writes, so that it stays in the working folder and replaces nothing."""

import os
import re
from itertools import count
from pathlib import Path

from bandstand.support.errors import InputError
from bandstand.support.file_guard import reserved


def in_working_folder(folder: Path) -> bool:
    """Tell whether a folder, with its links followed, is the working folder or below it and not hidden there."""
    here, real = Path.cwd().resolve(), Path(os.path.realpath(folder))
    inside = real.is_relative_to(here) and not any(part.startswith(".") for part in real.parts[len(here.parts) :])
    return inside and (real == here or here != here.parent)


def unused_stem(folder: Path, stem: str) -> str:
    """Return `stem`, or if a folder has numbered pictures of that name, the first free one of STEM_run2 and so on.

    The run's other outputs count as if they were written. A folder that needs the name of one is an `InputError`.
    """
    real, outputs = Path(os.path.realpath(folder)), reserved()
    if clash := next((each for each in outputs if real.is_relative_to(each)), None):
        raise InputError(f"it saves its images in {folder}, and {clash.name} is to be a file. Rename that output.")
    pictures = (*folder.glob("*.[pP][nN][gG]"), *(each for each in outputs if each.parent == real))
    taken = {re.sub(r"_\d+$", "", each.stem).casefold() for each in pictures}
    stems = (f"{stem}_run{number}" if number > 1 else stem for number in count(1))
    return next(each for each in stems if each.casefold() not in taken)
