"""The last stages of shading: lights and shadows, then materials, fog and blending.

The model is Blinn and Phong's, as OpenGL's fixed pipeline and so Gazebo Classic have it, but for each pixel:

    colour = min(1, emissive + ambient × ambience + diffuse × Σ light (n·l)) × texture
             + specular × Σ gloss (n·h)^shininess
"""

from typing import Any

import numpy as np

from bandstand.render.simd import (
    WIDTH,
    Floats,
    Mask,
    bits,
    first_lane,
    floats,
    integers,
    lane_numbers,
    load,
    maximum,
    minimum,
    sqrt,
    store,
    where,
)
from bandstand.render.simd_pow import exp2, power
from bandstand.render.tables import (
    CLEAR,
    COLUMNS,
    DIFFUSE,
    DIRECTIONAL,
    EXPONENT,
    GLOSS,
    GLOW,
    LINEAR_FOG,
    LIT,
    NORMAL,
    NOTHING,
    OPACITY,
    PLANE,
    POSITION,
    SPECULAR,
    SPOT,
    SQUARED_FOG,
    TEXEL,
    UNSHADOWED,
    Canvas,
    ShadingTables,
    SkyAndFog,
    View,
    column_at,
)
from bandstand.render.tracing import follow
from bandstand.render.transforms import ORIGIN
from bandstand.render.vectors import (
    Triple,
    dot,
    either,
    load_triple,
    minus,
    plus,
    product,
    spread,
    store_triple,
    taxicab,
    times,
    triple,
)
from bandstand.support.jit import inlined, lean_kernel

_LOG2_E = 1.442695


@lean_kernel
def cast_shadows(
    casters: Any, shading: ShadingTables, view: View, canvas: Canvas, light: int, row: int, count: int
) -> None:
    """Fill the plane that tells whether a directional light reaches each pixel, by following a ray towards it."""
    scratch, towards = canvas.scratch, spread(times(triple(shading.light_frames, light, 0), -1.0))
    for index in range(count):
        slot, place = WIDTH * index, column_at(view, row, canvas.notes[COLUMNS + index])
        position, normal = load_triple(scratch, POSITION + slot, PLANE), load_triple(scratch, NORMAL + slot, PLANE)
        far = where((dot(normal, towards) > 0.0) & (load(canvas.submeshes, place) != NOTHING), 1e7, -1.0)
        if bits(far > 0.0):
            start = plus(position, times(normal, 2e-4 + 1e-4 * taxicab(position)))  # clear of its own surface
            far = follow(casters, canvas.stack, view.eye, start, towards, 0.0, far, view.mask, True)[0]
        store(scratch, UNSHADOWED + slot, where(far > 0.0, 1.0, 0.0))


@lean_kernel
def shine(shading: ShadingTables, view: View, canvas: Canvas, index: int, shadowed: bool, count: int) -> None:
    """Add one light's Blinn–Phong terms, n·l and (n·h)^shininess, to the planes of diffuse and specular light."""
    scratch, light = canvas.scratch, shading.lights[index]
    axis = spread(times(triple(shading.light_frames, index, 0), -1.0))
    source = spread(minus(triple(shading.light_frames, index, ORIGIN), view.eye))
    color, gloss = spread((light.red, light.green, light.blue)), (light.gloss_red, light.gloss_green, light.gloss_blue)
    glossy = max(gloss) > 0
    for slot in range(0, WIDTH * count, WIDTH):
        position, normal = load_triple(scratch, POSITION + slot, PLANE), load_triple(scratch, NORMAL + slot, PLANE)
        towards, strength = axis, load(scratch, UNSHADOWED + slot) if shadowed else floats(1.0)
        if light.kind != DIRECTIONAL:
            towards, strength = _from_nearby(light, minus(source, position), axis)
        facing = dot(normal, towards)
        strength = where(facing > 0.0, strength, 0.0)
        _add(scratch, LIT + slot, times(color, strength * facing))
        exponent = load(scratch, EXPONENT + slot)
        if glossy and bits((exponent >= 0.0) & (strength > 0.0)):
            if bits(exponent > 0.0):
                halfway = minus(times(towards, sqrt(dot(position, position))), position)
                cosine = minimum(dot(normal, halfway) / sqrt(dot(halfway, halfway)), 1.0)
                strength *= power(cosine, maximum(exponent, 0.0))
            _add(scratch, GLOSS + slot, times(gloss, strength))


@inlined
def _add(scratch: Any, start: int, color: Triple) -> None:
    store_triple(scratch, start, PLANE, plus(load_triple(scratch, start, PLANE), color))


@inlined
def _from_nearby(light: Any, offset: Triple, axis: Triple) -> tuple[Triple, Floats]:
    """Return the direction to a point or spot light, and the share of it that arrives."""
    distance = sqrt(dot(offset, offset) + 1e-12)
    towards = times(offset, 1.0 / distance)
    fading = maximum(light.constant + distance * (light.linear + distance * light.quadratic), 1e-6)
    strength = where(distance <= light.range, 1.0 / fading, 0.0)
    if light.kind == SPOT:
        within = minimum((dot(towards, axis) - light.outer_cosine) * light.sharpness, 1.0)
        strength *= where(within > 0.0, power(within, floats(light.falloff)), 0.0)
    return towards, strength


@lean_kernel
def finish(shading: ShadingTables, view: View, canvas: Canvas, row: int, textured: bool, count: int) -> None:
    """Colour a batch by its materials and the fog, and blend it in behind what is painted already."""
    scratch, materials = canvas.scratch, shading.materials
    for index in range(count):
        slot, place = WIDTH * index, column_at(view, row, canvas.notes[COLUMNS + index])
        lit, gloss = load_triple(scratch, LIT + slot, PLANE), load_triple(scratch, GLOSS + slot, PLANE)
        submeshes, matt, shiny, opacity = load(canvas.submeshes, place), lit, gloss, floats(0.0)
        left = bits(submeshes != NOTHING)
        while left:  # once for each submesh that the column shows
            submesh = np.uint64(canvas.submeshes[np.uint64(place + first_lane(left))])
            here = submeshes == submesh
            left &= ~bits(here)
            matt = either(
                here, plus(product(lit, triple(materials, submesh, DIFFUSE)), triple(materials, submesh, GLOW)), matt
            )
            shiny = either(here, product(gloss, triple(materials, submesh, SPECULAR)), shiny)
            opacity = where(here, materials[submesh, OPACITY], opacity)
        matt = _clamped(matt)
        if textured:
            texel = load(canvas.notes, TEXEL + slot)
            texture = floats(texel & 255), floats(texel >> 8 & 255), floats(texel >> 16 & 255)
            matt, opacity = product(matt, times(texture, 1 / 255)), opacity * floats(texel >> 24 & 255) * (1 / 255)
        color = _clamped(plus(matt, shiny))
        if shading.sky.fog != CLEAR:
            clearness = _clearness(shading.sky, 1.0 / load(canvas.nearness, place))
            color = plus(times(color, clearness), times(shading.sky.fog_color, 1.0 - clearness))
        _blend(canvas, place, color, opacity)


@inlined
def _share(value: Floats) -> Floats:
    """Clamp to between 0 and 1. NaN gives 0."""
    return minimum(maximum(value, 0.0), 1.0)


@inlined
def _clamped(color: Triple) -> Triple:
    return _share(color[0]), _share(color[1]), _share(color[2])


@inlined
def _clearness(sky: SkyAndFog, z: Floats) -> Floats:
    thickness = (z - sky.fog_start) * sky.fog_rate
    if sky.fog == LINEAR_FOG:
        return _share(1.0 - thickness)
    return _share(exp2(-_LOG2_E * (thickness * thickness if sky.fog == SQUARED_FOG else thickness)))


@inlined
def paint_sky(sky: SkyAndFog, view: View, canvas: Canvas, row: int, column: int, empty: Mask) -> None:
    """Blend in the sky at some pixels of a column."""
    color = spread(sky.horizon)
    if sky.zenith[2] != sky.horizon[2]:
        ray = plus(times(view.rays[1], floats(lane_numbers() + row)), plus(times(view.rays[0], column), view.rays[2]))
        height = sqrt(_share(ray[2] / sqrt(dot(ray, ray))))
        color = plus(color, times(minus(sky.zenith, sky.horizon), height))
    _blend(canvas, column_at(view, row, column), color, where(empty, 1.0, 0.0))


@inlined
def _blend(canvas: Canvas, place: int, color: Triple, opacity: Floats) -> None:
    """Give a colour its share of what still shows through. The shares add up to 255, so no byte overflows."""
    before = load(canvas.colors, place)
    share = floats(before >> 24 & 255) * opacity
    red, green, blue = (
        integers(color[0] * share + 0.5),
        integers(color[1] * share + 0.5),
        integers(color[2] * share + 0.5),
    )
    store(canvas.colors, place, before + (red | green << 8 | blue << 16) - (integers(share + 0.5) << 24))
