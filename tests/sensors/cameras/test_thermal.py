import numpy as np
from helpers.small_worlds import plugin
from helpers.studio import block, camera, pixels, studio
from PIL import Image
from pytest import approx


def warm(**values):
    return block("body", "2 0 0 0 0 0", "0.01 1 1", on_visual=plugin("gz-sim-thermal-system", **values))


def test_a_body_reads_its_temperature_and_all_else_the_airs():
    image = pixels(studio(camera("thermal"), warm(temperature=310)))
    assert (image.dtype, image[60, 80], image[0, 0]) == (np.uint16, 31000, 28815)


def test_the_sensors_plugin_sets_the_range_and_the_resolution():
    limits = plugin("gz-sim-thermal-sensor-system", min_temp=300, max_temp=600, resolution=3)
    image = pixels(studio(camera("thermal", form="L8", beside=limits), warm(temperature=900)))
    assert (image.dtype, image[60, 80], image[0, 0]) == (np.uint8, 200, 100)


def test_a_heat_signature_spans_its_two_temperatures(tmp_path):
    Image.fromarray(np.tile(np.repeat(np.uint8([51, 255]), 32), (64, 1))).save(tmp_path / "heat.png")
    sim = studio(camera("thermal"), warm(heat_signature=tmp_path / "heat.png", min_temp=300, max_temp=350))
    assert sorted(pixels(sim)[60, (62, 98)] / 100) == approx([310, 350], abs=0.3)
    assert sim.findings == []
