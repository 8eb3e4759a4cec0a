"""Reads a description in any format. `physics` reads MJCF, since that takes MuJoCo, and `formats` the rest."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bandstand import bundled
from bandstand.formats import markup
from bandstand.formats.context import TEXT
from bandstand.formats.packages import is_file
from bandstand.formats.reading import read, root_tag
from bandstand.scene.model import ModelDescription
from bandstand.scene.node import Node
from bandstand.scene.world import World
from bandstand.support.errors import NOWHERE, Findings, InputError, suggest

_BUNDLED = {
    "bandstand://arm": bundled.ARM,
    "bandstand://gripper": bundled.GRIPPER,
    "bandstand://rover": bundled.ROVER,
    "bandstand://room": bundled.ROOM,
}
_MOST_OVERLAYS = 16


def open_description(
    source: str | Path,
    findings: Findings,
    *,
    search: Sequence[str | Path] = (),
    near: Sequence[Path] = (),
    args: Mapping[str, str] | None = None,
    skip_missing: bool = False,
    download: bool = False,
    world: str | None = None,
    physics: str | None = None,
) -> World | ModelDescription:
    """Read an SDF, URDF, xacro, MJCF or overlay file, a model's folder or URI, or XML text."""
    if isinstance(source, str) and source.startswith("bandstand://"):
        if source not in _BUNDLED:
            raise InputError(f"{source!r} is not a bundled model. {suggest(source, _BUNDLED)}")
        source = _BUNDLED[source]
    if (tag := root_tag(source)) == "overlay":
        options: dict[str, Any] = {
            "skip_missing": skip_missing,
            "download": download,
            "world": world,
            "physics": physics,
        }
        return _overlaid(source, findings, search, args or {}, near=near, **options)
    if tag != "mujoco":
        return read(
            source,
            findings,
            search=search,
            near=near,
            args=args or {},
            skip_missing=skip_missing,
            download=download,
            world=world,
            physics=physics,
        )
    from bandstand.formats.mjcf.reading import read_mjcf

    root = _root_of(source)
    if args or world or physics:
        raise InputError(
            "MJCF has no xacro arguments, worlds or physics profiles to choose. Leave those out.", root.source
        )
    return read_mjcf(root, _parse, findings, skip_missing=skip_missing)


def _overlaid(
    source: str | Path, findings: Findings, search: Sequence[str | Path], args: Mapping[str, str], **options: Any
) -> World | ModelDescription:
    """Read what an overlay names, which may be another overlay, and add their changes as extensions."""
    from bandstand.formats.overlay import Overlay, read_overlay

    overlays: list[Overlay] = []
    search = [search] if isinstance(search, str | Path) else search
    while root_tag(source) == "overlay":
        root = _root_of(source)
        if len(overlays) == _MOST_OVERLAYS:
            raise InputError(f"overlays lead back to each other, or are more than {_MOST_OVERLAYS} deep.", root.source)
        overlays.append(overlay := read_overlay(root, Path(root.source.file).parent))
        source, args, search = overlay.model, {**overlay.args, **args}, (*search, *overlay.search)
    try:
        found = open_description(source, findings, search=search, args=args, **options)
    except InputError as error:
        raise error if error.source.file else InputError(error.message, root.source) from None
    return replace(found, extensions=(*found.extensions, *(each.extension(found.name) for each in overlays[::-1])))


def _root_of(source: str | Path) -> Node:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (this never raises)
    return _parse(path) if is_file(path) else markup.parse(str(source), TEXT).node()


def _parse(path: Path) -> Node:
    return markup.parse(markup.read_text(path, str(path), NOWHERE), str(path)).node()
