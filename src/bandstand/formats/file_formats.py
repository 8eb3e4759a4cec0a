"""The table of file formats, from which every reader and writer is chosen.

A new format is a reader or a writer, and a row of `FORMATS`. A row gives each function as ``module:name`` within this
package, so that a run imports only the formats that it meets.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Any

from bandstand.support.errors import InputError, suggest
from bandstand.support.phrases import in_words


@dataclass(frozen=True, slots=True)
class FileFormat:
    """How the files of one format are recognised, read and written."""

    title: str
    """What messages call it. In lower case, it is the name that ``convert --format`` takes."""
    endings: tuple[str, ...]
    """Of its files' names, in lower case."""
    root_tags: tuple[str, ...] = ()
    """The root elements that mark an XML format, whatever a file is called. A format with none goes by its endings."""
    reader: str = ""
    """A function of a file's text, its name and a `Reading`, which returns a `World` or a `ModelDescription`."""
    writer: str = ""
    """A function of a description, a `Bundle` for its meshes and `Findings` for its losses, that returns the text."""
    plan_reader: str = ""
    """For a picture of a building, a function of its path that returns the walls. Only `convert` takes these."""
    has_choices: bool = False
    """Whether the reader heeds the options `args`, `world` and `physics`. Otherwise they are refused."""
    in_folders: bool = True
    """Whether a folder with no manifest stands for the one file in it that has one of the endings."""

    @property
    def name(self) -> str:
        """What ``convert --format`` calls it."""
        return self.title.lower()


_SDF_READER = "sdf.files:read_sdf"
"""It expands xacro and rewrites URDF as SDF, since a file in any of the three may include the others."""
_PLAN_READER = "building.floor_plans:floor_plan"
_IMAGES = (".pgm", ".pbm", ".ppm", ".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")

SDF = FileFormat(
    "SDF",
    (".sdf", ".world"),
    ("sdf", "gazebo", "world", "model"),
    reader=_SDF_READER,
    writer="writing.sdf:sdf_text",
    has_choices=True,
)
ROS_MAP = FileFormat("ROS map", (".yaml", ".yml"), plan_reader=_PLAN_READER)

FORMATS = [
    SDF,
    FileFormat("URDF", (".urdf",), ("robot",), reader=_SDF_READER, writer="writing.urdf:urdf_text", has_choices=True),
    FileFormat("xacro", (".xacro",), reader=_SDF_READER, has_choices=True),
    FileFormat(
        "MJCF",
        (".xml", ".mjcf"),
        ("mujoco",),
        reader="mjcf.reading:read_mjcf",
        writer="mjcf.writing:mjcf_text",
        in_folders=False,  # package.xml has the same ending
    ),
    FileFormat("overlay", (), ("overlay",), reader="overlay:read_overlay", has_choices=True),
    ROS_MAP,
    FileFormat("floor plan", _IMAGES, plan_reader=_PLAN_READER),
]


def imported(function: str) -> Callable[..., Any]:
    """Import a function that a row names."""
    found: Callable[..., Any] = resolve_name(f"bandstand.formats.{function}")
    return found


def format_with_root(tag: str) -> FileFormat | None:
    """Return the XML format whose root element has this tag."""
    return next((each for each in FORMATS if tag in each.root_tags), None)


def format_with_ending(path: str | PurePath) -> FileFormat | None:
    """Return the format that a file's name suggests."""
    return next((each for each in FORMATS if PurePath(path).suffix.lower() in each.endings), None)


def format_to_read(name: str, root_tag: str) -> FileFormat:
    """Choose by the root element, or else by the name. SDF's reader gets the rest, and says what is wrong."""
    if marked := format_with_root(root_tag):
        return marked
    named = format_with_ending(name)
    return named if named and named.reader and not named.root_tags else SDF


def format_to_write(path: PurePath, name: str | None = None) -> FileFormat:
    """Return the format of this `name`, or without one the format that the ending of `path` stands for."""
    writable = {each.name: each for each in FORMATS if each.writer}
    if name is not None:
        if name not in writable:
            raise InputError(f"there is no format {name!r}. {suggest(str(name), writable)}")
        return writable[name]
    if (named := format_with_ending(path)) and named.writer:
        return named
    remedy = f"End it in {written_endings()}, or pass --format."
    raise InputError(f"cannot tell a format from the name {path.name!r}. {remedy}")


def folder_endings() -> tuple[str, ...]:
    """Return the endings by which a description is picked out from the other files in a folder."""
    return tuple(ending for each in FORMATS if each.reader and each.in_folders for ending in each.endings)


def readable_formats() -> str:
    """Return "SDF, URDF, xacro, MJCF or overlay", for messages and help."""
    return in_words([each.title for each in FORMATS if each.reader], "or")


def written_endings() -> str:
    """Return ".sdf or .world for SDF, .urdf for URDF, …", for messages and help."""
    return ", ".join(f"{in_words(each.endings, 'or')} for {each.title}" for each in FORMATS if each.writer)
