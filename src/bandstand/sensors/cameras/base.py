"""The base class of cameras: their imagers, the names of their topics, `CameraInfo`, triggers and saving."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from bandstand.core.bus import Measure, Publisher
from bandstand.core.scheduler import NEVER, Cadence
from bandstand.geometry.pose import Pose
from bandstand.messages import Header, Message
from bandstand.messages.sensor_msgs.compression import compressed
from bandstand.messages.sensor_msgs.images import CameraInfo, CompressedImage, Image
from bandstand.messages.std_msgs import Bool, Empty
from bandstand.sensors.base import Outlet, SensorPlugin
from bandstand.sensors.cameras import image_noise
from bandstand.sensors.cameras.formats import DEPTH_FORMATS, ENCODINGS, encoded
from bandstand.sensors.cameras.imager import Imager, Layer, Pixels
from bandstand.sensors.cameras.lenses import PlainLens, lens_of
from bandstand.sensors.cameras.saving import in_working_folder, unused_stem
from bandstand.sensors.cameras.settings import CameraElement, CameraSettings, given
from bandstand.sensors.cameras.spellings import CameraOutlet
from bandstand.sensors.cameras.warping import OPTICAL
from bandstand.sensors.noise.model import Noise
from bandstand.support.errors import InputError, suggest
from bandstand.support.storage import replacing


class _Never(Cadence):
    """The cadence of a topic that waits for a trigger."""

    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(None, 1)
        self.period = inf

    def after(self, step: int) -> int:
        return NEVER


class Camera(SensorPlugin):
    """The base class of cameras. A subclass names its topics in `name_topics`, and publishes them in `publish`."""

    default_topic = "image"
    Settings: ClassVar[type] = CameraSettings
    OutletSettings = CameraOutlet
    Errors: ClassVar[type] = image_noise.ImageErrors

    imagers: list[Imager]
    _waiting: list[tuple[Publisher, Callable[[], object]]] | None = None
    """While a triggered outlet is being connected: its topics, with what publishes on each."""
    _after_sample: Callable[[], object] | None = None

    def described_noises(self) -> dict[str, Noise]:
        return {"color": self.settings.views[0].noise}

    def sample_rate(self) -> float:
        """A trigger may come on any step, and each frame has noise of its own."""
        triggered = any(map(self._is_triggered, self.outlets))
        return 0.0 if triggered else super().sample_rate()

    def setup(self) -> None:
        self.imagers = []
        for number, view in enumerate(self.settings.views):
            name = given(view.name) or f"camera{number}"
            if any(imager.name == name for imager in self.imagers):
                raise InputError(f"two of its cameras are named {name!r}. Give each a name of its own.")
            self.imagers.append(Imager(self, view, self.lens(view), name, self._encoding(view)))
        self._unsaved = {imager for imager in self.imagers if imager.view.save and self._may_save(imager)}
        self._stems: dict[Imager, str] = {}
        for outlet in self.outlets:
            self.connect(outlet)

    def lens(self, view: CameraElement) -> PlainLens:
        """Return the lens that a ``<camera>`` describes, and report what it leaves out."""
        lens, center = lens_of(view), view.distortion.center
        middle = (center[0] * view.width - 0.5, center[1] * view.height - 0.5)
        if (
            not lens.ideal
            and center != (0.5, 0.5)
            and not np.allclose(middle, (lens.pinhole.cx, lens.pinhole.cy), 0, 1)
        ):
            self.findings.approximated(
                self.source,
                f"{self.name} distorts about its principal point, as CameraInfo requires, and not about its "
                "<distortion/center>. Make the two agree.",
            )
        return lens

    def connect(self, outlet: Outlet) -> None:
        """Publish through an outlet."""
        self._waiting = [] if self._is_triggered(outlet) else None
        for imager in self.imagers:
            if is_ros(outlet):
                self._check_claims(outlet, imager)
            self.publish(self._named(outlet, imager), imager)
        waiting, self._waiting = self._waiting, None
        if waiting is not None:
            view, settings = self.imagers[0].view, outlet.settings
            topic = given(view.trigger_topic) or f"{settings.topic}/trigger"
            if settings.triggered or (is_ros(outlet) and not given(view.trigger_topic)):
                topic = beneath(settings.camera_name, settings.trigger_topic)
            self.subscribe(
                outlet.topics.within_model(topic), Empty if is_ros(outlet) else Bool, partial(_fire, waiting)
            )

    def name_topics(self, topic: str, imager: Imager) -> dict[str, Any]:
        """Return the settings of an outlet with no plugin, given the sensor's topic."""
        return {"topic": topic, "info_topic": f"{topic.rpartition('/')[0]}/camera_info"}

    def publish(self, outlet: Outlet, imager: Imager) -> None:
        """Publish one imager's topics. The outlet has their whole names."""
        settings, frame_id = outlet.settings, outlet.frame_id
        self.offer_image(
            outlet, imager, settings.topic, imager.encoding, lambda: encoded(imager.picture(), imager.encoding), "color"
        )
        if is_ros(outlet) and settings.topic:
            jpeg = partial(self._compressed, imager, frame_id)
            self.offer(outlet, imager, f"{settings.topic}/compressed", CompressedImage, jpeg, "color")
        self.offer_info(outlet, imager, settings.info_topic)

    def preview(self, imager: Imager) -> Pixels:
        """Return what it sees now, as RGB for people to look at."""
        return imager.color()

    def offer(
        self, outlet: Outlet, imager: Imager, topic: str, kind: type[Message], measure: Measure, *layers: Layer
    ) -> None:
        """Publish on a topic, unless its name is empty. `layers` are the renderings that `measure` will ask for."""
        if topic:
            if "optical" in outlet.frame_id or outlet.frame_id != outlet.topics.fill("{link}"):
                optical = is_ros(outlet) or given(imager.view.optical_frame_id)
                self.header_frames.setdefault(outlet.frame_id, imager.view.pose @ OPTICAL if optical else Pose())
            imager.users.append((self.output(outlet, kind, measure, topic), layers))

    def offer_info(self, outlet: Outlet, imager: Imager, topic: str) -> None:
        """Publish an imager's `CameraInfo`."""
        frame_id = outlet.frame_id
        self.offer(outlet, imager, topic, CameraInfo, lambda: _info(imager, self.header(frame_id), outlet.settings))

    def offer_image(
        self, outlet: Outlet, imager: Imager, topic: str, encoding: str, pixels: Callable[[], Pixels], *layers: Layer
    ) -> None:
        """Publish an image. An imager's first is the one that ``<save>`` writes."""
        frame_id = outlet.frame_id
        if topic and imager in self._unsaved:
            self._unsaved.remove(imager)
            self._after_sample = partial(self._save, imager, encoding, pixels)
            folder = given(imager.view.save_path) or "."
            name = self.resolve(outlet.topics.within_model(topic))
            message = f"{self.name} saves its images in {folder} only while something listens to {name}."
            self.findings.approximated(self.source, message)
        self.offer(
            outlet, imager, topic, Image, lambda: Image.from_array(self.header(frame_id), pixels(), encoding), *layers
        )
        self._after_sample = None

    def frame_from_optical(self, outlet: Outlet, imager: Imager) -> Pose:
        """Return the optical frame in that of an outlet's points. Without a plugin, Gazebo's is the sensor's own."""
        return Pose() if is_ros(outlet) else imager.view.pose @ OPTICAL

    def cadence_of(self, rate: float | None) -> Cadence:
        return super().cadence_of(rate) if self._waiting is None else _Never()

    def provide(
        self,
        topic: str,
        kind: type[Message],
        measure: Measure,
        *,
        rate: float | None,
        sample: Callable[[], object] | None = None,
    ) -> Publisher:
        if sample and self._after_sample:
            sample = partial(_in_turn, sample, self._after_sample)
        publisher = super().provide(topic, kind, measure, rate=rate, sample=sample)
        if sample and self._waiting is not None:
            self._waiting.append((publisher, sample))
        return publisher

    def _is_triggered(self, outlet: Outlet) -> bool:
        return bool(outlet.settings.triggered or any(view.triggered for view in self.settings.views))

    def _named(self, outlet: Outlet, imager: Imager) -> Outlet:
        settings = outlet.settings
        if is_ros(outlet):
            folder, baseline = self.ros_place(outlet, imager)
            names = ("topic", "info_topic", "depth_topic", "depth_info_topic", "points_topic")
            changes: dict[str, Any] = {name: beneath(folder, getattr(settings, name)) for name in names}
            changes["baseline"] = baseline
        else:
            changes = self.name_topics(settings.topic, imager)
            changes["info_topic"] = given(imager.view.camera_info_topic) or changes["info_topic"]
            changes["frame_id"] = given(imager.view.optical_frame_id) or settings.frame_id
        return replace(outlet, settings=replace(settings, **changes))

    def ros_place(self, outlet: Outlet, imager: Imager) -> tuple[str, float]:
        """Return what an imager's ROS topics go beneath, and its baseline."""
        name = outlet.settings.camera_name
        return name.strip("/") if outlet.dialect == "ROS 1" else name, outlet.settings.baseline

    def _encoding(self, view: CameraElement) -> str:
        name = view.format.upper() or "R8G8B8"
        if name not in ENCODINGS and not (name in DEPTH_FORMATS and "depth" in self.noises):
            fault = f"{self.name} cannot give the <format> {view.format!r}, and takes R8G8B8"
            self.findings.repaired(self.source, f"{fault}. {suggest(name, ENCODINGS)}")
        return ENCODINGS.get(name, "rgb8")

    def _check_claims(self, outlet: Outlet, imager: Imager) -> None:
        camera = imager.lens.pinhole
        truths = {"focal_length": (camera.fx, 0.5), "cy": (camera.cy, 1.01)}
        truths |= dict.fromkeys(("cx", "cx_prime"), (camera.cx, 1.01))
        truths |= {name: (getattr(imager.view.distortion, name), 1e-6) for name in ("k1", "k2", "k3", "p1", "p2")}
        for name, (truth, slack) in truths.items():
            if (claim := getattr(outlet.settings, name)) and abs(claim - truth) > slack:
                self.findings.repaired(
                    outlet.source,
                    f"the plugin of {self.name} gives {name} as {claim:g}, but its image has {truth:g}, which "
                    "CameraInfo reports. To change the image, set <lens/intrinsics> or <distortion> in its <camera>.",
                )

    def _compressed(self, imager: Imager, frame_id: str) -> CompressedImage:
        pixels = imager.picture()
        return compressed(Image.from_array(self.header(frame_id), pixels, "mono8" if pixels.ndim == 2 else "rgb8"))

    def _may_save(self, imager: Imager) -> bool:
        folder = given(imager.view.save_path) or "."
        if self.sim.runtime.layout.sensors[self.host].sensor.any_path or in_working_folder(Path(folder)):
            return True
        self.findings.ignored(
            self.source,
            f"{self.name} saves no images: {folder} is outside the working folder, or hidden. "
            "Run from there, or if you trust the file, allow it with --any-path or any_path=True.",
        )
        return False

    def _save(self, imager: Imager, encoding: str, pixels: Callable[[], Pixels]) -> None:
        from PIL.Image import fromarray

        image = imager.picture() if encoding in ("bgr8", "rgb16") else pixels()
        folder = Path(given(imager.view.save_path))
        if imager not in self._stems:
            stem = re.sub(r"\W+", "_", self.name if len(self.imagers) == 1 else f"{self.name}_{imager.name}")
            self._stems[imager] = unused_stem(folder, stem)
        with replacing(folder / f"{self._stems[imager]}_{self.index:06}.png") as scratch:
            fromarray(millimetres(image) if encoding == "32FC1" else image).save(scratch, compress_level=1)


def is_ros(outlet: Outlet) -> bool:
    """Tell whether an outlet is a ``gazebo_ros`` plugin, and not the sensor's own topic."""
    return outlet.dialect in ("ROS 1", "ROS 2")


def beneath(folder: str, topic: str) -> str:
    """Join names as ROS does: an absolute topic stays where it is."""
    return f"{folder}/{topic}" if folder and topic and not topic.startswith("/") else topic


def millimetres(depth: Pixels) -> Pixels:
    """Return depth as ROS's ``16UC1`` has it, with zero for no reading."""
    return np.array(np.rint(np.where((depth > 0) & (depth < 65.535), depth, 0) * 1000), np.uint16)


def _info(imager: Imager, header: Header, settings: CameraOutlet) -> CameraInfo:
    """Return an imager's `CameraInfo`, with what a plugin says of the rectified image."""
    info = imager.info(header, settings.baseline)
    stated = {0: settings.p_fx, 2: settings.p_cx, 3: settings.tx, 5: settings.p_fy, 6: settings.p_cy, 7: settings.ty}
    for index, value in stated.items():
        if value is not None:
            info.p[index] = value
    info.r[:] = settings.rectification_matrix
    return info


def _fire(waiting: list[tuple[Publisher, Callable[[], object]]], _: Message) -> None:
    for publisher, sample in waiting:
        if publisher.heard:
            sample()


def _in_turn(*actions: Callable[[], object]) -> None:
    for action in actions:
        action()
