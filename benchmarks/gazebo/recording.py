"""Records a parity case in its Gazebo."""

import json
import tempfile
from pathlib import Path

from bandstand.support.storage import replacing

from . import record_classic, record_gz
from .cases import Case, Roots, locate
from .peers import confined
from .staging import stage

MOST_WALL_SECONDS = 90


def record(case: Case, roots: Roots) -> str | None:
    """Write a case's recording, or return why that could not be done."""
    with tempfile.TemporaryDirectory() as folder:
        world = stage(case, roots, Path(folder))
        search = [locate(path, roots) for path in case.search]
        if case.peer == "gz":
            job, search = record_gz.record, [folder, locate(case.world, roots).parent, *search]
        else:
            job = record_classic.record
        result = confined(job, world, search, list(case.timeline("gazebo")), log=case.id, limit=MOST_WALL_SECONDS)
    if "error" not in result:
        with replacing(case.recording) as scratch:
            scratch.write_text(json.dumps(result, separators=(",", ":")) + "\n")
    return result.get("error")
