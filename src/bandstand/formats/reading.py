"""Reads a description in any format: finds the file, tells its format, and calls that format's reader."""

import os
from pathlib import Path

from bandstand import bundled
from bandstand.formats import markup
from bandstand.formats.context import TEXT, Reading
from bandstand.formats.description_files import description_file
from bandstand.formats.file_formats import SDF, format_to_read, imported, readable_formats
from bandstand.formats.fuel import is_downloaded
from bandstand.formats.options import ReaderOptions
from bandstand.formats.packages import similar_file
from bandstand.scene.model import ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import NOWHERE, Findings, InputError, Source, suggest

_BUNDLED = {
    "bandstand://arm": bundled.ARM,
    "bandstand://gripper": bundled.GRIPPER,
    "bandstand://rover": bundled.ROVER,
    "bandstand://room": bundled.ROOM,
}


def read(source: str | Path, findings: Findings, options: ReaderOptions | None = None) -> World | ModelDescription:
    """Read a file, a model's folder, a URI or XML text. What it asks for and does not get is added to `findings`."""
    return read_source(source, Reading.start(findings, options or ReaderOptions()))


def read_source(source: str | Path, reading: Reading) -> World | ModelDescription:
    """Do the work of `read`, for a reader whose own file names another that may be in any format."""
    if isinstance(source, str) and _is_text(source):
        return _read_text(source, TEXT, reading)
    if isinstance(source, str) and source.startswith("bandstand://"):
        if source not in _BUNDLED:
            raise InputError(f"{source!r} is not a bundled model. {suggest(source, _BUNDLED)}")
        source = _BUNDLED[source]
    if isinstance(source, str) and "://" in source:
        from bandstand.formats.sdf.files import read_builtin

        if builtin := read_builtin(source, reading):
            return builtin
    path = _find(os.fspath(source), reading)
    # An overlay can stand for any model on this machine, so a download is read as Gazebo reads it.
    only_sdf = path != Path(source) and is_downloaded(path)
    if str(path) == TEXT:  # a file of this name must not pass for the user's own text
        path = path.absolute()
    return _read_text(markup.read_text(path, str(path), NOWHERE), str(path), reading, only_sdf=only_sdf)


def _is_text(source: str) -> bool:
    return source.lstrip("\ufeff \t\r\n").startswith("<")


def _find(name: str, reading: Reading) -> Path:
    """Return the file that a path, a model's folder, a ZIP archive or a URI stands for."""
    if not name:
        raise InputError(f"no file is named. Give an {readable_formats()} file.")
    path: Path | None = Path(os.path.expanduser(name))  # noqa: PTH111 - unlike Path.expanduser, this cannot fail
    if "://" in name or name.startswith("$("):
        path = reading.locate(name, NOWHERE, "the file", "essential", folder=True)
    assert path is not None
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"cannot find the file {name!r}.{similar_file(path) or ' Check the path.'}")
    if path.suffix.lower() == ".zip" and path.is_file():
        from bandstand.formats.fuel.archives import unpacked_folder

        path = unpacked_folder(path)
    return description_file(path, NOWHERE, reading)


def _read_text(text: str, name: str, reading: Reading, *, only_sdf: bool = False) -> World | ModelDescription:
    kind, options = SDF if only_sdf else format_to_read(name, markup.first_tag(text)), reading.options
    if not kind.has_choices and (options.args or options.world or options.physics):
        message = f"{kind.title} has no xacro arguments, worlds or physics profiles to choose. Leave those out."
        raise InputError(message, Source(name))
    try:
        description: World | ModelDescription = imported(kind.reader)(text, name, reading)
    except RecursionError:
        raise InputError("elements, macros and includes are nested too deeply. Flatten some.", Source(name)) from None
    return description
