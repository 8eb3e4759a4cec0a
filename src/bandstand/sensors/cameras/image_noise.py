"""Image noise, blur and JPEG compression, and the presets of real depth cameras."""

from dataclasses import dataclass, replace
from io import BytesIO
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.formats.settings import setting
from bandstand.messages.sensor_msgs.compression import jpeg
from bandstand.sensors.instrument import Instrument
from bandstand.sensors.noise.model import QUIET
from bandstand.sensors.noise.parameters import ErrorSettings, Preset

Pixels = NDArray[Any]


@dataclass(frozen=True, kw_only=True)
class ImageErrors(ErrorSettings):
    """The errors of a camera's whole image."""

    blur: float = setting(0.0, unit="px", at_least=0, at_most=100, doc="The deviation of a Gaussian blur.")
    exposure: float = setting(0.0, unit="s", at_least=0, at_most=10, doc="The camera's own motion smears this long.")
    jpeg_quality: float = setting(0.0, at_least=0, at_most=100, doc="Colour passes through JPEG. Zero is lossless.")


@dataclass(frozen=True, kw_only=True)
class DepthErrors(ImageErrors):
    """Those of a depth camera, which also has a limited range and resolution."""

    min_depth: float = setting(0.0, unit="m", at_least=0, doc="Anything nearer gives no reading.")
    max_depth: float = setting(inf, unit="m", above=0, doc="Anything further gives no reading.")
    disparity_step: float = setting(0.0, unit="1/m", at_least=0, doc="1 / depth is rounded to this, as stereo does.")


DEPTH_PRESETS = {
    "kinect": Preset(
        {"depth.quadratic_stddev": 1.425e-3, "depth.precision": 0.001, "min_depth": 0.5, "max_depth": 5.0},
        "The first Kinect. σ = 1.425e-3 z² is the model of Khoshelham and Oude Elberink (Sensors 12(2), 2012), as "
        "P. Proença's plane extraction code quotes it. The limits are estimates.",
    ),
    "realsense_d435": Preset(
        {"depth.quadratic_stddev": 0.1 / (424 * 0.05), "depth.precision": 0.001, "min_depth": 0.2, "max_depth": 10.0},
        "σ = z² × subpixel error / (focal length × baseline). 848 pixels over 90° are from Intel's papers on tuning "
        "and subpixel linearity; 0.1 px, 50 mm and 0.2 m are from RotorS's depth noise model. 10 m is an estimate.",
    ),
}


def blurred(pixels: Pixels, deviation: float) -> Pixels:
    """Return an 8-bit image after a Gaussian blur, whose deviation is in pixels."""
    from PIL import Image, ImageFilter

    return np.array(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(deviation)))


def grey(color: Pixels) -> Pixels:
    """Return the luma of ITU-R 601."""
    from PIL import Image

    return np.array(Image.fromarray(color).convert("L"))


def through_jpeg(pixels: Pixels, quality: float) -> Pixels:
    """Return an image as it is after it has been compressed and read back."""
    from PIL import Image

    return np.array(Image.open(BytesIO(jpeg(pixels, quality))))


def noisy_levels(sensor: Instrument, pixels: Pixels, stream: str) -> Pixels:
    """Spoil an 8-bit image by the ``color`` channel, in which white is 1."""
    noise = sensor.noises["color"]
    if _has_faults(sensor) or replace(noise, mean=0.0, stddev=0.0) != QUIET:
        return np.array(np.rint(sensor.spoil_array(pixels / 255, "color", stream).clip(0, 1) * 255), np.uint8)
    if noise == QUIET:
        return pixels
    from bandstand.sensors.cameras import kernels

    mean, deviation, noisy = np.float32(255 * noise.mean), np.float32(255 * noise.stddev), np.empty_like(pixels)
    kernels.add_levels(
        pixels.ravel(), kernels.normals(), _key(sensor, f"color/{stream}"), mean, deviation, noisy.ravel()
    )
    return noisy


def noisy_values(sensor: Instrument, values: NDArray[np.float32], channel: str) -> NDArray[np.float32]:
    """Spoil an image of depths or temperatures."""
    noise = sensor.noises[channel]
    others = replace(noise, mean=0.0, stddev=0.0, proportional_stddev=0.0, quadratic_stddev=0.0, precision=0.0)
    if _has_faults(sensor) or others != QUIET:
        return sensor.spoil_array(values, channel).astype(np.float32)
    if noise == QUIET:
        return values
    from bandstand.sensors.cameras import kernels

    variances = np.square((noise.stddev, noise.proportional_stddev, noise.quadratic_stddev))
    law, noisy = kernels.NoiseLaw(*map(np.float32, (noise.mean, *variances, noise.precision))), np.empty_like(values)
    kernels.add_noise(values.ravel(), kernels.normals(), _key(sensor, channel), law, noisy.ravel())
    return noisy


def _has_faults(sensor: Instrument) -> bool:
    """Whether it has a fault that only the general, slower path applies."""
    return any(fault.channel or fault.type == "offset" for fault in sensor.faults)


def _key(sensor: Instrument, stream: str) -> np.uint64:
    return sensor.random(stream, sensor.index).integers(2**64, dtype=np.uint64)
