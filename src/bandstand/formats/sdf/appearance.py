"""Reads SDF's ``<material>`` and ``<light>``."""

from dataclasses import replace
from typing import Any, Literal

from bandstand.formats.common_elements import color_parts
from bandstand.formats.context import Reading
from bandstand.formats.element import UNSET, Element
from bandstand.formats.materials import script_material
from bandstand.formats.sdf.shapes import direction
from bandstand.geometry.material import Color, Material
from bandstand.geometry.pose import Pose
from bandstand.scene.model import LightDescription
from bandstand.scene.shapes import Heightmap
from bandstand.support.errors import Findings, InputError, suggest

_LIGHT_TYPES: tuple[Literal["point", "directional", "spot"], ...] = ("point", "directional", "spot")
_MATERIAL_COLORS = ("ambient", "diffuse", "specular", "emissive")
_SHARED_MAPS = ("albedo_map", "normal_map", "emissive_map", "light_map", "environment_map")
_WHITE = (1.0, 1.0, 1.0, 1.0)


def optional_color(element: Element, key: str, findings: Findings) -> Color | None:
    """Return the colour at `key` as RGBA from 0 to 1, or None. As in Gazebo, a part above 1 is out of 255."""
    parts = color_parts(element, key, findings)
    if parts is None:
        return None
    red, green, blue = (min(max(part / 255 if part > 1 else part, 0.0), 1.0) for part in parts[:3])
    return (red, green, blue, min(max(parts[3], 0.0), 1.0) if len(parts) == 4 else 1.0)


def color(element: Element, key: str, default: Color, findings: Findings) -> Color:
    """Return the colour at `key` as `optional_color` reads it, or `default`."""
    return optional_color(element, key, findings) or default


def read_material(owner: Element, reading: Reading) -> Material | None:
    """Return the material of a visual: its script's, overridden by whatever it spells out."""
    element = owner.child("material")
    if element is None:
        return None
    scripted = _scripted(element, reading)
    colors = {key: optional_color(element, key, reading.findings) for key in _MATERIAL_COLORS}
    given: dict[str, Any] = {key: value for key, value in colors.items() if value}
    physical = _physical(element, reading)
    if "texture" in physical:
        given["texture"] = physical.pop("texture")
    base = scripted or Material()
    finish = {
        "shininess": element.number("shininess", base.shininess),
        "lighting": element.flag("lighting", base.lighting),
        "double_sided": element.flag("double_sided", base.double_sided),
    }
    if not scripted:
        if not given:
            return None
        # The specification's default is black, which nobody who gives just one of the two means.
        either = colors["diffuse"] or colors["ambient"] or (_WHITE if "texture" in given else (0.0, 0.0, 0.0, 1.0))
        given = {"ambient": either, "diffuse": either, **given}
    given.update(finish, **physical)
    return replace(base, **given)


def _physical(material: Element, reading: Reading) -> dict[str, Any]:
    """Return the fields that ``<pbr>`` gives. As in gz-sim, the specular workflow gives only the maps of both."""
    fields: dict[str, Any] = {}
    for workflow, maps in (("specular", _SHARED_MAPS), ("metal", (*_SHARED_MAPS, "roughness_map", "metalness_map"))):
        if (element := material.child(f"pbr/{workflow}")) is None:
            continue
        for key in maps:
            if (found := element.lookup(key)) and (path := reading.locate(*found, "the texture", "wanted")):
                fields["texture" if key == "albedo_map" else key] = path
        fields["light_map_uv_set"] = element.integer("light_map/@uv_set", 0)
        if workflow == "metal":
            fields |= {key: min(max(element.number(key, 0.5), 0.0), 1.0) for key in ("roughness", "metalness")}
    return fields


def terrain_material(visual: Element, terrain: Heightmap, reading: Reading) -> Material | None:
    """Return a heightmap's first texture, repeated as often as its size asks."""
    texture = visual.child("geometry/heightmap/texture")
    if texture is None:
        return None
    tile, found = texture.quantity("size", 10.0), texture.lookup("diffuse")
    path = reading.locate(*found, "the texture", "wanted") if found else None
    repeat = (terrain.size[0] / tile, terrain.size[1] / tile) if terrain.size and tile > 1e-9 else (1.0, 1.0)
    return Material(texture=path, texture_repeat=repeat) if path else None


def read_light(element: Element, pose: Pose, findings: Findings) -> LightDescription:
    """Read a ``<light>``, whose pose in its parent's frame is already resolved."""
    kind = element.string("@type", "point")
    known = next((each for each in _LIGHT_TYPES if each == kind.lower()), None)
    if known is None:
        raise InputError(f"{element} has the unknown type {kind!r}. {suggest(kind, _LIGHT_TYPES)}", element.source)
    down = (0.0, 0.0, -1.0)
    return LightDescription(
        name=element.string("@name", "light"),
        source=element.source,
        type=known,
        pose=pose,
        direction=direction(element, "direction", down) if any(element.vector("direction", down)) else down,
        diffuse=color(element, "diffuse", _WHITE, findings),
        specular=color(element, "specular", (0.1, 0.1, 0.1, 1.0), findings),
        intensity=element.number("intensity", 1.0),
        on=element.flag("light_on", True),
        cast_shadows=element.flag("cast_shadows", False),
        range=element.number("attenuation/range", 10.0),
        attenuation=(
            element.number("attenuation/constant", 1.0),
            element.number("attenuation/linear", 1.0 if element.child("attenuation") else 0.0),
            element.number("attenuation/quadratic", 0.0),
        ),
        spot=(
            element.number("spot/inner_angle", 0.0),
            element.number("spot/outer_angle", 0.0),
            element.number("spot/falloff", 0.0),
        ),
    )


def _scripted(material: Element, reading: Reading) -> Material | None:
    script = material.child("script")
    if script is None:
        return None
    uris = [uri for uri in script.all("uri") if uri.text not in UNSET and not uri.text.endswith("/gazebo.material")]
    name = script.string("name", script.text)
    if name in UNSET:
        return None
    paths = [reading.locate(uri.text, uri.source, "the script", "optional", folder=True) for uri in uris]
    key = (name, tuple(path for path in paths if path))
    if key not in reading.scripts:
        reach = reading.reach(script.source)
        reading.scripts[key] = script_material(name, key[1], script.where("name"), reading.findings, reach)
    return reading.scripts[key]
