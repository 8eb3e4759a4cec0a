"""One running FMU, the same for FMI 2 and 3. Only this file knows FMPy."""

import logging
import shutil
import tempfile
import weakref
import zipfile
from collections import deque
from collections.abc import Callable
from contextlib import chdir, suppress
from ctypes import byref
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any, Self

from bandstand.support.errors import InputError
from bandstand.support.extras import missing

MOST_BYTES = 4 * 2**30
"""Of an FMU's files, unpacked."""

_WARNING = 1
_log = logging.getLogger("bandstand")


class Failure(Exception):
    """The FMU refused a call. The text has what it logged."""


@dataclass(frozen=True, slots=True)
class Variable:
    """One of an FMU's variables, with functions that get and set its `size` values."""

    name: str
    causality: str
    kind: type | None
    """`float`, `int`, `bool` or `str`, or None for a clock or binary data."""
    size: int
    settable: bool
    """Whether it takes a value before initialisation."""
    get: Callable[[], list[Any]]
    set: Callable[[list[Any]], None]


class _StateHandle:
    """A state that stays inside its FMU, which cannot write it out. It is lost on the way to another process."""

    def __init__(self, owner: "Instance", handle: Any) -> None:
        self.owner, self.handle = owner, handle
        weakref.finalize(self, owner.free_state, handle).atexit = False

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> Any:
        return (bytes, ())


class Instance:
    """An FMU, unpacked and instantiated.

    Each has its own copy of the library, so that FMUs which keep their state in globals can run side by side.
    """

    def __init__(self, path: Path, name: str) -> None:
        try:
            import fmpy
        except ImportError:
            raise missing("fmi", "an FMU needs FMPy") from None
        self._description = description = _describe(path)
        self._name, self._version_2 = name, description.fmiVersion == "2.0"
        self._logged_errors: deque[str] = deque(maxlen=5)
        self._fmu: Any = None
        self._used = False
        self._folder = tempfile.mkdtemp(prefix="bandstand-fmu-")
        self._remove_folder = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        try:
            with chdir(Path.cwd()):  # FMPy stays in the library's folder if it cannot load it
                fmpy.extract(path, self._folder)
                self._fmu = self._instantiate()
        except Exception as error:
            self._remove_folder()
            raise InputError(f"the FMU {path} cannot be started: {self._explain(error)}") from None
        self.variables = {each.name: self._variable(each) for each in description.modelVariables}

    @property
    def fixed_period(self) -> float | None:
        """Its steps must be whole multiples of this, in seconds."""
        return float(self._description.coSimulation.fixedInternalStepSize or 0) or None

    @property
    def usual_period(self) -> float | None:
        """The step in seconds that its default experiment suggests, or else its fixed one, if it has either."""
        experiment = self._description.defaultExperiment
        return float((experiment and experiment.stepSize) or 0) or self.fixed_period

    def begin(self, time: float, set_parameters: Callable[[], None], set_inputs: Callable[[], None]) -> None:
        """Initialise it, as if it were new."""
        fmu = self._fmu
        if self._used:
            self._call(fmu.reset)
        self._used = True
        set_parameters()
        if self._version_2:
            self._call(fmu.setupExperiment, None, time)
            self._call(fmu.enterInitializationMode)
        else:
            self._call(fmu.enterInitializationMode, None, time)
        set_inputs()
        self._call(fmu.exitInitializationMode)

    def step(self, time: float, period: float) -> None:
        """Advance it by a period from a time, both in seconds."""
        outcome = self._call(self._fmu.doStep, time, period, False)
        if outcome and outcome[1]:
            raise Failure(self._explain("it asks to end the simulation"))

    def save(self) -> object:
        """Return its state, or None if it cannot give it."""
        fmu, abilities = self._fmu, self._description.coSimulation
        if not abilities.canGetAndSetFMUstate:
            return None
        handle = self._call(fmu.getFMUState)
        if not abilities.canSerializeFMUstate:
            return _StateHandle(self, handle)
        try:
            return self._call(fmu.serializeFMUState, handle)
        finally:
            self.free_state(handle)

    def load(self, saved: object) -> bool:
        """Return to a saved state, and say whether that was possible."""
        if isinstance(saved, _StateHandle) and saved.owner is self:
            self._call(self._fmu.setFMUState, saved.handle)
            return True
        if not (isinstance(saved, bytes) and saved):
            return False
        handle = self._call(self._fmu.deserializeFMUState, saved)
        try:
            self._call(self._fmu.setFMUState, handle)
        finally:
            self.free_state(handle)
        return True

    def close(self) -> None:
        """Terminate it, unload it and remove its unpacked files."""
        fmu, self._fmu = self._fmu, None
        if fmu and self._used:
            with suppress(Failure):
                self._call(fmu.terminate)
        if fmu:
            fmu.freeInstance()
        self._remove_folder()

    def free_state(self, handle: Any) -> None:
        """Free a state that the FMU handed out, unless it is closed."""
        if self._fmu:
            with suppress(Failure):
                self._call(self._fmu.freeFMUState, handle)

    def _instantiate(self) -> Any:
        from fmpy import calloc, fmi2, fmi3, free

        options = {
            "guid": self._description.guid,
            "modelIdentifier": self._description.coSimulation.modelIdentifier,
            "unzipDirectory": self._folder,
            "instanceName": self._name,
        }
        if not self._version_2:
            fmu = fmi3.FMU3Slave(**options)
            fmu.instantiate(logMessage=self._on_log)
            return fmu
        callbacks = fmi2.fmi2CallbackFunctions()
        callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(self._on_log)
        callbacks.allocateMemory = fmi2.fmi2CallbackAllocateMemoryTYPE(calloc)
        callbacks.freeMemory = fmi2.fmi2CallbackFreeMemoryTYPE(free)
        with suppress(Exception):  # without FMPy's compiled helper, messages keep their % signs
            from fmpy.logging import addLoggerProxy

            addLoggerProxy(byref(callbacks))
        fmu = fmi2.FMU2Slave(**options)
        fmu.instantiate(callbacks=callbacks)
        return fmu

    def _variable(self, variable: Any) -> Variable:
        declared, references = variable.type, [variable.valueReference]
        declared = ("Integer" if self._version_2 else "Int64") if declared == "Enumeration" else declared
        kinds = {"Real": float, "Float": float, "Int": int, "UInt": int, "Boolean": bool, "String": str}
        kind = next((kind for start, kind in kinds.items() if declared.startswith(start)), None)
        size = prod(variable.shape or ())
        asked = (references,) if self._version_2 else (references, size)
        getter, setter = (getattr(self._fmu, verb + declared, None) for verb in ("get", "set"))
        return Variable(
            variable.name,
            variable.causality,
            kind,
            size,
            variable.variability != "constant" and variable.start is not None,
            lambda: self._call(getter, *asked),
            lambda values: self._call(setter, references, values),
        )

    def _call(self, function: Any, *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:  # FMPy raises the base class
            raise Failure(self._explain(error)) from None

    def _on_log(self, *arguments: Any) -> None:
        *_, status, _, message = arguments
        text = (message or b"").decode(errors="replace").strip()
        if status > _WARNING:
            self._logged_errors.append(text)
        else:
            _log.log(logging.WARNING if status else logging.DEBUG, "%s: %s", self._name, text)

    def _explain(self, error: object) -> str:
        said = "".join(f"\n  {line}" for line in self._logged_errors)
        self._logged_errors.clear()
        return f"{str(error).rstrip('.')}.{said}"


def _describe(path: Path) -> Any:
    """Read an FMU's description, and refuse one that cannot run here. None of its code runs."""
    import fmpy

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MOST_BYTES >> 30} GiB")
            platforms = {name.split("/")[1] for name in archive.namelist() if name.startswith("binaries/")} - {""}
        description = fmpy.read_model_description(path, validate=False)
    except OSError as error:
        raise InputError(f"cannot read the FMU {path}: {error.strerror or error}. Check the path.") from None
    except Exception as error:
        raise InputError(f"{path} is no usable FMU: {str(error).rstrip('.')}. Export it again.") from None
    if not description.fmiVersion.startswith(("2.", "3.")) or description.coSimulation is None:
        kind = "co-simulation" if description.coSimulation else "model exchange or scheduled execution"
        problem = f"{path} is for {kind} in FMI {description.fmiVersion}"
        raise InputError(f"{problem}. Export it for co-simulation in FMI 2 or 3.")
    if (here := fmpy.platform if description.fmiVersion == "2.0" else fmpy.platform_tuple) not in platforms:
        problem = f"{path} has no binary for {here}, but {', '.join(sorted(platforms)) or 'only sources'}"
        raise InputError(f"{problem}. Export it for this platform, or build its sources with 'fmpy compile'.")
    return description
