"""The shapes and materials of a compiled model's geoms."""

import hashlib
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from bandstand.formats.export.meshes import obj_bytes, png_bytes
from bandstand.formats.mjcf.document import MjcfDocument
from bandstand.geometry.material import Color, Material
from bandstand.geometry.mesh import TriangleMesh
from bandstand.geometry.pose import Pose, Vector
from bandstand.scene.shapes import Box, Capsule, Cylinder, Ellipsoid, Heightmap, Mesh, Plane, Shape, Sphere
from bandstand.support.errors import Findings, InputError
from bandstand.support.storage import cache_folder, write_own

_TYPE = mujoco.mjtGeom
_UNSET_RGBA = (0.5, 0.5, 0.5, 1.0)
_ENDLESS_HALF_SIZE = 50.0


def vector(values: Any) -> Vector:
    """Return the first three numbers of one of MuJoCo's arrays."""
    x, y, z = values[:3].tolist()
    return (x, y, z)


def color(values: Any, factor: float = 1.0) -> Color:
    """Return three or four single-precision channels as the decimals that the file wrote."""
    red, green, blue = (round(min(max(float(value) * factor, 0.0), 1.0), 6) for value in values[:3])
    return (red, green, blue, round(float(values[3]), 6) if len(values) > 3 else 1.0)


class Shapes:
    """Reads the shapes and materials of geoms, and each mesh and texture only once."""

    def __init__(self, document: MjcfDocument, findings: Findings) -> None:
        self._document, self._model, self._findings = document, document.model, findings
        self._mesh_specs = {mesh.id: mesh for mesh in document.spec.meshes}
        self._texture_specs = {texture.id: texture for texture in document.spec.textures}
        self._meshes: dict[int, tuple[Mesh, Pose]] = {}
        self._images: dict[int, Path | bytes] = {}

    def absence(self, geom: int) -> str:
        """Say where a geom's mesh was looked for, if it was not found."""
        if self._model.geom_type[geom] not in (int(_TYPE.mjGEOM_MESH), int(_TYPE.mjGEOM_SDF)):
            return ""
        mesh = self._mesh_specs[self._model.geom_dataid[geom]]
        return self._document.missing.get(self._document.node(mesh).source, "")

    def shape(self, geom: int) -> tuple[Shape, Pose]:
        """Return a geom's shape, and its pose in its body's frame."""
        model = self._model
        pose, (x, y, z) = Pose(model.geom_pos[geom], model.geom_quat[geom]), vector(model.geom_size[geom])
        match _TYPE(model.geom_type[geom]):
            case _TYPE.mjGEOM_BOX:
                return Box((2 * x, 2 * y, 2 * z)), pose
            case _TYPE.mjGEOM_SPHERE:
                return Sphere(x), pose
            case _TYPE.mjGEOM_CAPSULE:
                return Capsule(x, 2 * y), pose
            case _TYPE.mjGEOM_CYLINDER:
                return Cylinder(x, 2 * y), pose
            case _TYPE.mjGEOM_ELLIPSOID:
                return Ellipsoid((x, y, z)), pose
            case _TYPE.mjGEOM_PLANE:
                return Plane(size=(2 * (x or _ENDLESS_HALF_SIZE), 2 * (y or _ENDLESS_HALF_SIZE))), pose
            case _TYPE.mjGEOM_HFIELD:
                return self._terrain(model.geom_dataid[geom]), pose
        index = int(model.geom_dataid[geom])
        if index not in self._meshes:
            self._meshes[index] = self._mesh(index)
        mesh, geom_from_file = self._meshes[index]
        return mesh, pose @ geom_from_file

    def material(self, geom: int) -> Material:
        """Return how a geom looks. A cube texture becomes its mean colour."""
        model, index = self._model, self._model.geom_matid[geom]
        rgba = color(model.geom_rgba[geom])
        if index < 0:
            return Material(ambient=rgba, diffuse=rgba, specular=(0.5, 0.5, 0.5, 1.0), shininess=64.0)
        rgba = color(model.mat_rgba[index]) if rgba == _UNSET_RGBA else rgba
        texture = int(model.mat_texid[index, mujoco.mjtTextureRole.mjTEXROLE_RGB])
        image, repeat = None, model.mat_texrepeat[index].astype(float)
        if texture >= 0 and model.tex_type[texture] == mujoco.mjtTexture.mjTEXTURE_2D:
            image = self._image(texture)
            half_size = model.geom_size[geom, :2]
            scaled = half_size if model.mat_texuniform[index] else 1.0
            repeat = repeat * np.where(half_size > 0, scaled, _ENDLESS_HALF_SIZE)
        elif texture >= 0:
            rgba = color(np.multiply(rgba, self.mean_color(texture)))
        return Material(
            name=model.material(index).name,
            ambient=rgba,
            diffuse=rgba,
            specular=color(np.ones(3), model.mat_specular[index]),
            emissive=color(rgba[:3], model.mat_emission[index]),
            shininess=128 * float(model.mat_shininess[index]),
            texture=image,
            texture_repeat=(float(repeat[0]), float(repeat[1])) if image else (1.0, 1.0),
        )

    def mean_color(self, texture: int) -> Color:
        """Return the one colour that stands for a cube map or a sky."""
        pixels = self._pixels(texture)[::4, ::4].reshape(-1, 3)
        if np.ptp(pixels, axis=0).any():
            source = self._document.node(self._texture_specs[texture]).source
            message = 'a cube or sky texture is drawn in its mean colour. Only type="2d" keeps its pattern.'
            self._findings.approximated(source, message)
        return color(pixels.mean(axis=0) / 255)

    def _pixels(self, texture: int) -> NDArray[np.uint8]:
        model = self._model
        shape = (int(model.tex_height[texture]), int(model.tex_width[texture]), int(model.tex_nchannel[texture]))
        pixels: NDArray[np.uint8] = model.tex_data[model.tex_adr[texture] :][: np.prod(shape)].reshape(shape)
        return pixels[..., :3] if shape[2] >= 3 else pixels[..., [0, 0, 0]]

    def _image(self, texture: int) -> Path | bytes:
        if texture not in self._images:
            spec = self._texture_specs[texture]
            plain = spec.file.lower().endswith(".png") and not (spec.hflip or spec.vflip)
            self._images[texture] = Path(spec.file) if plain else png_bytes(self._pixels(texture))
        return self._images[texture]

    def _mesh(self, index: int) -> tuple[Mesh, Pose]:
        """MuJoCo moves a mesh to its principal axes. Undo that for a file, and write out any other mesh as it is."""
        model, spec = self._model, self._mesh_specs[index]
        geom_from_file = Pose(model.mesh_pos[index], model.mesh_quat[index]).inverse()
        if spec.file.lower().endswith((".stl", ".obj")) and Pose(spec.refpos, spec.refquat) == Pose():
            return Mesh(Path(spec.file), vector(spec.scale)), geom_from_file
        faces = slice(model.mesh_faceadr[index], model.mesh_faceadr[index] + model.mesh_facenum[index])
        corners = model.mesh_vert[model.mesh_vertadr[index] + model.mesh_face[faces].ravel()].astype(float)
        uv = None
        if model.mesh_texcoordadr[index] >= 0:
            uv = model.mesh_texcoord[model.mesh_texcoordadr[index] + model.mesh_facetexcoord[faces].ravel()]
            uv[:, 1] = 1 - uv[:, 1]
        mesh = TriangleMesh(vertices=corners, faces=np.arange(len(corners), dtype=np.int32).reshape(-1, 3), uv=uv)
        return Mesh(_stored(obj_bytes([mesh]), ".obj")), Pose()

    def _terrain(self, index: int) -> Heightmap:
        model = self._model
        rows, columns = int(model.hfield_nrow[index]), int(model.hfield_ncol[index])
        heights = model.hfield_data[model.hfield_adr[index] :][: rows * columns].reshape(rows, columns)
        x, y, z = vector(model.hfield_size[index])
        image = png_bytes(np.round(heights[::-1] * 65535).astype(np.uint16))
        return Heightmap(_stored(image, ".png"), (2 * x, 2 * y, z))


def _stored(content: bytes, suffix: str) -> Path:
    """Return a file for geometry that the MJCF holds inline, since the description names geometry by its path."""
    name = hashlib.sha256(content).hexdigest()[:24] + suffix
    try:
        return _written(cache_folder("mjcf-1") / name, content)
    except InputError:
        return _written(Path(_scratch_folder().name) / name, content)


def _written(path: Path, content: bytes) -> Path:
    write_own(path, content)
    return path


@cache
def _scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    """Return a folder that lasts as long as the process, for when the cache cannot be written."""
    return tempfile.TemporaryDirectory(prefix="bandstand-")
