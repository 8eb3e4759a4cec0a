"""Reads mesh files into triangles with their materials, and caches the result."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from bandstand.geometry.cache import Entry, cached
from bandstand.geometry.files.companions import find_companion, why_refused
from bandstand.geometry.files.obj import read_mtl, read_obj
from bandstand.geometry.files.reading import (
    UNDRAWN_MAP,
    VERTEX_COLORS,
    MeshContents,
    Unreadable,
    check_vertices,
    read_file,
)
from bandstand.geometry.files.stl import read_stl
from bandstand.geometry.material import MAPS, Material
from bandstand.geometry.mesh import TriangleMesh
from bandstand.support.errors import Finding, Findings, InputError, Source
from bandstand.support.reach import NEARBY, Reach

_VERSION = b"5"
"""Raise it when a reader's result changes, so that cached meshes are read again."""
_OPTIONAL = ("normals", "uv", "second_uv")


@dataclass(frozen=True, slots=True)
class MeshFile:
    """The meshes of one file with their materials, and the findings from reading it."""

    parts: tuple[TriangleMesh, ...]
    findings: Findings
    companions: list[Path] = field(default_factory=list)
    """The other files that went into it."""


def read_mesh(path: Path, source: Source, reach: Reach = NEARBY) -> MeshFile:
    """Read an STL, COLLADA, OBJ or glTF file, which `source` refers to. It may name its project and `reach`."""
    companions: list[Path] = []
    try:
        with np.errstate(all="ignore"):
            contents = _contents(path, companions, reach)
        parts = [part for part in contents.parts if len(part.faces)]
        if not parts:
            raise Unreadable("has no triangles. Export it again, with its faces.")
        for part in parts:
            check_vertices(part.vertices)
    except Unreadable as error:
        raise InputError(f"the mesh {error.about(path)}", source) from None
    findings = Findings(
        Finding(
            kind, str(path), line, message, "appearance" if message in (VERTEX_COLORS, UNDRAWN_MAP) else "behaviour"
        )
        for message, (kind, line) in contents.notes.items()
    )
    materials = dict.fromkeys(part.material for part in parts if part.material)
    if path.suffix.lower() == ".obj":
        found = _from_libraries(list(materials), contents.libraries, path, companions, findings, reach)
    else:
        found = {material: _with_images(material, path, findings, reach) for material in materials}
    parts = [replace(part, material=found.get(part.material)) if part.material else part for part in parts]
    return MeshFile(tuple(parts), findings, companions)


def _contents(path: Path, companions: list[Path], reach: Reach) -> MeshContents:
    suffix = path.suffix.lower()
    if suffix in (".gltf", ".glb"):  # already arrays, so as quick to read as the cache
        from bandstand.geometry.files.gltf import read_gltf

        return read_gltf(read_file(path), path, companions, reach)
    if suffix not in _READERS:
        raise Unreadable("is not STL, COLLADA (.dae), OBJ or glTF (.gltf, .glb). Convert it to one of those.")
    data = read_file(path)
    return _unpacked(cached("meshes", (_VERSION, suffix.encode(), data), lambda: _packed(_READERS[suffix](data))))


def _read_collada(data: bytes) -> MeshContents:
    from bandstand.geometry.files.collada import read_collada

    return read_collada(data)


_READERS: dict[str, Callable[[bytes], MeshContents]] = {
    ".stl": read_stl,
    ".stla": read_stl,
    ".stlb": read_stl,
    ".dae": _read_collada,
    ".obj": read_obj,
}


def _packed(contents: MeshContents) -> Entry:
    def plain(material: Material) -> dict[str, Any]:
        return asdict(material) | {name: str(image) for name, image in material.images.items()}

    parts = [
        (part.name, part.material and plain(part.material), [getattr(part, name) is not None for name in _OPTIONAL])
        for part in contents.parts
    ]
    return (parts, contents.notes, contents.libraries), [array for part in contents.parts for array in part.arrays]


def _unpacked(entry: Entry) -> MeshContents:
    def material(fields: dict[str, Any]) -> Material:
        fields = {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
        fields.update({name: Path(fields[name]) for name in MAPS if fields[name]})
        return Material(**fields)

    (parts, notes, libraries), arrays = entry[0], iter(entry[1])
    meshes = [
        TriangleMesh(
            vertices=next(arrays),
            faces=next(arrays),
            **{key: next(arrays) for key, there in zip(_OPTIONAL, present, strict=True) if there},
            material=fields and material(fields),
            name=name,
        )
        for name, fields, present in parts
    ]
    return MeshContents(meshes, notes, libraries)


def _with_images(material: Material, named_in: Path, findings: Findings, reach: Reach) -> Material:
    """Replace the names of a material's images with the paths where they are."""
    named = {key: str(image) for key, image in material.images.items() if isinstance(image, Path)}
    found: dict[str, Any] = {key: _image(name, named_in, findings, reach) for key, name in named.items()}
    return replace(material, **found)


def _image(name: str, named_in: Path, findings: Findings, reach: Reach) -> Path | None:
    texture = find_companion(name, named_in, reach)
    if texture is None:
        refusal = why_refused(name, named_in)
        findings.ignored(
            Source(str(named_in)),
            f"the texture {name!r} is not {'used' if refusal else 'found'}, so a plain colour is drawn. "
            + (refusal or "Put it beside this file, or in ../materials/textures."),
            impact="appearance",
        )
    return texture


def _from_libraries(
    wanted: list[Material], libraries: list[str], path: Path, companions: list[Path], findings: Findings, reach: Reach
) -> dict[Material, Material]:
    """Look up the materials of an OBJ by name. ``mtllib`` may name several files, or one with spaces in it."""
    for names in dict.fromkeys(libraries if wanted else ()):
        whole = find_companion(names.strip('"'), path, reach)
        companions += filter(None, [whole] if whole else [find_companion(name, path, reach) for name in names.split()])
    if not companions and (namesake := find_companion(f"{path.stem}.mtl", path, reach)):
        companions.append(namesake)
    defined: dict[str, tuple[Material, Path]] = {}
    for library in companions:
        try:
            materials = read_mtl(read_file(library), str(library), findings)
            defined = {name: (material, library) for name, material in materials.items()} | defined
        except Unreadable as error:
            findings.ignored(Source(str(path)), f"the material library {error.about(library)}", impact="appearance")
    if missing := [each.name for each in wanted if each.name not in defined and each.name not in ("None", "(null)")]:
        refusal = why_refused(libraries[0], path) if libraries and not companions else ""
        findings.ignored(
            Source(str(path)),
            f"no library defines the material {', '.join(map(repr, missing[:5]))}, so a plain colour is drawn. "
            + (refusal or f"Put {' and '.join(libraries[:3]) or 'its .mtl file'} beside the mesh."),
            impact="appearance",
        )
    return {each: _with_images(*defined[each.name], findings, reach) for each in wanted if each.name in defined}
