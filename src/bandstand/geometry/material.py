"""`Material`: the colours and the texture of a surface."""

from dataclasses import dataclass
from pathlib import Path

Color = tuple[float, float, float, float]
"""Red, green, blue and opacity, each from 0 to 1."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Material:
    """Phong colours and a texture, which multiplies the ambient and diffuse ones."""

    name: str = ""
    ambient: Color = (1.0, 1.0, 1.0, 1.0)
    diffuse: Color = (1.0, 1.0, 1.0, 1.0)
    specular: Color = (0.0, 0.0, 0.0, 1.0)
    emissive: Color = (0.0, 0.0, 0.0, 1.0)
    shininess: float = 0.0
    texture: Path | bytes | None = None
    """An image file, or the contents of one that a mesh embeds."""
    texture_repeat: tuple[float, float] = (1.0, 1.0)
    """How many times the image fits into one unit of texture coordinates."""
    double_sided: bool = False
    lighting: bool = True
