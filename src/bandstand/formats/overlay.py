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
from dataclasses import dataclass, replace
from pathlib import Path
from xml.sax.saxutils import quoteattr

from bandstand.scene.model import OVERLAY
from bandstand.scene.node import Node
from bandstand.scene.values import parse_integer
from bandstand.support.errors import InputError, suggest

ROOT, VERSION = "overlay", 1
_PARTS = {"arg": ("name", "value"), "search": ("folder",), "physics": (), "set": ("name", "value")}


@dataclass(frozen=True, slots=True)
class Overlay:
    model: str
    args: dict[str, str]
    search: tuple[Path, ...]
    changes: Node

    def extension(self, name: str) -> Node:
        """`name` is what the file calls the model, which a spawn may change."""
        return replace(self.changes, attributes={"of": name})


def read_overlay(root: Node, folder: Path) -> Overlay:
    version = parse_integer(root.attributes.get("version", "1"), "an overlay's version", root.source)
    if version > VERSION:
        message = f"this is version {version} of an overlay, and bandstand reads up to {VERSION}. Upgrade it."
        raise InputError(message, root.source)
    if not (model := root.attributes.get("model")):
        raise InputError('an overlay needs the file that it changes, as in model="robot.urdf".', root.source)
    for part in root.children:
        if part.tag not in _PARTS:
            raise InputError(f"an overlay has no element <{part.tag}>. {suggest(part.tag, _PARTS)}", part.source)
        for key in _PARTS[part.tag]:
            if key not in part.attributes:
                raise InputError(f"<{part.tag}> needs the attribute {key!r}.", part.source)
    changes = tuple(part for part in root.children if part.tag in ("physics", "set"))
    return Overlay(
        model if "://" in model else os.path.normpath(folder.resolve() / model),
        {part.attributes["name"]: part.attributes["value"] for part in root.find_all("arg")},
        tuple(folder / part.attributes["folder"] for part in root.find_all("search")),
        Node(OVERLAY, children=changes, source=root.source),
    )


def overlay_text(
    model: str,
    values: Mapping[str, object],
    *,
    args: Mapping[str, str],
    search: Iterable[str],
    physics: Mapping[str, object],
) -> str:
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
    return str(value).lower() if isinstance(value, bool) else str(value)
