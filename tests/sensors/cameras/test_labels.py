import numpy as np
import pytest
from helpers.small_worlds import plugin, tags
from helpers.studio import block, camera, lens, pixels, studio
from pytest import approx

LENS = lens(fx=100, cx=79.5, cy=59.5)


def labelled(name, y, label, x=2.0, size="0.0001 0.4 0.4", yaw=0):
    return block(name, f"{x} {y} 0 0 0 {yaw}", size, inside=plugin("gz-sim-label-system", label=label))


THINGS = (
    labelled("a", 1, 7),
    labelled("b", 0, 7),
    labelled("c", -1, 9),
    block("plain", "2 0 0.8 0 0 0", "0.1 0.4 0.4"),
)


def census(image):
    values, counts = np.unique(image.reshape(-1, 3), axis=0, return_counts=True)
    return {tuple(value): count for value, count in zip(values.tolist(), counts.tolist(), strict=True) if any(value)}


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("semantic", {(7, 7, 7): 800, (9, 9, 9): 400}), ("instance", {(1, 0, 7): 400, (2, 0, 7): 400, (1, 0, 9): 400})],
)
def test_each_labelled_square_covers_twenty_by_twenty_pixels(kind, expected):
    sim = studio(camera("segmentation", LENS + tags(segmentation_type=kind)), *THINGS)
    sim.reset()
    assert census(pixels(sim, "/cam/labels_map")) == expected
    assert sorted(census(pixels(sim, "/cam/colored_map")).values()) == sorted(expected.values())


def test_a_visuals_label_overrides_its_models():
    own, models = (plugin("gz-sim-label-system", label=label) for label in (3, 4))
    sim = studio(camera("segmentation"), block("a", "2 0 0 0 0 0", "1 1 1", inside=models, on_visual=own))
    assert list(census(pixels(sim, "/cam/labels_map"))) == [(3, 3, 3)]


@pytest.mark.parametrize(("kind", "expected"), [("2d", (84.5, 59.5, 10, 20)), ("full_2d", (79.5, 59.5, 20, 20))])
def test_a_box_holds_what_is_seen_or_all_of_a_half_hidden_thing(kind, expected):
    screen = block("screen", "1 0.5 0 0 0 0", "0.0001 1 1")
    sim = studio(camera("boundingbox", LENS + tags(box_type=kind)), *THINGS[:2], screen)
    (found,) = sim.read("/cam").detections
    box = found.bbox
    assert (box.center.position.x, box.center.position.y, box.size_x, box.size_y) == approx(expected, abs=0.01)
    assert (found.id, found.results[0].hypothesis.class_id) == ("b", "7")


def test_a_full_box_round_a_thing_that_passes_the_camera_runs_to_the_images_edge():
    sim = studio(camera("boundingbox", LENS + tags(box_type="full_2d")), labelled("rail", 0.5, 1, 0, "8 0.2 0.1"))
    box = sim.read("/cam").detections[0].bbox
    assert (box.center.position.x - box.size_x / 2, box.size_x) == approx((-0.5, 80 - 100 * 0.4 / 4))


@pytest.mark.parametrize(("frame", "place"), [("", (3, 0.5, 0)), ("optical", (-0.5, 0, 3))])
def test_a_3d_box_has_the_things_pose_and_size(frame, place):
    thing = labelled("a", 0.5, 7, 3, "0.2 0.4 0.6", yaw=0.4)
    sim = studio(camera("boundingbox", tags(box_type="3d", optical_frame_id=frame)), thing)
    box = sim.read("/cam").detections[0].bbox
    assert (box.center.position.x, box.center.position.y, box.center.position.z) == approx(place)
    assert (box.size.x, box.size.y, box.size.z) == approx((0.2, 0.4, 0.6))
    assert frame or abs(box.center.orientation.z) == approx(np.sin(0.2))
    assert np.ptp(pixels(sim, "/cam_image"), axis=2).any()
