"""The kernels that start a batch's paths at the camera, shade each hit and send them on, and put them on the film."""

from math import pi
from typing import Any

from bandstand.render.material_columns import CLEARANCE, MATERIAL_SIZE
from bandstand.render.painting import clearness_at
from bandstand.render.photo.planes import (
    ALBEDO,
    BOUNCED,
    DENSITY,
    DIRECT,
    DIRECTION,
    FILM_BOUNCED,
    FILM_DIRECT,
    FLAT,
    HITS,
    NORMAL,
    ORIGIN,
    PLANE,
    POSITION,
    REACH,
    SEEN,
    SHADOW_DIRECTION,
    SHADOW_LIGHT,
    SHADOW_REACH,
    SUBMESH,
    SUM_OF_ALBEDO,
    SUM_OF_LIGHT,
    SUM_OF_RATIOS,
    SUM_OF_SQUARES,
    THRESHOLD,
    THROUGHPUT,
    TO_LIGHT,
    TO_SKY,
    WIDTH_OF_CONE,
    luminance,
    random_pair,
    read,
    write,
)
from bandstand.render.photo.reflectance import drawn_direction, finish_of, reflected
from bandstand.render.photo.sources import FAR, axes_round, backdrop_at, drawn_lamp, drawn_sky, light_from, sky_density
from bandstand.render.photo.surface_maps import material_at
from bandstand.render.simd import (
    WIDTH,
    Floats,
    Mask,
    absolute,
    bits,
    floats,
    floor,
    gather,
    load,
    maximum,
    minimum,
    sqrt,
    store,
    where,
)
from bandstand.render.tables import CLEAR
from bandstand.render.vectors import (
    Triple,
    dot,
    either,
    minus,
    normalised,
    plus,
    product,
    taxicab,
    times,
    transposed,
    turned,
)
from bandstand.support.jit import inlined, lean_kernel

DARKEST = 0.004
"""Added to an albedo before light is divided by it."""
_BLACK = (0.0, 0.0, 0.0)
_USES = 4
"""The pairs of random numbers for each bounce."""
_SPREAD_OF_BOUNCE = 0.1
"""The angle, in radians, over which a ray that has bounced blurs the textures that it meets."""
_FAINT = 0.6
"""A path that carries less than this ends by chance, and counts for more if it does not."""


@lean_kernel
def start_paths(camera: Any, pixels: Any, paths: Any, count: int, sample: int, samples: int) -> None:
    """Send a ray through a point of each pixel. `pixels` are the batch's columns and rows."""
    eye, (along_row, along_column, first_ray), near, far, pixel_angle = camera
    for slot in range(0, count, WIDTH):
        # All pixels have the same pattern of points, so that straight edges come out straight.
        u, v = (sample + 0.5) / samples, (sample * 0.618034 + 0.073) % 1
        x, y = load(pixels[0], slot) + (u - 0.5), load(pixels[1], slot) + (v - 0.5 if samples > 1 else 0.0)
        ray = plus(plus(times(along_row, x), times(along_column, y)), first_ray)
        length = sqrt(dot(ray, ray))
        write(paths, ORIGIN + slot, plus(eye, times(ray, near)))
        write(paths, DIRECTION + slot, times(ray, 1.0 / length))
        store(paths, REACH + slot, minimum(length * (far - near), FAR))
        store(paths, THRESHOLD + slot, (sample * 3 % samples + 0.5) / samples if samples % 3 else u)
        store(paths, WIDTH_OF_CONE + slot, pixel_angle)
        write(paths, THROUGHPUT + slot, (1.0, 1.0, 1.0))
        for plane in range(SEEN, BOUNCED + 3 * PLANE, PLANE):
            store(paths, plane + slot, 0.0)


@lean_kernel
def scatter(world: Any, paths: Any, marks: Any, count: int, sample: int, bounce: int, last: bool) -> None:
    """Add the light that each path has come to, prepare its shadow rays, and choose where it goes next.

    After the `last` bounce, the ambient light stands for all that further ones would bring.
    """
    surfaces, lamps, sky, ambient, haze, table = world
    found = BOUNCED if bounce else SEEN
    for slot in range(0, count, WIDTH):
        reach, submesh = load(paths, REACH + slot), load(marks, SUBMESH + slot)
        heading, carried, hit = read(paths, DIRECTION + slot), read(paths, THROUGHPUT + slot), submesh >= 0
        store(paths, TO_LIGHT + SHADOW_REACH + slot, 0.0)
        store(paths, TO_SKY + SHADOW_REACH + slot, 0.0)
        store(paths, REACH + slot, 0.0)
        escaped = (reach > 0.0) & ~hit
        if bits(escaped):
            light = light_from(sky, heading) if bounce else backdrop_at(sky, heading)
            if bounce and len(sky.choices):
                light = times(light, _share(load(paths, DENSITY + slot), sky_density(sky, heading)))
            _add(paths, found + slot, escaped, product(carried, light))
        if not bits(hit):
            continue

        submesh, reach = maximum(submesh, 0), where(hit, reach, 0.0)
        flat, view = either(hit, read(paths, FLAT + slot), (0.0, 0.0, 1.0)), times(heading, -1.0)
        if bounce == 0 and haze.kind != CLEAR:
            clearness = clearness_at(haze, reach)
            _add(paths, SEEN + slot, hit, times(haze.color, 1.0 - clearness))
            carried = times(carried, clearness)
        cone = load(paths, WIDTH_OF_CONE + slot) * reach
        footprint = cone * cone / sqrt(maximum(absolute(dot(view, flat)), 1e-3))
        color, tint, emission, roughness, metalness, normal = material_at(surfaces, paths, slot, submesh, footprint)
        _add(paths, found + slot, hit, product(carried, emission))
        normal = either(hit & (dot(normal, normal) > 0.5), normal, flat)
        normal = normalised(plus(normal, times(view, maximum(0.02 - dot(normal, view), 0.0))))
        axes = axes_round(normal)
        x, y, z = turned(axes, view)
        finish = finish_of(color, tint, roughness, metalness, (x, y, minimum(maximum(z, 0.01), 1.0)), table)

        point = plus(read(paths, ORIGIN + slot), times(heading, reach))
        if bounce == 0:
            _add(paths, ALBEDO + slot, hit, plus(finish.albedo, (DARKEST, DARKEST, DARKEST)))
            _add(paths, NORMAL + slot, hit, normal)
            _add(paths, POSITION + slot, hit, point)
        # The next rays start clear of rounding, and of the facets that stand for a round surface.
        clearance = (
            1e-4
            + 2e-5 * (taxicab(point) + reach)
            + 0.5 * gather(surfaces.materials, submesh * MATERIAL_SIZE + CLEARANCE)
        )
        write(paths, ORIGIN + slot, plus(point, times(flat, clearance)))

        use = _USES * bounce
        which_lamp, which_layer = random_pair(marks, slot, sample, use)
        if len(lamps.records):
            u, v = random_pair(marks, slot, sample, use + 1)
            towards, distance, light = drawn_lamp(lamps, point, normal, which_lamp, u, v)
            light = times(product(light, reflected(finish, turned(axes, towards))[0]), pi)
            _aim(paths, TO_LIGHT + slot, hit, towards, distance, product(carried, light))
        if last:
            _add(paths, BOUNCED + slot, hit, product(product(carried, finish.albedo), ambient))
            continue
        which_cell, survival = random_pair(marks, slot, sample, use + 2)
        u, v = random_pair(marks, slot, sample, use + 3)
        if len(sky.choices):
            towards, density = drawn_sky(sky, which_cell, which_lamp, which_layer)
            share, rival = reflected(finish, turned(axes, towards))
            light = times(product(light_from(sky, towards), share), _share(density, rival) / density)
            _aim(paths, TO_SKY + slot, hit & (density > 0.0), towards, floats(FAR), product(carried, light))

        onwards = drawn_direction(finish, which_layer, u, v)
        share, density = reflected(finish, onwards)
        carried = times(product(carried, share), 1.0 / density)
        chance = minimum(maximum(carried[0], maximum(carried[1], carried[2])) * (1 / _FAINT), 1.0)
        chance = chance if bounce else where(chance > 0.0, 1.0, 0.0)
        goes_on = hit & (density > 0.0) & (survival < chance)
        onwards = turned(transposed(axes), onwards)
        # A smooth normal may send a ray into the flat surface, which mirrors it.
        write(paths, DIRECTION + slot, minus(onwards, times(flat, 2.0 * minimum(dot(onwards, flat), 0.0))))
        write(paths, THROUGHPUT + slot, either(goes_on, times(carried, 1.0 / chance), _BLACK))
        store(paths, REACH + slot, where(goes_on, FAR, 0.0))
        store(paths, DENSITY + slot, density)
        store(paths, THRESHOLD + slot, survival * 64.0 - floor(survival * 64.0))
        store(paths, WIDTH_OF_CONE + slot, minimum(finish.spread, _SPREAD_OF_BOUNCE))


@inlined
def _share(density: Floats, rival: Floats) -> Floats:
    """Return how much of some light counts when two ways of drawing directions could find it: the power heuristic."""
    ratio = rival / density
    return 1.0 / (1.0 + ratio * ratio)


@inlined
def _add(paths: Any, start: int, mask: Mask, vector: Triple) -> None:
    write(paths, start, plus(read(paths, start), either(mask, vector, _BLACK)))


@inlined
def _aim(paths: Any, start: int, mask: Mask, direction: Triple, reach: Floats, light: Triple) -> None:
    """Prepare shadow rays, for those of the paths that would get any light."""
    write(paths, start + SHADOW_DIRECTION, direction)
    write(paths, start + SHADOW_LIGHT, light)
    store(paths, start + SHADOW_REACH, where(mask & (luminance(light) > 0.0), reach, 0.0))


@lean_kernel
def expose(paths: Any, film: Any, first: int, count: int, bounced: bool) -> None:
    """Add what a batch's paths have brought to the film, from the pixel `first` on. Not all have `bounced`."""
    size = film.shape[1]
    for slot in range(0, count, WIDTH):
        pixel, albedo = first + slot, read(paths, ALBEDO + slot)
        hit = albedo[0] > 0.0
        for plane in range(FILM_DIRECT):
            _develop(film, plane * size + pixel, load(paths, SEEN + plane * PLANE + slot))
        for kind in range(1 + bounced):
            start = (FILM_BOUNCED if kind else FILM_DIRECT) * size + pixel
            light = read(paths, (BOUNCED if kind else DIRECT) + slot)
            ratio = where(hit, luminance(light) / luminance(albedo), 0.0)
            for color in range(3):
                _develop(film, start + (SUM_OF_LIGHT + color) * size, light[color])
                _develop(film, start + (SUM_OF_ALBEDO + color) * size, albedo[color])
            _develop(film, start + HITS * size, where(hit, 1.0, 0.0))
            _develop(film, start + SUM_OF_RATIOS * size, ratio)
            _develop(film, start + SUM_OF_SQUARES * size, ratio * ratio)


@inlined
def _develop(film: Any, start: int, values: Floats) -> None:
    store(film, start, load(film, start) + values)
