"""Compresses images as the ``compressed`` and ``compressedDepth`` plugins of ROS's ``image_transport`` do."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.sensor_msgs.images import CompressedImage, Image
from bandstand.support.errors import InputError
from bandstand.support.pictures import image_file

JPEG_QUALITY = 95
FARTHEST_DEPTH, DEPTH_QUANTIZATION = 10.0, 100.0
"""ROS's defaults, in metres: the depth from which pixels are dropped, and that at which one level is a metre."""


def jpeg(pixels: NDArray[Any], quality: float) -> bytes:
    """Return an 8-bit image as a JPEG file, with a quality from 1 to 100."""
    return image_file(pixels, "JPEG", quality=max(round(quality), 1))


def compressed(image: Image) -> CompressedImage:
    """Return an image as JPEG. One of 16 bits loses its lower 8, and one of floats is an `InputError`."""
    pixels = image.to_array()
    if pixels.dtype.kind == "f":
        raise InputError(f"JPEG cannot hold a {image.encoding} image. Subscribe to compressedDepth.")
    if pixels.itemsize == 2:
        pixels = (pixels >> 8).astype(np.uint8)
    if color := pixels.ndim == 3:
        pixels = pixels[..., :3] if image.encoding.startswith("rgb") else pixels[..., 2::-1]
    form = f"{image.encoding}; jpeg compressed {'bgr8' if color else 'mono8'}"
    return CompressedImage(image.header, form, np.frombuffer(jpeg(pixels, JPEG_QUALITY), np.uint8))


def compressed_depth(image: Image) -> CompressedImage:
    """Return a depth image as a 16-bit PNG, after a header of 12 bytes. Zero stands for no reading.

    Millimetres are kept as they are. Metres become ``a / depth + b``, where the header gives `a` and `b`.
    """
    depth, a, b = image.to_array(), 0.0, 0.0
    if depth.ndim != 2 or depth.itemsize == 1:
        raise InputError(f"a {image.encoding} image holds no depths. Subscribe to compressed.")
    if depth.dtype.kind == "f":
        a = DEPTH_QUANTIZATION * (DEPTH_QUANTIZATION + 1)
        b = 1 - a / FARTHEST_DEPTH
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            levels = a / depth + b
        levels = np.where((depth > 0) & (depth < FARTHEST_DEPTH) & (levels < 2**16), levels, 0)
    else:
        levels = np.where(depth <= 1000 * FARTHEST_DEPTH, depth, 0)
    data = struct.pack("<iff", 0, a, b) + image_file(levels.astype(np.uint16), "PNG", compress_level=1)
    return CompressedImage(image.header, f"{image.encoding}; compressedDepth png", np.frombuffer(data, np.uint8))


TRANSPORTS = {"compressed": compressed, "compressedDepth": compressed_depth}
"""What makes each form, by the name of its topic beneath the image's."""
