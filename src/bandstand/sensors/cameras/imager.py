"""The imager: one ``<camera>`` of a sensor, whose topics all share one rendering."""

from collections.abc import Callable
from functools import cached_property
from math import ceil, hypot, sqrt
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from bandstand.core.bus import Publisher
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages import Header
from bandstand.messages.sensor_msgs.images import CameraInfo
from bandstand.sensors.base import SensorPlugin
from bandstand.sensors.cameras import image_noise
from bandstand.sensors.cameras.lenses import PlainLens
from bandstand.sensors.cameras.settings import CameraElement
from bandstand.sensors.cameras.shared_renderer import renderer_of
from bandstand.sensors.cameras.warping import Warp

if TYPE_CHECKING:
    from bandstand.render.renderer import Images, Renderer

Layer = Literal["color", "depth", "visuals"]
Pixels = NDArray[Any]

_MOST_EXPOSURES = 16
_MULTISAMPLES = 4
"""The samples a pixel that the renderer takes at edges. For more, the whole image is drawn finer."""


def as_rgb(pixels: Pixels) -> Pixels:
    """Return an RGB image as it is, and a grey one with three equal channels."""
    return pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)


class Imager:
    """A lens and an image sensor. It renders at most once for each moment, and only the layers that are wanted."""

    def __init__(self, sensor: SensorPlugin, view: CameraElement, lens: PlainLens, name: str, encoding: str) -> None:
        self.view, self.lens, self.name, self.encoding = view, lens, name, encoding
        self.users: list[tuple[Publisher, tuple[Layer, ...]]] = []
        """Each topic, with the layers that it needs."""
        self.overlays: dict[str, Callable[[Pixels], Pixels]] = {}
        """What other plugins add to each RGB image before its errors, such as lens flare, by their names."""
        self._sensor = sensor
        self._offset = None if view.pose == IDENTITY else view.pose
        self._supersampling = max(ceil(sqrt(view.anti_aliasing / _MULTISAMPLES)), 1)
        lens.pinhole.finer(self._supersampling)  # refuses too many samples now, rather than at the first frame
        self._frame: Callable[[], dict[str, Any]] = sensor.once_a_moment(dict)

    @property
    def pose(self) -> Pose:
        """In the world. It looks along x."""
        return self._sensor.frame.pose @ self._offset if self._offset else self._sensor.frame.pose

    def render(self, renderer: "Renderer", pose: Pose, **options: Any) -> "Images":
        """Do as `Renderer.render` does from a pose in the world, through this lens and with its anti-aliasing."""
        smooth = {"antialias": self.view.anti_aliasing > 1, "supersampling": self._supersampling}
        options = smooth | options | {"visibility_mask": self.view.visibility_mask}
        if self.lens.ideal:
            return renderer.render(pose, self.lens.pinhole, **options)
        return self._warp.render(renderer, pose, **options)

    def kept(self, name: str, make: Callable[[], Any]) -> Any:
        """Return something that is made at most once for the present moment."""
        frame = self._frame()
        if name not in frame:
            frame[name] = make()
        return frame[name]

    def layer(self, layer: Layer) -> Pixels:
        """Return a flawless image. The other layers that are listened to are drawn in the same pass."""
        frame = self._frame()
        if layer not in frame:
            wanted = {layer, *(each for publisher, layers in self.users if publisher.heard for each in layers)}
            missing = dict.fromkeys(wanted.difference(frame), True)
            images = self.render(renderer_of(self._sensor.sim).renderer, self.pose, **missing)
            frame.update({name: getattr(images, name) for name in missing})
        pixels: Pixels = frame[layer]
        return pixels

    def picture(self) -> Pixels:
        """Return the 8-bit image with its errors: RGB, or grey for a mono camera."""
        pixels: Pixels = self.kept("picture", self._developed)
        return pixels

    def color(self) -> Pixels:
        """Return `picture` as RGB."""
        return as_rgb(self.picture())

    def info(self, header: Header, baseline: float) -> CameraInfo:
        """Return its `CameraInfo`. `baseline` is how far it lies to the right of a stereo pair's left camera, in m."""
        camera, stated = self.lens.pinhole, self.view.lens.projection
        fx, fy, cx, cy = (
            getattr(camera if getattr(stated, name) is None else stated, name) for name in ("fx", "fy", "cx", "cy")
        )
        return CameraInfo(
            header=header,
            height=camera.height,
            width=camera.width,
            distortion_model=self.lens.model,
            d=self.lens.coefficients.copy(),
            k=np.array([camera.fx, camera.skew, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1], float),
            r=np.eye(3).ravel(),
            p=np.array([fx, camera.skew, cx, stated.tx or 0 - fx * baseline, 0, fy, cy, stated.ty, 0, 0, 1, 0], float),
        )

    @cached_property
    def _warp(self) -> Warp:
        return Warp(self.lens)

    def _developed(self) -> Pixels:
        seconds = self._sensor.error_settings.exposure
        return self.spoiled(self._exposed(seconds) if seconds else self.layer("color"))

    def spoiled(self, pixels: Pixels) -> Pixels:
        """Return a flawless RGB image as `picture` would have it, but for the blur of motion."""
        errors = self._sensor.error_settings
        for overlay in self.overlays.values():
            pixels = overlay(pixels)
        if self.encoding.startswith("mono"):
            pixels = image_noise.grey(pixels)
        if errors.blur:
            pixels = image_noise.blurred(pixels, errors.blur)
        if not self._sensor.exact:
            pixels = image_noise.noisy_levels(self._sensor, pixels, self.name)
        return image_noise.through_jpeg(pixels, errors.jpeg_quality) if errors.jpeg_quality else pixels

    def _exposed(self, seconds: float) -> Pixels:
        """Average views along the camera's present motion: about one for each pixel that a thing 1 m away moves."""
        pose, motion = self.pose, self._sensor.frame.motion(self.view.pose)
        velocity, spin = np.array(motion.linear_velocity), np.array(motion.angular_velocity)
        count = min(ceil((hypot(*velocity) + hypot(*spin)) * seconds * self.lens.pinhole.fx), _MOST_EXPOSURES)
        if count < 2:
            return self.layer("color")
        renderer, total = (
            renderer_of(self._sensor.sim).renderer,
            np.zeros((self.view.height, self.view.width, 3), np.uint16),
        )
        for time in ((np.arange(count) + 0.5) / count - 0.5) * seconds:
            half = hypot(*spin) * time / 2
            turn = (np.cos(half), *(spin * time / 2 * np.sinc(half / np.pi)))
            color = self.render(renderer, pose @ Pose(velocity * time, turn), color=True).color
            assert color is not None
            total += color
        return ((total + count // 2) // count).astype(np.uint8)
