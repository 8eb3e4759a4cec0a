"""Turns materials, lights and a world's ambience into the tables that shading reads."""

from math import cos, pi
from pathlib import Path

import numpy as np

from bandstand.geometry.material import Color, Material
from bandstand.geometry.mesh import unit
from bandstand.geometry.pose import Array, Vector, rotate
from bandstand.render import tables, textures
from bandstand.render.draw_list import DrawList
from bandstand.render.simd import WIDTH
from bandstand.render.surfaces import material_of, opacity
from bandstand.render.transforms import place
from bandstand.scene.model import LightDescription, VisualDescription
from bandstand.scene.world import Ambience
from bandstand.support.errors import Findings, InputError, Source

_HORIZON, _ZENITH = (0.82, 0.88, 0.95), (0.3, 0.5, 0.85)
_FOGS = {"none": tables.CLEAR, "linear": tables.LINEAR_FOG, "exp": tables.EXPONENTIAL_FOG, "exp2": tables.SQUARED_FOG}
_LIGHTS = {"directional": tables.DIRECTIONAL, "point": tables.POINT, "spot": tables.SPOT}


class MaterialTable:
    """The material of each submesh, and the textures that they use."""

    def __init__(self, draw_list: DrawList, findings: Findings) -> None:
        self._draw_list, self._findings = draw_list, findings
        self._opened: dict[Path | bytes, textures.MipMap | InputError] = {}
        self._first_levels: dict[Path | bytes, int] = {}
        self.levels, self.texels, _ = textures.pooled([])
        self.table = np.zeros((len(draw_list.parts), tables.MATERIAL_SIZE), np.float32)
        self.attributes = draw_list.attributes()

    def update(self, changed: set[int], ambience: Ambience) -> None:
        """Take in the present materials of some visuals."""
        draw_list = self._draw_list
        if any(texture not in self._opened for texture in self._textures(changed)):
            changed = set(range(len(draw_list.visuals)))
            self._pool(self._textures(changed))
        for index in sorted(changed):
            visual = draw_list.visuals[index]
            for row in draw_list.rows[index]:
                material = material_of(visual, draw_list.parts[row])
                self._fill_colors(row, visual, material, ambience)
                has_holes = self._fill_texture(row, visual, material)
                draw_list.records["translucent"][row] = has_holes or opacity(visual, material) < 1

    def _textures(self, indices: set[int]) -> list[Path | bytes]:
        visuals, parts, rows = self._draw_list.visuals, self._draw_list.parts, self._draw_list.rows
        used = (material_of(visuals[index], parts[row]).texture for index in sorted(indices) for row in rows[index])
        return [texture for texture in dict.fromkeys(used) if texture is not None]

    def _pool(self, used: list[Path | bytes]) -> None:
        """Lay out the textures now in use, and forget the others."""
        self._opened = {texture: self._opened.get(texture) or _open(texture) for texture in used}
        sound = {texture: opened for texture, opened in self._opened.items() if isinstance(opened, textures.MipMap)}
        self.levels, self.texels, firsts = textures.pooled(sound.values())
        self._first_levels = dict(zip(sound, firsts, strict=True))

    def _fill_colors(self, row: int, visual: VisualDescription, material: Material, ambience: Ambience) -> None:
        if material.lighting:
            glow = np.multiply(material.ambient[:3], ambience.ambient[:3]) + material.emissive[:3]
            colors = (*glow, *material.diffuse[:3], *material.specular[:3])
        else:
            colors = (*material.diffuse[:3], *[0.0] * 6)
        shininess = max(material.shininess, 0.0) if any(colors[tables.SPECULAR :]) else -1.0
        self.table[row] = 0
        self.table[row, : tables.TEXTURE_SIZE] = (
            *colors,
            opacity(visual, material),
            shininess,
            *material.texture_repeat,
        )

    def _fill_texture(self, row: int, visual: VisualDescription, material: Material) -> bool:
        """Point a submesh to its texture, and return whether that has holes."""
        if material.texture is None:
            return False
        opened, name = (
            self._opened[material.texture],
            "" if isinstance(material.texture, bytes) else f" {material.texture}",
        )
        subject = f"the texture{name} of visual {visual.name!r}"
        if isinstance(opened, InputError):
            self._findings.ignored(
                visual.source, f"{subject} cannot be read: {opened}. A plain colour is used.", impact="appearance"
            )
            return False
        if opened.shrunk:
            self._findings.approximated(
                visual.source, f"{subject} is scaled down to {textures.MAX_SIDE} texels a side.", impact="appearance"
            )
        if opened.has_holes:
            self._findings.approximated(
                visual.source,
                f"{subject} has holes that show only in colour. For depth, rays and shadows it is whole.",
                impact="appearance",
            )
        first = self._first_levels[material.texture]
        last = first + len(opened.sizes) - 1
        if self._draw_list.parts[row].uv is None:
            self._findings.approximated(
                visual.source,
                f"{subject} gives only its mean colour, as the shape has no texture coordinates.",
                impact="appearance",
            )
            first = last
        self.table[row, tables.TEXTURE_SIZE :] = (*opened.sizes[0], first, last)
        return opened.has_holes


def _open(texture: Path | bytes) -> textures.MipMap | InputError:
    try:
        return textures.mip_map(texture)
    except InputError as error:
        return error


class Lights:
    """The lights that are on, each with the index of the link that carries it."""

    def __init__(self, lights: list[tuple[int, LightDescription]], ambience: Ambience, findings: Findings) -> None:
        for _, light in lights:
            if light.cast_shadows and ambience.shadows and light.type != "directional":
                findings.ignored(
                    light.source,
                    f"light {light.name!r} casts no shadows: only directional lights do.",
                    impact="appearance",
                )
        lights = [(link, light) for link, light in lights if light.on]
        self.records = np.array([_record(light, ambience) for _, light in lights], tables.LIGHT)
        self.cast_shadows = bool(self.records["shadows"].any())
        self._links = np.array([link for link, _ in lights], np.int32)
        self._in_link = np.zeros((len(lights), 12))
        for row, (_, light) in zip(self._in_link, lights, strict=True):
            row[:3], row[9:] = unit(np.array(rotate(light.pose.wxyz, light.direction), float)), light.pose.xyz
        self.frames = np.empty_like(self._in_link)
        self._bounds, self._boxes = np.zeros((len(lights), 6)), np.zeros((len(lights), WIDTH), np.float32)

    def move(self, positions: Array, quaternions: Array) -> None:
        """Place every light, given the links' poses in the world and then the world's own."""
        place(positions, quaternions, self._links, self._in_link, self._bounds, self.frames, self._boxes)


def _record(light: LightDescription, ambience: Ambience) -> tuple[float, ...]:
    inner, outer = (cos(min(abs(angle) / 2, pi)) for angle in light.spot[:2])  # each is the angle of a whole cone
    return (
        _LIGHTS[light.type],
        light.cast_shadows and ambience.shadows and light.type == "directional",
        *(light.intensity * part for part in (*light.diffuse[:3], *light.specular[:3])),
        min(light.range, 1e30),
        *light.attenuation,
        outer,
        1 / max(inner - outer, 1e-6),
        max(light.spot[2], 0.0),
    )


def sky_and_fog_of(ambience: Ambience, source: Source, findings: Findings) -> tables.SkyAndFog:
    """Return an ambience's sky and fog as the kernels read them, and report what they leave out."""
    horizon = zenith = _rgb(ambience.background)
    if ambience.sky:
        horizon, zenith = _HORIZON, _ZENITH
        findings.approximated(
            source, "the sky is a blue gradient, with no clouds and no time of day.", impact="appearance"
        )
    fog = ambience.fog
    if fog is None:
        return tables.SkyAndFog(horizon, zenith, tables.CLEAR, horizon, 0.0, 0.0)
    if fog.type not in _FOGS:
        findings.ignored(
            source, f"there is no fog of type {fog.type!r}, as in Gazebo. Use linear, exp or exp2.", impact="appearance"
        )
    start, rate = (fog.start, 1 / max(fog.end - fog.start, 1e-6)) if fog.type == "linear" else (0.0, fog.density)
    return tables.SkyAndFog(
        horizon, zenith, _FOGS.get(fog.type, tables.CLEAR), _rgb(fog.color), float(start), float(rate)
    )


def _rgb(color: Color) -> Vector:
    red, green, blue = (min(max(float(part), 0.0), 1.0) for part in color[:3])
    return red, green, blue
