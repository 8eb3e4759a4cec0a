"""Visuals as geoms that collide with nothing. MuJoCo gives a geom one material, so a mesh becomes one for each."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from bandstand.formats.export.bundle import Bundle, read_bytes
from bandstand.formats.export.meshes import obj_bytes, png_bytes
from bandstand.formats.export.names import UniqueNames
from bandstand.geometry.material import Material
from bandstand.geometry.mesh import TriangleMesh, area_vectors
from bandstand.physics.mujoco.geoms import primitive_attributes
from bandstand.scene.layout import scoped
from bandstand.scene.model import VisualDescription
from bandstand.scene.shapes import Mesh, Plane
from bandstand.scene.triangles import triangles_of
from bandstand.support.errors import Findings, InputError, Source

VISUAL_GROUP = 2
_SMALLEST_AREA = 1e-12
"""In m². MuJoCo refuses a mesh that has next to none."""


class Visuals:
    """Adds visuals to a MuJoCo spec, and their meshes and textures to a bundle, each only once."""

    def __init__(self, spec: Any, bundle: Bundle, findings: Findings) -> None:
        self._spec, self._bundle, self._findings = spec, bundle, findings
        self._geom_names = UniqueNames(geom.name for geom in spec.geoms)
        self._asset_names = UniqueNames(asset.name for asset in (*spec.meshes, *spec.hfields))
        self._meshes: dict[tuple[TriangleMesh, tuple[float, float]], str] = {}
        self._materials: dict[Material, str] = {}
        self._textures: dict[Path | bytes, str] = {}

    def add(self, body: Any, link_name: str, visual: VisualDescription, *, static: bool) -> None:
        """Put a visual on a body, as one geom without mass for each of its materials."""
        for shape, material in self._pieces(visual, static):
            red, green, blue, opacity = material.diffuse
            material = replace(material, diffuse=(red, green, blue, opacity * (1 - visual.transparency)))
            body.add_geom(
                name=self._geom_names.claim(scoped(link_name, visual.name)),
                pos=visual.pose.xyz,
                quat=visual.pose.wxyz,
                contype=0,
                conaffinity=0,
                mass=0.0,
                group=VISUAL_GROUP,
                castshadow=visual.cast_shadows,
                material=self._material(material, visual.source),
                **shape,
            )

    def _pieces(self, visual: VisualDescription, static: bool) -> list[tuple[dict[str, Any], Material]]:
        primitive, own = primitive_attributes(visual.shape), visual.material
        if static and isinstance(visual.shape, Plane) and visual.shape.normal == (0, 0, 1):
            # MuJoCo's viewer would frame all of a mesh, and knows better than to frame all of a floor.
            primitive = {"type": mujoco.mjtGeom.mjGEOM_PLANE, "size": [*(side / 2 for side in visual.shape.size), 1.0]}
        if primitive and not (own and own.texture):
            size = (*primitive["size"], 0.0, 0.0)[:3]
            return [({**primitive, "size": size}, own or Material())] if min(primitive["size"]) > 0 else []
        try:
            parts = triangles_of(visual, self._findings)
        except InputError as error:
            self._findings.ignored(
                visual.source, f"visual {visual.name!r} is left out: {error.message}", impact="appearance"
            )
            return []
        stem = visual.shape.path.stem if isinstance(visual.shape, Mesh) else type(visual.shape).__name__
        pieces = []
        for part in parts:
            material = own or part.material or Material()
            material = material if part.uv is not None else replace(material, texture=None)
            if np.linalg.norm(area_vectors(part.vertices[part.faces]), axis=1).sum() > _SMALLEST_AREA:
                name = self._mesh(part, material.texture_repeat, stem)
                pieces.append(({"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": name}, material))
        return pieces

    def _mesh(self, part: TriangleMesh, repeat: tuple[float, float], stem: str) -> str:
        if (part, repeat) not in self._meshes:
            written = part if part.uv is None else replace(part, uv=(part.uv * repeat).astype(np.float32))
            content = obj_bytes([written])
            # MuJoCo wants four vertices, even of a single triangle.
            content += b"v %.9g %.9g %.9g\n" % tuple(part.vertices.mean(axis=0)) * (len(part.vertices) < 4)
            file = self._bundle.add(f"{stem}.obj", content)
            name = self._meshes[part, repeat] = self._asset_names.claim(Path(file).stem)
            self._spec.add_mesh(
                name=name, file=self._bundle.uri(file), inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
            )
        return self._meshes[part, repeat]

    def _material(self, material: Material, source: Source) -> str:
        if material not in self._materials:
            name = self._asset_names.claim(material.name.rpartition("/")[2] or "material")
            self._materials[material] = name
            element = self._spec.add_material(
                name=name,
                rgba=material.diffuse,
                specular=max(material.specular[:3]),
                emission=max(material.emissive[:3]) if material.lighting else 1.0,
                shininess=min(material.shininess / 128, 1.0),
            )
            if material.texture:
                element.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = self._texture(material.texture, source)
        return self._materials[material]

    def _texture(self, image: Path | bytes, source: Source) -> str:
        """MuJoCo reads only PNG."""
        from PIL import Image

        if image not in self._textures:
            stem, content = ("texture", image) if isinstance(image, bytes) else (image.stem, read_bytes(image))
            try:
                with Image.open(io.BytesIO(content)) as picture:
                    pixels = np.asarray(picture.convert("RGBA"))[..., :3]
                    content = content if picture.format == "PNG" else png_bytes(pixels)
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
                self._findings.ignored(
                    source,
                    f"the texture {stem!r} is left out, since it cannot be read as an image.",
                    impact="appearance",
                )
                return self._textures.setdefault(image, "")
            file = self._bundle.add(f"{stem}.png", content)
            name = self._textures[image] = self._asset_names.claim(Path(file).stem)
            self._spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, file=self._bundle.uri(file))
        return self._textures[image]
