"""Colour cameras: ordinary, wide-angle and multiple."""

from typing import Any

from bandstand.sensors.base import Outlet
from bandstand.sensors.cameras import spellings
from bandstand.sensors.cameras.base import Camera, beneath
from bandstand.sensors.cameras.imager import Imager
from bandstand.sensors.cameras.lenses import PlainLens, WideLens
from bandstand.sensors.cameras.settings import CameraElement, Intrinsics, MultiCameraSettings
from bandstand.sensors.noise.model import Noise


class ColorCamera(Camera):
    """Colour, mono or Bayer images, with `CameraInfo` beside them."""

    types = ("camera",)
    spellings = spellings.COLOR


class WideAngleCamera(Camera):
    """A fisheye, which may see behind itself. Its `CameraInfo` has OpenCV's fisheye model, fitted to the lens."""

    types = ("wideanglecamera", "wide_angle_camera")
    spellings = spellings.COLOR

    def lens(self, view: CameraElement) -> PlainLens:
        if any(view.distortion.coefficients) or view.lens.intrinsics != Intrinsics():
            message = f"{self.name} follows its <lens/type> alone, without <distortion> or <lens/intrinsics>."
            self.findings.approximated(self.source, message)
        return WideLens(view)


class MultiCamera(Camera):
    """Several cameras that expose at one instant, such as a stereo pair. Each has its name in its topics."""

    types = classic_types = ("multicamera",)
    default_topic = ""
    Settings = MultiCameraSettings
    spellings = spellings.MULTIPLE

    def described_noises(self) -> dict[str, Noise]:
        noises = {view.noise for view in self.settings.views}
        if len(noises) > 1:
            message = f"the cameras of {self.name} ask for different noise. All get the most; give each its own sensor."
            self.findings.approximated(self.source, message)
        return {"color": max((view.noise for view in self.settings.views), key=lambda noise: noise.stddev)}

    def name_topics(self, topic: str, imager: Imager) -> dict[str, Any]:
        first_from_imager = self.imagers[0].view.pose.inverse() @ imager.view.pose
        parallel = abs(first_from_imager.wxyz[0]) > 1 - 1e-9
        return {
            "topic": f"{topic}/{imager.name}/image",
            "info_topic": f"{topic}/{imager.name}/camera_info",
            "baseline": -first_from_imager.xyz[1] if parallel else 0.0,
        }

    def ros_place(self, outlet: Outlet, imager: Imager) -> tuple[str, float]:
        folder, baseline = super().ros_place(outlet, imager)
        side = next((side for side in ("left", "right") if side in imager.name), "")
        name = side if side and outlet.dialect == "ROS 1" else imager.name
        return beneath(folder, name), 0.0 if side == "left" else baseline
