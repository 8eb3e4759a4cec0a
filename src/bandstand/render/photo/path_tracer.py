"""The path tracer: a renderer that can also take photographs, with bounced light and soft shadows."""

from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array, Pose, Vector
from bandstand.render import textures
from bandstand.render.photo import planes
from bandstand.render.photo.denoising import denoised
from bandstand.render.photo.developing import developed, metered
from bandstand.render.photo.environment import even_sky, mapped_sky
from bandstand.render.photo.linear_materials import linear_materials
from bandstand.render.photo.reflectance import TABLE_SIDE, tabulate
from bandstand.render.photo.scattering import expose, scatter, start_paths
from bandstand.render.photo.settings import Photo
from bandstand.render.photo.sources import FAR, Lamps, Sky
from bandstand.render.photo.traversal import BACK, FRONT, STACK_SIZE, TRANSLUCENT, Surfaces, add_unblocked, find_hits
from bandstand.render.photo.world_tree import WideTree, WorldTree
from bandstand.render.pinhole import Pinhole
from bandstand.render.renderer import Images, Renderer
from bandstand.render.simd import WIDTH
from bandstand.render.surfaces import ALL_FLAGS
from bandstand.render.transforms import ORIGIN
from bandstand.support.errors import InputError
from bandstand.support.threads import in_turns

MOST_PIXELS = 2**24
"""The film and the denoiser take some 200 bytes for each."""
_GRID = 256.0
"""Coordinates count from the multiple of so many metres that is nearest to the camera, to keep their precision."""
_BOUNCING = 2
"""One path in so many goes on from the first surface. Bounced light is smooth, and needs fewer than edges do."""
_TILE_BITS = 4


class _Shot(NamedTuple):
    """All that the kernels read for one picture."""

    photo: Photo
    camera: Pinhole
    rays: tuple[Any, ...]
    tree: WideTree
    world: tuple[Surfaces, Lamps, Sky, Vector, NDArray[np.float32]]
    sides: NDArray[np.int32]
    """For camera rays, bounced rays and shadow rays: how they meet each submesh."""
    seed: int


class PathTracer(Renderer):
    """A renderer whose colour may be path-traced. No picture depends on the number of threads."""

    def light(
        self, world_from_camera: Pose, camera: Pinhole, photo: Photo, *, seed: int = 0, visibility_mask: int = ALL_FLAGS
    ) -> NDArray[np.float32]:
        """Return 3×height×width of linear light, where 1 is a white surface that faces a light of strength 1."""
        pixels = camera.width * camera.height
        if pixels > MOST_PIXELS:
            raise InputError(f"a photograph has {MOST_PIXELS:,} pixels at most, not {camera.width}×{camera.height}.")
        shot = self._shot(world_from_camera, camera, photo, seed, visibility_mask)
        film = np.zeros((planes.FILM_PLANES, pixels + WIDTH), np.float32)
        in_turns(partial(_trace, shot, film), range(0, pixels, planes.BATCH), self._threads)
        sums = film[:, :pixels].reshape(-1, camera.height, camera.width)
        if photo.denoise:
            total = denoised(sums, self._threads)
        else:
            bounced = sums[planes.FILM_BOUNCED :][:3] * np.float32(photo.samples / -(-photo.samples // _BOUNCING))
            total = sums[planes.FILM_SEEN :][:3] + sums[planes.FILM_DIRECT :][:3] + bounced
        return np.maximum(total, 0) / np.float32(photo.samples)

    @cached_property
    def _tree(self) -> WorldTree:
        return WorldTree(self._layout, self._draw_list)

    def _shot(self, pose: Pose, camera: Pinhole, photo: Photo, seed: int, mask: int) -> _Shot:
        draw_list, shading = self._draw_list, self._shading.tables()
        materials = linear_materials(shading.materials, self.ambience.ambient, physical=shading.physical)
        surfaces = Surfaces(draw_list.scene.frames, materials, shading.attributes, shading.levels, shading.texels)
        physical = shading.physical

        def as_light(color: Any) -> Array:
            return np.array(color[:3]) if physical else textures.linear(np.maximum(color[:3], 0.0))

        origin = np.round(pose.position / _GRID) * _GRID
        records, frames = shading.lights.copy(), shading.light_frames.copy()
        frames[:, ORIGIN:] -= origin
        lamps = Lamps(records, frames, np.tan(photo.sun_size / 2), photo.lamp_size / 2)
        ambient = as_light(self.ambience.ambient) / (np.pi if physical else 1)
        sky = (
            mapped_sky(Path(photo.environment))
            if photo.environment
            else even_sky(ambient, as_light(self.ambience.background))
        )
        red, green, blue = ambient.tolist()

        submeshes, visuals = draw_list.records, draw_list.visual_of[1:]
        met = np.where(
            submeshes["flags"] & (mask & ALL_FLAGS), FRONT | BACK | TRANSLUCENT * submeshes["translucent"], 0
        )
        casting = np.array([visual.cast_shadows for visual in draw_list.visuals], bool)[visuals]
        # The camera sees only the fronts of one-sided surfaces, and so does a light, from the other end of its ray.
        seen, shading_sides = (np.where(submeshes["two_sided"], met, met & ~side) for side in (BACK, FRONT))
        sides = np.array([seen, met, shading_sides * casting], np.int32)
        near, far, x_y_z = float(camera.near), min(float(camera.far), FAR), tuple(origin.tolist())
        rays = tuple((pose.position - origin).tolist()), _rays_of(pose, camera), near, far, 1 / camera.fx
        world = surfaces, lamps, sky, (red, green, blue), _reflectances()
        return _Shot(photo, camera, rays, self._tree.around(x_y_z), world, sides, seed)


class Photographer:
    """Takes one picture, through a lens that may need several views, where a `Renderer` would draw it.

    Depth and visuals are the renderer's own. The first view is metered for all.
    """

    def __init__(self, tracer: PathTracer, photo: Photo, seed: int = 0) -> None:
        self._tracer, self._photo, self._seed = tracer, photo, seed

    def render(
        self,
        world_from_camera: Pose,
        camera: Pinhole,
        *,
        color: bool = False,
        depth: bool = False,
        visuals: bool = False,
        visibility_mask: int = ALL_FLAGS,
        **_: object,
    ) -> Images:
        """Do as `Renderer.render` does."""
        images, view = Images(None, None, None), (world_from_camera, camera)
        if depth or visuals:
            images = self._tracer.render(*view, depth=depth, visuals=visuals, visibility_mask=visibility_mask)
        if not color:
            return images
        light = self._tracer.light(*view, self._photo, seed=self._seed, visibility_mask=visibility_mask)
        stops = metered(light) if self._photo.exposure is None else self._photo.exposure
        self._photo = replace(self._photo, exposure=stops)
        return images._replace(color=developed(light, stops))


def _rays_of(world_from_camera: Pose, camera: Pinhole) -> tuple[Vector, ...]:
    """Return three vectors. The ray through a pixel, 1 m deep, is column × the first + row × the second + the third."""
    ahead, left, up = world_from_camera.rotation.T
    intrinsics = [[camera.fx, camera.skew, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]]
    return tuple((x, y, z) for x, y, z in (np.linalg.inv(intrinsics).T @ [-left, -up, ahead]).tolist())


@cache
def _reflectances() -> NDArray[np.float32]:
    table = np.empty((TABLE_SIDE, TABLE_SIDE, 2), np.float32)
    tabulate(table)
    return table


def _trace(shot: _Shot, film: NDArray[np.float32], first: int) -> None:
    """Follow all the paths of one batch of pixels."""
    photo, camera, (surfaces, lamps, sky, _, _) = shot.photo, shot.camera, shot.world
    seen, others, shading = shot.sides
    count = min(planes.BATCH, camera.width * camera.height - first)
    paths, marks = np.zeros(planes.PATHS_SIZE, np.float32), np.zeros(planes.MARKS_SIZE, np.int32)
    stacks = np.empty(STACK_SIZE, np.int32), np.empty(STACK_SIZE, np.float32)
    rows, columns = np.divmod(np.arange(first, first + planes.PLANE), camera.width)
    _number_pixels(marks, rows, columns, photo.samples, shot.seed)
    pixels, count = (columns.astype(np.float32), rows.astype(np.float32)), -(-count // WIDTH) * WIDTH
    for sample in range(photo.samples):
        start_paths(shot.rays, pixels, paths, count, sample, photo.samples)
        bouncing = sample % _BOUNCING == 0
        for bounce in range(photo.bounces + 1 if bouncing else 1):
            met = find_hits(shot.tree, surfaces, others if bounce else seen, paths, marks, count, stacks)
            last, total = bounce == photo.bounces, planes.BOUNCED if bounce else planes.DIRECT
            scatter(shot.world, paths, marks, count, sample, bounce, last)
            if not met:
                break
            if len(lamps.records):
                add_unblocked(shot.tree, surfaces, shading, paths, (planes.TO_LIGHT, total), count, stacks)
            if len(sky.choices) and not last:
                add_unblocked(shot.tree, surfaces, others, paths, (planes.TO_SKY, total), count, stacks)
        expose(paths, film, first, count, bouncing)


def _number_pixels(marks: NDArray[np.int32], rows: Any, columns: Any, samples: int, seed: int) -> None:
    """Give each pixel its tile's key, and its place in the tile along Morton's curve, on which neighbours lie near."""
    bits = np.arange(2**_TILE_BITS)
    spaced = sum((bits >> bit & 1) << 2 * bit for bit in range(_TILE_BITS))
    place = spaced[columns % len(bits)] + 2 * spaced[rows % len(bits)]
    marks[planes.PLACE_IN_SEQUENCE :][: planes.PLANE] = place << (samples - 1).bit_length()
    tile = (rows >> _TILE_BITS) * 1031 + (columns >> _TILE_BITS)
    marks[planes.TILE_KEY :][: planes.PLANE] = (tile + seed % 2**31 * 1_060_921).astype(np.int32)
