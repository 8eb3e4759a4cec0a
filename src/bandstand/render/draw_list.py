"""Turns a world's visuals into the tables that the rasteriser draws from."""

from colorsys import hsv_to_rgb

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.material import Material
from bandstand.geometry.mesh import TriangleMesh, area_vectors, unit
from bandstand.geometry.pose import Array
from bandstand.render import intersections
from bandstand.render.deforming import Deformations, DeformingMesh
from bandstand.render.mesh_bvh import joined, packet_tree
from bandstand.render.ray_scene import solid_form
from bandstand.render.simd import WIDTH
from bandstand.render.surfaces import PlacedSurface, flags_of, material_of, opacity, parts_of
from bandstand.render.tables import (
    ATTRIBUTES_SIZE,
    CORNER_S,
    CORNER_SECOND_S,
    NOTHING,
    PROJECTION_SIZE,
    SUBMESH,
    DrawScene,
)
from bandstand.render.transforms import HALF_SIZE, ORIGIN, frame, place
from bandstand.scene.model import VisualDescription
from bandstand.scene.shapes import Plane
from bandstand.support.errors import Findings


class DrawList:
    """A row for each submesh: the triangles of one visual that have one material.

    Collisions are drawn as visuals, in a colour for each link.
    """

    def __init__(self, surfaces: list[PlacedSurface], findings: Findings) -> None:
        self.links = [link for link, _ in surfaces]
        self.visuals = [_as_visual(placed) for placed in surfaces]
        self.parts: list[TriangleMesh] = []
        self.rows: list[range] = []
        """The submeshes of each visual."""
        for _, surface in surfaces:
            parts = parts_of(surface, findings)
            self.rows.append(range(len(self.parts), len(self.parts) + len(parts)))
            self.parts += parts
        owners = [index for index, rows in enumerate(self.rows) for _ in rows]
        self.visual_of = np.array([NOTHING, *owners], np.int32)
        """The visual of each submesh, after one for no submesh."""

        self._trees = {part: packet_tree(part) for part in self.parts}
        meshes, roots = joined(list(self._trees.values()), 9 * WIDTH)
        root_of = dict(zip(self._trees, roots, strict=True))
        self._links = np.array([self.links[owner] for owner in owners], np.int32)
        self._in_link = np.reshape([frame(self.visuals[owner].pose) for owner in owners], (-1, 12))
        self._bounds = np.reshape([self._trees[part].bounds for part in self.parts], (-1, 6))
        self._boxes = np.zeros((len(owners), WIDTH), np.float32)

        self.records = np.zeros(len(owners), SUBMESH)
        self.records["root"] = [root_of[part] for part in self.parts]
        self.deformations = Deformations(meshes)
        for index, visual in enumerate(self.visuals):
            if isinstance(visual.shape, DeformingMesh):
                for row, part in zip(self.rows[index], visual.shape.parts, strict=True):
                    self.deformations.add(
                        row, visual.shape, [row - self.rows[index][0]], self._trees[part], root_of[part]
                    )
            if (form := solid_form(visual.shape)) and form.kind != intersections.BOX:
                exact = (form.kind, *(1 / scale for scale in form.scale), form.stretch)
                self.records[["kind", "shrink_x", "shrink_y", "shrink_z", "stretch"]][list(self.rows[index])] = exact
            self.restyle(index, visual)
        projections, windows = (
            np.zeros((len(owners), PROJECTION_SIZE), np.float32),
            np.zeros((len(owners), 4), np.int32),
        )
        self.scene = DrawScene(self.records, np.empty_like(self._in_link), *meshes[:3], projections, windows)

    def restyle(self, index: int, visual: VisualDescription) -> None:
        """Put a visual of the same shape and pose in the place of one."""
        self.visuals[index] = visual
        for row in self.rows[index]:
            material = material_of(visual, self.parts[row])
            self.records["flags"][row] = flags_of(visual) if opacity(visual, material) > 0 else 0
            self.records["two_sided"][row] = material.double_sided

    def solidity(self, index: int) -> list[tuple[float, bool]]:
        """Return the opacity of each submesh of a visual, and whether it has two sides."""
        visual = self.visuals[index]
        materials = (material_of(visual, self.parts[row]) for row in self.rows[index])
        return [(opacity(visual, material), material.double_sided) for material in materials]

    def move(self, positions: Array, quaternions: Array) -> None:
        """Place every submesh, given the links' poses in the world."""
        poses = self.deformations.follow(self._bounds, positions, quaternions, self._links)
        place(*poses, self._in_link, self._bounds, self.scene.frames, self._boxes)

    def attributes(self) -> NDArray[np.float32]:
        """Return the normals and texture coordinates of all triangles, as `ShadingTables` holds them."""
        tables = [np.empty((0, ATTRIBUTES_SIZE), np.float32)]
        for part, tree in self._trees.items():
            faces, table = part.faces[tree.faces], np.zeros((len(tree.faces), ATTRIBUTES_SIZE // 3, 3), np.float32)
            flat = unit(area_vectors(part.vertices[faces]))[:, None]
            normals = flat if part.normals is None else part.normals[faces]
            table[:, :3] = np.where(np.abs(normals).sum(-1, keepdims=True) > 0.5, normals, flat)
            for column, uv in (CORNER_S, part.uv), (CORNER_SECOND_S, part.second_uv):
                if uv is not None:
                    table[:, column // 3 : column // 3 + 2] = uv[faces].transpose(0, 2, 1)
            tables.append(table.reshape(-1, ATTRIBUTES_SIZE))
        attributes = np.concatenate(tables)
        self.deformations.shade_with(attributes)
        return attributes

    def corners(self, links: range | list[int]) -> Array:
        """Return the corners of the boxes round the submeshes seen on some links. Planes count only if they are all."""
        chosen = np.isin(self._links, links) & (self.records["flags"] != 0)
        solid = np.array([not isinstance(self.visuals[owner].shape, Plane) for owner in self.visual_of[1:]], bool)
        if (chosen & solid).any():
            chosen &= solid
        signs = np.array(np.meshgrid(*[(-1, 1)] * 3)).reshape(3, -1).T
        bounds, frames = self._bounds[chosen, None], self.scene.frames[chosen]
        points: Array = (bounds[..., :HALF_SIZE] + signs * bounds[..., HALF_SIZE:]) @ frames[:, :ORIGIN].reshape(
            -1, 3, 3
        )
        points += frames[:, None, ORIGIN:]
        return points.reshape(-1, 3)


def _as_visual(placed: PlacedSurface) -> VisualDescription:
    link, surface = placed
    if isinstance(surface, VisualDescription):
        return surface
    saturation = 0.0 if isinstance(surface.shape, Plane) else 0.6
    color = (*hsv_to_rgb(0.618034 * link % 1, saturation, 0.85), 1.0)  # the golden ratio keeps neighbours apart
    material = Material(ambient=color, diffuse=color, double_sided=True)
    return VisualDescription(
        name=surface.name, source=surface.source, shape=surface.shape, pose=surface.pose, material=material
    )
