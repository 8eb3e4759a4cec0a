"""SDF's pixel formats, ROS's image encodings, and the conversion of RGB to each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

ENCODINGS = {
    **dict.fromkeys(("R8G8B8", "RGB_INT8", "RGB8"), "rgb8"),
    **dict.fromkeys(("B8G8R8", "BGR_INT8", "BGR8"), "bgr8"),
    **dict.fromkeys(("L8", "L_INT8"), "mono8"),
    **dict.fromkeys(("L16", "L_INT16"), "mono16"),
    **dict.fromkeys(("R16G16B16", "RGB_INT16"), "rgb16"),
    **{f"BAYER_{order}8": f"bayer_{order.lower()}8" for order in ("RGGB", "BGGR", "GBRG", "GRBG")},
}
DEPTH_FORMATS = ("R_FLOAT32", "R_FLOAT16", "FLOAT32", "FLOAT16")


def encoded(pixels: NDArray[np.uint8], encoding: str) -> NDArray[Any]:
    """Turn RGB, or grey for a mono encoding, into an encoding."""
    if encoding == "bgr8":
        return np.stack([pixels[..., channel] for channel in (2, 1, 0)], axis=-1)
    if encoding.endswith("16"):
        return pixels.astype(np.uint16) * np.uint16(257)
    if encoding.startswith("bayer_"):
        mosaic = np.empty(pixels.shape[:2], np.uint8)
        for place, letter in enumerate(encoding[6:10]):
            row, column = divmod(place, 2)
            mosaic[row::2, column::2] = pixels[row::2, column::2, "rgb".index(letter)]
        return mosaic
    return pixels
