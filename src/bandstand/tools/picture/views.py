"""`bandstand.picture`: renders a simulation through one of its cameras, or from a viewpoint that frames it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from math import pi, radians
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Pose, PoseLike, as_pose
from bandstand.render.photo.settings import Photo, photo_from
from bandstand.render.pinhole import Pinhole
from bandstand.scene.layout import Layout
from bandstand.scene.model import LightDescription
from bandstand.scene.shapes import Plane
from bandstand.sensors.cameras.base import Camera
from bandstand.sensors.cameras.shared_renderer import SharedRenderer, renderer_of
from bandstand.sensors.ray_casting import Surfaces
from bandstand.support.arguments import number
from bandstand.support.errors import Findings, InputError, suggest
from bandstand.support.finding_lines import log_findings
from bandstand.support.pictures import ShownPixels

Picture = NDArray[np.uint8]

SIZE = (960, 720)
AZIMUTH, ELEVATION = radians(-50), radians(35)
_FIELD_OF_VIEW = radians(45)
_MOST_SAMPLES = 2**24
_LAMP = LightDescription(name="lamp", type="directional", direction=(-0.3, 0.5, -0.8), diffuse=(0.7, 0.7, 0.7, 1.0))
_ROOM_TO_TURN = 1.5
"""How much smaller a model is framed in a film than in one picture."""


class _Style(NamedTuple):
    surfaces: Surfaces
    photo: Photo | None


def picture(
    sim: Simulation,
    *,
    camera: str | None = None,
    model: str | None = None,
    pose: PoseLike | None = None,
    size: tuple[int, int] | None = None,
    azimuth: float | None = None,
    elevation: float | None = None,
    collisions: bool = False,
    photo: bool | Photo = False,
) -> Picture:
    """Return a picture of the simulation as it is now. It changes nothing.

    Args:
        sim: The simulation.
        camera: The name of a sensor to look through. Its depths, labels or temperatures are painted in false colours.
        model: The name of a model to frame. By default, all of the world is framed.
        pose: Where to look from, in the world's frame. The view is along its x axis.
        size: The width and the height in pixels. By default, 960×720.
        azimuth: The direction to frame from, in radians anticlockwise from x. By default, that of −50°.
        elevation: The same, in radians above the level. By default, that of 35°.
        collisions: Draw collisions instead of visuals, in a colour for each link.
        photo: Path-trace it, with bounced light and soft shadows. A `Photo` says how.

    Returns:
        Height × width × 3 bytes of red, green and blue, which a notebook shows as a picture.

    Raises:
        InputError: A `camera` or a `pose` is given with another argument that would decide the view.
    """
    image = viewpoint(
        sim,
        camera=camera,
        model=model,
        pose=pose,
        size=size,
        azimuth=azimuth,
        elevation=elevation,
        collisions=collisions,
        photo=photo,
    )()
    log_findings(sim.runtime.findings.take_unshown(), lead="appearance")
    return image.view(ShownPixels)


def viewpoint(
    sim: Simulation,
    *,
    camera: str | None,
    model: str | None,
    pose: PoseLike | None,
    size: tuple[int, int] | None,
    azimuth: float | None,
    elevation: float | None,
    collisions: bool,
    photo: bool | Photo = False,
    film: bool = False,
) -> Callable[[], Picture]:
    """Return a function that takes a picture at each call. A framed model is followed as it moves."""
    surfaces: Surfaces = "collisions" if collisions else "visuals"
    style = _Style(surfaces, photo_from(photo))
    framing = {"model": model, "azimuth": azimuth, "elevation": elevation}
    if camera is not None:
        _refuse_beside("camera", {**framing, "pose": pose, "size": size})
        return partial(_through, sim, camera_named(sim, camera), style)
    pinhole = _pinhole(SIZE if size is None else size)
    if pose is not None:
        _refuse_beside("pose", framing)
        return partial(_from, sim, as_pose(pose, "the pose"), pinhole, style)
    azimuth = AZIMUTH if azimuth is None else number(azimuth, "the azimuth")
    elevation = ELEVATION if elevation is None else number(elevation, "the elevation")
    if abs(elevation) > pi / 2 + 1e-9:
        raise InputError("the elevation must be within a right angle of the level.")
    layout = sim.runtime.layout
    framed = _lone_model(layout, surfaces) if model is None else model
    followed = None if framed is None else sim.model(framed)
    links = layout.models[followed.name].links if followed else None
    if model and links is not None and not any(getattr(layout.links[index].link, surfaces) for index in links):
        other = "visuals" if collisions else "collisions"
        raise InputError(f"model {model!r} has no {surfaces} to draw. Ask for its {other}.")
    zoom = _ROOM_TO_TURN if film and followed else 1
    tight = replace(pinhole, fx=zoom * pinhole.fx, fy=zoom * pinhole.fy)
    start = lit_renderer(sim, *style).renderer.framing(tight, links, azimuth=azimuth, elevation=elevation)
    if followed is None:
        return partial(_from, sim, start, pinhole, style)
    offset = start.position - followed.pose.position
    return lambda: _from(sim, Pose(followed.pose.position + offset, start.wxyz), pinhole, style)


def _refuse_beside(name: str, others: Mapping[str, object]) -> None:
    if extra := [other for other, value in others.items() if value is not None]:
        raise InputError(f"a {name} decides the view by itself. Leave out {' and '.join(extra)}.")


def _pinhole(size: tuple[int, int]) -> Pinhole:
    try:
        width, height = size
        camera = Pinhole.from_fov(width, height, _FIELD_OF_VIEW, near=0.005)
    except (TypeError, ValueError):
        raise InputError(f"the size must be a width and a height in pixels, not {size!r}.") from None
    return camera


def _lone_model(layout: Layout, surfaces: Surfaces) -> str | None:
    """Return the only model with anything to show but the ground, if there is just one."""
    names = {
        placed.name.partition("::")[0]
        for placed in layout.links
        if any(not isinstance(each.shape, Plane) for each in getattr(placed.link, surfaces))
    }
    return names.pop() if len(names) == 1 else None


def camera_named(sim: Simulation, name: str) -> Camera:
    """Return the camera of a name, which may leave out leading scopes if only one camera fits."""
    cameras = {scoped: plugin for scoped, plugin in sim.plugins.items() if isinstance(plugin, Camera)}
    matches = [name] if name in cameras else [scoped for scoped in cameras if scoped.endswith(f"::{name}")]
    if len(matches) > 1:
        raise InputError(f"several cameras are named {name!r}. Choose from {', '.join(map(repr, matches))}.")
    if not matches:
        raise InputError(f"there is no camera {name!r}. {suggest(str(name), cameras)}")
    return cameras[matches[0]]


def _through(sim: Simulation, camera: Camera, style: _Style) -> Picture:
    """Return what a sensor sees, with the images of a multicamera side by side."""
    if style.photo or style.surfaces != "visuals":
        drawer = taker(lit_renderer(sim, *style, lamp=False), style.photo)
        images = [imager.render(drawer, imager.pose, color=True).color for imager in camera.imagers]
    else:
        images = [camera.preview(imager) for imager in camera.imagers]
    drawn = [image for image in images if image is not None]
    height = max(map(len, drawn))
    return np.hstack([np.pad(image, ((0, height - len(image)), (0, 0), (0, 0))) for image in drawn])


def lit_renderer(
    sim: Simulation, surfaces: Surfaces, photo: Photo | None = None, *, lamp: bool = True
) -> SharedRenderer:
    """Return the cameras' shared renderer, or one of its own for a photograph or for a world that is lent a `lamp`.

    That is a world with no light, and no environment map.
    """
    layout = sim.runtime.layout
    lit = layout.world.lights or any(placed.link.lights for placed in layout.links) or (photo and photo.environment)
    lent = lamp and not lit
    if not (lent or photo):
        return renderer_of(sim, surfaces)

    def make(layout: Layout, findings: Findings) -> SharedRenderer:
        drawn = Layout(replace(layout.world, lights=(_LAMP,))) if lent else layout
        return SharedRenderer(sim, drawn, findings, surfaces, traced=photo is not None)

    own = sim.runtime.follower(("own renderer", surfaces, lent, photo is not None), make)
    own.show(sim.runtime.looks)
    return own


def taker(shared: SharedRenderer, photo: Photo | None, seed: int = 0) -> Any:
    """Return what draws one picture as a `Renderer` does, given what `lit_renderer` returned for the same `photo`."""
    if photo is None:
        return shared.renderer
    from bandstand.render.photo.path_tracer import PathTracer, Photographer

    assert isinstance(shared.renderer, PathTracer)
    return Photographer(shared.renderer, photo, seed)


def _from(sim: Simulation, pose: Pose, camera: Pinhole, style: _Style) -> Picture:
    smooth = 4 * camera.width * camera.height <= _MOST_SAMPLES and max(camera.width, camera.height) <= 8192
    drawer = taker(lit_renderer(sim, *style), style.photo)
    color: Picture = drawer.render(pose, camera, color=True, supersampling=1 + smooth).color
    return color
