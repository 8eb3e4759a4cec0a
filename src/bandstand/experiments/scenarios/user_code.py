"""Imports and calls the Python functions that a scenario names as controllers and expectations."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from bandstand.core.simulation import Simulation
from bandstand.experiments.running.jobs import describe
from bandstand.experiments.scenarios.fresh_modules import FreshModules
from bandstand.formats.documents import Entry, parse
from bandstand.support.errors import InputError, Source, suggest
from bandstand.support.storage import absolute

_MODULE = "_bandstand_scenario_{}"


@dataclass(frozen=True, slots=True)
class Function:
    """A function of the user's, named as ``FILE.py:NAME`` or ``MODULE:NAME``."""

    home: Path | str
    name: str
    source: Source = field(compare=False)

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        """Read it from a value in the scenario's file."""
        home, _, name = parse(entry, str, "a function").replace("::", ":").rpartition(":")
        if not (home and name.isidentifier()):
            raise entry.error(
                f"name a function as in 'driver.py:steer' or 'package.module:steer', not {entry.shown()}."
            )
        is_file = home.endswith(".py")
        return cls(absolute(parse(Entry(home, entry.source), Path)) if is_file else home, name, entry.source)

    @staticmethod
    def json_schema() -> dict[str, Any]:
        """Return the JSON Schema of that value."""
        return {"type": "string", "pattern": r"^.+:\w+$"}


class UserFunctions:
    """Finds functions. Files and modules run afresh for each trial, so that none sees what another left in them."""

    def __init__(self, folder: Path) -> None:
        self._folders = [folder]
        self._paths_added: list[str] = []
        self._known_modules = set(sys.modules)
        self._files: dict[Path, ModuleType] = {}
        self._texts: dict[Path, bytes] = {}
        self._packages: set[str] = set()
        """Those in which a function is named. They are the user's own wherever they are installed."""
        self._fresh = FreshModules()

    def begin_trial(self) -> None:
        """Have each file and module run afresh when it is next needed."""
        self._files.clear()
        self._fresh.forget(self._own_modules())

    def caller(self, function: Function, sim: Simulation, options: Mapping[str, Any]) -> Callable[[], Any]:
        """Return what takes one turn: it calls a function, resumes a generator, or calls an instance of a class."""
        found = self.find(function, options)
        if inspect.isclass(found):
            instance: Any = found(**options)
            return lambda: instance(sim)
        if inspect.isgeneratorfunction(found):
            return _turns(found(sim, **options))
        return lambda: found(sim, **options)

    def is_generator(self, function: Function) -> bool:
        """Tell whether a function is a generator, which is resumed on each turn."""
        return inspect.isgeneratorfunction(getattr(self.module(function), function.name, None))

    def find(self, function: Function, options: Mapping[str, Any]) -> Any:
        """Return a function, having made sure that it can be called with the simulation and the options."""
        module = self.module(function)
        if not callable(found := getattr(module, function.name, None)):
            own = [name for name, each in vars(module).items() if getattr(each, "__module__", "") == module.__name__]
            problem = f"{Path(function.home).name} has no function {function.name!r}"
            raise InputError(f"{problem}. {suggest(function.name, own)}", function.source)
        if inspect.iscoroutinefunction(found):
            raise InputError(f"{function.name} is async. Use a generator to wait for the next turn.", function.source)
        signature = inspect.signature(found)
        try:
            signature.bind(*(() if inspect.isclass(found) else (None,)), **options)
        except TypeError as error:
            names = list(signature.parameters)[0 if inspect.isclass(found) else 1 :]
            hint = next((suggest(name, names) for name in options if name not in names), "")
            problem = f"{function.name} cannot be called with the simulation and its options: {error}"
            raise InputError(f"{problem}. {hint}".strip(), function.source) from None
        return found

    def files(self) -> list[Path]:
        """Return the files that have been run, and the user's own modules that have been imported."""
        return list(dict.fromkeys((*self._texts, *self._fresh.files(), *self._own_modules().values())))

    def close(self) -> None:
        """Forget the user's modules. Another scenario may have others of the same names."""
        self._fresh.close()
        for name in self._own_modules():
            del sys.modules[name]
        sys.path[:] = [entry for entry in sys.path if entry not in self._paths_added]

    def _own_modules(self) -> dict[str, Path]:
        files = {
            name: getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - self._known_modules
        }
        return {
            name: Path(file)
            for name, file in sorted(files.items())
            if isinstance(file, str) and self._is_own(name.partition(".")[0], file)
        }

    def _is_own(self, package: str, file: str) -> bool:
        beside = "site-packages" not in file and file.startswith(tuple(f"{each}{os.sep}" for each in self._folders))
        return package != "bandstand" and (beside or package in self._packages)

    def module(self, function: Function) -> ModuleType:
        """Return the module that holds a function. Its folder and the scenario's go on the import path."""
        home = function.home
        if isinstance(home, str):
            self._packages.add(home.partition(".")[0])
        if isinstance(home, Path) and home.parent not in self._folders:
            self._folders.append(home.parent)
        for entry in map(str, self._folders):
            if entry not in sys.path:
                sys.path.insert(0, entry)
                self._paths_added.append(entry)
        if isinstance(home, Path) and home not in self._texts:
            try:
                self._texts[home] = home.read_bytes()
            except OSError as error:
                hint = suggest(home.name, sorted(other.name for other in home.parent.glob("*.py")))
                raise InputError(f"cannot read {home}: {error.strerror}. {hint}", function.source) from None
        try:
            return self._run(home) if isinstance(home, Path) else import_module(home)
        except (Exception, SystemExit) as error:
            problem = f"{Path(home).name} cannot be imported: {describe(error)}"
            raise InputError(problem, function.source) from error

    def _run(self, path: Path) -> ModuleType:
        if path not in self._files:
            module = ModuleType(_MODULE.format(path.stem))
            module.__file__, sys.modules[module.__name__] = str(path), module
            exec(compile(self._texts[path], path, "exec", optimize=0), vars(module))
            self._files[path] = module
        return self._files[path]


def _turns(generator: Any) -> Callable[[], Any]:
    def turn() -> Any:
        try:
            return next(generator)
        except StopIteration as end:
            return end.value

    return turn
