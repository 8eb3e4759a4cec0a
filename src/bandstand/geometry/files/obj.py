"""Reads Wavefront OBJ, and the MTL files that hold its materials."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bandstand.geometry.files.reading import (
    UNDRAWN_MAP,
    VERTEX_COLORS,
    MeshContents,
    Unreadable,
    assemble,
    check_indices,
    check_triangles,
    color,
    decode,
    numbers,
)
from bandstand.geometry.material import Material
from bandstand.support.errors import Findings, Source

_LISTS = {"v": ("vertex", 3), "vt": ("texture coordinate", 2), "vn": ("normal", 3)}
_ONLY_FACES = "points, lines and curved surfaces are left out: only faces are used."
_MAP = re.compile(r"map_|bump|disp|norm|refl")
_MAPS = {
    "texture": ("map_kd",),
    "normal_map": ("norm", "map_bump", "bump"),
    "roughness_map": ("map_pr", "map_ns", "map_ks"),
    "metalness_map": ("map_pm", "refl"),
    "emissive_map": ("map_ke",),
    "environment_map": ("refl",),
}
"""The statements from which gz-sim takes each map, the strongest first. See `_chosen_maps` for Blender's."""
_FACTORS = {"roughness_map": "Pr", "metalness_map": "Pm"}
_MAP_OPTIONS = re.compile(r"-(?:[ost]|mm)(?:\s+[-+.\d]+(?=\s)){1,3}\s+|-\w+\s+\S+\s+")


def read_obj(data: bytes) -> MeshContents:
    """Each object or group gives a part for each material that it uses. The materials are names alone, so far."""
    check_triangles(data.count(b"\nf "))
    contents = MeshContents()
    lists: dict[str, list[list[float]]] = {key: [] for key in _LISTS}
    groups: dict[tuple[str, str], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    name = material = ""
    short = 0
    for line, key, rest in _statements(data):
        if short:  # More follows, so the file is whole. Exporters write a loose edge as a face.
            contents.note("ignored", _ONLY_FACES, short)
            short = 0
        if key in _LISTS:
            lists[key].append(_row(key, rest, line))
            if len(lists[key]) == 1 and len(rest.partition("#")[0].split()) >= 6:
                contents.note("ignored", VERTEX_COLORS, line)
        elif key == "f":
            corners = rest.partition("#")[0].split()
            if len(corners) < 3:
                short = line
                continue
            indices, sizes = groups[name, material]
            sizes.append(len(corners))
            indices.extend(_indices(corners, [len(rows) for rows in lists.values()], line))
        elif key in ("o", "g"):
            name = rest
        elif key == "usemtl":
            material = rest
        elif key == "mtllib":
            contents.libraries.append(rest)
        elif key in ("l", "p", "curv", "surf"):
            contents.note("ignored", _ONLY_FACES, line)
    if short and not (groups and data.endswith((b"\n", b"\r"))):
        raise Unreadable("has a face with fewer than three corners: it may be cut short. Export it again.", short)
    if short:
        contents.note("ignored", _ONLY_FACES, short)
    check_triangles(sum(sum(sizes) - 2 * len(sizes) for _, sizes in groups.values()))
    points, uv, normals = (np.array(lists[key], float).reshape(-1, width) for key, (_, width) in _LISTS.items())
    for (name, material), (indices, sizes) in groups.items():
        vertex, texture, normal = np.array(indices).reshape(-1, 3).T - 1
        check_indices(vertex, len(points))
        mesh = assemble(
            points[vertex], np.array(sizes), contents.looked_up(normals, normal), contents.looked_up(uv, texture)
        )
        contents.parts.append(replace(mesh, name=name, material=Material(name=material) if material else None))
    return contents


def read_mtl(data: bytes, file: str, findings: Findings) -> dict[str, Material]:
    """Return the materials of a library by name, with their textures as the file names them."""
    materials: dict[str, dict[str, tuple[str, int]]] = {}
    settings: dict[str, tuple[str, int]] = {}
    for line, key, rest in _statements(data):
        if key == "newmtl":
            settings = materials[rest] = {}
        else:
            settings[key] = (rest, line)
    return {name: _material(name, settings, file, findings) for name, settings in materials.items()}


def _material(name: str, settings: dict[str, tuple[str, int]], file: str, findings: Findings) -> Material:
    def values(key: str, default: float) -> list[float]:
        text, line = settings.get(key, ("", 0))
        return list(np.nan_to_num(numbers(text.partition("#")[0].removeprefix("-halo"), line)).tolist()) or [default]

    maps = {field: _image(settings[key][0]) for field, key in _chosen_maps(settings, file, findings).items()}
    images: dict[str, Any] = {field: image for field, (image, _) in maps.items()}
    diffuse = values("kd", 1.0 if images.get("texture") else 0.6)
    return Material(
        name=name,
        ambient=color(values("ka", 0) if "ka" in settings else diffuse),
        diffuse=color(diffuse[:3], values("d", 1 - values("tr", 0)[0])[0]),
        specular=color(values("ks", 0)),
        emissive=color(values("ke", 0)),
        shininess=max(values("ns", 0)[0], 0.0),
        roughness=color(values("pr", 0))[0],
        metalness=color(values("pm", 0))[0],
        texture_repeat=maps["texture"][1] if "texture" in maps else (1.0, 1.0),
        **images,
    )


def _chosen_maps(settings: dict[str, tuple[str, int]], file: str, findings: Findings) -> dict[str, str]:
    """Return the statement that gives each of a material's maps, and report those that give none.

    Blender writes roughness as ``map_Ns``, and then metalness as ``refl``.
    """
    chosen = {field: key for field, keys in _MAPS.items() for key in reversed(keys) if key in settings}
    misread = "environment_map" if "map_ns" in settings else "metalness_map"
    if chosen.get(misread) == "refl":
        del chosen[misread]
    for key, (_, line) in settings.items():
        if _MAP.match(key) and key not in ("map_ka", *chosen.values()):
            findings.ignored(Source(file, line), UNDRAWN_MAP, impact="appearance")
    for field, factor in _FACTORS.items():
        if field in chosen and factor.lower() not in settings:
            message = f"as in gz-sim, this map has no effect without {factor}, which it multiplies. Add '{factor} 1'."
            findings.ignored(Source(file, settings[chosen.pop(field)][1]), message, impact="appearance")
    return chosen


def _image(text: str) -> tuple[Path | None, tuple[float, float]]:
    """Return the file that a map's statement names after its options, and how often it repeats."""
    repeat = [1.0, 1.0]
    while option := _MAP_OPTIONS.match(text):
        if option[0].split()[0] == "-s":
            repeat = [*np.nan_to_num(numbers(option[0][2:])).tolist(), 1.0]
        text = text[option.end() :]
    return Path(text.strip('"')) if text else None, (repeat[0], repeat[1])


def _statements(data: bytes) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, keyword and remainder of each statement. A backslash continues one on the next line."""
    held = ""
    for line, text in enumerate(decode(data).split("\n"), 1):
        if text.endswith("\\") and "#" not in text:
            held += text[:-1] + " "
            continue
        words, held = (held + text).split(None, 1), ""
        if words:
            yield line, words[0].lower(), words[1].strip() if len(words) > 1 else ""


def _row(key: str, text: str, line: int) -> list[float]:
    what, width = _LISTS[key]
    words = text.partition("#")[0].split()[:width]
    if len(words) < width and key != "vt":
        raise Unreadable(f"has a {what} without three numbers: it may be cut short. Export it again.", line)
    words += ["0"] * (width - len(words))
    try:
        return [float(word) for word in words]
    except ValueError:
        return list(numbers(" ".join(words), line))


def _indices(corners: list[str], counts: list[int], line: int) -> Iterator[int]:
    """Yield the vertex, texture and normal index of each corner. Negative ones count back from `counts`."""
    for corner in corners:
        for word, count in zip(f"{corner}//".split("/"), counts, strict=False):
            try:
                index = int(word[:15] or 0)
            except ValueError:
                raise Unreadable(f"has {corner[:40]!r} where a face's corner belongs. Export it again.", line) from None
            yield index if index >= 0 else index + count + 1
