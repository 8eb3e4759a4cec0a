from math import pi

import numpy as np
import pytest
from helpers.small_worlds import box, plugin, sensor, tags, world

import bandstand
from bandstand.messages import Header, Image


def test_a_camera_above_the_screen_sees_the_image_upright():
    screen = box("screen", "0 0 0 0 0 0", size="1 1 0.01", static=True, parts=["visual"])
    screen = screen.replace("</visual>", plugin("libgazebo_ros_video.so", name="tv") + "</visual>")
    lens = f"<camera><horizontal_fov>0.9</horizontal_fov><image>{tags(width=40, height=40)}</image></camera>"
    camera = sensor("camera", lens, topic="seen")
    above = box("eye", f"0 0 1 0 {pi / 2} {pi / 2}", static=True, parts=[], on_link=camera)
    sim = bandstand.load(world(screen, above, ground=False))
    pixels = np.zeros((8, 8, 3), np.uint8)
    pixels[:4, :4, 2] = pixels[:4, 4:, 1] = pixels[4:, :, 0] = 255
    sim.publish("/tv/image_raw", Image.from_array(Header(), pixels, "bgr8"))
    seen = sim.read("/seen").to_array()
    assert [seen[row, column].argmax() for row, column in ((8, 8), (8, 32), (32, 20))] == [0, 1, 2]
    with pytest.raises(bandstand.InputError, match="32FC1"):
        sim.publish("/tv/image_raw", Image.from_array(Header(), np.zeros((2, 2), np.float32), "32FC1"))
