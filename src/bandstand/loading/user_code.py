"""Users' own plugins: classes that they pass, ``.py`` files and FMUs that a world names, and installed packages."""

import hashlib
import os
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING

from bandstand.core.plugin import Plugin
from bandstand.formats.fuel import is_downloaded
from bandstand.scene.dialect import library_name
from bandstand.scene.model import CODE_SUFFIXES, PluginRequest
from bandstand.support.consent import HOW_TO_ALLOW
from bandstand.support.errors import NOWHERE, Findings, InputError, Source, suggest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from bandstand.core.simulation import Simulation

ENTRY_POINTS = "bandstand.plugins"
"""The group in which a package lists its plugins, each under the file name that it answers to."""


@dataclass(frozen=True, slots=True, kw_only=True)
class UserPlugins:
    """The classes that the user has passed to `load`, and whether a file may have more code run."""

    offered: tuple[type[Plugin], ...] = ()
    run: bool | None = None
    """Whether a file may have code imported by naming it. False leaves that code out, and None stops at it."""
    trust_downloads: bool = False

    def find(self, request: PluginRequest, findings: Findings, *, installed: bool) -> type[Plugin] | None:
        """Return the user's class for a request, if there is one and it may run.

        Installed packages are asked only with `installed`: that takes time, and none may displace a stock plugin.
        """
        wanted = library_name(request.filename)
        for kind in self.offered:
            if wanted in {library_name(name) for name in (kind.__name__, *kind.replaced_names())}:
                return kind
        is_file = request.filename.endswith(CODE_SUFFIXES)
        if not ((installed or is_file) and names_user_code(request)):
            return None
        if request.from_client:
            findings.ignored(
                request.source,
                f"plugin {Path(request.filename).name!r} does not run: a client cannot have the server run code. "
                "Start the server with this model, in the world or by --spawn.",
            )
            return None
        path = Path(request.source.file).parent / request.filename
        if is_file and (passed := [kind for kind in self.offered if _is_defined_in(kind, path)]):
            return _chosen(passed, request)
        downloaded = is_file and (is_downloaded(path) or is_downloaded(request.source.file))
        # A request without a file was made by the user's own program.
        if self.run is False or (self.run is None and request.source.file):
            code = str(path) if is_file else _installed()[wanted].value
            remedy = "Read it, and then allow it with --trust-downloads." if downloaded else HOW_TO_ALLOW
            if self.run is None:
                problem = f"plugin {path.name!r} would run the code in {code}, with your rights"
                raise InputError(f"{problem}. {remedy}", request.source)
            findings.ignored(
                request.source, f"plugin {path.name!r} does not run unasked: it is code, in {code}. {remedy}"
            )
            return None
        if not is_file:
            return _installed_class(_installed()[wanted], request.source)
        if downloaded and not self.trust_downloads:
            findings.ignored(
                request.source,
                f"plugin {path.name!r} does not run: it is code from a downloaded model. Read it, and then allow it "
                "with --trust-downloads or trust_downloads=True.",
            )
            return None
        if path.suffix == ".fmu":
            from bandstand.plugins.fmu.plugin import for_file

            return for_file(path)
        return _chosen(classes_in(path, request.source), request)


def names_user_code(request: PluginRequest) -> bool:
    """Whether a request names a Python file, an FMU or an installed plugin. Finding out runs none of them."""
    return request.filename.endswith(CODE_SUFFIXES) or library_name(request.filename) in _installed()


def plugin_classes(plugins: Iterable[type[Plugin] | str | Path]) -> tuple[type[Plugin], ...]:
    """Return the classes that are given, and those in the files that are."""
    classes: list[type[Plugin]] = []
    for plugin in (plugins,) if isinstance(plugins, str | Path | type) else plugins:
        if isinstance(plugin, str | Path):
            classes += classes_in(Path(plugin), NOWHERE)
        elif isinstance(plugin, type) and issubclass(plugin, Plugin):
            classes.append(plugin)
        else:
            raise InputError(f"plugins= takes subclasses of bandstand.Plugin and .py files, not {plugin!r}.")
    return tuple(classes)


def start_unnamed(sim: "Simulation", classes: Iterable[type[Plugin]]) -> None:
    """Run on the world those plugins that no file has named, and that stand in for nothing."""
    running = {type(plugin) for plugin in sim.plugins.values()}
    for kind in classes:
        if not (kind in running or kind.replaces or hasattr(kind, "types")):
            sim.add_plugin(kind())


def classes_in(path: Path, source: Source) -> list[type[Plugin]]:
    """Run a Python file, once for each of its contents, and return the plugins that it defines."""
    try:
        text = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the plugin {path}: {error.strerror}. Check the path.", source) from None
    name = f"_bandstand_user_{hashlib.sha256(bytes(path.resolve()) + text).hexdigest()[:16]}"
    if name not in sys.modules:
        specification = spec_from_file_location(name, path)
        if specification is None:
            raise InputError(f"a plugin's file must end in .py, and {path} does not.", source)
        module = sys.modules[name] = module_from_spec(specification)
        try:
            exec(compile(text, str(path), "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"the plugin {path} cannot be imported:\n{_own_traceback(error)}", source) from error
    members = vars(sys.modules[name]).values()
    classes = [
        each for each in members if isinstance(each, type) and issubclass(each, Plugin) and each.__module__ == name
    ]
    if not classes:
        raise InputError(f"{path} defines no subclass of bandstand.Plugin.", source)
    return classes


def _is_defined_in(kind: type[Plugin], path: Path) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return file is not None and os.path.realpath(file) == os.path.realpath(path)


def _chosen(classes: list[type[Plugin]], request: PluginRequest) -> type[Plugin]:
    named = {kind.__name__: kind for kind in classes}
    if request.name in named or len(classes) == 1:
        return named.get(request.name, classes[0])
    problem = f"{request.filename} defines several plugins, and none is named {request.name!r}"
    raise InputError(f"{problem}. Set name= to the class that you mean. {suggest(request.name, named)}", request.source)


@cache
def _installed() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {library_name(entry.name): entry for entry in entry_points(group=ENTRY_POINTS)}


def _installed_class(entry: "EntryPoint", source: Source) -> type[Plugin]:
    try:
        kind = entry.load()
    except Exception as error:
        raise InputError(f"the plugin {entry.value} cannot be imported:\n{_own_traceback(error)}", source) from error
    if not (isinstance(kind, type) and issubclass(kind, Plugin)):
        raise InputError(f"the entry point {entry.name} names {entry.value}, which is no bandstand.Plugin.", source)
    return kind


def _own_traceback(error: Exception) -> str:
    frames = error.__traceback__ and error.__traceback__.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
