"""How much of a light arrives at each pixel of a batch, and Gazebo Classic's way to reflect it.

That is Blinn and Phong's, for each pixel, as Ogre's generated shaders have it:

    colour = (emissive + ambient × ambience + diffuse × Σ light (n·l)) × texture
             + specular × Σ gloss (n·h)^shininess
"""

from typing import Any

import numpy as np

from bandstand.render.material_columns import DIFFUSE, GLOW, SHININESS, SPECULAR
from bandstand.render.simd import WIDTH, Floats, bits, floats, load, maximum, minimum, sqrt, store, where
from bandstand.render.simd_pow import power
from bandstand.render.tables import (
    DIRECTIONAL,
    GLOSS,
    LIT,
    NORMAL,
    PLANE,
    POSITION,
    SPOT,
    STRENGTH,
    TOWARDS,
    Canvas,
    ShadingTables,
    View,
)
from bandstand.render.transforms import ORIGIN
from bandstand.render.vectors import Triple, dot, load_triple, minus, plus, product, spread, store_triple, times, triple
from bandstand.support.jit import inlined


@inlined
def illuminate(shading: ShadingTables, view: View, canvas: Canvas, index: int, count: int) -> bool:
    """Fill the planes of the direction to a light and of the share that arrives. Return whether any of it does."""
    scratch, light, reached = canvas.scratch, shading.lights[index], 0
    axis = spread(times(triple(shading.light_frames, index, 0), -1.0))
    source = spread(minus(triple(shading.light_frames, index, ORIGIN), view.eye))
    for slot in range(0, WIDTH * count, WIDTH):
        towards, strength = axis, floats(1.0)
        if light.kind != DIRECTIONAL:
            towards, strength = from_nearby(light, minus(source, load_triple(scratch, POSITION + slot, PLANE)), axis)
        strength = where(dot(load_triple(scratch, NORMAL + slot, PLANE), towards) > 0.0, strength, 0.0)
        store_triple(scratch, TOWARDS + slot, PLANE, towards)
        store(scratch, STRENGTH + slot, strength)
        reached |= bits(strength > 0.0)
    return reached != 0


@inlined
def from_nearby(light: Any, offset: Triple, axis: Triple) -> tuple[Triple, Floats]:
    """Return the direction to a point or spot light, and the share of it that arrives."""
    distance = sqrt(dot(offset, offset) + 1e-12)
    towards = times(offset, 1.0 / distance)
    fading = maximum(light.constant + distance * (light.linear + distance * light.quadratic), 1e-6)
    strength = where(distance <= light.range, (1.0 - light.waning * distance) / fading, 0.0)
    if light.kind == SPOT:
        within = minimum((dot(towards, axis) - light.outer_cosine) * light.sharpness, 1.0)
        strength *= where(within > 0.0, power(within, floats(light.falloff)), 0.0)
    return towards, strength


@inlined
def light_colors(shading: ShadingTables, material: int, index: int) -> tuple[Triple, Triple]:
    """Return a light's diffuse and specular colours, times those of a material."""
    light = shading.lights[index]
    return (
        product((light.red, light.green, light.blue), triple(shading.materials, material, DIFFUSE)),
        product((light.gloss_red, light.gloss_green, light.gloss_blue), triple(shading.materials, material, SPECULAR)),
    )


@inlined
def add_to(scratch: Any, start: int, color: Triple) -> None:
    """Add colours to three planes."""
    store_triple(scratch, start, PLANE, plus(load_triple(scratch, start, PLANE), color))


@inlined
def glow(shading: ShadingTables, canvas: Canvas, material: int, count: int) -> None:
    """Start the planes of diffuse and specular light with what a material shows under no lamp."""
    for slot in range(0, WIDTH * count, WIDTH):
        store_triple(canvas.scratch, LIT + slot, PLANE, spread(triple(shading.materials, material, GLOW)))
        store_triple(canvas.scratch, GLOSS + slot, PLANE, spread((0.0, 0.0, 0.0)))


@inlined
def shine(shading: ShadingTables, canvas: Canvas, material: int, index: int, count: int) -> None:
    """Add one light's Blinn–Phong terms, n·l and (n·h)^shininess, to the planes of diffuse and specular light."""
    scratch, (color, gloss) = canvas.scratch, light_colors(shading, material, index)
    shininess, glossy = shading.materials[np.uint64(material), SHININESS], max(gloss) > 0
    for slot in range(0, WIDTH * count, WIDTH):
        normal, towards = load_triple(scratch, NORMAL + slot, PLANE), load_triple(scratch, TOWARDS + slot, PLANE)
        strength = load(scratch, STRENGTH + slot)
        add_to(scratch, LIT + slot, times(color, strength * dot(normal, towards)))
        if glossy:
            if shininess > 0:
                position = load_triple(scratch, POSITION + slot, PLANE)
                halfway = minus(times(towards, sqrt(dot(position, position))), position)
                strength *= power(minimum(dot(normal, halfway) / sqrt(dot(halfway, halfway)), 1.0), floats(shininess))
            add_to(scratch, GLOSS + slot, times(gloss, strength))
