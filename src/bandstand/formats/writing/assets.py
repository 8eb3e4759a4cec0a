"""Meshes and images copied into a bundle. A mesh is changed only where it names another file."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np

from bandstand.formats.export.bundle import Bundle, read_bytes
from bandstand.formats.export.meshes import image_suffix, obj_bytes, png_bytes
from bandstand.formats.export.names import portable
from bandstand.formats.writing.markup import spell
from bandstand.geometry.files.companions import find_companion, why_refused
from bandstand.geometry.files.reading import decode
from bandstand.geometry.material import Material
from bandstand.geometry.mesh import TriangleMesh, area_vectors, unit
from bandstand.scene.shapes import Shape
from bandstand.scene.triangles import triangles
from bandstand.support.errors import NOWHERE, Findings, InputError, Source
from bandstand.support.file_guard import note_inputs
from bandstand.support.reach import NEARBY, PICTURES, Reach, is_part_of_model

_COLLADA_IMAGE = re.compile(r"(<image\b[^>]*(?<!/)>(?:(?!</image>).)*?<init_from>\s*(?:<ref>)?)([^<]+)", re.DOTALL)
_DECLARED_ENCODING = re.compile(r"""\A(\s*<\?xml[^>]*encoding\s*=\s*["'])[^"']*""")
_OBJ_LIBRARY = re.compile(r"^([ \t]*mtllib[ \t]+)(.*\S)", re.MULTILINE)
_MTL_MAPS = {"texture": "map_Kd", "normal_map": "norm", "emissive_map": "map_Ke", "environment_map": "refl"}
_MTL_IMAGE = re.compile(
    r"^([ \t]*(?:map_\w+|bump|norm|disp|decal|refl)[ \t]+(?:-\w+(?:[ \t]+(?:[-+.\d]+|on|off)(?=[ \t]))*[ \t]+)*)(.*\S)",
    re.MULTILINE | re.IGNORECASE,
)


class Assets:
    """Copies meshes and images into a bundle. Each method returns the URI by which the document names the file."""

    def __init__(self, bundle: Bundle, findings: Findings) -> None:
        self._bundle, self._findings = bundle, findings
        self._copies: dict[Path, str] = {}
        self._reach = NEARBY
        """That of the mesh which is being copied."""

    def image(self, image: Path | bytes) -> str:
        """Keep an image, given as a file or as its contents."""
        return self._bundle.uri(self._image(image))

    def mesh(self, path: Path, source: Source, reach: Reach = NEARBY) -> str:
        """Keep a mesh file with the textures, material libraries and buffers that it names and that are in `reach`."""
        if not self._may_copy(path, source):
            return path.name
        if path not in self._copies:
            self._reach = reach
            self._copies[path] = self._bundle.add(path.name, self._rewritten(path, source))
        return self._bundle.uri(self._copies[path])

    def flat_normals(self) -> str:
        """Keep the normal map of a flat surface, since a terrain's texture must come with one."""
        return self._bundle.uri(
            self._bundle.add("flat_normals.png", png_bytes(np.array([[(128, 128, 255)]], np.uint8)))
        )

    def script(self, material: Material, texture: Path | bytes) -> tuple[str, str]:
        """Write an Ogre script, and return its folder and the material's name, which Ogre wants to be unique."""
        colors = (f"{key} {spell(getattr(material, key))}" for key in ("ambient", "diffuse", "emissive"))
        scale = spell(tuple(1 / repeat if repeat else 1.0 for repeat in material.texture_repeat))
        unit = ("texture_unit", "{", f"texture {self._image(texture)}", f"scale {scale}", "}")
        body = "\n".join(("{", "technique", "{", "pass", "{", *colors, *unit, "}", "}", "}", ""))
        name = f"{self._bundle.folder}/{hashlib.sha256(body.encode()).hexdigest()[:8]}"
        self._bundle.add(f"{Path(self._image(texture)).stem}.material", f"material {name}\n{body}".encode())
        return self._bundle.folder, name

    def triangulated(self, shape: Shape, source: Source) -> str:
        """Write a shape that the format has no word for as an OBJ file, with any materials of its own."""
        parts = [_with_normals(part) for part in triangles(shape, source, self._findings)]
        name = getattr(shape, "submesh", "") or type(shape).__name__
        library = ""
        if any(part.material for part in parts):
            text = "".join(self._material(index, part.material or Material()) for index, part in enumerate(parts))
            library = self._bundle.add(f"{name}.mtl", text.encode())
        return self._bundle.uri(self._bundle.add(f"{name}.obj", obj_bytes(parts, library=library)))

    def _image(self, image: Path | bytes) -> str:
        if isinstance(image, bytes):
            return self._bundle.add(f"texture{image_suffix(image)}", image)
        return self._copy(image) if self._may_copy(image, NOWHERE) else portable(image.name)

    def _copy(self, path: Path) -> str:
        if path not in self._copies:
            self._copies[path] = self._bundle.copy(path)
        return self._copies[path]

    def _may_copy(self, path: Path, source: Source) -> bool:
        """A model that lies among the user's files must not pass one of those off as a part of itself."""
        if is_part_of_model(path) or not path.is_file():
            return True
        self._findings.ignored(source, f"{path} is neither a mesh nor a picture, so it is not copied.")
        return False

    def _material(self, index: int, material: Material) -> str:
        colors = {"Ka": material.ambient, "Kd": material.diffuse, "Ks": material.specular, "Ke": material.emissive}
        lines = [f"{key} {red:.6g} {green:.6g} {blue:.6g}" for key, (red, green, blue, _) in colors.items()]
        lines += [f"Ns {material.shininess:.6g}", f"d {material.diffuse[3]:.6g}"]
        lines += [f"Pr {material.roughness:.6g}", f"Pm {material.metalness:.6g}"]
        lines += [
            f"{_MTL_MAPS[key]} {self._image(image)}" for key, image in material.images.items() if key in _MTL_MAPS
        ]
        return "\n".join((f"newmtl part_{index}", *lines, ""))

    def _rewritten(self, path: Path, source: Source) -> bytes:
        content, suffix = read_bytes(path), path.suffix.lower()
        if suffix == ".dae":
            before = decode(content)
            after = _renamed(_COLLADA_IMAGE, before, lambda name: self._companion(unescape(name), path, source))
            return content if after == before else _DECLARED_ENCODING.sub(r"\1utf-8", after).encode()
        if suffix == ".obj":
            before = decode(content)
            after = _renamed(_OBJ_LIBRARY, before, lambda names: self._libraries(names, path, source))
            return content if after == before else after.encode()
        return self._gltf(content, path, source) if suffix in (".gltf", ".glb") else content

    def _find(self, name: str, named_in: Path) -> Path | None:
        """What a mesh names is an input, which no output may replace, even if it is then not copied."""
        found = find_companion(name, named_in, self._reach)
        note_inputs([found] if found else [])
        return found

    def _companion(self, name: str, beside: Path, source: Source, kinds: tuple[str, ...] = PICTURES) -> str | None:
        """Only images and buffers are copied, so that a mesh cannot pull any other file of the user's along."""
        found = self._find(name.strip(), beside)
        if found is not None and found.resolve().suffix.lower() in kinds:
            return self._copy(found)
        problem = "was not found" if found is None else "is not an image"
        self._report_not_copied(name.strip(), beside, source, problem, found=found is not None)
        return None

    def _report_not_copied(self, name: str, named_in: Path, source: Source, problem: str, *, found: bool) -> None:
        refusal = "" if found else why_refused(name, named_in)
        reason = f"is not copied. {refusal}" if refusal else f"{problem}, so it is not copied."
        self._findings.ignored(source, f"{named_in.name} names {name!r}, which {reason}")

    def _libraries(self, names: str, mesh: Path, source: Source) -> str | None:
        """One line may name one file with spaces in its name, or several files."""
        whole = self._find(names, mesh)
        paths = [whole] if whole else [self._find(name, mesh) for name in names.split()]
        copies = [self._library(path, source) for path in paths if path and path.resolve().suffix.lower() == ".mtl"]
        if not copies:
            self._report_not_copied(names, mesh, source, "was not found", found=any(paths))
        return " ".join(copies) or None

    def _library(self, path: Path, source: Source) -> str:
        text = _renamed(_MTL_IMAGE, decode(read_bytes(path)), lambda name: self._companion(name, path, source))
        return self._bundle.add(path.name, text.encode())

    def _gltf(self, content: bytes, path: Path, source: Source) -> bytes:
        binary = content.startswith(b"glTF")
        end = 20 + int.from_bytes(content[12:16], "little") if binary else len(content)
        try:
            tree = json.loads(decode(content[20 if binary else 0 : end]))
            entries = [entry for key in ("buffers", "images") for entry in tree.get(key, ())]
            outside = [entry for entry in entries if not entry.get("uri", "data:").startswith("data:")]
        except (ValueError, AttributeError, TypeError, RecursionError):
            raise InputError(f"the mesh {path} is not glTF. Export it again.", source) from None
        for entry in outside:
            entry["uri"] = self._companion(entry["uri"], path, source, (*PICTURES, ".bin")) or entry["uri"]
        if not outside:
            return content
        text = json.dumps(tree).encode()
        if not binary:
            return text
        text += b" " * (-len(text) % 4)
        total, size = (count.to_bytes(4, "little") for count in (20 + len(text) + len(content) - end, len(text)))
        return content[:8] + total + size + content[16:20] + text + content[end:]


class AssetsInPlace(Assets):
    """Names each mesh and image where it lies. Only what has no file of its own goes into the bundle."""

    def image(self, image: Path | bytes) -> str:
        return super().image(image) if isinstance(image, bytes) else f"file://{image.absolute()}"

    def mesh(self, path: Path, source: Source, reach: Reach = NEARBY) -> str:
        return f"file://{path.absolute()}"


def _renamed(pattern: re.Pattern[str], text: str, new_name: Callable[[str], str | None]) -> str:
    return pattern.sub(lambda found: found[1] + (new_name(found[2]) or found[2]), text)


def _with_normals(part: TriangleMesh) -> TriangleMesh:
    """Gazebo's physics refuses a mesh without normals."""
    if part.normals is not None:
        return part
    used = part.faces.ravel()
    return replace(
        part,
        vertices=part.vertices[used],
        faces=np.arange(len(used), dtype=np.int32).reshape(-1, 3),
        normals=unit(area_vectors(part.vertices[part.faces])).repeat(3, axis=0).astype(np.float32),
        uv=None if part.uv is None else part.uv[used],
        second_uv=None,
    )
