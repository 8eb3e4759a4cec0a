from io import BytesIO

import numpy as np
import pytest
from PIL import Image as Picture

from bandstand import messages as m
from bandstand.messages.conversion import to_message
from bandstand.messages.sensor_msgs.compression import compressed

RED_AND_BLUE = np.array([[(255, 0, 0), (0, 0, 255)]], np.uint8)
CLOUD = np.array([[(1, 2, 3, 7)]], [("x", "f4"), ("y", "f4"), ("z", "f4"), ("ring", "u2")])
GRID = m.OccupancyGrid(info=m.MapMetaData(width=2, height=2), data=np.array([0, 100, -1, 0], np.int8))


def image(pixels, encoding):
    return m.Image.from_array(m.Header(), np.ascontiguousarray(pixels), encoding)


def shown(message):
    return np.array(Picture.open(BytesIO(message._repr_png_())))


@pytest.mark.parametrize(
    ("message", "numbers"),
    [
        (m.Vector3(1, 2, 3), [1, 2, 3]),
        ([m.Point(1, 2, 3), m.Point32(4, 5, 6)], [[1, 2, 3], [4, 5, 6]]),
        (m.Quaternion(x=1, y=2, z=3, w=4), [4, 1, 2, 3]),
        ([m.Twist(m.Vector3(1, 2, 3), m.Vector3(4, 5, 6))], [[1, 2, 3, 4, 5, 6]]),
        (m.Wrench(m.Vector3(1, 2, 3), m.Vector3(4, 5, 6)), [1, 2, 3, 4, 5, 6]),
        (m.LaserScan(ranges=np.array([1, 2], np.float32)), [1, 2]),
        (m.PointCloud(points=[m.Point32(1, 2, 3)]), [[1, 2, 3]]),
        (m.PointCloud2.from_array(m.Header(), CLOUD, is_dense=True), [[1, 2, 3]]),
        (image(RED_AND_BLUE, "rgb8"), RED_AND_BLUE.tolist()),
        (GRID, [[0, 100], [-1, 0]]),
    ],
)
def test_a_message_of_numbers_converts_to_an_array(message, numbers):
    assert np.asarray(message).dtype != object
    assert np.asarray(message).tolist() == np.array(message, float).tolist() == numbers


def test_a_copy_of_an_image_can_be_drawn_on_and_leaves_the_message_alone():
    message = image(RED_AND_BLUE, "rgb8")
    np.array(message)[:] = 0
    assert np.asarray(message).tolist() == [[[255, 0, 0], [0, 0, 255]]]


def test_a_compressed_image_is_decoded():
    decoded = np.asarray(compressed(image(np.full((8, 8, 3), (0, 0, 200), np.uint8), "bgr8")))
    assert np.abs(decoded.astype(int) - (200, 0, 0)).max() <= 2


def test_a_vector_unpacks_and_is_given_as_three_numbers():
    x, y, z = to_message(m.Twist, {"linear": np.array((1, 2, 3))}).linear
    assert (x, y, z) == (1, 2, 3)


@pytest.mark.parametrize(
    ("pixels", "encoding"),
    [(RED_AND_BLUE, "rgb8"), (RED_AND_BLUE[..., ::-1], "bgr8"), (RED_AND_BLUE.astype(np.uint16) * 257, "rgb16")],
)
def test_a_notebook_shows_an_image_in_its_true_colours(pixels, encoding):
    assert shown(image(pixels, encoding)).tolist() == RED_AND_BLUE.tolist()


def test_a_notebook_shows_near_depths_brighter_and_no_reading_black():
    near, far, *none = shown(image(np.array([[1, 2, np.inf, np.nan, -np.inf]], np.float32), "32FC1"))[0].sum(axis=1)
    assert near > far > max(none) == 0


def test_a_notebook_shows_a_grid_with_y_upwards_and_an_empty_message_as_text():
    assert shown(GRID).tolist() == [[205, 255], [255, 0]]
    assert [kind()._repr_png_() for kind in (m.Image, m.CompressedImage, m.OccupancyGrid)] == [None] * 3
