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
from bandstand.support.storage import replacing

VERSION = 1
PROGRESS = "progress.json"


class Checkpoint:
    """A calibration's folder, with the costs and the least-squares fits that are saved there.

    `fingerprint` stands for all that decides the fit. Progress that was made under another is dropped.
    """

    def __init__(self, folder: Path, fingerprint: str, *, inputs: Iterable[Path], force: bool, restart: bool) -> None:
        self.folder, self._force = folder, force
        self._inputs = {each.resolve() for each in inputs}
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and the results need a folder. Choose another with --out.")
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
        for name in names:
            path = self.folder / name
            if path.resolve() in self._inputs:
                raise InputError(f"{path} is an input of this calibration. Choose another folder with --out.")
            if path.exists() and not self._force and not self._is_ours(name):
                remedy = "Move it, choose another folder with --out, or replace it with --force."
                raise InputError(f"{path} exists, and is not as an earlier calibration left it. {remedy}")
        self._save()

    def write(self, name: str, content: str | bytes) -> Path:
        """Write a file in the folder, note it as ours, and return its path."""
        data = content.encode() if isinstance(content, str) else content
        self.reserve([name])
        with replacing(self.folder / name) as scratch:
            scratch.write_bytes(data)
        self._written[name] = hashlib.sha256(data).hexdigest()
        self._save()
        return self.folder / name

    def withdraw(self, name: str) -> None:
        """Remove what an earlier calibration wrote and this one does not, so that it is not taken for a result."""
        if self._is_ours(name) and (self.folder / name).resolve() not in self._inputs:
            (self.folder / name).unlink()

    def _is_ours(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self._written.get(name)

    def _read(self) -> dict[str, Any]:
        path = self.folder / PROGRESS
        if not path.exists():
            return {}
        try:
            saved = json.loads(path.read_bytes())
        except (OSError, ValueError, RecursionError):
            saved = None
        parts = {"version": int, "fingerprint": str, "written": dict, "costs": dict, "descents": dict}
        if isinstance(saved, dict) and type(saved.get("version")) is int and saved["version"] > VERSION:
            raise InputError("a newer bandstand wrote this. Upgrade, or choose another folder.", Source(str(path)))
        if isinstance(saved, dict) and all(type(saved.get(key)) is kind for key, kind in parts.items()):
            return saved
        if not self._force or path.resolve() in self._inputs:
            remedy = "Choose another folder with --out, or replace it with --force."
            raise InputError(f"this is not the progress of a calibration. {remedy}", Source(str(path)))
        return {}

    def _save(self) -> None:
        saved = {"version": VERSION, "fingerprint": self._fingerprint, "written": self._written}
        with replacing(self.folder / PROGRESS) as scratch:
            scratch.write_text(json.dumps(saved | {"costs": self._costs, "descents": self._descents}), "utf-8")
