import numpy as np
from helpers.small_worlds import box, plugin, sensor, tags, world
from pytest import approx

import bandstand
from bandstand.messages import Image
from bandstand.messages.gz.schema import words_of
from bandstand.messages.gz.translation import to_gz

AUDIO = "gz-sim-logicalaudiosensorplugin-system"


def test_a_microphone_hears_each_source_that_plays_loudly_enough():
    def source(id, **values):
        common = {"inner_radius": 1, "falloff_distance": 5, "playing": "true", "play_duration": 0}
        return f"<source>{tags(id=id, **common | values)}</source>"

    sources = source(1, volume_level=0.8, play_duration=1) + source(2, volume_level=0.6, pose="3 0 0 0 0 0")
    speaker = box("speaker", static=True, inside=plugin(AUDIO, sources + source(3, volume_level=0.5)))
    microphone = plugin(AUDIO, f"<microphone>{tags(id=7, volume_threshold=0.3)}</microphone>")
    sim = bandstand.load(world(speaker, box("ear", "3 0 0.1 0 0 0", static=True, inside=microphone)))

    def heard():
        messages = sim.collect("/model/ear/sensor/mic_7/detection")
        sim.step()
        return [each.data for each in messages]

    assert heard() == approx([0.4, 0.6])
    sim.run(1)
    assert heard() == approx([0.6])
    sim.call("/model/speaker/sensor/source_1/play")
    sim.call("/model/speaker/sensor/source_2/stop")
    assert heard() == approx([0.4])


def test_the_optical_tactile_sensor_gives_the_normal_of_what_is_inside_its_pad():
    lens = f"<camera><image>{tags(width=32, height=24)}</image><clip>{tags(near=0.01, far=1)}</clip></camera>"
    camera = sensor("depth_camera", lens, pose="-0.05 0 0 0 0 0", update_rate=10)
    tactile = plugin("gz-sim-opticaltactileplugin-system", namespace="pad", visualization_resolution=2)
    pad = box(
        "pad", "0 0 0 0 0 0", size="0.01 0.02 0.02", static=True, parts=["collision"], on_link=camera, inside=tactile
    )
    plate = box("plate", "0.005 0 0 0 0.1 0.2", size="0.001 0.1 0.1", static=True)
    sim = bandstand.load(world(pad, plate, ground=False))
    normals = sim.read("/pad/normal_forces").to_array()
    assert normals[11, 15] == approx([-0.975135, -0.198037, 0.099467], abs=1e-5)  # as gz-sim 10 gives them
    assert np.count_nonzero(normals[..., 0] < 0) == 23
    assert np.isnan(normals[1, 1]).all() and not normals[12, 16].any()
    images = sim.collect("/pad/normal_forces")
    sim.run(0.2)
    sim.call("/pad/enable", {"data": False})
    sim.run(0.2)
    assert len(images) == 2


def test_an_image_of_three_floats_a_pixel_has_a_format_in_gazebo():
    fields = to_gz(Image(encoding="32FC3"), "Image")
    assert words_of("PixelFormatType")[fields["pixel_format_type"]] == "RGB_FLOAT32"
