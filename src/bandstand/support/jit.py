"""How kernels are compiled: one set of Numba options and one cache.

Importing this module imports Numba, so only modules of kernels do, and they in turn are imported when first needed.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import register_jitable

from bandstand.support.errors import InputError
from bandstand.support.storage import cache_folder, read_entry, say_once, taking_turns, write_entry

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: without fused or reordered arithmetic, every instruction set gives the same bits.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": False}


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code for later processes."""
    return _cached(function, lean=False)


def lean_kernel(function: Function) -> Function:
    """Make a kernel that only does arithmetic on the arrays that it is given, and can neither create nor return any.

    It spends no time counting references, and a process with no other kind of kernel starts sooner.
    """
    return _cached(function, lean=True)


def inlined(function: Function) -> Function:
    """Compile a small function into the kernels that call it. Called from Python, it stays Python."""
    return cast(Function, register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function))


def spliced(function: Function) -> Function:
    """Put the body of a large function into the one kernel that calls it.

    LLVM optimises an inlined function by itself, and again in each caller above it. This one it sees only once.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def _cached(function: Function, *, lean: bool) -> Function:
    dispatcher = numba.njit(no_cfunc_wrapper=True, _nrt=not lean, **_OPTIONS)(function)
    with suppress(OSError):  # a function with no file, as in a notebook, is compiled in every process
        if not numba.config.DISABLE_JIT:
            dispatcher._cache = cache = _Cache(dispatcher, lean=lean)  # noqa: SLF001  # Numba has no public way
            dispatcher.compile = cache.compile
    return cast(Function, dispatcher)


class _Cache(NullCache):  # type: ignore[misc]
    """Keeps each signature of a kernel in a file of its own, with a checksum, named for all that decides its code.

    Numba's own cache runs damaged machine code, can mix up two signatures that two processes save at once, cannot be
    read unless it can be written, and starts afresh for each folder that the same sources are installed in.
    """

    def __init__(self, dispatcher: Any, *, lean: bool) -> None:
        self._function, self._lean = dispatcher.py_func, lean
        self._context, self._compile = dispatcher.targetctx, dispatcher.compile
        self._own_source = hashlib.sha256(Path(self._function.__code__.co_filename).read_bytes()).digest()
        self._folder = _cache_for(self._function.__module__)
        self._turns: list[ExitStack] = []

    def compile(self, signature: Any) -> Any:
        """Stand in for the dispatcher's method, which loads, or else compiles and saves, to end the turn after it."""
        with global_compiler_lock, ExitStack() as turn:
            self._turns.append(turn)
            turn.callback(self._turns.pop)
            return self._compile(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._lean:  # spare the import of all that Numba can compile, SciPy's linear algebra included
            rtsys.initialize(context)
        else:
            context.refresh()
        path = self._path(signature)
        if (found := self._load(path, signature)) is None and len(self._turns) == 1:
            self._turns[0].enter_context(taking_turns(path, "Waiting for another process that is compiling."))
            found = self._load(path, signature)
        if found is None and self._function.__module__.startswith("bandstand."):
            say_once("Compiling for this machine. Later runs start from the cache.")
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses of this process
            return
        try:
            write_entry(self._path(signature), dumps((signature, compiled._reduce())))  # noqa: SLF001  # as Numba's cache does
        except InputError as error:
            reason = getattr(error.__cause__, "strerror", None)
            say_once(
                f"The cache in {cache_folder()} cannot be written ({reason}), so the next run will compile again. "
                "Set BANDSTAND_CACHE to a folder that can."
            )

    def _load(self, path: Path, signature: Any) -> Any:
        if (content := read_entry(path)) is not None:
            with suppress(Exception):  # unpickling imports modules, which may have changed in any way
                kept_for, parts = pickle.loads(content)
                if kept_for == signature:
                    return CompileResult._rebuild(self._context, *parts)  # noqa: SLF001  # as Numba's cache does
        return None

    def _path(self, signature: Any) -> Path:
        function = self._function
        enclosed = dumps([cell.cell_contents for cell in function.__closure__]) if function.__closure__ else b""
        key = (
            (function.__module__, function.__qualname__, function.__code__.co_firstlineno, self._own_source, enclosed),
            (str(signature), self._lean, self._context.codegen().magic_tuple()),
            (sys.implementation.cache_tag, numba.__version__, np.__version__, numba.config.BOUNDSCHECK),
        )
        name = re.sub(r"\W", "", function.__name__, flags=re.ASCII)[:40]
        return self._folder / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.kernel"


@cache
def _cache_for(module: str) -> Path:
    """Name a cache for a module's kernels by its source, and by the sources that it imports, directly or not.

    Numba itself notices only a change to a kernel's own file, not to the files of the functions that it calls or
    of the constants that it reads. Outside the module's own package, imports are followed only through modules that
    use Numba.
    """
    digest, names = hashlib.sha256(), [module]
    for name in names:
        source, same_package = _source(name), name.split(".")[:2] == module.split(".")[:2]
        digest.update(source)
        if name == __name__:  # nothing that this module imports goes into machine code
            continue
        if same_package or b"import numba" in source or b"from numba" in source or b".jit import" in source:
            for origin, listed in re.findall(r"^from ([\w.]+) import (\([^)]*|.*)", source.decode(), re.MULTILINE):
                if origin.partition(".")[0] not in ("numba", "llvmlite"):
                    imported = [origin, *(f"{origin}.{word}" for word in re.findall(r"\w+", listed))]
                    names += [other for other in imported if other in sys.modules and other not in names]
    return cache_folder("kernels", digest.hexdigest()[:16])


@cache
def _source(module: str) -> bytes:
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return Path(file).read_bytes() if file.endswith(".py") else b""
