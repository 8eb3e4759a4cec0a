import tracemalloc
from math import tan

import numpy as np
import pytest
from helpers.small_worlds import sensor, tags
from helpers.studio import RED, block, camera, centroid, lens, pixels, studio, view, wall
from PIL import Image
from pytest import approx

import bandstand

MARK = block("mark", "2 0.5 0.25 0 0 0", "0.001 0.2 0.2", RED)


def test_a_vga_camera_of_sixty_degrees_reports_its_focal_length():
    info = studio(camera(width=640, height=480)).read("/camera_info")
    assert info.k == approx([554.4, 0, 319.5, 0, 554.4, 239.5, 0, 0, 1], abs=0.05)
    assert info.p.reshape(3, 4)[:, :3].ravel() == approx(info.k)


def test_a_point_is_seen_where_the_given_intrinsics_put_it():
    sim = studio(camera(inside=lens(fx=120, fy=160, cx=70.5, cy=50.5)), MARK)
    assert centroid(pixels(sim)[..., 0] > 127) == approx((70.5 - 120 * 0.25, 50.5 - 160 * 0.125))


@pytest.mark.parametrize(("near", "far", "seen"), [(0, 3, True), (2.1, 3, False), (0.1, 1.9, False)])
def test_only_what_lies_between_the_clip_planes_is_seen(near, far, seen):
    assert pixels(studio(camera(inside=f"<clip>{tags(near=near, far=far)}</clip>"), MARK)).any() == seen


@pytest.mark.parametrize(
    ("form", "encoding", "corner"),
    [
        ("R8G8B8", "rgb8", [[[255, 0, 0]] * 2] * 2),
        ("B8G8R8", "bgr8", [[[0, 0, 255]] * 2] * 2),
        ("R16G16B16", "rgb16", [[[65535, 0, 0]] * 2] * 2),
        ("L8", "mono8", [[76] * 2] * 2),  # 0.299 of white
        ("L16", "mono16", [[76 * 257] * 2] * 2),
        ("BAYER_GBRG8", "bayer_gbrg8", [[0, 0], [255, 0]]),
    ],
)
def test_each_format_encodes_a_red_wall(form, encoding, corner):
    image = studio(camera(form=form, width=33, height=17), wall(2, RED)).read("/cam")
    assert (image.encoding, image.to_array()[:2, :2].tolist()) == (encoding, corner)
    assert image.step * 17 == len(image.data)


def test_a_stereo_pair_has_the_disparity_that_its_projection_matrix_says():
    views = "".join(view(f"<pose>0 {y} 0 0 0 0</pose>", name=name) for name, y in (("left", 0.1), ("right", -0.1)))
    sim = studio(sensor("multicamera", views, topic="pair"), MARK)
    left, right = (centroid(pixels(sim, f"/pair/{side}/image")[..., 0] > 127) for side in ("left", "right"))
    shift = sim.read("/pair/right/camera_info").p[3]
    assert shift == approx(-0.2 * 80 / tan(1.047 / 2))
    assert left - right == approx((-shift / 2, 0), abs=0.5)


def test_a_triggered_camera_takes_one_frame_for_each_trigger():
    sim = studio(camera(inside="<triggered>true</triggered>"), MARK)
    images, infos = sim.collect("/cam"), sim.collect("/camera_info")
    for _ in range(2):
        sim.run(0.25)
        sim.publish("/cam/trigger", True)
    sim.run(1)
    assert [each.header.stamp.nanosec for each in images] == approx([0.25e9, 0.5e9], abs=1e6)
    assert [each.header for each in infos] == [each.header for each in images]


def test_images_are_saved_as_they_are_published(tmp_path):
    sim = studio(camera(inside=f"<save enabled='true'><path>{tmp_path}</path></save>"), MARK)
    sim.read("/cam")
    images = sim.collect("/cam")
    sim.run(0.2)
    assert np.array_equal([Image.open(file) for file in sorted(tmp_path.iterdir())], [i.to_array() for i in images])
    assert len(images) == 2


def test_memory_does_not_grow_unless_images_are_kept():
    sim = studio(camera("rgbd_camera"), MARK)
    for topic in sim.topics:
        sim.subscribe(topic, lambda _: None)
    sim.run(0.5)
    tracemalloc.start()
    sim.run(5)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 3 * 160 * 120 * (3 + 4 + 16)  # three of the 50 frames


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"width": 0}, "image/width"),
        ({"height": 10**6}, "image/height"),
        ({"width": 16000, "height": 16000}, "16000×16000"),
        ({"fov": 0}, "horizontal_fov"),
        ({"fov": 60}, "horizontal_fov"),
        ({"fov": 3.5}, "horizontal_fov"),
        ({"fov": "nan"}, "horizontal_fov"),
        ({"inside": lens(fx=0)}, "fx"),
        ({"inside": "<clip><near>5</near><far>1</far></clip>"}, "clip/near"),
        ({"kind": "wideanglecamera", "fov": 4, "inside": "<lens><type>gnomonical</type></lens>"}, "horizontal_fov"),
    ],
)
def test_an_absurd_camera_is_refused_by_name(options, named):
    with pytest.raises(bandstand.InputError, match=named) as error:
        studio(camera(**options))
    assert "sensor" in error.value.message


def test_an_unknown_format_a_broken_texture_and_too_high_a_rate_are_findings(tmp_path):
    (tmp_path / "bad.png").write_text("no image")
    texture = f"<pbr><metal><albedo_map>{tmp_path / 'bad.png'}</albedo_map></metal></pbr></material>"
    sim = studio(
        sensor("camera", view(form="YUV"), topic="cam", update_rate=5000), wall(2).replace("</material>", texture)
    )
    assert len(np.unique(pixels(sim))) == 1
    assert all(any(word in each.message for each in sim.findings) for word in ("YUV", "5000 Hz", "bad.png"))
