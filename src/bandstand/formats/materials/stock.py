"""The materials that come with Gazebo Classic. The colours are its own; the images are stand-ins drawn here."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from bandstand.formats.export.meshes import png_bytes
from bandstand.geometry.files.reading import color
from bandstand.geometry.material import Material
from bandstand.support.errors import Findings, Source

_Shade = float | tuple[float, float, float]


class _Pattern(NamedTuple):
    """Courses of staggered blocks with joints between them, or with no rows an even speckle."""

    mean: tuple[float, float, float]
    rows: int = 0
    columns: int = 1
    joint: tuple[float, float, float] | None = None
    stagger: float = 0.5
    contrast: float = 0.06


def _phong(
    diffuse: _Shade,
    specular: _Shade = 0.0,
    shininess: float = 0.0,
    *,
    ambient: _Shade | None = None,
    emissive: _Shade = 0.0,
    opacity: float = 1.0,
    lighting: bool = True,
    repeat: tuple[float, float] = (1.0, 1.0),
) -> Material:
    return Material(
        ambient=color(np.ravel(diffuse if ambient is None else ambient)),
        diffuse=color(np.ravel(diffuse), opacity),
        specular=color(np.ravel(specular)),
        emissive=color(np.ravel(emissive)),
        shininess=shininess,
        lighting=lighting,
        texture_repeat=repeat,
    )


@cache
def _plain() -> dict[str, Material]:
    red, green, blue, orange = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0.5088, 0.0468)
    yellow, purple, turquoise = (1, 1, 0), (1, 0, 1), (0, 1, 1)
    bright, zinc = (0.87, 0.26, 0.07), (0.9725, 0.9529, 0.2078)
    table = {
        "Grey": _phong(0.7, 0.01, 1.5, ambient=0.3),
        "DarkGrey": _phong(0.175, 0.175, 1.5),
        "White": _phong(1, 0.1, 128),
        "FlatBlack": _phong(0.1, 0.01, 1),
        "Black": _phong(0, 0.1, 5),
        "Red": _phong(red, 0.1, 1),
        "RedBright": _phong(bright, bright, 1),
        "Green": _phong(green, 0.1, 1),
        "Blue": _phong(blue, 0.1, 1),
        "SkyBlue": _phong(blue, 0.1, 1, ambient=(0.13, 0.44, 0.7)),
        "Yellow": _phong(yellow),
        "ZincYellow": _phong(zinc, zinc, 1),
        "DarkYellow": _phong((0.7, 0.7, 0)),
        "Purple": _phong(purple, 0.1, 1),
        "Turquoise": _phong(turquoise, 0.1, 1),
        "Orange": _phong(orange, 0.5, 128),
        "Indigo": _phong((0.33, 0, 0.5), 0.1, 1),
        "Gold": _phong((0.8, 0.64869, 0.120759), 0.4, 12.5, ambient=(0.4, 0.24869, 0.020759)),
        "Pioneer2Body": _phong((0.681193, 0.000923, 0.000923), 0.5, 12.5, ambient=(0.481193, 0.000123, 0.000123)),
        "LightOn": _phong(green, emissive=green),
        "LightOff": _phong(red, emissive=red),
        "Editor": _phong(1, 0.1, 128),
        "JointAnchor": _phong(1, emissive=1, lighting=False),
        "RedTransparent": _phong(red, opacity=0.5, lighting=False),
        "GreenTransparent": _phong(green, opacity=0.5),
        "BlueTransparent": _phong(blue, opacity=0.5),
        "YellowTransparent": _phong(yellow, opacity=0.5),
        "DarkMagentaTransparent": _phong((0.6, 0, 0.6), opacity=0.5),
        "GreyTransparent": _phong(0.5, opacity=0.5),
        "BlackTransparent": _phong(0, opacity=0.5),
        "OrangeTransparent": _phong((1, 0.44, 0), opacity=0.4),
        "BlueLaser": replace(_phong(blue, opacity=0.4), double_sided=True),
        "LightBlueLaser": replace(_phong((0.5, 0.5, 1), opacity=0.4), double_sided=True),
        "RedTransparentOverlay": _phong(red, opacity=0.5, lighting=False),
        "GreenTransparentOverlay": _phong(green, opacity=0.5, lighting=False),
        "BlueTransparentOverlay": _phong(blue, opacity=0.5, lighting=False),
        "OrangeTransparentOverlay": _phong(orange, opacity=0.8, lighting=False),
        "DarkOrangeTransparentOverlay": _phong((0.6, 0.305, 0.028), opacity=0.8, lighting=False),
    }
    table |= {"Gray": table["Grey"], "DarkGray": table["DarkGrey"]}
    for name in ("White", "Red", "Green", "Blue", "Yellow", "Purple", "Turquoise"):
        table[f"{name}Glow"] = replace(table[name], emissive=table[name].diffuse)
    table["TurquoiseGlowOutline"] = table["TurquoiseGlow"]
    named = {f"Gazebo/{name}": material for name, material in table.items()}
    return named | {"Kitchen/Cabinet": _phong((0.604, 0.423, 0.0313), 0.1, 128)}


@cache
def _textured() -> dict[str, tuple[Material, _Pattern]]:
    glossy, dim, road = _phong(1, 0.2, 12.5), _phong(1, ambient=0.5), _phong(0.8, 0.01, 2, ambient=0.1)
    boards = _Pattern((0.54, 0.25, 0.05), 4, 2, (0.15, 0.06, 0.01), contrast=0.15)
    grass, granite = _Pattern((0.25, 0.48, 0.05), contrast=0.25), _Pattern((0.53, 0.51, 0.5), contrast=0.2)
    asphalt, street, paving = _Pattern((0.41, 0.41, 0.4)), _Pattern((0.48, 0.46, 0.42)), _Pattern((0.58, 0.58, 0.53))
    table = {
        "Wood": (glossy, _Pattern((0.76, 0.51, 0.27), 9, 3, contrast=0.08)),
        "WoodPallet": (dim, _Pattern((0.54, 0.38, 0.18), 6, 1, contrast=0.12)),
        "Bricks": (glossy, _Pattern((0.56, 0.38, 0.37), 16, 5, (0.62, 0.64, 0.72), contrast=0.18)),
        "WoodFloor": (dim, boards),
        "CeilingTiled": (dim, _Pattern((0.92, 0.92, 0.92), 5, 5, (0.7, 0.7, 0.7), stagger=0, contrast=0.02)),
        "PaintedWall": (_phong(1), _Pattern((0.9, 0.77, 0.46), contrast=0.02)),
        "PioneerBody": (_phong((1, 0, 0), (0.5, 0, 0), 10, ambient=(0.5, 0, 0)), _Pattern((0.88, 0.23, 0.13))),
        "Grass": (_phong(1, ambient=0.5, repeat=(50, 50)), grass),
        "CloudySky": (_phong(1, lighting=False), _Pattern((0.68, 0.74, 0.99), contrast=0)),
        "CoM": (dim, _Pattern((0.5, 0.5, 0.5), contrast=0)),
        "BuildingFrame": (glossy, _Pattern((0.64, 0.64, 0.64), contrast=0)),
        "Runway": (dim, _Pattern((0.4, 0.4, 0.39))),
        "Steps": (road, _Pattern((0.47, 0.47, 0.47))),
    }
    table |= dict.fromkeys(("Road", "Motorway", "Primary", "Lanes_6", "Lanes_2"), (road, asphalt))
    table |= dict.fromkeys(("Residential", "Tertiary", "Secondary", "Trunk", "Lanes_4", "Lane_1"), (road, street))
    table |= dict.fromkeys(("Pedestrian", "Footway"), (road, paving))
    return {f"Gazebo/{name}": entry for name, entry in table.items()} | {
        "Kitchen/WoodFloor": (_phong(1, ambient=0.5, repeat=(10, 10)), boards),
        "Kitchen/Grass": (_phong(1, ambient=0.5, repeat=(25, 25)), grass),
        "Kitchen/Wall": (_phong(1), _Pattern((0.94, 0.88, 0.65), contrast=0.02)),
        "Kitchen/CounterTop": (_phong(1, repeat=(1, 5)), granite),
        "Kitchen/CounterTop_H": (_phong(1, repeat=(5, 1)), granite),
    }


def stock_names() -> list[str]:
    """Return the name of every stock material, such as ``Gazebo/Red``."""
    return [*_plain(), *_textured()]


def stock_material(name: str, source: Source, findings: Findings) -> Material | None:
    """Return a stock material, or None if there is none of that name. A stand-in texture is reported at `source`."""
    if name in _plain():
        return replace(_plain()[name], name=name)
    if name not in _textured():
        return None
    material, pattern = _textured()[name]
    findings.approximated(
        source,
        f"{name} is drawn with a stand-in of the same mean colour, as its image comes only with Gazebo Classic. "
        "To draw a particular image, name it in a material script of your own.",
        impact="appearance",
    )
    return replace(material, name=name, texture=_drawn(pattern))


@cache
def _drawn(pattern: _Pattern, size: int = 160) -> bytes:
    """Return a PNG that tiles."""

    def noise(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Hash whole numbers to values between -1 and 1."""
        mixed = (a.astype(np.int64) * 7919 + b.astype(np.int64) * 104729 + 13) ** 2 % 65521
        return np.asarray(mixed**2 % 257 / 128 - 1)

    y, x = np.indices((size, size))
    row, down = np.divmod(y * pattern.rows, size)
    column, along = np.divmod((x * pattern.columns + row * pattern.stagger * size) % (size * pattern.columns), size)
    shade = noise(row, column) + noise(y, column) / 2 if pattern.rows else noise(y, x)
    image = (1 + pattern.contrast * shade)[..., None] * pattern.mean
    if pattern.joint:
        is_joint = (down < 1.5 * pattern.rows) | (along < 1.5 * pattern.columns)
        image[is_joint] = pattern.joint
        image[~is_joint] += (pattern.mean - image.mean(axis=(0, 1))) / (1 - is_joint.mean())
    return png_bytes(np.round(np.clip(image, 0, 1) * 255).astype(np.uint8))
