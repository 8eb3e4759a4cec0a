"""Pixels for people to look at: false colours, and the PNG by which a notebook shows them."""

from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray


def false_color(values: NDArray[Any], *, reverse: bool = False) -> NDArray[np.uint8]:
    """Paint values for people: from dark blue for the least to yellow for the most, and black for no value."""
    valid = np.isfinite(values)
    low, high = (values[valid].min(), values[valid].max()) if valid.any() else (0, 0)
    share = (np.where(valid, values, low) - low) / (high - low or 1)
    stops = np.array([(20, 20, 90), (120, 40, 140), (215, 80, 90), (250, 160, 40), (250, 245, 160)])
    channels = [np.interp(1 - share if reverse else share, np.linspace(0, 1, 5), each) for each in stops.T]
    painted: NDArray[np.uint8] = (np.stack(channels, axis=-1) * valid[..., None]).astype(np.uint8)
    return painted


def image_file(pixels: NDArray[Any], form: str = "PNG", **options: int) -> bytes:
    """Return pixels as the bytes of a file, in a format and with options that Pillow knows."""
    from PIL import Image

    Image.fromarray(np.asarray(pixels)).save(file := BytesIO(), form, **options)
    return file.getvalue()


class ShownPixels(np.ndarray[Any, np.dtype[np.uint8]]):
    """An array of RGB pixels that a notebook shows as a picture. So does a crop, and arithmetic gives plain arrays."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def _repr_png_(self) -> bytes | None:
        return image_file(self) if self.size and self.shape[2:] == (3,) and self.dtype == np.uint8 else None
