"""gazebo_ros's video screen, which shows the images of a topic on a visual."""

from dataclasses import dataclass
from io import BytesIO

from bandstand.core.handles.appearance import current
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.messages import Image
from bandstand.scene.shapes import Box
from bandstand.support.errors import InputError, suggest

_CHANNELS = {"rgb8": [0, 1, 2], "rgba8": [0, 1, 2], "bgr8": [2, 1, 0], "bgra8": [2, 1, 0], "mono8": [0, 0, 0]}


@dataclass(frozen=True, kw_only=True)
class VideoSettings:
    topic: str = setting("~/image_raw", doc="Where it takes an `Image`.")
    width: int = setting(320, unit="px", at_least=1, at_most=4096, doc="Images are scaled to this.")
    height: int = setting(240, unit="px", at_least=1, at_most=4096, doc="Likewise.")


class VideoScreen(Plugin):
    """Stands in a `<visual>`, and paints it with each image. On a box's top, the image's top is towards y."""

    Settings = VideoSettings
    spellings = (
        Spelling("ROS 2", "libgazebo_ros_video.so", same("width", "height")),
        Spelling(
            "ROS 1", "libgazebo_ros_video.so", {"topicName": "topic", **same("width", "height")}, {"topic": "image_raw"}
        ),
    )
    settings: VideoSettings

    def setup(self) -> None:
        if self.host not in self.sim.visuals:
            self.findings.ignored(self.source, f"{self.name} does not run: it belongs inside a <visual>.")
            return
        self.subscribe(self.settings.topic, Image, self._show)

    def _show(self, image: Image) -> None:
        from PIL.Image import fromarray

        if image.encoding not in _CHANNELS:
            raise InputError(
                f"it cannot show an image encoded as {image.encoding!r}. {suggest(image.encoding, _CHANNELS)}"
            )
        if not (image.width and image.height and len(image.data) == image.height * image.step):
            raise InputError("the image is empty, or its data does not match its height and step.")
        pixels, file = (
            image.to_array().reshape(image.height, image.width, -1)[..., _CHANNELS[image.encoding]],
            BytesIO(),
        )
        picture, visual = (
            fromarray(pixels).resize((self.settings.width, self.settings.height)),
            self.sim.visual(self.host),
        )
        if isinstance(current(visual).shape, Box):  # a texture on a box's top has its own top towards x
            picture = picture.rotate(90, expand=True)
        picture.save(file, "PNG", compress_level=1)
        visual.set(texture=file.getvalue(), color=(1, 1, 1))
