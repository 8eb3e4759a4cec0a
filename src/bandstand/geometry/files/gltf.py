"""Reads glTF 2, as JSON or as binary GLB. As in Gazebo, coordinates are taken as they are: y is not turned up to z."""

import base64
import json
import struct
from dataclasses import replace
from math import cos, sin
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.files.companions import find_companion, why_refused
from bandstand.geometry.files.reading import (
    MAX_COORDINATE,
    MAX_TRIANGLES,
    VERTEX_COLORS,
    MeshContents,
    Unreadable,
    check_indices,
    check_nodes,
    check_triangles,
    color,
    decode,
    fan_corners,
    read_file,
    strip_corners,
)
from bandstand.geometry.material import Material
from bandstand.geometry.mesh import TriangleMesh, unit
from bandstand.geometry.pose import Array, Pose
from bandstand.support.errors import InputError
from bandstand.support.reach import Reach

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
_UNDERSTOOD = ("KHR_mesh_quantization", "KHR_texture_transform", "KHR_materials_unlit")
_MAPS = {
    "texture": "baseColorTexture",
    "normal_map": "normalTexture",
    "roughness_map": "metallicRoughnessTexture",
    "metalness_map": "metallicRoughnessTexture",
    "emissive_map": "emissiveTexture",
    "light_map": "occlusionTexture",
}
"""The texture that gives each of a material's maps. gz-sim too takes occlusion as a light map."""


def read_gltf(data: bytes, path: Path, companions: list[Path], reach: Reach) -> MeshContents:
    """Read the contents of `path`, and add the buffers that it has in other files to `companions`."""
    text, binary = _chunks(data) if data.startswith(b"glTF") else (data, b"")
    try:
        return _GltfReader(json.loads(decode(text)), binary, path, companions, reach).read()
    except json.JSONDecodeError as error:
        raise Unreadable(f"is cut short or is not JSON: {error.msg}. Export it again.", error.lineno) from None
    except KeyError as error:
        raise Unreadable(f"lacks {error} where glTF needs it. Export it again.") from None
    except (AttributeError, ArithmeticError, IndexError, InputError, RecursionError, TypeError, ValueError) as error:
        raise Unreadable(f"has a value that glTF does not allow ({str(error)[:100]}). Export it again.") from None


def _chunks(data: bytes) -> tuple[bytes, bytes]:
    chunks: list[bytes] = []
    offset = 12
    while offset + 8 <= len(data) and len(chunks) < 2:
        (length,) = struct.unpack_from("<I", data, offset)
        offset += 8 + length
        chunks.append(data[offset - length : offset])
    if not chunks or max(offset, int.from_bytes(data[8:12], "little")) > len(data):
        raise Unreadable("is shorter than its header says: it is cut short. Copy or export it again.")
    return chunks[0], b"".join(chunks[1:])


class _GltfReader:
    """Walks the scene of one document, loading each buffer and image once."""

    def __init__(self, document: Any, binary: bytes, path: Path, companions: list[Path], reach: Reach) -> None:
        self._document, self._binary, self._path, self._companions = document, binary, path, companions
        self._reach = reach
        self._contents = MeshContents()
        self._instances: list[tuple[int, Array, str]] = []
        self._nodes = 0
        self._buffers: dict[str, bytes] = {}
        self._images: dict[int, Path | bytes] = {}

    def read(self) -> MeshContents:
        """Return a part for each placed primitive. The limits are checked before any vertex is read."""
        document = self._document
        if not str(document["asset"]["version"]).startswith("2"):
            raise Unreadable("is not glTF 2. Export it again as that.")
        for extension in document.get("extensionsUsed", []) + document.get("extensionsRequired", []):
            if extension in _COMPRESSIONS and extension in document.get("extensionsRequired", ()):
                raise Unreadable(f"is compressed with {extension}. Export it without compression.")
            if extension not in _UNDERSTOOD + _COMPRESSIONS:
                self._contents.note("ignored", f"the extension {str(extension)[:80]} has no effect.")
        if document.get("scenes"):
            roots = self._item("scenes", document.get("scene", 0)).get("nodes", [])
        else:
            children = {child for node in document.get("nodes", ()) for child in node.get("children", ())}
            roots = [index for index in range(len(document.get("nodes", ()))) if index not in children]
        for root in roots:
            self._walk(root, self._unturning(root) if len(roots) == 1 else np.eye(4), 0)
        used = {index: self._item("meshes", index)["primitives"] for index, _, _ in self._instances}
        check_nodes(sum(len(used[index]) for index, _, _ in self._instances), 0)
        check_triangles(sum(self._size(each) for index, _, _ in self._instances for each in used[index]))
        meshes = {index: list(filter(None, map(self._primitive, primitives))) for index, primitives in used.items()}
        for index, matrix, name in self._instances:
            self._contents.parts += [replace(mesh.transformed(matrix), name=name) for mesh in meshes[index]]
        return self._contents

    def _item(self, kind: str, index: int) -> Any:
        items = self._document.get(kind, ())
        if not 0 <= index < len(items):
            raise Unreadable(f"refers to entry {index} of its {len(items)} {kind}. Export it again.")
        return items[index]

    def _unturning(self, root: int) -> Array:
        """Gazebo drops the rotation of a lone root node in ``.gltf``, though not in ``.glb``. Worlds allow for that."""
        transform = _transform(self._item("nodes", root))
        unturned = transform.copy()
        determinant = np.linalg.det(transform)
        unturned[:3, :3] = np.diag(np.linalg.norm(transform[:3, :3], axis=0) * np.sign(determinant))
        if self._path.suffix.lower() == ".glb" or not determinant or np.allclose(transform, unturned, atol=1e-6):
            return np.eye(4)
        self._contents.note("ignored", "as in Gazebo, the root node's rotation is dropped. Save as .glb to keep it.")
        return unturned @ np.linalg.inv(transform)

    def _walk(self, index: int, file_from_parent: Array, depth: int) -> None:
        self._nodes += 1
        check_nodes(self._nodes, depth)
        node = self._item("nodes", index)
        file_from_node = file_from_parent @ _transform(node)
        if "mesh" in node:
            self._instances.append((node["mesh"], file_from_node, str(node.get("name", ""))))
        for child in node.get("children", ()):
            self._walk(child, file_from_node, depth + 1)

    def _size(self, primitive: Any) -> int:
        """Return how many triangles a primitive claims. Vertices that none of them uses count too."""
        vertices = int(self._item("accessors", primitive["attributes"]["POSITION"])["count"])
        corners = int(self._item("accessors", primitive["indices"])["count"]) if "indices" in primitive else vertices
        return max(corners if primitive.get("mode") in (_STRIP, _FAN) else corners // 3, vertices // 3, 0)

    def _primitive(self, primitive: Any) -> TriangleMesh | None:
        mode, attributes = primitive.get("mode", _TRIANGLES), primitive["attributes"]
        if mode not in (_TRIANGLES, _STRIP, _FAN):
            self._contents.note("ignored", "points and lines are left out: only faces are used.")
            return None
        if "COLOR_0" in attributes:
            self._contents.note("ignored", VERTEX_COLORS)
        vertices = self._values(attributes["POSITION"], 3).astype(float)
        corners = np.arange(len(vertices))
        if "indices" in primitive:
            corners = self._values(primitive["indices"], 1).ravel().astype(np.int64)
            check_indices(corners, len(vertices))
        if mode != _TRIANGLES:
            corners = corners[(strip_corners if mode == _STRIP else fan_corners)(len(corners))]
        material, texture, baked = self._material(primitive["material"]) if "material" in primitive else (None, {}, {})
        normals = None
        if "NORMAL" in attributes:
            normals = unit(np.nan_to_num(self._values(attributes["NORMAL"], 3).astype(float), posinf=0, neginf=0))
        uv = self._coordinates(attributes, texture)
        second_uv = self._coordinates(attributes, baked) if material and material.light_map_uv_set else None
        if any(values is not None and len(values) != len(vertices) for values in (normals, uv, second_uv)):
            raise Unreadable("has a mesh whose attributes differ in length. Export it again.")
        return TriangleMesh(
            vertices=vertices,
            faces=corners.reshape(-1, 3).astype(np.int32),
            normals=None if normals is None else normals.astype(np.float32),
            uv=uv,
            second_uv=second_uv,
            material=material,
        )

    def _coordinates(self, attributes: Any, texture: Any) -> NDArray[np.float32] | None:
        index = attributes.get(f"TEXCOORD_{texture.get('texCoord', 0)}")
        return None if index is None else _placed(self._values(index, 2), texture)

    def _values(self, index: int, width: int) -> NDArray[Any]:
        accessor = self._item("accessors", index)
        if _WIDTHS[accessor["type"]] != width or not 0 <= accessor["count"] <= 3 * MAX_TRIANGLES + 2:
            raise Unreadable(f"has an accessor, number {index}, of the wrong type or size. Export it again.")
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        shape = (accessor["count"], width)
        values = self._array(accessor, shape, dtype) if "bufferView" in accessor else np.zeros(shape, dtype)
        if sparse := accessor.get("sparse"):
            where, count = sparse["indices"], sparse["count"]
            rows = self._array(where, (count, 1), np.dtype(_COMPONENTS[where["componentType"]]))
            values[rows.ravel()] = self._array(sparse["values"], (count, width), dtype)
        if accessor.get("normalized") and dtype.kind != "f":
            return np.asarray(np.maximum(values / np.iinfo(dtype).max, -1))
        return values

    def _array(self, reference: Any, shape: tuple[int, int], dtype: np.dtype[Any]) -> NDArray[Any]:
        data, row = self._view(reference["bufferView"]), shape[1] * dtype.itemsize
        stride = max(self._item("bufferViews", reference["bufferView"]).get("byteStride", 0), row)
        offset = reference.get("byteOffset", 0)
        if offset < 0 or offset + (shape[0] - 1) * stride + row > len(data):
            raise Unreadable("counts more values than its buffer holds. Export it again.")
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize)).copy()

    def _view(self, index: int) -> memoryview:
        view = self._item("bufferViews", index)
        uri = self._item("buffers", view["buffer"]).get("uri")
        data = self._binary if uri is None else self._bytes(uri)
        start, length = view.get("byteOffset", 0), view["byteLength"]
        if not 0 <= start <= start + length <= len(data):
            raise Unreadable("has a buffer that is shorter than it says: it is cut short. Copy or export it again.")
        return memoryview(data)[start : start + length]

    def _bytes(self, uri: str) -> bytes:
        if uri not in self._buffers:
            if uri.startswith("data:"):
                self._buffers[uri] = base64.b64decode(uri.partition(",")[2])
            elif path := find_companion(uri, self._path, self._reach):
                self._companions.append(path)
                self._buffers[uri] = read_file(path)
            elif refusal := why_refused(uri, self._path):
                raise Unreadable(f"keeps its data in {uri[:200]!r}. {refusal}")
            else:
                raise Unreadable(f"keeps its data in {uri[:200]!r}, which is not found. Put that beside it.")
        return self._buffers[uri]

    def _material(self, index: int) -> tuple[Material, Any, Any]:
        """Return a material, and the references to its first texture and its light map, which say how they lie."""
        material = self._item("materials", index)
        given = material | material.get("pbrMetallicRoughness", {})
        textures = {field: given[key] for field, key in _MAPS.items() if given.get(key)}
        images: dict[str, Any] = {
            field: self._image(self._item("textures", each["index"]).get("source")) for field, each in textures.items()
        }
        first: Any = next(iter(textures.values()), {})
        baked = textures.get("light_map", {})
        if any(_placement(each) != _placement(first) for each in textures.values() if each is not baked):
            self._contents.note("approximated", "all of a material's maps but occlusion lie as its first one does.")
        red, green, blue, alpha = map(float, given.get("baseColorFactor", (1, 1, 1, 1)))
        emissive, mode = color(map(float, given.get("emissiveFactor", (0, 0, 0)))), given.get("alphaMode")
        roughness, metalness, cutoff, _ = color(
            float(given.get(key, default))
            for key, default in (("roughnessFactor", 1), ("metallicFactor", 1), ("alphaCutoff", 0.5))
        )
        made = Material(
            name=str(material.get("name", "")),
            ambient=color((red, green, blue)),
            diffuse=color((red, green, blue), alpha if mode == "BLEND" else 1.0),
            emissive=emissive,
            double_sided=bool(material.get("doubleSided")),
            lighting="KHR_materials_unlit" not in material.get("extensions", ()),
            roughness=roughness,
            metalness=metalness,
            specular_weight=metalness,  # as gz-sim reads it
            alpha_cutoff=None if mode == "BLEND" else cutoff if mode == "MASK" else 0.0,
            light_map_uv_set=int(bool(baked) and _placement(baked) != _placement(first)),
            **images,
        )
        return made, first, baked

    def _image(self, index: int | None) -> Path | bytes | None:
        if index is not None and index not in self._images:
            image = self._item("images", index)
            if "uri" not in image:
                self._images[index] = bytes(self._view(image["bufferView"]))
            else:
                uri = image["uri"]
                self._images[index] = self._bytes(uri) if uri.startswith("data:") else Path(uri)
        return None if index is None else self._images[index]


def _transform(node: Any) -> Array:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    scale = np.diag(np.array([*node.get("scale", (1, 1, 1)), 1], float))
    return np.asarray(Pose(node.get("translation", (0, 0, 0)), (w, x, y, z)).matrix @ scale)


def _placement(texture: Any) -> tuple[Any, Any]:
    return texture.get("texCoord", 0), texture.get("extensions", {}).get("KHR_texture_transform")


def _placed(uv: NDArray[Any], texture: Any) -> NDArray[np.float32]:
    """Apply a texture's transform, and count v from the bottom of the image instead of the top."""
    transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
    angle = transform.get("rotation", 0)
    turn = np.array(((cos(angle), -sin(angle)), (sin(angle), cos(angle))))
    moved = (uv * np.array(transform.get("scale", (1, 1)), float)) @ turn + np.array(
        transform.get("offset", (0, 0)), float
    )
    return np.asarray(np.where(np.abs(moved) < MAX_COORDINATE, moved, 0) * (1, -1) + (0, 1), np.float32)
