"""What a plugin's parameters may name once the world is running: files beside its own, or on the search path."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bandstand.core.plugin import Plugin
from bandstand.formats.confinement import confined, within_reach
from bandstand.formats.packages import is_file


@contextmanager
def within_its_reach(plugin: Plugin) -> Iterator[list[Path]]:
    """Confine what is read in the block, and give the folder of the plugin's file, if it came from one."""
    file = Path(plugin.source.file).absolute()
    beside = [file.parent] if is_file(file) else []
    with confined([*beside, *plugin.sim.runtime.finder.search_path()]):
        yield beside


def find_own_file(plugin: Plugin, name: str) -> Path | None:
    """Return the file that a parameter names, or report that the plugin has no effect without it."""
    relative = name.removeprefix("file://").removeprefix("model://")
    with within_its_reach(plugin) as beside:
        for folder in (*beside, *plugin.sim.runtime.finder.search_path()):
            if within_reach(path := folder / relative) and is_file(path):
                return path
    message = f"{plugin.name} has no effect: {name!r} is neither beside its file nor on the search path."
    plugin.findings.ignored(plugin.source, message)
    return None
