"""`TriangleMesh`, and the array operations on vertices and faces that other modules share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.material import Material
from bandstand.geometry.pose import Array

Indices = NDArray[np.integer[Any]]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class TriangleMesh:
    """Triangles of one material, wound anticlockwise seen from outside. The arrays are shared: never write to them."""

    vertices: Array
    """n×3, in metres."""
    faces: NDArray[np.int32]
    """m×3 indices of vertices."""
    normals: NDArray[np.float32] | None = None
    """n×3 unit vectors, or None for flat shading."""
    uv: NDArray[np.float32] | None = None
    """n×2 texture coordinates, with v = 0 at the bottom of the image."""
    second_uv: NDArray[np.float32] | None = None
    """Another set of them, which a light map may take."""
    material: Material | None = None
    name: str = ""
    """The name by which SDF's ``<submesh>`` picks this part."""

    def transformed(self, matrix: Array) -> "TriangleMesh":
        """Return the mesh under a 4×4 affine transform. A mirror image is wound the other way, to keep its outside."""
        linear = matrix[:3, :3]
        cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])  # the inverse transpose, times the determinant
        mirrored = linear[0] @ cofactors[0] < 0
        normals = self.normals
        if normals is not None:
            normals = unit(normals @ (-cofactors.T if mirrored else cofactors.T)).astype(np.float32)
        faces = np.ascontiguousarray(self.faces[:, ::-1]) if mirrored else self.faces
        return replace(self, vertices=self.vertices @ linear.T + matrix[:3, 3], faces=faces, normals=normals)

    @property
    def arrays(self) -> list[NDArray[Any]]:
        """Those of its vertices, faces, normals and texture coordinates that it has."""
        return [each for each in (self.vertices, self.faces, self.normals, self.uv, self.second_uv) if each is not None]


def joined(meshes: Iterable[TriangleMesh]) -> tuple[Array, NDArray[np.int32]]:
    """Return the vertices and faces of several meshes as those of one."""
    meshes = list(meshes)
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    faces = np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)])
    return np.concatenate([mesh.vertices for mesh in meshes]), faces.astype(np.int32)


def unit(vectors: NDArray[np.floating[Any]]) -> Array:
    """Scale each row to length one. Rows of zeros stay as they are."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), float)


def area_vectors(corners: Array) -> Array:
    """Return the normal of each of m×3×3 triangles, times its area."""
    return np.asarray(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2, float)


def distinct_rows(rows: NDArray[Any]) -> tuple[Indices, Indices]:
    """Return where each distinct row first occurs, and which of those each row is. Faster than `numpy.unique`."""
    order = np.lexsort(rows.T)
    ordered = rows[order]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    labels = np.empty(len(rows), np.intp)
    labels[order] = np.cumsum(is_new) - 1
    return order[is_new], labels


def grid_faces(rows: int, columns: int) -> NDArray[np.int32]:
    """Cover a grid of vertices, listed row by row, with triangles that face along column × row."""
    index = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    here, right, above, across = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    return np.stack((here, right, across, here, across, above), axis=-1).reshape(-1, 3)
