"""Overlays: files that name a model or a world, and give some of its parameters other values.

    <overlay version="1" model="arm.urdf.xacro">
      <arg name="length" value="0.4"/>
      <search folder="../packages"/>
      <physics step="0.002" cone="elliptic"/>
      <set name="elbow.armature" value="0.01"/>
    </overlay>

Only a running simulation knows all parameters, so the description carries the overlay along, as an extension.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import quoteattr

from bandstand.formats import markup
from bandstand.formats.context import Reading
from bandstand.formats.options import as_xml_text
from bandstand.formats.reading import read_source
from bandstand.scene.model import OVERLAY, ModelDescription
from bandstand.scene.node import Node
from bandstand.scene.values import parse_integer
from bandstand.scene.world import World
from bandstand.support.errors import InputError, suggest

ROOT, VERSION = "overlay", 1
_MOST_OVERLAYS = 16
_PARTS = {"arg": ("name", "value"), "search": ("folder",), "physics": (), "set": ("name", "value")}


def read_overlay(text: str, name: str, reading: Reading) -> World | ModelDescription:
    """Read what an overlay names, which may be another overlay, and add its changes to that as an extension."""
    root = markup.parse(text, name).node()
    if reading.overlays == _MOST_OVERLAYS:
        raise InputError(f"overlays lead back to each other, or are more than {_MOST_OVERLAYS} deep.", root.source)
    _check(root)
    model, folder, given = root.attributes["model"], Path(name).parent, reading.options
    options = replace(
        given,
        args={**{part.attributes["name"]: part.attributes["value"] for part in root.find_all("arg")}, **given.args},
        hints=(*given.hints, *(folder / part.attributes["folder"] for part in root.find_all("search"))),
    )
    try:
        found = read_source(
            model if "://" in model else os.path.normpath(folder.resolve() / model),
            Reading.start(reading.findings, options, reading.overlays + 1),
        )
    except InputError as error:
        raise error if error.source.file else InputError(error.message, root.source) from None
    changes = tuple(part for part in root.children if part.tag in ("physics", "set"))
    # "of" keeps the name that the file gives the model, which a spawn may change.
    extension = Node(OVERLAY, attributes={"of": found.name}, children=changes, source=root.source)
    return replace(found, extensions=(*found.extensions, extension))


def _check(root: Node) -> None:
    version = parse_integer(root.attributes.get("version", "1"), "an overlay's version", root.source)
    if version > VERSION:
        message = f"this is version {version} of an overlay, and bandstand reads up to {VERSION}. Upgrade it."
        raise InputError(message, root.source)
    if not root.attributes.get("model") or "<" in root.attributes["model"]:
        raise InputError('an overlay needs the file that it changes, as in model="robot.urdf".', root.source)
    for part in root.children:
        if part.tag not in _PARTS:
            raise InputError(f"an overlay has no element <{part.tag}>. {suggest(part.tag, _PARTS)}", part.source)
        for key in _PARTS[part.tag]:
            if key not in part.attributes:
                raise InputError(f"<{part.tag}> needs the attribute {key!r}.", part.source)


def overlay_text(
    model: str,
    values: Mapping[str, object],
    *,
    args: Mapping[str, str],
    search: Iterable[str],
    physics: Mapping[str, object],
) -> str:
    """Return an overlay that gives parameters of the file `model` these `values`, by their names."""

    def element(tag: str, **attributes: object) -> str:
        return f"  <{tag} {' '.join(f'{key}={quoteattr(_text(value))}' for key, value in attributes.items())}/>"

    lines = [
        '<?xml version="1.0"?>',
        f'<{ROOT} version="{VERSION}" model={quoteattr(model)}>',
        *(element("arg", name=name, value=value) for name, value in args.items()),
        *(element("search", folder=folder) for folder in search),
        *([element("physics", **physics)] if physics else ()),
        *(element("set", name=name, value=value) for name, value in values.items()),
        f"</{ROOT}>",
    ]
    return "\n".join(lines) + "\n"


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_text, value))
    return as_xml_text(value)
