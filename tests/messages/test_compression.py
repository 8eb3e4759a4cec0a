import struct
from io import BytesIO

import numpy as np
import pytest
from PIL import Image as Picture

from bandstand.messages import Header, Image
from bandstand.messages.sensor_msgs.compression import compressed, compressed_depth
from bandstand.support.errors import InputError


def image(pixels, dtype, encoding):
    return Image.from_array(Header(), np.array(pixels, dtype), encoding)


@pytest.mark.parametrize(
    ("pixel", "dtype", "encoding"),
    [
        ((200, 40, 10), "u1", "rgb8"),
        ((10, 40, 200), "u1", "bgr8"),
        ((10, 40, 200, 255), "u1", "bgra8"),
        ((200 * 257, 40 * 257, 10 * 257), "u2", "rgb16"),
    ],
)
def test_a_jpeg_shows_the_true_colour_whatever_the_order_of_channels(pixel, dtype, encoding):
    sent = compressed(image([[pixel] * 8] * 8, dtype, encoding))
    assert sent.format == f"{encoding}; jpeg compressed bgr8"
    assert np.array(Picture.open(BytesIO(sent.data)))[4, 4] == pytest.approx((200, 40, 10), abs=2)


def test_depths_come_back_by_the_formula_of_ros_s_subscriber():
    sent = compressed_depth(image([[0.5, 2, 9, 11, np.inf, -np.inf, np.nan, 0.05]], "f4", "32FC1"))
    kind, a, b = struct.unpack("<iff", sent.data[:12])
    (levels,) = np.array(Picture.open(BytesIO(sent.data[12:])))
    assert (sent.format, kind) == ("32FC1; compressedDepth png", 0)
    assert a / (levels[:3] - b) == pytest.approx([0.5, 2, 9], rel=1e-3)  # one level is depth² / 10,100 m
    assert not levels[3:].any()


def test_millimetres_are_kept_up_to_ten_metres():
    sent = compressed_depth(image([[1234, 10000, 10001]], "u2", "16UC1"))
    assert np.array(Picture.open(BytesIO(sent.data[12:]))).tolist() == [[1234, 10000, 0]]


def test_each_form_names_the_other_for_an_image_that_it_cannot_hold():
    with pytest.raises(InputError, match="compressedDepth"):
        compressed(image([[1]], "f4", "32FC1"))
    with pytest.raises(InputError, match="no depths"):
        compressed_depth(image([[1]], "u1", "mono8"))
