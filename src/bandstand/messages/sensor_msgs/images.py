"""Images, and the cameras that take them."""

from dataclasses import field
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, Numeric, array, message
from bandstand.messages.std_msgs import Header
from bandstand.support.errors import InputError, suggest
from bandstand.support.pictures import false_color, image_file

_ENCODINGS = {
    **dict.fromkeys(("mono8", "8UC1", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8"), ("u1", 1)),
    **dict.fromkeys(("mono16", "16UC1"), ("u2", 1)),
    **dict.fromkeys(("rgb8", "bgr8", "8UC3"), ("u1", 3)),
    **dict.fromkeys(("rgba8", "bgra8"), ("u1", 4)),
    **dict.fromkeys(("rgb16", "bgr16"), ("u2", 3)),
    "32FC1": ("f4", 1),
    "32FC3": ("f4", 3),
}
"""The type of a value, and how many a pixel has."""


@message
class Image(Message, Numeric):
    header: Header = field(default_factory=Header)
    height: int = 0
    width: int = 0
    encoding: str = ""
    is_bigendian: int = 0
    step: int = 0
    data: NDArray[np.uint8] = array(np.uint8)

    @classmethod
    def from_array(cls, header: Header, pixels: NDArray[Any], encoding: str) -> "Image":
        """Wrap height × width (× channels) pixels without copying them. The message cannot change them."""
        data = pixels.ravel().view(np.uint8)
        data.flags.writeable = False
        return cls(header, len(pixels), pixels.shape[1], encoding, 0, len(data) // len(pixels), data)

    def to_array(self) -> NDArray[Any]:
        """View the data as height × width, or height × width × channels. Copy it to draw on it."""
        if self.encoding not in _ENCODINGS:
            raise InputError(f"cannot read an image encoded as {self.encoding!r}. {suggest(self.encoding, _ENCODINGS)}")
        code, channels = _ENCODINGS[self.encoding]
        kind = np.dtype("<>"[bool(self.is_bigendian)] + code)
        rows = self.data.reshape(self.height, self.step)[:, : self.width * channels * kind.itemsize].view(kind)
        return rows if channels == 1 else rows.reshape(self.height, self.width, channels)

    def _repr_png_(self) -> bytes | None:
        if self.encoding not in _ENCODINGS or not self.data.size:
            return None
        pixels = self.to_array()
        if self.encoding in ("32FC1", "16UC1"):
            # Beside a far horizon all that is near would have one colour, so it paints 1 / depth. Zero is no reading.
            return image_file(false_color(1 / np.where((pixels > 0) & np.isfinite(pixels), pixels, np.nan)))
        if self.encoding == "mono16":  # temperatures use a sliver of its range
            return image_file(false_color(pixels))
        if pixels.ndim == 3:
            pixels = pixels[..., 2::-1] if self.encoding.startswith("bgr") else pixels[..., :3]
        return image_file((pixels >> 8 * (pixels.itemsize - 1)).astype(np.uint8))


@message
class CompressedImage(Message, Numeric):
    header: Header = field(default_factory=Header)
    format: str = ""
    data: NDArray[np.uint8] = array(np.uint8)

    def to_array(self) -> NDArray[Any]:
        """Decode a JPEG or PNG to height × width, or height × width × red, green and blue."""
        from PIL import Image as Picture

        try:
            return np.array(Picture.open(BytesIO(self.data.tobytes()), formats=("JPEG", "PNG")))
        except OSError:
            raise InputError(f"cannot decode an image of the format {self.format!r} as JPEG or PNG.") from None

    def _repr_png_(self) -> bytes | None:
        try:
            return image_file(self.to_array())
        except InputError:
            return None


@message
class RegionOfInterest(Message):
    x_offset: int = 0
    y_offset: int = 0
    height: int = 0
    width: int = 0
    do_rectify: bool = False


@message
class CameraInfo(Message):
    header: Header = field(default_factory=Header)
    height: int = 0
    width: int = 0
    distortion_model: str = ""
    d: NDArray[np.float64] = array(np.float64)
    k: NDArray[np.float64] = array(np.float64, 9)
    r: NDArray[np.float64] = array(np.float64, 9)
    p: NDArray[np.float64] = array(np.float64, 12)
    binning_x: int = 0
    binning_y: int = 0
    roi: RegionOfInterest = field(default_factory=RegionOfInterest)
