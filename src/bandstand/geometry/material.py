"""`Material`: the colours, the finish and the images of a surface."""

from dataclasses import dataclass
from pathlib import Path

Color = tuple[float, float, float, float]
"""Red, green, blue and opacity, each from 0 to 1."""

Picture = Path | bytes
"""An image file, or the contents of one that a mesh embeds."""

MAPS = ("texture", "normal_map", "roughness_map", "metalness_map", "emissive_map", "light_map", "environment_map")
"""The fields of a `Material` that hold images."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Material:
    """What both Gazebos know of a surface.

    Classic's look uses the Phong colours, `shininess` and `texture`. gz-sim's is physically based: `diffuse` times
    `texture` is the albedo, and it uses all the rest but `ambient` and `shininess`.
    """

    name: str = ""
    ambient: Color = (1.0, 1.0, 1.0, 1.0)
    diffuse: Color = (1.0, 1.0, 1.0, 1.0)
    specular: Color = (0.0, 0.0, 0.0, 1.0)
    emissive: Color = (0.0, 0.0, 0.0, 1.0)
    shininess: float = 0.0
    texture: Picture | None = None
    """It multiplies the ambient and diffuse colours."""
    texture_repeat: tuple[float, float] = (1.0, 1.0)
    """How many times each image fits into one unit of texture coordinates."""
    double_sided: bool = False
    lighting: bool = True

    roughness: float = 0.5
    metalness: float = 0.0
    specular_weight: float | None = None
    """What scales physically based highlights and reflections, where that is not `specular`."""
    alpha_cutoff: float | None = None
    """The texture is a hole where its alpha is below this, and opaque elsewhere. With None, alpha is its opacity."""
    normal_map: Picture | None = None
    """In tangent space: red along u, and green towards the top of the image."""
    roughness_map: Picture | None = None
    """Its red multiplies `roughness`, or its green if it is the `metalness_map` too, as glTF packs them."""
    metalness_map: Picture | None = None
    """Its red multiplies `metalness`, or its blue if it is the `roughness_map` too."""
    emissive_map: Picture | None = None
    """It multiplies `emissive`, or stands alone if that is black."""
    light_map: Picture | None = None
    """Ambient light that is baked for this surface."""
    light_map_uv_set: int = 0
    """Above 0, the light map takes a mesh's `second_uv`."""
    environment_map: Picture | None = None
    """What the surface reflects: a cube map, or a panorama."""

    @property
    def images(self) -> dict[str, Picture]:
        """Each image that it has, by the name of its field."""
        return {name: image for name in MAPS if (image := getattr(self, name))}
