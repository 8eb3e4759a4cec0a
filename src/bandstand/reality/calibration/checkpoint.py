"""Keeps a calibration's progress in its folder, so that it resumes, and replaces only files that it wrote itself."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.reality.calibration.least_squares import Descent
from bandstand.reality.calibration.problem import Candidate
from bandstand.support.errors import InputError, Source
from bandstand.support.file_guard import read_output
from bandstand.support.storage import remove_output, replacing, reserve_outputs, write_own

VERSION = 1
PROGRESS = "progress.json"


class Checkpoint:
    """A calibration's folder, with the costs and the least-squares fits that are saved there.

    `fingerprint` stands for all that decides the fit. Progress that was made under another is dropped.
    """

    def __init__(self, folder: Path, fingerprint: str, *, force: bool, restart: bool) -> None:
        self.folder, self._force = folder, force
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and the results need a folder. Choose another with --out.")
        reserve_outputs([folder / PROGRESS], force=True)
        saved = self._read()
        self._written: dict[str, str] = saved.get("written", {})
        saved = saved if saved.get("fingerprint") == fingerprint and not restart else {}
        self._fingerprint = fingerprint
        self._costs: dict[str, float | None] = saved.get("costs", {})
        self._descents: dict[str, Any] = saved.get("descents", {})
        self.resumed = bool(self._costs or self._descents)

    def cost(self, places: Array) -> float | None:
        """Return the saved cost of a candidate, or None if it has not been tried."""
        if (key := places.tobytes().hex()) not in self._costs:
            return None
        return np.inf if (cost := self._costs[key]) is None else cost

    def keep_costs(self, costs: Iterable[tuple[Array, float]]) -> None:
        """Save the costs of some candidates."""
        self._costs |= {places.tobytes().hex(): cost if cost < np.inf else None for places, cost in costs}
        self._save()

    def descent(self, stage: str) -> Descent | None:
        """Return how far a stage of the fit had got, or None if it had not begun."""
        if (saved := self._descents.get(stage)) is None:
            return None
        point = Candidate(np.array(saved["places"], float), np.array(saved["shifts"], float), saved["held"])
        return Descent(point, saved["damping"], saved["iterations"], saved["settled"])

    def keep_descent(self, stage: str, descent: Descent) -> None:
        """Save how far a stage of the fit has got."""
        point = descent.point
        self._descents[stage] = {"places": point.places.tolist(), "shifts": point.shifts.tolist(), "held": point.held}
        self._descents[stage] |= {key: getattr(descent, key) for key in ("damping", "iterations", "settled")}
        self._save()

    def reserve(self, names: Iterable[str]) -> None:
        """Refuse, before any work is done, to replace an input, or any file but one written here and not changed."""
        names = list(names)
        reserve_outputs((self.folder / name for name in names), force=True)
        for name in names:
            self._refuse_foreign(name)
        self._save()

    def write(self, name: str, content: str | bytes) -> Path:
        """Write a file in the folder, note it as ours, and return its path. Inside `together`, that waits."""
        data = content.encode() if isinstance(content, str) else content
        self._refuse_foreign(name)
        self._written[name] = hashlib.sha256(data).hexdigest()
        for path, held in ((self.folder / name, data), (self.folder / PROGRESS, self._progress())):
            with replacing(path) as scratch:
                scratch.write_bytes(held)
        return self.folder / name

    def withdraw(self, name: str) -> None:
        """Remove what an earlier calibration wrote and this one does not, so that it is not taken for a result."""
        if self._is_ours(name):
            remove_output(self.folder / name)

    def _refuse_foreign(self, name: str) -> None:
        if (path := self.folder / name).exists() and not self._force and not self._is_ours(name):
            remedy = "Move it, choose another folder with --out, or replace it with --force."
            raise InputError(f"{path} exists, and is not as an earlier calibration left it. {remedy}")

    def _is_ours(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and hashlib.sha256(read_output(path)).hexdigest() == self._written.get(name)

    def _read(self) -> dict[str, Any]:
        path = self.folder / PROGRESS
        if not path.exists():
            return {}
        try:
            saved = json.loads(read_output(path))
        except (OSError, ValueError, RecursionError):
            saved = None
        parts = {"version": int, "fingerprint": str, "written": dict, "costs": dict, "descents": dict}
        if isinstance(saved, dict) and type(saved.get("version")) is int and saved["version"] > VERSION:
            raise InputError("a newer bandstand wrote this. Upgrade, or choose another folder.", Source(str(path)))
        if isinstance(saved, dict) and all(type(saved.get(key)) is kind for key, kind in parts.items()):
            return saved
        if not self._force:
            remedy = "Choose another folder with --out, or replace it with --force."
            raise InputError(f"this is not the progress of a calibration. {remedy}", Source(str(path)))
        return {}

    def _progress(self) -> bytes:
        saved = {"version": VERSION, "fingerprint": self._fingerprint, "written": self._written}
        return json.dumps(saved | {"costs": self._costs, "descents": self._descents}).encode()

    def _save(self) -> None:
        write_own(self.folder / PROGRESS, self._progress())
