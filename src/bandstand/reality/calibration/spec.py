"""Reads and checks a calibration file."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, isfinite
from pathlib import Path
from typing import Any, Literal, TypeVar

from bandstand.formats.documents import EMPTY, Entry, Section, parse, read_document
from bandstand.formats.documents.sections import NO_KEY
from bandstand.formats.settings import setting
from bandstand.support.errors import InputError, Source

VERSION = 1
MOST_PARAMETERS = 200
_FOR_BOTH = ("known", "parameters", "fit", "validate", "method", "evaluations", "seed")
_FOR_GRASPS = ("grasp", "trials", "reading")

S = TypeVar("S")
Method = Literal["least-squares", "cma-es", "differential-evolution"]


@dataclass(frozen=True, kw_only=True)
class LoopGains(Section):
    p: float = setting(at_least=0)
    i: float = setting(0.0, at_least=0)
    d: float = setting(0.0, at_least=0)


@dataclass(frozen=True, kw_only=True)
class Column(Section):
    """Where a signal is in the log: value = offset + scale × (the column, or its running sum)."""

    column: tuple[str, ...] = setting(doc="The log's column, or one for each component of a vector.")
    unit: str | None = setting(None, doc="The column's, if the log does not say.")
    scale: float = 1.0
    offset: float = 0.0
    accumulate: bool = setting(False, doc="Whether rows hold changes, as of an encoder's ticks.")
    axes: Literal["world", "body"] = setting("world", doc="Those of a velocity or an acceleration.")
    between: Literal["auto", "hold", "linear", "cubic"] = setting("auto", doc="What an input does between samples.")
    gains: LoopGains | None = setting(None, doc="Of the PID loop that follows an input, in place of an ideal motor.")

    def __post_init__(self) -> None:
        if not (isfinite(self.scale) and isfinite(self.offset) and self.scale):
            raise InputError("a column's scale and offset must be finite, and its scale not zero.")


@dataclass(frozen=True, kw_only=True)
class Logs(Section):
    file: tuple[Path, ...] = setting(doc="A log, a pattern with *, or several logs of one run on one clock.")
    runs: tuple[str, ...] = setting((), doc="Which of its runs, such as 3 or 0-109.")
    start: float = setting(0.0, tag="from", unit="s", at_least=0, doc="The first time to use, from the run's start.")
    end: float = setting(inf, tag="to", unit="s", above=0)


@dataclass(frozen=True, kw_only=True)
class Bounds(Section):
    bounds: tuple[float, float] = setting(doc="The least and the greatest value.")
    start: float | None = setting(None, doc="Where the search begins, in place of the model's value.")


@dataclass(frozen=True, kw_only=True)
class CalibrationSpec(Section):
    model: str | None = None
    grasp: str | None = None
    trials: int = setting(1, at_least=1, at_most=1000)
    reading: Literal["metres", "mm"] = "metres"
    search: tuple[Path, ...] = ()
    run_code: bool | None = setting(None, tag=NO_KEY)
    """Whether the code that its models name runs. The user says so, and never the file."""
    args: Mapping[str, str] = EMPTY
    step: float | None = setting(None, unit="s", above=0)
    solver: Mapping[str, Any] = EMPTY
    ground: bool | None = None
    fixed: bool = False
    controllers: tuple[Path, ...] = ()
    activate: tuple[str, ...] | None = None
    known: Mapping[str, Entry] = setting(EMPTY, tag="set")

    time: str | None = None
    rate: float | None = setting(None, unit="Hz", above=0)
    units: Mapping[str, str] = EMPTY
    decimal: Literal[".", ","] | None = None
    separator: str | None = None
    run_column: str | None = None
    inputs: Mapping[str, Entry] = EMPTY
    outputs: Mapping[str, Entry] = EMPTY
    initial: Mapping[str, Entry] = EMPTY
    fit_initial: bool = True
    held: tuple[str, ...] = ()
    passive: tuple[str, ...] = ()

    parameters: Mapping[str, Entry] = setting(doc="Name each, with its bounds, as in {pivot.damping: [0, 0.5]}.")
    fit: tuple[Entry, ...] = setting(doc="List the runs to fit.")
    validate: tuple[Entry, ...] = ()
    window: float | None = setting(None, unit="s", above=0)
    validation_window: float | None = setting(None, unit="s", above=0)
    method: Method | None = None
    evaluations: int = setting(300, at_least=10, at_most=1_000_000)
    iterations: int = setting(40, at_least=0, at_most=10_000)
    seed: int = setting(0, at_least=0)

    def __post_init__(self) -> None:
        if (self.model is None) == (self.grasp is None):
            raise InputError("a calibration needs 'model', the robot's file, or else 'grasp', a grasp experiment's.")
        if not 0 < len(self.parameters) <= MOST_PARAMETERS:
            message = f"name from 1 to {MOST_PARAMETERS} parameters to fit, as in {{pivot.damping: [0, 0.5]}}."
            raise InputError(message, self.where("parameters"))
        if not self.fit:
            raise InputError("'fit' lists no runs.", self.where("fit"))
        for key in (key for key in self.lines if key not in _FOR_BOTH and (key in _FOR_GRASPS) != bool(self.grasp)):
            raise InputError(f"{key!r} has no meaning with {'grasp' if self.grasp else 'model'!r}.", self.where(key))
        if self.grasp and self.method == "least-squares":
            message = "a grasp's score is one ragged number. Use cma-es or differential-evolution."
            raise InputError(message, self.where("method"))
        if self.model and not self.outputs:
            message = "a calibration needs 'outputs': the signals to compare, as in {pivot.position: angle}."
            raise InputError(message, self.where("outputs"))

    @property
    def model_path(self) -> str:
        """The model as `load` takes it. A path is from the folder of the calibration file."""
        model = self.model or ""
        return model if "://" in model else str(self.path_of(model))

    def path_of(self, name: str) -> Path:
        """Return a path that the file gives, from the file's own folder."""
        path: Path = parse(Entry(name, self.source), Path)
        return path


def read_spec(path: str | Path) -> CalibrationSpec:
    """Read a calibration file."""
    return read_document(path, CalibrationSpec, what="a calibration", version=VERSION)


def column_of(name: str, entry: Entry) -> Column:
    """Read where the signal `name` is in the log: a column's name, or keys."""
    return _short_or_long(entry, Column, "column", repr(name))


def logs_of(entry: Entry) -> Logs:
    """Read an entry of ``fit`` or ``validate``: a file's name, or keys."""
    return _short_or_long(entry, Logs, "file", "a run")


def bounds_of(name: str, entry: Entry) -> Bounds:
    """Read and check the bounds of the parameter `name`: ``[low, high]``, or keys."""
    found = _short_or_long(entry, Bounds, "bounds", repr(name))
    low, high = found.bounds
    if not (low < high and isfinite(high - low)):
        raise entry.error(f"the bounds of {name!r} must be finite, the lower one first, not [{low:g}, {high:g}].")
    if found.start is not None and not low <= found.start <= high:
        raise entry.error(f"the start of {name!r}, {found.start:g}, is outside its bounds.")
    return found


def located(error: InputError, source: Source) -> InputError:
    """Return an error that has a place: its own, or else this one."""
    return error if error.source.file else InputError(error.message, source)


def _short_or_long(entry: Entry, kind: type[S], main: str, what: str) -> S:
    """Read a section, for which the value of its main key may stand."""
    section: S = parse(entry if isinstance(entry.value, dict) else Entry({main: entry}, entry.source), kind, what)
    return section
