"""What every kind of calibration shares: its folder, its progress, and the files that it ends with."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bandstand import __version__
from bandstand.core.simulation import Simulation
from bandstand.reality.calibration.checkpoint import Checkpoint
from bandstand.reality.calibration.outputs import RANGES, REPORT, RESULT, ranges_text
from bandstand.reality.calibration.result import Calibration, Estimate
from bandstand.reality.calibration.spec import CalibrationSpec
from bandstand.recording.provenance import described_files
from bandstand.support.file_guard import note_inputs
from bandstand.support.json_text import to_json
from bandstand.support.progress import Progress

_INCIDENTAL = re.compile(r" at 0x\w+|source=Source\(.*?line=\d+\)")
"""What differs between the texts of two descriptions of the same thing."""


@dataclass(frozen=True, kw_only=True)
class CalibrationJob:
    """A calibration file, with the options of this run of it."""

    spec: CalibrationSpec
    folder: Path
    workers: int | None
    force: bool
    restart: bool
    report: bool
    progress: Progress

    def checkpoint(
        self, deciding: Iterable[bytes], sim: Simulation, inputs: Iterable[Path], names: Iterable[str]
    ) -> Checkpoint:
        """Open the folder. `deciding` is what decides the fit beside file and model, and `names` will be written."""
        file = Path(self.spec.source.file)
        digest = hashlib.sha256(f"{__version__} {self.spec.seed}".encode() + file.read_bytes())
        digest.update(_INCIDENTAL.sub("", repr(sim.runtime.layout.world)).encode())
        for part in deciding:
            digest.update(part)
        note_inputs([*inputs, *(described_files(sim) if self.folder.exists() else ())])
        checkpoint = Checkpoint(self.folder, digest.hexdigest(), force=self.force, restart=self.restart)
        checkpoint.reserve([*names, RANGES, RESULT, REPORT])
        if checkpoint.resumed:
            self.progress.say(f"Resuming from what is in {self.folder}.")
        return checkpoint

    def finish(
        self,
        checkpoint: Checkpoint,
        found: Calibration,
        ranged: Mapping[str, Estimate],
        page: Callable[[Calibration], str],
    ) -> Calibration:
        """Write the ranges of `ranged`, the report that `page` draws, and the result. Return that, with its files.

        A fit that failed has no ranges.
        """
        files = dict(found.files)
        if found.passed:
            files["ranges"] = checkpoint.write(RANGES, ranges_text(ranged))
        if self.report:
            self.progress.update(label="Drawing")
            files["report"] = checkpoint.write(REPORT, page(found))
        else:
            checkpoint.withdraw(REPORT)
        found = replace(found, files={**files, "result": checkpoint.folder / RESULT})
        checkpoint.write(RESULT, to_json(found.to_dict(), indent=2))
        return found
