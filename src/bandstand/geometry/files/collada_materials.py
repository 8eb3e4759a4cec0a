"""Reads COLLADA's common effects, with Gazebo's defaults and its reading of transparency."""

from pathlib import Path

import numpy as np

from bandstand.geometry.files.collada_document import ColladaDocument, Element
from bandstand.geometry.files.reading import UNDRAWN_MAP, MeshContents, color, numbers
from bandstand.geometry.material import Color, Material

_LUMINANCE = (0.2126, 0.7152, 0.0722)


def read_material(document: ColladaDocument, reference: str, contents: MeshContents) -> Material | None:
    """Return the material that an id names, or None if it has no common effect. Findings go into `contents`."""
    material = document.find("material", reference)
    instance = None if material is None else material.find("instance_effect")
    effect = None if instance is None else document.target(instance, "effect")
    shader = None if effect is None else next(effect.iter("phong", "blinn", "lambert", "constant"), None)
    if material is None or effect is None or shader is None:
        return None
    texture = _texture(document, effect, shader.find("diffuse/texture"))
    for other in effect.iter("texture"):
        if _texture(document, effect, other) not in ("", texture):
            contents.note("ignored", UNDRAWN_MAP, other.sourceline)
    diffuse = _color(shader, "diffuse", 1.0 if texture else 0.5)
    return Material(
        name=material.get("name") or material.get("id", ""),
        ambient=_color(shader, "ambient", 0.4),
        diffuse=color(diffuse[:3], _opacity(shader)),
        specular=_color(shader, "specular", 0.0) if shader.tag in ("phong", "blinn") else color([0.0]),
        emissive=_color(shader, "emission", 0.0),
        shininess=max(_number(shader, "shininess", 0.0), 0.0),
        texture=Path(texture) if texture else None,
        double_sided=shader.find("transparent[@opaque]/texture") is not None
        or any((each.text or "").strip() in ("1", "true") for each in effect.iter("double_sided")),
    )


def _color(shader: Element, name: str, grey: float) -> Color:
    element = shader.find(f"{name}/color")
    return color([grey] if element is None else numbers(element.text, element.sourceline))


def _number(shader: Element, name: str, default: float) -> float:
    return float(np.nan_to_num([*numbers(shader.findtext(f"{name}/float"), shader.sourceline), default][0]))


def _opacity(shader: Element) -> float:
    """Exporters disagree on what transparency means, so it counts only where the file states a mode and a colour."""
    transparent = shader.find("transparent[@opaque]")
    if transparent is None or transparent.find("color") is None:
        return 1.0
    mode, (*rgb, alpha) = transparent.get("opaque"), _color(shader, "transparent", 0.0)
    amount = (float(np.dot(rgb, _LUMINANCE)) if mode.startswith("RGB") else alpha) * _number(shader, "transparency", 1)
    return 1 - amount if mode.endswith("ZERO") else amount


def _texture(document: ColladaDocument, effect: Element, texture: Element | None) -> str:
    """Follow a texture through its sampler and surface, which exporters often skip, to the name of its image."""
    if texture is None:
        return ""
    parameters = {each.get("sid"): each for each in effect.iter("newparam")}
    name = texture.get("texture", "")
    for _ in range(2):
        if name in parameters:
            link = next(parameters[name].iter("source", "init_from", "instance_image"), None)
            name = "" if link is None else link.get("url") or (link.text or "").strip()
    image = document.find("image", name)
    return "" if image is None else str(image.findtext("init_from/ref") or image.findtext("init_from") or "").strip()
