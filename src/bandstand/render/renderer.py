"""The renderer: a camera's colour, depth and visual-index images, drawn on the CPU."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bandstand.geometry.material import Material
from bandstand.geometry.pose import Array, Pose
from bandstand.render import tables
from bandstand.render.canvases import Easel, easel
from bandstand.render.draw_list import DrawList
from bandstand.render.framing import framing
from bandstand.render.looks import look_of
from bandstand.render.measuring import measure_tiles
from bandstand.render.pinhole import Pinhole
from bandstand.render.rasterising import project
from bandstand.render.shading import ShadingState
from bandstand.render.simd import WIDTH
from bandstand.render.surfaces import ALL_FLAGS, PlacedSurface, Surfaces, placed_surfaces
from bandstand.render.tiles import paint_tiles
from bandstand.render.transforms import checked_poses, described_poses
from bandstand.render.vectors import minus, plus, rotation, times, transposed
from bandstand.scene.layout import WORLD_INDEX, Layout, scoped
from bandstand.scene.model import LightDescription, VisualDescription
from bandstand.scene.world import Ambience
from bandstand.support.arguments import whole_number
from bandstand.support.errors import Findings, InputError
from bandstand.support.threads import share, thread_count

NO_VISUAL = tables.NOTHING
MAX_SUPERSAMPLING = 4
_PIXELS_A_THREAD = 100_000
"""Less work than depth for so many pixels is done sooner than a thread wakes. Colour is some five times the work."""
_LIGHTING_STEP = 1 / 200
"""The greatest angle, in radians, between the columns at which a smooth triangle is lit."""
_SHADOW_GRAIN = 0.7
"""The size of a shadow's texels, as a share of the distance between those columns."""
_MOST_SHADOW_TEXELS = 1_000_000
"""Supersampling refines a light's shadow to about this many texels in an image, which is a quarter of its pages."""


class Images(NamedTuple):
    """New arrays, with the top row first. What was not asked for is None."""

    color: NDArray[np.uint8] | None
    """height×width×3: red, green and blue."""
    depth: NDArray[np.float32] | None
    """height×width: metres along the optical axis, and infinity where nothing is seen."""
    visuals: NDArray[np.int32] | None
    """height×width: indices into `Renderer.visuals`, or `NO_VISUAL`."""


class PlacedVisual(NamedTuple):
    """A visual, with the index in the layout of the link that carries it."""

    name: str
    """Scoped, as in ``rover::chassis::lid``."""
    link: int
    visual: VisualDescription


class Renderer:
    """Draws a world's visuals or its collisions, with the links where the layout has them until moved.

    One renderer serves any number of cameras, and belongs to one thread. It uses up to `threads` for each image, by
    default ``BANDSTAND_THREADS`` or one for each core, and the image does not depend on how many.
    """

    def __init__(
        self,
        layout: Layout,
        findings: Findings,
        *,
        surfaces: Surfaces = "visuals",
        threads: int | None = None,
        deforming: Sequence[PlacedSurface] = (),
    ) -> None:
        self._layout, self._threads = layout, thread_count(threads)
        self._draw_list = DrawList(placed_surfaces(layout, surfaces, deforming), findings)
        look = look_of(layout) if surfaces == "visuals" else "Classic"
        self._shading = ShadingState(layout, self._draw_list, look, self._threads, findings)
        self._distances = np.empty(len(self._draw_list.parts), np.float32)
        self._easels: list[Easel] = []

        self.move(*described_poses(layout))

    @property
    def visuals(self) -> list[PlacedVisual]:
        """All visuals as they now are, link by link. With ``surfaces="collisions"``, one stands for each collision."""
        pairs = zip(self._draw_list.links, self._draw_list.visuals, strict=True)
        scopes = [*(placed.name for placed in self._layout.links), ""]  # the world's is the last
        return [PlacedVisual(scoped(scopes[link], visual.name), link, visual) for link, visual in pairs]

    @property
    def lights(self) -> Mapping[str, LightDescription]:
        """All lights as they now are. The name of one on a link is scoped."""
        return {name: light for name, (_, light) in self._shading.lights.items()}

    @property
    def ambience(self) -> Ambience:
        """The ambient light, sky, fog and shadows as they now are."""
        return self._shading.ambience

    def move(self, positions: Array, quaternions: Array) -> None:
        """Take every link's pose in the world, in the layout's order: n×3, and n×4 as w, x, y, z."""
        poses = checked_poses(positions, quaternions, len(self._layout.links))
        self._draw_list.move(*poses)
        self._shading.move(*poses)

    def set_light(self, name: str, light: LightDescription) -> None:
        """Put a light in the place of one, on the same link. A new name adds a light to the world."""
        self._shading.set_light(name, light)

    def set_material(self, index: int, material: Material | None, *, transparency: float | None = None) -> None:
        """Give one of `visuals` another material, or with None its mesh's own, and if given another transparency."""
        if not 0 <= index < len(self._draw_list.visuals):
            raise InputError(f"there is no visual {index}: the world has {len(self._draw_list.visuals)}.")
        visual = self._draw_list.visuals[index]
        transparency = visual.transparency if transparency is None else transparency
        self._shading.restyle(index, replace(visual, material=material, transparency=transparency))

    def set_ambience(self, ambience: Ambience) -> None:
        """Change the ambient light, the sky, the fog, and whether there are shadows."""
        self._shading.set_ambience(ambience)

    def prepare_color(self) -> None:
        """Read the textures, and report what is wrong with them and with the lights, before any image needs them."""
        self._shading.tables()

    def framing(
        self, camera: Pinhole, links: Iterable[int] | None = None, *, azimuth: float = -0.9, elevation: float = 0.6
    ) -> Pose:
        """Return a pose from which some links, or all, just fill a camera's image. The ground's plane does not count.

        The camera stands in the direction `azimuth` from them, anticlockwise from x, and `elevation` above the level.
        """
        points = self._draw_list.corners(range(WORLD_INDEX, len(self._layout.links)) if links is None else list(links))
        return framing(points if len(points) else np.eye(3) - 0.5, camera, azimuth, elevation)

    def centre(self, links: Iterable[int]) -> Array:
        """Return the middle of what is drawn on some links, in the world."""
        points = self._draw_list.corners(list(links))
        return (points.min(axis=0) + points.max(axis=0)) / 2 if len(points) else np.zeros(3)

    def render(
        self,
        world_from_camera: Pose,
        camera: Pinhole,
        *,
        color: bool = False,
        depth: bool = False,
        visuals: bool = False,
        antialias: bool = True,
        supersampling: int = 1,
        visibility_mask: int = ALL_FLAGS,
    ) -> Images:
        """Return the images asked for. As in SDF, the camera looks along its x axis, and z is up in the image.

        With `antialias`, edges are sampled four times in each pixel. With `supersampling`, colour is drawn that many
        times as finely and averaged. Depth and visuals are those at a pixel's centre, of the first surface that a ray
        would meet. A visual is seen if its ``visibility_flags`` share a bit with the mask.
        """
        if not (color or depth or visuals):
            raise InputError("no image was asked for. Pass color=True, depth=True or visuals=True.")
        factor = whole_number(supersampling, "supersampling", at_least=1, at_most=MAX_SUPERSAMPLING)
        images = Images(None, None, None)
        if depth or visuals:
            images = self._measure(_view(world_from_camera, camera, visibility_mask), camera, depth, visuals)
        if color:
            fine = camera.finer(factor) if factor > 1 else camera
            picture = self._paint(_view(world_from_camera, fine, visibility_mask, antialias, factor), fine)
            images = images._replace(color=np.array(Image.fromarray(picture).reduce(factor)) if factor > 1 else picture)
        return images

    def _measure(self, view: tables.View, camera: Pinhole, depth: bool, visuals: bool) -> Images:
        depths = np.empty((view.height * depth, view.width), np.float32)
        indices = np.empty((view.height * visuals, view.width), np.int32)
        job: Any = (*self._job(view), (depths, indices, self._draw_list.visual_of))
        share(lambda each: measure_tiles(each.canvas, each.depths, *job), self._easels_for(view, 1))
        return Images(None, _cropped(depths, camera) if depth else None, _cropped(indices, camera) if visuals else None)

    def _paint(self, view: tables.View, camera: Pinhole) -> NDArray[np.uint8]:
        shading = self._shading.tables(), self._shading.shadows()
        image = np.empty((view.height, view.width, 3), np.uint8)
        job: Any = (*self._job(view), image, *shading)
        share(lambda each: paint_tiles(each.canvas, each.fragments, each.thread, *job), self._easels_for(view, 5))
        return _cropped(image, camera)

    def _job(self, view: tables.View) -> tuple[Any, ...]:
        """Return a counter of tiles, the scene, the view, and the submeshes in sight from front to back."""
        project(self._draw_list.scene, view, self._distances)
        order = self._distances.argsort(kind="stable")[: np.count_nonzero(self._distances < np.inf)]
        return np.zeros(1, np.int64), self._draw_list.scene, view, order

    def _easels_for(self, view: tables.View, effort: int) -> list[Easel]:
        """Return one for each thread that is worth waking."""
        worthwhile = 1 + view.width * view.height * effort // _PIXELS_A_THREAD
        count = min(self._threads, -(-view.height // tables.TILE), worthwhile)
        width = max(view.width, len(self._easels[0].depths) // tables.TILE if self._easels else 0)
        self._easels = [each for each in self._easels if len(each.depths) >= tables.TILE * width]
        while len(self._easels) < count:
            self._easels.append(easel(len(self._easels), width, len(self._draw_list.parts)))
        return self._easels[:count]


def _cropped(image: NDArray[Any], camera: Pinhole) -> NDArray[Any]:
    return np.ascontiguousarray(image[: camera.height, : camera.width])


def _view(pose: Pose, camera: Pinhole, mask: int, antialias: bool = False, supersampling: int = 1) -> tables.View:
    ahead, left, up = transposed(rotation(*pose.wxyz))
    fx, fy, cx, cy, skew = map(float, (camera.fx, camera.fy, camera.cx, camera.cy, camera.skew))
    u = minus(times(ahead, cx), plus(times(left, fx), times(up, skew)))
    v = minus(times(ahead, cy), times(up, fy))
    along_row = times(left, -1 / fx)
    along_column = times(plus(up, times(along_row, skew)), -1 / fy)
    first_ray = minus(ahead, plus(times(along_row, cx), times(along_column, cy)))
    width, height = (-(-int(side) // WIDTH) * WIDTH for side in (camera.width, camera.height))
    limits = float(camera.near), float(camera.far), int(mask) & ALL_FLAGS
    stride = min(max(int(fx / supersampling * _LIGHTING_STEP), 1), tables.MAX_STRIDE)
    grain = _SHADOW_GRAIN * stride  # in pixels. Supersampling refines shadows too, for as long as their pages fit.
    grain = min(grain, max(grain / supersampling, (width * height / _MOST_SHADOW_TEXELS) ** 0.5))
    sampling = (tables.SAMPLES, tables.SAMPLE_REACH) if antialias else (1, 0.0)
    geometry = pose.xyz, (u, v, ahead), (along_row, along_column, first_ray)
    return tables.View(width, height, *limits, *geometry, *sampling, stride, max(grain, 1.0) / fx)
