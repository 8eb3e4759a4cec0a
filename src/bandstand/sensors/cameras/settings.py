"""The settings in SDFormat's ``<camera>`` element."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, pi
from typing import ClassVar, Literal

from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.render.pinhole import MAX_SIDE
from bandstand.sensors.base import SensorSettings
from bandstand.sensors.noise.model import Noise

_MOST_PIXELS = 1e7
"""For a focal length or a principal point."""


@dataclass(frozen=True, kw_only=True)
class Distortion:
    """Brown's model, as OpenCV has it."""

    k1: float = setting(0.0, at_least=-1e3, at_most=1e3, doc="Radial, of r².")
    k2: float = setting(0.0, at_least=-1e3, at_most=1e3, doc="Radial, of r⁴.")
    k3: float = setting(0.0, at_least=-1e3, at_most=1e3, doc="Radial, of r⁶.")
    p1: float = setting(0.0, at_least=-1e3, at_most=1e3, doc="Tangential.")
    p2: float = setting(0.0, at_least=-1e3, at_most=1e3, doc="Tangential.")
    center: tuple[float, float] = setting((0.5, 0.5), doc="The principal point, as shares of the width and height.")

    @property
    def coefficients(self) -> tuple[float, float, float, float, float]:
        """In the order of OpenCV and of `CameraInfo`."""
        return (self.k1, self.k2, self.p1, self.p2, self.k3)


@dataclass(frozen=True, kw_only=True)
class Intrinsics:
    """The camera matrix, `CameraInfo.k`."""

    fx: float | None = setting(None, unit="px", above=0, at_most=_MOST_PIXELS, doc="Focal length across.")
    fy: float | None = setting(None, unit="px", above=0, at_most=_MOST_PIXELS, doc="Focal length down.")
    cx: float | None = setting(None, unit="px", doc="Principal point. The top left pixel's centre is (0, 0).")
    cy: float | None = setting(None, unit="px", doc="Principal point.")
    skew: float = setting(0.0, tag="s", unit="px", doc="Skew.")


@dataclass(frozen=True, kw_only=True)
class Projection:
    """The projection matrix, `CameraInfo.p`."""

    fx: float | None = setting(None, tag="p_fx", unit="px", above=0, at_most=_MOST_PIXELS, doc="Focal length across.")
    fy: float | None = setting(None, tag="p_fy", unit="px", above=0, at_most=_MOST_PIXELS, doc="Focal length down.")
    cx: float | None = setting(None, tag="p_cx", unit="px", doc="Principal point.")
    cy: float | None = setting(None, tag="p_cy", unit="px", doc="Principal point.")
    tx: float = setting(0.0, doc="For the right camera of a pair, −fx × baseline.")
    ty: float = setting(0.0, doc="The same, downwards.")


@dataclass(frozen=True, kw_only=True)
class LensFunction:
    """radius = c1 f function(angle / c2 + c3), in half widths of the image."""

    c1: float = setting(1.0, above=0, doc="Scales the radius.")
    c2: float = setting(1.0, above=0, doc="Divides the angle.")
    c3: float = setting(0.0, unit="rad", doc="Is added to the angle.")
    f: float = setting(1.0, above=0, doc="Focal length, in half widths of the image.")
    function: Literal["sin", "tan", "id"] = setting("tan", tag="fun", doc="Of the angle.")


LensType = Literal["gnomonical", "stereographic", "equidistant", "equisolid_angle", "orthographic", "custom"]


@dataclass(frozen=True, kw_only=True)
class Lens:
    """A ``<lens>`` element."""

    type: LensType = setting("stereographic", doc="The projection. As in Gazebo, only a wide-angle camera has one.")
    scale_to_hfov: bool = setting(True, doc="Scale the projection so that the image spans the field of view.")
    custom: LensFunction = setting(LensFunction(), tag="custom_function", doc="r = c1 f fun(θ / c2 + c3).")
    cutoff_angle: float = setting(pi / 2, unit="rad", above=0, doc="Further from the axis, the image is black.")
    intrinsics: Intrinsics = setting(Intrinsics(), doc="What is not given follows from the field of view.")
    projection: Projection = setting(Projection(), doc="`CameraInfo.p`. By default, it follows the intrinsics.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        "env_texture_size": NoEffect("The scene is drawn as finely as the image needs."),
    }


BoxType = Literal["2d", "visible_2d", "visible_box_2d", "full_2d", "full_box_2d", "3d"]


@dataclass(frozen=True, kw_only=True)
class CameraElement:
    """One ``<camera>``."""

    name: str = setting("", tag="@name", doc="In a multicamera, it is part of the topics.")
    pose: Pose = setting(IDENTITY, doc="In the sensor's frame. It looks along x, with z up.")
    horizontal_fov: float = setting(1.047, unit="rad", at_least=0.001, at_most=6.2832, doc="From edge to edge.")
    width: int = setting(320, tag="image/width", unit="px", at_least=1, at_most=MAX_SIDE, doc="Of the image.")
    height: int = setting(240, tag="image/height", unit="px", at_least=1, at_most=MAX_SIDE, doc="Of the image.")
    format: str = setting("R8G8B8", tag="image/format", doc="Or `B8G8R8`, `L8`, `L16`, `R16G16B16`, `BAYER_RGGB8`….")
    anti_aliasing: int = setting(4, tag="image/anti_aliasing", at_least=0, at_most=16, doc="Colour samples a pixel.")
    near: float = setting(0.1, tag="clip/near", unit="m", at_least=0, doc="It sees through anything nearer.")
    far: float = setting(100.0, tag="clip/far", unit="m", above=0, doc="It sees nothing further.")
    depth_near: float = setting(0.0, tag="depth_camera/clip/near", unit="m", at_least=0, doc="Less depth reads −∞.")
    depth_far: float = setting(inf, tag="depth_camera/clip/far", unit="m", above=0, doc="More depth reads +∞.")
    noise: Noise = setting(Noise(), doc="Of colour, where 1 is white; of depth, in metres; of temperature, in kelvin.")
    distortion: Distortion = setting(Distortion(), doc="Brown's, as OpenCV has it.")
    lens: Lens = setting(Lens(), doc="Intrinsics, or the projection of a wide-angle camera.")
    visibility_mask: int = setting(0xFFFFFFFF, at_least=0, doc="Which visuals it sees, by their `visibility_flags`.")
    optical_frame_id: str = setting("", doc="For headers: a frame with z ahead, x right and y down.")
    camera_info_topic: str = setting("", doc="By default, `camera_info` beside the image.")
    triggered: bool = setting(False, doc="Take one frame for each message on the trigger topic, and no others.")
    trigger_topic: str = setting("", doc="By default, the topic and `/trigger`.")
    segmentation_type: Literal["semantic", "instance", "panoptic"] = setting("semantic", doc="The last two are one.")
    box_type: BoxType = setting("2d", doc="Round what is seen, round all of an object, or in space.")
    save: bool = setting(False, tag="save/@enabled", doc="Write each image that is published as a PNG.")
    save_path: str = setting("", tag="save/path", doc="The folder for those.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        "vertical_fov": NoEffect("It is not SDF: as in Gazebo, it follows from the image's shape."),
        "depth_camera/output": NoEffect("Depths and points are both published.", only=("depths", "points", "")),
    }


@dataclass(frozen=True, kw_only=True)
class CameraSettings(SensorSettings):
    view: CameraElement = setting(CameraElement(), tag="camera", doc="The image and the lens.")

    @property
    def views(self) -> tuple[CameraElement, ...]:
        """Its one ``<camera>``, in the form in which a multicamera has several."""
        return (self.view,)


@dataclass(frozen=True, kw_only=True)
class MultiCameraSettings(SensorSettings):
    views: tuple[CameraElement, ...] = setting((CameraElement(),), tag="camera", doc="One for each image.")


def given(text: str) -> str:
    """Return a name from a file, or nothing for SDF's placeholder."""
    return "" if text == "__default__" else text
