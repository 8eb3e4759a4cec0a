"""Writes meshes and their materials as binary glTF, which is what the browser draws.

trimesh can write glTF too, but it takes two to seven times as long, and rounds linear colours to eight bits, which
turns dark greys black.
"""

import io
import json
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.material import Material, Picture
from bandstand.geometry.memo import Memo, Watch
from bandstand.geometry.mesh import TriangleMesh, unit
from bandstand.geometry.pose import Pose
from bandstand.viewer.precision import anchor_of

LARGEST_TEXTURE = 1024
"""A texture is scaled down to this many pixels a side, so that a world comes quickly through a tunnel."""
_FORMATS = ("PNG", "JPEG", "BMP", "TGA", "TIFF", "GIF", "DDS", "WEBP", "PPM")
_MOST_METALLIC = 0.7
"""The scene has no surroundings to reflect, in which a pure metal would be black."""
_DRAWN, _UNSTATED = ("texture", "normal_map", "emissive_map"), Material()
_FLOAT, _UNSIGNED = 5126, 5125


class PlacedMesh(NamedTuple):
    """A mesh to draw, at a pose in its link's frame. `opacity`, from 0 to 1, multiplies the material's own."""

    mesh: TriangleMesh
    pose: Pose
    material: Material
    opacity: float = 1.0


class _Texture(NamedTuple):
    """An image as the browser gets it: PNG if it has transparent holes, and otherwise JPEG."""

    content: bytes
    """Empty if the image cannot be read."""
    has_holes: bool = False


_TEXTURES: Memo[_Texture] = Memo(64 * 2**20, lambda encoded: len(encoded.content))


def binary_gltf(meshes: Iterable[PlacedMesh]) -> bytes:
    """Return a GLB file with a node for each mesh that has faces. A texture that several share is stored once."""
    document = _Document()
    for placed in meshes:
        if len(placed.mesh.faces):
            document.add(placed)
    return document.packed()


def is_readable(texture: Path | bytes) -> bool:
    """Return whether an image file, or the contents of one, can be decoded as a texture."""
    return bool(_texture(texture).content)


class _Document:
    """A glTF file in the making: its JSON lists, and the binary buffer that they point into."""

    def __init__(self) -> None:
        self._lists: dict[str, list[Any]] = {}
        self._buffer = bytearray()
        self._textures: dict[bytes, int] = {}

    def add(self, placed: PlacedMesh) -> None:
        """Add a mesh as one node. glTF has v = 0 at the top of an image, and quaternions as x, y, z, w."""
        mesh, material = placed.mesh, placed.material
        anchor = anchor_of(mesh.vertices)
        attributes = {"POSITION": self._accessor(mesh.vertices - anchor, "VEC3")}
        if mesh.normals is not None:
            attributes["NORMAL"] = self._accessor(unit(mesh.normals), "VEC3")
        if mesh.uv is not None and material.images:
            attributes["TEXCOORD_0"] = self._accessor(mesh.uv * material.texture_repeat * (1, -1) + (0, 1), "VEC2")
        primitive = {
            "attributes": attributes,
            "indices": self._accessor(mesh.faces.ravel(), "SCALAR"),
            "material": self._material(material, material.images if mesh.uv is not None else {}, placed.opacity),
        }
        w, x, y, z = placed.pose.wxyz
        number = self._append("meshes", {"primitives": [primitive]})
        self._append(
            "nodes", {"mesh": number, "translation": (placed.pose @ Pose(anchor)).xyz, "rotation": (x, y, z, w)}
        )

    def packed(self) -> bytes:
        """Return the file: a header, the JSON chunk and the binary chunk, each a multiple of four bytes long."""
        root = {
            "asset": {"version": "2.0"},
            "extensionsUsed": ["KHR_materials_unlit"],
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self._lists.get("nodes", ()))))}],
            "buffers": [{"byteLength": len(self._buffer)}],
            **self._lists,
        }
        text = json.dumps(root).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self._buffer), b"BIN\0") + self._buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def _material(self, material: Material, images: Mapping[str, Picture], opacity: float) -> int:
        """`images` are those of the material that the mesh has coordinates for."""
        opacity *= material.diffuse[3]
        maps = {
            name: encoded for name, image in images.items() if name in _DRAWN and (encoded := _texture(image)).content
        }
        finish = _finish(images.get("roughness_map"), images.get("metalness_map"))
        glossy = material.shininess > 0 and any(material.specular[:3])
        physical = material.metalness or material.roughness != _UNSTATED.roughness or images.keys() - {"texture"}
        surface: dict[str, Any] = {
            "baseColorFactor": [*_linear(material.diffuse), opacity],
            "metallicFactor": _MOST_METALLIC * min(max(material.metalness, 0.0), 1.0),
            "roughnessFactor": min(max(material.roughness, 0.1), 1.0) if physical else 0.55 if glossy else 0.9,
        }
        entry = {
            "pbrMetallicRoughness": surface,
            "emissiveFactor": _linear(material.emissive),
            "doubleSided": material.double_sided,
            "alphaMode": "BLEND" if opacity < 1 else "OPAQUE",
            "extensions": {} if material.lighting else {"KHR_materials_unlit": {}},
        }
        if "texture" in maps:
            surface["baseColorTexture"] = entry["emissiveTexture"] = self._image(maps["texture"])
            if maps["texture"].has_holes and opacity == 1:
                entry["alphaMode"] = "MASK"
        if "normal_map" in maps:
            entry["normalTexture"] = self._image(maps["normal_map"])
        if "emissive_map" in maps:
            entry["emissiveTexture"] = self._image(maps["emissive_map"])
            entry["emissiveFactor"] = _linear(material.emissive) if any(material.emissive[:3]) else [1.0, 1.0, 1.0]
        if finish.content:
            surface["metallicRoughnessTexture"] = self._image(finish)
        return self._append("materials", entry)

    def _image(self, encoded: _Texture) -> dict[str, int]:
        if encoded.content not in self._textures:
            kind = "image/png" if encoded.has_holes else "image/jpeg"
            image = self._append("images", {"bufferView": self._view(encoded.content), "mimeType": kind})
            self._textures[encoded.content] = self._append("textures", {"source": image})
        return {"index": self._textures[encoded.content]}

    def _accessor(self, values: NDArray[Any], kind: str) -> int:
        values = values.astype("<u4" if kind == "SCALAR" else "<f4")
        entry = {
            "bufferView": self._view(values.tobytes()),
            "componentType": _UNSIGNED if kind == "SCALAR" else _FLOAT,
            "count": len(values),
            "type": kind,
        }
        if kind == "VEC3":
            entry |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self._append("accessors", entry)

    def _view(self, content: bytes) -> int:
        entry = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(content)}
        self._buffer += content + b"\0" * (-len(content) % 4)
        return self._append("bufferViews", entry)

    def _append(self, kind: str, entry: object) -> int:
        self._lists.setdefault(kind, []).append(entry)
        return len(self._lists[kind]) - 1


def _linear(color: tuple[float, ...]) -> list[float]:
    """Gazebo's colours are those of the screen, and glTF's are linear."""
    return [min(max(part, 0.0), 1.0) ** 2.2 for part in color[:3]]


def _texture(texture: Path | bytes) -> _Texture:
    def make(watch: Watch) -> _Texture:
        if not isinstance(texture, bytes):
            watch(Path(texture))
        try:
            return _encoded(io.BytesIO(texture) if isinstance(texture, bytes) else texture)
        except Exception:  # each of Pillow's decoders has its own way to fail
            return _Texture(b"")

    return _TEXTURES.get(texture, make)


def _finish(roughness: Picture | None, metalness: Picture | None) -> _Texture:
    """Return one image with the roughness in its green and the metalness in its blue, as glTF has them."""
    maps = [_texture(image) if image else _Texture(b"") for image in (roughness, metalness)]
    if roughness == metalness or not any(each.content for each in maps):
        return maps[0]

    def make(_: Watch) -> _Texture:
        from PIL import Image

        reds = [Image.open(io.BytesIO(each.content)).getchannel("R") if each.content else None for each in maps]
        white = Image.new("L", max(each.size for each in reds if each), 255)
        content = io.BytesIO()
        packed = Image.merge("RGB", [white, *(each.resize(white.size) if each else white for each in reds)])
        packed.save(content, "JPEG", quality=88)
        return _Texture(content.getvalue())

    return _TEXTURES.get(tuple(maps), make)


def _encoded(file: Path | io.BytesIO) -> _Texture:
    from PIL import Image

    with Image.open(file, formats=_FORMATS) as opened:
        deep = opened.mode.startswith("I")  # 16 bits of grey, which Pillow would clip
        image = (Image.fromarray((np.asarray(opened) >> 8).astype(np.uint8)) if deep else opened).convert("RGBA")
    has_holes = int(np.asarray(image.getchannel("A")).min()) < 128
    image = image if has_holes else image.convert("RGB")
    image.thumbnail((LARGEST_TEXTURE, LARGEST_TEXTURE), Image.Resampling.BOX)
    content = io.BytesIO()
    image.save(content, "PNG" if has_holes else "JPEG", quality=88, compress_level=3)
    return _Texture(content.getvalue(), has_holes)
