"""gz-sim's way to reflect light: the metallic workflow and the default BRDF of Ogre-Next, in linear light.

With the halfway vector h, and α the square of the roughness r, a light of strength E gives

    E (n·l) [albedo (1 − metalness) × Disney's diffuse term × (1 − max F) + specular × π D V F]

D is the GGX distribution, V Smith's height-correlated visibility, and F Schlick's Fresnel term, which head on is 0.03
for a dielectric and the albedo for a metal. The diffuse term is scaled by 1 / 1.51 at full roughness, as in Frostbite.
"""

import numpy as np

from bandstand.render.lighting import add_to, light_colors
from bandstand.render.material_columns import (
    ALBEDO_MAP,
    DIFFUSE,
    EMISSIVE,
    EMISSIVE_MAP,
    ENVIRONMENT_MAP,
    FIRST_LEVELS,
    GLOW,
    LIGHT_MAP,
    MAP_COUNT,
    METALNESS,
    METALNESS_MAP,
    NORMAL_MAP,
    ROUGHNESS,
    ROUGHNESS_MAP,
    SPECULAR,
)
from bandstand.render.sampling import in_surroundings, texels_at
from bandstand.render.simd import WIDTH, Floats, Integers, bits, floats, load, maximum, sqrt, store, where
from bandstand.render.srgb import channel, linear_color
from bandstand.render.tables import (
    BITANGENT,
    GLOSS,
    HEAD_ON,
    LIT,
    METAL,
    NORMAL,
    OUTWARDS,
    PLANE,
    POSITION,
    ROUGH,
    SECOND_COORDINATES,
    STRENGTH,
    TANGENT,
    THIRD_COORDINATES,
    TOWARDS,
    Canvas,
    ShadingTables,
)
from bandstand.render.vectors import (
    Triple,
    cross,
    dot,
    load_triple,
    minus,
    normalised,
    plus,
    product,
    share_of,
    spread,
    store_triple,
    times,
    triple,
)
from bandstand.support.jit import inlined

IRRADIANCE = MAP_COUNT
"""The plane of texels that holds the environment map's light from all round a normal."""
_DIELECTRIC = 0.03
_BLURRIEST = 7.0
"""The level of an environment map that stands for a whole hemisphere."""


@inlined
def has_map(shading: ShadingTables, material: int, number: int) -> bool:
    """Tell whether a material has one of the maps."""
    return bool(shading.materials[np.uint64(material), np.uint64(FIRST_LEVELS + number)] > 0)


@inlined
def prepare(shading: ShadingTables, canvas: Canvas, material: int, count: int) -> None:
    """Apply a material's maps to a batch, and start its diffuse and specular light with what needs no lamp."""
    scratch, materials, row = canvas.scratch, shading.materials, np.uint64(material)
    packed = int(materials[row, FIRST_LEVELS + ROUGHNESS_MAP] == materials[row, FIRST_LEVELS + METALNESS_MAP])
    for slot in range(0, WIDTH * count, WIDTH):
        roughness, metalness = floats(materials[row, ROUGHNESS]), floats(materials[row, METALNESS])
        albedo, emissive = spread(triple(materials, row, DIFFUSE)), spread(triple(materials, row, EMISSIVE))
        lit, normal = spread(triple(materials, row, GLOW)), load_triple(scratch, NORMAL + slot, PLANE)
        if has_map(shading, material, NORMAL_MAP):
            tangents = load_triple(scratch, TANGENT + slot, PLANE), load_triple(scratch, BITANGENT + slot, PLANE)
            normal = _bent(normal, tangents, texels_at(canvas, NORMAL_MAP, slot))
            store_triple(scratch, NORMAL + slot, PLANE, normal)
        if has_map(shading, material, ROUGHNESS_MAP):
            roughness *= channel(texels_at(canvas, ROUGHNESS_MAP, slot), packed)
        if has_map(shading, material, METALNESS_MAP):
            metalness *= channel(texels_at(canvas, METALNESS_MAP, slot), 2 * packed)
        if has_map(shading, material, EMISSIVE_MAP):
            emissive = product(emissive, linear_color(texels_at(canvas, EMISSIVE_MAP, slot)))
        if has_map(shading, material, LIGHT_MAP):
            lit = plus(lit, product(times(albedo, 1 / np.pi), linear_color(texels_at(canvas, LIGHT_MAP, slot))))
        if materials[row, METALNESS] > 0 and has_map(shading, material, ALBEDO_MAP):
            albedo = product(albedo, linear_color(texels_at(canvas, ALBEDO_MAP, slot)))

        outwards, plain = times(normalised(load_triple(scratch, POSITION + slot, PLANE)), -1.0), 1.0 - metalness
        store_triple(scratch, OUTWARDS + slot, PLANE, outwards)
        store_triple(scratch, HEAD_ON + slot, PLANE, plus(times(albedo, metalness), _grey(_DIELECTRIC * plain)))
        store(scratch, ROUGH + slot, roughness)
        store(scratch, METAL + slot, metalness)
        store_triple(scratch, LIT + slot, PLANE, times(lit, plain))
        store_triple(scratch, GLOSS + slot, PLANE, emissive)
        if has_map(shading, material, ENVIRONMENT_MAP):
            mirrored = minus(times(normal, 2.0 * dot(normal, outwards)), outwards)
            store_triple(scratch, SECOND_COORDINATES + slot, PLANE, in_surroundings(mirrored, _BLURRIEST * roughness))
            store_triple(scratch, THIRD_COORDINATES + slot, PLANE, in_surroundings(normal, floats(_BLURRIEST)))


@inlined
def _grey(value: Floats) -> Triple:
    return value, value, value


@inlined
def _bent(normal: Triple, tangents: tuple[Triple, Triple], texels: Integers) -> Triple:
    """Return the normal that a normal map's red and green give. Its blue follows from them."""
    along = normalised(minus(tangents[0], times(normal, dot(normal, tangents[0]))))
    up, x, y = cross(normal, along), 2.0 * channel(texels, 0) - 1.0, 2.0 * channel(texels, 1) - 1.0
    y = where(dot(up, tangents[1]) < 0.0, -y, y)
    return normalised(
        plus(plus(times(along, x), times(up, y)), times(normal, sqrt(maximum(1.0 - x * x - y * y, 1e-6))))
    )


@inlined
def _grazing(cosine: Floats) -> Floats:
    """Return (1 − cosine)⁵."""
    square = (1.0 - cosine) * (1.0 - cosine)
    return square * square * (1.0 - cosine)


@inlined
def _greatest(color: Triple) -> Floats:
    return maximum(color[0], maximum(color[1], color[2]))


@inlined
def shine_physically(shading: ShadingTables, canvas: Canvas, material: int, index: int, count: int) -> None:
    """Add what one light gives to the planes of diffuse and specular light."""
    scratch, (color, gloss) = canvas.scratch, light_colors(shading, material, index)
    glossy = max(gloss) > 0
    for slot in range(0, WIDTH * count, WIDTH):
        strength = load(scratch, STRENGTH + slot)
        if not bits(strength > 0.0):
            continue
        normal, towards = load_triple(scratch, NORMAL + slot, PLANE), load_triple(scratch, TOWARDS + slot, PLANE)
        outwards, roughness = load_triple(scratch, OUTWARDS + slot, PLANE), load(scratch, ROUGH + slot)
        halfway = normalised(plus(towards, outwards))
        n_l, n_v, v_h = (
            share_of(dot(normal, towards)),
            share_of(dot(normal, outwards)),
            share_of(dot(outwards, halfway)),
        )
        edge = _grazing(v_h)
        fresnel = plus(times(load_triple(scratch, HEAD_ON + slot, PLANE), 1.0 - edge), _grey(edge))
        strength *= n_l

        rim = roughness * (0.5 + 2.0 * v_h * v_h) - 1.0
        scattered = (1.0 + rim * _grazing(n_l)) * (1.0 + rim * _grazing(n_v)) * (1.0 + (1 / 1.51 - 1) * roughness)
        scattered *= (1.0 - _greatest(fresnel)) * (1.0 - load(scratch, METAL + slot))
        add_to(scratch, LIT + slot, times(color, strength * scattered))
        if glossy:
            alpha, n_h = maximum(roughness * roughness, 0.001), share_of(dot(normal, halfway))
            squared = alpha * alpha
            lobe = (1.0 - n_h * n_h) + n_h * n_h * squared
            masking = n_l * sqrt((n_v - n_v * squared) * n_v + squared) + n_v * sqrt(
                (n_l - n_l * squared) * n_l + squared
            )
            add_to(
                scratch,
                GLOSS + slot,
                times(product(gloss, fresnel), strength * 0.5 * squared / (lobe * lobe * (masking + 1e-6))),
            )


@inlined
def mirror(shading: ShadingTables, canvas: Canvas, material: int, count: int) -> None:
    """Add the light of a material's environment map to the planes of diffuse and specular light."""
    scratch = canvas.scratch
    color, gloss = (
        times(triple(shading.materials, material, DIFFUSE), 1 / np.pi),
        triple(shading.materials, material, SPECULAR),
    )
    for slot in range(0, WIDTH * count, WIDTH):
        facing = share_of(dot(load_triple(scratch, NORMAL + slot, PLANE), load_triple(scratch, OUTWARDS + slot, PLANE)))
        red, green, blue = head_on = load_triple(scratch, HEAD_ON + slot, PLANE)
        smooth = 1.0 - load(scratch, ROUGH + slot) * load(scratch, ROUGH + slot)
        rise = maximum(smooth - red, 0.0), maximum(smooth - green, 0.0), maximum(smooth - blue, 0.0)
        fresnel = plus(head_on, times(rise, _grazing(facing)))
        scattered = (1.0 - _greatest(fresnel)) * (1.0 - load(scratch, METAL + slot))
        add_to(scratch, LIT + slot, product(times(color, scattered), linear_color(texels_at(canvas, IRRADIANCE, slot))))
        add_to(
            scratch,
            GLOSS + slot,
            product(product(gloss, fresnel), linear_color(texels_at(canvas, ENVIRONMENT_MAP, slot))),
        )
