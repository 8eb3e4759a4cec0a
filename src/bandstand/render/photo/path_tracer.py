"""The path tracer: a renderer that can also take photographs, with bounced light and soft shadows."""

from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Pose, Vector
from bandstand.render import textures
from bandstand.render.photo import planes
from bandstand.render.photo.denoising import denoised
from bandstand.render.photo.developing import developed, metered
from bandstand.render.photo.environment import disc_of, even_sky, mapped_sky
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
from bandstand.render.sky import drawn_sky
from bandstand.render.surfaces import ALL_FLAGS
from bandstand.render.tables import Haze
from bandstand.render.transforms import ORIGIN
from bandstand.scene.dialect import Gazebo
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
    world: tuple[Surfaces, Lamps, Sky, Vector, Haze, NDArray[np.float32]]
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
        return np.asarray(np.maximum(total, 0) / photo.samples, np.float32)

    @cached_property
    def _tree(self) -> WorldTree:
        return WorldTree(self._layout, self._draw_list)

    def _shot(self, pose: Pose, camera: Pinhole, photo: Photo, seed: int, mask: int) -> _Shot:
        shading, ambience = self._shading.tables(), self.ambience
        materials = linear_materials(shading.materials, ambience.ambient, physical=shading.physical)
        frames = self._draw_list.scene.frames
        surfaces = Surfaces(frames, materials, shading.attributes, shading.levels, shading.texels)

        def as_light(color: Any, factor: float = 1.0) -> Vector:
            values = np.maximum(color[:3], 0.0)
            red, green, blue = (values * factor if shading.physical else textures.linear(values)).tolist()
            return red, green, blue

        x, y, z = origin = np.round(pose.position / _GRID) * _GRID
        light_frames = shading.light_frames.copy()
        light_frames[:, ORIGIN:] -= origin
        lamps = Lamps(shading.lights, light_frames, np.tan(photo.sun_size / 2), photo.lamp_size / 2)
        ambient, haze = as_light(ambience.ambient, 1 / np.pi), shading.haze._replace(color=as_light(shading.haze.color))
        if photo.environment:
            sky = mapped_sky(Path(photo.environment))
        else:
            sky = even_sky(ambient, _sky_disc(self._shading.look) if ambience.sky else as_light(ambience.background))

        limits = float(camera.near), min(float(camera.far), FAR), 1 / camera.fx
        rays = tuple((pose.position - origin).tolist()), _rays_of(pose, camera), *limits
        world = surfaces, lamps, sky, ambient, haze, _reflectances()
        return _Shot(photo, camera, rays, self._tree.around((x, y, z)), world, self._sides(mask), seed)

    def _sides(self, mask: int) -> NDArray[np.int32]:
        draw_list, submeshes = self._draw_list, self._draw_list.records
        met = np.where(
            submeshes["flags"] & (mask & ALL_FLAGS), FRONT | BACK | TRANSLUCENT * submeshes["translucent"], 0
        )
        casting = np.array([visual.cast_shadows for visual in draw_list.visuals], bool)[draw_list.visual_of[1:]]
        # The camera sees only the fronts of one-sided surfaces, and so does a light, from the other end of its ray.
        seen, shading = (np.where(submeshes["two_sided"], met, met & ~side) for side in (BACK, FRONT))
        return np.array([seen, met, shading * casting], np.int32)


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
    intrinsics = np.array([[camera.fx, camera.skew, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    return tuple((x, y, z) for x, y, z in (np.linalg.inv(intrinsics).T @ [-left, -up, ahead]).tolist())


@cache
def _sky_disc(look: Gazebo) -> NDArray[np.float32]:
    return disc_of(textures.mip_map(drawn_sky(look)))


@cache
def _reflectances() -> NDArray[np.float32]:
    table = np.empty((TABLE_SIDE, TABLE_SIDE, 2), np.float32)
    tabulate(table)
    return table


def _trace(shot: _Shot, film: NDArray[np.float32], first: int) -> None:
    """Follow all the paths of one batch of pixels."""
    photo, camera, (surfaces, lamps, sky, *_) = shot.photo, shot.camera, shot.world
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
    spaced = np.sum([(bits >> bit & 1) << 2 * bit for bit in range(_TILE_BITS)], axis=0)
    place = spaced[columns % len(bits)] + 2 * spaced[rows % len(bits)]
    marks[planes.PLACE_IN_SEQUENCE :][: planes.PLANE] = place << (samples - 1).bit_length()
    tile = (rows >> _TILE_BITS) * 1031 + (columns >> _TILE_BITS)
    marks[planes.TILE_KEY :][: planes.PLANE] = (tile + seed % 2**31 * 1_060_921).astype(np.int32)
