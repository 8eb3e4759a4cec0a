"""Turns each submesh's material into the rows of numbers that kernels read, and pools the textures."""

from math import log2
from typing import NamedTuple

import numpy as np

from bandstand.geometry.material import MAPS, Color, Material, Picture
from bandstand.render import textures
from bandstand.render.cutouts import Holes
from bandstand.render.draw_list import DrawList
from bandstand.render.looks import material_in_gz_sim
from bandstand.render.material_columns import (
    ALBEDO_MAP,
    ALPHA_CUTOFF,
    BAKED_APART,
    CLEARANCE,
    DETAILED,
    DIFFUSE,
    EMISSIVE,
    ENVIRONMENT_MAP,
    FIRST_LEVELS,
    GLOW,
    LAST_LEVELS,
    LEVEL_BIASES,
    LIGHT_MAP,
    LIGHTING,
    MATERIAL_SIZE,
    METALNESS,
    METALNESS_MAP,
    OPACITY,
    REPEAT,
    ROUGHNESS,
    ROUGHNESS_MAP,
    SHININESS,
    SPECULAR,
    TEXTURE_SIZE,
)
from bandstand.render.ray_scene import solid_form
from bandstand.render.sky import drawn_sky
from bandstand.render.surfaces import material_of, opacity
from bandstand.scene.dialect import Gazebo
from bandstand.scene.model import VisualDescription
from bandstand.scene.shapes import Box
from bandstand.scene.world import Ambience
from bandstand.support.errors import Findings, InputError

_KINDS: dict[str, textures.Kind] = {
    "texture": "albedo",
    "normal_map": "values",
    "roughness_map": "roughness",
    "metalness_map": "values",
    "emissive_map": "color",
    "light_map": "color",
    "environment_map": "surroundings",
}
_SAGITTA = 0.005
"""A share of a round solid's radius that is more than its facets lie inside it."""


class _Use(NamedTuple):
    """An image, and how its mip-map is made."""

    image: Picture
    kind: textures.Kind


class MaterialTable:
    """The material of each submesh in one Gazebo's look, in the columns of `material_columns`.

    A last row holds the sky. Colours are linear light in gz-sim's look, and values for the screen in Classic's.
    Colour textures are sRGB.
    """

    def __init__(self, draw_list: DrawList, look: Gazebo, findings: Findings, *, for_gz_sim: bool = False) -> None:
        """A world `for_gz_sim`, and not just in a new version of SDF, also gets its materials for what has none."""
        self._material_of = material_in_gz_sim if for_gz_sim else material_of
        self._draw_list, self._look, self._findings = draw_list, look, findings
        self.holes: dict[int, Holes] = {}
        """By submesh, the textures that let light through."""
        self._sky: list[_Use] = []
        self._opened: dict[_Use, textures.MipMap | InputError] = {}
        self._first_levels: dict[_Use, int] = {}
        self.levels, self.texels, _ = textures.pooled([])
        self.table = np.zeros((len(draw_list.parts) + 1, MATERIAL_SIZE), np.float32)
        self.attributes = draw_list.attributes()

    def update(self, changed: set[int], ambience: Ambience) -> None:
        """Take in the present materials of some visuals, with the scene's ambient light and its sky."""
        self._sky = [_Use(drawn_sky(self._look), "values")] if ambience.sky else []
        if any(use not in self._opened for use in self._uses_by(changed)):
            changed = set(range(len(self._draw_list.visuals)))
            self._pool(self._uses_by(changed))
        for row, visual, material in self._rows(changed):
            self.table[row] = 0
            self.holes.pop(row, None)
            self._fill_colors(row, visual, material, ambience.ambient)
            self._fill_maps(row, visual, material)
            self._draw_list.records["translucent"][row] = row in self.holes or opacity(visual, material) < 1
        self._fill_sky(ambience)

    def _fill_sky(self, ambience: Ambience) -> None:
        numbers = self.table[-1]
        numbers[:] = 0
        numbers[GLOW : GLOW + 3], numbers[OPACITY] = 1 if self._sky else ambience.background[:3], 1
        for use in self._sky:
            numbers[FIRST_LEVELS + ALBEDO_MAP] = numbers[LAST_LEVELS + ALBEDO_MAP] = self._first_levels[use]

    def _rows(self, indices: set[int]) -> list[tuple[int, VisualDescription, Material]]:
        visuals, parts, rows = self._draw_list.visuals, self._draw_list.parts, self._draw_list.rows
        return [
            (row, visuals[index], self._material_of(visuals[index], parts[row]))
            for index in sorted(indices)
            for row in rows[index]
        ]

    def _uses(self, material: Material) -> dict[int, _Use]:
        """Return the images that are drawn, by the numbers of their maps."""
        if self._look == "Classic" or not material.lighting:
            return {ALBEDO_MAP: _Use(material.texture, "values")} if material.texture else {}
        uses = {MAPS.index(name): _Use(image, _KINDS[name]) for name, image in material.images.items()}
        if material.metalness_map and material.metalness_map == material.roughness_map:
            uses[METALNESS_MAP] = uses[ROUGHNESS_MAP]
        return uses

    def _uses_by(self, indices: set[int]) -> list[_Use]:
        used = (use for *_, material in self._rows(indices) for use in self._uses(material).values())
        return list(dict.fromkeys((*used, *self._sky)))

    def _pool(self, used: list[_Use]) -> None:
        """Lay out the textures now in use, and forget the others."""
        self._opened = {use: self._opened.get(use) or _open(use) for use in used}
        sound = {use: opened for use, opened in self._opened.items() if isinstance(opened, textures.MipMap)}
        self.levels, self.texels, firsts = textures.pooled(sound.values())
        self._first_levels = dict(zip(sound, firsts, strict=True))

    def _fill_colors(self, row: int, visual: VisualDescription, material: Material, ambient: Color) -> None:
        numbers, physical = self.table[row], self._look == "gz-sim"
        diffuse, specular, emissive = (
            np.array(each[:3]) for each in (material.diffuse, material.specular, material.emissive)
        )
        if not material.lighting:
            glow = textures.linear(diffuse) if physical else diffuse
            diffuse = specular = emissive = np.zeros(3)
        elif physical:
            diffuse = diffuse * opacity(visual, material)  # gz-sim dims it once more in blending
            glow = diffuse * ambient[:3] / np.pi
            specular = specular if material.specular_weight is None else np.full(3, material.specular_weight)
            emissive = np.ones(3) if material.emissive_map and not emissive.any() else emissive
        else:
            emissive = np.zeros(3) if material.emissive_map else emissive
            glow = np.multiply(material.ambient[:3], ambient[:3]) + emissive
        for column, color in (GLOW, glow), (DIFFUSE, diffuse), (SPECULAR, specular), (EMISSIVE, emissive):
            numbers[column : column + 3] = color
        numbers[OPACITY], numbers[LIGHTING] = opacity(visual, material), material.lighting
        numbers[SHININESS] = max(material.shininess, 0.0)
        numbers[ROUGHNESS], numbers[METALNESS] = material.roughness, material.metalness * material.lighting
        numbers[REPEAT : REPEAT + 2] = material.texture_repeat
        numbers[ALPHA_CUTOFF] = -1.0 if material.alpha_cutoff is None else material.alpha_cutoff
        if (form := solid_form(visual.shape)) and not isinstance(visual.shape, Box):
            numbers[CLEARANCE] = _SAGITTA * max(form.scale[:2])

    def _fill_maps(self, row: int, visual: VisualDescription, material: Material) -> None:
        """Point a submesh to its maps."""
        numbers, part = self.table[row], self._draw_list.parts[row]
        for number, use in self._uses(material).items():
            if (opened := self._reported(use, visual)) is None:
                continue
            first = self._first_levels[use]
            last, size = first + len(opened.sizes) - 1, opened.sizes[0]
            if number == ALBEDO_MAP and opened.has_holes and material.alpha_cutoff != 0:
                self.holes[row] = Holes(use.image, first, material.texture_repeat, material.alpha_cutoff or 0.5)
                self._approximated(use, visual, "has holes that show only in colour. For depth and rays it is whole")
            if number == LIGHT_MAP:
                numbers[BAKED_APART] = material.light_map_uv_set > 0 and part.second_uv is not None
            if number != ENVIRONMENT_MAP:
                if part.uv is None:
                    self._approximated(
                        use, visual, "gives only its mean colour, as the shape has no texture coordinates"
                    )
                    first = last
                if not numbers[TEXTURE_SIZE]:
                    numbers[TEXTURE_SIZE : TEXTURE_SIZE + 2] = size
                reference = float(numbers[TEXTURE_SIZE]) * float(numbers[TEXTURE_SIZE + 1])
                numbers[LEVEL_BIASES + number] = log2(size[0] * size[1] / reference) / 2
            numbers[FIRST_LEVELS + number], numbers[LAST_LEVELS + number] = first, last
            numbers[DETAILED] += number != ALBEDO_MAP or (self._look == "gz-sim" and numbers[METALNESS] > 0)

    def _reported(self, use: _Use, visual: VisualDescription) -> textures.MipMap | None:
        """Return an image's mip-map, or None if it cannot be read, and report what is wrong with it."""
        opened = self._opened[use]
        if isinstance(opened, InputError):
            message = f"{_subject(use, visual)} cannot be read: {opened}. A plain colour is used."
            self._findings.ignored(visual.source, message, impact="appearance")
            return None
        if opened.shrunk:
            self._approximated(use, visual, f"is scaled down to {textures.MAX_SIDE} texels a side")
        return opened

    def _approximated(self, use: _Use, visual: VisualDescription, what: str) -> None:
        self._findings.approximated(visual.source, f"{_subject(use, visual)} {what}.", impact="appearance")


def _subject(use: _Use, visual: VisualDescription) -> str:
    return f"the texture{'' if isinstance(use.image, bytes) else f' {use.image}'} of visual {visual.name!r}"


def _open(use: _Use) -> textures.MipMap | InputError:
    try:
        return textures.mip_map(*use)
    except InputError as error:
        return error
