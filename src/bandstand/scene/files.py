"""Finds the files that a description names, and those that its meshes name in turn."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from bandstand.scene.actor import Skin
from bandstand.scene.node import Node
from bandstand.scene.shapes import Mesh
from bandstand.support.errors import NOWHERE, InputError, Source
from bandstand.support.reach import NEARBY, Reach
from bandstand.support.storage import absolute

_NAMED_BY_PLUGINS = (".py", ".yaml", ".yml", ".fmu")
_MESHES = (".dae", ".obj", ".gltf", ".glb")
"""Those that can name other files."""


def named_files(value: Any) -> Iterator[str]:
    """Yield whatever may be the name of a file in a description, in a part of one, or in a tuple of those."""
    return (name for name, _ in _named(value))


def _named(value: Any) -> Iterator[tuple[str, Reach]]:
    """Yield those names, each with what its file may name in turn."""
    if isinstance(value, Source):
        yield value.file, NEARBY
    elif isinstance(value, Path) or (isinstance(value, str) and value.strip().endswith(_NAMED_BY_PLUGINS)):
        yield str(value).strip(), NEARBY
    elif isinstance(value, Mesh):
        yield str(value.path), value.reach
        yield from _named(value.animations if isinstance(value, Skin) else ())
    elif isinstance(value, Node):
        yield from _named((value.text, value.source, *value.children))
    elif isinstance(value, tuple):
        for each in value:
            if not isinstance(each, float):
                yield from _named(each)
    elif is_dataclass(value):
        yield from _named(tuple(getattr(value, each.name) for each in fields(value)))


def files_behind(value: Any) -> list[Path]:
    """Return those `named_files` that exist, with their meshes' textures, material libraries and buffers.

    Some of them are read only once a camera looks.
    """
    from bandstand.geometry.files import read_mesh

    named = {absolute(name): reach for name, reach in dict(_named(value)).items() if os.path.isfile(name)}  # noqa: PTH113
    files = list(named)
    for path in [path for path in named if path.suffix.lower() in _MESHES]:
        with suppress(InputError):
            mesh = read_mesh(path, NOWHERE, named[path])
            textures = (image for part in mesh.parts if part.material for image in part.material.images.values())
            files += [absolute(each) for each in (*mesh.companions, *textures) if isinstance(each, Path)]
    return files
