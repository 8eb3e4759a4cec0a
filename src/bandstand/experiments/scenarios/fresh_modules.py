"""Has a user's modules run afresh for each trial, from the code that they had at first."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

KEEP = "KEEP_BETWEEN_TRIALS"
"""A module that sets this to True is imported once in each process."""


class _KeptCode(SourceFileLoader):
    """Loads a module without reading its file again, so that an edit in the middle of a sweep changes no trial."""

    def __init__(self, name: str, file: Path) -> None:
        super().__init__(name, str(file))
        self._code = super().get_code(name)

    def get_code(self, fullname: str) -> CodeType | None:
        return self._code


class FreshModules:
    """Drops modules from `sys.modules`, and is the finder that imports them again."""

    def __init__(self) -> None:
        self._loaders: dict[str, _KeptCode] = {}

    def forget(self, files: Mapping[str, Path]) -> None:
        """Have these modules run again at their next import. A package with compiled parts cannot, and stays."""
        compiled = {name.partition(".")[0] for name, file in files.items() if file.suffix != ".py"}
        for name, file in files.items():
            module = sys.modules[name]
            if module.__spec__ and name.partition(".")[0] not in compiled and not _stays(module):
                with suppress(OSError, SyntaxError):  # the file is being edited
                    self._loaders[name] = self._loaders.get(name) or _KeptCode(name, file)
                    _drop(name)
        if self._loaders and self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def files(self) -> Iterable[Path]:
        """Return the files of all that have been dropped."""
        return [Path(each.path) for each in self._loaders.values()]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Answer the import system for a module that was dropped."""
        loader = self._loaders.get(name)
        return spec_from_file_location(name, loader.path, loader=loader) if loader else None

    def close(self) -> None:
        """Leave later imports to Python."""
        if self in sys.meta_path:
            sys.meta_path.remove(self)


def _stays(module: ModuleType) -> bool:
    """Tell whether it asks to, or has Numba kernels, which would take seconds to compile again for each trial."""
    has_kernels = any(type(each).__module__ == "numba.core.registry" for each in vars(module).values())
    return bool(vars(module).get(KEEP, has_kernels))


def _drop(name: str) -> None:
    """A package that stays must let go of it too, or ``from package import module`` would find the old one."""
    module, (package, _, last) = sys.modules.pop(name), name.rpartition(".")
    if package in sys.modules and vars(sys.modules[package]).get(last) is module:
        delattr(sys.modules[package], last)
