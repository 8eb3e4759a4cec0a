"""Keeps the recording, the log and a replay of each trial with ROS nodes that does not pass.

Any other trial is repeated by its seed. One with nodes may go otherwise the next time, and is slow to start.
"""

import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from bandstand.experiments.scenarios.results import ScenarioTrial
from bandstand.experiments.scenarios.run import TrialRun, run_trial
from bandstand.experiments.scenarios.setup import ScenarioWorld
from bandstand.experiments.scenarios.suite import write_replay
from bandstand.support.errors import InputError
from bandstand.support.storage import absolute, replacing

FOLDER = "failures"


def stem_of(folder: Path, index: int) -> Path:
    """Return the path, without an ending, of what a trial leaves in a sweep's folder."""
    return absolute(folder) / FOLDER / f"trial-{index}"


def replay_of(folder: Path, index: int) -> str:
    """Return the path of a trial's replay from the sweep's folder, or an empty text if it has none."""
    page = stem_of(folder, index).with_suffix(".html")
    return f"{FOLDER}/{page.name}" if page.is_file() else ""


def kept_in(folder: Path) -> list[Path]:
    """Return the files that trials have left in a sweep's folder."""
    return [each for each in (folder / FOLDER).glob("*") if re.fullmatch(r"trial-\d+\.(mcap|log|html)", each.name)]


def run_keeping(world: ScenarioWorld, trial: ScenarioTrial, stem: Path) -> TrialRun:
    """Run a trial and, unless it passes, leave its files at `stem`."""
    with tempfile.TemporaryDirectory(prefix="bandstand-sweep-") as scratch:
        recording, log = Path(scratch, "run.mcap"), Path(scratch, "run.log")
        found = run_trial(world, trial, recording=recording, log=log)
        with suppress(InputError):  # the result stands without its files, as it does without the viewer
            for file in () if found.result.passed else filter(Path.is_file, (log, recording)):
                with replacing(kept := stem.with_suffix(file.suffix)) as copy:
                    shutil.move(file, copy)
                if file is recording:
                    write_replay(kept)
    return found
