"""Looks up the material at eight hits: its colours and its finish, with its maps applied."""

from typing import Any

from bandstand.render.material_columns import (
    ALBEDO_MAP,
    DIFFUSE,
    EMISSIVE,
    EMISSIVE_MAP,
    FIRST_LEVELS,
    FIRST_TEXEL,
    LAST_LEVELS,
    LEVEL_BIASES,
    LEVEL_SIZE,
    MATERIAL_SIZE,
    METALNESS,
    METALNESS_MAP,
    NORMAL_MAP,
    ROUGHNESS,
    ROUGHNESS_MAP,
    SPECULAR,
    TEXTURE_SIZE,
)
from bandstand.render.photo.planes import (
    ALONG_S,
    ALONG_T,
    SMOOTH,
    STRETCH,
    TEXTURE_S,
    TEXTURE_T,
    read,
)
from bandstand.render.simd import (
    Floats,
    Integers,
    bits,
    floats,
    floor,
    gather,
    integers,
    load,
    maximum,
    minimum,
    mix_halves,
    where,
)
from bandstand.render.simd_pow import log2
from bandstand.render.srgb import channel, linear_color, stored_color
from bandstand.render.vectors import Triple, either, minus, normalised, plus, product, times
from bandstand.support.jit import inlined, lean_kernel

_EVEN_BYTES = 0x00FF00FF


@inlined
def material_at(surfaces: Any, paths: Any, slot: int, submesh: Integers, footprint: Floats) -> Any:
    """Return the colour, the tint of highlights, the emission, the roughness, the metalness and the normal.

    `footprint` is the area in m² that a ray stands for, which decides how blurred a map is.
    """
    table, row = surfaces.materials, submesh * MATERIAL_SIZE
    color, tint, emission = _color(table, row + DIFFUSE), _color(table, row + SPECULAR), _color(table, row + EMISSIVE)
    roughness, metalness = gather(table, row + ROUGHNESS), gather(table, row + METALNESS)
    normal, width = normalised(read(paths, SMOOTH + slot)), gather(table, row + TEXTURE_SIZE)
    if not bits(width > 0.0):
        return color, tint, emission, roughness, metalness, normal

    texels = footprint * load(paths, STRETCH + slot) * width * gather(table, row + TEXTURE_SIZE + 1)
    s, t = load(paths, TEXTURE_S + slot), load(paths, TEXTURE_T + slot)
    place = row, maximum(s - floor(s), 0.0), maximum(t - floor(t), 0.0), 0.5 * log2(maximum(texels, 1e-9))
    color = product(color, linear_color(_texels(surfaces, place, ALBEDO_MAP)))
    emission = product(emission, linear_color(_texels(surfaces, place, EMISSIVE_MAP)))
    rough, metal = _texels(surfaces, place, ROUGHNESS_MAP), _texels(surfaces, place, METALNESS_MAP)
    packed = gather(table, row + FIRST_LEVELS + ROUGHNESS_MAP) == gather(table, row + FIRST_LEVELS + METALNESS_MAP)
    roughness *= where(packed, channel(rough, 1), channel(rough, 0))
    metalness *= where(packed, channel(metal, 2), channel(metal, 0))
    bumpy = gather(table, row + FIRST_LEVELS + NORMAL_MAP) > 0.0
    if bits(bumpy):
        x, y, z = minus(stored_color(_texels(surfaces, place, NORMAL_MAP)), (0.5, 0.5, 0.5))
        along_s, along_t = normalised(read(paths, ALONG_S + slot)), normalised(read(paths, ALONG_T + slot))
        tilted = plus(plus(times(along_s, x), times(along_t, y)), times(normal, maximum(z, 0.01)))
        normal = either(bumpy, normalised(tilted), normal)
    return color, tint, emission, roughness, metalness, normal


@inlined
def _color(table: Any, start: Integers) -> Triple:
    return gather(table, start), gather(table, start + 1), gather(table, start + 2)


@lean_kernel
def _texels(surfaces: Any, place: Any, number: int) -> Integers:
    """Blend the four nearest texels of a map, in the level at which one is about as large as the footprint."""
    (row, s, t, halvings), table = place, surfaces.materials
    first = gather(table, row + FIRST_LEVELS + number)
    if not bits(first > 0.0):
        return integers(-1)
    wanted = first + maximum(halvings + gather(table, row + LEVEL_BIASES + number), 0.0)
    level = 2 * integers(minimum(wanted, gather(table, row + LAST_LEVELS + number)))
    size = gather(surfaces.levels, level + LEVEL_SIZE)
    width = size & 0xFFFF
    (x, right), (y, up) = _between(s, width), _between(t, size >> 16)
    start = gather(surfaces.levels, level + FIRST_TEXEL) + y * (width + 1) + x
    lower = _mixed(gather(surfaces.texels, start), gather(surfaces.texels, start + 1), right)
    upper = _mixed(gather(surfaces.texels, start + width + 1), gather(surfaces.texels, start + width + 2), right)
    return _mixed(lower, upper, up)


@inlined
def _between(share: Floats, count: Integers) -> tuple[Integers, Integers]:
    """Return the texel before a place, and in both halves of an integer how many 256ths it lies towards the next."""
    place = share * floats(count) - 0.5
    before = floor(place)
    return minimum(integers(where(before < 0.0, count, before)), count - 1), integers(
        (place - before) * 256.0
    ) * 0x10001


@inlined
def _mixed(a: Integers, b: Integers, share: Integers) -> Integers:
    even = mix_halves(a & _EVEN_BYTES, b & _EVEN_BYTES, share)
    return even | mix_halves(a >> 8 & _EVEN_BYTES, b >> 8 & _EVEN_BYTES, share) << 8
