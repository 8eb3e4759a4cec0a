"""Which Gazebo's look a world is drawn in, and the materials that gz-sim gives to what has none."""

from bandstand.geometry.material import Material
from bandstand.geometry.mesh import TriangleMesh
from bandstand.render.surfaces import material_of
from bandstand.scene.dialect import Gazebo, shown_gazebo
from bandstand.scene.layout import Layout
from bandstand.scene.model import VisualDescription
from bandstand.scene.shapes import Mesh

_WHITE = (1.0, 1.0, 1.0, 1.0)
_BARE_SHAPE = Material(diffuse=(0.7, 0.7, 0.7, 1.0), specular=_WHITE, roughness=0.2, metalness=1.0)
_BARE_MESH = Material(specular=(0.2, 0.2, 0.2, 1.0), emissive=_WHITE)


def look_of(layout: Layout) -> Gazebo:
    """Return the Gazebo that a world was written for. With no sign of either, as when Python built it, Classic."""
    world = layout.world
    own = shown_gazebo(layout, "")
    if world.gazebo or own == "gz-sim":
        return own or "Classic"
    visuals = (visual for placed in layout.links for visual in placed.link.visuals)
    if any(visual.material and visual.material.images.keys() - {"texture"} for visual in visuals):
        return "gz-sim"
    return "gz-sim" if any(shown_gazebo(layout, model.name) == "gz-sim" for model in world.models) else "Classic"


def material_in_gz_sim(visual: VisualDescription, part: TriangleMesh) -> Material:
    """Return the material of a part of a visual in gz-sim: with none, a shape is dark metal and a mesh glows white."""
    if visual.material or part.material:
        return material_of(visual, part)
    return _BARE_MESH if isinstance(visual.shape, Mesh) else _BARE_SHAPE
