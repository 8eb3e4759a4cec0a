"""A model of the RealSense D435 depth camera."""

from collections.abc import Sequence
from math import atan, atan2, hypot, radians, tan
from typing import Any

import numpy as np

from bandstand import build
from bandstand.geometry.pose import Pose
from bandstand.scene.model import ModelDescription
from bandstand.support import arguments as check
from bandstand.support.errors import InputError

_VERTICAL_VIEW = radians(42.5)
"""That of the D435's colour camera. Its narrower pictures are cut from the sides."""
_COLOR_NOISE = 0.007
"""An estimate, of which white is 1."""


def d435(
    name: str = "camera",
    *,
    position: Sequence[float] = (0, 0, 0),
    target: Sequence[float] | None = None,
    rate: float = 4.0,
    size: tuple[int, int] = (640, 480),
    static: bool = True,
) -> ModelDescription:
    """Return a camera whose depth is aligned to its colour, with the errors of the preset ``realsense_d435``.

    It publishes ``image``, ``depth_image``, ``points`` and ``camera_info`` beneath ``/NAME``.

    Args:
        name: The model's name.
        position: Where it is in the world, in metres.
        target: The point that it looks at, upright. By default it looks along x.
        rate: Frames a second.
        size: The width and height of its images, in pixels.
        static: Whether it stays where it is. Turn this off to mount it on a robot.
    """
    place = check.vector(position, "the position of the camera")
    x, y, z = (1, 0, 0) if target is None else np.subtract(check.vector(target, "the target of the camera"), place)
    if hypot(x, y, z) == 0:
        raise InputError("the target of the camera must differ from its position.")
    width, height = (
        int(check.bounded(each, "a side", at_least=16)) for each in check.numbers(size, 2, "the image's size")
    )
    view: dict[str, Any] = {
        "horizontal_fov": 2 * atan(tan(_VERTICAL_VIEW / 2) * width / height),
        "image": {"width": width, "height": height},
        "clip": {"near": 0.02, "far": 20},
    }
    errors: dict[str, Any] = {"bandstand:errors": {"preset": "realsense_d435", "color": {"stddev": _COLOR_NOISE}}}
    rate = check.bounded(rate, "the rate of the camera", above=0)
    sensor = build.sensor("d435", "rgbd_camera", topic=f"/{name}", update_rate=rate, camera=view, **errors)
    housing = build.box(0.025, 0.09, 0.025, pose=(-0.0125, 0, 0), mass=0.072, color="silver", collides=False)
    pose = Pose.from_xyz_rpy(*place, pitch=atan2(-z, hypot(x, y)), yaw=atan2(y, x))
    return build.model(name, build.link("link", housing, sensor), pose=pose, static=static)
